//! The label of each variable, which Cranelift reports with no further help.
//!
//! A label covers the code from its value's definition to the next value that has it, wherever the
//! first value is live. Two rules make that true in any order of blocks:
//!
//! - A label *starts* only on a value that is defined just where the variable takes it, that the
//!   optimiser cannot move, and that has a register of its own. It is then live only in the code
//!   that the assignment dominates.
//! - Wherever a variable's location differs from that at the dominating instruction, its label
//!   *stops*: it goes to a value that is never computed.

use alloc::vec::Vec;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::dominator_tree::DominatorTree;
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::{self, InstBuilder, ValueDef, ValueLabel, types};
use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};

use super::super::Site;
use super::super::values::Parts;
use super::{Changes, attach};
use crate::analysis::Locations;
use crate::{Definition, Dialect, Function, SourceVar, Value};

/// The key of one [part](crate::cranelift::Backend::parts) of `var` in the compiled code's
/// `value_labels_ranges`.
///
/// The parts are those of the variable's declared type. The ranges are never wrong, but they have
/// gaps that [`variable_ranges`](super::variable_ranges) does not have. Cranelift can start a
/// range only where a value is defined. It ends the range where the next value of the same variable
/// is defined, in the order of the machine code, whether or not control goes there. So a variable
/// has no range:
///
/// - after an assignment such as `x = y`, which defines no value;
/// - in some code that follows an arm which assigns the variable, as the `else` arm does in
///   `if c { x = f() } else { g() }`;
/// - while the variable's value has a narrower type than the declared one;
/// - while the value is a reference that has been stored in its stack slot for a call.
///
/// In optimised code, only parameters, phis and the results of calls have ranges.
pub fn value_label<D: Dialect>(function: &Function<D>, var: SourceVar, part: usize) -> ValueLabel {
    ValueLabel::from_u32((part * function.source_vars().len() + var.index()) as u32)
}

#[derive(Default)]
pub(super) struct VariableLabels {
    labels: Vec<(ir::Value, ValueLabel)>,
    /// How many parts of each variable have had a label.
    part_counts: SecondaryMap<SourceVar, usize>,
    /// The values that have a label. None is copied again, since the labels on a second copy would
    /// cut short those on the first.
    labelled: EntitySet<Value>,
}

impl VariableLabels {
    /// Stops and starts labels in front of the site's instruction. It gives the values that it has
    /// copied, which are in new parts from here on.
    pub(super) fn update<D: Dialect>(
        &mut self,
        site: &mut Site<'_, D>,
        parts: &mut Parts,
        locations: &Locations<'_, D>,
        changes: &Changes,
    ) -> Vec<Value> {
        let function = site.source();
        let block = function.inst_block(site.inst());
        let (mut stopped, mut on_copies, mut in_place) = (Vec::new(), Vec::new(), Vec::new());
        for &(var, value) in changes {
            // A label says nothing of types, and a narrower type may have other parts.
            let value = value.filter(|&it| function.ty(it) == function.declaration(var).ty);
            match value.filter(|&it| function.home(it) == Some(block) && parts.get(it).is_some()) {
                Some(value) if starts_in_place(site, parts, locations, var, value) => {
                    in_place.push((value, var));
                    continue;
                }
                Some(value) => on_copies.push((value, var)),
                None => {}
            }
            stopped.extend((0..self.part_counts[var]).map(|part| value_label(function, var, part)));
        }
        if !stopped.is_empty() {
            self.stop(&mut site.cursor(), stopped);
        }
        for (value, var) in in_place {
            self.start(function, parts, var, value);
        }
        let mut copied = Vec::new();
        on_copies.sort_unstable_by_key(|&(value, var)| (value.index(), var));
        for sharing in on_copies.chunk_by(|a, b| a.0 == b.0) {
            let value = sharing[0].0;
            if !self.labelled.contains(value)
                && copy(site, parts.get_mut(value).unwrap_or_default())
            {
                sharing.iter().for_each(|&(_, var)| self.start(function, parts, var, value));
                copied.push(value);
            }
        }
        copied
    }

    fn start<D: Dialect>(
        &mut self,
        function: &Function<D>,
        parts: &Parts,
        var: SourceVar,
        value: Value,
    ) {
        let parts = parts.get(value).unwrap_or_default();
        let labels = (0..).map(|position| value_label(function, var, position));
        self.labels.extend(parts.iter().copied().zip(labels));
        self.part_counts[var] = parts.len();
        self.labelled.insert(value);
    }

    /// The optimiser leaves an instruction with two results in its place, and no code is made for
    /// one whose results are unused.
    fn stop(&mut self, at: &mut FuncCursor<'_>, labels: Vec<ValueLabel>) {
        let zero = at.ins().iconst(types::I32, 0);
        let (unused, _) = at.ins().uadd_overflow(zero, zero);
        self.labels.extend(labels.into_iter().map(|label| (unused, label)));
    }

    pub(super) fn finish(&mut self, func: &mut ir::Function) {
        // A label that is open at the end of the last block would cover the traps that follow it.
        let tree = DominatorTree::with_function(func, &ControlFlowGraph::with_function(func));
        let end = tree.cfg_postorder().first().and_then(|&last| func.layout.last_inst(last));
        if let Some(end) = end.filter(|&end| func.dfg.insts[end].opcode().is_branch()) {
            let all = self.labels.iter().map(|it| it.1).collect();
            self.stop(&mut FuncCursor::new(func).at_inst(end), all);
        }
        attach(func, &self.labels);
    }
}

/// Whether each part of `value` is a parameter or a call's result that no code has followed yet.
fn starts_in_place<D: Dialect>(
    site: &Site<'_, D>,
    parts: &Parts,
    locations: &Locations<'_, D>,
    var: SourceVar,
    value: Value,
) -> bool {
    let (function, dfg) = (site.source(), &site.func.dfg);
    let last = site.func.layout.last_inst(site.block());
    let mut parts = parts.get(value).unwrap_or_default().iter();
    match function.definition(value) {
        // Cranelift removes a needless parameter with its labels, and the variable's earlier label
        // then stays open. That is true only if the variable held the arguments.
        Some(Definition::Param(block, position)) => {
            let holds_arg = |edge| {
                let end = function.terminator(function.source(edge));
                end.and_then(|end| locations.value(var, end)) == Some(function.args(edge)[position])
            };
            last.is_none()
                && function.insts(block).next() == Some(site.inst())
                && function.incoming(block).all(holds_arg)
        }
        _ => parts.all(|&part| match dfg.value_def(part) {
            ValueDef::Result(inst, _) => Some(inst) == last && dfg.insts[inst].opcode().is_call(),
            _ => false,
        }),
    }
}

/// Replaces each part by `part | part`, if all their types allow that. Unoptimised code computes it
/// here, in a register of its own. The optimiser, which would move it, removes it with its labels.
fn copy<D: Dialect>(site: &mut Site<'_, D>, parts: &mut [ir::Value]) -> bool {
    use types::{F32, F64, I8, I16, I32, I64};
    let mut types = parts.iter().map(|&part| site.func.dfg.value_type(part));
    if !types.all(|ty| matches!(ty, I8 | I16 | I32 | I64 | F32 | F64) || ty.is_vector()) {
        return false;
    }
    for part in parts {
        let copy = site.ins().bor(*part, *part);
        if site.is_reference(*part) {
            site.mark_reference(copy);
        }
        *part = copy;
    }
    true
}
