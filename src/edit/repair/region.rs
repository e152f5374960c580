//! The part of a function that lies between a variable's writes and its reads, as a small graph of
//! its own for [`Ssa`].

use alloc::vec::Vec;

use cranelift_entity::{PrimaryMap, entity_impl};
use hashbrown::HashMap;

use crate::ir::{Block, Value};
use crate::ssa::{self, Host, Phis, Ssa};

/// The start of a block, the end of one that writes, or one of the two below.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Point(u32);
entity_impl!(Point);

/// Leads to each write. The variable is unwritten here.
const ROOT: Point = Point(0);
const UNREACHABLE: Point = Point(1);

/// A written value or a phi.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Slot(u32);
entity_impl!(Slot);

const UNWRITTEN: Slot = Slot(0);

#[derive(Clone, Copy, PartialEq, Eq)]
struct Variable(u32);
entity_impl!(Variable);

const VARIABLE: Variable = Variable(0);

/// Where an edge gets the variable's value.
pub(super) enum ValueSource {
    StartOf(Block),
    EndOf(Block),
    Unreachable,
}

pub(super) struct Region {
    blocks: PrimaryMap<Point, Option<Block>>,
    starts: HashMap<Block, Point>,
    ends: HashMap<Block, Point>,
    unconnected: Vec<Block>,
    edges: Vec<(Point, Point)>,
    writes: Vec<(Point, Slot)>,
    slots: Slots,
}

pub(super) struct Solution<Found = Value> {
    /// Each new phi, with an argument for each edge that was connected to its block.
    pub(super) phis: Vec<(Block, Value, Vec<Value>)>,
    /// What each read finds.
    pub(super) values: Vec<Found>,
}

impl Region {
    /// Of several writes in a block, the last counts.
    pub(super) fn new(unwritten: Value, writes: impl Iterator<Item = (Block, Value)>) -> Self {
        let mut region = Self {
            blocks: [None, None].into_iter().collect(),
            starts: HashMap::new(),
            ends: HashMap::new(),
            unconnected: Vec::new(),
            edges: Vec::new(),
            writes: Vec::new(),
            slots: Slots::default(),
        };
        region.slots.values.push(Some(unwritten));
        let mut slots = HashMap::new();
        for (block, value) in writes {
            let end = region.blocks.push(Some(block));
            let slot = slots.entry(value).or_insert_with(|| region.slots.values.push(Some(value)));
            region.writes.push((end, *slot));
            region.edges.push((ROOT, end));
            region.ends.insert(block, end);
        }
        region
    }

    pub(super) fn start_of(&mut self, block: Block) -> Point {
        *self.starts.entry(block).or_insert_with(|| {
            self.unconnected.push(block);
            self.blocks.push(Some(block))
        })
    }

    /// A block whose start is in the region, but whose incoming edges are not yet.
    pub(super) fn next_unconnected(&mut self) -> Option<Block> {
        self.unconnected.pop()
    }

    /// Adds the edges into `block`. Only the function's entry may be reachable without any.
    pub(super) fn connect(&mut self, block: Block, sources: impl Iterator<Item = ValueSource>) {
        let start = self.starts[&block];
        let count = self.edges.len();
        for source in sources {
            let from = match source {
                ValueSource::StartOf(block) => self.start_of(block),
                ValueSource::EndOf(block) => self.ends[&block],
                ValueSource::Unreachable => UNREACHABLE,
            };
            self.edges.push((from, start));
        }
        if self.edges.len() == count {
            self.edges.push((ROOT, start));
        }
    }

    /// Reads the variable at each of `starts`. `make_phi` is called for each phi that is needed.
    pub(super) fn solve(
        mut self,
        starts: impl Iterator<Item = Point>,
        mut make_phi: impl FnMut() -> Value,
    ) -> Solution {
        self.construct(starts).expect("the region is well formed");
        let Slots { mut values, reads, replacements, phis } = self.slots;
        for &(_, phi, _) in &phis {
            values[phi] = Some(make_phi());
        }
        let value = |slot: Slot| {
            let slot = replacements.get(&slot).copied().unwrap_or(slot);
            values[slot].expect("a phi that is used is kept or replaced")
        };
        let phis = phis.into_iter().map(|(node, phi, inputs)| {
            let block = self.blocks[node].expect("only a block has edges that join");
            (block, value(phi), inputs.into_iter().map(value).collect())
        });
        Solution { phis: phis.collect(), values: reads.into_iter().map(value).collect() }
    }

    fn construct(
        &mut self,
        starts: impl Iterator<Item = Point>,
    ) -> Result<(), ssa::Error<Point, Variable>> {
        let mut ssa = Ssa::new(ROOT);
        let slots = &mut self.slots;
        ssa.allow_unwritten(VARIABLE)?;
        for &(end, slot) in &self.writes {
            ssa.write(end, VARIABLE, slot)?;
        }
        for &(from, to) in &self.edges {
            ssa.add_edge(slots, from, to)?;
        }
        for start in starts {
            let slot = ssa.read(slots, start, VARIABLE)?;
            slots.reads.push(slot);
        }
        ssa.finish(slots)
    }
}

/// Records the construction, so that only the phis that survive it enter the function.
#[derive(Default)]
struct Slots {
    values: PrimaryMap<Slot, Option<Value>>,
    reads: Vec<Slot>,
    replacements: HashMap<Slot, Slot>,
    phis: Vec<(Point, Slot, Vec<Slot>)>,
}

impl Host for Slots {
    type Block = Point;
    type Variable = Variable;
    type Value = Slot;

    fn new_phi(&mut self, _: Point, _: Variable) -> Slot {
        self.values.push(None)
    }

    fn unwritten(&mut self, _: Variable) -> Slot {
        UNWRITTEN
    }

    fn operands(&self) -> impl Iterator<Item = Slot> {
        self.reads.iter().copied()
    }

    fn remove_phi(&mut self, phi: Slot, replacement: Option<Slot>) {
        self.replacements.extend(replacement.map(|it| (phi, it)));
    }

    fn complete_phis(&mut self, node: Point, phis: Phis<'_, Point, Slot>) {
        for (phi, inputs) in phis.by_phi() {
            self.phis.push((node, phi, inputs.map(|(_, input)| input).collect()));
        }
    }
}
