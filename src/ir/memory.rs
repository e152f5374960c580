//! Making, copying and emptying a skeleton's tables.

use alloc::{string::String, vec::Vec};
use core::mem::{replace, take};

use super::names::Symbols;
use super::pool::Pool;
use super::skeleton::Ends;
use super::{Link, Owner, Ownership, Skeleton, Types};
use crate::table::Table;

impl Skeleton {
    /// A skeleton that has no memory and owns no handle, until it is [`reset`](Self::reset).
    pub(crate) fn blank() -> Self {
        Self {
            ownership: Ownership::new(Owner::ANY),
            name: String::new(),
            returns: Types::new(),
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
            labels: Default::default(),
            other_kinds: Vec::new(),
            undefined: Vec::new(),
            merges: Table::default(),
            symbols: Symbols::default(),
            spans: Table::default(),
            current_span: None,
            numbering: None,
            debug: None,
        }
    }

    /// Begins the function `name`, with no blocks, in the same memory. Old handles become foreign.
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
        self.layout = Ends::NONE;
        self.tail = Link::NONE;
        self.links = None;
        self.operands.clear();
        self.args.clear();
        self.params.clear();
        self.successors.clear();
        self.labels.clear();
        self.other_kinds.clear();
        self.undefined.clear();
        self.merges.clear();
        self.symbols.clear();
        self.spans.clear();
        self.current_span = None;
        self.numbering = None;
        self.debug = None;
    }

    /// Takes the memory of `other`. It must be reset before use.
    pub(crate) fn adopt_memory(&mut self, other: Self) {
        *self = other;
        self.ownership = Ownership::new(Owner::ANY);
    }

    /// Moves the function out, and leaves one without blocks. Unless the tables are going to
    /// `come_back`, it moves into tables of exactly its size.
    pub(crate) fn take(&mut self, come_back: bool) -> Self {
        if come_back {
            return replace(self, Self::blank());
        }
        Self {
            ownership: self.ownership.clone(),
            name: take(&mut self.name),
            returns: take(&mut self.returns),
            blocks: self.blocks.take_exact(),
            edges: self.edges.take_exact(),
            insts: self.insts.take_exact(),
            values: self.values.take_exact(),
            layout: replace(&mut self.layout, Ends::NONE),
            links: self.links.take(),
            operands: self.operands.take_exact(),
            args: self.args.take_exact(),
            params: self.params.take_exact(),
            successors: self.successors.take_exact(),
            labels: self.labels.take_exact(),
            other_kinds: take(&mut self.other_kinds),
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
        [self.blocks.len(), self.edges.len(), self.insts.len(), self.values.len()]
    }

    /// A copy with the same owner. A derived `clone` is inlined, and so would be compiled again in
    /// each crate that calls it.
    pub(crate) fn twin(&self) -> Self {
        self.clone()
    }

    /// Gives the handles that are made from now on an owner of their own.
    pub(crate) fn part_from_twin(&mut self) {
        self.ownership = self.ownership.fork(self.counts());
    }
}
