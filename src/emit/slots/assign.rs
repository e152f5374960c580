//! Numbers the slots. One scan along the line hands each web a slot that is free by then.

use alloc::{collections::BinaryHeap, vec, vec::Vec};
use core::cmp::Reverse;

use cranelift_entity::{EntityRef, PrimaryMap};
use hashbrown::HashMap;

use super::ranges::Range;
use super::{Place, Slot, Slots, Source};
use crate::graph::Groups;
use crate::ir::{Dialect, Function};

/// Writes the slots into `places`, and returns their types.
pub(super) fn share_slots<D: Dialect>(
    function: &Function<D>,
    ranges: &Groups<Range>,
    webs: &[usize],
    places: &mut [Place],
) -> PrimaryMap<Slot, D::Type> {
    let extents = extents(ranges, webs);
    // Only the webs of the function's parameters start at the first point.
    let params = function.params(function.entry()).iter();
    let params = params.map(|param| webs[param.index()]);
    let mut others: Vec<_> = (0..webs.len())
        .filter(|&web| (1..u32::MAX).contains(&extents[web].start))
        .collect();
    others.sort_by_key(|&web| extents[web].start);

    let mut types = PrimaryMap::new();
    let mut taken = BinaryHeap::<Reverse<(u32, Slot)>>::new();
    // The lowest goes first, so that a few slots get most of the uses.
    let mut free = HashMap::<D::Type, BinaryHeap<Reverse<Slot>>>::new();
    for web in params.chain(others) {
        while let Some(&Reverse((end, slot))) = taken.peek()
            && end <= extents[web].start
        {
            taken.pop();
            free.entry(types[slot]).or_default().push(Reverse(slot));
        }
        let ty = function.ty(function.handle(web));
        let reused = free.get_mut(&ty).and_then(BinaryHeap::pop);
        let slot = reused.map_or_else(|| types.push(ty), |Reverse(slot)| slot);
        taken.push(Reverse((extents[web].end, slot)));
        places[web] = Place::Slot(slot);
    }
    for (value, &web) in webs.iter().enumerate() {
        places[value] = places[web];
    }
    types
}

/// Each web's range from its first point to its last. All else starts at `u32::MAX`.
fn extents(ranges: &Groups<Range>, webs: &[usize]) -> Vec<Range> {
    let (start, end) = (u32::MAX, 0);
    let mut extents = vec![Range { start, end }; webs.len()];
    for (value, &web) in webs.iter().enumerate() {
        if let (Some(first), Some(last)) = (ranges[value].first(), ranges[value].last()) {
            let extent = &mut extents[web];
            (extent.start, extent.end) = (extent.start.min(first.start), extent.end.max(last.end));
        }
    }
    extents
}

impl<D: Dialect> Slots<'_, D> {
    /// Renumbers the slots after the parameters', since low numbers are shorter in most formats.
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
