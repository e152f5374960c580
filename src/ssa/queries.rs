//! What the verifier, type inference and folding ask of an unfinished construction.

use super::Host;
use super::def::Def;
use super::engine::Engine;
use super::phis::State;

impl Engine {
    /// The variable that `value` is a phi of, unless it is no phi or has folded.
    pub(crate) fn variable_of(&self, value: u32) -> Option<u32> {
        self.live_phi(value).map(|phi| self.phis[phi].variable)
    }

    /// Visits the inputs of the phi `value` from the blocks that are not dead, if it is complete.
    /// Returns whether it is.
    pub(crate) fn inputs_of(
        &mut self,
        host: &mut impl Host,
        value: u32,
        mut visit: impl FnMut(u32),
    ) -> bool {
        let is_complete = |&phi: &u32| self.phis[phi].state != State::Incomplete;
        let Some(phi) = self.live_phi(value).filter(is_complete) else {
            return false;
        };
        for slot in self.input_slots(phi) {
            // The slot itself must stay as it is, since it tells a write from a look-up.
            let input = self.phis.identify(self.phis.inputs[slot as usize]);
            if input != Def::DEAD {
                visit(self.host_value(host, input, self.phis[phi].variable));
            }
        }
        true
    }

    /// Whether `above` dominates `below` whatever edges follow. Both must be begun.
    ///
    /// It does if it is the entry, or if a chain of closed regions leads from it to `below`.
    pub(crate) fn surely_dominates(&mut self, above: u32, below: u32) -> bool {
        if above == below || above == self.graph.entry {
            return true;
        }
        let (above, below) = (self.graph[above].number, self.graph[below].number);
        let depth = self.regions.tree.depth(above);
        self.regions.top(below) <= above && self.regions.tree.ancestor_at(below, depth) == above
    }

    /// Whether `block` is the one in focus or an ancestor of it. It may miss a distant one.
    #[inline]
    pub(crate) fn is_near_ancestor(&self, block: u32) -> bool {
        self.graph.is_marked(block)
    }

    /// Whether `block` is the one in focus or an ancestor of it.
    pub(crate) fn is_ancestor(&self, block: u32) -> bool {
        let (number, tree) = (self.graph[block].number, &self.regions.tree);
        self.is_near_ancestor(block)
            || number != 0
                && tree.ancestor_at(self.graph[self.focus.block].number, tree.depth(number))
                    == number
    }

    #[inline]
    pub(crate) fn is_begun(&self, block: u32) -> bool {
        self.graph[block].number != 0
    }

    /// The nearest common ancestor of the predecessors that `block` had when it was begun.
    #[inline]
    pub(crate) fn parent(&self, block: u32) -> Option<u32> {
        let parent = self.regions.tree.parent(self.graph[block].number);
        (parent != 0).then(|| self.regions.node(parent).block)
    }

    fn live_phi(&self, value: u32) -> Option<u32> {
        let phi = self.phis.step(Def::written(value)).as_phi()?;
        (self.phis[phi].value == value && self.phis.is_live(phi)).then_some(phi)
    }
}
