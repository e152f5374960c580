//! What an instruction does, when an edge is taken, and where a value is defined or used.

use core::fmt;

use super::{Block, Dialect, Edge, Inst, OpId, Symbol, Ty};

/// What an instruction does.
///
/// An `Op` or `Call` that has handlers ends its block. Its first edge is the normal way on, and
/// the others lead to handlers. It has one more result, the exception, which comes last and exists
/// only as an argument of the edges to handlers. The other results exist on the first edge and, if no
/// other edge enters its target, wherever that block dominates.
pub enum Kind<'a, D: Dialect> {
    /// One of the dialect's ops.
    Op(&'a D::Op),
    /// A call of the function with this name.
    Call(&'a str),
    /// Yields its operand, which is known to have this type as well.
    Assert(D::Type),
    /// Yields its first operand if that has type `ty`. Otherwise leaves the function by the side
    /// exit `exit`, which carries the other operands.
    Guard {
        /// The type that the guard tests for.
        ty: D::Type,
        /// The front-end's own number for the exit, such as a bytecode offset.
        exit: u32,
    },
    /// Goes on if its first operand is true. Otherwise leaves the function by the side exit `exit`,
    /// which carries the other operands.
    ExitUnless {
        /// The front-end's own number for the exit.
        exit: u32,
    },
    /// Ends its block, and leaves the function by the side exit `exit`, which carries the operands.
    Exit {
        /// The front-end's own number for the exit.
        exit: u32,
    },
    /// Takes its only edge.
    Jump,
    /// Takes its first edge if its operand is true, and its second otherwise.
    Branch,
    /// Takes the edge whose [`Label::Case`] equals its operand, or else its first edge.
    Switch,
    /// Returns its operands.
    Return,
    /// Throws its operand along the first edge that catches it, or else out of the function.
    Throw,
    /// Ends a block that never runs to its end.
    Unreachable,
}

impl<D: Dialect> Clone for Kind<'_, D> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<D: Dialect> Copy for Kind<'_, D> {}

impl<D: Dialect> fmt::Debug for Kind<'_, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Op(op) => write!(f, "Op({op:?})"),
            Self::Call(name) => write!(f, "Call({name:?})"),
            Self::Assert(ty) => write!(f, "Assert({ty:?})"),
            Self::Guard { ty, exit } => write!(f, "Guard {{ ty: {ty:?}, exit: {exit} }}"),
            Self::ExitUnless { exit } => write!(f, "ExitUnless {{ exit: {exit} }}"),
            Self::Exit { exit } => write!(f, "Exit {{ exit: {exit} }}"),
            Self::Jump => f.write_str("Jump"),
            Self::Branch => f.write_str("Branch"),
            Self::Switch => f.write_str("Switch"),
            Self::Return => f.write_str("Return"),
            Self::Throw => f.write_str("Throw"),
            Self::Unreachable => f.write_str("Unreachable"),
        }
    }
}

/// A [`Kind`] in any dialect, with its op or type given by number.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[allow(unreachable_pub, private_interfaces, missing_docs, reason = "only `internals` exports it")]
pub enum StoredKind {
    Op(OpId),
    Call(Symbol),
    Assert(Ty),
    Guard { ty: Ty, exit: u32 },
    ExitUnless { exit: u32 },
    Exit { exit: u32 },
    Jump,
    Branch,
    Switch,
    Return,
    Throw,
    Unreachable,
}

impl StoredKind {
    #[inline]
    pub(crate) fn always_terminates(&self) -> bool {
        !matches!(
            self,
            Self::Op(_)
                | Self::Call(_)
                | Self::Assert(_)
                | Self::Guard { .. }
                | Self::ExitUnless { .. }
        )
    }
}

/// When an edge is taken.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Label<Type> {
    /// As its position among its terminator's edges says.
    Plain,
    /// When a switch's operand has this value.
    Case(i64),
    /// When an exception has this type, and no earlier edge catches it.
    Catch(Type),
    /// When no earlier edge catches an exception.
    CatchAll,
}

impl<Type> Label<Type> {
    /// The same label, with another form of its type.
    #[inline]
    pub(crate) fn map<Other>(self, convert: impl FnOnce(Type) -> Other) -> Label<Other> {
        match self {
            Self::Plain => Label::Plain,
            Self::Case(key) => Label::Case(key),
            Self::Catch(ty) => Label::Catch(convert(ty)),
            Self::CatchAll => Label::CatchAll,
        }
    }
}

/// Where a value comes from.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Definition {
    /// An instruction's result, with its position among them.
    Result(Inst, usize),
    /// A block's parameter, with its position among them. Outside the entry, this is a phi.
    Param(Block, usize),
    /// The value of an unwritten variable. It is available everywhere.
    Undefined,
}

/// A place where a value is used.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Use {
    /// An instruction's operand, with its position among them.
    Operand(Inst, usize),
    /// An edge's argument, with its position among them. It is used at the end of the edge's
    /// source, and is an input of the phi in that position.
    Argument(Edge, usize),
}
