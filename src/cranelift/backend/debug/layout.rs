//! Keeps the blocks of a function with labels in Cranelift's own order.
//!
//! Cranelift moves cold blocks to the end after it has placed the labels. It gives no location in
//! them, or else that of the last block before them. Handlers and throws are cold, and are where a
//! debugger is wanted most.

use alloc::vec::Vec;
use core::mem;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{Function, InstBuilder, InstructionData, Layout, types};

pub(super) fn make_all_blocks_hot(func: &mut Function) {
    // A layout has no call that takes the mark off a block.
    let old = mem::replace(&mut func.layout, Layout::new());
    for block in old.blocks() {
        func.layout.append_block(block);
        old.block_insts(block).for_each(|inst| func.layout.append_inst(inst, block));
    }

    // A block that ends in a trap counts as cold, so it traps one instruction earlier.
    let mut endless = None;
    let ends: Vec<_> = old.blocks().filter_map(|block| old.last_inst(block)).collect();
    for end in ends {
        if let InstructionData::Trap { code, .. } = func.dfg.insts[end] {
            let endless = *endless.get_or_insert_with(|| func.dfg.make_block());
            let mut at = FuncCursor::new(func).at_inst(end);
            at.use_srcloc(end);
            let zero = at.ins().iconst(types::I32, 0);
            at.ins().trapz(zero, code);
            at.ins().jump(endless, &[]);
            at.remove_inst();
        }
    }
    if let Some(endless) = endless {
        func.layout.append_block(endless);
        FuncCursor::new(func).at_bottom(endless).ins().jump(endless, &[]);
    }
}
