//! Folding a finished function, and clearing away what that leaves.

use super::chains::merge_chains;
use super::idle::Idle;
use super::outline::Outline;
use crate::edit::Editor;
use crate::types::Fold;
use crate::{Builder, Error, Function, passes};

/// [Folds](Fold) ops, shares equal pure ones, and decides branches on constants. Then removes dead
/// code and needless phis, and merges each block into a jump that is its only way in.
///
/// In a [structured](Function::verify_structured) function it also removes each construct that does
/// nothing: one without an effect or a result, and one that has a single way through and no break.
/// A loop that may repeat stays, unless the dialect [assumes](Fold::assumes_loops_end) that it ends.
///
/// It makes one pass, in near-linear time, and assumes nothing of what comes round a loop. So a
/// second may find more. The merges of the constructs that remain stay too, unless the builder has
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
    let constructs = super::declares_merge(&folded).then(|| folded.constructs().ok()).flatten();
    let outline = constructs.map(|it| Outline::new(&folded, &it));
    let idle = outline.as_ref().map(|it| Idle::find(&folded, it));
    let mut editor = Editor::new(&mut folded)?;
    editor.transaction(|editor| {
        idle.map_or(Ok(()), |it| it.remove(editor))?;
        passes::remove_dead_instructions(editor)
    })?;
    merge_chains(&mut editor, outline.as_ref())?;
    drop(editor);
    b.recycle(core::mem::replace(function, folded));
    Ok(())
}
