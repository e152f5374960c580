//! Joins each phi with its inputs, the costliest copies first, wherever they are never live
//! together. The values so joined form a *web*, which takes one slot.

use alloc::{vec, vec::Vec};
use core::cmp::Reverse;

use cranelift_entity::EntityRef;
use hashbrown::HashSet;

use super::places::has_slot;
use super::range_set::{Range, RangeSet};
use super::{Line, Place};
use crate::graph::{Groups, NONE, find_root};
use crate::ir::Dialect;

/// For each value, the one that stands for its web.
pub(super) fn join_phis<D: Dialect>(
    line: &Line<'_, D>,
    places: &[Place],
    ranges: &Groups<Range>,
) -> Vec<usize> {
    let values = 0..places.len();
    let mut webs = Webs {
        ranges,
        links: values.clone().collect(),
        sizes: values.clone().map(|value| ranges[value].len()).collect(),
        unions: vec![RangeSet::default(); places.len()],
        conflicts: HashSet::new(),
    };
    for affinity in affinities(line, places) {
        webs.try_join(affinity.phi as usize, affinity.input as usize);
    }
    values
        .map(|value| find_root(&mut webs.links, value))
        .collect()
}

/// Two values that would rather share a slot.
struct Affinity {
    phi: u32,
    input: u32,
    /// The cost of all the copies between them.
    cost: u64,
}

fn affinities<D: Dialect>(line: &Line<'_, D>, places: &[Place]) -> Vec<Affinity> {
    let function = line.function;
    let mut affinities: Vec<Affinity> = Vec::new();
    // The latest affinity that has each value as its input.
    let mut latest = vec![NONE; places.len()];
    let mut edges = Vec::new();
    for &block in &line.blocks {
        edges.clear();
        let incoming = line.incoming(block);
        edges.extend(incoming.map(|edge| (function.args(edge), line.copy_cost(edge))));
        let phis = function.params(block).iter().enumerate();
        for (index, &phi) in phis.filter(|&(_, &phi)| has_slot(places, phi)) {
            for &(args, cost) in &edges {
                let input = args[index];
                if !has_slot(places, input) || function.ty(input) != function.ty(phi) {
                    continue;
                }
                let (phi, input) = (phi.index() as u32, input.index() as u32);
                match affinities.get_mut(latest[input as usize] as usize) {
                    Some(affinity) if affinity.phi == phi => affinity.cost += cost,
                    _ => {
                        latest[input as usize] = affinities.len() as u32;
                        affinities.push(Affinity { phi, input, cost });
                    }
                }
            }
        }
    }
    affinities.sort_by_key(|affinity| Reverse(affinity.cost));
    affinities
}

struct Webs<'a> {
    ranges: &'a Groups<Range>,
    links: Vec<usize>,
    /// The number of ranges that each web's values have.
    sizes: Vec<usize>,
    /// Those ranges, gathered when the web is first searched.
    unions: Vec<RangeSet>,
    /// Pairs found to overlap. Many phis may ask about the same two large webs.
    conflicts: HashSet<(usize, usize)>,
}

impl Webs<'_> {
    /// Takes time in proportion to the smaller web, so a wide phi stays cheap.
    fn try_join(&mut self, a: usize, b: usize) {
        let mut pair = [a, b].map(|value| find_root(&mut self.links, value));
        pair.sort_unstable_by_key(|&web| (self.sizes[web], web));
        let [small, large] = pair;
        if small == large || self.conflicts.contains(&(small, large)) {
            return;
        }
        let mut union = core::mem::take(&mut self.unions[large]);
        if union.is_empty() {
            union.extend(self.ranges_of(large));
        }
        if self.ranges_of(small).any(|range| union.overlaps(range)) {
            self.conflicts.insert((small, large));
        } else {
            union.extend(self.ranges_of(small));
            self.unions[small] = RangeSet::default();
            self.links[small] = large;
            self.sizes[large] += self.sizes[small];
        }
        self.unions[large] = union;
    }

    fn ranges_of(&self, web: usize) -> impl Iterator<Item = Range> {
        let union = &self.unions[web];
        let own = if union.is_empty() {
            &self.ranges[web]
        } else {
            &[]
        };
        own.iter().copied().chain(union.iter())
    }
}
