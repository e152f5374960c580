//! The half of the typed front-end that every builder shares.
//!
//! A real front-end calls its builder from many places, so the compiler cannot merge the two into
//! one loop. Each kind of operator therefore has a function here that is never inlined.

use std::ops::Range;

use cranelift_entity::EntityRef;

use crate::engines::source::Source;
use crate::inputs::wasm::{Binary, Body, CalleeId, Comparison, Step, Type};
use crate::trace::{Slot, VarId};

/// The bytes that each global takes in the context.
const GLOBAL_SIZE: u32 = 8;

/// A builder that stands in the sealed entry of a new function.
pub(super) trait Target {
    type Value: EntityRef;
    type Block: Copy;
    type Var: Copy;

    fn entry(&self) -> Self::Block;
    fn block(&mut self, name: &str) -> Self::Block;
    fn var(&mut self, name: &str, ty: Type) -> Self::Var;
    fn param(&mut self, ty: Type) -> Self::Value;
    fn set_span(&mut self, span: Range<u32>);
    fn read(&mut self, var: Self::Var) -> Self::Value;
    fn write(&mut self, var: Self::Var, value: Self::Value);

    fn constant(&mut self, ty: Type, bits: u32) -> Self::Value;
    fn convert(&mut self, from: Type, to: Type, operand: Self::Value) -> Self::Value;
    fn binary(&mut self, op: Binary, ty: Type, operands: [Self::Value; 2]) -> Self::Value;
    fn compare(&mut self, op: Comparison, ty: Type, operands: [Self::Value; 2]) -> Self::Value;
    /// Takes the condition first.
    fn select(&mut self, operands: [Self::Value; 3]) -> Self::Value;
    fn load(&mut self, ty: Type, address: Self::Value, offset: u32) -> Self::Value;
    fn store(&mut self, value: Self::Value, address: Self::Value, offset: u32);
    /// Puts the results at the start of `results`.
    fn call(&mut self, callee: CalleeId, args: &[Self::Value], results: &mut [Self::Value]);
    /// Takes the callee's address before the arguments.
    fn call_indirect(
        &mut self,
        callee: CalleeId,
        args: &[Self::Value],
        results: &mut [Self::Value],
    );

    fn switch_to(&mut self, block: Self::Block);
    fn seal(&mut self, block: Self::Block);
    fn jump(&mut self, target: Self::Block);
    fn branch(&mut self, condition: Self::Value, then: Self::Block, otherwise: Self::Block);
    fn switch(
        &mut self,
        selector: Self::Value,
        default: Self::Block,
        cases: impl Iterator<Item = Self::Block>,
    );
    fn ret(&mut self, values: &[Self::Value]);
    fn unreachable(&mut self);
}

/// The front-end's own tables, which it reuses from one function to the next.
pub(super) struct Tables<Value, Block, Var> {
    slots: Vec<Value>,
    blocks: Vec<Block>,
    vars: Vec<Var>,
    args: Vec<Value>,
    /// Whether the builder is given names and spans.
    annotates: bool,
}

impl<Value, Block, Var> Tables<Value, Block, Var> {
    pub(super) fn new(annotates: bool) -> Self {
        Self { slots: vec![], blocks: vec![], vars: vec![], args: vec![], annotates }
    }
}

/// The lowering of one function.
pub(super) struct Walk<'a, T: Target> {
    pub(super) to: T,
    tables: &'a mut Tables<T::Value, T::Block, T::Var>,
    body: &'a Body,
    source: Source<true>,
    /// The first parameter. Globals and the memory lie at this address.
    context: T::Value,
}

impl<'a, T: Target> Walk<'a, T> {
    /// Declares the context parameter, and the body's blocks and variables.
    pub(super) fn new(
        mut to: T,
        tables: &'a mut Tables<T::Value, T::Block, T::Var>,
        body: &'a Body,
    ) -> Self {
        let (context, mut source) = (to.param(Type::I64), Source::default());
        let Tables { slots, blocks, vars, annotates, .. } = tables;
        slots.resize(body.slots as usize, context);
        blocks.clear();
        blocks.push(to.entry());
        let block = |_| to.block(if *annotates { source.block_name() } else { "" });
        blocks.extend((1..body.blocks).map(block));
        vars.clear();
        let var = |&ty| to.var(if *annotates { source.var_name() } else { "" }, ty);
        vars.extend(body.vars.iter().map(var));
        Self { to, tables, body, source, context }
    }

    /// Takes all the body's steps.
    pub(super) fn run(&mut self) {
        for &step in &self.body.steps {
            match step {
                Step::Param(slot, ty) => self.tables.slots[slot as usize] = self.to.param(ty),
                Step::Const(slot, ty, bits) => self.constant(slot, ty, bits),
                Step::Unary(slot, from, to) => self.unary(slot, from, to),
                Step::Binary(slot, ty, op) => self.binary(slot, ty, op),
                Step::Compare(slot, ty, op) => self.compare(slot, ty, op),
                Step::Select(slot) => self.select(slot),
                Step::Load(slot, ty, offset) => self.load(slot, ty, offset),
                Step::Store(slot, offset) => self.store(slot, offset),
                Step::GlobalGet(slot, ty, global) => self.global_get(slot, ty, global),
                Step::GlobalSet(slot, global) => self.global_set(slot, global),
                Step::Call(slot, callee) => self.call(slot, callee, false),
                Step::CallIndirect(slot, callee) => self.call(slot, callee, true),
                Step::Read(slot, var) => self.read(slot, var),
                Step::Write(var, slot) => self.write(var, slot),
                _ => self.control(step),
            }
        }
    }

    fn get(&self, slot: Slot) -> T::Value {
        self.tables.slots[slot as usize]
    }

    /// Gives the instructions of the next operator their span.
    #[inline]
    fn locate(&mut self) {
        if self.tables.annotates
            && let Some(span) = self.source.span()
        {
            self.to.set_span(span);
        }
    }

    #[inline(never)]
    fn constant(&mut self, slot: Slot, ty: Type, bits: u32) {
        self.locate();
        self.tables.slots[slot as usize] = self.to.constant(ty, bits);
    }

    #[inline(never)]
    fn unary(&mut self, slot: Slot, from: Type, to: Type) {
        self.locate();
        self.tables.slots[slot as usize] = self.to.convert(from, to, self.get(slot));
    }

    #[inline(never)]
    fn binary(&mut self, slot: Slot, ty: Type, op: Binary) {
        self.locate();
        let operands = [self.get(slot), self.get(slot + 1)];
        self.tables.slots[slot as usize] = self.to.binary(op, ty, operands);
    }

    #[inline(never)]
    fn compare(&mut self, slot: Slot, ty: Type, op: Comparison) {
        self.locate();
        let holds = self.to.compare(op, ty, [self.get(slot), self.get(slot + 1)]);
        self.tables.slots[slot as usize] = self.to.convert(Type::Bool, Type::I32, holds);
    }

    #[inline(never)]
    fn select(&mut self, slot: Slot) {
        self.locate();
        let operands = [self.get(slot + 2), self.get(slot), self.get(slot + 1)];
        self.tables.slots[slot as usize] = self.to.select(operands);
    }

    #[inline(never)]
    fn address(&mut self, slot: Slot) -> T::Value {
        self.locate();
        let index = self.to.convert(Type::I32, Type::I64, self.get(slot));
        self.to.binary(Binary::Add, Type::I64, [self.context, index])
    }

    #[inline(never)]
    fn load(&mut self, slot: Slot, ty: Type, offset: u32) {
        let address = self.address(slot);
        self.tables.slots[slot as usize] = self.to.load(ty, address, offset);
    }

    #[inline(never)]
    fn store(&mut self, slot: Slot, offset: u32) {
        let address = self.address(slot);
        self.to.store(self.get(slot + 1), address, offset);
    }

    #[inline(never)]
    fn global_get(&mut self, slot: Slot, ty: Type, global: u32) {
        self.locate();
        self.tables.slots[slot as usize] = self.to.load(ty, self.context, global * GLOBAL_SIZE);
    }

    #[inline(never)]
    fn global_set(&mut self, slot: Slot, global: u32) {
        self.locate();
        self.to.store(self.get(slot), self.context, global * GLOBAL_SIZE);
    }

    #[inline(never)]
    fn call(&mut self, slot: Slot, callee: CalleeId, is_indirect: bool) {
        self.locate();
        let Tables { slots, args, .. } = self.tables;
        let slots = &mut slots[slot as usize..];
        args.clear();
        // The context stands in for the address that a real front-end loads from a table.
        args.extend(is_indirect.then_some(self.context));
        args.push(self.context);
        args.extend(&slots[..self.body.callees[callee as usize].params.len() - 1]);
        match is_indirect {
            true => self.to.call_indirect(callee, args, slots),
            false => self.to.call(callee, args, slots),
        }
    }

    #[inline(never)]
    fn read(&mut self, slot: Slot, var: VarId) {
        self.tables.slots[slot as usize] = self.to.read(self.tables.vars[var as usize]);
    }

    #[inline(never)]
    fn write(&mut self, var: VarId, slot: Slot) {
        self.to.write(self.tables.vars[var as usize], self.get(slot));
    }

    #[inline(never)]
    fn control(&mut self, step: Step) {
        if !matches!(step, Step::SwitchTo(_) | Step::Seal(_)) {
            self.locate();
        }
        let (to, Tables { slots, blocks, .. }) = (&mut self.to, &*self.tables);
        let block = |id: u32| blocks[id as usize];
        match step {
            Step::SwitchTo(id) => to.switch_to(block(id)),
            Step::Seal(id) => to.seal(block(id)),
            Step::Jump(id) => to.jump(block(id)),
            Step::Branch(slot, position) => {
                let ids = &self.body.targets[position as usize..];
                to.branch(slots[slot as usize], block(ids[0]), block(ids[1]));
            }
            Step::Switch(slot, position) => {
                let table = &self.body.targets[position as usize..];
                let cases = table[2..][..table[0] as usize].iter().map(|&id| block(id));
                to.switch(slots[slot as usize], block(table[1]), cases);
            }
            Step::Return(first) => to.ret(&slots[first as usize..][..self.body.results.len()]),
            _ => to.unreachable(),
        }
    }
}
