//! Making instructions, and changing their operands.

use core::hint::select_unpredictable as select;

use cranelift_entity::EntityRef;

use crate::ir::links::{InstLinks, OPEN_END};
use crate::ir::packed_kind::PackedKind;
use crate::ir::pool::List;
use crate::ir::skeleton::{Class, Ends, InstData, Source, ValueData};
use crate::ir::{Block, Inst, Link, Origin, Skeleton, Span, StoredKind, Symbol, Ty, Use, Value};

impl Skeleton {
    /// Gives `span` to the instructions that are made from now on.
    #[inline]
    pub(crate) fn set_span(&mut self, span: Option<Span>) {
        while self.spans.len() < self.insts.len() && span != self.current_span {
            self.spans.push(self.current_span);
        }
        self.current_span = span;
    }

    #[inline]
    pub(crate) fn current_span(&self) -> Option<Span> {
        self.current_span
    }

    /// Makes an instruction with new results, at the end of `block` or else unplaced.
    ///
    /// `has_handlers` makes a terminator of an op or a call. The caller adds the edges next.
    pub(crate) fn make_inst(
        &mut self,
        block: Option<Block>,
        kind: StoredKind,
        operands: &[Value],
        results: &[Ty],
        has_handlers: bool,
        origin: Origin,
    ) -> Inst {
        match block {
            Some(block) if self.tail == block.into() => {}
            Some(block) => self.set_tail(block),
            None => _ = self.links_mut(),
        }
        let is_terminator = has_handlers || kind.always_terminates();
        let data = InstData {
            kind: self.pack_new_kind(kind, is_terminator),
            origin,
            block: block.into(),
            first_result: self.values.len() as u32,
            first_operand: self.operands.len(),
        };
        let inst = self.insts.push(data);
        self.add_operands(operands);
        let home = block.filter(|_| !is_terminator).into();
        self.complete_inst(inst, results, home, is_terminator);
        self.handle(inst.index())
    }

    /// Makes [`push_inst`](Self::push_inst) append to `block`.
    #[inline(always)]
    pub(crate) fn set_tail(&mut self, block: Block) {
        let end = self.insts.len() as u32;
        if let Some(old) = self.blocks.get_mut(Block::new(self.tail.raw() as usize)) {
            old.insts.end = end;
        }
        self.tail = block.into();
        let insts = &mut self.blocks[block].insts;
        if insts.start == insts.end {
            *insts = end..OPEN_END;
        } else if insts.end == end {
            insts.end = OPEN_END;
        } else {
            // The block is being filled in pieces, so it is no longer one range.
            self.links_mut();
        }
    }

    /// Like [`make_inst`](Self::make_inst) for the tail block of a function that is no clone. This
    /// is the builder's hottest path. Returns the index of the first result.
    #[inline(always)]
    pub(crate) fn push_inst(
        &mut self,
        kind: StoredKind,
        operands: &[Value],
        results: &[Ty],
        origin: Origin,
    ) -> u32 {
        let (first_result, block) = (self.values.len() as u32, self.tail);
        let is_terminator = kind.always_terminates();
        let kind = self.pack_new_kind(kind, is_terminator);
        let operands = self.ownership.adopt(operands.iter().copied());
        let inst = self.insts.push(InstData {
            kind,
            origin,
            block,
            first_result,
            first_operand: self.operands.len(),
        });
        self.operands.add(operands);
        self.complete_inst(inst, results, block, is_terminator);
        first_result
    }

    /// A jump or a branch must be given its edges before the function is read or changed again.
    #[inline(always)]
    fn pack_new_kind(&mut self, kind: StoredKind, is_terminator: bool) -> PackedKind {
        let count = match kind {
            StoredKind::Jump => 1,
            StoredKind::Branch => 2,
            _ => 0,
        };
        let start = self.successors.len();
        self.pack_kind(kind, is_terminator.then(|| List::between(start, start + count)))
    }

    /// Gives results to the last instruction, which has its operands.
    #[inline(always)]
    fn complete_inst(
        &mut self,
        inst: Inst,
        results: &[Ty],
        home: Link<Block>,
        is_terminator: bool,
    ) {
        for &ty in results {
            self.values.push(ValueData {
                class: Class::new(ty, Source::Result),
                detail: inst.index,
                block: home,
                seen_in: home,
                name: Symbol::NONE,
            });
        }
        if self.links.is_some() {
            core::hint::cold_path();
            self.link_last_inst(is_terminator);
        }
    }

    /// Gives links to the instruction that has just been made, which is the last of its block.
    #[inline(never)]
    fn link_last_inst(&mut self, is_terminator: bool) {
        let inst = Inst::new(self.insts.len() - 1);
        let (data, Some(links)) = (&mut self.insts[inst], &mut self.links) else {
            return;
        };
        let mut neighbours = Ends::NONE;
        if let Some(block) = data.block.get() {
            let ends = &mut links.blocks[block];
            neighbours.front = core::mem::replace(&mut ends.back, inst.into());
            match neighbours.front.get() {
                Some(previous) => links.insts[previous].neighbours.back = inst.into(),
                None => ends.front = inst.into(),
            }
            data.block = Block::new(links.lists.image(block.index) as usize).into();
        }
        links.insts.push(InstLinks {
            neighbours,
            operands: List::between(data.first_operand, self.operands.len()),
            edges: is_terminator.then(List::default),
            result_count: self.values.len() as u32 - data.first_result,
        });
    }

    /// Changes what `inst` does, and returns the old kind. A terminator must stay one.
    pub(crate) fn set_kind(&mut self, inst: Inst, kind: StoredKind) -> StoredKind {
        let old = self.stored_kind(inst);
        self.repack_kind(inst, kind, self.edge_list(inst));
        old
    }

    pub(crate) fn set_operands(&mut self, inst: Inst, operands: &[Value]) {
        let mut old = self.links_mut().insts[inst].operands;
        self.operands.free(&mut old);
        self.links_mut().insts[inst].operands = self.add_operands(operands);
    }

    fn add_operands(&mut self, operands: &[Value]) -> List {
        let list = self.operands.add(self.ownership.adopt(operands.iter().copied()));
        self.ownership.correct(self.operands.get_mut(list));
        list
    }

    /// Puts `value` in one operand or argument, and returns what was there.
    pub(crate) fn set_use(&mut self, place: Use, value: Value) -> Value {
        let value = self.handle(value.index());
        let slot = match place {
            Use::Operand(inst, position) => {
                let list = self.operand_list(inst);
                &mut self.operands.get_mut(list)[position]
            }
            Use::Argument(edge, position) => {
                &mut self.args.get_mut(self.edges[edge].args)[position]
            }
        };
        core::mem::replace(slot, value)
    }

    /// Replaces each removed phi among the operands and arguments.
    pub(crate) fn resolve_uses(&mut self) {
        let values = core::mem::take(&mut self.values);
        self.rename_uses(|index| match values.get(Value::new(index as usize)) {
            Some(data) => select(data.is(Source::Alias), data.detail, index),
            None => index,
        });
        self.values = values;
    }

    /// Replaces the index of each operand and argument by what `rename` gives for it. `rename` also
    /// sees slots that hold no valid index, and must return those unchanged.
    #[inline(always)]
    pub(crate) fn rename_uses(&mut self, rename: impl Fn(u32) -> u32) {
        for slots in [self.operands.slots_mut(), self.args.slots_mut()] {
            slots.iter_mut().for_each(|it| it.index = rename(it.index));
            self.ownership.correct(slots);
        }
    }
}
