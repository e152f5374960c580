//! The vocabulary of structured code.

use alloc::boxed::Box;

use crate::ir::{Block, Edge, Inst, Value};

/// One step of a [`Structure`](super::Structure). Unless it jumps, the next step follows.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Step<Type> {
    /// Runs the block's instructions, apart from its terminator and those that are
    /// [inline](crate::emit::Place::Inline). If the terminator has operands, the very next step
    /// reads them.
    Code(Block),
    /// Makes the edge's [copies](crate::emit::Slots::copies). Other edges may share the step.
    Copies(Edge),
    /// Opens a scope that is there to be jumped out of.
    Block(Scope),
    /// Opens a scope that a jump repeats. Reaching its `End` leaves it.
    Loop(Scope),
    /// Opens a scope, and skips to its `Else` or `End` unless the test gives `expected`.
    If {
        /// The scope that opens.
        scope: Scope,
        /// What to test.
        test: Test<Type>,
        /// The outcome that runs the first arm.
        expected: bool,
    },
    /// Ends the first arm of the innermost scope, an `If`, and begins its second.
    Else,
    /// Opens a scope and runs an op or call that has handlers. If that throws, skips to the
    /// scope's `Catch`. At most a `Jump` stands between the two.
    Try(Scope, Inst),
    /// Ends the first arm of the innermost scope, a `Try`, and begins the arm for an exception by
    /// storing that in this value's slot.
    Catch(Value),
    /// Closes the innermost scope.
    End(Scope),
    /// Goes to the start of an open loop, or past the `End` of any other open scope.
    Jump(Scope),
    /// Jumps if the test gives `expected`.
    JumpIf {
        /// Where to jump.
        scope: Scope,
        /// What to test.
        test: Test<Type>,
        /// The outcome that jumps.
        expected: bool,
    },
    /// Jumps by the case whose key equals `selector`.
    Switch {
        /// The operand of the function's switch.
        selector: Value,
        /// Each key with its jump, in the order of the switch's edges.
        cases: Box<[(i64, Scope)]>,
        /// The jump for any other key.
        default: Scope,
    },
    /// Stores this number in the label.
    SetLabel(u32),
    /// Runs a [`Return`](crate::Kind::Return), an [`Exit`](crate::Kind::Exit) or an
    /// [`Unreachable`](crate::Kind::Unreachable).
    Exit(Inst),
    /// Throws the value out of the function.
    Throw(Value),
}

/// A block, loop, if or try, as the steps within it refer to it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Scope {
    /// The number of scopes around this one. No two open scopes share it, so it serves as a name.
    pub depth: u32,
    /// Whether a jump to it is a `continue` rather than a `break`.
    pub is_loop: bool,
}

/// A question with two answers.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Test<Type> {
    /// Whether a branch's operand is true.
    Value(Value),
    /// Whether a handler for this type catches this exception, which is never inline.
    Catches(Type, Value),
    /// Whether the label is less than this number.
    LabelBelow(u32),
}

impl<Type> Step<Type> {
    /// The same step, with another form of its type.
    #[inline]
    pub(super) fn map<Other>(self, convert: impl FnOnce(Type) -> Other) -> Step<Other> {
        let map_test = |test| match test {
            Test::Value(value) => Test::Value(value),
            Test::Catches(ty, value) => Test::Catches(convert(ty), value),
            Test::LabelBelow(label) => Test::LabelBelow(label),
        };
        match self {
            Self::If { scope, test, expected } => {
                Step::If { scope, test: map_test(test), expected }
            }
            Self::JumpIf { scope, test, expected } => {
                Step::JumpIf { scope, test: map_test(test), expected }
            }
            Self::Code(block) => Step::Code(block),
            Self::Copies(edge) => Step::Copies(edge),
            Self::Block(scope) => Step::Block(scope),
            Self::Loop(scope) => Step::Loop(scope),
            Self::Else => Step::Else,
            Self::Try(scope, inst) => Step::Try(scope, inst),
            Self::Catch(exception) => Step::Catch(exception),
            Self::End(scope) => Step::End(scope),
            Self::Jump(scope) => Step::Jump(scope),
            Self::Switch { selector, cases, default } => Step::Switch { selector, cases, default },
            Self::SetLabel(label) => Step::SetLabel(label),
            Self::Exit(inst) => Step::Exit(inst),
            Self::Throw(exception) => Step::Throw(exception),
        }
    }
}
