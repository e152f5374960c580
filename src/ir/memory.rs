//! Making, copying and emptying a function's tables.

use alloc::{string::String, vec::Vec};
use core::mem::take;

use hashbrown::HashMap;

use super::function::Ends;
use super::names::Symbols;
use super::pool::Pool;
use super::{Dialect, Function, Link, Owner, Ownership};
use crate::table::{LeanVec, Table};

impl<D: Dialect> Function<D> {
    /// A function with no blocks. The first block that is made must be placed first: it is the
    /// entry.
    pub(crate) fn new(dialect: D, name: &str) -> Self {
        let mut function = Self::blank(dialect);
        function.reset(name);
        function
    }

    /// A function that has no memory and owns no handle, until it is [`reset`](Self::reset).
    #[inline]
    pub(crate) fn blank(dialect: D) -> Self {
        Self {
            dialect,
            ownership: Ownership::new(Owner::ANY),
            name: String::new(),
            returns: Vec::new(),
            is_verified: false,
            blocks: Table::default(),
            edges: Table::default(),
            insts: Table::default(),
            values: Table::default(),
            layout: Ends::NONE,
            tail: Link::NONE,
            links: None,
            operands: Pool::new(),
            args: Pool::new(),
            params: Pool::new(),
            successors: Pool::new(),
            labels: LeanVec::new(),
            undefined: HashMap::new(),
            merges: Table::default(),
            symbols: Symbols::default(),
            spans: Table::default(),
            current_span: None,
            numbering: None,
            debug: None,
        }
    }

    /// Like [`new`](Self::new), but keeps the memory. Old handles become foreign.
    pub(crate) fn reset(&mut self, name: &str) {
        self.ownership = Ownership::new(Owner::fresh());
        self.name.clear();
        self.name.push_str(name);
        self.returns.clear();
        self.is_verified = false;
        self.blocks.clear();
        self.edges.clear();
        self.insts.clear();
        self.values.clear();
        (self.layout, self.tail, self.links) = (Ends::NONE, Link::NONE, None);
        self.operands.clear();
        self.args.clear();
        self.params.clear();
        self.successors.clear();
        self.labels.clear();
        self.undefined.clear();
        self.merges.clear();
        self.symbols.clear();
        self.spans.clear();
        (self.current_span, self.numbering, self.debug) = (None, None, None);
    }

    /// Takes the memory of `other`, and keeps its own dialect. It must be reset before use.
    #[inline]
    pub(crate) fn adopt_memory(&mut self, mut other: Self) {
        core::mem::swap(&mut self.dialect, &mut other.dialect);
        *self = other;
        self.ownership = Ownership::new(Owner::ANY);
    }

    /// Moves the function into tables of exactly its size. What stays behind has no blocks.
    pub(crate) fn take_exact(&mut self) -> Self {
        Self {
            dialect: self.dialect.clone(),
            ownership: self.ownership.clone(),
            name: take(&mut self.name),
            returns: take(&mut self.returns),
            blocks: self.blocks.take_exact(),
            edges: self.edges.take_exact(),
            insts: self.insts.take_exact(),
            values: self.values.take_exact(),
            layout: core::mem::replace(&mut self.layout, Ends::NONE),
            links: self.links.take(),
            operands: self.operands.take_exact(),
            args: self.args.take_exact(),
            params: self.params.take_exact(),
            successors: self.successors.take_exact(),
            labels: self.labels.take_exact(),
            undefined: take(&mut self.undefined),
            merges: self.merges.take_exact(),
            symbols: self.symbols.take_exact(),
            spans: self.spans.take_exact(),
            numbering: self.numbering.take(),
            debug: self.debug.take(),
            ..*self
        }
    }

    /// How many items the tables hold, each byte of a name being one.
    pub(crate) fn size(&self) -> usize {
        let lists = self.operands.len() as usize + self.args.len() as usize;
        let debug = self.debug.as_ref().map_or(0, |it| it.size());
        self.counts().iter().sum::<usize>() + lists + self.symbols.text_len() + debug
    }

    fn counts(&self) -> [usize; 4] {
        let (blocks, edges) = (self.blocks.len(), self.edges.len());
        [blocks, edges, self.insts.len(), self.values.len()]
    }
}

/// The clone accepts the handles that exist now. Those that either makes later are its own.
impl<D: Dialect> Clone for Function<D> {
    fn clone(&self) -> Self {
        let mut clone = self.twin();
        clone.part_from_twin();
        clone
    }
}

impl<D: Dialect> Function<D> {
    /// Gives the handles that are made from now on an owner of their own.
    pub(crate) fn part_from_twin(&mut self) {
        self.ownership = self.ownership.fork(self.counts());
    }

    /// A copy with the same owner, which is quicker to query than a clone. It must
    /// [part](Self::part_from_twin) before a user gets it.
    pub(crate) fn twin(&self) -> Self {
        Self {
            dialect: self.dialect.clone(),
            ownership: self.ownership.clone(),
            name: self.name.clone(),
            returns: self.returns.clone(),
            blocks: self.blocks.clone(),
            edges: self.edges.clone(),
            insts: self.insts.clone(),
            values: self.values.clone(),
            links: self.links.clone(),
            operands: self.operands.clone(),
            args: self.args.clone(),
            params: self.params.clone(),
            successors: self.successors.clone(),
            labels: self.labels.clone(),
            undefined: self.undefined.clone(),
            merges: self.merges.clone(),
            symbols: self.symbols.clone(),
            spans: self.spans.clone(),
            numbering: self.numbering.clone(),
            debug: self.debug.clone(),
            ..*self
        }
    }
}
