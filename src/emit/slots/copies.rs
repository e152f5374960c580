//! Turns each edge's arguments, which are passed all at once, into copies made one by one.

use alloc::vec::Vec;
use core::hash::Hash;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::{Line, Move, Place, Slot, Source};
use crate::graph::Groups;
use crate::ir::Ty;

/// Each edge's copies. Adds to `types` the spare slots that cycles need.
pub(super) fn sequence(
    line: &Line<'_>,
    places: &[Place],
    types: &mut PrimaryMap<Slot, Ty>,
) -> Groups<Move> {
    let function = line.function;
    let mut sequencer = Sequencer {
        types,
        spares: HashMap::new(),
        pending: SecondaryMap::new(),
        readers: SecondaryMap::new(),
        sequence: Vec::new(),
    };
    let (mut copies, mut parallel) = (Vec::new(), SmallVec::<[Move; 8]>::new());
    let joins = line.blocks.iter().filter(|&&it| !function.params(it).is_empty());
    for edge in joins.flat_map(|&it| line.incoming(it)) {
        let phis = function.params(function.target(edge));
        parallel.clear();
        for (phi, arg) in phis.iter().zip(function.args(edge)) {
            let Place::Slot(to) = places[phi.index()] else {
                continue;
            };
            let from = match places[arg.index()] {
                Place::Slot(from) if from != to => Source::Slot(from),
                Place::Inline(inst) => Source::Inline(inst),
                _ => continue,
            };
            parallel.push(Move { to, from });
        }
        // Most edges have at most one copy, which cannot overwrite the source of another.
        if parallel.len() > 1 {
            sequencer.order(&parallel);
            parallel.clear();
            parallel.extend(sequencer.sequence.drain(..));
        }
        let sequence = parallel.iter().copied();
        copies.extend(sequence.map(|copy| (edge.index() as u32, copy)));
    }
    Groups::new(function.edge_bound(), &copies)
}

struct Sequencer<'a, Type> {
    types: &'a mut PrimaryMap<Slot, Type>,
    spares: HashMap<Type, Slot>,
    /// What each slot has yet to receive.
    pending: SecondaryMap<Slot, Option<Source>>,
    /// The number of pending copies that read each slot.
    readers: SecondaryMap<Slot, u32>,
    sequence: Vec<Move>,
}

impl<Type: Copy + Eq + Hash> Sequencer<'_, Type> {
    fn order(&mut self, parallel: &[Move]) {
        for copy in parallel {
            self.pending[copy.to] = Some(copy.from);
            if let Source::Slot(from) = copy.from {
                self.readers[from] += 1;
            }
        }
        for copy in parallel {
            self.write_chain(copy.to);
        }
        // Each copy that is left would overwrite the source of another, so they form cycles.
        for copy in parallel {
            if let Some(Source::Slot(from)) = self.pending[copy.to].take() {
                let ty = self.types[from];
                let spare = *self.spares.entry(ty).or_insert_with(|| self.types.push(ty));
                self.push(spare, Source::Slot(from));
                self.readers[from] -= 1;
                self.write_chain(from);
                self.push(copy.to, Source::Slot(spare));
            }
        }
    }

    /// Makes the copy into `to`, unless another copy has yet to read that slot. This may free the
    /// slot that the copy has read, so the same is then tried for that slot.
    fn write_chain(&mut self, mut to: Slot) {
        while self.readers[to] == 0
            && let Some(from) = self.pending[to].take()
        {
            self.push(to, from);
            if let Source::Slot(from) = from {
                self.readers[from] -= 1;
                to = from;
            }
        }
    }

    fn push(&mut self, to: Slot, from: Source) {
        self.sequence.push(Move { to, from });
    }
}
