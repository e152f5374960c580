//! Where each value is live, as ranges of points on the line.
//!
//! A block has one point for its parameters and one for each instruction that is not inline. A
//! range starts at the point that writes the value, and ends just before the last that reads it.
//!
//! Exact ranges come from walking back from the uses. With many values live through many blocks
//! that is quadratic, so the walks share a budget. A value that finds it spent gets one range
//! without gaps, which may cost a copy or a slot but is always safe.

use alloc::{vec, vec::Vec};

use cranelift_entity::EntityRef;

use super::places::{exception, has_slot, is_inline};
use super::range_set::Range;
use super::{Line, Place};
use crate::graph::Groups;
use crate::ir::{Dialect, Value};

/// The edges that a walk may follow for each use, before it draws on the shared budget.
const STEPS_PER_USE: usize = 16;
/// The shared budget, for each point and use of the function.
const SHARED_STEPS: usize = 32;

/// A point, with the position of its block.
#[derive(Clone, Copy)]
struct Site {
    block: u32,
    point: u32,
}

pub(super) struct Ranges {
    /// Each value's ranges, in order. A value without a slot has none.
    pub(super) of_values: Groups<Range>,
    /// The point after each block of the line.
    pub(super) block_ends: Vec<u32>,
}

pub(super) fn find<D: Dialect>(line: &Line<'_, D>, places: &[Place]) -> Ranges {
    let sites = Sites::new(line, places);
    let uses = Groups::new(places.len(), &sites.uses);
    let count = line.blocks.len();
    let mut walker = Walker {
        starts: &sites.starts,
        predecessors: Groups::new(count, &sites.edges),
        budget: SHARED_STEPS * (sites.starts[count] as usize + sites.uses.len()),
        ends: vec![0; count],
        live: Vec::new(),
    };
    let mut cycles = Cycles::new(&sites.edges);
    let mut ranges = Vec::with_capacity(sites.definitions.len());
    for &(value, definition) in sites.definitions.iter().rev() {
        let uses = &uses[value as usize];
        if walker.walk(definition, uses) {
            walker.add_ranges(value, definition, &mut ranges);
        } else {
            let last = uses.iter().fold(0, |last, site| site.block.max(last));
            let last = cycles.last_live_block(definition.block, last);
            let (start, end) = (definition.point, sites.starts[last as usize + 1]);
            ranges.push((value, Range { start, end }));
        }
        walker.clear();
    }
    Ranges {
        of_values: Groups::new(places.len(), &ranges),
        block_ends: sites.starts[1..].to_vec(),
    }
}

/// Where the values with slots are written and read.
#[derive(Default)]
struct Sites {
    /// Each block's first point, and then the number of points.
    starts: Vec<u32>,
    /// Values with their sites, in the line's order.
    definitions: Vec<(u32, Site)>,
    uses: Vec<(u32, Site)>,
    /// The positions of each edge's target and source.
    edges: Vec<(u32, u32)>,
}

impl Sites {
    fn new<D: Dialect>(line: &Line<'_, D>, places: &[Place]) -> Self {
        let function = line.function;
        let mut sites = Self::default();
        let record = |list: &mut Vec<_>, value: Value, site| {
            if has_slot(places, value) {
                list.push((value.index() as u32, site));
            }
        };
        // The point that last read each inline value, which may be shared within one expression.
        let mut expanded = vec![u32::MAX; places.len()];
        let mut operands: Vec<Value> = Vec::new();
        let mut site = Site { block: 0, point: 0 };
        for &block in &line.blocks {
            sites.starts.push(site.point);
            for &param in function.params(block) {
                record(&mut sites.definitions, param, site);
            }
            site.point += 1;
            let code = function.insts(block);
            for inst in code.filter(|&inst| !is_inline(function, places, inst)) {
                operands.extend(function.operands(inst));
                while let Some(operand) = operands.pop() {
                    record(&mut sites.uses, operand, site);
                    if let Place::Inline(inline) = places[operand.index()]
                        && expanded[operand.index()] != site.point
                    {
                        expanded[operand.index()] = site.point;
                        operands.extend(function.operands(inline));
                    }
                }
                for result in function.results(inst) {
                    record(&mut sites.definitions, result, site);
                }
                site.point += 1;
                if let Some(exception) = exception(function, inst) {
                    record(&mut sites.uses, exception, site);
                }
            }
            for &edge in function.outgoing(block) {
                let target = function.target(edge);
                sites.edges.push((line.position(target) as u32, site.block));
                for (&phi, &arg) in function.params(target).iter().zip(function.args(edge)) {
                    if has_slot(places, phi) {
                        record(&mut sites.uses, arg, site);
                    }
                }
            }
            site.block += 1;
        }
        sites.starts.push(site.point);
        sites
    }
}

/// Finds the blocks where one value is live.
struct Walker<'a> {
    starts: &'a [u32],
    predecessors: Groups<u32>,
    budget: usize,
    /// Where the value stops being live in each block, or 0 if it is not live there.
    ends: Vec<u32>,
    live: Vec<u32>,
}

impl Walker<'_> {
    /// Returns whether the budget sufficed.
    fn walk(&mut self, definition: Site, uses: &[Site]) -> bool {
        self.reach(definition.block, definition.point + 1);
        for site in uses {
            self.reach(site.block, site.point);
        }
        let mut steps = self.budget + STEPS_PER_USE * uses.len();
        // The walk stops at the defining block, which is the first.
        let mut next = 1;
        while let Some(&block) = self.live.get(next) {
            let count = self.predecessors[block as usize].len();
            if count > steps {
                self.budget = self.budget.min(steps);
                return false;
            }
            for index in 0..count {
                let source = self.predecessors[block as usize][index];
                self.reach(source, self.starts[source as usize + 1]);
            }
            (steps, next) = (steps - count, next + 1);
        }
        self.budget = self.budget.min(steps);
        true
    }

    fn reach(&mut self, block: u32, point: u32) {
        let end = &mut self.ends[block as usize];
        if *end == 0 {
            self.live.push(block);
        }
        *end = point.max(*end);
    }

    fn add_ranges(&mut self, value: u32, definition: Site, ranges: &mut Vec<(u32, Range)>) {
        self.live.sort_unstable();
        for &block in &self.live {
            let start = self.starts[block as usize].max(definition.point);
            let end = self.ends[block as usize];
            match ranges.last_mut() {
                Some((of, last)) if *of == value && last.end == start => last.end = end,
                _ => ranges.push((value, Range { start, end })),
            }
        }
    }

    fn clear(&mut self) {
        for block in self.live.drain(..) {
            self.ends[block as usize] = 0;
        }
    }
}

/// The stretches of blocks that edges going back tie together.
struct Cycles {
    /// The targets and sources of such edges that are not yet in a stretch, by target.
    edges: Vec<(u32, u32)>,
    /// The first and last block of each stretch, from the end of the line.
    stretches: Vec<(u32, u32)>,
}

impl Cycles {
    fn new(edges: &[(u32, u32)]) -> Self {
        let mut edges = edges.to_vec();
        edges.retain(|(target, source)| target <= source);
        edges.sort_unstable();
        Self {
            edges,
            stretches: Vec::new(),
        }
    }

    /// The last block that may reach `used`, or one before it, without passing `defined`. Calls
    /// must come with `defined` falling.
    fn last_live_block(&mut self, defined: u32, used: u32) -> u32 {
        while let Some((first, mut last)) = self.edges.pop_if(|edge| edge.0 > defined) {
            while let Some(overlap) = self.stretches.pop_if(|stretch| stretch.0 <= last) {
                last = last.max(overlap.1);
            }
            self.stretches.push((first, last));
        }
        let index = self.stretches.partition_point(|stretch| stretch.0 > used);
        let stretch = self.stretches.get(index);
        stretch.map_or(used, |stretch| stretch.1.max(used))
    }
}
