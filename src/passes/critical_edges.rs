//! Giving every edge a place for code of its own.

use alloc::vec::Vec;

use super::structure::Roles;
use crate::edit::{At, Editor};
use crate::{Block, Dialect, Edge, Error, Function, Kind, Merge};

/// Splits each edge that has a sibling both where it leaves and where it enters.
///
/// A function that declares a merge and passes [`verify_structured`](Function::verify_structured)
/// still passes afterwards. So a conditional break becomes a selection, and these edges stay:
///
/// - those of a latch that branches, as in a do-while;
/// - those from a switch to a case that several keys share, or that another case falls into;
/// - those of a branch without a merge of its own, if it has equal targets or no break among them.
///
/// To split them too, drop the declarations first with [`Editor::set_merge`].
///
/// Returns the number of new blocks. See the [module](super) for an example.
#[track_caller]
pub fn split_critical_edges<D: Dialect>(editor: &mut Editor<'_, D>) -> Result<usize, Error> {
    let forks = editor.blocks().map(|it| editor.outgoing(it));
    let edges = forks.filter(|it| it.len() > 1).flatten().copied();
    let critical: Vec<Edge> = edges.filter(|&it| enters_join(editor, it)).collect();
    if critical.is_empty() {
        return Ok(0);
    }
    let Some(roles) = Roles::if_structured(editor) else {
        for &edge in &critical {
            editor.split_edge(edge)?;
        }
        return Ok(critical.len());
    };
    let forks = critical.chunk_by(|&a, &b| editor.source(a) == editor.source(b));
    let plans: Vec<Plan> = forks.map(|it| Plan::new(editor, &roles, it)).collect();
    let mut count = 0;
    for plan in plans {
        count += plan.carry_out(editor)?;
    }
    Ok(count)
}

fn enters_join<D: Dialect>(function: &Function<D>, edge: Edge) -> bool {
    function.incoming(function.target(edge)).nth(1).is_some()
}

/// What becomes of one block's critical edges in structured code.
enum Plan {
    Split(Vec<Edge>),
    /// A branch needs a merge once it no longer leads straight to a break's target.
    MakeSelection {
        exit: Edge,
        onward: Edge,
        /// Whether the merge must be a new block on the onward edge.
        splits_onward: bool,
    },
}

impl Plan {
    fn new<D: Dialect>(function: &Function<D>, roles: &Roles, critical: &[Edge]) -> Self {
        let block = function.source(critical[0]);
        let merge = function.merge(block);
        let mut edges = critical.to_vec();
        if !roles.is_reachable(block) {
            return Self::Split(edges);
        }
        let ending = function.terminator(block).map(|it| function.kind(it));
        let (Some(Kind::Branch), &[first, second]) = (ending, function.outgoing(block)) else {
            edges.retain(|&it| Some(function.target(it)) == merge.map(|it| it.block));
            return Self::Split(edges);
        };
        let (a, b) = (function.target(first), function.target(second));
        let is_selection = merge.is_some_and(|it| it.continue_target.is_none());
        if a == b || is_latch(function, a, b) || is_latch(function, b, a) {
            // Splitting a back edge would give its loop another latch, so these edges stay. Equal
            // targets are split only if they are a selection's merge, which no back edge can enter.
            edges.retain(|_| is_selection && merge.is_some_and(|it| it.block == a && a == b));
            return Self::Split(edges);
        }
        let stays_declared =
            |edge| roles.is_declared(function.target(edge)) && !critical.contains(&edge);
        if is_selection || stays_declared(first) || stays_declared(second) {
            return Self::Split(edges);
        }
        for (exit, onward) in [(first, second), (second, first)] {
            if roles.is_break_target(function.target(exit)) {
                let splits_onward =
                    critical.contains(&onward) || roles.is_named(function.target(onward));
                return Self::MakeSelection { exit, onward, splits_onward };
            }
        }
        Self::Split(Vec::new())
    }

    #[track_caller]
    fn carry_out<D: Dialect>(self, editor: &mut Editor<'_, D>) -> Result<usize, Error> {
        match self {
            Self::Split(edges) => {
                for &edge in &edges {
                    editor.split_edge(edge)?;
                }
                Ok(edges.len())
            }
            Self::MakeSelection { exit, onward, splits_onward } => {
                let heads_loop = editor.merge(editor.source(exit)).is_some();
                if heads_loop {
                    editor.split_block(At::End(editor.source(exit)))?;
                }
                editor.split_edge(exit)?;
                let merge = Merge {
                    block: if splits_onward {
                        editor.split_edge(onward)?
                    } else {
                        editor.target(onward)
                    },
                    continue_target: None,
                };
                editor.set_merge(editor.source(exit), Some(merge))?;
                Ok(1 + usize::from(heads_loop) + usize::from(splits_onward))
            }
        }
    }
}

/// Whether a branch to both blocks ends a loop. Nothing outside a loop may lead to its merge.
fn is_latch<D: Dialect>(function: &Function<D>, header: Block, merge: Block) -> bool {
    let declared = function.merge(header);
    declared.is_some_and(|it| it.block == merge && it.continue_target.is_some())
}
