//! The tables that make up a function.

use alloc::{boxed::Box, string::String, vec::Vec};
use core::{ops::Range, panic::Location};

use hashbrown::HashMap;

use super::debug::DebugInfo;
use super::links::Links;
use super::names::{Numbering, Symbols};
use super::pool::{List, Pool};
use super::{Block, Dialect, Edge, Inst, Label, Link, Owner, Ownership, StoredKind, Symbol, Value};
use crate::table::{LeanVec, Table};

/// A function in SSA form, as [`Builder::finish`](crate::Builder::finish) returns it.
///
/// A phi is a parameter of its block, and each incoming edge carries an argument for it.
///
/// ```
/// use sealant::basic::{Basic, Op, Type};
/// use sealant::{Builder, Kind};
///
/// let mut b = Builder::new(Basic, "double");
/// let x = b.param("x", Type::Int);
/// let sum = b.op(Op::Add, [x, x]);
/// b.ret([sum]);
/// let function = b.finish()?;
///
/// let add = function.insts(function.entry()).next().unwrap();
/// assert!(matches!(function.kind(add), Kind::Op(Op::Add)));
/// assert_eq!(function.operands(add), [x, x]);
/// # Ok::<(), sealant::Error>(())
/// ```
///
/// # Panics
///
/// A query treats a handle as a slice treats an index. One from another function panics with the
/// caller's line, and so does asking for the block of a deleted instruction or edge.
/// [`contains`](Self::contains) tests a handle. Building and editing return errors instead.
pub struct Function<D: Dialect> {
    pub(super) dialect: D,
    pub(super) ownership: Ownership,
    pub(super) name: String,
    pub(super) returns: Vec<D::Type>,
    pub(super) is_verified: bool,

    pub(super) blocks: Table<Block, BlockData>,
    pub(super) edges: Table<Edge, EdgeData>,
    pub(super) insts: Table<Inst, InstData<D::Op, D::Type>>,
    pub(super) values: Table<Value, ValueData<D::Type>>,
    pub(super) layout: Ends<Block>,
    /// The block that [`push_inst`](Self::push_inst) appends to.
    pub(super) tail: Link<Block>,
    /// None while the instructions are [packed](super::links).
    pub(super) links: Option<Box<Links>>,

    pub(super) operands: Pool<Value>,
    pub(super) args: Pool<Value>,
    pub(super) params: Pool<Value>,
    pub(super) successors: Pool<Edge>,
    pub(super) labels: LeanVec<Label<D::Type>>,
    pub(super) undefined: HashMap<D::Type, Value>,
    /// Each header's merge and continue target. It may be shorter than `blocks`.
    pub(super) merges: Table<Block, [Link<Block>; 2]>,

    pub(super) symbols: Symbols,
    /// The spans of the first instructions. The rest have `current_span`.
    pub(super) spans: Table<Inst, Option<Span>>,
    pub(super) current_span: Option<Span>,
    pub(super) numbering: Option<Box<Numbering>>,
    pub(super) debug: Option<Box<DebugInfo<D::Type>>>,
}

/// A range in the source text that the front-end is lowering, in units of its choice.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Span {
    /// The first position.
    pub start: u32,
    /// The position after the last.
    pub end: u32,
}

impl From<Range<u32>> for Span {
    fn from(range: Range<u32>) -> Self {
        Self { start: range.start, end: range.end }
    }
}

/// What the header of a structured construct declares.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Merge {
    /// Where control flow rejoins after the construct.
    pub block: Block,
    /// Where the next iteration begins, if the construct is a loop.
    pub continue_target: Option<Block>,
}

/// The line of the front-end that made something. Parsed text has none.
pub(crate) type Origin = Option<&'static Location<'static>>;

/// The two ends of a doubly linked list, or a member's two neighbours.
#[derive(Clone, Copy)]
pub(super) struct Ends<H> {
    pub(super) front: Link<H>,
    pub(super) back: Link<H>,
}

impl<H> Ends<H> {
    pub(super) const NONE: Self = Self { front: Link::NONE, back: Link::NONE };
}

#[derive(Clone)]
pub(super) struct BlockData {
    pub(super) name: Symbol,
    pub(super) placed: bool,
    pub(super) neighbours: Ends<Block>,
    /// Its instructions, while those are packed.
    pub(super) insts: Range<u32>,
    pub(super) incoming: Ends<Edge>,
    pub(super) params: List,
}

#[derive(Clone)]
pub(super) struct EdgeData {
    /// The terminator that the edge leaves. None once the edge is deleted.
    pub(super) inst: Link<Inst>,
    pub(super) target: Link<Block>,
    pub(super) neighbours: Ends<Edge>,
    pub(super) args: List,
    /// An index into `labels`, past their end for [`Label::Plain`].
    pub(super) label: u32,
}

#[derive(Clone)]
pub(super) struct InstData<Op, Type> {
    pub(super) kind: StoredKind<Op, Type>,
    pub(super) origin: Origin,
    pub(super) block: Link<Block>,
    pub(super) first_result: u32,
    /// Where its lists begin in their pools, while instructions are packed.
    pub(super) first_operand: u32,
    pub(super) first_edge: u32,
}

#[derive(Clone)]
pub(super) struct ValueData<Type> {
    pub(super) ty: Type,
    pub(super) source: Source,
    /// The instruction, the parameter's number or the replacement, as `source` says.
    pub(super) detail: u32,
    /// The block that must dominate the value's uses. A terminator's result has none.
    pub(super) block: Link<Block>,
    pub(super) name: Symbol,
    /// While it is being built, a block in which it is available whatever edges follow: its own, or
    /// the last that read it from a variable. It is here so that a use reads one record.
    pub(super) seen_in: Link<Block>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    Result,
    Param,
    Undefined,
    /// A phi that is not among its block's parameters, because it may yet fold.
    Pending,
    /// A folded phi.
    Alias,
    /// A deleted parameter, or a name that parsed text never defines.
    Nowhere,
}

impl BlockData {
    pub(super) fn is_placed<D: Dialect>(&self, _: &Function<D>) -> bool {
        self.placed
    }
}

impl EdgeData {
    pub(super) fn is_placed<D: Dialect>(&self, function: &Function<D>) -> bool {
        self.inst.get().is_some_and(|inst| function.insts[inst].block.is_some())
    }
}

impl<Op, Type> InstData<Op, Type> {
    pub(super) fn is_placed<D: Dialect>(&self, _: &Function<D>) -> bool {
        self.block.is_some()
    }
}

impl<Type> ValueData<Type> {
    pub(super) fn is_placed<D: Dialect>(&self, function: &Function<D>) -> bool {
        match self.source {
            Source::Result => function.insts[Inst::of(self.detail, Owner::ANY)].block.is_some(),
            Source::Param => self.block.get().is_some_and(|block| function.blocks[block].placed),
            Source::Undefined | Source::Pending => true,
            Source::Alias | Source::Nowhere => false,
        }
    }
}
