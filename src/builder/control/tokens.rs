//! The tokens that the builder's control helpers return.
//!
//! A `begin_` method opens a construct and returns its token, and an `end_` method takes the token
//! back. A token that is foreign, stale or out of order is an error, and so is a construct that
//! never ends. Tokens borrow nothing, so the code between the two calls is free to recurse.

pub use super::condition::Condition;
use crate::ir::Owner;

/// Names a frame by its function, its depth and its number.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(in crate::builder) struct Token {
    pub(in crate::builder) owner: Owner,
    pub(in crate::builder) depth: u32,
    pub(in crate::builder) serial: u32,
}

impl Token {
    pub(in crate::builder) const PLACEHOLDER: Self =
        Self { owner: Owner::ANY, depth: u32::MAX, serial: 0 };
}

macro_rules! tokens {
    ($($name:ident: $begin:literal, $end:literal;)*) => {$(
        #[doc = concat!("What [`", $begin, "`](crate::Builder::", $begin, ") has opened.")]
        #[derive(Clone, Debug)]
        #[must_use = concat!("end it with `", $end, "`")]
        pub struct $name(pub(in crate::builder) Token);
    )*};
}

tokens! {
    If: "begin_if", "end_if";
    Conditional: "begin_conditional", "end_conditional";
    ShortCircuit: "begin_and", "end_short_circuit";
    Test: "begin_and_test", "end_test";
    Loop: "begin_loop", "end_loop";
    Labelled: "begin_labelled", "end_labelled";
    Switch: "begin_switch", "end_switch";
    Try: "begin_try", "end_try";
    Nested: "begin_closure", "end_closure";
}

/// A [`Loop`], [`Labelled`] block or [`Switch`], as a front-end keeps it in its table of labels.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Breakable(pub(super) Token);

impl From<&Loop> for Breakable {
    fn from(token: &Loop) -> Self {
        Self(token.0)
    }
}

impl From<&Labelled> for Breakable {
    fn from(token: &Labelled) -> Self {
        Self(token.0)
    }
}

impl From<&Switch> for Breakable {
    fn from(token: &Switch) -> Self {
        Self(token.0)
    }
}

/// What follows the body of a [try](crate::Builder::begin_try).
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Clause<Type> {
    /// A handler for exceptions of this type.
    Catch(Type),
    /// A handler for every exception.
    CatchAll,
    /// Code that runs however the body and the handlers are left. It comes last.
    Finally,
}
