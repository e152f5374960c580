//! The typed front-end's dialect.

use std::sync::Arc;

use sealant::types::{Fold, Folded, Operand};
use sealant::{Dialect, Signature};

use crate::inputs::wasm::{Binary, CalleeId, Comparison, Type};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Const(Type, i64),
    /// No step makes this op. It gives the type the size and the destructor that real ops have.
    Symbol(Arc<str>),
    Convert(Type),
    Binary(Binary),
    Compare(Comparison),
    Select,
    Load(Type, u32),
    Store(u32),
    CallIndirect(CalleeId),
}

const _: () = assert!(size_of::<Op>() == 3 * size_of::<usize>() || size_of::<usize>() < 8);

/// The dialect of one module, which knows that module's callees.
#[derive(Clone, Copy)]
pub struct Wasm {
    pub(super) callees: &'static [Signature<Type>],
}

impl Dialect for Wasm {
    type Op = Op;
    type Type = Type;

    fn check(&self, op: &Op, operands: &[Type], results: &mut Vec<Type>) -> Result<(), String> {
        match (op, operands) {
            (&Op::Const(ty, _), []) | (&Op::Convert(ty), [_]) | (&Op::Load(ty, _), [Type::I64]) => {
                results.push(ty)
            }
            (Op::Symbol(_), []) => results.push(Type::I64),
            (Op::Binary(_), &[x, y]) | (Op::Select, &[Type::I32, x, y]) if x == y => {
                results.push(x);
            }
            (Op::Compare(_), [x, y]) if x == y => results.push(Type::Bool),
            (Op::Store(_), [_, Type::I64]) => {}
            (&Op::CallIndirect(id), [Type::I64, args @ ..])
                if *args == self.callees[id as usize].params =>
            {
                results.extend(&self.callees[id as usize].returns);
            }
            _ => return Err(format!("it does not take {operands:?}")),
        }
        Ok(())
    }

    fn is_condition(&self, ty: Type) -> bool {
        matches!(ty, Type::I32 | Type::Bool)
    }

    fn is_selector(&self, ty: Type) -> bool {
        ty == Type::I32
    }

    fn is_pure(&self, op: &Op) -> bool {
        !matches!(op, Op::Load(..) | Op::Store(_) | Op::CallIndirect(_))
    }

    fn exception_type(&self) -> Option<Type> {
        Some(Type::I64)
    }
}

impl Fold for Wasm {
    fn fold<'a>(&self, op: &Op, operands: &[Operand<'a, Self>]) -> Option<Folded<'a, Self>> {
        let (Op::Binary(Binary::Add), &[left, right]) = (op, operands) else { return None };
        match (left.op(), right.op()?) {
            (Some(&Op::Const(Type::I64, x)), &Op::Const(_, y)) => {
                Some(Folded::Constant(Op::Const(Type::I64, x.wrapping_add(y))))
            }
            (_, Op::Const(Type::I32 | Type::I64, 0)) => Some(Folded::Value(left)),
            _ => None,
        }
    }
}
