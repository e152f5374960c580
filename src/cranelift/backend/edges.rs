//! Jumps, branches and switches, and the arguments that their edges pass.

use alloc::vec::Vec;

use cranelift_codegen::ir::{self, BlockArg, InstBuilder};

use super::{Backend, Step, Translator};
use crate::{Dialect, Edge, Label, Value};

impl<D: Dialect, B: Backend<D>> Translator<'_, D, B> {
    pub(super) fn jump(&mut self, edge: Edge) -> Step {
        let (function, target) = (self.function, self.function.target(edge));
        self.args.clear();
        if !self.push_ready_args(edge) {
            let types = function.params(target).iter().map(|&it| function.ty(it));
            self.fetch_as(function.args(edge), types)?;
            self.args.extend(self.operands.iter().copied().map(BlockArg::Value));
        }
        let target = self.block(target);
        self.site.ins().jump(target, &self.args);
        Ok(())
    }

    /// Adds the edge's arguments to `args` and gives true, unless one of them needs code.
    #[inline]
    fn push_ready_args(&mut self, edge: Edge) -> bool {
        let (function, before) = (self.function, self.args.len());
        let args = function.args(edge);
        if args.is_empty() {
            return true;
        }
        for (&arg, &param) in args.iter().zip(function.params(function.target(edge))) {
            match self.parts.get(arg) {
                Some(parts) if function.type_of(arg) == function.type_of(param) => {
                    parts.iter().for_each(|&part| self.args.push(part.into()));
                }
                _ => {
                    self.args.truncate(before);
                    return false;
                }
            }
        }
        true
    }

    pub(super) fn is_true(&mut self, condition: Value) -> Step<ir::Value> {
        self.fetch(&[condition])?;
        self.backend.is_true(&mut self.site, &self.operands, self.function.ty(condition))
    }

    pub(super) fn branch(&mut self, condition: Value, edges: &[Edge]) -> Step {
        let condition = self.is_true(condition)?;
        self.args.clear();
        let (yes, count) = (self.destination(edges[0]), self.args.len());
        let no = self.destination(edges[1]);
        let (yes_args, no_args) = self.args.split_at(count);
        self.site.ins().brif(condition, yes, yes_args, no, no_args);
        self.fill_edge_blocks()
    }

    pub(super) fn switch(&mut self, selector: Value, edges: &[Edge]) -> Step {
        self.fetch(&[selector])?;
        let ty = self.function.ty(selector);
        let selector = self.backend.case(&mut self.site, &self.operands, ty)?;
        let (default, mut cases) =
            (self.bare_destination(edges[0]), Vec::with_capacity(edges.len()));
        for &edge in &edges[1..] {
            if let Label::Case(key) = self.function.label(edge) {
                cases.push((key, self.bare_destination(edge)));
            }
        }
        self.site.switch(selector, default, cases);
        self.fill_edge_blocks()
    }

    /// The block that a branch names to take `edge`. Its arguments are added to `args`.
    #[inline]
    fn destination(&mut self, edge: Edge) -> ir::Block {
        if self.push_ready_args(edge) {
            self.block(self.function.target(edge))
        } else {
            self.edge_block(edge)
        }
    }

    /// A block without parameters that leads along `edge`.
    fn bare_destination(&mut self, edge: Edge) -> ir::Block {
        match self.function.args(edge) {
            [] => self.block(self.function.target(edge)),
            _ => self.edge_block(edge),
        }
    }

    /// A block in which the edge's arguments will be converted and passed.
    fn edge_block(&mut self, edge: Edge) -> ir::Block {
        let block = self.site.create_block();
        self.edge_blocks.push((edge, block));
        block
    }

    fn fill_edge_blocks(&mut self) -> Step {
        while let Some((edge, block)) = self.edge_blocks.pop() {
            self.site.seal_and_enter(block);
            self.jump(edge)?;
        }
        Ok(())
    }
}
