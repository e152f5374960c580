//! The kinds of error, for code to match on.

/// What went wrong.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A path from the entry reaches a use without passing its definition.
    Dominance,
    /// A variable may be read before it is written. This is a fault of the program that is being
    /// lowered; see [`Error::undefined_reads`](super::Error::undefined_reads).
    UndefinedRead,
    /// A variable is written after it was read as an [external](crate::Unwritten::External) name.
    /// This too is a fault of the program that is being lowered.
    UseBeforeDefinition,

    /// A value, block, variable or other handle is not part of this function.
    ForeignHandle,
    /// A block has no terminator.
    Unterminated,
    /// An instruction or a write follows its block's terminator.
    AfterTerminator,
    /// An edge enters a sealed block or the entry.
    SealedTarget,
    /// A value, block, function or switch case is defined twice.
    DuplicateDefinition,
    /// An instruction has the wrong shape, such as a jump with two edges.
    Malformed,

    /// The dialect refuses an op or its operands.
    InvalidOp,
    /// A value's type is not assignable to its destination's.
    TypeMismatch,
    /// An edge, call or return has too many values or too few.
    CountMismatch,
    /// An assertion states a type that its value cannot have.
    Contradiction,
    /// A call names a function that the module neither defines nor imports.
    UnknownCallee,

    /// A header lacks a merge, or declares a merge or continue target that cannot be one.
    IllegalMerge,
    /// A cycle is not a loop with one latch, at the end of its continue construct.
    IllegalBackEdge,
    /// An edge leaves a construct by none of its exits.
    IllegalExit,
    /// An edge enters a construct from the wrong place, or past its first block.
    IllegalEntry,
    /// A switch's case falls into another that is not the next.
    IllegalFallThrough,

    /// An interpreted program fails: an op traps, an assertion is false, or `unreachable` runs.
    Trap,
    /// An interpreted program uses an undefined value.
    UndefinedValue,

    /// A call is not allowed in the state that the builder or editor is in.
    Misuse,
    /// A stated limit is exceeded.
    Limit,
}
