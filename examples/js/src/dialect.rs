//! JavaScript's operations, as a Sealant dialect.

use std::{fmt, sync::Arc};

use oxc::ast::ast::{BinaryOperator, PropertyKind, UnaryOperator, UpdateOperator};
use sealant::{CellOps, Dialect};

use crate::literal::Literal;

/// The dialect. A branch tests its operand's truthiness.
#[derive(Clone, Copy, Debug)]
pub struct Js;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Type {
    /// Any JavaScript value.
    Any,
    /// The place of a variable that several functions share.
    Cell,
}

/// An operation. Those that can fail silently do so only in sloppy functions.
#[derive(Clone, Debug)]
pub enum Op {
    Const(Literal),
    RegExp(Arc<str>),
    Array,
    /// Takes a value or an accessor for each key.
    Object(Arc<[(PropertyKind, Literal)]>),
    /// Takes the values that the function captures.
    Closure(Arc<Header>),

    This,
    Arguments,
    /// The running function.
    Callee,

    Unary(UnaryOperator),
    Binary(BinaryOperator),
    /// The conversion that `++` and `--` begin with.
    ToNumeric,
    Step(UpdateOperator),

    /// Takes an object and a key, as `Delete` does. `Set` takes a value too.
    Get,
    Set,
    /// A `Set` that replaces a placeholder in a new array or object, and so cannot fail.
    Initialize,
    Delete,
    GetGlobal(Arc<str>),
    SetGlobal(Arc<str>),
    DeleteGlobal(Arc<str>),
    TypeofGlobal(Arc<str>),

    /// Takes a function and its arguments, as `New` does.
    Call,
    /// Takes a function, its `this` and its arguments.
    CallMethod,
    New,

    /// Starts a `for…in` enumeration.
    Keys,
    /// Yields an enumeration's next key, or `undefined`.
    NextKey,

    NewCell,
    /// A cell that is the same place as this slot of `arguments`.
    ArgumentCell(usize),
    Load,
    Store,
    /// Throws if the operand, the value of this variable, is [`Literal::Uninitialized`].
    CheckInitialized(Arc<str>),
    /// Throws the error for an assignment to a constant.
    AssignToConst,
    Debugger,
}

/// What a function object has besides its code and captures.
#[derive(Debug)]
pub struct Header {
    /// The name of its code in the module.
    pub code: String,
    /// The key that its `name` property comes from.
    pub name: Literal,
    pub form: Form,
    pub is_strict: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Form {
    Function,
    Arrow,
    Getter,
    Setter,
}

impl Dialect for Js {
    type Op = Op;
    type Type = Type;

    fn check(&self, op: &Op, operands: &[Type], results: &mut Vec<Type>) -> Result<(), String> {
        use Op::*;
        let values = match (op, operands) {
            (Closure(_), _) => &[],
            (Load | Store, [Type::Cell, rest @ ..]) => rest,
            (Load | Store, _) => return Err("the first operand must be a cell".into()),
            _ => operands,
        };
        if values.contains(&Type::Cell) {
            return Err("a cell is not a JavaScript value".into());
        }
        results.extend(match op {
            NewCell | ArgumentCell(_) => Some(Type::Cell),
            Set | Initialize | SetGlobal(_) | Store => None,
            CheckInitialized(_) | AssignToConst | Debugger => None,
            _ => Some(Type::Any),
        });
        Ok(())
    }

    fn is_pure(&self, op: &Op) -> bool {
        match op {
            Op::Const(_) | Op::This | Op::Arguments | Op::Callee => true,
            Op::Unary(operator) => operator.is_not() || operator.is_keyword(),
            Op::Binary(operator) => matches!(
                operator,
                BinaryOperator::StrictEquality | BinaryOperator::StrictInequality
            ),
            _ => false,
        }
    }

    fn exception_type(&self) -> Option<Type> {
        Some(Type::Any)
    }

    fn may_throw(&self, op: &Op) -> bool {
        use Op::*;
        let is_on_cells = matches!(op, NewCell | ArgumentCell(_) | Load | Store);
        !(self.is_pure(op) || is_on_cells || matches!(op, RegExp(_) | Array | Initialize))
    }

    fn selector(&self, key: i64) -> Option<Op> {
        Some(Op::Const(Literal::Number(key as f64)))
    }

    fn cell_ops(&self, _: Type) -> Option<CellOps<Op>> {
        Some(CellOps { new: Op::NewCell, load: Op::Load, store: Op::Store })
    }

    fn fmt_op(&self, op: &Op, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match op {
            Op::Const(literal) => write!(f, "Const({literal})"),
            Op::Unary(operator) => write!(f, "{operator:?}"),
            Op::Binary(operator) => write!(f, "{operator:?}"),
            Op::Step(operator) => write!(f, "{operator:?}"),
            Op::Object(properties) => {
                let keys = properties.iter().map(|(kind, key)| match kind {
                    PropertyKind::Init => format!("{key}"),
                    PropertyKind::Get => format!("get {key}"),
                    PropertyKind::Set => format!("set {key}"),
                });
                write!(f, "Object({})", keys.collect::<Vec<_>>().join(", "))
            }
            Op::Closure(header) => {
                let Header { code, name, form, is_strict } = &**header;
                let mode = if *is_strict { ", strict" } else { "" };
                write!(f, "{form:?}({code}, name {name}{mode})")
            }
            _ => write!(f, "{op:?}"),
        }
    }
}
