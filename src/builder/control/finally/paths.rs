//! Which paths through `finally` code can really be taken.
//!
//! In `try { x = f() } finally { … } use(x)`, the graph has a path from the exception of `f`
//! through the cleanup code to the use. No run takes it, since the dispatch throws again. So a read
//! counts as undefined only if it is reached on a path that leaves each `finally` as it came in.

use alloc::vec::Vec;

use cranelift_entity::EntitySet;
use hashbrown::{HashMap, HashSet};

use super::Exit;
use super::levels::Levels;
use super::steps::{Dispatches, Point};
use crate::builder::Control;
use crate::draft::{Draft, Incoming, Suspects};
use crate::ir::{Block, Skeleton};

/// The dispatch whose cleanup code is being searched for a way back to its start, if any.
type Within = Option<usize>;

/// A step of the search, which goes backwards from a read and stops at writes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Goal {
    /// Go back from the start of this block.
    Block(Block, Within),
    /// Go back through a dispatch's cleanup code, to the gates for this way out.
    Gates(usize, Option<Exit>, Within),
}

/// What every search of one function goes by.
struct Graph<'a> {
    function: &'a Skeleton,
    dispatches: Dispatches,
}

struct Search<'a> {
    graph: &'a Graph<'a>,
    /// If a path may pass through a block, the block from whose top the search goes on.
    pass: &'a dyn Fn(Block) -> Option<Block>,
    /// The goals that are known to lead back to the entry.
    fruitful: HashSet<Goal>,
    /// The other goals that have been pursued, each with the goal that led to it.
    seen: HashMap<Goal, Option<Goal>>,
    goals: Vec<Goal>,
    current: Option<Goal>,
    has_arrived: bool,
    /// The dispatches whose cleanup code has a path with no write. `waiting` holds the goals that
    /// wait for such a path.
    passable: HashSet<usize>,
    waiting: HashMap<usize, Vec<Goal>>,
}

impl Control {
    /// Drops the reads that are undefined only on paths that no run can take.
    pub(in crate::builder) fn drop_impossible_reads(
        &self,
        draft: &Draft<'_>,
        reads: &mut Suspects,
    ) {
        let (function, dispatches) = (draft.function(), &self.dispatches[..]);
        if dispatches.is_empty() {
            return;
        }
        let graph = Graph { function, dispatches: Dispatches::new(dispatches) };
        // A search may skip to a dominator only from a block that some run can reach. So a first
        // search, which skips nothing, finds those blocks.
        let levels = Levels::new(function, dispatches);
        let if_reachable = |block| draft.is_reachable(block).then_some(block);
        let mut search = Search::new(&graph, &if_reachable);
        let mut possible = EntitySet::new();
        possible.extend(levels.blocks().iter().copied().filter(|&it| search.finds(it)));

        let mut places: Vec<_> = reads.places().collect();
        places.sort_unstable();
        places.dedup();
        let mut undefined = HashSet::new();
        for places in places.chunk_by(|a, b| a.0 == b.0) {
            let pass = |block| {
                let since =
                    possible.contains(block).then(|| draft.unwritten_since(places[0].0, block));
                Some(levels.highest(block, since??))
            };
            let mut search = Search::new(&graph, &pass);
            undefined.extend(places.iter().copied().filter(|it| search.finds(it.1)));
        }
        reads.retain(|place| undefined.contains(&place));
    }
}

impl<'a> Search<'a> {
    fn new(graph: &'a Graph<'a>, pass: &'a dyn Fn(Block) -> Option<Block>) -> Self {
        Self {
            graph,
            pass,
            fruitful: HashSet::from([Goal::Block(graph.function.entry(), None)]),
            seen: HashMap::new(),
            goals: Vec::new(),
            current: None,
            has_arrived: false,
            passable: HashSet::new(),
            waiting: HashMap::new(),
        }
    }

    /// Whether a possible path leads from the entry to the top of `from`.
    ///
    /// What a search that fails has seen leads nowhere, so the next one need not see it again.
    fn finds(&mut self, from: Block) -> bool {
        let dispatches = &self.graph.dispatches.all;
        self.current = None;
        self.has_arrived = false;
        self.pursue(Goal::Block(from, None));
        while !self.has_arrived {
            let Some(goal) = self.goals.pop() else {
                return false;
            };
            self.current = Some(goal);
            match goal {
                Goal::Block(block, Some(index)) if block == dispatches[index].start => {
                    self.passable.insert(index);
                    self.goals.extend(self.waiting.remove(&index).unwrap_or_default());
                }
                Goal::Block(block, within) => self.step_back(Point::Block(block), within),
                Goal::Gates(index, way, within) if self.passable.contains(&index) => {
                    self.step_back(Point::Cleanup(index, way), within);
                }
                Goal::Gates(index, ..) => {
                    self.waiting.entry(index).or_default().push(goal);
                    self.go_through(dispatches[index].end, Some(index));
                }
            }
        }
        if self.current.is_some() {
            let path = core::iter::successors(self.current, |goal| self.seen[goal]);
            self.fruitful.extend(path);
            self.seen = Default::default();
            self.goals = Default::default();
            self.waiting = Default::default();
        }
        true
    }

    fn step_back(&mut self, point: Point, within: Within) {
        let Graph { function, dispatches } = self.graph;
        let incoming = |block| {
            function.incoming(block).map(|edge| {
                let source = function.source(edge);
                // Only the position among a dispatch's edges is used. Those edges were made
                // together, so their numbers are consecutive, and a subtraction gives the position.
                let position = edge.index.wrapping_sub(function.outgoing(source)[0].index) as usize;
                Incoming { source, position, branch: None }
            })
        };
        dispatches.step_back(point, incoming, |_, earlier| match earlier {
            Point::Block(block) => self.go_through(block, within),
            Point::Cleanup(index, way) => self.pursue(Goal::Gates(index, way, within)),
        });
    }

    fn go_through(&mut self, block: Block, within: Within) {
        if let Some(top) = (self.pass)(block) {
            self.pursue(Goal::Block(top, within));
        }
    }

    fn pursue(&mut self, goal: Goal) {
        if self.has_arrived || self.fruitful.contains(&goal) {
            self.has_arrived = true;
        } else if self.seen.try_insert(goal, self.current).is_ok() {
            self.goals.push(goal);
        }
    }
}
