//! Finding what a variable holds: Braun's search, with jumps over regions that do not write it.

use alloc::vec::Vec;
use core::ops::Range;

use super::def::Def;
use super::engine::Engine;
use super::phis::State;
use crate::graph::dominators::NONE;

/// The search's explicit stacks.
#[derive(Clone, Default)]
pub(super) struct Search {
    frames: Vec<Frame>,
    inputs: Vec<Def>,
    /// The blocks with one predecessor that the current step has passed.
    passed: Vec<u32>,
}

/// A phi whose inputs are being looked up.
#[derive(Clone)]
struct Frame {
    phi: u32,
    remaining_sources: Range<u32>,
    first_input: usize,
}

enum Step {
    Known(Def),
    /// The answer is what the variable holds at the top of this block.
    Join(u32),
}

/// Memoising the first few blocks of a chain costs more than passing them again.
const HOPS_BEFORE_MEMO: u32 = 2;

/// A phi takes memory as well as time, so it costs more fuel than a step.
const STEPS_PER_PHI: i64 = 6;

impl Engine {
    /// What `variable` holds at the top of the block with this number, where a skip has stopped.
    #[inline]
    pub(super) fn look_up_above(&mut self, variable: u32, stop: u32) -> Def {
        let (def, unfilled) = self.find(variable, stop);
        if let Some(phi) = unfilled {
            self.fill(phi);
        }
        self.phis.settle(def)
    }

    /// Completes a phi that waited for its block's seal, unless the fuel has run out.
    pub(super) fn complete(&mut self, phi: u32) {
        if self.fuel < 0 {
            return;
        }
        self.phis[phi].state = State::Complete;
        self.incomplete_count -= 1;
        let (variable, block) = (self.phis[phi].variable, self.graph[self.phis[phi].block]);
        if block.is_dead {
            self.phis.forward(phi, Def::DEAD);
            return;
        }
        let (parent, last) = (
            self.regions.tree.parent(block.number),
            self.regions.node(block.number).last,
        );
        if last != NONE && self.variables.around(variable, parent).1 > last {
            let (stop, written) = self.skip_to_write(variable, parent);
            let input = written.map_or_else(|| self.look_up_above(variable, stop), Def::written);
            let is_itself = self.phis.identify(input) == Def::phi(phi);
            self.phis
                .forward(phi, if is_itself { Def::DEAD } else { input });
        } else {
            self.fill(phi);
        }
    }

    /// Finds the answer without entering a join. If that takes a new phi in a sealed block, it is
    /// also returned, for the caller to fill.
    #[inline(always)]
    fn find(&mut self, variable: u32, stop: u32) -> (Def, Option<u32>) {
        let (def, unfilled) = match self.climb(variable, stop) {
            Step::Known(def) => (def, None),
            Step::Join(block) => self.place_phi(variable, block),
        };
        while let Some(block) = self.search.passed.pop() {
            let memo = self.phis.add(variable, block, State::Complete);
            self.phis.forward(memo, def);
        }
        (def, unfilled)
    }

    #[inline(always)]
    fn climb(&mut self, variable: u32, mut stop: u32) -> Step {
        let mut hops = 0;
        loop {
            let node = *self.regions.node(stop);
            if (!node.follows_parent || hops >= HOPS_BEFORE_MEMO || self.fuel < 0)
                && let Some(def) = self.phis.get(variable, node.block)
            {
                return Step::Known(def);
            }
            if !node.follows_parent || self.fuel < 0 {
                return Step::Join(node.block);
            }
            if hops >= HOPS_BEFORE_MEMO {
                self.search.passed.push(node.block);
            }
            hops += 1;
            let written;
            (stop, written) = self.skip_to_write(variable, self.regions.tree.parent(stop));
            if let Some(value) = written {
                return Step::Known(Def::written(value));
            }
        }
    }

    /// The highest block that surely ends with the same value as block `number` does, and that
    /// value if the block writes it.
    #[inline(always)]
    pub(super) fn skip_to_write(&mut self, variable: u32, number: u32) -> (u32, Option<u32>) {
        self.fuel -= 1;
        let (write, next_write) = self.variables.around(variable, number);
        let mut stop = self
            .regions
            .skip(number, write.number, next_write, &mut self.fuel);
        if stop < write.number {
            // The write is an ancestor, or lies in the region of the first ancestor after it.
            stop = self
                .regions
                .tree
                .highest(number, |above| above > write.number);
            if self.regions.tree.parent(stop) == write.number {
                stop = write.number;
            }
        }
        (stop, (stop == write.number).then_some(write.value))
    }

    #[inline(always)]
    fn place_phi(&mut self, variable: u32, block: u32) -> (Def, Option<u32>) {
        if block == self.graph.entry {
            self.variables[variable].has_reached_entry = true;
            return (Def::unwritten(variable), None);
        }
        self.fuel -= STEPS_PER_PHI;
        let data = &mut self.graph[block];
        if data.is_dead {
            return (Def::DEAD, None);
        }
        if data.is_sealed && self.fuel >= 0 {
            let phi = self.phis.add(variable, block, State::Complete);
            return (Def::phi(phi), Some(phi));
        }
        let phi = self.phis.add(variable, block, State::Incomplete);
        self.phis[phi].link = core::mem::replace(&mut data.incomplete, phi);
        self.incomplete_count += 1;
        (Def::phi(phi), None)
    }

    /// Looks up the inputs of `phi`, and of every phi that this makes.
    fn fill(&mut self, phi: u32) {
        let variable = self.phis[phi].variable;
        let mut frame = self.open_frame(phi);
        loop {
            while let Some(slot) = frame.remaining_sources.next() {
                let source = &self.graph[self.graph.source(slot)];
                let (input, unfilled) = match source.is_dead {
                    true => (Def::DEAD, None),
                    false => match self.skip_to_write(variable, source.number) {
                        (_, Some(value)) => (Def::written(value), None),
                        (stop, None) => self.find(variable, stop),
                    },
                };
                self.search.inputs.push(input);
                if let Some(inner) = unfilled {
                    let inner = self.open_frame(inner);
                    self.search
                        .frames
                        .push(core::mem::replace(&mut frame, inner));
                }
            }
            self.fold_or_keep(&frame);
            match self.search.frames.pop() {
                Some(outer) => frame = outer,
                None => return,
            }
        }
    }

    #[inline]
    fn open_frame(&self, phi: u32) -> Frame {
        let remaining_sources = self.graph[self.phis[phi].block].source_slots();
        Frame {
            phi,
            remaining_sources,
            first_input: self.search.inputs.len(),
        }
    }

    #[inline]
    fn fold_or_keep(&mut self, frame: &Frame) {
        let inputs = &self.search.inputs[frame.first_input..];
        let (mut only, mut only_identity) = (Def::DEAD, Def::DEAD);
        let is_needed = inputs.iter().any(|&input| {
            let identity = self.phis.identify(input);
            if identity == Def::DEAD || identity == Def::phi(frame.phi) {
                return false;
            }
            if only_identity != Def::DEAD && only_identity != identity {
                return true;
            }
            // Among equal inputs, prefer one that may lack a write, so that it is still reported.
            if only_identity == Def::DEAD || only.is_written() {
                (only, only_identity) = (self.phis.settle(input), identity);
            }
            false
        });
        if is_needed {
            self.phis.keep_inputs(frame.phi, inputs);
        } else {
            self.phis.forward(frame.phi, only);
        }
        self.search.inputs.truncate(frame.first_input);
    }
}
