//! Which paths through `finally` code can really be taken.
//!
//! In `try { x = f() } finally { … } use(x)`, the graph has a path from the exception of `f`
//! through the cleanup code to the use. No run takes it, since the dispatch throws again. So a read
//! counts as undefined only if it is reached on a path that leaves each `finally` as it came in.

use alloc::vec::Vec;

use hashbrown::{HashMap, HashSet};

use super::Exit;
use crate::builder::Control;
use crate::draft::{Draft, Suspects};
use crate::ir::{Block, Dialect, Function};

/// The ways into and out of one `finally`'s code.
#[derive(Clone)]
pub(in crate::builder::control) struct Dispatch {
    pub(super) start: Block,
    pub(super) end: Block,
    /// Each gate, with whether an exit through it goes onward.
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
        let gates = self.gates.iter().filter(move |gate| match gate.1 {
            _ if way.is_none() => gate.2,
            Entrance::For(exit) => way == Some(exit),
            Entrance::Onward(_) => !matches!(way, Some(Exit::Normal | Exit::Throw)),
        });
        gates.map(|gate| (gate.0, gate.1))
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

struct Search<'a, D: Dialect> {
    function: &'a Function<D>,
    dispatches: &'a [Dispatch],
    dispatch_at: &'a HashMap<Block, usize>,
    /// Whether a path may pass this block: it is reachable and does not write the variable.
    is_clear: &'a dyn Fn(Block) -> bool,
    seen: HashSet<Goal>,
    goals: Vec<Goal>,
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
        let dispatches = &self.dispatches[..];
        if dispatches.is_empty() {
            return;
        }
        let dispatch_at = &dispatches.iter().map(|it| it.end).zip(0..).collect();
        let mut places: Vec<_> = reads.places().collect();
        places.sort_unstable();
        places.dedup();

        let mut undefined = HashSet::new();
        for places in places.chunk_by(|a, b| a.0 == b.0) {
            let variable = places[0].0;
            let mut search = Search {
                function: draft.function(),
                dispatches,
                dispatch_at,
                is_clear: &|it| draft.is_reachable(it) && !reads.writes(variable, it),
                seen: HashSet::new(),
                goals: Vec::new(),
                passable: HashSet::new(),
                waiting: HashMap::new(),
            };
            // A search may stop at an earlier read that is known to be undefined.
            undefined.insert((variable, draft.function().entry()));
            for &(_, block) in places {
                if search.finds(block, |it| undefined.contains(&(variable, it))) {
                    undefined.insert((variable, block));
                }
            }
        }
        reads.retain(|place| undefined.contains(&place));
    }
}

impl<D: Dialect> Search<'_, D> {
    /// Whether a possible path leads to `from` from a block where the variable is unwritten.
    ///
    /// What a search that fails has seen leads nowhere, so the next one need not see it again.
    fn finds(&mut self, from: Block, is_unwritten: impl Fn(Block) -> bool) -> bool {
        self.pursue(Goal::Block(from, None));
        while let Some(goal) = self.goals.pop() {
            match goal {
                Goal::Block(block, None) if is_unwritten(block) => {
                    (self.seen, self.goals, self.waiting) = Default::default();
                    return true;
                }
                Goal::Block(block, Some(index)) if block == self.dispatches[index].start => {
                    self.passable.insert(index);
                    self.goals
                        .extend(self.waiting.remove(&index).unwrap_or_default());
                }
                Goal::Block(block, within) => self.go_to_predecessors(block, within),
                Goal::Gates(index, way, within) if self.passable.contains(&index) => {
                    self.go_to_gates(index, way, within);
                }
                Goal::Gates(index, ..) => {
                    self.waiting.entry(index).or_default().push(goal);
                    self.go_through(self.dispatches[index].end, Some(index));
                }
            }
        }
        false
    }

    fn go_to_predecessors(&mut self, block: Block, within: Within) {
        for edge in self.function.incoming(block) {
            let source = self.function.source(edge);
            match self.dispatch_at.get(&source) {
                Some(&index) => {
                    let position = edge.index - self.function.outgoing(source)[0].index;
                    let way = self.dispatches[index].ways[position as usize];
                    self.pursue(Goal::Gates(index, way, within));
                }
                None => self.go_through(source, within),
            }
        }
    }

    fn go_to_gates(&mut self, index: usize, way: Option<Exit>, within: Within) {
        for (block, entrance) in self.dispatches[index].gates_for(way) {
            match entrance {
                Entrance::For(_) => self.go_through(block, within),
                Entrance::Onward(inner) => self.pursue(Goal::Gates(inner, way, within)),
            }
        }
    }

    fn go_through(&mut self, block: Block, within: Within) {
        if (self.is_clear)(block) {
            self.pursue(Goal::Block(block, within));
        }
    }

    fn pursue(&mut self, goal: Goal) {
        if self.seen.insert(goal) {
            self.goals.push(goal);
        }
    }
}
