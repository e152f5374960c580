//! One step backwards through a function that has `finally` clauses.
//!
//! A run leaves a `finally`'s code by the way that goes with the gate that it came in by. Both
//! searches that respect this take their steps here: [the one](super::paths) that decides whether a
//! read is undefined, and [the one](super::witness) that shows a path. So they cannot disagree.

use alloc::vec::Vec;

use hashbrown::HashMap;

use super::Exit;
use crate::draft::Incoming;
use crate::ir::Block;
use crate::ir::error::BranchTaken;

/// The ways into and out of one `finally`'s code.
#[derive(Clone)]
pub(in crate::builder::control) struct Dispatch {
    pub(in crate::builder::control) start: Block,
    pub(in crate::builder::control) end: Block,
    /// Each gate, with whether an exit through it goes onward. They are sorted by their exits,
    /// and so those from inner clauses come first.
    pub(super) gates: Vec<(Block, Entrance, bool)>,
    /// What each edge of `end` is for, with `None` for the way onward.
    pub(in crate::builder::control) ways: Vec<Option<Exit>>,
}

#[derive(Clone, Copy)]
pub(super) enum Entrance {
    For(Exit),
    /// The way onward from the dispatch with this index.
    Onward(usize),
}

impl Dispatch {
    /// The gates by which control may have come in, if it leaves by `way`.
    fn gates_for(&self, way: Option<Exit>) -> impl Iterator<Item = (Block, Entrance)> {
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

/// Where a search stands.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::builder::control) enum Point {
    /// The top of a block.
    Block(Block),
    /// The top of a dispatch's cleanup code, for control that is going to leave by this way.
    Cleanup(usize, Option<Exit>),
}

/// What lies between one point and the next.
#[derive(Clone, Copy)]
pub(in crate::builder::control) enum Leg {
    /// A block, and the choice at its end.
    Block(Block, Option<BranchTaken>),
    /// A dispatch's cleanup code, and then the gate of the next clause out, if the way leads there.
    Cleanup(usize, Option<Block>),
}

/// A function's dispatches, inner ones first.
pub(in crate::builder::control) struct Dispatches {
    pub(in crate::builder::control) all: Vec<Dispatch>,
    ending_in: HashMap<Block, usize>,
}

impl Dispatches {
    pub(in crate::builder::control) fn new(all: &[Dispatch]) -> Self {
        Self { all: all.to_vec(), ending_in: all.iter().map(|it| it.end).zip(0..).collect() }
    }

    /// Visits each point from which a run can come straight to `point`, with the leg between them.
    /// `incoming` gives the edges into a block.
    pub(in crate::builder::control) fn step_back<I: Iterator<Item = Incoming>>(
        &self,
        point: Point,
        incoming: impl FnOnce(Block) -> I,
        mut visit: impl FnMut(Leg, Point),
    ) {
        match point {
            Point::Block(block) => {
                for Incoming { source, position, branch } in incoming(block) {
                    match self.ending_in.get(&source) {
                        Some(&index) => visit(
                            Leg::Cleanup(index, None),
                            Point::Cleanup(index, self.all[index].ways[position]),
                        ),
                        None => visit(Leg::Block(source, branch), Point::Block(source)),
                    }
                }
            }
            Point::Cleanup(index, way) => {
                for (gate, entrance) in self.all[index].gates_for(way) {
                    match entrance {
                        Entrance::For(_) => visit(Leg::Block(gate, None), Point::Block(gate)),
                        Entrance::Onward(inner) => {
                            visit(Leg::Cleanup(inner, Some(gate)), Point::Cleanup(inner, way))
                        }
                    }
                }
            }
        }
    }
}
