//! Removing the phis that can yield only one value.

use alloc::vec::Vec;

use super::origins::Origins;
use crate::edit::Editor;
use crate::{Dialect, Error, ErrorKind, Value};

/// Replaces each phi, or cycle of phis, that only one value flows into by that value.
///
/// Unreachable blocks and their edges do not count. A phi stays if it receives a terminator's
/// result, which has no other way in, or if its uses need its own type.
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
    let (mut origins, mut removed) = (Origins::new(editor, |_, _, _| true), Vec::new());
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
