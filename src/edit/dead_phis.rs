//! Forgetting the locations in values that an edit changes without changing what the program does.
//!
//! ```text
//! header(%i): #set i = %i; branch %more, body, exit      a pass jumps straight to `exit`
//! body:       %next = add %i, 1; jump header(%next)
//! exit:       return                                     `%i` is now the first value, not the last
//! ```
//!
//! When a branch or switch loses an edge, some phis lose an input. If anything depends on such a phi,
//! the pass has had to keep its value right. If nothing does, it may hold anything from now on, and
//! so may the values that are computed from it.

use alloc::{collections::VecDeque, vec::Vec};

use hashbrown::HashSet;

use super::Editor;
use crate::analysis::dead_code::is_removable;
use crate::ir::{Block, Dialect, Inst, StoredKind, Use, Value};

impl<D: Dialect> Editor<'_, D> {
    /// Whether `end` is a branch or switch, in a function that has tracked variables.
    pub(super) fn is_tracked_choice(&self, end: Inst) -> bool {
        self.baseline.is_some()
            && matches!(self.stored_kind(end), StoredKind::Branch | StoredKind::Switch)
    }

    /// Makes the marks say "none" that name a dead value which may have changed, now that `block` may
    /// have lost its edges to the `lost` blocks. Runs that now end in `block` change no value.
    pub(super) fn forget_dead_phis(&mut self, block: Block, lost: Vec<Block>) {
        if lost.is_empty() || self.outgoing(block).is_empty() {
            return;
        }
        let mut forgotten = HashSet::new();
        for join in self.blocks_that_lose_an_edge(block, lost) {
            for phi in self.params(join).to_vec() {
                for value in self.dependents_if_dead(phi, &forgotten).unwrap_or_default() {
                    forgotten.insert(value);
                    self.move_marks(value, None);
                }
            }
        }
    }

    /// The blocks that are still reachable, among `lost` and behind those that no longer are.
    fn blocks_that_lose_an_edge(&mut self, source: Block, mut lost: Vec<Block>) -> Vec<Block> {
        let (tree, view) = self.tree();
        tree.drop_unreachable(view.function);
        if !tree.contains(source) {
            return Vec::new();
        }
        let (mut seen, mut reachable) = (HashSet::new(), Vec::new());
        while let Some(block) = lost.pop() {
            match (seen.insert(block), tree.contains(block)) {
                (true, true) => reachable.push(block),
                (true, false) => lost.extend(view.function.successors(block)),
                (false, _) => {}
            }
        }
        reachable
    }

    /// Lists `phi` and all that is computed from it, apart from what is known to be `dead`. Returns
    /// `None` if reachable code needs one of those values. The search is breadth-first, so that it
    /// finds such a use early.
    fn dependents_if_dead(&self, phi: Value, dead: &HashSet<Value>) -> Option<Vec<Value>> {
        let tree = self.tree.as_ref().expect("it has shown which blocks are reachable");
        let function = &*self.function;
        let (mut dependents, mut seen) = (Vec::new(), HashSet::new());
        let mut pending = VecDeque::from([phi]);
        while let Some(value) = pending.pop_front() {
            if dead.contains(&value) || !seen.insert(value) {
                continue;
            }
            dependents.push(value);
            for place in self.uses_of(value) {
                match place {
                    _ if !tree.contains(function.use_block(place)) => {}
                    Use::Argument(edge, at) => {
                        pending.push_back(function.params(function.target(edge))[at]);
                    }
                    Use::Operand(inst, _) if is_removable(function, inst) => {
                        pending.extend(function.results(inst));
                    }
                    Use::Operand(..) => return None,
                }
            }
        }
        Some(dependents)
    }
}
