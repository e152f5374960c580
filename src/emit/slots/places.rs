//! Decides which values need a slot.

use alloc::{vec, vec::Vec};

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::{Line, Place, Slot};
use crate::ir::{Definition, Inst, Skeleton, Value, Values};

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

/// Each value's place, with the same slot for all that need one, and how many operands and results
/// name it.
pub(super) fn choose(
    line: &Line<'_>,
    has_exceptions: bool,
    mut wants_inline: Option<&mut dyn FnMut(Value) -> bool>,
) -> (Vec<Place>, Vec<u32>) {
    let function = line.function;
    let (mut needs, mentions) = needs_of_instructions(line, has_exceptions);
    add_needs_of_phis(line, &mut needs);
    let may_be_undefined = function.may_have_undefined_values();
    let place = |(index, need): (usize, Need)| {
        let value = function.handle(index);
        if may_be_undefined && function.definition(value) == Some(Definition::Undefined) {
            Place::Undefined
        } else if need == Need::None {
            Place::Unused
        } else if let Some(wants_inline) = &mut wants_inline
            && let Some(Definition::Result(inst, _)) = function.definition(value)
            && may_inline(function, inst, need)
            && wants_inline(value)
        {
            Place::Inline(inst)
        } else {
            SOME_SLOT
        }
    };
    (needs.into_iter().enumerate().map(place).collect(), mentions)
}

fn may_inline(function: &Skeleton, inst: Inst, need: Need) -> bool {
    let suits =
        need == Need::Operand || need == Need::Argument && function.operands(inst).is_empty();
    suits && function.results(inst).len() == 1 && !function.is_terminator(inst)
}

/// What reachable instructions ask of each value, and how often they name it.
fn needs_of_instructions(line: &Line<'_>, has_exceptions: bool) -> (Vec<Need>, Vec<u32>) {
    let function = line.function;
    let mut needs = vec![Need::None; function.value_bound()];
    let mut mentions: Vec<u32> = function.are_results().map(u32::from).collect();
    for &param in function.params(function.entry()) {
        needs[param.index()] = Need::Slot;
    }
    for &block in &line.blocks {
        function.for_each_operand(block, |operand| {
            needs[operand.index()] = needs[operand.index()].max(Need::Operand);
            mentions[operand.index()] += 1;
        });
    }
    if has_exceptions {
        let terminators = line.blocks.iter().filter_map(|&it| function.terminator(it));
        for exception in terminators.filter_map(|it| function.exception(it)) {
            needs[exception.index()] = Need::Slot;
        }
    }
    (needs, mentions)
}

/// A phi that nothing reads asks nothing of its inputs.
fn add_needs_of_phis(line: &Line<'_>, needs: &mut [Need]) {
    let (function, mut phis) = (line.function, SmallVec::<[_; 16]>::new());
    for &block in &line.blocks[1..] {
        let params = function.params(block).iter().enumerate();
        let read = params.filter(|(_, phi)| needs[phi.index()] != Need::None);
        phis.extend(read.map(|(index, _)| (block, index)));
    }
    while let Some((block, index)) = phis.pop() {
        for edge in line.incoming(block) {
            let input = function.args(edge)[index];
            let need = &mut needs[input.index()];
            if *need == Need::None
                && let Some(Definition::Param(block, index)) = function.definition(input)
            {
                phis.push((block, index));
            }
            *need = Need::Argument.max(*need);
        }
    }
}

#[inline]
pub(super) fn is_inline(places: &[Place], mut results: Values) -> bool {
    let result = results.next();
    result.is_some_and(|result| matches!(places[result.index()], Place::Inline(_)))
}

#[inline]
pub(super) fn has_slot(places: &[Place], value: Value) -> bool {
    matches!(places[value.index()], Place::Slot(_))
}
