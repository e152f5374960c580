//! WebAssembly functions, decoded beforehand into the steps that a front-end takes for them.
//!
//! The steps keep types, loads, stores and calls. [`Body::trace`] reduces them to one type and
//! three ops, for the engines that know no more.

mod decode;
mod locals;
mod operators;

use sealant::Signature;

use crate::trace::{BlockId, Call, Slot, Trace, VarId};

pub use decode::decode;
pub use locals::many_locals;

/// The types of values. References and vectors count as `I64`, and only a comparison yields `Bool`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    I32,
    I64,
    F32,
    F64,
    Bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// A position in [`Body::callees`].
pub type CalleeId = u32;

/// One step of a front-end, in 12 bytes. Its operands lie in a row from its slot on, and its
/// results replace them. The steps from `Read` on are those of [`Call`].
#[derive(Clone, Copy, Debug)]
pub enum Step {
    Param(Slot, Type),
    Const(Slot, Type, u32),
    /// Has the operand's type, and then the result's.
    Unary(Slot, Type, Type),
    Binary(Slot, Type, Binary),
    Compare(Slot, Type, Comparison),
    Select(Slot),
    /// Like `Store`, it has an offset from the address.
    Load(Slot, Type, u32),
    Store(Slot, u32),
    GlobalGet(Slot, Type, u32),
    GlobalSet(Slot, u32),
    Call(Slot, CalleeId),
    CallIndirect(Slot, CalleeId),
    Read(Slot, VarId),
    Write(VarId, Slot),
    SwitchTo(BlockId),
    Seal(BlockId),
    Jump(BlockId),
    Branch(Slot, u32),
    Switch(Slot, u32),
    Return(Slot),
    Unreachable,
}

const _: () = assert!(size_of::<Step>() == 12);

/// All the steps that build one function.
#[derive(Clone, Debug)]
pub struct Body {
    pub steps: Vec<Step>,
    /// The blocks of branches and switches, laid out as in [`Trace::targets`].
    pub targets: Vec<BlockId>,
    pub blocks: u32,
    pub slots: u32,
    pub vars: Vec<Type>,
    pub results: Vec<Type>,
    /// What the module's functions call. The first parameter of each is the context pointer.
    pub callees: &'static [Signature<Type>],
}

impl Body {
    /// A body that has only its entry, which is current and sealed.
    fn new(results: Vec<Type>) -> Self {
        let (steps, targets, vars) = Default::default();
        Self { steps, targets, blocks: 1, slots: 4, vars, results, callees: &[] }
    }

    fn block(&mut self) -> BlockId {
        self.blocks += 1;
        self.blocks - 1
    }

    fn var(&mut self, ty: Type) -> VarId {
        self.vars.push(ty);
        self.vars.len() as VarId - 1
    }

    /// Seals `block` and switches to it.
    fn enter(&mut self, block: BlockId) {
        self.steps.extend([Step::Seal(block), Step::SwitchTo(block)]);
    }

    fn branch(&mut self, condition: Slot, then: BlockId, otherwise: BlockId) {
        self.steps.push(Step::Branch(condition, self.targets.len() as u32));
        self.targets.extend([then, otherwise]);
    }

    /// The same blocks and variables, with ops that only use each operator's operands.
    pub fn trace(&self) -> Trace {
        let mut trace = Trace::new(self.results.len() as u32);
        (trace.blocks, trace.vars, trace.slots) = (self.blocks, self.vars.len() as u32, self.slots);
        trace.targets.clone_from(&self.targets);
        for &step in &self.steps {
            let mut compute = |first, operands| stand_in(&mut trace, first, operands, 1);
            match step {
                Step::Const(slot, ..) | Step::GlobalGet(slot, ..) => compute(slot, 0),
                Step::Unary(slot, ..) | Step::Load(slot, ..) | Step::GlobalSet(slot, _) => {
                    compute(slot, 1);
                }
                Step::Binary(slot, ..) | Step::Compare(slot, ..) | Step::Store(slot, _) => {
                    compute(slot, 2);
                }
                Step::Select(slot) => compute(slot, 3),
                Step::Call(slot, id) | Step::CallIndirect(slot, id) => {
                    let Signature { params, returns, .. } = &self.callees[id as usize];
                    stand_in(&mut trace, slot, params.len() as u32 - 1, returns.len() as u32);
                }
                Step::Param(slot, _) => trace.push(Call::Param(slot)),
                Step::Read(slot, var) => trace.push(Call::Read(slot, var)),
                Step::Write(var, slot) => trace.push(Call::Write(var, slot)),
                Step::SwitchTo(block) => trace.push(Call::SwitchTo(block)),
                Step::Seal(block) => trace.push(Call::Seal(block)),
                Step::Jump(block) => trace.push(Call::Jump(block)),
                Step::Branch(slot, position) => trace.push(Call::Branch(slot, position)),
                Step::Switch(slot, position) => trace.push(Call::Switch(slot, position)),
                Step::Return(slot) => trace.push(Call::Return(slot)),
                Step::Unreachable => trace.push(Call::Unreachable),
            }
        }
        trace.calls.shrink_to_fit();
        trace
    }
}

/// Stands in for an operator, with ops that use all its operands.
fn stand_in(trace: &mut Trace, first: Slot, operands: u32, results: u32) {
    let constant = |slot| Call::Const(slot, slot);
    match operands {
        0 => trace.push(constant(first)),
        1 => trace.push(Call::Negate(first)),
        _ => (1..operands).for_each(|it| trace.push(Call::Subtract(first, first + it))),
    }
    (first + 1..first + results).for_each(|slot| trace.push(constant(slot)));
}
