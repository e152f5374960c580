//! Where the source variables are in the compiled code.
//!
//! Cranelift follows a value through register allocation if the value has a label. It cannot say
//! that a variable takes a value at a certain point: a label starts where its value is defined, and
//! ends at the next value with that label in the order of the code. So there are two kinds of label.
//!
//! | Module | Job |
//! |---|---|
//! | [`labels`] | A label for each variable, wherever that rule makes it true |
//! | [`points`] | A label for each value, and points that tell the instruction at each address |
//! | [`layout`] | Keeps Cranelift from moving blocks away from their labels |
//! | [`ranges`] | Joins the points and the values' labels after compilation, which loses nothing |

mod labels;
mod layout;
mod points;
mod ranges;

use alloc::vec::Vec;

use cranelift_codegen::ir::{self, SourceLoc, ValueLabel, ValueLabelStart};

use super::Site;
use super::values::Parts;
use crate::analysis::{Dominators, Locations};
use crate::cranelift::builder::{Root, attach_label};
use crate::{Dialect, Function, Inst, SourceVar, Value};
use labels::VariableLabels;
use points::Points;

pub use labels::value_label;
pub use ranges::{Place, VariableRange, variable_ranges};

/// The variables that have another location than before, each with the new one.
type Changes = [(SourceVar, Option<Value>)];

/// Follows the translation of a function that has source variables.
pub(super) struct Labeller<'f, D: Dialect> {
    function: &'f Function<D>,
    locations: Locations<'f, D>,
    dominators: Dominators<'f>,
    variables: VariableLabels,
    points: Points,
}

impl<'f, D: Dialect> Labeller<'f, D> {
    pub(super) fn new(function: &'f Function<D>) -> Option<Self> {
        (function.source_vars().len() != 0).then(|| Self {
            function,
            locations: function.locations(),
            dominators: function.dominators(),
            variables: VariableLabels::default(),
            points: Points::new(function),
        })
    }

    /// Records the variables' locations in front of the code of the site's instruction.
    #[inline(never)]
    pub(super) fn before(&mut self, site: &mut Site<'_, D>, parts: &mut Parts) {
        let inst = site.inst();
        let changes: Vec<_> = self.locations.changes(self.dominator(inst), inst).collect();
        self.points.begin(site.func, inst);
        if changes.is_empty() {
            return;
        }
        // These instructions belong to no statement, so a breakpoint is set after them.
        site.set_srcloc(SourceLoc::default());
        let assigned = || changes.iter().filter_map(|change| change.1);
        assigned().for_each(|value| self.points.follow(value, parts));
        let copied = self.variables.update(site, parts, &self.locations, &changes);
        copied.into_iter().for_each(|value| self.points.follow(value, parts));
        self.points.emit(&mut site.cursor(), inst);
    }

    /// The instruction that immediately dominates `inst`.
    fn dominator(&self, inst: Inst) -> Option<Inst> {
        let above = || self.dominators.parent(self.function.inst_block(inst));
        self.function.previous_inst(inst).or_else(|| self.function.terminator(above()?))
    }

    /// Notes that the last instruction has been translated.
    pub(super) fn end(&mut self, func: &ir::Function) {
        self.points.end(func);
    }

    /// Attaches all that was recorded to the finished function, whose stack maps hold `roots`.
    pub(super) fn finish(mut self, func: &mut ir::Function, roots: &[Root]) {
        self.points.finish(func, roots);
        layout::make_all_blocks_hot(func);
        self.variables.finish(func);
    }
}

fn attach(func: &mut ir::Function, labels: &[(ir::Value, ValueLabel)]) {
    for &(value, label) in labels {
        attach_label(func, value, ValueLabelStart { from: Default::default(), label });
    }
}
