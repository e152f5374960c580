//! The edges that leave and enter constructs (S5, S6).

use alloc::{format, string::String, vec::Vec};

use hashbrown::HashMap;

use super::Check;
use super::cases::Fall;
use super::constructs::{Construct, ConstructKind, ConstructTree, Id, Node};
use crate::ir::Block;
use crate::ir::error::ErrorKind::{IllegalEntry, IllegalExit};

/// What is known of the edges that have been checked.
#[derive(Default)]
struct Exits {
    /// For an edge that leaves a construct by a legal exit, the outer one that it may not leave.
    /// Without this, a break from each of many nested selections would take quadratic time.
    verdicts: HashMap<(Id, Block), Option<Id>>,
    falls: Vec<Fall>,
}

impl Check<'_> {
    /// Checks every real edge, and returns those by which a case falls into another.
    pub(super) fn edges(&mut self, constructs: &ConstructTree) -> Vec<Fall> {
        let (function, mut exits) = (self.function, Exits::default());
        for from in self.reachable_blocks() {
            for to in function.successors(from) {
                if let Some(id) = self.wrongly_left(constructs, &mut exits, from, to) {
                    self.report_exit(&constructs.nodes[id], from, to);
                } else if let Some(fault) = self.entry_fault(constructs, from, to) {
                    let message = format!("the edge to {} enters {fault}", self.show(to));
                    self.report_edge(from, IllegalEntry, message);
                }
            }
        }
        exits.falls
    }

    fn contains(&self, construct: &Construct, block: Block) -> bool {
        let continues = construct.continue_target.filter(|&it| it != construct.first);
        let mut boundaries = [construct.merge].into_iter().chain(continues);
        self.tree.dominates(construct.first, block)
            && !boundaries.any(|boundary| self.tree.dominates(boundary, block))
    }

    /// The innermost construct that the edge leaves by none of its exits.
    fn wrongly_left(
        &self,
        constructs: &ConstructTree,
        exits: &mut Exits,
        from: Block,
        to: Block,
    ) -> Option<Id> {
        let (mut next, mut left) = (constructs.innermost[from], Vec::new());
        let verdict = loop {
            let Some(id) = next.filter(|&id| !self.contains(&constructs.nodes[id].construct, to))
            else {
                break None;
            };
            if let Some(&verdict) = exits.verdicts.get(&(id, to)) {
                break verdict;
            }
            let node @ Node { construct, .. } = constructs.nodes[id];
            let is_to_sibling = construct.kind == ConstructKind::Case
                && to != construct.merge
                && constructs.switch_targets.contains(&(construct.header, to));
            if is_to_sibling {
                exits.falls.push(Fall { source: from, case: construct.first, into: to });
            } else if !node.exits().any(|exit| exit == to) {
                break Some(id);
            }
            left.push(id);
            next = node.parent;
        };
        exits.verdicts.extend(left.into_iter().map(|id| ((id, to), verdict)));
        verdict
    }

    fn report_exit(&mut self, node: &Node, from: Block, to: Block) {
        let construct = &node.construct;
        let mut exits: Vec<String> = node.exits().map(|it| format!("{}", self.show(it))).collect();
        exits.extend((construct.kind == ConstructKind::Case).then(|| "another case".into()));
        let (to, name, exits) = (self.show(to), self.name(construct), exits.join(" or "));
        let message = format!("the edge to {to} leaves {name}, which may only exit to {exits}");
        self.report_edge(from, IllegalExit, message);
    }

    /// The construct that the edge wrongly enters, and how.
    fn entry_fault(&self, constructs: &ConstructTree, from: Block, to: Block) -> Option<String> {
        let around = constructs.around(to).map(|id| &constructs.nodes[id].construct);
        let mut entered = around.take_while(|it| !self.contains(it, from));
        entered.find_map(|construct| {
            let its_loop = Construct { first: construct.header, ..*construct };
            if construct.first != to {
                Some(format!("{} past its first block", self.name(construct)))
            } else if construct.kind == ConstructKind::Continue && !self.contains(&its_loop, from) {
                Some(format!("{} from outside the loop", self.name(construct)))
            } else {
                None
            }
        })
    }

    fn name(&self, construct: &Construct) -> String {
        let header = self.show(construct.header);
        match construct.kind {
            ConstructKind::Selection => format!("the selection at {header}"),
            ConstructKind::Switch => format!("the switch at {header}"),
            ConstructKind::Case => {
                format!("case {} of the switch at {header}", self.show(construct.first))
            }
            ConstructKind::Loop => format!("the loop at {header}"),
            ConstructKind::Continue => format!("the continue construct of the loop at {header}"),
        }
    }
}
