//! Lets webs share slots, in one scan along the line.
//!
//! A web takes a slot whose webs have all ended. Failing that, it tries to fit into the gaps of a
//! few recently given slots, as the webs of nested loops do. Only then does it get a new one.

use alloc::{collections::BinaryHeap, vec::Vec};
use core::{cmp::Reverse, hash::Hash};

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use hashbrown::HashMap;

use super::range_set::{Range, RangeSet};
use super::{Place, Slot};
use crate::graph::Groups;
use crate::ir::{Dialect, Function};

/// How many slots a web tries to fit into. Trying all would be quadratic.
const RECENT_SLOTS: usize = 16;

/// Writes the slots into `places`, and returns their types.
pub(super) fn share_slots<D: Dialect>(
    function: &Function<D>,
    ranges: &Groups<Range>,
    webs: &[usize],
    places: &mut [Place],
) -> PrimaryMap<Slot, D::Type> {
    let ranges = ranges_by_web(ranges, webs);
    let start = |web: usize| Some((ranges[web].iter().map(|it| it.start).min()?, web));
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

fn ranges_by_web(ranges: &Groups<Range>, webs: &[usize]) -> Groups<Range> {
    let mut pairs = Vec::with_capacity(ranges.items().len());
    for (value, &web) in webs.iter().enumerate() {
        pairs.extend(ranges[value].iter().map(|&range| (web as u32, range)));
    }
    Groups::new(webs.len(), &pairs)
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
        let last = ranges.iter().fold(0, |last, range| range.end.max(last));
        if last > *end {
            *end = last;
            self.endings.push(Reverse((last, slot)));
        }
        slot
    }
}
