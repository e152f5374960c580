//! A dialect with effects, classes of exceptions, cells, selectors and folding.

use sealant::passes::{Catches, Throws};
use sealant::transform::{SlotOp, StackSlots};
use sealant::types::{Fold, Folded, Operand};
use sealant::{CellOps, Definition, Dialect, Function, Kind, Value};

use super::World;

#[derive(Clone, Copy)]
pub struct Lang {
    pub has_selector: bool,
}

pub const LANG: Lang = Lang { has_selector: true };

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Type {
    Int,
    /// A branch takes an integer too.
    Bool,
    Cell,
    /// The integers that this divides. So `Multiple(4)` is a subclass of `Multiple(2)`.
    Multiple(i64),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Op {
    Int(i64),
    Bool(bool),
    Less,
    Not,
    /// Mixes two integers into a small one.
    Mix,
    /// The next of an endless series of small integers.
    Input,
    /// Counts down to zero, and stays there, so that loops end.
    Fuel,
    Print,
    /// Yields its operand, or sometimes throws it.
    Risk,
    NewCell,
    Load,
    Store,
}

impl Dialect for Lang {
    type Op = Op;
    type Type = Type;

    fn check(&self, op: &Op, operands: &[Type], results: &mut Vec<Type>) -> Result<(), String> {
        use Type::{Bool, Cell, Int};
        let widen = |&ty| if self.assignable(ty, Int) { Int } else { ty };
        results.extend(match (op, &Vec::from_iter(operands.iter().map(widen))[..]) {
            (Op::Int(_) | Op::Input | Op::Fuel, []) | (Op::Mix, [Int, Int]) => Some(Int),
            (Op::Risk, [Int]) | (Op::Load, [Cell]) => Some(Int),
            (Op::Bool(_), []) | (Op::Less, [Int, Int]) | (Op::Not, [Bool]) => Some(Bool),
            (Op::NewCell, [Int]) => Some(Cell),
            (Op::Print, [Int]) | (Op::Store, [Cell, Int]) => None,
            _ => return Err("no such operation".into()),
        });
        Ok(())
    }

    fn assignable(&self, from: Type, to: Type) -> bool {
        from == to || matches!((from, to), (Type::Multiple(_), Type::Int))
    }

    fn is_pure(&self, op: &Op) -> bool {
        matches!(op, Op::Int(_) | Op::Bool(_) | Op::Mix | Op::Less | Op::Not)
    }

    fn exception_type(&self) -> Option<Type> {
        Some(Type::Int)
    }

    fn may_throw(&self, op: &Op) -> bool {
        *op == Op::Risk
    }

    fn selector(&self, key: i64) -> Option<Op> {
        self.has_selector.then_some(Op::Int(key))
    }

    fn cell_ops(&self, _: Type) -> Option<CellOps<Op>> {
        Some(CellOps { new: Op::NewCell, load: Op::Load, store: Op::Store })
    }
}

impl Fold for Lang {
    fn fold<'a>(&self, op: &Op, operands: &[Operand<'a, Self>]) -> Option<Folded<'a, Self>> {
        if !self.is_pure(op) {
            return None;
        }
        if *op == Op::Not && operands[0].op() == Some(&Op::Not) {
            return operands[0].operand(0).map(Folded::Value);
        }
        let data: Option<Vec<i64>> = operands.iter().map(|it| constant(it.op()?)).collect();
        let result = World::default().apply(*op, &data?).ok()?;
        Some(Folded::Constant(match op {
            Op::Less | Op::Not => Op::Bool(result != 0),
            _ => Op::Int(result),
        }))
    }

    fn as_condition(&self, op: &Op) -> Option<bool> {
        Some(constant(op)? != 0)
    }

    fn as_selector(&self, op: &Op) -> Option<i64> {
        constant(op)
    }
}

fn constant(op: &Op) -> Option<i64> {
    match *op {
        Op::Int(int) => Some(int),
        Op::Bool(flag) => Some(flag.into()),
        _ => None,
    }
}

impl StackSlots for Lang {
    fn slot_op(&self, op: &Op) -> Option<SlotOp> {
        match op {
            Op::NewCell => Some(SlotOp::Make),
            Op::Load => Some(SlotOp::Load),
            Op::Store => Some(SlotOp::Store),
            _ => None,
        }
    }
}

impl Throws for Lang {
    fn allows_assertions(&self) -> bool {
        true
    }

    fn catches(&self, function: &Function<Self>, exception: Value, handler: Type) -> Catches {
        let Some(Definition::Result(inst, _)) = function.definition(exception) else {
            return Catches::Unknown;
        };
        match function.kind(inst) {
            Kind::Op(&Op::Int(int)) if has_type(int, handler) => Catches::Yes,
            Kind::Op(Op::Int(_)) => Catches::No,
            _ => Catches::Unknown,
        }
    }
}

pub fn has_type(int: i64, ty: Type) -> bool {
    matches!(ty, Type::Multiple(divisor) if int % divisor == 0)
}
