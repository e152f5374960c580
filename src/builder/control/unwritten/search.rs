//! Which blocks a run can enter, and where it can find a variable written or unwritten.
//!
//! The two questions depend on each other. An arm of a test can be entered only if the variable can
//! get there in the right state, and what the arm does then decides other tests. So each question is
//! a *fact* with *rules*: the fact is true if all the premises of one of its rules are. The search
//! goes backwards from a question and writes down the rules, while truth flows forwards from the
//! entry. Each fact is visited once, however the tests depend on each other.
//!
//! A path leaves each `finally` the way that it came in. Variables are followed one at a time, so
//! the search does not notice that two of them are always written together.

use alloc::{vec, vec::Vec};

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use smallvec::{SmallVec, smallvec};

use super::Tests;
use crate::builder::Var;
use crate::builder::control::finally::{Dispatch, Dispatches, Exit, Levels, Point};
use crate::draft::{Draft, Incoming, Known, Presence, Skipper};
use crate::ir::error::Error;
use crate::ir::{Block, Edge};

/// A fact takes as much memory as this many of the items that the size limit counts.
const FACT_SIZE: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Fact {
    /// A run can get to this point.
    Reached(Point),
    /// The claim can be true at this point, provided that a run can get there.
    Holds(Point, Claim),
}

/// That a variable has, or has not, a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Claim {
    var: Var,
    presence: Presence,
    cause: Cause,
}

/// Where a claim must have become true. The code of a `finally` does the same for each way through
/// it, so it is searched by itself. It is named by the index of its dispatch.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cause {
    Anywhere,
    /// The claim became true in the code of this `finally`.
    Inside(usize),
    /// The claim became true before this `finally`, so it is taken for granted at its start.
    Before(usize),
}

type Premises = SmallVec<[Fact; 3]>;

pub(super) struct Search<'a, 'd> {
    draft: &'a Draft<'d>,
    tests: &'a Tests,
    dispatches: Dispatches,
    /// The position of each edge of a dispatch among its fellows.
    positions: SecondaryMap<Edge, usize>,
    levels: Levels,
    skipper: Skipper,
    proofs: Proofs,
}

impl<'a, 'd> Search<'a, 'd> {
    pub(super) fn new(draft: &'a Draft<'d>, tests: &'a Tests, dispatches: &[Dispatch]) -> Self {
        let mut positions = SecondaryMap::new();
        for dispatch in dispatches {
            for (position, &edge) in draft.function().outgoing(dispatch.end).iter().enumerate() {
                positions[edge] = position;
            }
        }
        Self {
            draft,
            tests,
            dispatches: Dispatches::new(dispatches),
            positions,
            levels: Levels::new(draft.function(), dispatches),
            skipper: draft.skipper(),
            proofs: Proofs::default(),
        }
    }

    pub(super) fn reaches(&mut self, block: Block) -> Result<bool, Error> {
        self.proves(Fact::Reached(Point::Block(block)))
    }

    /// Whether a run can enter the code of a `finally` in order to leave it by `way`.
    pub(super) fn enters_for(&mut self, dispatch: usize, way: Option<Exit>) -> Result<bool, Error> {
        self.proves(Fact::Reached(Point::Cleanup(dispatch, way)))
    }

    /// Whether `var` can be unwritten at a place in `block` where this much is `known` of it.
    pub(super) fn may_be_unwritten(
        &mut self,
        (var, block, known): (Var, Block, Known),
    ) -> Result<bool, Error> {
        let claim = Claim { var, presence: Presence::Unwritten, cause: Cause::Anywhere };
        let Some(premises) = self.in_block(block, known, claim) else {
            return Ok(false);
        };
        premises.into_iter().try_fold(true, |so_far, fact| Ok(so_far && self.proves(fact)?))
    }

    fn proves(&mut self, question: Fact) -> Result<bool, Error> {
        let question = self.proofs.number(question);
        while let Some((number, fact)) = self.proofs.without_rules.pop() {
            for premises in self.rules(fact) {
                self.proofs.add_rule(number, &premises);
            }
            if self.proofs.size() > self.draft.settings().size_limit {
                let note = "deciding where its variables are unwritten takes it past the limit";
                return Err(self.draft.too_large().note(note));
            }
        }
        Ok(self.proofs.is_true[question as usize])
    }

    fn rules(&mut self, fact: Fact) -> Vec<Premises> {
        match fact {
            Fact::Reached(point @ Point::Block(block)) => match self.tests.arms.get(&block) {
                _ if block == self.draft.function().entry() => vec![Premises::new()],
                Some(&(var, presence)) => {
                    self.step_back(point, Some(Claim { var, presence, cause: Cause::Anywhere }))
                }
                None => self.step_back(point, None),
            },
            Fact::Reached(point) => self.step_back(point, None),
            Fact::Holds(Point::Block(block), claim) => self.rules_at_top(block, claim),
            Fact::Holds(point, claim) => self.step_back(point, Some(claim)),
        }
    }

    fn rules_at_top(&mut self, block: Block, claim: Claim) -> Vec<Premises> {
        let point = Point::Block(block);
        let starts = |index: usize| self.dispatches.all[index].start == block;
        match (claim.cause, self.tests.found_in(block, claim.var)) {
            (Cause::Before(index), _) if starts(index) => vec![Premises::new()],
            (Cause::Inside(index), _) if starts(index) => Vec::new(),
            (_, Some(found)) if found != claim.presence => Vec::new(),
            (_, Some(_)) => self.step_back(point, Some(claim)),
            (_, None) => match self.draft.known_at_top(&mut self.skipper, claim.var, block) {
                Known::AsAtTop(above) if self.levels.highest(block, above) == block => {
                    self.step_back(point, Some(claim))
                }
                known => Vec::from_iter(self.in_block(block, known, claim)),
            },
        }
    }

    /// A rule for each way in which a run can come to `point`, with `claim` true if there is one.
    fn step_back(&self, point: Point, claim: Option<Claim>) -> Vec<Premises> {
        let function = self.draft.function();
        let incoming = |block| {
            function.incoming(block).map(|edge| {
                let (source, position) = (function.source(edge), self.positions[edge]);
                Incoming { source, position, branch: None }
            })
        };
        let mut rules = Vec::new();
        self.dispatches.step_back(point, incoming, |_, earlier| match earlier {
            Point::Block(source) => rules.extend(self.at_end(source, claim)),
            Point::Cleanup(index, _) => {
                let mut cross = |claim_at_end, at_start| {
                    let rule = self.at_end(self.dispatches.all[index].end, claim_at_end);
                    rules.extend(rule.map(|it| it.into_iter().chain([at_start]).collect()));
                };
                let Some(claim) = claim else {
                    return cross(None, Fact::Reached(earlier));
                };
                let with = |cause| Some(Claim { cause, ..claim });
                cross(with(Cause::Before(index)), Fact::Holds(earlier, claim));
                if !matches!(claim.cause, Cause::Before(_)) {
                    cross(with(Cause::Inside(index)), Fact::Reached(earlier));
                }
            }
        });
        rules
    }

    /// What it takes to get to the end of `block`, with `claim` true if there is one.
    fn at_end(&self, block: Block, claim: Option<Claim>) -> Option<Premises> {
        match claim {
            Some(claim) => self.in_block(block, self.draft.known_at_end(claim.var, block), claim),
            None => Some(smallvec![Fact::Reached(Point::Block(block))]),
        }
    }

    /// What it takes for `claim` to be true at a place in `block` where this much is `known`.
    fn in_block(&self, block: Block, known: Known, claim: Claim) -> Option<Premises> {
        let reached =
            self.draft.is_reachable(block).then_some(Fact::Reached(Point::Block(block)))?;
        match known {
            Known::Always(presence) => {
                let is_cause = !matches!(claim.cause, Cause::Before(_));
                (is_cause && presence == claim.presence).then(|| smallvec![reached])
            }
            Known::AsAtTop(above) => {
                let top = Point::Block(self.levels.highest(block, above));
                Some(smallvec![reached, Fact::Holds(top, claim)])
            }
        }
    }
}

/// Facts by number, and which of them the rules so far prove.
#[derive(Default)]
struct Proofs {
    numbers: HashMap<Fact, u32>,
    is_true: Vec<bool>,
    /// The facts whose rules are not written down yet.
    without_rules: Vec<(u32, Fact)>,
    /// Each rule's fact, and how many of its premises are not true yet.
    rules: Vec<(u32, u8)>,
    /// For each fact that is not true yet, the rules that have it as a premise.
    waiting: Vec<SmallVec<[u32; 2]>>,
}

impl Proofs {
    fn size(&self) -> usize {
        FACT_SIZE * self.is_true.len() + self.rules.len()
    }

    fn number(&mut self, fact: Fact) -> u32 {
        *self.numbers.entry(fact).or_insert_with(|| {
            let number = self.is_true.len() as u32;
            self.is_true.push(false);
            self.waiting.push(SmallVec::new());
            self.without_rules.push((number, fact));
            number
        })
    }

    fn add_rule(&mut self, fact: u32, premises: &[Fact]) {
        if self.is_true[fact as usize] {
            return;
        }
        let (rule, mut missing) = (self.rules.len() as u32, 0);
        for &premise in premises {
            let premise = self.number(premise) as usize;
            if !self.is_true[premise] {
                self.waiting[premise].push(rule);
                missing += 1;
            }
        }
        self.rules.push((fact, missing));
        if missing == 0 {
            self.prove(fact);
        }
    }

    fn prove(&mut self, fact: u32) {
        let mut proved: SmallVec<[u32; 8]> = smallvec![fact];
        while let Some(fact) = proved.pop() {
            self.is_true[fact as usize] = true;
            for rule in core::mem::take(&mut self.waiting[fact as usize]) {
                let (conclusion, missing) = &mut self.rules[rule as usize];
                *missing -= 1;
                proved.extend((*missing == 0).then_some(*conclusion));
            }
        }
    }
}
