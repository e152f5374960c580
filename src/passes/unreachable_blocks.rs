//! Removing the blocks that no path from the entry reaches.

use alloc::vec::Vec;

use crate::edit::Editor;
use crate::{Block, Dialect, Error, Inst, Stub, Value};

/// Deletes the unreachable blocks.
///
/// One that a reachable header declares is emptied instead, as [`finish`](crate::Builder::finish)
/// does: it becomes a [`Stub`].
///
/// Returns the number of blocks deleted. See the [module](super) for an example.
#[track_caller]
pub fn remove_unreachable_blocks<D: Dialect>(editor: &mut Editor<'_, D>) -> Result<usize, Error> {
    let mut kept = editor.reachable_blocks();
    if editor.blocks().all(|it| kept.contains(it)) {
        return Ok(0);
    }
    let stubs = editor.stubs(|block| kept.contains(block));
    kept.extend(stubs.iter().map(|stub| stub.block));
    let deleted: Vec<Block> = editor.blocks().filter(|&it| !kept.contains(it)).collect();
    editor.transaction(|editor| {
        for stub in stubs {
            empty(editor, stub.block)?;
            end_stub(editor, stub)?;
        }
        editor.delete_blocks(&deleted)?;
        Ok(deleted.len())
    })
}

/// Deletes the contents of `block`, and leaves only its terminator.
fn empty<D: Dialect>(editor: &mut Editor<'_, D>, block: Block) -> Result<(), Error> {
    let insts: Vec<Inst> = editor.insts(block).rev().skip(1).collect();
    insts.into_iter().try_for_each(|inst| editor.delete(inst))?;
    let params = editor.params(block).to_vec();
    editor.remove_params(params)
}

fn end_stub<D: Dialect>(editor: &mut Editor<'_, D>, stub: Stub) -> Result<(), Error> {
    editor.set_merge(stub.block, None)?;
    let Some(target) = stub.jumps_to else {
        return editor.set_unreachable(stub.block);
    };
    let mut args = editor.params(target).to_vec();
    for arg in &mut args {
        *arg = undefined_like(editor, *arg);
    }
    editor.set_jump(stub.block, target.with(&args))
}

fn undefined_like<D: Dialect>(editor: &mut Editor<'_, D>, value: Value) -> Value {
    let ty = editor.ty(value);
    editor.undefined(ty)
}
