//! Turning stack slots into variables: a store becomes a write, and a load a read.

use alloc::vec::Vec;

use crate::entity::SecondaryMap;
use crate::{Builder, Dialect, Error, Function, Inst, Kind, Unwritten, Value, Var};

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
    let (mut addresses, count) = find_slots(original);
    if count == 0 {
        return Ok(0);
    }
    b.rebuild(original, |b, site| {
        let access = access(original, site.inst());
        let Some((op, slot)) = access.filter(|it| addresses[it.1].is_promoted()) else {
            return;
        };
        if let (SlotOp::Make, Some(ty)) = (op, addresses[slot].holds) {
            let var = b.var(original.value_name(slot).unwrap_or(""), ty);
            b.set_unwritten(var, Unwritten::Undefined);
            if matches!(site.kind(), Kind::Op(make) if original.dialect().is_tracked(make)) {
                b.track(var);
            }
            // Inside a loop, a new slot does not hold what the last one did.
            let first = site.operands().first().copied();
            let first = first.unwrap_or_else(|| b.undefined(ty));
            b.write(var, first);
            addresses[slot].var = Some(var);
        }
        match (op, addresses[slot].var) {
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
    *function = b.finish()?;
    Ok(count)
}

/// What is known of a value as an address.
#[derive(Clone, Copy)]
struct Address<Type> {
    is_slot: bool,
    /// Whether it has another use than loads and stores of one type.
    escapes: bool,
    holds: Option<Type>,
    var: Option<Var>,
}

impl<Type> Address<Type> {
    fn is_promoted(&self) -> bool {
        self.is_slot && !self.escapes
    }
}

/// Also counts the slots that can be promoted.
fn find_slots<D: StackSlots>(
    function: &Function<D>,
) -> (SecondaryMap<Value, Address<D::Type>>, usize) {
    let mut addresses = SecondaryMap::with_default(Address {
        is_slot: false,
        escapes: false,
        holds: None,
        var: None,
    });
    let mut slots = Vec::new();
    for block in function.blocks() {
        for inst in function.insts(block) {
            let mut escaping = function.operands(inst);
            if let Some((op, slot)) = access(function, inst) {
                escaping = &escaping[usize::from(op != SlotOp::Make)..];
                let loaded = function.results(inst).next().filter(|_| op == SlotOp::Load);
                let address: &mut Address<_> = &mut addresses[slot];
                if let Some(ty) = loaded.or(escaping.first().copied()).map(|it| function.ty(it)) {
                    address.escapes |= *address.holds.get_or_insert(ty) != ty;
                }
                if op == SlotOp::Make {
                    address.is_slot = true;
                    slots.push(slot);
                }
            }
            escaping.iter().for_each(|&it| addresses[it].escapes = true);
        }
        let args = function.outgoing(block).iter().flat_map(|&it| function.args(it));
        args.for_each(|&it| addresses[it].escapes = true);
    }
    slots.retain(|&it| addresses[it].is_promoted());
    (addresses, slots.len())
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
