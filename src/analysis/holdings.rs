//! Which value each of a set of holders, such as variables or slots, is sure to have where.
//!
//! A holder has a value at a point if the last assignment on every path there gave it that value.
//! A loop is first assumed to change nothing, and is visited again if its back edge says otherwise.

use alloc::collections::BTreeSet;
use alloc::{vec, vec::Vec};

use cranelift_entity::{EntityRef, SecondaryMap};

use super::shared_maps::{Map, SharedMaps};
use super::trie::EMPTY;
use crate::budgets::{FREE_VISITS, VISITS_PER_BLOCK};
use crate::ir::{Block, Edge, Inst, Skeleton, Value};

/// A moment at which holders can be assigned.
#[derive(Clone, Copy)]
pub(crate) enum Moment {
    /// Between an instruction and the one before it, or the top of its block.
    Before(Inst),
    Along(Edge),
}

/// Holders by number, each with its new value.
pub(crate) type Assignments = Vec<(u32, Option<Value>)>;

pub(crate) struct Holdings {
    maps: SharedMaps,
    /// What holds as each instruction begins. Nothing does in unreachable code.
    at: SecondaryMap<Inst, Map>,
}

impl Holdings {
    /// `assign` adds what happens at a moment, in order. A value must be available there.
    pub(crate) fn new(
        function: &Skeleton,
        holder_count: usize,
        mut assign: impl FnMut(Moment, &mut Assignments),
    ) -> Self {
        let mut maps = SharedMaps::new(holder_count as u32);
        let mut at = SecondaryMap::new();
        if holder_count == 0 {
            return Self { maps, at };
        }
        let mut assignments = Vec::new();
        let mut pass = |maps: &mut SharedMaps, map: Map, moment: Moment| {
            assign(moment, &mut assignments);
            assignments
                .drain(..)
                .fold(map, |map, (holder, value)| maps.with(map, holder, value.map(|it| it.index)))
        };
        let order = function.reverse_postorder();
        let mut positions = SecondaryMap::<Block, usize>::new();
        order.iter().enumerate().for_each(|(position, &block)| positions[block] = position);
        let mut visits_left = VISITS_PER_BLOCK.get() * order.len() + FREE_VISITS.get();
        let (mut tops, mut waiting) = (vec![None; order.len()], BTreeSet::from([0]));
        while let Some(position) = waiting.pop_first() {
            visits_left = visits_left.saturating_sub(1);
            let mut map = *tops[position].get_or_insert(EMPTY);
            for inst in function.insts(order[position]) {
                map = pass(&mut maps, map, Moment::Before(inst));
                at[inst] = map;
            }
            for &edge in function.outgoing(order[position]) {
                let target = positions[function.target(edge)];
                let arriving = pass(&mut maps, map, Moment::Along(edge));
                let met = tops[target].map_or(arriving, |top| maps.meet(top, arriving));
                if tops[target] != Some(met) {
                    let gives_up = visits_left == 0 && target <= position;
                    tops[target] = Some(if gives_up { EMPTY } else { met });
                    waiting.insert(target);
                }
            }
        }
        Self { maps, at }
    }

    /// What `holder` has as `inst` begins, as a bare index.
    pub(crate) fn get(&self, inst: Inst, holder: usize) -> Option<Value> {
        let value = self.maps.get(self.at[inst], holder as u32)?;
        Some(Value::new(value as usize))
    }

    /// The holders that differ at `inst` from what they have at `since`, or from having nothing.
    pub(crate) fn changes(
        &self,
        since: Option<Inst>,
        inst: Inst,
    ) -> impl Iterator<Item = (usize, Option<usize>)> {
        let old = since.map_or(EMPTY, |it| self.at[it]);
        let changes = self.maps.changes(old, self.at[inst]);
        changes.map(|(holder, value)| (holder as usize, value.map(|it| it as usize)))
    }
}
