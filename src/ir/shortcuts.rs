//! Quick answers for the readers that ask them of every function or value.

use cranelift_entity::EntityRef;

use super::skeleton::Source;
use super::{Block, Inst, OpId, Skeleton, Span, StoredKind, Value};

impl Skeleton {
    /// False if no value is undefined. Parsed text makes such values without listing them.
    pub(crate) fn may_have_undefined_values(&self) -> bool {
        !self.undefined.is_empty() || self.is_parsed()
    }

    /// For each value, whether an instruction yields it, or did until it was deleted.
    pub(crate) fn are_results(&self) -> impl Iterator<Item = bool> {
        let values = self.values.items().iter();
        values.map(|it| it.is(Source::Result))
    }

    /// Visits the operands of the instructions in `block`. While those are packed, they are one run.
    #[inline]
    pub(crate) fn for_each_operand(&self, block: Block, mut visit: impl FnMut(Value)) {
        self.for_each_operand_list(block, |list| list.iter().for_each(|&it| visit(it)));
    }

    #[inline]
    fn for_each_operand_list(&self, block: Block, mut visit: impl FnMut(&[Value])) {
        let mut visit_all = |list| visit(self.operands.get(list));
        let ends = self.inst_ends(block);
        match (&self.links, ends.front.get().zip(ends.back.get())) {
            (None, Some((first, last))) => {
                visit_all(self.operand_list(first).up_to_end_of(self.operand_list(last)));
            }
            _ => (self.insts(block)).for_each(|it| visit_all(self.operand_list(it))),
        }
    }

    /// The op whose only result is `value`, apart from an exception, and its instruction.
    #[inline]
    pub(crate) fn defining_op(&self, value: Value) -> Option<(OpId, Inst)> {
        let data = &self.values[value];
        let inst = data.is(Source::Result).then(|| Inst::new(data.detail as usize))?;
        let StoredKind::Op(op) = self.stored_kind(inst) else {
            return None;
        };
        // An instruction's results are consecutive values, so a look at the next value shows
        // whether there is a second result.
        let is_result = |index: usize| {
            let other = self.values.items().get(index);
            other.is_some_and(|it| (it.detail == data.detail) & it.is(Source::Result))
        };
        let is_only = !is_result(value.index() + 1) || self.normal_results(inst).len() == 1;
        (self.insts[inst].first_result == value.index && is_only).then_some((op, inst))
    }

    /// Visits the operands and arguments that `block` uses, a list at a time.
    pub(crate) fn for_each_use(&self, block: Block, mut visit: impl FnMut(&[Value])) {
        self.for_each_operand_list(block, &mut visit);
        self.outgoing(block).iter().for_each(|&edge| visit(self.args(edge)));
    }

    /// The span of the declaration of the value's variable.
    #[inline]
    pub(crate) fn declaration_span(&self, value: Value) -> Option<Span> {
        self.symbols.span(self.value_symbol(value))
    }
}
