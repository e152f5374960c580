//! Puts the most used slots first, since low numbers are shorter in most formats.

use alloc::{vec, vec::Vec};
use core::cmp::Reverse;

use cranelift_entity::EntityRef;

use super::{Place, Slot, Slots, Source};
use crate::ir::Dialect;

impl<D: Dialect> Slots<'_, D> {
    /// The slots of the function's parameters stay as they are.
    pub(super) fn put_most_used_first(&mut self) {
        let counts = self.count_uses();
        let param_count = self.function.params(self.function.entry()).len();
        let mut slots: Vec<Slot> = self.types.keys().collect();
        slots[param_count..].sort_by_key(|slot| Reverse(counts[slot.index()]));
        let mut renamed = slots.clone();
        for (number, slot) in slots.iter().enumerate() {
            renamed[slot.index()] = Slot::new(number);
        }

        self.types = slots.iter().map(|&slot| self.types[slot]).collect();
        let rename = |slot: &mut Slot| *slot = renamed[slot.index()];
        for place in &mut self.places {
            if let Place::Slot(slot) = place {
                rename(slot);
            }
        }
        for copy in self.copies.items_mut() {
            rename(&mut copy.to);
            if let Source::Slot(slot) = &mut copy.from {
                rename(slot);
            }
        }
    }

    /// How many operands, results and copies name each slot.
    fn count_uses(&self) -> Vec<usize> {
        let function = self.function;
        let mut counts = vec![0; self.types.len()];
        for inst in self.blocks().flat_map(|block| function.insts(block)) {
            let operands = function.operands(inst).iter().copied();
            for value in operands.chain(function.results(inst)) {
                if let Place::Slot(slot) = self.places[value.index()] {
                    counts[slot.index()] += 1;
                }
            }
        }
        for copy in self.copies.items() {
            counts[copy.to.index()] += 1;
            if let Source::Slot(slot) = copy.from {
                counts[slot.index()] += 1;
            }
        }
        counts
    }
}
