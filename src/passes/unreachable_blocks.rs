//! Removing the blocks that no path from the entry reaches.

use alloc::vec::Vec;

use super::structure::dead_ways_to_latches;
use crate::edit::Editor;
use crate::{Block, Dialect, Error, Inst, Stub, Use, Value};

/// Deletes the unreachable blocks.
///
/// One that a reachable header declares is emptied instead, as [`finish`](crate::Builder::finish)
/// does: a merge ends in `unreachable`, and a continue target jumps to its header. In structured
/// code, one between a reachable continue target and its latch is emptied but keeps its edges.
///
/// Returns the number of blocks deleted. See the [module](super) for an example.
#[track_caller]
pub fn remove_unreachable_blocks<D: Dialect>(editor: &mut Editor<'_, D>) -> Result<usize, Error> {
    let mut kept = editor.reachable_blocks();
    if editor.blocks().all(|it| kept.contains(it)) {
        return Ok(0);
    }
    let mut stubs = editor.stubs(|block| kept.contains(block));
    let ways = dead_ways_to_latches(editor, &kept);
    kept.extend(ways.iter().copied());
    stubs.retain(|stub| kept.insert(stub.block));
    let deleted: Vec<Block> = editor.blocks().filter(|&it| !kept.contains(it)).collect();
    editor.transaction(|editor| {
        for block in ways {
            empty(editor, block)?;
            forget_uses(editor, block)?;
        }
        for stub in stubs {
            empty(editor, stub.block)?;
            end_stub(editor, stub)?;
        }
        editor.delete_blocks(&deleted)?;
        Ok(deleted.len())
    })
}

/// Leaves only the terminator.
fn empty<D: Dialect>(editor: &mut Editor<'_, D>, block: Block) -> Result<(), Error> {
    let insts: Vec<Inst> = editor.insts(block).rev().skip(1).collect();
    insts.into_iter().try_for_each(|inst| editor.delete(inst))?;
    let params = editor.params(block).to_vec();
    editor.remove_params(params)
}

fn forget_uses<D: Dialect>(editor: &mut Editor<'_, D>, block: Block) -> Result<(), Error> {
    let mut uses: Vec<(Use, Value)> = Vec::new();
    for inst in editor.insts(block) {
        let operands = editor.operands(inst).iter().enumerate();
        uses.extend(operands.map(|(at, &value)| (Use::Operand(inst, at), value)));
    }
    for &edge in editor.outgoing(block) {
        let args = editor.args(edge).iter().enumerate();
        uses.extend(args.map(|(at, &value)| (Use::Argument(edge, at), value)));
    }
    uses.into_iter().try_for_each(|(place, value)| {
        let undefined = undefined_like(editor, value);
        editor.set_use(place, undefined)
    })
}

fn end_stub<D: Dialect>(editor: &mut Editor<'_, D>, stub: Stub) -> Result<(), Error> {
    editor.set_merge(stub.block, None)?;
    let Some(header) = stub.jumps_to else {
        return editor.set_unreachable(stub.block);
    };
    let mut args = editor.params(header).to_vec();
    for arg in &mut args {
        *arg = undefined_like(editor, *arg);
    }
    editor.set_jump(stub.block, header.with(&args))
}

fn undefined_like<D: Dialect>(editor: &mut Editor<'_, D>, value: Value) -> Value {
    let ty = editor.ty(value);
    editor.undefined(ty)
}
