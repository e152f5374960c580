//! A dynamically typed dialect, with HHVM's ladder.

use std::ops::BitOr;

use sealant::interpret::{Interrupt, Semantics};
use sealant::types::{Fold, Folded, Ladder, Lattice, Operand};
use sealant::{Dialect, Function, Kind};

/// `B` extends `A`. `C` stands apart.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Class {
    A,
    B,
    C,
}

impl Class {
    pub fn extends(self, base: Self) -> bool {
        self == base || (self, base) == (Self::B, Self::A)
    }
}

/// A set of kinds. If it has objects, it may bound their class.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Ty {
    kinds: u8,
    class: Option<Class>,
}

pub const UNINIT: Ty = kinds(1);
pub const NULL: Ty = kinds(2);
pub const INT: Ty = kinds(4);
pub const DBL: Ty = kinds(8);
pub const STR: Ty = kinds(16);
pub const OBJ: Ty = kinds(32);
pub const UNCOUNTED_INIT: Ty = kinds(14);
pub const UNCOUNTED: Ty = kinds(15);
pub const TOP: Ty = kinds(63);

const fn kinds(kinds: u8) -> Ty {
    Ty { kinds, class: None }
}

pub const fn obj(class: Class) -> Ty {
    Ty { class: Some(class), ..OBJ }
}

impl Ty {
    pub fn is(self, other: Self) -> bool {
        self | other == other
    }

    fn has_objects(self) -> bool {
        self.kinds & OBJ.kinds != 0
    }

    fn is_one_kind(self) -> bool {
        self.kinds.is_power_of_two()
    }
}

impl BitOr for Ty {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        let class = match (self.class, other.class) {
            (class, _) if !other.has_objects() => class,
            (_, class) if !self.has_objects() => class,
            (Some(a), Some(b)) if a.extends(b) || b.extends(a) => Some(a.min(b)),
            _ => None,
        };
        let kinds = self.kinds | other.kinds;
        Self { kinds, class }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Level {
    Generic,
    Countness,
    CountnessInit,
    Specific,
    Specialized(Class),
}

impl Level {
    /// What a use at this level learns, which is the same for all values of a type that fits.
    pub fn fact(self, ty: Ty) -> Ty {
        match self {
            Self::Specialized(class) if ty.is(obj(class)) => obj(class),
            Self::Specialized(_) => TOP,
            _ => Dynamic.relax(ty, self),
        }
    }
}

/// A value at run time: its exact type, and a number that tells it from others.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Datum(pub Ty, pub i64);

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Op {
    Const(Datum),
    Copy,
    /// Takes anything. Two integers give an integer, and the rest a string.
    Add,
    /// Takes only integers.
    AddInt,
    /// Takes two integers, and has two results.
    Swap,
    /// Gives the integer 1 or 0.
    HasType(Ty),
    /// Logs what a use at this level learns of its operand.
    Inspect(Level),
    /// Logs a fact that was known when it was built.
    Log(Ty),
    /// Like `Copy`, but may throw.
    Risk,
}

#[derive(Clone, Copy, Debug)]
pub struct Dynamic;

impl Dialect for Dynamic {
    type Op = Op;
    type Type = Ty;

    fn check(&self, op: &Op, operands: &[Ty], results: &mut Vec<Ty>) -> Result<(), String> {
        match (*op, operands) {
            (Op::Const(Datum(ty, _)), []) | (Op::Copy | Op::Risk, &[ty]) => results.push(ty),
            (Op::Add | Op::AddInt, [INT, INT]) | (Op::HasType(_), [_]) => results.push(INT),
            (Op::Add, [_, _]) => results.push(INT | STR),
            (Op::Swap, [INT, INT]) => results.extend([INT, INT]),
            (Op::Inspect(_), [_]) | (Op::Log(_), []) => {}
            _ => return Err("no such operation".into()),
        }
        Ok(())
    }

    fn assignable(&self, from: Ty, to: Ty) -> bool {
        from.is(to)
    }

    fn is_condition(&self, ty: Ty) -> bool {
        ty.is(UNCOUNTED)
    }

    fn is_selector(&self, ty: Ty) -> bool {
        ty == INT
    }

    fn is_pure(&self, op: &Op) -> bool {
        !matches!(op, Op::Inspect(_) | Op::Log(_) | Op::Risk)
    }

    fn selector(&self, key: i64) -> Option<Op> {
        Some(int(key))
    }

    fn exception_type(&self) -> Option<Ty> {
        Some(OBJ)
    }

    fn may_throw(&self, op: &Op) -> bool {
        *op == Op::Risk
    }
}

impl Lattice for Dynamic {
    fn top(&self) -> Ty {
        TOP
    }

    fn join(&self, a: Ty, b: Ty) -> Ty {
        a | b
    }

    fn meet(&self, a: Ty, b: Ty) -> Option<Ty> {
        let mut both = kinds(a.kinds & b.kinds);
        match (a.class, b.class) {
            (Some(a), Some(b)) if !a.extends(b) && !b.extends(a) => both.kinds &= !OBJ.kinds,
            (a, b) => both.class = a.max(b).filter(|_| both.has_objects()),
        }
        (both.kinds != 0).then_some(both)
    }

    fn result_count(&self, op: &Op) -> usize {
        match op {
            Op::Inspect(_) | Op::Log(_) => 0,
            Op::Swap => 2,
            _ => 1,
        }
    }
}

impl Ladder for Dynamic {
    type Level = Level;

    fn levels(&self) -> &[Level] {
        use Level::*;
        &[Generic, Countness, CountnessInit, Specific]
    }

    fn fits(&self, ty: Ty, level: Level) -> bool {
        match level {
            Level::Generic => true,
            Level::Countness => ty.is(UNCOUNTED) || ty.is_one_kind(),
            Level::CountnessInit => ty.is(UNCOUNTED_INIT) || ty.is_one_kind(),
            Level::Specific => ty.is_one_kind(),
            Level::Specialized(class) => ty.is(obj(class)),
        }
    }

    fn relax(&self, ty: Ty, level: Level) -> Ty {
        match level {
            Level::Generic => TOP,
            Level::Countness if ty.is(UNCOUNTED) => UNCOUNTED,
            Level::CountnessInit if ty.is(UNCOUNTED_INIT) => UNCOUNTED_INIT,
            Level::Specialized(_) => ty,
            _ => kinds(ty.kinds),
        }
    }

    fn is_copy(&self, op: &Op) -> bool {
        *op == Op::Copy
    }
}

impl Fold for Dynamic {
    fn fold<'a>(&self, op: &Op, operands: &[Operand<'a, Self>]) -> Option<Folded<'a, Self>> {
        match (*op, operands) {
            (Op::HasType(ty), [value]) if value.has_type(ty) => Some(Folded::Constant(int(1))),
            // This asks nothing about types, but rests on what the op accepts.
            (Op::AddInt, &[a, b]) if b.op() == Some(&int(0)) => Some(Folded::Value(a)),
            _ => None,
        }
    }

    fn as_condition(&self, op: &Op) -> Option<bool> {
        let Op::Const(datum) = op else { return None };
        Log::default().is_true(datum)
    }
}

pub fn int(number: i64) -> Op {
    Op::Const(Datum(INT, number))
}

pub fn add(a: Datum, b: Datum) -> Datum {
    let ty = if (a.0, b.0) == (INT, INT) { INT } else { STR };
    Datum(ty, a.1.wrapping_add(b.1))
}

/// The facts that a run has logged.
#[derive(Default)]
pub struct Log(pub Vec<Ty>);

impl Semantics for Log {
    type Dialect = Dynamic;
    type Datum = Datum;

    fn eval(
        &mut self,
        op: &Op,
        operands: &[Datum],
        results: &mut Vec<Datum>,
    ) -> Result<(), Interrupt<Datum>> {
        match (*op, operands) {
            (Op::Const(datum), []) | (Op::Copy | Op::Risk, &[datum]) => results.push(datum),
            (Op::Add, &[a, b]) | (Op::AddInt, &[a @ Datum(INT, _), b @ Datum(INT, _)]) => {
                results.push(add(a, b));
            }
            (Op::Swap, &[a, b]) => results.extend([b, a]),
            (Op::HasType(ty), [datum]) => results.push(Datum(INT, datum.0.is(ty).into())),
            (Op::Inspect(level), [datum]) => self.0.push(level.fact(datum.0)),
            (Op::Log(fact), []) => self.0.push(fact),
            _ => return Err(format!("{op:?} cannot take {operands:?}").into()),
        }
        Ok(())
    }

    fn is_true(&self, datum: &Datum) -> Option<bool> {
        datum.0.is(UNCOUNTED).then_some(datum.1 > 0)
    }

    fn has_type(&self, datum: &Datum, ty: Ty) -> Option<bool> {
        Some(datum.0.is(ty))
    }
}

fn kinds_in(function: &Function<Dynamic>) -> impl Iterator<Item = Kind<'_, Dynamic>> {
    let insts = function.blocks().flat_map(|block| function.insts(block));
    insts.map(|inst| function.kind(inst))
}

/// Each guard's exit and type, in the order that they are printed.
pub fn guards(function: &Function<Dynamic>) -> Vec<(u32, Ty)> {
    let guard = |kind| match kind {
        Kind::Guard { ty, exit } => Some((exit, ty)),
        _ => None,
    };
    kinds_in(function).filter_map(guard).collect()
}

/// Each assertion's type.
pub fn assertions(function: &Function<Dynamic>) -> Vec<Ty> {
    let assertion = |kind| match kind {
        Kind::Assert(ty) => Some(ty),
        _ => None,
    };
    kinds_in(function).filter_map(assertion).collect()
}
