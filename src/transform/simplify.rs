//! Folding a finished function, and clearing away what that leaves.

use crate::edit::Editor;
use crate::entity::EntitySet;
use crate::types::Fold;
use crate::{Builder, Dialect, Edge, Error, Function, Kind, passes};

/// [Folds](Fold) ops, shares equal pure ones, and decides branches on constants. Then removes dead
/// code and needless phis, and merges each block into a jump that is its only way in.
///
/// It makes one pass, in near-linear time, and assumes nothing of what comes round a loop. So a
/// second may find more. Blocks that a merge names stay, unless the builder has
/// [merges off](Builder::set_merges).
///
/// ```
/// use sealant::basic::{Basic, Op, Type};
/// use sealant::{Builder, transform};
///
/// // return 1 < 2 ? x * 1 : 2
/// let mut b = Builder::new(Basic, "f");
/// let (x, one, two) = (b.param("x", Type::Int), b.op(Op::Int(1), []), b.op(Op::Int(2), []));
/// let is_less = b.op(Op::Lt, [one, two]);
/// let choice = b.begin_conditional(is_less, Type::Int);
/// let product = b.op(Op::Mul, [x, one]);
/// b.begin_otherwise(&choice, product);
/// let result = b.end_conditional(choice, two);
/// b.ret([result]);
/// let mut function = b.finish()?;
///
/// transform::simplify(&mut b, &mut function)?;
/// assert_eq!(function.to_string(), "function @f(%x.0: int) -> int {\nentry.0:\n    return %x.0\n}");
/// # Ok::<(), sealant::Error>(())
/// ```
#[track_caller]
pub fn simplify<D: Fold>(b: &mut Builder<D>, function: &mut Function<D>) -> Result<(), Error> {
    let was_folding = b.is_folding();
    b.set_folding(true);
    b.rebuild(&*function, |_, _| {});
    let folded = b.finish();
    b.set_folding(was_folding);

    let mut folded = folded?;
    let mut editor = Editor::new(&mut folded)?;
    passes::remove_dead_instructions(&mut editor)?;
    merge_chains(&mut editor)?;
    drop(editor);
    b.recycle(core::mem::replace(function, folded));
    Ok(())
}

#[track_caller]
fn merge_chains<D: Dialect>(editor: &mut Editor<'_, D>) -> Result<(), Error> {
    let mut declared = EntitySet::new();
    for merge in editor.blocks().filter_map(|block| editor.merge(block)) {
        declared.extend([merge.block].into_iter().chain(merge.continue_target));
    }
    for head in editor.reverse_postorder() {
        while editor.contains(head)
            && editor.merge(head).is_none()
            && let [edge] = *editor.outgoing(head)
            && let Some(Kind::Jump) = editor.terminator(head).map(|it| editor.kind(it))
            && let tail = editor.target(edge)
            && editor.incoming(tail).nth(1).is_none()
            && !declared.contains(tail)
            && keeps_types(editor, edge)
            && (editor.merge(tail)).is_none_or(|it| it.continue_target.is_none())
        {
            editor.merge_blocks(edge)?;
        }
    }
    Ok(())
}

/// An op that takes a parameter's type need not take every type that is assignable to that.
fn keeps_types<D: Dialect>(function: &Function<D>, edge: Edge) -> bool {
    let mut pairs = (function.args(edge).iter()).zip(function.params(function.target(edge)));
    pairs.all(|(&arg, &param)| function.ty(arg) == function.ty(param))
}
