//! Decides which values need a slot.

use alloc::{vec, vec::Vec};

use cranelift_entity::EntityRef;

use super::{Line, Place, Slot};
use crate::graph::Groups;
use crate::ir::{Definition, Dialect, Function, Inst, Kind, Value};

/// The place of a value whose slot is yet to be chosen.
const SOME_SLOT: Place = Place::Slot(Slot(0));

/// How a value is read. Each way asks more of it than the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    None,
    Operand,
    /// Copies are made one by one, so what they read must not depend on other slots.
    Argument,
    Slot,
}

/// Each value's place, with the same slot for all that need one.
pub(super) fn choose<D: Dialect>(
    line: &Line<'_, D>,
    mut wants_inline: impl FnMut(Value) -> bool,
) -> Vec<Place> {
    let function = line.function;
    let place = |(index, need): (usize, Need)| {
        let value = function.handle(index);
        match function.definition(value) {
            Some(Definition::Undefined) => Place::Undefined,
            _ if need == Need::None => Place::Unused,
            Some(Definition::Result(inst, _))
                if may_inline(function, inst, need) && wants_inline(value) =>
            {
                Place::Inline(inst)
            }
            _ => SOME_SLOT,
        }
    };
    needs(line).into_iter().enumerate().map(place).collect()
}

fn may_inline<D: Dialect>(function: &Function<D>, inst: Inst, need: Need) -> bool {
    let suits =
        need == Need::Operand || need == Need::Argument && function.operands(inst).is_empty();
    suits && function.results(inst).len() == 1 && !function.is_terminator(inst)
}

/// What reachable code asks of each value. A phi that nothing reads asks nothing of its inputs.
fn needs<D: Dialect>(line: &Line<'_, D>) -> Vec<Need> {
    let function = line.function;
    let mut needs = vec![Need::None; function.value_bound()];
    let mut raise = |value: Value, need: Need, phis: &mut Vec<_>| {
        let old = needs[value.index()];
        needs[value.index()] = old.max(need);
        if old == Need::None
            && let Some(Definition::Param(block, index)) = function.definition(value)
        {
            phis.push((block, index));
        }
    };
    let (mut phis, mut incoming) = (Vec::new(), Vec::new());
    for &param in function.params(function.entry()) {
        raise(param, Need::Slot, &mut phis);
    }
    for &block in &line.blocks {
        for inst in function.insts(block) {
            for &operand in function.operands(inst) {
                raise(operand, Need::Operand, &mut phis);
            }
            if let Some(exception) = exception(function, inst) {
                raise(exception, Need::Slot, &mut phis);
            }
        }
        let edges = function.outgoing(block).iter();
        incoming.extend(edges.map(|&edge| (function.target(edge).index() as u32, edge)));
    }
    let incoming = Groups::new(function.block_bound(), &incoming);
    while let Some((block, index)) = phis.pop() {
        for &edge in &incoming[block.index()] {
            raise(function.args(edge)[index], Need::Argument, &mut phis);
        }
    }
    needs
}

/// The exception that `inst` offers to handlers, if it has any.
pub(super) fn exception<D: Dialect>(function: &Function<D>, inst: Inst) -> Option<Value> {
    if function.edges_of(inst).is_empty() {
        return None;
    }
    match function.kind(inst) {
        Kind::Throw => Some(function.operands(inst)[0]),
        _ => function.results(inst).next_back(),
    }
}

#[inline]
#[track_caller]
pub(super) fn is_inline<D: Dialect>(function: &Function<D>, places: &[Place], inst: Inst) -> bool {
    let result = function.results(inst).next();
    result.is_some_and(|result| matches!(places[result.index()], Place::Inline(_)))
}

pub(super) fn has_slot(places: &[Place], value: Value) -> bool {
    matches!(places[value.index()], Place::Slot(_))
}
