//! The calls that cannot be inlined without breaking a caller's structure.

use alloc::vec::Vec;

use crate::entity::EntitySet;
use crate::transform::declares_merge;
use crate::{Block, Builder, ConstructKind, Constructs, Dialect, Function, Kind};

/// Where in a structured caller the copy of a callee may stand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fit {
    Anywhere,
    /// It may end the run, and every path through a continue construct must reach the back edge.
    OutsideContinueConstructs,
    /// It returns from a loop, in a dialect that has no flag for that.
    Nowhere,
    /// It is not structured itself.
    Unstructured,
}

impl Fit {
    pub(super) fn of<D: Dialect>(callee: &Function<D>, has_flag: bool) -> Self {
        let Ok(constructs) = callee.constructs() else {
            return Self::Unstructured;
        };
        let in_loops = blocks_inside(&constructs, ConstructKind::Loop);
        let mut fit = Self::Anywhere;
        for block in callee.reverse_postorder() {
            match callee.terminator(block).map(|it| callee.kind(it)) {
                Some(Kind::Return) if !has_flag && in_loops.contains(block) => {
                    return Self::Nowhere;
                }
                Some(Kind::Return | Kind::Jump | Kind::Branch | Kind::Switch) => {}
                _ => fit = Self::OutsideContinueConstructs,
            }
        }
        fit
    }
}

/// Whether `b` can make the flag that passes a return on from a loop. That takes the selectors for
/// 0 and 1, and a type that holds both.
pub(super) fn has_flag<D: Dialect>(b: &Builder<D>) -> bool {
    let dialect = b.dialect();
    let [no, yes] = [0, 1].map(|key| {
        let mut types = Vec::new();
        dialect.check(&dialect.selector(key)?, &[], &mut types).ok()?;
        types.pop().filter(|_| types.is_empty())
    });
    no.zip(yes).is_some_and(|(no, yes)| {
        b.is_inference_enabled() || yes == no || dialect.assignable(yes, no)
    })
}

/// What the constructs of a structured caller ask of its callees.
pub(super) struct Demands {
    declares_merge: bool,
    in_continue_constructs: EntitySet<Block>,
}

impl Demands {
    pub(super) fn of<D: Dialect>(caller: &Function<D>) -> Option<Self> {
        let constructs = caller.constructs().ok()?;
        Some(Self {
            declares_merge: declares_merge(caller),
            in_continue_constructs: blocks_inside(&constructs, ConstructKind::Continue),
        })
    }

    pub(super) fn allow(&self, block: Block, callee: Fit) -> bool {
        match callee {
            Fit::Anywhere => true,
            Fit::OutsideContinueConstructs => !self.in_continue_constructs.contains(block),
            Fit::Nowhere => false,
            // Straight code keeps to the rules, but nothing says that it is meant to.
            Fit::Unstructured => !self.declares_merge,
        }
    }
}

/// The blocks that a construct of this kind holds, at any depth.
///
/// In the order, a loop's blocks and those of its continue construct run on until its merge. So this
/// need not ask for all the constructs around each block, which would be quadratic in a deep nest.
fn blocks_inside(constructs: &Constructs<'_>, kind: ConstructKind) -> EntitySet<Block> {
    let (mut inside, mut end) = (EntitySet::new(), None);
    for &block in constructs.order() {
        if end.is_none_or(|it| it == block) {
            let mut begun = constructs.around(block).take_while(|it| it.first == block);
            end = begun.find(|it| it.kind == kind).map(|it| it.merge);
        }
        inside.extend(end.map(|_| block));
    }
    inside
}
