//! The tables that make up a function, whatever its dialect.

use alloc::{boxed::Box, string::String, vec::Vec};
use core::{ops::Range, panic::Location};

use smallvec::SmallVec;

use super::debug::DebugInfo;
use super::links::Links;
use super::names::{Numbering, Symbols};
use super::packed_kind::{OtherKind, PackedKind};
use super::pool::{List, Pool};
use super::{Block, Edge, Inst, Label, Link, Owner, Ownership, Span, Symbol, Ty, Value};
use crate::table::{LeanVec, Table};

/// A short list of types.
pub(crate) type Types = SmallVec<[Ty; 4]>;

/// Everything in a function but the meaning of its ops and types, which are numbers here.
///
/// Code that takes a skeleton is compiled once, in the library, and not again for each dialect in
/// each user's crate. The function's [`Terms`](super::Terms) say what the numbers stand for.
#[derive(Clone)]
#[allow(unreachable_pub, reason = "`Function` dereferences to it, but callers cannot name it")]
pub struct Skeleton {
    pub(super) ownership: Ownership,
    pub(super) name: String,
    pub(super) returns: Types,
    pub(super) is_verified: bool,

    pub(super) blocks: Table<Block, BlockData>,
    pub(super) edges: Table<Edge, EdgeData>,
    pub(super) insts: Table<Inst, InstData>,
    pub(super) values: Table<Value, ValueData>,
    pub(super) layout: Ends<Block>,
    /// The block that [`push_inst`](Self::push_inst) appends to.
    pub(super) tail: Link<Block>,
    /// None while the instructions are [packed](super::links).
    pub(super) links: Option<Box<Links>>,

    pub(super) operands: Pool<Value>,
    pub(super) args: Pool<Value>,
    pub(super) params: Pool<Value>,
    pub(super) successors: Pool<Edge>,
    pub(super) labels: LeanVec<Label<Ty>>,
    /// The kinds that do not fit in their instructions.
    pub(super) other_kinds: Vec<OtherKind>,
    /// The undefined value of each type. It may be shorter than the list of types.
    pub(super) undefined: Vec<Link<Value>>,
    /// Each header's merge and continue target. It may be shorter than `blocks`.
    pub(super) merges: Table<Block, [Link<Block>; 2]>,

    pub(super) symbols: Symbols,
    /// The spans of the first instructions. The rest have `current_span`.
    pub(super) spans: Table<Inst, Option<Span>>,
    pub(super) current_span: Option<Span>,
    pub(super) numbering: Option<Box<Numbering>>,
    pub(super) debug: Option<Box<DebugInfo>>,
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
    /// The block's instructions, while the function is packed.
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
pub(super) struct InstData {
    pub(super) kind: PackedKind,
    pub(super) origin: Origin,
    pub(super) block: Link<Block>,
    pub(super) first_result: u32,
    /// Where its operands begin in their pool, while instructions are packed.
    pub(super) first_operand: u32,
}

#[derive(Clone)]
pub(super) struct ValueData {
    pub(super) class: Class,
    /// The instruction, the parameter's number or the replacement, as its [`Source`] says.
    pub(super) detail: u32,
    /// The block that must dominate the value's uses. A terminator's result has none.
    pub(super) block: Link<Block>,
    pub(super) name: Symbol,
    /// While the function is being built, a block in which the value is available whatever edges
    /// follow. That is its own block, or the last block that read it from a variable. It is stored
    /// here so that checking a use reads only one record.
    pub(super) seen_in: Link<Block>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    Result,
    Param,
    Undefined,
    /// A phi that is not among its block's parameters, because it may yet be removed.
    Pending,
    /// A phi that has been removed, and stands for another value.
    Alias,
    /// A deleted parameter, or a name that parsed text never defines.
    Nowhere,
}

impl BlockData {
    #[inline]
    pub(super) fn is_placed(&self, _: &Skeleton) -> bool {
        self.placed
    }
}

impl EdgeData {
    #[inline]
    pub(super) fn is_placed(&self, function: &Skeleton) -> bool {
        self.inst.get().is_some_and(|inst| function.insts[inst].block.is_some())
    }
}

impl InstData {
    #[inline]
    pub(super) fn is_placed(&self, _: &Skeleton) -> bool {
        self.block.is_some()
    }
}

/// A value's type and source. They share a word, which keeps a value to 20 bytes.
#[derive(Clone, Copy)]
pub(super) struct Class(u32);

impl Class {
    const SOURCE_BITS: u32 = 3;

    #[inline(always)]
    pub(super) fn new(ty: Ty, source: Source) -> Self {
        Self(ty.0 << Self::SOURCE_BITS | source as u32)
    }
}

impl ValueData {
    #[inline(always)]
    pub(super) fn ty(&self) -> Ty {
        Ty(self.class.0 >> Class::SOURCE_BITS)
    }

    #[inline(always)]
    pub(super) fn source(&self) -> Source {
        match self.class.0 % (1 << Class::SOURCE_BITS) {
            0 => Source::Result,
            1 => Source::Param,
            2 => Source::Undefined,
            3 => Source::Pending,
            4 => Source::Alias,
            _ => Source::Nowhere,
        }
    }

    #[inline(always)]
    pub(super) fn is(&self, source: Source) -> bool {
        self.class.0 % (1 << Class::SOURCE_BITS) == source as u32
    }

    #[inline(always)]
    pub(super) fn set_source(&mut self, source: Source) {
        self.class = Class::new(self.ty(), source);
    }

    #[inline]
    pub(super) fn is_placed(&self, function: &Skeleton) -> bool {
        match self.source() {
            Source::Result => function.insts[Inst::of(self.detail, Owner::ANY)].block.is_some(),
            Source::Param => self.block.get().is_some_and(|block| function.blocks[block].placed),
            Source::Undefined | Source::Pending => true,
            Source::Alias | Source::Nowhere => false,
        }
    }
}
