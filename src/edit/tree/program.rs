//! The function as the dominator tree sees it.

use core::iter::once;

use cranelift_entity::EntityRef;

use crate::edit::use_lists::UseLists;
use crate::graph::dominators::Program;
use crate::ir::{Block, Dialect, Function, Use, Value};

pub(in crate::edit) struct View<'a, D: Dialect> {
    pub(in crate::edit) function: &'a Function<D>,
    pub(in crate::edit) uses: &'a UseLists,
}

/// A search pays for each use that it sees. So that it also pays for instructions and values that
/// have none, each yields a `None` that is always valid.
impl<D: Dialect> Program for View<'_, D> {
    type Use = Option<Use>;

    fn successors(&self, node: u32) -> impl Iterator<Item = u32> {
        self.function.successors(block(node)).map(|it| it.index)
    }

    fn predecessors(&self, node: u32) -> impl Iterator<Item = u32> {
        self.function.predecessors(block(node)).map(|it| it.index)
    }

    fn uses_in(&self, node: u32) -> impl Iterator<Item = (Option<Use>, u32)> {
        let function = self.function;
        function.insts(block(node)).flat_map(move |inst| {
            let uses = function.uses_by(inst).map(move |(place, value)| {
                (
                    Some(place),
                    function.home(value).map_or(node, |it| it.index),
                )
            });
            once((None, node)).chain(uses)
        })
    }

    fn uses_of(&self, node: u32) -> impl Iterator<Item = (Option<Use>, u32)> {
        let (function, uses) = (self.function, self.uses);
        let uses_of = move |value: Value| {
            let places = uses.of(function, value);
            once((None, node)).chain(places.map(|it| (Some(it), function.use_block(it).index)))
        };
        let results = function.insts(block(node)).flat_map(move |inst| {
            once((None, node)).chain(function.results(inst).flat_map(uses_of))
        });
        let params = function.params(block(node)).iter().copied();
        params.flat_map(uses_of).chain(results)
    }
}

pub(super) fn block(node: u32) -> Block {
    Block::new(node as usize)
}
