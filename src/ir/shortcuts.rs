//! Quick answers for the readers that ask them of every function or value.

use super::function::Source;
use super::{Block, Dialect, Function, Span, Value};

impl<D: Dialect> Function<D> {
    /// False if no value is undefined. Parsed text makes such values without listing them.
    pub(crate) fn may_have_undefined_values(&self) -> bool {
        !self.undefined.is_empty() || self.is_parsed()
    }

    /// For each value, whether an instruction yields it, or did until it was deleted.
    pub(crate) fn are_results(&self) -> impl Iterator<Item = bool> {
        let values = self.values.items().iter();
        values.map(|it| it.source == Source::Result)
    }

    /// Visits the operands of the instructions in `block`. While those are packed, they are one run.
    #[inline]
    pub(crate) fn for_each_operand(&self, block: Block, mut visit: impl FnMut(Value)) {
        let mut visit_all = |list| self.operands.get(list).iter().for_each(|&it| visit(it));
        let ends = self.inst_ends(block);
        match (&self.links, ends.front.get().zip(ends.back.get())) {
            (None, Some((first, last))) => {
                visit_all(self.operand_list(first).up_to_end_of(self.operand_list(last)));
            }
            _ => (self.insts(block)).for_each(|it| visit_all(self.operand_list(it))),
        }
    }

    /// The span of the declaration of the value's variable.
    #[inline]
    pub(crate) fn declaration_span(&self, value: Value) -> Option<Span> {
        self.symbols.span(self.value_symbol(value))
    }
}
