//! Phis become copies between slots.
//!
//! `places` decides which values need a slot, and `sites`, `ranges` and `walk` find where each is
//! live. `coalesce` joins phis with their inputs into webs, `assign` lets webs share slots in one
//! `scan`, and `copies` orders what is left to do on each edge. Last, `renumber` puts the most used
//! slots first.

mod assign;
mod coalesce;
mod copies;
mod line;
mod places;
mod range_set;
mod ranges;
mod renumber;
mod scan;
mod sites;
mod variables;
mod walk;

use alloc::vec::Vec;

use cranelift_entity::{EntityRef, PrimaryMap};

use crate::graph::Groups;
use crate::ir::error::Error;
use crate::ir::{AnyFunction, Block, Dialect, Edge, Function, Inst, Skeleton, Ty, Value};
use line::Line;

pub use variables::VariableSlots;

/// A variable of the target, which holds values of one type. [`as_u32`](Self::as_u32) gives its number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(u32);
cranelift_entity::entity_impl!(Slot, "slot");

/// Where a back-end finds a value.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Place {
    /// In this slot.
    Slot(Slot),
    /// Nowhere: this instruction runs wherever the value is used, instead of where it stands.
    Inline(Inst),
    /// Nowhere, because nothing reads it. Its instruction still runs.
    Unused,
    /// Nowhere, because it is undefined. Any value of its type will do.
    Undefined,
}

/// One copy on an edge.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Move {
    /// The slot to write.
    pub to: Slot,
    /// What to write there.
    pub from: Source,
}

/// What a [`Move`] reads.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Source {
    /// Another slot.
    Slot(Slot),
    /// The result of this inline instruction, which has no operands.
    Inline(Inst),
}

/// A function out of SSA: a [`Place`] for each value, and copies for each edge.
///
/// The function's parameters arrive in the first slots, in order. The other slots follow, the
/// most used first. Values of one type share a slot if they are never live together, so an
/// instruction must read all its operands before it writes a result. One with handlers writes its
/// results or its exception, and then the copies of the edge that it takes are made.
///
/// Like the function's own queries, these panic on a handle from another function.
///
/// ```
/// use sealant::Builder;
/// use sealant::basic::{Basic, Op, Type};
/// use sealant::emit::Slots;
///
/// let mut b = Builder::new(Basic, "swap_forever");
/// let (x, y) = (b.param("x", Type::Int), b.param("y", Type::Int));
/// let body = b.block("body");
/// let (p, q) = (b.block_param(body, "p", Type::Int), b.block_param(body, "q", Type::Int));
/// b.jump(body.with(&[x, y]));
/// b.switch_to(body);
/// b.emit(Op::Print, [p]);
/// b.jump(body.with(&[q, p]));
/// let function = b.finish()?;
///
/// let slots = Slots::new(&function)?;
/// assert_eq!(slots.place(p), slots.place(x));
/// assert!(slots.copies(function.outgoing(function.entry())[0]).is_empty());
/// // The swap goes through a third slot.
/// assert_eq!(slots.copies(function.outgoing(body)[0]).len(), 3);
/// assert_eq!(slots.types().len(), 3);
/// # Ok::<(), sealant::Error>(())
/// ```
pub struct Slots<'a, D: Dialect> {
    function: &'a Function<D>,
    pub(super) assignment: Assignment<'a>,
}

/// What [`Slots`] holds, in any dialect.
pub(super) struct Assignment<'a> {
    pub(super) function: &'a Skeleton,
    pub(super) blocks: Vec<Block>,
    places: Vec<Place>,
    types: PrimaryMap<Slot, Ty>,
    copies: Groups<Move>,
}

impl<'a, D: Dialect> Slots<'a, D> {
    /// Gives a slot to every value that is read.
    ///
    /// A function that was parsed or built without checks is [verified](Function::verify) first,
    /// and its first fault is the error.
    #[track_caller]
    pub fn new(function: &'a Function<D>) -> Result<Self, Error> {
        Self::assign(function, None)
    }

    /// Like [`new`](Self::new), but the values that `wants_inline` picks get no slot: the
    /// back-end computes each where it is used, and its operands stay live until there. That suits
    /// constants, and expressions on an operand stack. The caller must know that running the
    /// instruction there, once for each use, changes nothing.
    ///
    /// `wants_inline` is asked only about a value that is read, and is the one result of an
    /// instruction that is not a terminator. It is not asked about one that is thrown to a
    /// handler, nor about one that an edge passes unless its instruction has no operands.
    #[track_caller]
    pub fn with_inline(
        function: &'a Function<D>,
        mut wants_inline: impl FnMut(Value) -> bool,
    ) -> Result<Self, Error> {
        Self::assign(function, Some(&mut wants_inline))
    }

    #[track_caller]
    fn assign(
        function: &'a Function<D>,
        wants_inline: Option<&mut dyn FnMut(Value) -> bool>,
    ) -> Result<Self, Error> {
        if let Err(error) = function.require_valid() {
            return Err(error.note("only a function that verifies can leave SSA"));
        }
        Ok(Self { function, assignment: Assignment::new(function.erased(), wants_inline) })
    }

    /// The function that this describes.
    pub fn function(&self) -> &'a Function<D> {
        self.function
    }

    /// The reachable blocks, from the entry, in an order that keeps loops together.
    pub fn blocks(&self) -> impl ExactSizeIterator<Item = Block> + Clone + '_ {
        self.assignment.blocks.iter().copied()
    }

    /// Every slot with its type, by number.
    pub fn types(&self) -> impl ExactSizeIterator<Item = (Slot, D::Type)> + '_ {
        self.assignment.types.iter().map(|(slot, &ty)| (slot, self.function.terms.ty(ty)))
    }

    /// Where the value is.
    #[inline]
    #[track_caller]
    pub fn place(&self, value: Value) -> Place {
        self.assignment.places[self.function.resolve(value).index()]
    }

    /// Whether the instruction runs where its result is used, instead of where it stands.
    #[inline]
    #[track_caller]
    pub fn is_inline(&self, inst: Inst) -> bool {
        self.assignment.is_inline(inst)
    }

    /// The copies to make, one after another, when this edge is taken and only then.
    ///
    /// An undefined argument has no copy, so a later copy may read a slot that was never written.
    #[inline]
    #[track_caller]
    pub fn copies(&self, edge: Edge) -> &[Move] {
        self.assignment.copies(edge)
    }
}

impl<'a> Assignment<'a> {
    fn new(function: AnyFunction<'a>, wants_inline: Option<&mut dyn FnMut(Value) -> bool>) -> Self {
        let has_exceptions = function.terms.exception_type().is_some();
        let line = Line::new(function.skeleton);
        let (mut places, mentions) = places::choose(&line, has_exceptions, wants_inline);
        let ranges = ranges::find(&line, &places);
        let webs = coalesce::join_phis(&line, &places, &ranges);
        let mut types = assign::share_slots(&line, ranges, &webs, &mut places);
        let copies = copies::sequence(&line, &places, &mut types);
        let mut assignment =
            Self { function: function.skeleton, blocks: line.blocks, places, types, copies };
        assignment.put_most_used_first(&mentions);
        assignment
    }

    #[inline]
    #[track_caller]
    pub(super) fn is_inline(&self, inst: Inst) -> bool {
        places::is_inline(&self.places, self.function.results(inst))
    }

    #[inline]
    #[track_caller]
    pub(super) fn copies(&self, edge: Edge) -> &[Move] {
        &self.copies[self.function.own(edge).index()]
    }

    pub(super) fn copy_count(&self) -> usize {
        self.copies.items().len()
    }
}
