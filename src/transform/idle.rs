//! Removing the constructs of a structured function that no longer do anything.
//!
//! A construct is *dead* if nothing that is needed depends on it, and then its header jumps to its
//! merge. It is *straight* if it has one way through and nothing breaks from it, and then its code
//! stays and its declaration goes.

use alloc::vec::Vec;

use super::needs::Needs;
use super::outline::{Outline, is_switch, only_way};
use crate::edit::Editor;
use crate::types::Fold;
use crate::{Block, Dialect, Edge, Error, Function, Inst, Merge, Value, passes};

/// The changes that remove a function's idle constructs.
pub(super) struct Idle {
    /// The headers of the outermost dead constructs, and the latches of the loops among them, each
    /// with the merge to which it will jump.
    dead: Vec<(Block, Block)>,
    /// The instructions inside those, apart from terminators.
    dead_insts: Vec<Inst>,
    /// The headers of straight constructs.
    straight: Vec<Block>,
    /// The selections that take over the merge of the switch around them.
    heirs: Vec<(Block, Merge)>,
    /// The edges that are sure to be taken by the forks in those.
    sure_edges: Vec<Edge>,
}

impl Idle {
    pub(super) fn find<D: Fold>(function: &Function<D>, outline: &Outline) -> Self {
        let needs = Needs::find(function, outline);
        let mut idle = Self {
            dead: Vec::new(),
            dead_insts: Vec::new(),
            straight: Vec::new(),
            heirs: Vec::new(),
            sure_edges: Vec::new(),
        };
        for &block in &outline.blocks {
            if outline.outer[block].is_some_and(|it| !needs.construct(it)) {
                idle.dead_insts.extend(function.insts(block).rev().skip(1));
            } else if let Some(merge) = function.merge(block) {
                if !needs.construct(block) {
                    // The latch goes first, so that the header's jump is seen to skip the whole body.
                    let latch = outline.latches[block].filter(|&it| it != block);
                    idle.dead.extend(latch.into_iter().chain([block]).map(|it| (it, merge.block)));
                } else if let Some(edges) = sure_edges(function, outline, block) {
                    idle.straight.push(block);
                    idle.sure_edges.extend(edges);
                } else if let Some((edge, heir)) = heir(function, outline, block) {
                    idle.straight.push(block);
                    idle.sure_edges.push(edge);
                    idle.heirs.push((heir, merge));
                }
            }
        }
        idle
    }

    /// Dead instructions may be left with uses of deleted values, so this needs a transaction in
    /// which they are removed next.
    #[track_caller]
    pub(super) fn remove<D: Dialect>(self, editor: &mut Editor<'_, D>) -> Result<(), Error> {
        if self.dead.is_empty() && self.straight.is_empty() {
            return Ok(());
        }
        // When a jump skips empty blocks, the editor knows that the variables which they assign are
        // no longer where they were.
        for inst in self.dead_insts {
            editor.delete(inst)?;
        }
        for (block, merge) in self.dead {
            let types: Vec<_> = editor.params(merge).iter().map(|&it| editor.ty(it)).collect();
            let args: Vec<Value> = types.into_iter().map(|ty| editor.undefined(ty)).collect();
            editor.set_merge(block, None)?;
            editor.set_jump(block, merge.with(&args))?;
        }
        for header in self.straight {
            editor.set_merge(header, None)?;
        }
        for (heir, merge) in self.heirs {
            editor.set_merge(heir, Some(merge))?;
        }
        for edge in self.sure_edges {
            let (target, args) = (editor.target(edge), editor.args(edge).to_vec());
            editor.set_jump(editor.source(edge), target.with(&args))?;
        }
        passes::remove_unreachable_blocks(editor).map(drop)
    }
}

/// If the construct of `header` is straight, the edge that each of its forks is sure to take.
fn sure_edges<D: Fold>(
    function: &Function<D>,
    outline: &Outline,
    header: Block,
) -> Option<Vec<Edge>> {
    if outline.repeating.contains(header) {
        return None;
    }
    let is_own_fork = |block| block == header || Some(block) == outline.latches[header];
    let choosers = outline.choosers[header].iter();
    choosers.map(|&it| only_way(function, it).filter(|_| is_own_fork(it))).collect()
}

/// If `header` has one way on, and all that breaks from it are the arms of one selection, that edge
/// and that selection. The selection can merge where the switch did, as in `if (c) return; rest`,
/// which becomes `if (c) {} else rest`.
fn heir<D: Fold>(
    function: &Function<D>,
    outline: &Outline,
    header: Block,
) -> Option<(Edge, Block)> {
    let edge = only_way(function, header).filter(|_| is_switch(function, header))?;
    let innermost = |block| outline.innermost[block];
    let mut breakers = outline.choosers[header].iter().filter(|&&it| it != header);
    let selection = innermost(*breakers.next()?).filter(|&it| outline.outer[it] == Some(header))?;
    let merge = function.merge(selection).filter(|it| it.continue_target.is_none())?;
    // The old merge becomes an ordinary block, to which no other branch may lead.
    let mut sources =
        function.predecessors(merge.block).filter(|&it| outline.is_reachable.contains(it));
    let is_plain = |source| source == selection || function.outgoing(source).len() == 1;
    let may_move = sources.next().is_none_or(is_plain) && sources.next().is_none();
    let chooses = !is_switch(function, selection) && only_way(function, selection).is_none();
    (may_move && chooses && breakers.all(|&it| innermost(it) == Some(selection)))
        .then_some((edge, selection))
}
