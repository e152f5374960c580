//! Giving every edge a place for code of its own.

use alloc::vec::Vec;

use crate::edit::Editor;
use crate::{Dialect, Edge, Error};

/// Splits each edge that has a sibling both where it leaves and where it enters.
///
/// Returns the number of new blocks. See the [module](super) for an example.
#[track_caller]
pub fn split_critical_edges<D: Dialect>(editor: &mut Editor<'_, D>) -> Result<usize, Error> {
    let forks = editor
        .blocks()
        .map(|it| editor.outgoing(it))
        .filter(|it| it.len() > 1);
    let enters_join = |&edge: &Edge| editor.incoming(editor.target(edge)).nth(1).is_some();
    let critical: Vec<Edge> = forks.flatten().copied().filter(enters_join).collect();
    for &edge in &critical {
        editor.split_edge(edge)?;
    }
    Ok(critical.len())
}
