//! Removing the phis that can yield only one value.

use alloc::vec::Vec;

use crate::edit::Editor;
use crate::{Dialect, Error, ErrorKind};

/// Replaces each phi, or cycle of phis, that only one value flows into by that value.
///
/// Those are the [redundant phis](crate::Function::redundant_phis). One stays all the same if its
/// uses need its own type.
///
/// Returns the number of phis removed. See the [module](super) for an example.
#[track_caller]
pub fn remove_redundant_phis<D: Dialect>(editor: &mut Editor<'_, D>) -> Result<usize, Error> {
    let redundant = editor.redundant_phis();
    if redundant.is_empty() {
        return Ok(0);
    }
    let mut removed = Vec::new();
    for (phi, origin) in redundant {
        match editor.replace_all_uses(phi, origin) {
            Ok(()) => removed.push(phi),
            Err(error)
                if matches!(error.kind(), ErrorKind::TypeMismatch | ErrorKind::InvalidOp) => {}
            Err(error) => return Err(error),
        }
    }
    editor.remove_params(&removed)?;
    Ok(removed.len())
}
