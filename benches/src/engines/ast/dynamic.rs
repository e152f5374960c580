//! The ops of [`sealant::basic`], with the types of a dynamic language.

use sealant::Dialect;
use sealant::basic::{Op, Type};
use sealant::types::{Ladder, Lattice};

#[derive(Clone, Copy)]
pub(in crate::engines) struct Dynamic;

/// The set of kinds that a value may have.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(in crate::engines) struct Kinds(u8);

impl Kinds {
    pub(super) const INT: Self = Self(0b001);
    const FLOAT: Self = Self(0b010);
    const BOOL: Self = Self(0b100);
    const NUMBER: Self = Self(0b011);
    pub(super) const ANY: Self = Self(0b111);
}

impl From<Type> for Kinds {
    fn from(ty: Type) -> Self {
        match ty {
            Type::Int => Self::INT,
            Type::Float => Self::FLOAT,
            Type::Bool => Self::BOOL,
            Type::Ptr => Self::ANY,
        }
    }
}

impl Dialect for Dynamic {
    type Op = Op;
    type Type = Kinds;

    #[inline]
    fn check(&self, op: &Op, operands: &[Kinds], results: &mut Vec<Kinds>) -> Result<(), String> {
        if !operands.iter().all(|&it| self.is_subtype(it, Kinds::NUMBER)) {
            return Err("it takes numbers".into());
        }
        results.push(match (op, operands) {
            (Op::Int(_), []) | (Op::ToInt, [_]) => Kinds::INT,
            (Op::Float(_), []) | (Op::ToFloat, [_]) => Kinds::FLOAT,
            (Op::Add | Op::Sub | Op::Mul | Op::Rem, &[a, b]) => self.join(a, b),
            (Op::Lt | Op::Eq, [_, _]) => Kinds::BOOL,
            _ => return Err("no such operation".into()),
        });
        Ok(())
    }

    fn assignable(&self, from: Kinds, to: Kinds) -> bool {
        self.is_subtype(from, to)
    }

    fn is_condition(&self, ty: Kinds) -> bool {
        ty == Kinds::BOOL
    }

    fn is_selector(&self, ty: Kinds) -> bool {
        ty == Kinds::INT
    }

    fn is_pure(&self, _op: &Op) -> bool {
        true
    }
}

impl Lattice for Dynamic {
    fn top(&self) -> Kinds {
        Kinds::ANY
    }

    fn join(&self, a: Kinds, b: Kinds) -> Kinds {
        Kinds(a.0 | b.0)
    }

    fn meet(&self, a: Kinds, b: Kinds) -> Option<Kinds> {
        Some(Kinds(a.0 & b.0)).filter(|both| both.0 != 0)
    }

    fn result_count(&self, _op: &Op) -> usize {
        1
    }
}

/// What a use needs to know about a value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(in crate::engines) enum Level {
    Nothing,
    IsNumber,
}

impl Ladder for Dynamic {
    type Level = Level;

    fn levels(&self) -> &[Level] {
        &[Level::Nothing, Level::IsNumber]
    }

    fn fits(&self, ty: Kinds, level: Level) -> bool {
        level == Level::Nothing || ty == Kinds::BOOL || self.is_subtype(ty, Kinds::NUMBER)
    }

    fn relax(&self, ty: Kinds, level: Level) -> Kinds {
        match level {
            Level::Nothing => Kinds::ANY,
            Level::IsNumber if self.is_subtype(ty, Kinds::NUMBER) => Kinds::NUMBER,
            Level::IsNumber => ty,
        }
    }
}
