//! Removing the blocks that no path from the entry reaches.

use alloc::vec::Vec;

use crate::edit::Editor;
use crate::entity::EntitySet;
use crate::ir::Stub;
use crate::{Block, Dialect, Error, Inst, Value};

/// Deletes the unreachable blocks.
///
/// One that a reachable header declares is emptied instead, as [`finish`](crate::Builder::finish)
/// does: a merge ends in `unreachable`, and a continue target jumps to its header.
///
/// Returns the number of blocks deleted. See the [module](super) for an example.
#[track_caller]
pub fn remove_unreachable_blocks<D: Dialect>(editor: &mut Editor<'_, D>) -> Result<usize, Error> {
    let mut kept = EntitySet::new();
    kept.extend(editor.reverse_postorder());
    let stubs = editor.stubs(|block| kept.contains(block));
    kept.extend(stubs.iter().map(|stub| stub.block));
    let deleted: Vec<Block> = editor.blocks().filter(|&it| !kept.contains(it)).collect();
    editor.transaction(|editor| {
        stubs.into_iter().try_for_each(|stub| empty(editor, stub))?;
        editor.delete_blocks(&deleted)?;
        Ok(deleted.len())
    })
}

fn empty<D: Dialect>(editor: &mut Editor<'_, D>, stub: Stub) -> Result<(), Error> {
    let block = stub.block;
    let insts: Vec<Inst> = editor.insts(block).rev().skip(1).collect();
    insts.into_iter().try_for_each(|inst| editor.delete(inst))?;
    let params = editor.params(block).to_vec();
    editor.remove_params(params)?;
    editor.set_merge(block, None)?;
    let Some(header) = stub.jumps_to else {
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
