//! A function's control flow as a graph in which nothing happens on an edge.
//!
//! Copies get nodes of their own, handlers become chains of tests, and blocks that only pass
//! control on are bypassed.

use alloc::{vec, vec::Vec};

use cranelift_entity::EntityRef;
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::Test;
use crate::emit::Move;
use crate::emit::slots::Assignment;
use crate::graph::{Adjacency, NONE};
use crate::ir::{Block, Edge, Inst, Label, StoredKind, Ty, Value};

pub(super) struct Flow {
    /// The first nodes stand for the blocks with the same indices.
    pub(super) graph: Adjacency,
    pub(super) nodes: Vec<(Work, Exit)>,
}

/// What a node does first.
#[derive(Clone, Copy)]
pub(super) enum Work {
    Nothing,
    Code(Block),
    Copies(Edge),
    SetLabel(u32),
}

/// How a node picks among its successors.
#[derive(Clone, Copy)]
pub(super) enum Exit {
    Jump,
    /// The first if the test holds, and otherwise the second.
    Test(Test<Ty>),
    /// The second if the instruction throws, and otherwise the first.
    Try(Inst),
    Switch(Inst),
    Leave(Inst),
    Throw(Value),
}

impl Flow {
    pub(super) fn new(slots: &Assignment<'_>) -> Self {
        let count = slots.function.block_bound();
        // An edge with copies may need a node of its own and a further edge, so the tables get
        // capacity for those.
        let (edges, spare) = (slots.function.edge_bound(), slots.copy_count());
        let spare = spare.min(edges);
        let mut nodes = Vec::with_capacity(count + spare);
        nodes.resize(count, (Work::Nothing, Exit::Jump));
        let mut lowering = Lowering {
            slots,
            flow: Self { graph: Adjacency::new(count, spare, edges + spare), nodes },
            destinations: destinations(slots),
            shared: HashMap::with_capacity(spare),
            latest: vec![NONE; count],
            is_added: vec![false; count],
            successors: SmallVec::new(),
        };
        for block in slots.blocks.iter().copied() {
            lowering.add_block(block);
        }
        lowering.flow
    }

    pub(super) fn add(&mut self, work: Work, exit: Exit, successors: &[usize]) -> usize {
        self.nodes.push((work, exit));
        let node = self.graph.add_node();
        self.graph.connect(node, successors.iter().copied());
        node
    }
}

struct Lowering<'a> {
    slots: &'a Assignment<'a>,
    flow: Flow,
    destinations: Vec<u32>,
    /// For each list of copies and its destination, the node that makes those copies and the block
    /// that last used the node. Back edges have nodes of their own, since sharing one with an edge
    /// from outside would give the loop a second entry.
    shared: HashMap<(&'a [Move], usize, bool), (usize, Block)>,
    /// The node that last made copies on the way to each block.
    latest: Vec<u32>,
    /// Whether each block has been added. Only an edge that goes back leads to one that has.
    is_added: Vec<bool>,
    successors: SmallVec<[usize; 8]>,
}

impl Lowering<'_> {
    fn add_block(&mut self, block: Block) {
        let function = self.slots.function;
        self.is_added[block.index()] = true;
        let inst = function.terminator(block).expect("a finished block");
        let view = function.view(inst);
        let (edges, operands) = (view.edges, view.operands);
        let (exit, plain_count) = match function.stored_kind(inst) {
            StoredKind::Jump => (Exit::Jump, 1),
            StoredKind::Branch => (Exit::Test(Test::Value(operands[0])), 2),
            StoredKind::Switch => (Exit::Switch(inst), edges.len()),
            StoredKind::Return | StoredKind::Exit { .. } | StoredKind::Unreachable => {
                (Exit::Leave(inst), 0)
            }
            StoredKind::Throw if edges.is_empty() => (Exit::Throw(operands[0]), 0),
            StoredKind::Throw => (Exit::Jump, 0),
            StoredKind::Op(_)
            | StoredKind::Call(_)
            | StoredKind::Assert(_)
            | StoredKind::Guard { .. }
            | StoredKind::ExitUnless { .. } => (Exit::Try(inst), 1),
        };
        let (plain, handlers) = edges.split_at(plain_count);
        for &edge in plain {
            let next = self.take(edge);
            self.successors.push(next);
        }
        if let Some(exception) = view.exception() {
            let next = self.catch(exception, handlers);
            self.successors.push(next);
        }
        self.flow.nodes[block.index()] = (Work::Code(block), exit);
        let successors = self.successors.drain(..);
        self.flow.graph.connect(block.index(), successors);
    }

    /// The node that takes `edge`. Equal copies are shared by the edges of one block, and by a run
    /// of edges into one. Sharing them more widely could nest scopes without bound.
    fn take(&mut self, edge: Edge) -> usize {
        let function = self.slots.function;
        let target = self.destinations[function.target(edge).index()] as usize;
        let copies = self.slots.copies(edge);
        if copies.is_empty() {
            return target;
        }
        let (source, key) = (function.source(edge), (copies, target, self.is_added[target]));
        let node = match self.shared.get(&key) {
            Some(&(node, user)) if user == source || node as u32 == self.latest[target] => node,
            _ => self.flow.add(Work::Copies(edge), Exit::Jump, &[target]),
        };
        self.shared.insert(key, (node, source));
        self.latest[target] = node as u32;
        node
    }

    /// The node that offers `exception` to each handler in turn, and throws it if none takes it.
    fn catch(&mut self, exception: Value, handlers: &[Edge]) -> usize {
        let mut next = self.flow.add(Work::Nothing, Exit::Throw(exception), &[]);
        for &edge in handlers.iter().rev() {
            let handler = self.take(edge);
            next = match self.slots.function.label(edge) {
                Label::Catch(ty) => {
                    let test = Exit::Test(Test::Catches(ty, exception));
                    self.flow.add(Work::Nothing, test, &[handler, next])
                }
                _ => handler,
            };
        }
        next
    }
}

/// For each block, the first from there on that does something. An empty cycle keeps one block.
fn destinations(slots: &Assignment<'_>) -> Vec<u32> {
    let function = slots.function;
    let only_jumps_to = |block| {
        let first = function.insts(block).find(|&it| !slots.is_inline(it))?;
        let is_jump = matches!(function.stored_kind(first), StoredKind::Jump);
        let edge = is_jump.then(|| function.edges_of(first)[0])?;
        slots.copies(edge).is_empty().then(|| function.target(edge))
    };
    let mut destinations = vec![NONE; function.block_bound()];
    let mut path = SmallVec::<[Block; 8]>::new();
    for mut block in slots.blocks.iter().copied() {
        while destinations[block.index()] == NONE {
            destinations[block.index()] = block.index() as u32;
            path.push(block);
            block = only_jumps_to(block).unwrap_or(block);
        }
        for passed in path.drain(..) {
            destinations[passed.index()] = destinations[block.index()];
        }
    }
    destinations
}
