//! Turning stack slots into variables: a store becomes a write, and a load a read.

use crate::entity::SecondaryMap;
use crate::{Builder, Dialect, Error, Function, Inst, Kind, Unwritten, Value};

/// A dialect with stack slots, for [`promote_slots`].
pub trait StackSlots: Dialect {
    /// What `op` does with a whole slot. Any other op that gets a slot's address keeps it in memory,
    /// so answer `None` for a volatile access.
    fn slot_op(&self, op: &Self::Op) -> Option<SlotOp>;

    /// Whether to [track](Builder::track) the variable that replaces the slot which `make` yields.
    /// It is declared with the name of that address and the span of that op. To name an address,
    /// write it to a variable of that name, which nothing need read.
    fn is_tracked(&self, _make: &Self::Op) -> bool {
        false
    }
}

/// What an op does with a stack slot. An op with other operands or results is not one of these.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum SlotOp {
    /// Yields the address of a new slot. That holds the operand if there is one, and else the
    /// undefined value.
    Make,
    /// Takes an address, and yields what the slot holds.
    Load,
    /// Takes an address, and then the value to put there.
    Store,
}

/// Keeps in SSA values each slot whose address is only loaded from and stored to, always with one
/// type. Returns how many there were.
///
/// So a front-end may give every variable a slot, without knowing whose address is taken. A slot
/// whose address was only held in a promoted one is promoted by the next call.
///
/// ```
/// use sealant::basic::{self, Basic, Datum::Int, Op, Type};
/// use sealant::{Builder, transform};
///
/// // int x = a; if (a < b) x = b; return x;
/// let mut b = Builder::new(Basic, "max");
/// let (first, second) = (b.param("a", Type::Int), b.param("b", Type::Int));
/// let slot = b.op(Op::Cell, [first]);
/// let is_less = b.op(Op::Lt, [first, second]);
/// let branch = b.begin_if(is_less);
/// b.emit(Op::Store, [slot, second]);
/// b.end_if(branch);
/// let result = b.op(Op::Load(Type::Int), [slot]);
/// b.ret([result]);
/// let mut function = b.finish()?;
///
/// assert_eq!(transform::promote_slots(&mut b, &mut function)?, 1);
/// assert_eq!(function.phi_count(), 1);
/// assert_eq!(basic::run(&function, &[Int(3), Int(5)])?, [Int(5)]);
/// # Ok::<(), sealant::Error>(())
/// ```
#[track_caller]
pub fn promote_slots<D: StackSlots>(
    b: &mut Builder<D>,
    function: &mut Function<D>,
) -> Result<usize, Error> {
    let original = &*function;
    let slots = find_slots(original);
    let is_promoted = |slot| matches!(slots[slot], Slot::Unused | Slot::Holds(_));
    let count = slots.keys().filter(|&slot| is_promoted(slot)).count();
    if count == 0 {
        return Ok(0);
    }
    let mut vars = SecondaryMap::new();
    b.rebuild(original, |b, site| {
        let Some((op, slot)) = access(original, site.inst()).filter(|it| is_promoted(it.1)) else {
            return;
        };
        if let (SlotOp::Make, Slot::Holds(ty)) = (op, slots[slot]) {
            let var = b.var(original.value_name(slot).unwrap_or(""), ty);
            b.set_unwritten(var, Unwritten::Undefined);
            if matches!(site.kind(), Kind::Op(make) if original.dialect().is_tracked(make)) {
                b.track(var);
            }
            // Inside a loop, a new slot does not hold what the last one did.
            let first = site.operands().first().copied();
            let first = first.unwrap_or_else(|| b.undefined(ty));
            b.write(var, first);
            vars[slot] = Some(var);
        }
        match (op, vars[slot]) {
            (SlotOp::Load, Some(var)) => site.replace([b.read(var)]),
            (SlotOp::Store, Some(var)) => {
                b.write(var, site.operands()[1]);
                site.replace([]);
            }
            (SlotOp::Make, _) => site.replace([b.undefined(original.ty(slot))]),
            // The copy has not reached the slot, so this cannot run.
            (_, None) => b.unreachable(),
        }
    });
    let promoted = b.finish()?;
    b.recycle(core::mem::replace(function, promoted));
    Ok(count)
}

/// What is known of a value so far.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Slot<Type> {
    /// It is no slot's address, or one that must stay in memory.
    No,
    Unused,
    Holds(Type),
}

fn find_slots<D: StackSlots>(function: &Function<D>) -> SecondaryMap<Value, Slot<D::Type>> {
    let mut slots = SecondaryMap::with_default(Slot::No);
    let escape = |slots: &mut SecondaryMap<_, _>, values: &[Value]| {
        for &value in values {
            if slots[value] != Slot::No {
                slots[value] = Slot::No;
            }
        }
    };
    // This order meets each slot before its uses.
    for block in function.reverse_postorder() {
        for inst in function.insts(block) {
            let operands = function.operands(inst);
            let Some((op, slot)) = access(function, inst) else {
                escape(&mut slots, operands);
                continue;
            };
            let stored = &operands[usize::from(op != SlotOp::Make)..];
            escape(&mut slots, stored);
            let loaded = function.results(inst).next().filter(|_| op == SlotOp::Load);
            let ty = loaded.or(stored.first().copied()).map(|it| function.ty(it));
            let now = ty.map_or(Slot::Unused, Slot::Holds);
            match op == SlotOp::Make || slots[slot] == Slot::Unused {
                true => slots[slot] = now,
                false if slots[slot] == now => {}
                false => escape(&mut slots, &[slot]),
            }
        }
        for &edge in function.outgoing(block) {
            escape(&mut slots, function.args(edge));
        }
    }
    slots
}

/// What `inst` does with a slot, and the address of that.
#[inline]
fn access<D: StackSlots>(function: &Function<D>, inst: Inst) -> Option<(SlotOp, Value)> {
    let Kind::Op(op) = function.kind(inst) else {
        return None;
    };
    let op = function.dialect().slot_op(op)?;
    let mut results = function.results(inst);
    // With handlers, the last result is the exception.
    let result_count = results.len() - usize::from(function.is_terminator(inst));
    match (op, function.operands(inst), result_count) {
        (SlotOp::Make, [] | [_], 1) => Some((op, results.next()?)),
        (SlotOp::Load, &[slot], 1) | (SlotOp::Store, &[slot, _], 0) => Some((op, slot)),
        _ => None,
    }
}
