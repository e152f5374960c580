//! WebAssembly's ops and types, as Sealant sees them.
//!
//! Control flow, locals and direct calls are not here: they become blocks, variables and calls.

use std::fmt;

use sealant::{Dialect, Signature};
use wasmparser::{HeapType, Operator, ValType};

/// The dialect of one module.
#[derive(Clone, Copy)]
pub struct Wasm<'a> {
    /// The module's type section, which `call_indirect` refers to.
    pub(crate) types: &'a [Signature<Type>],
}

/// A value type of WebAssembly 2.0.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Type {
    I32,
    I64,
    F32,
    F64,
    V128,
    FuncRef,
    ExternRef,
}

/// An operator, with the types that wasmparser's validator saw it take and give.
///
/// Only `call_indirect` can have more than fit here, and its types are in the type section.
#[derive(Clone, Debug)]
pub struct Op<'a> {
    pub operator: Operator<'a>,
    pub operands: [Option<Type>; 3],
    pub result: Option<Type>,
}

impl<'a> Dialect for Wasm<'a> {
    type Op = Op<'a>;
    type Type = Type;

    fn check(&self, op: &Op<'a>, operands: &[Type], results: &mut Vec<Type>) -> Result<(), String> {
        if let Operator::CallIndirect { type_index, .. } = op.operator {
            let callee = self.types.get(type_index as usize).ok_or("no such type")?;
            results.extend(&callee.returns);
            expect(operands, callee.params.iter().chain(&[Type::I32]))
        } else {
            results.extend(op.result);
            expect(operands, op.operands.iter().flatten())
        }
    }

    fn is_condition(&self, ty: Type) -> bool {
        ty == Type::I32
    }

    fn is_selector(&self, ty: Type) -> bool {
        ty == Type::I32
    }

    fn fmt_op(&self, op: &Op<'a>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", op.operator)
    }
}

fn expect<'a>(
    found: &'a [Type],
    expected: impl Iterator<Item = &'a Type> + Clone,
) -> Result<(), String> {
    if expected.clone().eq(found) {
        Ok(())
    } else {
        Err(format!("it takes {:?}", Vec::from_iter(expected)))
    }
}

impl Type {
    /// The value that a local of this type starts with.
    pub(crate) fn zero(self) -> Op<'static> {
        let operator = match self {
            Self::I32 => Operator::I32Const { value: 0 },
            Self::I64 => Operator::I64Const { value: 0 },
            Self::F32 => Operator::F32Const { value: 0.0.into() },
            Self::F64 => Operator::F64Const { value: 0.0.into() },
            Self::V128 => Operator::V128Const { value: 0_u128.into() },
            Self::FuncRef => Operator::RefNull { hty: HeapType::FUNC },
            Self::ExternRef => Operator::RefNull { hty: HeapType::EXTERN },
        };
        Op { operator, operands: [None; 3], result: Some(self) }
    }
}

impl From<ValType> for Type {
    fn from(ty: ValType) -> Self {
        match ty {
            ValType::I32 => Self::I32,
            ValType::I64 => Self::I64,
            ValType::F32 => Self::F32,
            ValType::F64 => Self::F64,
            ValType::V128 => Self::V128,
            ValType::EXTERNREF => Self::ExternRef,
            // The validator gives `ref.func` a more exact type than 2.0 has.
            ValType::Ref(_) => Self::FuncRef,
        }
    }
}

impl From<Type> for wasm_encoder::ValType {
    fn from(ty: Type) -> Self {
        match ty {
            Type::I32 => Self::I32,
            Type::I64 => Self::I64,
            Type::F32 => Self::F32,
            Type::F64 => Self::F64,
            Type::V128 => Self::V128,
            Type::FuncRef => Self::FUNCREF,
            Type::ExternRef => Self::EXTERNREF,
        }
    }
}
