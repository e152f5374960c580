//! What headers may declare (S1, S2), and which blocks must be headers (S9).

use alloc::format;

use cranelift_entity::{EntitySet, SecondaryMap};

use super::Check;
use super::graph::Structural;
use crate::graph::dominators::path_avoiding;
use crate::ir::error::ERRORS_WITH_PATHS;
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{Block, Label, Merge, StoredKind};
use crate::verify::dominance::add_path;

impl Check<'_> {
    pub(super) fn declarations(&mut self) {
        let function = self.function;
        let mut header_of = SecondaryMap::<Block, Option<Block>>::new();
        for (header, merge) in function.blocks().filter_map(|it| Some((it, function.merge(it)?))) {
            self.check_ending(header, merge);
            let shown = self.show(merge.block);
            // No header may be its own merge. For a loop, rule S1 forbids that everywhere. For any
            // other header only S2 does, and S2 does not apply to unreachable blocks.
            let needs_distinct_merge =
                merge.continue_target.is_some() || self.tree.is_reachable(header);
            let fault = if merge.block == header && needs_distinct_merge {
                format!("{shown} is its own merge")
            } else if Some(merge.block) == merge.continue_target {
                format!(
                    "{shown} is both the merge and the continue target of {}",
                    self.show(header)
                )
            } else if let Some(other) = header_of[merge.block].replace(header) {
                format!(
                    "{shown} is the merge of both {} and {}",
                    self.show(other),
                    self.show(header)
                )
            } else {
                self.check_dominates(header, "merge", merge.block);
                if let Some(target) = merge.continue_target {
                    self.check_dominates(header, "continue target", target);
                }
                continue;
            };
            self.report_header(header, ErrorKind::IllegalMerge, fault);
        }
    }

    fn check_ending(&mut self, header: Block, merge: Merge) {
        let demand = match (merge.continue_target, self.ending(header)) {
            (_, StoredKind::Branch) | (Some(_), StoredKind::Jump) | (None, StoredKind::Switch) => {
                return;
            }
            (Some(_), _) => "heads a loop, so it must end in a jump or a branch",
            (None, _) => "declares a merge, so it must end in a branch or a switch",
        };
        let message = format!("{} {demand}", self.show(header));
        self.report_header(header, ErrorKind::IllegalMerge, message);
    }

    fn check_dominates(&mut self, header: Block, role: &str, declared: Block) {
        if !self.tree.is_reachable(header) || self.tree.dominates(header, declared) {
            return;
        }
        let (shown, target) = (self.show(header), self.show(declared));
        let message = format!("{target} is the {role} of {shown}, but a path there avoids {shown}");
        let mut error = Error::new(ErrorKind::IllegalMerge, message).in_block(header);
        if self.errors.len() < ERRORS_WITH_PATHS {
            let path = path_avoiding(&Structural(self.function), declared, |it| it == header);
            error = add_path(self.function, error, path);
        }
        self.errors.push(error);
    }

    /// Checks that control flow forks only at a header, a break or a continue.
    pub(super) fn forks(&mut self) {
        let (function, blocks) = (self.function, self.reachable_blocks());
        let mut declared = EntitySet::new();
        for &header in &blocks {
            if let Some(merge) = function.merge(header) {
                declared.insert(merge.block);
                declared.extend(merge.continue_target.filter(|&it| it != header));
            }
        }
        for block in blocks {
            if function.merge(block).is_some_and(|it| it.continue_target.is_none()) {
                continue;
            }
            let mut targets = function.successors(block);
            let mut labels = function.outgoing(block).iter().map(|&it| function.label(it));
            let fault = match self.ending(block) {
                StoredKind::Switch => "ends in a switch, but declares no merge",
                StoredKind::Branch
                    if !targets.clone().any(|it| declared.contains(it))
                        && targets.next() != targets.next() =>
                {
                    "branches, but heads no selection, and neither edge is a break or a continue"
                }
                _ if labels.any(|it| it != Label::Plain) => {
                    "has an edge to a handler, which no construct allows"
                }
                _ => continue,
            };
            let message = format!("{} {fault}", self.show(block));
            self.report_edge(block, ErrorKind::IllegalMerge, message);
        }
    }
}
