//! Removing the phis that can yield only one value.

use alloc::vec::Vec;

use super::origins::{Origins, passes_own_result};
use crate::edit::Editor;
use crate::{Dialect, Edge, Error, ErrorKind, Function, Kind, Label, Value};

/// Replaces each phi, or cycle of phis, that only one value flows into by that value.
///
/// Unreachable blocks and their edges do not count. A phi stays if it receives a terminator's
/// result that has no other way in, if a typed handler narrows an exception to it, or if its uses
/// need its own type.
///
/// Returns the number of phis removed. See the [module](super) for an example.
#[track_caller]
pub fn remove_redundant_phis<D: Dialect>(editor: &mut Editor<'_, D>) -> Result<usize, Error> {
    let mut phis: Vec<Value> = Vec::new();
    for block in editor.blocks().skip(1) {
        phis.extend_from_slice(editor.params(block));
    }
    if phis.is_empty() {
        return Ok(0);
    }
    let (mut origins, mut removed) = (Origins::new(editor, is_hidden), Vec::new());
    origins.settle(editor, &phis);
    for phi in phis.into_iter().filter(|&it| origins.of(it) != it) {
        match editor.replace_all_uses(phi, origins.of(phi)) {
            Ok(()) => removed.push(phi),
            Err(error)
                if matches!(error.kind(), ErrorKind::TypeMismatch | ErrorKind::InvalidOp) => {}
            Err(error) => return Err(error),
        }
    }
    editor.remove_params(&removed)?;
    Ok(removed.len())
}

fn is_hidden<D: Dialect>(function: &Function<D>, edge: Edge, position: usize) -> bool {
    let (dialect, target) = (function.dialect(), function.target(edge));
    if let Some(is_exception) = passes_own_result(function, edge, position) {
        return is_exception || function.incoming(target).nth(1).is_some();
    }
    let ty = function.ty(function.params(target)[position]);
    let takes_any = |any| any == ty || dialect.assignable(any, ty);
    let end = function.terminator(function.source(edge));
    let is_thrown = end.is_some_and(|it| {
        matches!(function.kind(it), Kind::Throw)
            && function.operands(it) == [function.args(edge)[position]]
    });
    is_thrown
        && matches!(function.label(edge), Label::Catch(_))
        && !dialect.exception_type().is_some_and(takes_any)
}
