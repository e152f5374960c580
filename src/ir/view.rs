//! An instruction's parts, looked up together.
//!
//! Each public query checks its handle and finds the instruction anew. A walk over a whole function
//! asks several of them about every instruction, so it takes views instead.

use super::{Edge, Inst, Skeleton, StoredKind, Value, Values};

pub(crate) struct View<'f> {
    pub(crate) inst: Inst,
    pub(crate) kind: StoredKind,
    pub(crate) operands: &'f [Value],
    /// The results. If the instruction has handlers, the last one is the exception.
    pub(crate) results: Values,
    pub(crate) edges: &'f [Edge],
    pub(crate) is_terminator: bool,
}

impl View<'_> {
    /// The results that the instruction yields if it does not throw.
    #[inline]
    pub(crate) fn normal_results(&self) -> Values {
        self.results.clone().less_exception(self.is_terminator)
    }

    /// The exception that the instruction offers to handlers, if it has any edges.
    #[inline]
    pub(crate) fn exception(&self) -> Option<Value> {
        match self.kind {
            _ if self.edges.is_empty() => None,
            StoredKind::Throw => self.operands.first().copied(),
            _ => self.results.clone().next_back(),
        }
    }
}

impl Skeleton {
    /// Finds all the parts of `inst`, which must belong to this function.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn view(&self, inst: Inst) -> View<'_> {
        let edges = self.edge_list(inst);
        View {
            inst,
            kind: self.stored_kind(inst),
            operands: self.operands_of(inst),
            results: self.results_of(inst),
            edges: edges.map_or(&[], |edges| self.successors.get(edges)),
            is_terminator: edges.is_some(),
        }
    }
}
