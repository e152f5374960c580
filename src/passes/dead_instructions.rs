//! Removing the instructions and phis that no effect depends on.

use alloc::vec::Vec;

use crate::edit::Editor;
use crate::entity::EntitySet;
use crate::{Definition, Dialect, Error, Function, Inst, Kind, Value};

/// Removes the [pure](Dialect::is_pure) and [removable](Dialect::is_removable) ops, assertions and
/// phis that nothing else depends on, even if they use each other in a cycle.
///
/// Returns the number of instructions and phis removed. See the [module](super) for an example.
#[track_caller]
pub fn remove_dead_instructions<D: Dialect>(editor: &mut Editor<'_, D>) -> Result<usize, Error> {
    let needed = needed_values(editor);
    let is_dead = |&inst: &Inst| {
        is_removable(editor, inst) && !editor.results(inst).any(|it| needed.contains(it))
    };
    let insts: Vec<Inst> = editor
        .blocks()
        .flat_map(|it| editor.insts(it))
        .filter(is_dead)
        .collect();
    let phis = editor.blocks().skip(1).flat_map(|it| editor.params(it));
    let phis: Vec<Value> = phis.copied().filter(|&it| !needed.contains(it)).collect();
    editor.transaction(|editor| {
        editor.remove_params(&phis)?;
        insts.iter().try_for_each(|&inst| editor.delete(inst))?;
        Ok(insts.len() + phis.len())
    })
}

fn needed_values<D: Dialect>(function: &Function<D>) -> EntitySet<Value> {
    let insts = function.blocks().flat_map(|it| function.insts(it));
    let kept = insts.filter(|&it| !is_removable(function, it));
    let mut pending: Vec<Value> = kept.flat_map(|it| function.operands(it)).copied().collect();
    let (mut needed, mut followed) = (EntitySet::new(), EntitySet::new());
    while let Some(value) = pending.pop() {
        match function.definition(value).filter(|_| needed.insert(value)) {
            Some(Definition::Result(inst, _)) if followed.insert(inst) => {
                pending.extend(function.operands(inst));
            }
            Some(Definition::Param(block, position)) => {
                pending.extend(
                    function
                        .incoming(block)
                        .map(|it| function.args(it)[position]),
                );
            }
            _ => {}
        }
    }
    needed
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
