//! The typed front-end on Sealant's own IR.

use std::ops::Range;

use anyhow::Result;
use sealant::control::Clause;
use sealant::{Block, Builder, Function, Value, Var};

use super::walk::{Tables, Target, Walk};
use super::{Memory, Op, Wasm};
use crate::engines::Engine;
use crate::engines::source::FUNCTION_NAME;
use crate::inputs::wasm::{Binary, Body, CalleeId, Comparison, Type};

/// The one way in which an engine departs from the builder's defaults.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Feature {
    None,
    Unchecked,
    Folding,
    /// The whole body lies in one try, so that every direct call can throw.
    Try,
    /// Every variable is tracked for a debugger.
    Tracking,
}

pub(super) struct Sealant {
    feature: Feature,
    memory: Memory,
    tables: Tables<Value, Block, Var>,
    /// It is made for the first function, since the dialect depends on the module.
    shared: Option<Builder<Wasm>>,
    /// The last function, or all that are kept.
    pub(super) finished: Vec<Function<Wasm>>,
}

impl Sealant {
    pub(super) fn new(feature: Feature, memory: Memory) -> Self {
        let tables = Tables::new(memory.keeps);
        Self { feature, memory, tables, shared: None, finished: Vec::new() }
    }
}

impl Engine<Body> for Sealant {
    fn build(&mut self, body: &Body) -> Result<()> {
        let name = if self.memory.keeps { FUNCTION_NAME } else { "" };
        let b = match &mut self.shared {
            Some(b) => {
                if let Some(previous) = self.finished.pop_if(|_| !self.memory.keeps) {
                    b.recycle(previous);
                }
                b.restart(name);
                b
            }
            None => {
                let b = self.shared.insert(Builder::new(Wasm { callees: body.callees }, name));
                b.set_checks(self.feature != Feature::Unchecked);
                b.set_folding(self.feature == Feature::Folding);
                b
            }
        };
        lower(body, b, &mut self.tables, self.feature);
        self.finished.push(b.finish()?);
        if !self.memory.shares_builder {
            self.shared = None;
        }
        Ok(())
    }

    fn phi_count(&self) -> usize {
        self.finished.last().map_or(0, Function::phi_count)
    }

    fn release(&mut self) {
        if self.memory.keeps {
            self.finished = Vec::new();
        }
    }
}

fn lower(
    body: &Body,
    b: &mut Builder<Wasm>,
    tables: &mut Tables<Value, Block, Var>,
    feature: Feature,
) {
    b.returns(body.results.iter().copied());
    let mut walk = Walk::new(Calls { b, tracks: feature == Feature::Tracking }, tables, body);
    let region = (feature == Feature::Try).then(|| walk.to.b.begin_try([Clause::CatchAll]));
    walk.run();
    if let Some(region) = region {
        b.begin_catch(&region);
        b.unreachable();
        b.end_try(region);
        b.unreachable();
    }
}

struct Calls<'a> {
    b: &'a mut Builder<Wasm>,
    tracks: bool,
}

// The methods that several of the walk's functions share are inlined, so that each of those calls
// the builder itself.
impl Target for Calls<'_> {
    type Value = Value;
    type Block = Block;
    type Var = Var;

    fn entry(&self) -> Block {
        self.b.current_block().expect("the entry is open")
    }

    fn block(&mut self, name: &str) -> Block {
        self.b.block(name)
    }

    fn var(&mut self, name: &str, ty: Type) -> Var {
        let var = self.b.var(name, ty);
        if self.tracks {
            self.b.track(var);
        }
        var
    }

    fn param(&mut self, ty: Type) -> Value {
        self.b.param("", ty)
    }

    fn set_span(&mut self, span: Range<u32>) {
        self.b.set_span(span);
    }

    fn read(&mut self, var: Var) -> Value {
        self.b.read(var)
    }

    fn write(&mut self, var: Var, value: Value) {
        self.b.write(var, value);
    }

    fn constant(&mut self, ty: Type, bits: u32) -> Value {
        self.b.op(Op::Const(ty, bits.into()), [])
    }

    #[inline(always)]
    fn convert(&mut self, _: Type, to: Type, operand: Value) -> Value {
        self.b.op(Op::Convert(to), [operand])
    }

    #[inline(always)]
    fn binary(&mut self, op: Binary, _: Type, operands: [Value; 2]) -> Value {
        self.b.op(Op::Binary(op), operands)
    }

    fn compare(&mut self, op: Comparison, _: Type, operands: [Value; 2]) -> Value {
        self.b.op(Op::Compare(op), operands)
    }

    fn select(&mut self, operands: [Value; 3]) -> Value {
        self.b.op(Op::Select, operands)
    }

    #[inline(always)]
    fn load(&mut self, ty: Type, address: Value, offset: u32) -> Value {
        self.b.op(Op::Load(ty, offset), [address])
    }

    #[inline(always)]
    fn store(&mut self, value: Value, address: Value, offset: u32) {
        self.b.emit(Op::Store(offset), [value, address]);
    }

    fn call(&mut self, callee: CalleeId, args: &[Value], results: &mut [Value]) {
        let callee = &self.b.dialect().callees[callee as usize];
        results.iter_mut().zip(self.b.call(callee, args)).for_each(|(slot, it)| *slot = it);
    }

    fn call_indirect(&mut self, callee: CalleeId, args: &[Value], results: &mut [Value]) {
        let values = self.b.emit(Op::CallIndirect(callee), args);
        results.iter_mut().zip(values).for_each(|(slot, it)| *slot = it);
    }

    fn switch_to(&mut self, block: Block) {
        self.b.switch_to(block);
    }

    fn seal(&mut self, block: Block) {
        self.b.seal(block);
    }

    fn jump(&mut self, target: Block) {
        self.b.jump(target);
    }

    fn branch(&mut self, condition: Value, then: Block, otherwise: Block) {
        self.b.branch(condition, then, otherwise);
    }

    fn switch(&mut self, selector: Value, default: Block, cases: impl Iterator<Item = Block>) {
        self.b.switch(selector, default, (0..).zip(cases));
    }

    fn ret(&mut self, values: &[Value]) {
        self.b.ret(values);
    }

    fn unreachable(&mut self) {
        self.b.unreachable();
    }
}
