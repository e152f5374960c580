//! A switch's cases, and how they fall into each other (S7, S8).

use alloc::{format, vec::Vec};

use cranelift_entity::SecondaryMap;

use super::Check;
use crate::ir::error::ErrorKind::{IllegalEntry, IllegalFallThrough};
use crate::ir::{Block, StoredKind};

/// An edge from `source`, a block of `case`, to the first block of a sibling case.
#[derive(Clone, Copy)]
pub(super) struct Fall {
    pub(super) source: Block,
    pub(super) case: Block,
    pub(super) into: Block,
}

/// Each case's fall, by the case's first block.
type Falls = SecondaryMap<Block, Option<Fall>>;

impl Check<'_> {
    pub(super) fn case_entries(&mut self) {
        let function = self.function;
        for header in self.switches() {
            for case in function.successors(header) {
                if !self.strictly_dominates(header, case) {
                    let (case, switch) = (self.show(case), self.show(header));
                    let message = format!(
                        "{case} is a case of the switch at {switch}, but can be reached without it"
                    );
                    self.report_edge(header, IllegalEntry, message);
                }
            }
        }
    }

    pub(super) fn fall_throughs(&mut self, falls: &[Fall]) {
        let (mut out_of, mut into) = (Falls::new(), Falls::new());
        for &fall in falls {
            let (case, target) = (self.show(fall.case), self.show(fall.into));
            let message = if let Some(other) = out_of[fall.case] {
                format!("case {case} falls into both {} and {target}", self.show(other.into))
            } else if let Some(other) = into[fall.into] {
                format!("both {} and {case} fall into case {target}", self.show(other.case))
            } else {
                out_of[fall.case] = Some(fall);
                into[fall.into] = Some(fall);
                continue;
            };
            self.report_edge(fall.source, IllegalFallThrough, message);
        }
        for header in self.switches() {
            self.check_order(header, &out_of);
        }
    }

    fn check_order(&mut self, header: Block, falls: &Falls) {
        let targets: Vec<Block> = self.function.successors(header).collect();
        let Some((&default, listed)) = targets.split_first() else {
            return;
        };
        let is_default_listed = listed.contains(&default);
        for (position, &case) in listed.iter().enumerate() {
            let Some(fall) = falls[case] else { continue };
            let wanted = if fall.into == default && !is_default_listed {
                falls[default].map(|it| it.into)
            } else {
                Some(fall.into)
            };
            let next = listed.get(position + 1).copied();
            if let Some(wanted) = wanted
                && next != Some(case)
                && next != Some(wanted)
            {
                let (case, wanted, switch) =
                    (self.show(case), self.show(wanted), self.show(header));
                let message = format!(
                    "case {case} falls into {wanted}, which the switch at {switch} does not list next"
                );
                self.report_edge(fall.source, IllegalFallThrough, message);
            }
        }
    }

    /// The reachable switches that declare a merge.
    fn switches(&self) -> Vec<Block> {
        let mut blocks = self.reachable_blocks();
        blocks.retain(|&it| {
            matches!(self.ending(it), StoredKind::Switch) && self.function.merge(it).is_some()
        });
        blocks
    }
}
