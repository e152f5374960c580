//! Phis, which double as the memo of what each variable holds at the top of a block.
//!
//! Most fold at once, so the host learns of one only when a read returns it or it survives.

use alloc::vec::Vec;
use core::hint::select_unpredictable;
use core::ops::{Index, IndexMut, Range};

use super::def::Def;
use super::growth::make_room;
use crate::graph::dominators::NONE;

#[derive(Clone, Default)]
pub(super) struct PhiTable {
    phis: Vec<Phi>,
    /// The heads of hash chains. Unlike a general map's, this table shrinks for the next function
    /// without giving up its memory, so that clearing it costs nothing after a large one.
    buckets: Vec<u32>,
    /// Each complete phi's inputs, one per edge.
    pub(super) inputs: Vec<Def>,
    /// By [`Def::slot`]: the phi that a value names, or what a phi has folded to. Anything else,
    /// and whatever lies past the end, stands for itself.
    meanings: Vec<Def>,
    /// The phis that the host knows, in the order that it made them.
    pub(super) announced: Vec<u32>,
}

#[derive(Clone, Copy)]
pub(super) struct Phi {
    pub(super) variable: u32,
    pub(super) block: u32,
    /// The host's value, or `NONE`.
    pub(super) value: u32,
    /// The first slot in `inputs` or, while incomplete, the next phi that waits for the same seal.
    pub(super) link: u32,
    next_in_bucket: u32,
    pub(super) state: State,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum State {
    /// Waiting for its block's seal or, if the look-up was put off, for the end.
    Incomplete,
    Complete,
    /// Used, and perhaps redundant.
    Undecided,
    /// Used, and not redundant.
    Needed,
}

impl PhiTable {
    pub(super) fn reset(&mut self) {
        self.phis.clear();
        self.buckets.clear();
        self.inputs.clear();
        self.meanings.clear();
        self.announced.clear();
    }

    pub(super) fn all(&self) -> Range<u32> {
        0..self.phis.len() as u32
    }

    #[inline]
    fn bucket(&self, variable: u32, block: u32) -> usize {
        // A block's variables are often looked up together, so they get neighbouring buckets.
        let scattered = (u64::from(block).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32;
        scattered.wrapping_add(variable) as usize & self.buckets.len().wrapping_sub(1)
    }

    #[inline]
    pub(super) fn get(&self, variable: u32, block: u32) -> Option<Def> {
        let mut next = *self.buckets.get(self.bucket(variable, block))?;
        while let Some(phi) = self.phis.get(next as usize) {
            if phi.variable == variable && phi.block == block {
                return Some(self.step(Def::phi(next)));
            }
            next = phi.next_in_bucket;
        }
        None
    }

    #[inline]
    pub(super) fn add(&mut self, variable: u32, block: u32, state: State) -> u32 {
        if self.phis.len() >= self.buckets.len() / 2 {
            self.grow_buckets();
        }
        let (phi, bucket) = (self.phis.len() as u32, self.bucket(variable, block));
        let next_in_bucket = core::mem::replace(&mut self.buckets[bucket], phi);
        let (value, link) = (NONE, NONE);
        make_room(&mut self.phis, 1);
        self.phis.push(Phi {
            variable,
            block,
            value,
            link,
            next_in_bucket,
            state,
        });
        phi
    }

    #[cold]
    fn grow_buckets(&mut self) {
        let count = (self.buckets.len() * 2).max(128);
        self.buckets.clear();
        self.buckets.resize(count, NONE);
        for phi in self.all() {
            let bucket = self.bucket(self[phi].variable, self[phi].block);
            self[phi].next_in_bucket = core::mem::replace(&mut self.buckets[bucket], phi);
        }
    }

    /// Stores the inputs of `phi`.
    #[inline]
    pub(super) fn keep_inputs(&mut self, phi: u32, inputs: &[Def]) {
        make_room(&mut self.inputs, inputs.len());
        self[phi].link = self.inputs.len() as u32;
        self.inputs.extend_from_slice(inputs);
    }

    /// No value from here on is a phi.
    pub(super) fn value_bound(&self) -> usize {
        self.meanings.len().div_ceil(2)
    }

    /// Records that the host calls `phi` by the name `value`.
    #[inline]
    pub(super) fn announce(&mut self, phi: u32, value: u32) {
        self.redirect(Def::written(value), Def::phi(phi));
        self[phi].value = value;
        self.announced.push(phi);
    }

    /// Folds `phi` to `def`, or makes it live if that is itself.
    #[inline]
    pub(super) fn forward(&mut self, phi: u32, def: Def) {
        self.redirect(Def::phi(phi), def);
    }

    #[inline]
    fn redirect(&mut self, from: Def, to: Def) {
        if from.slot() >= self.meanings.len() {
            self.extend_past(from);
        }
        self.meanings[from.slot()] = to;
    }

    #[inline(never)]
    fn extend_past(&mut self, def: Def) {
        let slots = self.meanings.len()..(def.slot() + 1).next_multiple_of(128);
        make_room(&mut self.meanings, slots.len());
        self.meanings.extend(slots.map(Def::from_slot));
    }

    #[inline]
    pub(super) fn is_live(&self, phi: u32) -> bool {
        self.step(Def::phi(phi)) == Def::phi(phi)
    }

    /// Follows folded phis, but stops at a write.
    #[inline]
    pub(super) fn settle(&mut self, def: Def) -> Def {
        if def.is_phi() & (self.step(def) != def) {
            self.settle_far(def)
        } else {
            def
        }
    }

    fn settle_far(&mut self, start: Def) -> Def {
        let mut end = start;
        while end.is_phi() && self.step(end) != end {
            end = self.step(end);
        }
        let mut def = start;
        while def != end {
            def = core::mem::replace(&mut self.meanings[def.slot()], end);
        }
        end
    }

    /// Follows folded phis and writes of phis, to a result that equal values share.
    #[inline]
    pub(super) fn identify(&mut self, def: Def) -> Def {
        // Nearly every way is at most one step long, and needs no shortening.
        let next = self.step(def);
        if self.step(next) == next {
            next
        } else {
            self.identify_far(def)
        }
    }

    fn identify_far(&mut self, start: Def) -> Def {
        let mut end = self.settle(start);
        while self.step(end) != end {
            end = self.settle(self.step(end));
        }
        let mut def = self.settle(start);
        while def != end {
            let next = core::mem::replace(&mut self.meanings[def.slot()], end);
            def = self.settle(next);
        }
        end
    }

    /// One step of [`identify`](Self::identify), which leads nowhere once it has arrived.
    #[inline]
    pub(super) fn step(&self, def: Def) -> Def {
        self.meanings.get(def.slot()).copied().unwrap_or(def)
    }

    /// The host's value for a write, or for a phi that has one and has not folded.
    #[inline]
    pub(super) fn ready_value(&self, def: Def) -> Option<u32> {
        // Writes and phis alternate unpredictably, so neither is branched to.
        let value = self[select_unpredictable(def.is_phi(), def.index(), 0)].value;
        let is_ready = def.is_written() | (self.step(def) == def) & def.is_phi() & (value != NONE);
        is_ready.then_some(select_unpredictable(def.is_phi(), value, def.index()))
    }
}

impl Index<u32> for PhiTable {
    type Output = Phi;

    #[inline]
    fn index(&self, phi: u32) -> &Phi {
        &self.phis[phi as usize]
    }
}

impl IndexMut<u32> for PhiTable {
    #[inline]
    fn index_mut(&mut self, phi: u32) -> &mut Phi {
        &mut self.phis[phi as usize]
    }
}
