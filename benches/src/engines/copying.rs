//! The passes that copy, each after a build that leaves it work to do.

use anyhow::Result;
use sealant::transform::{self, SlotOp, StackSlots};
use sealant::types::{Fold, Folded, Operand};
use sealant::{Block, Builder, Dialect, Function, Module, Signature, Unwritten, Value, Var};

use super::Engine;
use crate::dialect::{Arithmetic, Op, Type};
use crate::trace::{Receiver, Replayer, Trace};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pass {
    Simplify,
    /// Each constant is passed through a small function.
    Inline,
    /// Each variable is a stack slot.
    Promote,
}

/// [`Arithmetic`] with slots and folding.
#[derive(Clone, Copy)]
struct Rich;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
enum RichOp {
    Plain(Op),
    Slot,
    Load,
    Store,
}

const ADDRESS: Type = Type::I64;

impl Dialect for Rich {
    type Op = RichOp;
    type Type = Type;

    #[inline]
    fn check(&self, op: &RichOp, operands: &[Type], results: &mut Vec<Type>) -> Result<(), String> {
        match (op, operands) {
            (RichOp::Plain(op), _) => Arithmetic.check(op, operands, results)?,
            (RichOp::Slot, []) => results.push(ADDRESS),
            (RichOp::Load, [ADDRESS]) => results.push(Type::I32),
            (RichOp::Store, [ADDRESS, Type::I32]) => {}
            _ => return Err("no such operation".into()),
        }
        Ok(())
    }

    fn is_pure(&self, op: &RichOp) -> bool {
        matches!(op, RichOp::Plain(_))
    }
}

/// Branches never fold, so that a shape keeps its graph.
impl Fold for Rich {
    fn fold<'a>(&self, op: &RichOp, operands: &[Operand<'a, Self>]) -> Option<Folded<'a, Self>> {
        let constant = |position: usize| match *operands[position].op()? {
            RichOp::Plain(Op::Const(_, bits)) => Some(bits as u32),
            _ => None,
        };
        let bits = match op {
            RichOp::Plain(Op::Negate) => constant(0)?.wrapping_neg(),
            RichOp::Plain(Op::Subtract) => constant(0)?.wrapping_sub(constant(1)?),
            _ => return None,
        };
        let folded = Op::Const(Type::I32, bits.into());
        Some(Folded::Constant(RichOp::Plain(folded)))
    }
}

impl StackSlots for Rich {
    fn slot_op(&self, op: &RichOp) -> Option<SlotOp> {
        match op {
            RichOp::Plain(_) => None,
            RichOp::Slot => Some(SlotOp::Make),
            RichOp::Load => Some(SlotOp::Load),
            RichOp::Store => Some(SlotOp::Store),
        }
    }
}

#[derive(Clone, Copy)]
enum Place {
    Var(Var),
    Slot(Value),
}

pub(super) struct Copying {
    replayer: Replayer<Value, Block, Place>,
    calls: Calls,
    module: Module<Rich>,
}

struct Calls {
    b: Builder<Rich>,
    pass: Pass,
    negate: Signature<Type>,
}

const NAME: &str = "shape";

impl Copying {
    pub(super) fn new(pass: Pass) -> Result<Self> {
        let (mut b, mut module) = (Builder::new(Rich, "negate"), Module::new(Rich));
        let operand = b.param("", Type::I32);
        let result = b.op(RichOp::Plain(Op::Negate), [operand]);
        b.ret([result]);
        let function = b.finish()?;
        let negate = function.signature();
        module.add(function)?;
        Ok(Self { replayer: Replayer::default(), calls: Calls { b, pass, negate }, module })
    }
}

impl Engine for Copying {
    fn build(&mut self, trace: &Trace) -> Result<()> {
        let b = &mut self.calls.b;
        (self.module.remove(NAME).into_iter()).for_each(|it| b.recycle(it));
        b.restart(NAME);
        b.returns((0..trace.results).map(|_| Type::I32));
        self.replayer.replay(trace, &mut self.calls);

        let (b, module) = (&mut self.calls.b, &mut self.module);
        module.add(b.finish()?)?;
        let function = module.function_mut(NAME).expect("it was just added");
        match self.calls.pass {
            Pass::Simplify => transform::simplify(b, function)?,
            Pass::Inline => _ = transform::inline(b, module, usize::MAX, |_| true)?,
            Pass::Promote => _ = transform::promote_slots(b, function)?,
        }
        Ok(())
    }

    fn phi_count(&self) -> usize {
        self.module.function(NAME).map_or(0, Function::phi_count)
    }
}

impl Receiver for Calls {
    type Value = Value;
    type Block = Block;
    type Var = Place;

    fn entry(&self) -> Block {
        self.b.current_block().expect("the entry is open")
    }

    fn block(&mut self) -> Block {
        self.b.block("")
    }

    fn var(&mut self) -> Place {
        if self.pass == Pass::Promote {
            return Place::Slot(self.b.entry_op(RichOp::Slot, []));
        }
        let var = self.b.var("", Type::I32);
        self.b.set_unwritten(var, Unwritten::Undefined);
        Place::Var(var)
    }

    fn param(&mut self) -> Value {
        self.b.param("", Type::I32)
    }

    fn constant(&mut self, bits: u32) -> Value {
        let constant = |bits: u32| RichOp::Plain(Op::Const(Type::I32, bits.into()));
        if self.pass != Pass::Inline {
            return self.b.op(constant(bits), []);
        }
        let negated = self.b.op(constant(bits.wrapping_neg()), []);
        let mut results = self.b.call(&self.negate, [negated]);
        results.next().expect("it returns one value")
    }

    fn negate(&mut self, operand: Value) -> Value {
        self.b.op(RichOp::Plain(Op::Negate), [operand])
    }

    fn subtract(&mut self, left: Value, right: Value) -> Value {
        self.b.op(RichOp::Plain(Op::Subtract), [left, right])
    }

    fn read(&mut self, place: Place) -> Value {
        match place {
            Place::Var(var) => self.b.read(var),
            Place::Slot(slot) => self.b.op(RichOp::Load, [slot]),
        }
    }

    fn write(&mut self, place: Place, value: Value) {
        match place {
            Place::Var(var) => self.b.write(var, value),
            Place::Slot(slot) => _ = self.b.emit(RichOp::Store, [slot, value]),
        }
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
