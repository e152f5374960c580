//! Joins each phi with its inputs, the costliest copies first, wherever they are never live
//! together. The values so joined form a *web*, which takes one slot.

use alloc::{vec, vec::Vec};
use core::cmp::Reverse;

use cranelift_entity::EntityRef;
use hashbrown::HashSet;
use smallvec::SmallVec;

use super::places::has_slot;
use super::range_set::{Range, RangeSet};
use super::ranges::Ranges;
use super::{Line, Place};
use crate::graph::find_root;
use crate::ir::Value;

/// The webs of the phis and their inputs. Any other value is a web of its own.
pub(super) struct Webs {
    /// Each value's position in `members`, if it has one.
    positions: Vec<u32>,
    members: Vec<Member>,
    /// Leads from each member to the one that stands for its web.
    links: Vec<usize>,
}

struct Member {
    value: u32,
    /// The latest affinity that has this value as its input.
    latest: usize,
    /// The number of ranges that its web's values have.
    size: usize,
    /// Those ranges, gathered when the web is first searched.
    union: RangeSet,
}

pub(super) fn join_phis(line: &Line<'_>, places: &[Place], ranges: &Ranges) -> Webs {
    let phi_count = line.function.phi_count();
    let mut webs = Webs {
        positions: vec![u32::MAX; if phi_count > 0 { places.len() } else { 0 }],
        members: Vec::with_capacity(3 * phi_count),
        links: Vec::new(),
    };
    let affinities = affinities(line, places, ranges, &mut webs);
    webs.links.extend(0..webs.members.len());
    // The pairs that overlap are remembered, since many phis may ask about the same two large webs.
    let mut conflicts = HashSet::new();
    for Affinity { phi, input, .. } in affinities {
        let pair = webs.smaller_and_larger(phi, input);
        if pair[0] != pair[1] && !conflicts.contains(&pair) && !webs.try_join(pair, ranges) {
            conflicts.insert(pair);
        }
    }
    for member in 0..webs.links.len() {
        webs.links[member] = find_root(&mut webs.links, member);
    }
    webs
}

/// Two members that would rather share a slot.
struct Affinity {
    phi: usize,
    input: usize,
    /// The cost of all the copies between them.
    cost: u64,
}

fn affinities(
    line: &Line<'_>,
    places: &[Place],
    ranges: &Ranges,
    webs: &mut Webs,
) -> Vec<Affinity> {
    let function = line.function;
    let mut affinities = Vec::<Affinity>::with_capacity(webs.members.capacity());
    let mut edges = SmallVec::<[_; 8]>::new();
    for &block in line.blocks[1..].iter().filter(|&&it| !function.params(it).is_empty()) {
        edges.clear();
        let incoming = line.incoming(block);
        edges.extend(incoming.map(|edge| (function.args(edge), line.copy_cost(edge))));
        let phis = function.params(block).iter().enumerate();
        for (index, &phi) in phis.filter(|&(_, &phi)| has_slot(places, phi)) {
            let ty = function.ty(phi);
            let phi = webs.member(phi, ranges);
            for &(args, cost) in &edges {
                if !has_slot(places, args[index]) || function.ty(args[index]) != ty {
                    continue;
                }
                let input = webs.member(args[index], ranges);
                let latest = &mut webs.members[input].latest;
                match affinities.get_mut(*latest) {
                    Some(affinity) if affinity.phi == phi => affinity.cost += cost,
                    _ => {
                        *latest = affinities.len();
                        affinities.push(Affinity { phi, input, cost });
                    }
                }
            }
        }
    }
    affinities.sort_by_key(|affinity| Reverse(affinity.cost));
    affinities
}

impl Webs {
    /// The value that stands for the web of `value`.
    pub(super) fn of(&self, value: Value) -> usize {
        let position = self.positions.get(value.index());
        let root = position.and_then(|&it| self.links.get(it as usize));
        root.map_or(value.index(), |&it| self.members[it].value as usize)
    }

    /// Whether the value with this index is among the [`members`](Self::members).
    #[inline]
    pub(super) fn has(&self, value: usize) -> bool {
        self.positions.get(value).is_some_and(|&it| it != u32::MAX)
    }

    /// Each phi that has a slot and each of its inputs, with the value that stands for its web.
    pub(super) fn members(&self) -> impl Iterator<Item = (usize, usize)> {
        let members = self.members.iter().zip(&self.links);
        members.map(|(it, &root)| (it.value as usize, self.members[root].value as usize))
    }

    fn member(&mut self, value: Value, ranges: &Ranges) -> usize {
        let position = &mut self.positions[value.index()];
        if *position == u32::MAX {
            *position = self.members.len() as u32;
            self.members.push(Member {
                value: value.index() as u32,
                latest: usize::MAX,
                size: ranges.of(value.index()).len(),
                union: RangeSet::default(),
            });
        }
        *position as usize
    }

    fn smaller_and_larger(&mut self, a: usize, b: usize) -> [usize; 2] {
        let [a, b] = [a, b].map(|member| find_root(&mut self.links, member));
        let key = |web: usize| (self.members[web].size, self.members[web].value);
        if key(a) <= key(b) { [a, b] } else { [b, a] }
    }

    /// Takes time in proportion to the smaller web, so a wide phi stays cheap.
    fn try_join(&mut self, pair: [usize; 2], ranges: &Ranges) -> bool {
        let [small, large] = self.members.get_disjoint_mut(pair).expect("two webs");
        if large.union.is_empty() {
            large.union.extend(ranges.of(large.value as usize).iter().copied());
        }
        if small.ranges(ranges).any(|it| large.union.overlaps(it)) {
            return false;
        }
        large.union.extend(small.ranges(ranges));
        large.size += small.size;
        small.union = RangeSet::default();
        self.links[pair[0]] = pair[1];
        true
    }
}

impl Member {
    /// The ranges of the web that this stands for.
    fn ranges(&self, ranges: &Ranges) -> impl Iterator<Item = Range> {
        let own = if self.union.is_empty() { ranges.of(self.value as usize) } else { &[] };
        own.iter().copied().chain(self.union.iter())
    }
}
