//! Removing the instructions and phis that no effect depends on.

use crate::analysis::DeadCode;
use crate::edit::Editor;
use crate::{Dialect, Error};

/// Removes the [pure](Dialect::is_pure) and [removable](Dialect::is_removable) ops, assertions and
/// phis that nothing else depends on, even if they use each other in a cycle.
///
/// Returns the number of instructions and phis removed. See the [module](super) for an example.
#[track_caller]
pub fn remove_dead_instructions<D: Dialect>(editor: &mut Editor<'_, D>) -> Result<usize, Error> {
    let DeadCode { insts, phis, .. } = editor.dead_code();
    editor.transaction(|editor| {
        editor.remove_params(&phis)?;
        insts.iter().try_for_each(|&inst| editor.delete(inst))?;
        Ok(insts.len() + phis.len())
    })
}
