//! The ops of the small language, with types that can be inferred, guarded and relaxed.

use std::fmt;

use sealant::interpret::{Interrupt, Semantics};
use sealant::passes::{Catches, Throws};
use sealant::transform::{SlotOp, StackSlots};
use sealant::types::{Fold, Folded, Ladder, Lattice, Operand};
use sealant::{CellOps, Dialect, Function, StackSlot, Value, text};

use crate::lang::{LANG, Op, World};

/// A set: one bit for each remainder of an integer by 12, one for booleans and one for cells.
pub type Set = u16;

pub const INT: Set = 0xfff;
pub const BOOL: Set = 1 << 12;
pub const CELL: Set = 1 << 13;
pub const ANY: Set = INT | BOOL | CELL;

pub fn like(int: i64) -> Set {
    1 << int.rem_euclid(12)
}

pub fn multiples(divisor: i64) -> Set {
    (0..12).map(|it| like(it * divisor)).fold(0, |a, b| a | b)
}

#[derive(Clone, Copy, Debug)]
pub struct Sets {
    /// Whether a constant has the type of its remainder, or just `INT`.
    pub is_precise: bool,
}

impl Dialect for Sets {
    type Op = Op;
    type Type = Set;

    fn check(&self, op: &Op, operands: &[Set], results: &mut Vec<Set>) -> Result<(), String> {
        let is_int = |ty: Set| self.assignable(ty, INT);
        results.extend(match (*op, operands) {
            (Op::Int(int), []) if self.is_precise => Some(like(int)),
            (Op::Int(_) | Op::Input | Op::Fuel, []) | (Op::Load, [CELL]) => Some(INT),
            (Op::Bool(_), []) | (Op::Not, [BOOL]) => Some(BOOL),
            (Op::Mix, &[a, b]) if is_int(a | b) => Some(INT),
            (Op::Less, &[a, b]) if is_int(a | b) => Some(BOOL),
            (Op::Risk, &[ty]) if is_int(ty) => Some(ty),
            (Op::NewCell, &[ty]) if is_int(ty) => Some(CELL),
            (Op::Print, &[ty]) | (Op::Store, &[CELL, ty]) if is_int(ty) => None,
            _ => return Err("no such operation".into()),
        });
        Ok(())
    }

    fn assignable(&self, from: Set, to: Set) -> bool {
        from | to == to
    }

    fn is_condition(&self, ty: Set) -> bool {
        ty & CELL == 0
    }

    fn is_selector(&self, ty: Set) -> bool {
        self.assignable(ty, INT)
    }

    fn is_pure(&self, op: &Op) -> bool {
        LANG.is_pure(op)
    }

    fn is_removable(&self, op: &Op) -> bool {
        self.is_pure(op) || matches!(op, Op::Load | Op::NewCell)
    }

    fn exception_type(&self) -> Option<Set> {
        Some(INT)
    }

    fn may_throw(&self, op: &Op) -> bool {
        LANG.may_throw(op)
    }

    fn selector(&self, key: i64) -> Option<Op> {
        LANG.selector(key)
    }

    fn cell_ops(&self, _: Set) -> Option<CellOps<Op>> {
        let (new, load, store) = (Op::NewCell, Op::Load, Op::Store);
        Some(CellOps { new, load, store })
    }

    fn stack_slot(&self, op: &Op, _: &[Set]) -> Option<StackSlot<Op>> {
        (*op == Op::NewCell).then(|| StackSlot {
            make: vec![Op::Int(0), Op::NewCell],
            reset: Some(Op::Store),
            outlives_through: Some(|op, _| !matches!(op, Op::Load | Op::Store)),
        })
    }

    fn fmt_type(&self, ty: Set, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "t{ty:x}")
    }
}

impl StackSlots for Sets {
    fn slot_op(&self, op: &Op) -> Option<SlotOp> {
        LANG.slot_op(op)
    }

    fn is_tracked(&self, _: &Op) -> bool {
        true
    }
}

impl text::Parse for Sets {
    fn parse_op(&self, text: &str) -> Result<Op, String> {
        use Op::*;
        let int = text.trim_start_matches("Int(").trim_end_matches(')').parse();
        let plain = [Less, Not, Mix, Input, Fuel, Print, Risk, NewCell, Load, Store];
        let mut ops = int.map(Int).into_iter().chain([true, false].map(Bool)).chain(plain);
        (ops.find(|op| format!("{op:?}") == text)).ok_or("no such op".into())
    }

    fn parse_type(&self, text: &str) -> Result<Set, String> {
        Set::from_str_radix(text.trim_start_matches('t'), 16).map_err(|it| it.to_string())
    }
}

impl Lattice for Sets {
    fn top(&self) -> Set {
        ANY
    }

    fn join(&self, a: Set, b: Set) -> Set {
        a | b
    }

    fn meet(&self, a: Set, b: Set) -> Option<Set> {
        Some(a & b).filter(|&it| it != 0)
    }

    fn result_count(&self, op: &Op) -> usize {
        usize::from(!matches!(op, Op::Print | Op::Store))
    }

    fn widen(&self, ty: Set) -> Set {
        ty | INT
    }
}

/// The level says whether a use must know that its value is an integer.
impl Ladder for Sets {
    type Level = bool;

    fn levels(&self) -> &[bool] {
        &[false, true]
    }

    fn fits(&self, ty: Set, needs_int: bool) -> bool {
        !needs_int || self.assignable(ty, INT)
    }

    fn relax(&self, ty: Set, needs_int: bool) -> Set {
        if needs_int { ty | INT } else { ANY }
    }
}

impl Fold for Sets {
    fn fold<'a>(&self, op: &Op, operands: &[Operand<'a, Self>]) -> Option<Folded<'a, Self>> {
        let data: Option<Vec<_>> = operands.iter().map(|it| self.as_selector(it.op()?)).collect();
        let data = data.filter(|_| matches!(op, Op::Mix | Op::Less | Op::Not))?;
        let result = World::default().apply(*op, &data).ok()?;
        Some(Folded::Constant(match op {
            Op::Mix => Op::Int(result),
            _ => Op::Bool(result != 0),
        }))
    }

    fn as_condition(&self, op: &Op) -> Option<bool> {
        LANG.as_condition(op)
    }

    fn as_selector(&self, op: &Op) -> Option<i64> {
        LANG.as_selector(op)
    }
}

/// This trusts the exception's type, so a type that is inferred wrongly changes what a program does.
impl Throws for Sets {
    fn allows_assertions(&self) -> bool {
        true
    }

    fn catches(&self, function: &Function<Self>, exception: Value, handler: Set) -> Catches {
        match function.ty(exception) {
            ty if self.assignable(ty, handler) => Catches::Yes,
            ty if ty & handler == 0 => Catches::No,
            _ => Catches::Unknown,
        }
    }
}

pub struct Machine(pub World);

impl Semantics for Machine {
    type Dialect = Sets;
    type Datum = i64;

    fn eval(
        &mut self,
        op: &Op,
        data: &[i64],
        results: &mut Vec<i64>,
    ) -> Result<(), Interrupt<i64>> {
        self.0.eval(op, data, results)
    }

    fn is_true(&self, int: &i64) -> Option<bool> {
        self.0.is_true(int)
    }

    fn case(&self, int: &i64) -> Option<i64> {
        self.0.case(int)
    }

    fn has_type(&self, int: &i64, ty: Set) -> Option<bool> {
        Some(like(*int) & ty != 0)
    }
}
