//! One pass along the line, which numbers its points and notes where values are written and read.

use alloc::{vec, vec::Vec};

use cranelift_entity::{EntityRef, SecondaryMap};

use super::places::{has_slot, is_inline};
use super::range_set::Range;
use super::walk::BATCH;
use super::{Line, Place};
use crate::graph::NONE;
use crate::ir::{Block, Value, Values, View};

/// A point, with the position of its block.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub(super) block: u32,
    pub(super) point: u32,
}

/// A value that is used outside the block that defines it. Blocks go by their positions.
#[derive(Clone, Copy)]
pub(super) struct FarValue {
    pub(super) value: u32,
    pub(super) home: u32,
    pub(super) last_use: u32,
}

/// Such a use.
#[derive(Clone, Copy)]
pub(super) struct FarUse {
    /// The value's position among the far ones.
    pub(super) number: u32,
    pub(super) site: Site,
}

impl FarUse {
    /// The value's position in its batch.
    #[inline]
    pub(super) fn bit(self) -> usize {
        self.number as usize % BATCH
    }
}

/// What the pass finds about the values that have slots.
pub(super) struct Sites {
    /// Each block's first point, and then the number of points.
    pub(super) starts: Vec<u32>,
    /// From each value's definition to its last use in the same block.
    pub(super) local_ranges: Vec<Range>,
    /// The values, in the order of their definitions.
    pub(super) written: Vec<u32>,
    pub(super) far_values: Vec<FarValue>,
    pub(super) far_uses: Vec<FarUse>,
    pub(super) use_count: usize,
    /// The positions of each edge's target and source.
    pub(super) edges: Vec<(u32, u32)>,
}

impl Sites {
    pub(super) fn new(line: &Line<'_>, places: &[Place]) -> Self {
        let mut pass = Pass {
            line,
            places,
            sites: Self {
                starts: Vec::with_capacity(line.blocks.len() + 1),
                local_ranges: vec![Range { start: 0, end: 0 }; places.len()],
                written: Vec::with_capacity(places.len()),
                far_values: Vec::with_capacity(line.blocks.len() - 1),
                far_uses: Vec::with_capacity(2 * (line.blocks.len() - 1)),
                use_count: 0,
                edges: Vec::with_capacity(line.function.edge_bound()),
            },
            site: Site { block: 0, point: 0 },
            block_start: 0,
            numbers: vec![NONE; if line.blocks.len() > 1 { places.len() } else { 0 }],
            expanded: SecondaryMap::new(),
            pending: Vec::new(),
        };
        for &block in &line.blocks {
            pass.block(block);
        }
        pass.sites.starts.push(pass.site.point);
        pass.sites
    }
}

struct Pass<'a> {
    line: &'a Line<'a>,
    places: &'a [Place],
    sites: Sites,
    site: Site,
    block_start: u32,
    /// Each value's position among the far ones, if it is one.
    numbers: Vec<u32>,
    /// The point that last read each inline value, which may be shared within one expression.
    expanded: SecondaryMap<Value, u32>,
    pending: Vec<Value>,
}

impl Pass<'_> {
    fn block(&mut self, block: Block) {
        let function = self.line.function;
        self.block_start = self.site.point;
        self.sites.starts.push(self.block_start);
        for &param in function.params(block) {
            self.write(param);
        }
        self.site.point += 1;
        for inst in function.insts(block) {
            let results = function.results_of(inst);
            if !is_inline(self.places, results.clone()) {
                self.inst(function.operands_of(inst), results);
            }
        }
        if let Some(terminator) = function.terminator(block) {
            self.edges(&function.view(terminator));
        }
        self.site.block += 1;
    }

    #[inline]
    fn edges(&mut self, terminator: &View<'_>) {
        let function = self.line.function;
        if let Some(exception) = terminator.exception() {
            self.read(exception);
        }
        for &edge in terminator.edges {
            let target = function.target(edge);
            let position = self.line.position(target) as u32;
            self.sites.edges.push((position, self.site.block));
            for (&phi, &arg) in function.params(target).iter().zip(function.args(edge)) {
                if has_slot(self.places, phi) {
                    self.read(arg);
                }
            }
        }
    }

    #[inline]
    fn inst(&mut self, operands: &[Value], results: Values) {
        for &operand in operands {
            match self.places[operand.index()] {
                Place::Inline(_) => self.expand(operand),
                _ => self.read(operand),
            }
        }
        for result in results {
            self.write(result);
        }
        self.site.point += 1;
    }

    /// Reads all that an inline value is computed from.
    fn expand(&mut self, value: Value) {
        self.pending.push(value);
        while let Some(value) = self.pending.pop() {
            self.read(value);
            if let Place::Inline(inst) = self.places[value.index()]
                && self.expanded[value] != self.site.point
            {
                self.expanded[value] = self.site.point;
                self.pending.extend(self.line.function.operands(inst));
            }
        }
    }

    #[inline]
    fn write(&mut self, value: Value) {
        if has_slot(self.places, value) {
            let start = self.site.point;
            let end = self.site.point + 1;
            self.sites.local_ranges[value.index()] = Range { start, end };
            self.sites.written.push(value.index() as u32);
        }
    }

    #[inline(always)]
    fn read(&mut self, value: Value) {
        if !has_slot(self.places, value) {
            return;
        }
        self.sites.use_count += 1;
        let range = &mut self.sites.local_ranges[value.index()];
        if range.start >= self.block_start {
            range.end = self.site.point;
        } else {
            self.read_far(value);
        }
    }

    #[inline]
    fn read_far(&mut self, value: Value) {
        let number = &mut self.numbers[value.index()];
        let site = self.site;
        let values = &mut self.sites.far_values;
        if *number == NONE {
            let home = self.line.function.defining_block(value);
            *number = values.len() as u32;
            values.push(FarValue {
                value: value.index() as u32,
                home: self.line.position(home.expect("it has a slot")) as u32,
                last_use: 0,
            });
        }
        let number = *number;
        values[number as usize].last_use = site.block;
        self.sites.far_uses.push(FarUse { number, site });
    }
}
