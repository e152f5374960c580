//! Source locations and value labels.

use alloc::vec::Vec;
use core::mem;

use cranelift_codegen::ir::function::FunctionParameters;
use cranelift_codegen::ir::{
    Function, RelSourceLoc, SourceLoc, UserExternalName, Value, ValueLabel, ValueLabelAssignments,
    ValueLabelStart,
};

use super::{FunctionBuilder, Variable};

/// Debug information.
impl FunctionBuilder<'_> {
    /// Gives the instructions that follow this source location.
    #[inline]
    pub fn set_srcloc(&mut self, srcloc: SourceLoc) {
        // Cranelift stores offsets from the first location, and takes an offset of -1 for none.
        let base = self.func.params.base_srcloc();
        if srcloc.bits().wrapping_add(1) == base.bits() && !srcloc.is_default() {
            move_base(self.func);
        }
        self.srcloc = srcloc;
    }

    /// The source location that the next instruction gets.
    #[inline]
    pub fn srcloc(&self) -> SourceLoc {
        self.srcloc
    }

    /// Labels `val` from the current source location on, so that the compiled code says which
    /// register or stack slot holds it. A label keeps no value alive.
    ///
    /// This does nothing unless `func.dfg.collect_debug_info()` has been called.
    #[inline]
    #[track_caller]
    pub fn set_val_label(&mut self, val: Value, label: ValueLabel) {
        if self.func.dfg.values_labels.is_some() && self.check_value(val) {
            self.context.variables.labels.push((val, label, self.srcloc));
        }
    }

    /// Does the same for every value of `var`, which must not have been read or written yet.
    #[track_caller]
    pub fn set_var_label(&mut self, var: Variable, label: ValueLabel) {
        let is_wanted = self.func.dfg.values_labels.is_some();
        if let Some(declaration) = self.unused_declaration(var) {
            declaration.label = is_wanted.then_some(label);
        }
    }

    pub(super) fn attach_labels(&mut self) {
        for &(value, label, from) in &self.context.variables.labels {
            let from = RelSourceLoc::from_base_offset(self.func.params.base_srcloc(), from);
            attach_label(self.func, value, ValueLabelStart { from, label });
        }
    }
}

/// Gives `value` a label. Cranelift discards the labels of an alias, such as a removed phi, so the
/// label goes to the value that the alias stands for.
pub(in crate::cranelift) fn attach_label(
    func: &mut Function,
    value: Value,
    start: ValueLabelStart,
) {
    let value = func.dfg.resolve_aliases(value);
    if !func.dfg.value_is_attached(value) {
        return;
    }
    let labels = func.dfg.values_labels.get_or_insert_default();
    let none = || ValueLabelAssignments::Starts(Vec::new());
    if let ValueLabelAssignments::Starts(starts) = labels.entry(value).or_insert_with(none) {
        starts.push(start);
    }
}

/// Moves the base of the function's locations far from them all, and keeps what they mean. The
/// distance is fixed, so the stencil still does not depend on where the function is in its file.
#[cold]
fn move_base(func: &mut Function) {
    const DISTANCE: u32 = 0x7000_0001;
    let old = func.params.base_srcloc();
    let new = SourceLoc::new(old.bits().wrapping_add(DISTANCE));
    if old.is_default() || new.is_default() {
        return;
    }
    for offset in func.stencil.srclocs.values_mut() {
        *offset = RelSourceLoc::from_base_offset(new, offset.expand(old));
    }
    // A base can be set only once, so the parameters are made anew. Names may repeat, and must
    // keep their numbers, so each number is first taken with a name of its own.
    let params = mem::replace(&mut func.params, FunctionParameters::new());
    func.params.ensure_base_srcloc(new);
    for number in params.user_named_funcs().keys() {
        func.params.ensure_user_func_name(UserExternalName::new(u32::MAX, number.as_u32()));
    }
    for (number, name) in params.user_named_funcs() {
        func.params.reset_user_func_name(number, name.clone());
    }
}
