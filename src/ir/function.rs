//! The tables that make up a function.

use alloc::{string::String, vec::Vec};
use core::panic::Location;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use hashbrown::HashMap;

use super::names::{Numbering, Symbols};
use super::pool::{List, Pool};
use super::{Block, Dialect, Edge, Inst, Label, Link, Owner, StoredKind, Symbol, Value};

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
#[derive(Clone)]
pub struct Function<D: Dialect> {
    pub(super) dialect: D,
    pub(super) owner: Owner,
    pub(super) name: String,
    pub(super) returns: Vec<D::Type>,
    pub(super) is_verified: bool,

    pub(super) blocks: PrimaryMap<Block, BlockData>,
    pub(super) edges: PrimaryMap<Edge, EdgeData>,
    pub(super) insts: PrimaryMap<Inst, InstData<D::Op, D::Type>>,
    pub(super) values: PrimaryMap<Value, ValueData<D::Type>>,
    pub(super) layout: Ends<Block>,
    /// The count of instructions at which the tables next get more room.
    pub(super) next_growth: usize,

    /// Instructions' operands and edges' arguments.
    pub(super) uses: Pool<Value>,
    pub(super) params: Pool<Value>,
    pub(super) successors: Pool<Edge>,
    /// Each terminator's edges. They stand apart, since most instructions have none.
    pub(super) exits: Vec<List>,
    pub(super) labels: Vec<Label<D::Type>>,
    pub(super) undefined: HashMap<D::Type, Value>,
    pub(super) merges: SecondaryMap<Block, [Link<Block>; 2]>,

    pub(super) symbols: Symbols,
    /// Each span holds from its instruction up to the next entry's.
    pub(super) spans: Vec<(u32, Option<Span>)>,
    pub(super) numbering: Numbering,
}

/// A range in the source text that the front-end is lowering, in units of its choice.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Span {
    /// The first position.
    pub start: u32,
    /// The position after the last.
    pub end: u32,
}

impl From<core::ops::Range<u32>> for Span {
    fn from(range: core::ops::Range<u32>) -> Self {
        Self {
            start: range.start,
            end: range.end,
        }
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
    pub(super) const NONE: Self = Self {
        front: Link::NONE,
        back: Link::NONE,
    };
}

impl<H: EntityRef> Ends<H> {
    /// Makes `member` a list's last, and returns the one that was.
    #[inline]
    pub(super) fn extend_to(&mut self, member: H) -> Link<H> {
        if !self.back.is_some() {
            self.front = member.into();
        }
        core::mem::replace(&mut self.back, member.into())
    }
}

#[derive(Clone)]
pub(super) struct BlockData {
    pub(super) name: Symbol,
    pub(super) placed: bool,
    pub(super) neighbours: Ends<Block>,
    pub(super) insts: Ends<Inst>,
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
    pub(super) operands: List,
    pub(super) first_result: u32,
    pub(super) result_count: u32,
    /// An index into `exits`, past their end unless this is a terminator.
    pub(super) exit: u32,
    pub(super) block: Link<Block>,
    pub(super) neighbours: Ends<Inst>,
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
        self.inst
            .get()
            .is_some_and(|inst| function.insts[inst].block.is_some())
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
            Source::Result => function.insts[Inst::of(self.detail, Owner::ANY)]
                .block
                .is_some(),
            Source::Param => self
                .block
                .get()
                .is_some_and(|block| function.blocks[block].placed),
            Source::Undefined | Source::Pending => true,
            Source::Alias | Source::Nowhere => false,
        }
    }
}

/// Below this many instructions, the tables double as vectors do.
const FIRST_GROWTH: usize = 1024;

impl<D: Dialect> Function<D> {
    /// A function with no blocks. The first block that is made must be placed first: it is the
    /// entry.
    pub(crate) fn new(dialect: D, name: &str) -> Self {
        Self {
            dialect,
            owner: Owner::fresh(),
            name: name.into(),
            returns: Vec::new(),
            is_verified: false,
            blocks: PrimaryMap::new(),
            edges: PrimaryMap::new(),
            insts: PrimaryMap::new(),
            values: PrimaryMap::new(),
            layout: Ends::NONE,
            next_growth: FIRST_GROWTH,
            uses: Pool::new(),
            params: Pool::new(),
            successors: Pool::new(),
            exits: Vec::new(),
            labels: Vec::new(),
            undefined: HashMap::new(),
            merges: SecondaryMap::new(),
            symbols: Symbols::default(),
            spans: Vec::new(),
            numbering: Numbering::default(),
        }
    }

    /// Gives the large tables a little more room. Doubling would leave up to half of them unused,
    /// for as long as the function lives.
    #[cold]
    pub(super) fn grow_tables(&mut self) {
        let step = self.insts.len() / 8;
        self.next_growth += step;
        self.insts.reserve_exact(step);
        self.values.reserve_exact(self.values.len() / 6);
        self.blocks.reserve_exact(self.blocks.len() / 6);
        self.edges.reserve_exact(self.edges.len() / 6);
        self.uses.reserve_a_little();
    }

    /// Takes the tables of `other`, and stays an empty function of its own dialect.
    #[inline]
    pub(crate) fn adopt_memory(&mut self, mut other: Self) {
        core::mem::swap(&mut self.dialect, &mut other.dialect);
        *self = other;
        self.reset("");
    }

    /// Like [`new`](Self::new), but keeps the memory. Old handles become foreign.
    pub(crate) fn reset(&mut self, name: &str) {
        self.owner = Owner::fresh();
        self.name.clear();
        self.name.push_str(name);
        self.returns.clear();
        self.is_verified = false;
        self.blocks.clear();
        self.edges.clear();
        self.insts.clear();
        self.values.clear();
        self.layout = Ends::NONE;
        self.next_growth = FIRST_GROWTH;
        self.uses.clear();
        self.params.clear();
        self.successors.clear();
        self.exits.clear();
        self.labels.clear();
        self.undefined.clear();
        self.merges.clear();
        self.symbols.clear();
        self.spans.clear();
        self.numbering = Numbering::default();
    }
}
