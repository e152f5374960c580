//! The locations of source variables, as value labels.

use cranelift_codegen::ir::ValueLabel;
use cranelift_entity::EntityRef;

use super::{Backend, Translator};
use crate::analysis::Locations;
use crate::{Dialect, Function, Inst, SourceVar};

/// The label that [`translate`](super::translate) gives to one [part](Backend::parts) of the values
/// that hold `var`. Look for it in the compiled code's `value_labels_ranges`.
pub fn value_label<D: Dialect>(function: &Function<D>, var: SourceVar, part: usize) -> ValueLabel {
    ValueLabel::from_u32((part * function.source_vars().len() + var.index()) as u32)
}

impl<D: Dialect, B: Backend<D>> Translator<'_, D, B> {
    /// Labels the values that variables get in front of `inst`.
    pub(super) fn label_values(&mut self, locations: &Locations<'_, D>, inst: Inst) {
        for (var, _) in self.function.marks(inst) {
            let value = locations.value(var, inst);
            let (first, end) = value.and_then(|it| self.places[it]).unwrap_or_default();
            for (position, &part) in self.parts[first as usize..end as usize].iter().enumerate() {
                (self.site).set_val_label(part, value_label(self.function, var, position));
            }
        }
    }
}
