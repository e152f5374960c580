//! Reporting the reads that may find their variable unwritten, in a function with tests or `unwrite`.

use alloc::vec::Vec;

use cranelift_entity::EntityRef;
use hashbrown::{HashMap, HashSet};

use super::Tests;
use crate::builder::control::finally::{ANY_PATH, Effect};
use crate::builder::{Control, Var};
use crate::draft::{Caller, Draft, Known, Presence, Suspects};
use crate::ir::Block;
use crate::ir::error::UndefinedRead;

/// Where one function calls `unwrite`, for its reports. The maps' keys are the variables' indices.
#[derive(Default)]
pub(super) struct Unwrites {
    places: Vec<(Var, Block)>,
    first_lines: HashMap<usize, Caller>,
    /// The variables with [early reads](Self::watch_early_reads).
    watched_late: HashMap<usize, Moment>,
}

/// How many instructions and values a function had.
#[derive(Clone, Copy)]
struct Moment {
    insts: usize,
    values: usize,
}

impl Unwrites {
    pub(super) fn note_unwrite(&mut self, draft: &mut Draft<'_>, var: Var) {
        self.watch(draft, var);
        self.places.push((var, draft.current()));
        self.first_lines.entry(var.index()).or_insert(draft.line());
    }

    pub(super) fn includes(&self, var: Var) -> bool {
        self.first_lines.contains_key(&var.index())
    }

    /// Has the engine record each later read of `var`.
    pub(super) fn watch(&mut self, draft: &mut Draft<'_>, var: Var) {
        if draft.keep_watching(var) {
            let (insts, values) = (draft.function().inst_bound(), draft.function().value_bound());
            self.watched_late.insert(var.index(), Moment { insts, values });
        }
    }

    /// Records the reads that the engine has left out.
    ///
    /// To save time, it keeps no record of reads of a variable that the entry has written. But in
    /// `x = 1; loop { use(x); del x }`, such an *early* read finds the variable unwritten. It must
    /// have given a phi, so the instructions that use the phi stand in for it. In case the value
    /// has only gone to another variable, so does the last block in which the phi was read.
    pub(super) fn watch_early_reads(&mut self, draft: &mut Draft<'_>) {
        let mut late = core::mem::take(&mut self.watched_late);
        late.retain(|var, _| self.first_lines.contains_key(var));
        if late.is_empty() {
            return;
        }
        let function = draft.function();
        let mut phis: Vec<_> = draft.phis_of_reads().collect();
        phis.retain(|it| late.get(&it.2.index()).is_some_and(|then| it.0.index() < then.values));
        let by_value: HashMap<_, _> = phis.iter().map(|&it| (it.0, it)).collect();

        let mut reads = Vec::new();
        for inst in function.blocks().flat_map(|block| function.insts(block)) {
            for &phi in function.uses_by(inst).filter_map(|(_, value)| by_value.get(&value)) {
                let site =
                    (function.origin(inst).unwrap_or(draft.line()), function.inst_span(inst));
                let is_early = inst.index() < late[&phi.2.index()].insts;
                reads.extend(is_early.then_some((phi, function.inst_block(inst), site)));
            }
        }
        for &phi in &phis {
            let site = (self.first_lines[&phi.2.index()], None);
            reads.extend(function.seen_in(phi.0).map(|block| (phi, block, site)));
        }
        let mut recorded = HashSet::new();
        for ((phi, home, var), block, site) in reads {
            if recorded.insert((phi, block)) {
                draft.watch_read((var, phi), [block, home], site);
            }
        }
    }
}

pub(super) fn describe(
    tests: &Tests,
    draft: &Draft<'_>,
    control: &Control,
    suspects: Suspects,
) -> Vec<UndefinedRead> {
    let mut reads = draft.report(suspects, |it| control.witness(it, effects(tests, draft)));
    for read in &mut reads {
        read.first_unwrite = tests.unwrites.first_lines.get(&read.variable).copied();
        // A path ends at the top of the read's block, so it cannot show an `unwrite` inside that
        // block. If the variable is unwritten at the read on every path, any path will do.
        if draft.watched_read(read.position).2 == Known::Always(Presence::Unwritten) {
            read.variable = ANY_PATH;
        }
    }
    reads
}

/// What the blocks with a failed test or an `unwrite` really do to the variable. The engine lists
/// such a block among the variable's writes, even if it makes none.
fn effects(tests: &Tests, draft: &Draft<'_>) -> HashMap<(usize, Block), Effect> {
    let failures = tests.arms.iter().filter(|(_, (_, found))| *found == Presence::Unwritten);
    let failures = failures.map(|(&block, &(var, _))| (var, block));
    let places = failures.chain(tests.unwrites.places.iter().copied());
    let effect = |var, block| match draft.known_at_end(var, block) {
        Known::Always(Presence::Written) => Effect::Writes,
        Known::Always(Presence::Unwritten) => Effect::Unwrites,
        Known::AsAtTop(_) => Effect::Nothing,
    };
    places.map(|(var, block)| ((var.index(), block), effect(var, block))).collect()
}
