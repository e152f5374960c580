//! Removing the instructions and phis that no effect depends on.

use alloc::vec::Vec;

use crate::edit::Editor;
use crate::entity::{EntitySet, SecondaryMap};
use crate::{Block, Definition, Dialect, Error, Function, Inst, Kind, Value};

/// Removes the [pure](Dialect::is_pure) and [removable](Dialect::is_removable) ops, assertions and
/// phis that nothing else depends on, even if they use each other in a cycle.
///
/// Returns the number of instructions and phis removed. See the [module](super) for an example.
#[track_caller]
pub fn remove_dead_instructions<D: Dialect>(editor: &mut Editor<'_, D>) -> Result<usize, Error> {
    let (insts, phis) = find_dead(editor);
    editor.transaction(|editor| {
        editor.remove_params(&phis)?;
        insts.iter().try_for_each(|&inst| editor.delete(inst))?;
        Ok(insts.len() + phis.len())
    })
}

/// One sweep backwards meets most uses before their definitions. The rest are caught up on.
fn find_dead<D: Dialect>(function: &Function<D>) -> (Vec<Inst>, Vec<Value>) {
    let (mut needs, mut insts, mut phis) = (Needs::default(), Vec::new(), Vec::new());
    let blocks: Vec<Block> = function.blocks().collect();
    for &block in blocks.iter().rev() {
        for inst in function.insts(block).rev() {
            if is_removable(function, inst) && needs.pass(function.results(inst)) {
                insts.push(inst);
            } else {
                needs.add_operands(function, inst);
            }
        }
        if block != function.entry() {
            for (position, &phi) in function.params(block).iter().enumerate() {
                match needs.pass([phi].into_iter()) {
                    true => phis.push(phi),
                    false => needs.add_inputs(function, block, position),
                }
            }
        }
    }
    needs.catch_up(function);
    insts.retain(|&inst| needs.pass(function.results(inst)));
    phis.retain(|&phi| needs.pass([phi].into_iter()));
    (insts, phis)
}

#[derive(Clone, Copy, PartialEq, Eq, Default)]
enum State {
    /// The sweep has met neither a need for the value nor its definition.
    #[default]
    Ahead,
    Passed,
    Needed,
}

#[derive(Default)]
struct Needs {
    states: SecondaryMap<Value, State>,
    /// Values that were needed after the sweep had passed their definitions.
    missed: Vec<Value>,
}

impl Needs {
    /// Passes a definition by, if none of its values is needed so far.
    fn pass(&mut self, values: impl Iterator<Item = Value> + Clone) -> bool {
        let is_unneeded = values.clone().all(|it| self.states[it] != State::Needed);
        if is_unneeded {
            values.for_each(|it| self.states[it] = State::Passed);
        }
        is_unneeded
    }

    #[inline]
    fn add(&mut self, value: Value) {
        if core::mem::replace(&mut self.states[value], State::Needed) == State::Passed {
            self.missed.push(value);
        }
    }

    fn add_operands<D: Dialect>(&mut self, function: &Function<D>, inst: Inst) {
        function.operands(inst).iter().for_each(|&it| self.add(it));
    }

    fn add_inputs<D: Dialect>(&mut self, function: &Function<D>, block: Block, position: usize) {
        function.incoming(block).for_each(|it| self.add(function.args(it)[position]));
    }

    fn catch_up<D: Dialect>(&mut self, function: &Function<D>) {
        let mut followed = EntitySet::new();
        while let Some(value) = self.missed.pop() {
            match function.definition(value) {
                Some(Definition::Result(inst, _)) if followed.insert(inst) => {
                    self.add_operands(function, inst);
                }
                Some(Definition::Param(block, position)) => {
                    self.add_inputs(function, block, position)
                }
                _ => {}
            }
        }
    }
}

fn is_removable<D: Dialect>(function: &Function<D>, inst: Inst) -> bool {
    match function.kind(inst) {
        Kind::Op(op) => {
            let dialect = function.dialect();
            (dialect.is_pure(op) || dialect.is_removable(op)) && !function.is_terminator(inst)
        }
        Kind::Assert(_) => true,
        _ => false,
    }
}
