//! Removing the blocks that no path from the entry reaches.

use alloc::vec::Vec;

use crate::edit::Editor;
use crate::entity::SecondaryMap;
use crate::{Block, Dialect, Error, Function, Inst, Value};

/// Deletes the unreachable blocks.
///
/// One that a reachable header declares is emptied instead, as [`finish`](crate::Builder::finish)
/// does: a merge ends in `unreachable`, and a continue target jumps to its header.
///
/// Returns the number of blocks deleted. See the [module](super) for an example.
#[track_caller]
pub fn remove_unreachable_blocks<D: Dialect>(editor: &mut Editor<'_, D>) -> Result<usize, Error> {
    let (fates, mut deleted) = (fates(editor), Vec::new());
    editor.transaction(|editor| {
        for block in editor.blocks().collect::<Vec<_>>() {
            match fates[block] {
                Fate::Kept => {}
                Fate::Deleted => deleted.push(block),
                Fate::Emptied { header } => empty(editor, block, header)?,
            }
        }
        editor.delete_blocks(&deleted)?;
        Ok(deleted.len())
    })
}

#[derive(Clone, Copy, Default)]
enum Fate {
    Kept,
    /// A continue target has a header to jump to.
    Emptied {
        header: Option<Block>,
    },
    #[default]
    Deleted,
}

fn fates<D: Dialect>(function: &Function<D>) -> SecondaryMap<Block, Fate> {
    let (mut fates, reachable) = (SecondaryMap::new(), function.reverse_postorder());
    for &header in &reachable {
        if let Some(merge) = function.merge(header) {
            fates[merge.block] = Fate::Emptied { header: None };
        }
    }
    for &header in &reachable {
        if let Some(target) = function.merge(header).and_then(|it| it.continue_target) {
            let header = Some(header).filter(|&it| it != function.entry());
            fates[target] = Fate::Emptied { header };
        }
    }
    reachable
        .into_iter()
        .for_each(|block| fates[block] = Fate::Kept);
    fates
}

fn empty<D: Dialect>(
    editor: &mut Editor<'_, D>,
    block: Block,
    header: Option<Block>,
) -> Result<(), Error> {
    let insts: Vec<Inst> = editor.insts(block).rev().skip(1).collect();
    insts.into_iter().try_for_each(|inst| editor.delete(inst))?;
    let params = editor.params(block).to_vec();
    editor.remove_params(params)?;
    editor.set_merge(block, None)?;
    let Some(header) = header else {
        return editor.set_unreachable(block);
    };
    let types: Vec<D::Type> = editor
        .params(header)
        .iter()
        .map(|&it| editor.ty(it))
        .collect();
    let args: Vec<Value> = types.into_iter().map(|ty| editor.undefined(ty)).collect();
    editor.set_jump(block, header.with(&args))
}
