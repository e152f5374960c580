//! Lets webs share slots, in one scan along the line.
//!
//! A web takes a slot whose webs have all ended. Failing that, it tries to fit into the gaps of a
//! few recently given slots, as the webs of nested loops do. Only then does it get a new one.

use alloc::{collections::BinaryHeap, vec::Vec};
use core::{cmp::Reverse, hash::Hash};

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use hashbrown::HashMap;

use super::places::has_slot;
use super::range_set::{Range, RangeSet};
use super::ranges::Ranges;
use super::{Line, Place, Slot};
use crate::graph::Groups;
use crate::ir::Dialect;

/// How many slots a web tries to fit into. Trying all would be quadratic.
const RECENT_SLOTS: usize = 16;

/// Writes the slots into `places`, and returns their types.
pub(super) fn share_slots<D: Dialect>(
    line: &Line<'_, D>,
    ranges: &Ranges,
    webs: &[usize],
    places: &mut [Place],
) -> PrimaryMap<Slot, D::Type> {
    let function = line.function;
    let ranges = ranges_by_web(ranges, webs, reservations(line, ranges, webs, places));
    let start = |web: usize| Some((ranges[web].first()?.start, web));
    // The webs of the function's parameters are those that start at the first point.
    let params = function.params(function.entry()).iter();
    let params = params.map(|param| (0, webs[param.index()]));
    let starts = (0..webs.len()).filter_map(start);
    let mut others: Vec<_> = starts.filter(|&(start, _)| start > 0).collect();
    others.sort_unstable();

    let mut scan = Scan {
        types: PrimaryMap::new(),
        pools: HashMap::new(),
        held: SecondaryMap::new(),
        endings: BinaryHeap::new(),
    };
    for (start, web) in params.chain(others) {
        scan.advance_to(start);
        let ty = function.ty(function.handle(web));
        places[web] = Place::Slot(scan.assign(ty, &ranges[web]));
    }
    for (value, &web) in webs.iter().enumerate() {
        places[value] = places[web];
    }
    scan.types
}

/// Makes webs keep their slots at the source of an edge that copies into several of them.
///
/// In `t = x % y; x = y; y = t`, the slot of `x` is free for `t`. Taking it would turn two copies
/// into a swap, which needs three.
fn reservations<D: Dialect>(
    line: &Line<'_, D>,
    ranges: &Ranges,
    webs: &[usize],
    places: &[Place],
) -> Vec<(u32, Range)> {
    let (function, mut reservations) = (line.function, Vec::new());
    for (&block, &end) in line.blocks.iter().zip(&ranges.block_ends) {
        let start = end - 1;
        for &edge in function.outgoing(block) {
            let count = reservations.len();
            let phis = function.params(function.target(edge));
            for (&phi, &arg) in phis.iter().zip(function.args(edge)) {
                let web = webs[phi.index()];
                if web != webs[arg.index()] && has_slot(places, phi) && has_slot(places, arg) {
                    reservations.push((web as u32, Range { start, end }));
                }
            }
            if reservations.len() == count + 1 {
                reservations.pop();
            }
        }
    }
    reservations
}

/// Each web's ranges and reservations, in order, and joined where they meet.
fn ranges_by_web(ranges: &Ranges, webs: &[usize], mut all: Vec<(u32, Range)>) -> Groups<Range> {
    for (value, &web) in webs.iter().enumerate() {
        all.extend(ranges.of_values[value].iter().map(|&it| (web as u32, it)));
    }
    all.sort_unstable_by_key(|&(web, range)| (web, range.start));
    all.dedup_by(|(web, range), (earlier_web, earlier)| {
        let meets = web == earlier_web && range.start <= earlier.end;
        if meets {
            earlier.end = earlier.end.max(range.end);
        }
        meets
    });
    Groups::new(webs.len(), &all)
}

struct Scan<Type> {
    types: PrimaryMap<Slot, Type>,
    pools: HashMap<Type, Pool>,
    /// The ranges of each slot's webs, and the end of the last.
    held: SecondaryMap<Slot, (RangeSet, u32)>,
    /// Those ends, among others that a later web has moved on.
    endings: BinaryHeap<Reverse<(u32, Slot)>>,
}

/// The slots of one type.
#[derive(Default)]
struct Pool {
    /// The lowest goes first, so that a few slots get most of the uses.
    free: BinaryHeap<Reverse<Slot>>,
    /// The latest comes last.
    recent: Vec<Slot>,
}

impl<Type: Copy + Eq + Hash> Scan<Type> {
    fn advance_to(&mut self, point: u32) {
        while let Some(&Reverse((end, slot))) = self.endings.peek()
            && end <= point
        {
            self.endings.pop();
            if self.held[slot].1 == end {
                self.held[slot].0 = RangeSet::default();
                let pool = self.pools.entry(self.types[slot]).or_default();
                pool.free.push(Reverse(slot));
            }
        }
    }

    fn assign(&mut self, ty: Type, ranges: &[Range]) -> Slot {
        let pool = self.pools.entry(ty).or_default();
        let fits = |slot: &Slot| !ranges.iter().any(|&it| self.held[*slot].0.overlaps(it));
        let slot = (pool.free.pop().map(|Reverse(slot)| slot))
            .or_else(|| pool.recent.iter().copied().rfind(fits))
            .unwrap_or_else(|| self.types.push(ty));

        pool.recent.retain(|&other| other != slot);
        if pool.recent.len() == RECENT_SLOTS {
            pool.recent.remove(0);
        }
        pool.recent.push(slot);

        let (held, end) = &mut self.held[slot];
        held.extend(ranges.iter().copied());
        let last = ranges.last().map_or(0, |range| range.end);
        if last > *end {
            *end = last;
            self.endings.push(Reverse((last, slot)));
        }
        slot
    }
}
