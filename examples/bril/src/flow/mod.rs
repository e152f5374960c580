//! A function as a graph of blocks over numbered, mutable variables: the input to SSA construction.
//!
//! Names are resolved, and what Bril leaves implicit is spelled out: falling into a label,
//! returning at the end, the shadow variables of `set` and `get`, and the tests that reads make.

mod checks;
mod flags;
mod resolve;

use sealant::{Signature, Span};

use crate::{Op, Opcode, Type};

pub(crate) use flags::replace_checks;
pub(crate) use resolve::resolve;

pub struct Body {
    pub signature: Signature<Type>,
    /// The parameters come first.
    pub variables: Vec<Variable>,
    /// The entry comes first, and no edge enters it.
    pub blocks: Vec<Block>,
}

pub struct Variable {
    pub name: String,
    pub ty: Type,
    /// Whether the program declares it, as it does no shadow and no flag.
    pub is_in_source: bool,
}

#[derive(Default)]
pub struct Block {
    pub name: String,
    /// How many edges enter the block.
    pub incoming: usize,
    /// How many Bril instructions the block stands for.
    pub instr_count: u64,
    /// The last one ends the block.
    pub statements: Vec<Statement>,
}

pub struct Statement {
    pub action: Action,
    pub args: Vec<usize>,
    pub dest: Option<usize>,
    pub span: Span,
}

/// What a statement does. Functions and blocks go by their positions.
pub enum Action {
    Op(Op),
    Copy,
    Call(usize),
    Jump(usize),
    Branch(usize, usize),
    Return,
    /// The end of a function that should have returned a value.
    NoResult,
}

impl Action {
    /// Whether it hands its operand on unchanged, and so accepts `undef`.
    pub(crate) fn is_copy(&self) -> bool {
        matches!(self, Self::Copy | Self::Op(Op::Typed(Opcode::Id, _)))
    }
}
