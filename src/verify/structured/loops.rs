//! Back edges and latches (S3, S4).

use alloc::format;
use core::cell::LazyCell;

use cranelift_entity::SecondaryMap;

use super::Check;
use super::graph::Structural;
use crate::graph::DepthFirst;
use crate::graph::dominators::DominatorTree;
use crate::ir::error::ErrorKind::IllegalBackEdge;
use crate::ir::{Block, Merge};

impl Check<'_> {
    pub(super) fn loops(&mut self) {
        let blocks = self.reachable_blocks();
        self.check_reducible();
        let latches = self.find_latches(&blocks);
        let graph = Structural(self.function);
        let post_dominators = LazyCell::new(|| DominatorTree::new(&graph.reversed(&blocks)));
        for &header in &blocks {
            let Some(Merge { block: merge, continue_target: Some(target) }) =
                self.function.merge(header)
            else {
                continue;
            };
            let Some(latch) = latches[header] else {
                let message = format!("the loop at {} has no back edge", self.show(header));
                self.report_header(header, IllegalBackEdge, message);
                continue;
            };
            let shown = self.show(target);
            let stray = self.function.successors(latch).find(|&it| it != header && it != merge);
            let fault = if target == header && latch != header {
                format!("only {shown} may be that, as it is its own continue target")
            } else if !self.tree.dominates(target, latch) {
                format!("a path there avoids the continue target {shown}")
            } else if latch != target && !post_dominators.dominates(latch, target) {
                format!("a path from the continue target {shown} avoids it")
            } else if let Some(stray) = stray {
                format!("it also leads to {}, which is not the loop's merge", self.show(stray))
            } else {
                continue;
            };
            let (shown, header) = (self.show(latch), self.show(header));
            let message = format!("{shown} is the latch of the loop at {header}, but {fault}");
            self.report_edge(latch, IllegalBackEdge, message);
        }
    }

    fn check_reducible(&mut self) {
        for (from, to) in DepthFirst::retreating_edges(&Structural(self.function)) {
            if !self.tree.dominates(to, from) {
                let to = self.show(to);
                let message = format!("the edge to {to} closes a cycle that has a second entry");
                self.report_edge(from, IllegalBackEdge, message);
            }
        }
    }

    /// The first block with a back edge to each loop's header. All other back edges are errors.
    fn find_latches(&mut self, blocks: &[Block]) -> SecondaryMap<Block, Option<Block>> {
        let (function, mut latches) = (self.function, SecondaryMap::new());
        for &block in blocks {
            for header in function.successors(block) {
                if !self.tree.dominates(header, block) {
                    continue;
                }
                let shown = self.show(header);
                let message = match (self.continue_target(header), latches[header]) {
                    (None, _) => format!("the back edge leads to {shown}, which heads no loop"),
                    (_, Some(first)) if first != block => {
                        let first = self.show(first);
                        format!("the loop at {shown} already has a back edge, from {first}")
                    }
                    _ => {
                        latches[header] = Some(block);
                        continue;
                    }
                };
                self.report_edge(block, IllegalBackEdge, message);
            }
        }
        latches
    }
}
