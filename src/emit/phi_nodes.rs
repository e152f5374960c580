//! Block parameters as phi nodes, which name a predecessor where Sealant names an edge.

use alloc::{format, vec::Vec};

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;

use crate::ir::{Skeleton, StoredKind};
use crate::{Block, Constructs, Definition, Dialect, Edge, Error, ErrorKind, Function, Value};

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
/// A function that declares a merge and is [structured](Function::verify_structured) is taken to be
/// for SPIR-V, and its graph stays structured. The blocks come in the [order](crate::Constructs::order)
/// of its constructs, with the unreachable ones that headers name. Where the rules allow no added
/// block, as before a case that another falls into, edges that carry the same values share one input.
/// LLVM wants an input for each edge, so for that target build with [merges off](crate::Builder::set_merges).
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
    ///
    /// It is also an error if only a block that would break a function's structure could tell two
    /// edges apart. Such edges come only from explicit arguments, and never from variables.
    /// There are three such cases, and no pass makes any of them:
    ///
    /// - A switch passes different values to one case, as in `case 0: a(%x), case 1: a(%y)`. The
    ///   added blocks would be two cases that fall into `a`.
    /// - A loop's latch ends in `branch %0, a(%x), a(%y)`. The added blocks would be two latches.
    /// - Such a branch heads no selection, and `a` is neither a merge nor a continue target. With
    ///   the added blocks, the branch would need a merge.
    #[track_caller]
    pub fn new(function: &'f Function<D>) -> Result<Self, Error> {
        function.require_valid()?;
        let mut phis = Self {
            function,
            nodes: Vec::new(),
            through: SecondaryMap::new(),
            incoming: SecondaryMap::new(),
        };
        let constructs = Constructs::if_structured(function.erased());
        let order = match &constructs {
            Some(constructs) => constructs.order().to_vec(),
            None => function.reverse_postorder(),
        };
        let rules = constructs.map(|_| Rules::new(function, &order));
        let mut edge_counts = SecondaryMap::new();
        for block in order {
            phis.add(block, rules.as_ref(), &mut edge_counts).map_err(|it| it.at_caller())?;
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
    fn add(
        &mut self,
        block: Block,
        rules: Option<&Rules<'_>>,
        edge_counts: &mut SecondaryMap<Block, u32>,
    ) -> Result<(), Error> {
        let function = self.function;
        self.nodes.push(Node::Block(block));
        let terminator = function.terminator(block);
        let exception = terminator.and_then(|inst| function.results(inst).next_back());
        let edges = function.outgoing(block).iter().copied();
        let edges = edges.filter(|&edge| !function.args(edge).is_empty());
        for edge in edges.clone() {
            edge_counts[function.target(edge)] += 1;
        }
        let (mut alike, mut first_to) = (HashMap::new(), HashMap::new());
        for edge in edges.clone() {
            let (target, args) = (function.target(edge), function.args(edge));
            if edge_counts[target] > 1 || exception.is_some_and(|it| args.contains(&it)) {
                let first = *alike.entry((target, args)).or_insert(edge);
                if first != edge {
                    self.through[edge] = self.through[first];
                    continue;
                }
                let is_second = *first_to.entry(target).or_insert(edge) != edge;
                if rules.map_or(Ok(true), |it| it.allow_block(edge, is_second))? {
                    self.through[edge] = Some(edge);
                    self.nodes.push(Node::Edge(edge));
                }
            }
            self.incoming[target].push(edge);
        }
        edges.for_each(|edge| edge_counts[function.target(edge)] = 0);
        Ok(())
    }
}

/// Where a structured function may get a block.
struct Rules<'f> {
    function: &'f Skeleton,
    /// Each block's position in the order, from one. It is zero for a block that is not written.
    positions: SecondaryMap<Block, u32>,
    /// The merges and continue targets, which a branch needs as a target if it heads no selection.
    is_declared: SecondaryMap<Block, bool>,
}

impl<'f> Rules<'f> {
    fn new(function: &'f Skeleton, order: &[Block]) -> Self {
        let (mut positions, mut is_declared) = (SecondaryMap::new(), SecondaryMap::new());
        for (position, &block) in (1..).zip(order) {
            positions[block] = position;
            if let Some(merge) = function.merge(block) {
                is_declared[merge.block] = true;
                let continue_target = merge.continue_target.filter(|&it| it != block);
                continue_target.into_iter().for_each(|it| is_declared[it] = true);
            }
        }
        Self { function, positions, is_declared }
    }

    /// Whether `edge`, which has a sibling with the same target, may lead through an added block.
    /// If it `is_second`, an earlier sibling carries other values, so the two must be told apart.
    fn allow_block(&self, edge: Edge, is_second: bool) -> Result<bool, Error> {
        let function = self.function;
        let (source, target) = (function.source(edge), function.target(edge));
        let merge = function.merge(source).filter(|it| it.continue_target.is_none());
        let is_switch = function
            .terminator(source)
            .is_some_and(|it| matches!(function.stored_kind(it), StoredKind::Switch));
        let is_back_edge = self.positions[target] <= self.positions[source];
        let reason = match merge {
            Some(merge) if merge.block == target || !is_switch => return Ok(true),
            Some(_) if !is_second => return Ok(!self.is_fallen_into(target, source)),
            Some(_) => "a case has only one first block",
            // A loop of one block must be its own latch, so an edge from a block to itself gets no
            // added block.
            None if !is_second => return Ok(source != target),
            None if is_back_edge => "a loop has only one latch",
            // The first edge already has a block. This one stays direct, because S9 asks that such
            // a branch have a merge or a continue target among its targets.
            None if self.is_declared[target] => return Ok(false),
            None => "the branch heads no selection",
        };
        let (from, to) = (function.show_block(source), function.show_block(target));
        let message = format!(
            "two edges from {from} pass different values to {to}, and no block may tell them \
             apart, since {reason}"
        );
        let advice = "choose the values before the terminator, and pass the same on both edges";
        Err(Error::new(ErrorKind::IllegalEntry, message).in_block(source).note(advice))
    }

    fn is_fallen_into(&self, case: Block, header: Block) -> bool {
        let earlier = 1..self.positions[case];
        let mut sources = self.function.predecessors(case);
        sources.any(|it| it != header && earlier.contains(&self.positions[it]))
    }
}
