//! A small language with every construct that the helpers offer.

use sealant::control::Clause;

use super::{Op, Type};

/// Variables are numbers below this. Those from [`FIRST_SHARED`] on are shared with closures.
pub const VARIABLES: usize = 5;
pub const FIRST_SHARED: usize = 3;

#[derive(Debug)]
pub enum Expr {
    Read(usize),
    Assign(usize, Box<Expr>),
    Op(Op, Vec<Expr>),
    And(Box<[Expr; 2]>),
    Or(Box<[Expr; 2]>),
    Conditional(Box<[Expr; 3]>),
    /// Calls one of the closures in scope, counted from the outermost.
    Call(usize),
}

/// A target is one of the loops, labelled blocks and switches around, counted from the outermost.
#[derive(Debug)]
pub enum Stmt {
    Eval(Expr),
    Print(Expr),
    If(Expr, Vec<Stmt>, Option<Vec<Stmt>>),
    For {
        test: Option<Expr>,
        body: Vec<Stmt>,
        update: Option<Expr>,
    },
    DoWhile(Vec<Stmt>, Expr),
    Labelled(Vec<Stmt>),
    /// The case without a key is the default.
    Switch(Expr, Vec<(Option<i64>, Vec<Stmt>)>),
    Break(usize),
    BreakUnless(Expr, usize),
    Continue(usize),
    Return(Expr),
    Throw(Expr),
    /// Each handler begins by printing the exception.
    Try(Vec<Stmt>, Vec<(Clause<Type>, Vec<Stmt>)>),
    /// Makes a closure, which is in scope for the statements that follow its body.
    Closure(Vec<Stmt>, Vec<Stmt>),
    FreshCell(usize),
}
