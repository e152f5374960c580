//! Which boxes and arrows show one function.

use alloc::string::{String, ToString};
use core::fmt::{self, Display, Formatter, from_fn};

use cranelift_entity::{EntityRef, EntitySet};
use hashbrown::HashSet;

use super::markup::{self, Arrow, Tone};
use crate::graph::dominators::DominatorTree;
use crate::ir::error::Error;
use crate::ir::{AnyFunction, Block, Edge, Label, StoredKind};
use crate::text::Printer;

pub(super) struct Drawing<'a> {
    function: AnyFunction<'a>,
    /// Tells this function's nodes from the others' in the picture.
    number: usize,
    error: Option<&'a Error>,
    /// The steps of the error's path that have no arrow yet.
    steps_left: HashSet<(Block, Block)>,
}

impl<'a> Drawing<'a> {
    pub(super) fn new(function: AnyFunction<'a>, number: usize, error: Option<&'a Error>) -> Self {
        Self { function, number, error, steps_left: steps(error).collect() }
    }

    pub(super) fn write(mut self, f: &mut Formatter<'_>, shows_dominators: bool) -> fmt::Result {
        markup::open_function(f, self.number, Printer::new(self.function, f).signature())?;
        self.write_blocks(f)?;
        if shows_dominators {
            self.write_tree(f)?;
        } else {
            self.write_edges(f)?;
        }
        for (from, to) in steps(self.error) {
            if self.steps_left.contains(&(from, to)) {
                self.write_arrow(f, (from, to), "", true)?;
            }
        }
        f.write_str("  }\n")
    }

    /// Writes the function's blocks, and those that it names but has not placed.
    fn write_blocks(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let function = self.function;
        let path = self.error.map_or(&[][..], Error::path).iter().copied();
        let marked = path.chain(self.error.and_then(Error::block));
        let is_marked: HashSet<Block> = marked.clone().collect();
        let targets = self.edges().map(|edge| function.target(edge));
        let mut written = EntitySet::new();
        (function.blocks().chain(targets).chain(marked))
            .filter(|&block| written.insert(block))
            .try_for_each(|block| {
                self.write_block(f, block, Tone::error_if(is_marked.contains(&block)))
            })
    }

    fn write_block(&self, f: &mut Formatter<'_>, block: Block, tone: Tone) -> fmt::Result {
        let (function, printer) = (self.function, Printer::new(self.function, f));
        markup::open_box(f, self.id(block), printer.block(block), tone)?;
        if block == function.entry() {
            for line in printer.undefined_values(function.blocks()) {
                markup::row(f, line, Tone::Plain)?;
            }
        }
        for inst in function.insts(block) {
            let is_at_fault = self.error.and_then(Error::inst) == Some(inst);
            markup::row(f, printer.inst(inst), Tone::error_if(is_at_fault))?;
        }
        markup::close_box(f)
    }

    fn write_edges(&mut self, f: &mut Formatter<'_>) -> fmt::Result {
        let function = self.function;
        self.edges().try_for_each(|edge| {
            let is_exceptional = matches!(function.label(edge), Label::Catch(_) | Label::CatchAll);
            let ends = (function.source(edge), function.target(edge));
            self.write_arrow(f, ends, &self.condition(edge, f), is_exceptional)
        })
    }

    fn write_tree(&mut self, f: &mut Formatter<'_>) -> fmt::Result {
        let tree = DominatorTree::new(self.function.skeleton);
        (self.function.blocks())
            .filter_map(|block| Some((tree.parent(block)?, block)))
            .try_for_each(|ends| self.write_arrow(f, ends, "", false))
    }

    fn write_arrow(
        &mut self,
        f: &mut Formatter<'_>,
        (from, to): (Block, Block),
        label: &str,
        is_dashed: bool,
    ) -> fmt::Result {
        let tone = Tone::error_if(self.steps_left.remove(&(from, to)));
        Arrow { label, tone, is_dashed }.write(f, self.id(from), self.id(to))
    }

    fn edges(&self) -> impl Iterator<Item = Edge> + use<'a> {
        let function = self.function.skeleton;
        let insts = function.blocks().flat_map(|block| function.insts(block));
        insts.flat_map(|inst| function.edges_of(inst).iter().copied())
    }

    /// When `edge` is taken.
    fn condition(&self, edge: Edge, f: &Formatter<'_>) -> String {
        let inst = self.function.edge_inst(edge);
        let is_first = self.function.edges_of(inst)[0] == edge;
        match self.function.stored_kind(inst) {
            StoredKind::Branch => is_first.to_string(),
            StoredKind::Switch if is_first => "default".into(),
            _ => Printer::new(self.function, f).label(edge).to_string(),
        }
    }

    fn id(&self, block: Block) -> impl Display + use<> {
        let number = self.number;
        from_fn(move |f| write!(f, "f{number}b{}", block.index()))
    }
}

fn steps(error: Option<&Error>) -> impl Iterator<Item = (Block, Block)> {
    let path = error.map_or(&[][..], Error::path);
    path.windows(2).map(|step| (step[0], step[1]))
}
