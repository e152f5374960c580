//! The wording of a dominance error, shared by the builder, the editor and the whole check.

use alloc::{format, string::String, vec::Vec};

use crate::budgets::BLOCKS_FOR_EVERY_PATH;
use crate::graph::dominators::{Graph, path_avoiding};
use crate::ir::error::{ERRORS_WITH_PATHS, Error, ErrorKind, show_location, show_path};
use crate::ir::{Block, Definition, Origin, Skeleton, Use, Value};

/// A use that its definition does not dominate, or would not after a change.
#[derive(Clone, Copy)]
pub(crate) struct BrokenUse<'a> {
    pub(crate) value: Value,
    /// The block of the use. For an edge's argument, that is the edge's source.
    pub(crate) block: Block,
    pub(crate) role: Role<'a>,
    /// The line that made the use, if that is not the call being rejected.
    pub(crate) made_at: Origin,
}

/// A block, and the targets of edges that a rejected call would have given it.
pub(crate) type NewEdges<'a> = (Block, &'a [Block]);

/// How a value is used.
#[derive(Clone, Copy)]
pub(crate) enum Role<'a> {
    Operand,
    /// The value is passed to this block.
    Argument(Block),
    /// The value is written to the variable with this name.
    Write(&'a str),
}

impl Role<'_> {
    pub(crate) fn of(function: &Skeleton, place: Use) -> Self {
        match place {
            Use::Operand(..) => Self::Operand,
            Use::Argument(edge, _) => Self::Argument(function.target(edge)),
        }
    }
}

impl BrokenUse<'_> {
    /// The error, with a path through the function as the change would leave it: with any
    /// `new_edges`.
    ///
    /// The caller adds its own line and the instruction.
    #[cold]
    pub(crate) fn error(self, function: &Skeleton, new_edges: Option<NewEdges<'_>>) -> Error {
        let home = function.home(self.value);
        let error = Error::new(ErrorKind::Dominance, self.message(function));
        let graph = Proposed { function, new_edges };
        let path = path_avoiding(&graph, self.block, |block| Some(block) == home);
        self.add_places(function, add_path(function, error, path))
    }

    /// The error for a rejected call, which adds to the `count` of such calls.
    #[cold]
    pub(crate) fn next_error(
        self,
        function: &Skeleton,
        new_edges: Option<NewEdges<'_>>,
        count: &mut usize,
    ) -> Error {
        *count += 1;
        if *count <= ERRORS_WITH_PATHS || function.block_bound() <= BLOCKS_FOR_EVERY_PATH.get() {
            return self.error(function, new_edges);
        }
        let note =
            "after so many rejections no path is shown; `dominators::path_avoiding` finds one";
        self.error_without_path(function).note(note)
    }

    /// The error without its path, which costs a search of the function.
    pub(crate) fn error_without_path(self, function: &Skeleton) -> Error {
        let error = Error::new(ErrorKind::Dominance, self.message(function));
        self.add_places(function, error)
    }

    fn message(self, function: &Skeleton) -> String {
        let (value, block) = (function.show_value(self.value), function.show_block(self.block));
        let usage = match self.role {
            Role::Operand => format!("{value} is used in {block}"),
            Role::Argument(target) => {
                format!("{value} is passed from {block} to {}", function.show_block(target))
            }
            Role::Write(variable) => format!("{value} is written to `{variable}` in {block}"),
        };
        let home = function.home(self.value);
        if let Some(edge) = function.normal_edge(self.value) {
            let (source, target) = (function.source(edge), function.target(edge));
            let (source, target) = (function.show_block(source), function.show_block(target));
            let edge = format!("the normal edge from {source} to {target}");
            return match home {
                Some(_) => format!("{usage}, but a path there avoids its definition on {edge}"),
                None => format!("{usage}, but exists only on {edge}, which another edge enters"),
            };
        }
        match home {
            Some(home) if home == self.block => format!("{usage} before its definition"),
            Some(home) => {
                let home = function.show_block(home);
                format!("{usage}, but a path there avoids its definition in {home}")
            }
            None => format!("{usage}, but exists only on the edges of its own instruction"),
        }
    }

    fn add_places(self, function: &Skeleton, mut error: Error) -> Error {
        let value = function.show_value(self.value);
        if let Some(Definition::Result(inst, _)) = function.definition(self.value)
            && let Some(origin) = function.origin(inst)
        {
            error = error.note(format!("{value} is defined at {}", show_location(origin)));
        }
        if let Some(origin) = self.made_at {
            let place = show_location(origin);
            error = error.note(format!("the use at {place} was valid until this call"));
        }
        error.in_block(self.block)
    }
}

/// Gives `error` a path, if there is one, as data and as a note.
pub(super) fn add_path(function: &Skeleton, error: Error, path: Option<Vec<Block>>) -> Error {
    let Some(path) = path else { return error };
    let note = format!("on the path {}", show_path(&path, |block| function.show_block(block)));
    error.note(note).with_path(path)
}

/// The graph as a rejected terminator would have left it.
struct Proposed<'a> {
    function: &'a Skeleton,
    new_edges: Option<NewEdges<'a>>,
}

impl Graph for Proposed<'_> {
    type Node = Block;

    fn entry(&self) -> Block {
        self.function.entry()
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let new_edges = self.new_edges.filter(|&(source, _)| source == block);
        let new_targets = new_edges.map_or(&[][..], |(_, targets)| targets);
        self.function.successors(block).chain(new_targets.iter().copied())
    }
}
