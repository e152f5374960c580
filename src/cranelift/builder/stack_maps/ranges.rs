//! Which calls each reference lives across, found by walking back from its uses to its definition.

use alloc::vec::Vec;

use cranelift_codegen::entity::{EntitySet, SecondaryMap};
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::{Block, Function, Inst, Value, ValueDef};

pub(super) struct Range {
    pub(super) value: Value,
    pub(super) calls: Vec<Inst>,
    /// The value is live at no position outside `first..=last`.
    pub(super) first: u32,
    pub(super) last: u32,
}

/// A numbering in the order of the layout, in which each block's top and end have numbers too.
#[derive(Default)]
struct Positions {
    insts: SecondaryMap<Inst, u32>,
    blocks: SecondaryMap<Block, (u32, u32)>,
    calls: Vec<(u32, Inst)>,
    /// Each use of a reference, sorted.
    uses: Vec<(Value, u32, Block)>,
}

impl Positions {
    fn new(func: &Function, references: &EntitySet<Value>) -> Self {
        let (mut positions, mut next) = (Self::default(), 0);
        for block in func.layout.blocks() {
            let top = next;
            for inst in func.layout.block_insts(block) {
                next += 1;
                positions.insts[inst] = next;
                if func.dfg.insts[inst].opcode().is_safepoint() {
                    positions.calls.push((next, inst));
                }
                let used = func.dfg.inst_values(inst);
                let used = used.filter(|&value| references.contains(value));
                positions.uses.extend(used.map(|it| (it, next, block)));
            }
            positions.blocks[block] = (top, next + 1);
            next += 2;
        }
        positions.uses.sort_unstable();
        positions
    }

    fn definition(&self, func: &Function, value: Value) -> Option<(Block, u32)> {
        match func.dfg.value_def(value) {
            ValueDef::Result(inst, _) => Some((func.layout.inst_block(inst)?, self.insts[inst])),
            ValueDef::Param(block, _) => Some((block, self.blocks[block].0)),
            ValueDef::Union(..) => None,
        }
    }

    fn calls_between(&self, after: u32, before: u32) -> impl Iterator<Item = Inst> {
        let later = &self.calls[self.calls.partition_point(|call| call.0 <= after)..];
        let between = later.iter().take_while(move |call| call.0 < before);
        between.map(|call| call.1)
    }
}

/// The references that live across at least one call.
pub(super) fn across_calls(func: &Function, references: &EntitySet<Value>) -> Vec<Range> {
    let positions = Positions::new(func, references);
    let mut ranges = Vec::new();
    if positions.calls.is_empty() {
        return ranges;
    }
    let graph = ControlFlowGraph::with_function(func);
    // For one value at a time: the last position of each block at which it is live, or else 0.
    let mut live_until = SecondaryMap::<Block, u32>::new();
    let (mut visited, mut pending) = (Vec::new(), Vec::new());

    for uses in positions.uses.chunk_by(|a, b| a.0 == b.0) {
        let value = uses[0].0;
        let Some((home, defined_at)) = positions.definition(func, value) else {
            continue;
        };
        pending.extend(uses.iter().map(|&(_, position, block)| (block, position)));
        while let Some((block, position)) = pending.pop() {
            if live_until[block] == 0 {
                visited.push(block);
                let sources = graph.pred_iter(block).filter(|_| block != home);
                pending.extend(sources.map(|it| (it.block, positions.blocks[it.block].1)));
            }
            live_until[block] = live_until[block].max(position);
        }
        let mut range = Range { value, calls: Vec::new(), first: defined_at, last: defined_at };
        for block in visited.drain(..) {
            let top = positions.blocks[block].0;
            let from = if block == home { defined_at } else { top };
            let until = core::mem::take(&mut live_until[block]);
            range.calls.extend(positions.calls_between(from, until));
            (range.first, range.last) = (range.first.min(from), range.last.max(until));
        }
        if !range.calls.is_empty() {
            ranges.push(range);
        }
    }
    ranges
}
