//! Puts the most used slots first, since low numbers are shorter in most formats.

use alloc::{vec, vec::Vec};
use core::cmp::Reverse;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::{Assignment, Place, Slot, Source};

impl Assignment<'_> {
    /// The slots of the function's parameters stay as they are. `mentions` counts the operands and
    /// results that name each value.
    pub(super) fn put_most_used_first(&mut self, mentions: &[u32]) {
        let counts = self.count_uses(mentions);
        let param_count = self.function.params(self.function.entry()).len();
        let mut slots: SmallVec<[Slot; 32]> = self.types.keys().collect();
        slots[param_count..].sort_by_key(|slot| Reverse(counts[slot.index()]));
        let mut renamed = slots.clone();
        for (number, slot) in slots.iter().enumerate() {
            renamed[slot.index()] = Slot::new(number);
        }

        self.types = slots.iter().map(|&slot| self.types[slot]).collect();
        let renamed = &renamed[..];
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
    fn count_uses(&self, mentions: &[u32]) -> Vec<usize> {
        let mut counts = vec![0; self.types.len()];
        for (place, &count) in self.places.iter().zip(mentions) {
            if let Place::Slot(slot) = place {
                counts[slot.index()] += count as usize;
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
