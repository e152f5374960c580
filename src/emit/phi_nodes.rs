//! Block parameters as phi nodes, which name a predecessor where Sealant names an edge.

use alloc::vec::Vec;

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;

use crate::{Block, Definition, Dialect, Edge, Error, Function, Value};

/// A block of a target with phi nodes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Node {
    /// One of the function's blocks.
    Block(Block),
    /// An added block, which only jumps to this edge's target.
    Edge(Edge),
}

/// A function's graph for a target with phi nodes, such as LLVM or SPIR-V.
///
/// A phi node tells its inputs apart by predecessor, but two edges from one block may carry
/// different values. So such edges lead through added blocks, and each predecessor of a phi has
/// exactly one edge to it. An edge that carries an exception gets a block too, in which the target
/// can receive it. Unreachable blocks are left out.
///
/// ```
/// use sealant::basic::{Basic, Type};
/// use sealant::emit::{Node, PhiNodes};
///
/// let mut b = sealant::Builder::new(Basic, "select");
/// let flag = b.param("flag", Type::Bool);
/// let (x, y) = (b.param("x", Type::Int), b.param("y", Type::Int));
/// let join = b.block("join");
/// let chosen = b.block_param(join, "chosen", Type::Int);
/// b.branch(flag, join.with(&[x]), join.with(&[y]));
/// b.switch_to(join);
/// b.ret([chosen]);
/// let function = b.finish()?;
///
/// let phis = PhiNodes::new(&function)?;
/// let &[yes, no] = function.outgoing(function.entry()) else { unreachable!() };
/// assert_eq!(phis.destination(yes), Node::Edge(yes));
/// assert!(phis.inputs(chosen).eq([(Node::Edge(yes), x), (Node::Edge(no), y)]));
/// # Ok::<(), sealant::Error>(())
/// ```
pub struct PhiNodes<'f, D: Dialect> {
    function: &'f Function<D>,
    nodes: Vec<Node>,
    /// The edge whose added block each edge leads through, if any.
    through: SecondaryMap<Edge, Option<Edge>>,
    /// One edge for each predecessor of a block with phis.
    incoming: SecondaryMap<Block, Vec<Edge>>,
}

impl<'f, D: Dialect> PhiNodes<'f, D> {
    /// Finds the blocks to add to `function`. One that was parsed or built without checks is
    /// [verified](Function::verify) first, and its first fault is the error.
    #[track_caller]
    pub fn new(function: &'f Function<D>) -> Result<Self, Error> {
        function.require_valid()?;
        let mut phis = Self {
            function,
            nodes: Vec::new(),
            through: SecondaryMap::new(),
            incoming: SecondaryMap::new(),
        };
        let mut edge_counts = SecondaryMap::new();
        for block in function.reverse_postorder() {
            phis.add(block, &mut edge_counts);
        }
        Ok(phis)
    }

    /// The blocks to write, from the entry. Each comes after those that dominate it.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// Where a terminator goes to take `edge`. Edges with the same ends and values share a block.
    pub fn destination(&self, edge: Edge) -> Node {
        self.through[edge].map_or(Node::Block(self.function.target(edge)), Node::Edge)
    }

    /// Each predecessor of the block of `phi`, once, with the value that comes from it. A value that
    /// is no phi has none.
    pub fn inputs(&self, phi: Value) -> impl Iterator<Item = (Node, Value)> {
        let (edges, position) = match self.function.definition(phi) {
            Some(Definition::Param(block, position)) => (&self.incoming[block][..], position),
            _ => (&[][..], 0),
        };
        edges.iter().map(move |&edge| {
            let source = Node::Block(self.function.source(edge));
            let predecessor = self.through[edge].map_or(source, Node::Edge);
            (predecessor, self.function.args(edge)[position])
        })
    }

    /// `edge_counts` is all zeros before and after.
    fn add(&mut self, block: Block, edge_counts: &mut SecondaryMap<Block, u32>) {
        let function = self.function;
        self.nodes.push(Node::Block(block));
        let terminator = function.terminator(block);
        let exception = terminator.and_then(|inst| function.results(inst).next_back());
        let edges = function.outgoing(block).iter().copied();
        let edges = edges.filter(|&edge| !function.args(edge).is_empty());
        for edge in edges.clone() {
            edge_counts[function.target(edge)] += 1;
        }
        let mut added = HashMap::new();
        for edge in edges.clone() {
            let (target, args) = (function.target(edge), function.args(edge));
            if edge_counts[target] > 1 || exception.is_some_and(|it| args.contains(&it)) {
                let first = *added.entry((target, args)).or_insert(edge);
                self.through[edge] = Some(first);
                if first != edge {
                    continue;
                }
                self.nodes.push(Node::Edge(edge));
            }
            self.incoming[target].push(edge);
        }
        edges.for_each(|edge| edge_counts[function.target(edge)] = 0);
    }
}
