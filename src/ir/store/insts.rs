//! Making instructions, and changing their operands.

use cranelift_entity::EntityRef;

use crate::ir::function::{Ends, InstData, Source, ValueData};
use crate::ir::pool::List;
use crate::ir::{
    Block, Dialect, Function, Inst, Link, Origin, Span, StoredKind, Symbol, Use, Value,
};

impl<D: Dialect> Function<D> {
    /// Gives `span` to the instructions that are made from now on.
    pub(crate) fn set_span(&mut self, span: Option<Span>) {
        let next = self.insts.len() as u32;
        self.spans.pop_if(|&mut (first, _)| first == next);
        if self.current_span() != span {
            self.spans.push((next, span));
        }
    }

    #[inline]
    pub(crate) fn current_span(&self) -> Option<Span> {
        self.spans.last()?.1
    }

    /// Makes an instruction with new results, at the end of `block` or else unplaced.
    ///
    /// `has_handlers` makes a terminator of an op or a call. The caller adds the edges.
    #[inline(always)]
    pub(crate) fn make_inst(
        &mut self,
        block: Option<Block>,
        kind: StoredKind<D::Op, D::Type>,
        operands: &[Value],
        results: &[D::Type],
        has_handlers: bool,
        origin: Origin,
    ) -> Inst {
        if self.insts.len() == self.next_growth {
            self.grow_tables();
        }
        let inst: Inst = self.handle(self.insts.len());
        let (mut exit, mut home) = (u32::MAX, Link::from(block));
        if has_handlers || kind.always_terminates() {
            (exit, home) = (self.exits.len() as u32, Link::NONE);
            self.exits.push(List::default());
        }
        let first_result = self.values.len() as u32;
        for &ty in results {
            let (source, name) = (Source::Result, Symbol::NONE);
            self.values.push(ValueData {
                ty,
                source,
                detail: inst.index,
                block: home,
                name,
            });
        }
        // Linking by hand writes the new entry once, on the builder's hottest path.
        let mut neighbours = Ends::NONE;
        if let Some(block) = block {
            neighbours.front = self.blocks[block].insts.extend_to(inst);
            if let Some(previous) = neighbours.front.get() {
                self.insts[previous].neighbours.back = inst.into();
            }
        }
        let operands = self.add_uses(operands);
        let (result_count, block) = (results.len() as u32, block.into());
        self.insts.push(InstData {
            kind,
            origin,
            operands,
            first_result,
            result_count,
            exit,
            block,
            neighbours,
        });
        inst
    }

    pub(crate) fn stored_kind(&self, inst: Inst) -> &StoredKind<D::Op, D::Type> {
        &self.insts[inst].kind
    }

    /// Changes what `inst` does, and returns the old kind. A terminator must stay one.
    pub(crate) fn set_kind(
        &mut self,
        inst: Inst,
        kind: StoredKind<D::Op, D::Type>,
    ) -> StoredKind<D::Op, D::Type> {
        core::mem::replace(&mut self.insts[inst].kind, kind)
    }

    pub(crate) fn set_operands(&mut self, inst: Inst, operands: &[Value]) {
        self.uses.free(&mut self.insts[inst].operands);
        self.insts[inst].operands = self.add_uses(operands);
    }

    /// Puts `value` in one operand or argument, and returns what was there.
    pub(crate) fn set_use(&mut self, place: Use, value: Value) -> Value {
        let (list, position) = match place {
            Use::Operand(inst, position) => (self.insts[inst].operands, position),
            Use::Argument(edge, position) => (self.edges[edge].args, position),
        };
        let value = self.handle(value.index());
        core::mem::replace(&mut self.uses.get_mut(list)[position], value)
    }

    /// Deletes the instructions of `block` for good, so that their uses no longer count.
    pub(crate) fn discard_insts(&mut self, block: Block) {
        while let Some(inst) = self.blocks[block].insts.back.get() {
            self.unplace_inst(inst);
            self.uses.free(&mut self.insts[inst].operands);
            for position in 0..self.edges_of(inst).len() {
                self.set_args(self.edges_of(inst)[position], &[]);
            }
        }
    }

    /// Replaces each folded phi among the operands and arguments.
    pub(crate) fn resolve_uses(&mut self) {
        for slot in self.uses.slots_mut() {
            if let Some(data) = self.values.get(*slot) {
                let is_alias = data.source == Source::Alias;
                slot.index = core::hint::select_unpredictable(is_alias, data.detail, slot.index);
            }
        }
    }

    #[inline]
    pub(super) fn add_uses(&mut self, values: &[Value]) -> List {
        let owner = self.owner;
        self.uses
            .add(values.iter().map(|value| Value::of(value.index, owner)))
    }
}
