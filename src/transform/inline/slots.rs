//! Moving a callee's stack slots to the entry of its caller.
//!
//! A slot in the callee's entry is made once for each frame. Left at the place of the call, it would
//! be made on every turn of a loop, and a target with `alloca` would grow its stack each time.

use alloc::vec::Vec;

use crate::entity::EntitySet;
use crate::{Builder, Dialect, Function, Inst, Kind, StackSlot, Value};

/// What the dialect says of the slot that `inst` makes, if it makes one that can be reused.
pub(super) fn slot<D: Dialect>(function: &Function<D>, inst: Inst) -> Option<StackSlot<D::Op>> {
    let Kind::Op(op) = function.kind(inst) else { return None };
    if function.is_terminator(inst) || function.results(inst).len() != 1 {
        return None;
    }
    let types: Vec<_> = function.operands(inst).iter().map(|&it| function.ty(it)).collect();
    let slot = function.dialect().stack_slot(op, &types)?;
    // Without a reset, nothing would put the operands in the slot.
    (!slot.make.is_empty() && (slot.reset.is_some() || types.is_empty())).then_some(slot)
}

/// Makes `slot` in the entry, and resets it here to hold `operands`. Returns its address.
#[track_caller]
pub(super) fn hoist<D: Dialect>(
    b: &mut Builder<D>,
    slot: StackSlot<D::Op>,
    operands: &[Value],
) -> Option<Value> {
    let mut address = None;
    for op in slot.make {
        address = Some(b.entry_op(op, address.as_slice()));
    }
    if let Some(reset) = slot.reset {
        b.emit(reset, [address.as_slice(), operands].concat());
    }
    address
}

/// The values of `function` that something may still hold after it has returned.
///
/// `call_keeps` says whether a callee may hold on to the argument at a position.
pub(super) fn kept_values<D: Dialect>(
    function: &Function<D>,
    op_keeps: fn(&D::Op, usize) -> bool,
    call_keeps: &dyn Fn(&str, usize) -> bool,
) -> EntitySet<Value> {
    let mut kept = EntitySet::new();
    for block in function.blocks() {
        for inst in function.insts(block) {
            let keeps = |position| match function.kind(inst) {
                Kind::Op(op) => op_keeps(op, position),
                Kind::Call(name) => call_keeps(name, position),
                _ => true,
            };
            let operands = function.operands(inst).iter().enumerate();
            kept.extend(operands.filter(|it| keeps(it.0)).map(|it| *it.1));
        }
        kept.extend(function.outgoing(block).iter().flat_map(|&it| function.args(it)).copied());
    }
    kept
}
