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
use crate::builder::Control;
use crate::draft::{Draft, Suspects};
use crate::ir::{Block, Dialect, Function};

/// The ways into and out of one `finally`'s code.
#[derive(Clone)]
pub(in crate::builder::control) struct Dispatch {
    pub(super) start: Block,
    pub(super) end: Block,
    /// Each gate, with whether an exit through it goes onward. They are sorted by their exits,
    /// and so those from inner clauses come first.
    pub(super) gates: Vec<(Block, Entrance, bool)>,
    /// What each edge of `end` is for, with `None` for the way onward.
    pub(super) ways: Vec<Option<Exit>>,
}

#[derive(Clone, Copy)]
pub(super) enum Entrance {
    For(Exit),
    /// The way onward from the dispatch with this index.
    Onward(usize),
}

impl Dispatch {
    /// The gates by which control may have come in, if it leaves by `way`.
    pub(super) fn gates_for(&self, way: Option<Exit>) -> impl Iterator<Item = (Block, Entrance)> {
        let with_exit = |exit: Option<Exit>| {
            let rest = &self.gates[self.gates.partition_point(|it| it.1.exit() < exit)..];
            &rest[..rest.partition_point(|it| it.1.exit() == exit)]
        };
        let (own, inner) = match way {
            None => (&self.gates[..], &[][..]),
            Some(Exit::Normal | Exit::Throw) => (with_exit(way), &[][..]),
            Some(_) => (with_exit(way), with_exit(None)),
        };
        let gates = own.iter().chain(inner);
        (gates.filter(move |gate| way.is_some() || gate.2)).map(|gate| (gate.0, gate.1))
    }
}

impl Entrance {
    pub(super) fn exit(self) -> Option<Exit> {
        match self {
            Self::For(exit) => Some(exit),
            Self::Onward(_) => None,
        }
    }
}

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
struct Graph<'a, D: Dialect> {
    function: &'a Function<D>,
    dispatches: &'a [Dispatch],
    dispatch_at: HashMap<Block, usize>,
}

struct Search<'a, D: Dialect> {
    graph: &'a Graph<'a, D>,
    /// If a path may pass through a block, the block from whose top the search goes on.
    pass: &'a dyn Fn(Block) -> Option<Block>,
    /// The goals that are known to lead back to the entry.
    fruitful: HashSet<Goal>,
    /// The others that have been pursued, each with the one that led to it.
    seen: HashMap<Goal, Option<Goal>>,
    goals: Vec<Goal>,
    current: Option<Goal>,
    has_arrived: bool,
    /// The dispatches whose cleanup code has a clear path, and the goals that wait for one.
    passable: HashSet<usize>,
    waiting: HashMap<usize, Vec<Goal>>,
}

impl Control {
    /// Drops the reads that are undefined only on paths that no run can take.
    pub(in crate::builder) fn drop_impossible_reads<D: Dialect>(
        &self,
        draft: &Draft<D>,
        reads: &mut Suspects,
    ) {
        let (function, dispatches) = (draft.function(), &self.dispatches[..]);
        if dispatches.is_empty() {
            return;
        }
        let graph = Graph {
            function,
            dispatches,
            dispatch_at: dispatches.iter().map(|it| it.end).zip(0..).collect(),
        };
        // A skip is right only from a block that some run can get to.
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

impl<'a, D: Dialect> Search<'a, D> {
    fn new(graph: &'a Graph<'a, D>, pass: &'a dyn Fn(Block) -> Option<Block>) -> Self {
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
        let dispatches = self.graph.dispatches;
        (self.current, self.has_arrived) = (None, false);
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
                Goal::Block(block, within) => self.go_to_predecessors(block, within),
                Goal::Gates(index, way, within) if self.passable.contains(&index) => {
                    self.go_to_gates(index, way, within);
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
            (self.seen, self.goals, self.waiting) = Default::default();
        }
        true
    }

    fn go_to_predecessors(&mut self, block: Block, within: Within) {
        let graph = self.graph;
        for edge in graph.function.incoming(block) {
            let source = graph.function.source(edge);
            match graph.dispatch_at.get(&source) {
                Some(&index) => {
                    let position = edge.index - graph.function.outgoing(source)[0].index;
                    let way = graph.dispatches[index].ways[position as usize];
                    self.pursue(Goal::Gates(index, way, within));
                }
                None => self.go_through(source, within),
            }
        }
    }

    fn go_to_gates(&mut self, index: usize, way: Option<Exit>, within: Within) {
        for (block, entrance) in self.graph.dispatches[index].gates_for(way) {
            match entrance {
                Entrance::For(_) => self.go_through(block, within),
                Entrance::Onward(inner) => self.pursue(Goal::Gates(inner, way, within)),
            }
        }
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
