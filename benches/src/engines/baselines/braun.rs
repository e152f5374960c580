//! The algorithm as Braun et al. (2013) give it, with a hash map of blocks for each variable.
//!
//! An explicit stack replaces their recursion. Users of a folded phi are reconsidered only in the
//! clean-up, which saves keeping lists of them.

use std::iter::repeat_n;

use hashbrown::HashMap;

use super::Method;
use super::draft::Draft;
use super::lists::Lists;
use super::phis::Name;
use crate::trace::{BlockId, Trace, VarId};

type Definitions = Vec<HashMap<BlockId, Name>>;

#[derive(Default)]
pub(in crate::engines) struct Braun {
    definitions: Definitions,
    /// Clearing a hash map costs as much as its capacity, so a small function must not inherit a
    /// large one's. Each order of magnitude has its own maps, which wait here.
    shelves: Vec<Definitions>,
    shelf: usize,
    /// Each unsealed block's phis, with their variables.
    incomplete: Lists<(usize, VarId)>,
    /// The blocks with one predecessor that a look-up has passed.
    passed: Vec<BlockId>,
    /// The phis that are collecting operands, with how many they have.
    collecting: Vec<(usize, usize)>,
}

impl Braun {
    /// Climbs to a definition or a new phi, and records that in every block on the way.
    #[inline]
    fn look_up(&mut self, draft: &mut Draft, var: VarId, block: BlockId) -> Name {
        match self.definitions[var as usize].get(&block) {
            Some(&name) => name,
            None => self.look_above(draft, var, block),
        }
    }

    fn look_above(&mut self, draft: &mut Draft, var: VarId, mut block: BlockId) -> Name {
        let name = loop {
            self.passed.push(block);
            if !draft.graph.is_sealed(block) {
                let phi = draft.phis.add(block);
                self.incomplete.push(block, (phi, var));
                break Name::of_phi(phi);
            }
            match *draft.graph.predecessors(block) {
                [] => break Name::UNDEFINED,
                // Only an unreachable cycle makes a climb this long.
                [_] if self.passed.len() > draft.graph.len() => break Name::UNDEFINED,
                [only] => block = only,
                _ => {
                    let phi = draft.phis.add(block);
                    self.begin_collecting(draft, phi);
                    break Name::of_phi(phi);
                }
            }
            if let Some(&name) = self.definitions[var as usize].get(&block) {
                break name;
            }
        };
        for block in self.passed.drain(..) {
            self.definitions[var as usize].insert(block, name);
        }
        name
    }

    fn begin_collecting(&mut self, Draft { phis, graph, .. }: &mut Draft, phi: usize) {
        let count = graph.predecessors(phis.block(phi)).len();
        phis.set_operands(phi, repeat_n(Name::UNDEFINED, count));
        self.collecting.push((phi, 0));
    }

    #[inline]
    fn collect_operands(&mut self, draft: &mut Draft, var: VarId) {
        while let Some((phi, collected)) = self.collecting.last_mut() {
            let (phi, position) = (*phi, *collected);
            *collected += 1;
            match draft.graph.predecessors(draft.phis.block(phi)).get(position) {
                Some(&predecessor) => {
                    let place = draft.phis.first_operand(phi) + position;
                    draft.phis.operands[place] = self.look_up(draft, var, predecessor);
                }
                None => {
                    self.collecting.pop();
                    fold_if_trivial(draft, phi, position);
                }
            }
        }
    }
}

fn fold_if_trivial(Draft { phis, .. }: &mut Draft, phi: usize, operand_count: usize) {
    let (first, mut same) = (phis.first_operand(phi), None);
    for place in first..first + operand_count {
        let operand = phis.operand(place);
        if operand != Name::of_phi(phi) && *same.get_or_insert(operand) != operand {
            return;
        }
    }
    phis.fold(phi, same.unwrap_or(Name::UNDEFINED));
}

impl Method for Braun {
    fn begin(&mut self, trace: &Trace) {
        self.shelves.resize_with(u32::BITS as usize, Vec::new);
        self.shelves[self.shelf] = std::mem::take(&mut self.definitions);
        self.shelf = trace.blocks.ilog(4) as usize;
        self.definitions = std::mem::take(&mut self.shelves[self.shelf]);

        let vars = trace.vars as usize;
        self.definitions.resize_with(self.definitions.len().max(vars), HashMap::new);
        self.definitions[..vars].iter_mut().for_each(HashMap::clear);
        self.incomplete.restart(trace.blocks as usize);
    }

    #[inline]
    fn read(&mut self, draft: &mut Draft, var: VarId) -> Name {
        let name = self.look_up(draft, var, draft.current);
        self.collect_operands(draft, var);
        name
    }

    #[inline]
    fn write(&mut self, draft: &Draft, var: VarId, value: Name) {
        self.definitions[var as usize].insert(draft.current, value);
    }

    fn sealed(&mut self, draft: &mut Draft, block: BlockId) {
        while let Some((phi, var)) = self.incomplete.pop(block) {
            self.begin_collecting(draft, phi);
            self.collect_operands(draft, var);
        }
    }
}
