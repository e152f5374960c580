//! The tree of constructs, and the edges that leave and enter them (S5, S6).
//!
//! A header that dominates its merge is its immediate dominator, since a structural edge joins
//! them. The same holds for its continue target and its cases. So the constructs nest, one walk
//! down the dominator tree finds them, and each that holds a header holds its merge.

use alloc::{format, string::String, vec::Vec};

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use hashbrown::{HashMap, HashSet};

use super::Check;
use super::cases::Fall;
use crate::ir::error::ErrorKind::{IllegalEntry, IllegalExit};
use crate::ir::{Block, Dialect, Kind};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Id(u32);
entity_impl!(Id);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Selection,
    Switch,
    Case,
    Loop,
    Continue,
}

#[derive(Clone, Copy)]
struct Construct {
    form: Form,
    first: Block,
    header: Block,
    merge: Block,
    /// For a loop's two constructs, its continue target.
    continue_target: Option<Block>,
    /// A continue construct is its loop construct's sibling.
    parent: Option<Id>,
    /// The innermost loop's merge and continue target.
    loop_exits: Option<[Block; 2]>,
    /// The innermost switch's merge, unless a loop lies between.
    switch_exit: Option<Block>,
}

impl Construct {
    /// The legal exits, apart from a case's siblings.
    fn exits(&self) -> impl Iterator<Item = Block> {
        let own = match (self.form, self.continue_target) {
            (Form::Continue, _) => Some(self.header),
            (_, continue_target) => continue_target,
        };
        let loop_exits = self.loop_exits.filter(|_| self.continue_target.is_none());
        let switch_exit = self.switch_exit.filter(|_| self.form == Form::Selection);
        let others = loop_exits.into_iter().flatten().chain(switch_exit);
        [self.merge].into_iter().chain(own).chain(others)
    }
}

#[derive(Default)]
struct Constructs {
    all: PrimaryMap<Id, Construct>,
    innermost: SecondaryMap<Block, Option<Id>>,
    /// Each switch's header with each of its targets.
    switch_targets: HashSet<(Block, Block)>,
    /// For an edge that leaves a construct by a legal exit, the outer one that it may not leave.
    /// Without this, a break from each of many nested selections would take quadratic time.
    verdicts: HashMap<(Id, Block), Option<Id>>,
    falls: Vec<Fall>,
}

impl Constructs {
    /// Adds a construct. A loop or a switch replaces the exits that it inherits.
    fn add(&mut self, mut construct: Construct) -> Option<Id> {
        match (construct.form, construct.continue_target) {
            (_, Some(target)) => {
                construct.loop_exits = Some([construct.merge, target]);
                construct.switch_exit = None;
            }
            (Form::Switch, _) => construct.switch_exit = Some(construct.merge),
            _ => {}
        }
        Some(self.all.push(construct))
    }

    /// The innermost construct around `block`, apart from one that it heads.
    fn around(&mut self, block: Block, dominator: Block) -> Option<Id> {
        let id = self.innermost[dominator]?;
        let outer = self.all[id];
        if outer.header != dominator {
            Some(id)
        } else if block == outer.merge {
            outer.parent
        } else if Some(block) == outer.continue_target {
            self.add(Construct { form: Form::Continue, first: block, ..outer })
        } else if self.switch_targets.contains(&(dominator, block)) {
            self.add(Construct { form: Form::Case, first: block, parent: Some(id), ..outer })
        } else {
            Some(id)
        }
    }
}

impl<D: Dialect> Check<'_, D> {
    /// Checks every real edge, and returns those by which a case falls into another.
    pub(super) fn edges(&mut self) -> Vec<Fall> {
        let (function, mut constructs) = (self.function, self.constructs());
        for from in self.reachable_blocks() {
            for to in function.successors(from) {
                if let Some(id) = self.wrongly_left(&mut constructs, from, to) {
                    self.report_exit(&constructs.all[id], from, to);
                } else if let Some(fault) = self.entry_fault(&constructs, from, to) {
                    let message = format!("the edge to {} enters {fault}", self.show(to));
                    self.report_edge(from, IllegalEntry, message);
                }
            }
        }
        constructs.falls
    }

    fn constructs(&self) -> Constructs {
        let mut constructs = Constructs::default();
        for block in self.tree.preorder() {
            let parent = self.tree.parent(block).and_then(|it| constructs.around(block, it));
            let Some(merge) = self.function.merge(block) else {
                constructs.innermost[block] = parent;
                continue;
            };
            let form = match (merge.continue_target, self.ending(block)) {
                (Some(_), _) => Form::Loop,
                (None, Kind::Switch) => Form::Switch,
                (None, _) => Form::Selection,
            };
            if form == Form::Switch {
                let targets = self.function.successors(block);
                constructs.switch_targets.extend(targets.map(|target| (block, target)));
            }
            let outer = parent.map(|id| constructs.all[id]);
            constructs.innermost[block] = constructs.add(Construct {
                form,
                first: block,
                header: block,
                merge: merge.block,
                continue_target: merge.continue_target,
                parent,
                loop_exits: outer.and_then(|it| it.loop_exits),
                switch_exit: outer.and_then(|it| it.switch_exit),
            });
        }
        constructs
    }

    fn contains(&self, construct: &Construct, block: Block) -> bool {
        let continues = construct.continue_target.filter(|&it| it != construct.first);
        let mut boundaries = [construct.merge].into_iter().chain(continues);
        self.tree.dominates(construct.first, block)
            && !boundaries.any(|boundary| self.tree.dominates(boundary, block))
    }

    /// The innermost construct that the edge leaves by none of its exits.
    fn wrongly_left(&self, constructs: &mut Constructs, from: Block, to: Block) -> Option<Id> {
        let (mut next, mut left) = (constructs.innermost[from], Vec::new());
        let verdict = loop {
            let Some(id) = next.filter(|&id| !self.contains(&constructs.all[id], to)) else {
                break None;
            };
            if let Some(&verdict) = constructs.verdicts.get(&(id, to)) {
                break verdict;
            }
            let construct = constructs.all[id];
            let is_to_sibling = construct.form == Form::Case
                && to != construct.merge
                && constructs.switch_targets.contains(&(construct.header, to));
            if is_to_sibling {
                constructs.falls.push(Fall { source: from, case: construct.first, into: to });
            } else if !construct.exits().any(|exit| exit == to) {
                break Some(id);
            }
            left.push(id);
            next = construct.parent;
        };
        constructs.verdicts.extend(left.into_iter().map(|id| ((id, to), verdict)));
        verdict
    }

    fn report_exit(&mut self, construct: &Construct, from: Block, to: Block) {
        let mut exits: Vec<String> =
            construct.exits().map(|it| format!("{}", self.show(it))).collect();
        exits.extend((construct.form == Form::Case).then(|| "another case".into()));
        let (to, name, exits) = (self.show(to), self.name(construct), exits.join(" or "));
        let message = format!("the edge to {to} leaves {name}, which may only exit to {exits}");
        self.report_edge(from, IllegalExit, message);
    }

    /// The construct that the edge wrongly enters, and how.
    fn entry_fault(&self, constructs: &Constructs, from: Block, to: Block) -> Option<String> {
        let ids = core::iter::successors(constructs.innermost[to], |&id| constructs.all[id].parent);
        let mut entered =
            ids.map(|id| &constructs.all[id]).take_while(|it| !self.contains(it, from));
        entered.find_map(|construct| {
            let its_loop = Construct { first: construct.header, ..*construct };
            if construct.first != to {
                Some(format!("{} past its first block", self.name(construct)))
            } else if construct.form == Form::Continue && !self.contains(&its_loop, from) {
                Some(format!("{} from outside the loop", self.name(construct)))
            } else {
                None
            }
        })
    }

    fn name(&self, construct: &Construct) -> String {
        let header = self.show(construct.header);
        match construct.form {
            Form::Selection => format!("the selection at {header}"),
            Form::Switch => format!("the switch at {header}"),
            Form::Case => format!("case {} of the switch at {header}", self.show(construct.first)),
            Form::Loop => format!("the loop at {header}"),
            Form::Continue => format!("the continue construct of the loop at {header}"),
        }
    }
}
