//! Which slots are taken and which are free, as a scan moves along the line.
//!
//! A web takes a slot whose webs have all ended. Failing that, it tries to fit into the gaps of a
//! few recently given slots, as the webs of nested loops do. Only then does it get a new one.

use alloc::{collections::BinaryHeap, vec, vec::Vec};
use core::{cmp::Reverse, hash::Hash};

use cranelift_entity::{EntityRef, PrimaryMap};
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::Slot;
use super::range_set::{Range, RangeSet};
use crate::budgets::RECENT_SLOTS;

pub(super) struct Scan<Type> {
    pub(super) types: PrimaryMap<Slot, Type>,
    holds: PrimaryMap<Slot, Hold>,
    pools: Vec<Pool>,
    pools_by_type: HashMap<Type, usize>,
    /// The type that was asked for last, with its pool.
    latest_pool: Option<(Type, usize)>,
    /// The webs that end before this point have given up their slots.
    point: usize,
    /// The first of the `endings` at each point.
    first_endings: Vec<u32>,
    /// A slot whose web ends, and the next entry for the same point.
    endings: Vec<(Slot, u32)>,
}

/// When a slot is taken.
struct Hold {
    pool: usize,
    /// The end of the first range of the web that took the slot last.
    busy_until: u32,
    /// The ranges of its webs after their first.
    later: RangeSet,
    end: u32,
}

/// The slots of one type.
#[derive(Default)]
struct Pool {
    free: FreeSlots,
    /// Slots that were given to webs with gaps. The latest comes last.
    recent: SmallVec<[Slot; 16]>,
}

impl<Type: Copy + Eq + Hash> Scan<Type> {
    pub(super) fn new(point_count: usize, web_count: usize) -> Self {
        const USUAL_SLOTS: usize = 16;
        Self {
            types: PrimaryMap::with_capacity(USUAL_SLOTS),
            holds: PrimaryMap::with_capacity(USUAL_SLOTS),
            pools: Vec::new(),
            pools_by_type: HashMap::new(),
            latest_pool: None,
            point: 0,
            first_endings: vec![u32::MAX; point_count + 1],
            endings: Vec::with_capacity(web_count),
        }
    }

    /// Gives a slot to a web with these `ranges`. The webs must come in the order of their starts.
    pub(super) fn assign(&mut self, ty: Type, ranges: &[Range]) -> Slot {
        let (first, end) = (ranges[0], ranges[ranges.len() - 1].end);
        self.free_up_to(first.start);
        let pool = self.pool_for(ty);
        let slot = self.pools[pool]
            .free
            .take_lowest()
            .or_else(|| self.find_gaps(pool, ranges))
            .unwrap_or_else(|| self.add_slot(ty, pool));

        let hold = &mut self.holds[slot];
        hold.busy_until = first.end;
        if ranges.len() > 1 {
            hold.later.extend(ranges[1..].iter().copied());
            self.pools[pool].note_gaps(slot);
        }
        if end > hold.end {
            hold.end = end;
            let first_ending = &mut self.first_endings[end as usize];
            self.endings.push((slot, *first_ending));
            *first_ending = self.endings.len() as u32 - 1;
        }
        slot
    }

    fn free_up_to(&mut self, point: u32) {
        while self.point <= point as usize {
            let mut entry = self.first_endings[self.point];
            while let Some(&(slot, next)) = self.endings.get(entry as usize) {
                let hold = &mut self.holds[slot];
                // The slot is freed only if this is still its end. A later web in the same slot may
                // have extended it.
                if hold.end as usize == self.point {
                    hold.later.clear();
                    self.pools[hold.pool].free.insert(slot);
                }
                entry = next;
            }
            self.point += 1;
        }
    }

    fn pool_for(&mut self, ty: Type) -> usize {
        if let Some((_, pool)) = self.latest_pool.filter(|latest| latest.0 == ty) {
            return pool;
        }
        let pool = *self.pools_by_type.entry(ty).or_insert(self.pools.len());
        if pool == self.pools.len() {
            self.pools.push(Pool::default());
        }
        self.latest_pool = Some((ty, pool));
        pool
    }

    fn find_gaps(&self, pool: usize, ranges: &[Range]) -> Option<Slot> {
        self.pools[pool].recent.iter().copied().rfind(|&slot| {
            let hold = &self.holds[slot];
            hold.busy_until <= ranges[0].start && !ranges.iter().any(|&it| hold.later.overlaps(it))
        })
    }

    fn add_slot(&mut self, ty: Type, pool: usize) -> Slot {
        self.holds.push(Hold { pool, busy_until: 0, later: RangeSet::default(), end: 0 });
        self.types.push(ty)
    }
}

impl Pool {
    fn note_gaps(&mut self, slot: Slot) {
        self.recent.retain(|&mut other| other != slot);
        if self.recent.len() >= RECENT_SLOTS.get() {
            self.recent.remove(0);
        }
        self.recent.push(slot);
    }
}

/// The lowest goes first, so that a few slots get most of the uses.
#[derive(Default)]
struct FreeSlots {
    /// A bit for each of the first 64.
    low: u64,
    high: BinaryHeap<Reverse<Slot>>,
}

impl FreeSlots {
    #[inline]
    fn insert(&mut self, slot: Slot) {
        match 1_u64.checked_shl(slot.as_u32()) {
            Some(bit) => self.low |= bit,
            None => self.high.push(Reverse(slot)),
        }
    }

    #[inline]
    fn take_lowest(&mut self) -> Option<Slot> {
        if self.low == 0 {
            return self.high.pop().map(|Reverse(slot)| slot);
        }
        let slot = Slot::new(self.low.trailing_zeros() as usize);
        self.low &= self.low - 1;
        Some(slot)
    }
}
