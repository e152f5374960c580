//! Merging each block into a jump that is its only way in, and skipping empty arms.

use super::outline::Outline;
use crate::edit::Editor;
use crate::entity::EntitySet;
use crate::{Block, Dialect, Edge, Error, Function, Kind, Merge};

/// Takes an outline if the function is structured. Constructs may have been removed since.
#[track_caller]
pub(super) fn merge_chains<D: Dialect>(
    editor: &mut Editor<'_, D>,
    outline: Option<&Outline>,
) -> Result<(), Error> {
    let mut declared = EntitySet::new();
    for merge in editor.blocks().filter_map(|block| editor.merge(block)) {
        declared.extend([merge.block].into_iter().chain(merge.continue_target));
    }
    for &block in outline.iter().flat_map(|it| &it.blocks) {
        if editor.contains(block) && matches!(ending(editor, block), Some(Kind::Branch)) {
            skip_empty_arms(editor, block, &declared)?;
            if let Some(merge) = needless_merge(editor, block, &declared) {
                editor.set_merge(block, None)?;
                declared.remove(merge);
            }
        }
    }
    for head in editor.reverse_postorder() {
        while let Some(jump) = mergeable_jump(editor, head) {
            if declared.contains(editor.target(jump)) {
                let continued =
                    outline.and_then(|it| loop_to_continue(editor, it, jump, &declared));
                let Some((header, merge)) = continued else { break };
                editor.set_merge(header, Some(Merge { continue_target: Some(head), ..merge }))?;
                declared.insert(head);
            }
            editor.merge_blocks(jump)?;
        }
    }
    Ok(())
}

/// If `jump` leads to a continue target whose role its source can take over, that loop's header and
/// what it declares.
fn loop_to_continue<D: Dialect>(
    function: &Function<D>,
    outline: &Outline,
    jump: Edge,
    declared: &EntitySet<Block>,
) -> Option<(Block, Merge)> {
    let (head, tail) = (function.source(jump), function.target(jump));
    let header = outline.innermost[head]
        .filter(|&it| outline.in_loop_bodies.contains(head) && function.contains(it))?;
    let merge = function.merge(header).filter(|it| it.continue_target == Some(tail))?;
    let can_continue = if head == header {
        function.successors(tail).any(|it| it == header)
    } else {
        !declared.contains(head) && !has_call(function, head)
    };
    can_continue.then_some((header, merge))
}

/// If the branch that ends `block` leads to a block that only jumps to a merge or a continue target,
/// leads it straight there.
#[track_caller]
fn skip_empty_arms<D: Dialect>(
    editor: &mut Editor<'_, D>,
    block: Block,
    declared: &EntitySet<Block>,
) -> Result<(), Error> {
    for position in 0..2 {
        let edges = editor.outgoing(block);
        let (edge, other) = (edges[position], editor.target(edges[1 - position]));
        let arm = editor.target(edge);
        let is_empty = editor.params(arm).is_empty() && editor.insts(arm).nth(1).is_none();
        if is_empty
            && !declared.contains(arm)
            && editor.merge(arm).is_none()
            && editor.incoming(arm).nth(1).is_none()
            && let Some(Kind::Jump) = ending(editor, arm)
            && let jump = editor.outgoing(arm)[0]
            && let target = editor.target(jump)
            && target != other
            && ends_construct(editor, target, declared)
        {
            let args = editor.args(jump).to_vec();
            editor.redirect_edge(edge, target.with(&args))?;
            editor.delete_blocks([arm])?;
        }
    }
    Ok(())
}

/// The merge of the selection at `header`, if that is only a conditional break or continue. Such a
/// branch needs no merge.
fn needless_merge<D: Dialect>(
    function: &Function<D>,
    header: Block,
    declared: &EntitySet<Block>,
) -> Option<Block> {
    let merge = function.merge(header).filter(|it| it.continue_target.is_none())?.block;
    let mut targets = function.successors(header);
    let only_leaves = targets.clone().filter(|&it| it == merge).count() == 1;
    (only_leaves && targets.all(|it| ends_construct(function, it, declared))).then_some(merge)
}

/// Whether an edge to `block` leaves a construct. One to a loop's header might enter or repeat that.
fn ends_construct<D: Dialect>(
    function: &Function<D>,
    block: Block,
    declared: &EntitySet<Block>,
) -> bool {
    declared.contains(block) && function.merge(block).is_none_or(|it| it.continue_target.is_none())
}

fn ending<D: Dialect>(function: &Function<D>, block: Block) -> Option<Kind<'_, D>> {
    function.terminator(block).map(|it| function.kind(it))
}

/// The jump that ends `head`, if it is the only edge into a block that `head` can take in.
fn mergeable_jump<D: Dialect>(function: &Function<D>, head: Block) -> Option<Edge> {
    if !function.contains(head) || !matches!(ending(function, head), Some(Kind::Jump)) {
        return None;
    }
    let jump = function.outgoing(head)[0];
    let tail = function.target(jump);
    let declarations_fit = match (function.merge(head), function.merge(tail)) {
        (None, merge) => merge.is_none_or(|it| it.continue_target.is_none()),
        // A loop's header can declare nothing else, and must end in a jump or a branch.
        (Some(_), merge) => {
            merge.is_none() && matches!(ending(function, tail), Some(Kind::Jump | Kind::Branch))
        }
    };
    let is_only_way_in = function.incoming(tail).nth(1).is_none();
    (declarations_fit && is_only_way_in && keeps_types(function, jump)).then_some(jump)
}

/// A call stays out of a continue construct, where `inline` might have to leave it.
fn has_call<D: Dialect>(function: &Function<D>, block: Block) -> bool {
    function.insts(block).any(|it| matches!(function.kind(it), Kind::Call(_)))
}

/// An op that takes a parameter's type need not take every type that is assignable to that.
fn keeps_types<D: Dialect>(function: &Function<D>, edge: Edge) -> bool {
    let mut pairs = (function.args(edge).iter()).zip(function.params(function.target(edge)));
    pairs.all(|(&arg, &param)| function.ty(arg) == function.ty(param))
}
