//! Declaring, reading and writing variables, and what follows their values: labels and stack maps.

use core::panic::Location;

use cranelift_codegen::ir::{Type, Value, ValueLabel, types};
use cranelift_entity::entity_impl;

use super::FunctionBuilder;
use super::host::{Declaration, Ir, zero_in_entry};
use crate::ErrorKind;

/// A mutable variable of a [`FunctionBuilder`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Variable(u32);
entity_impl!(Variable, "var");

/// Variables.
impl FunctionBuilder<'_> {
    /// Declares a variable. It is an error if a read may come before every write.
    #[inline]
    #[track_caller]
    pub fn declare_var(&mut self, mut ty: Type) -> Variable {
        if !(ty.is_lane() || ty.is_vector() || ty.is_dynamic_vector()) {
            let message = format_args!("a variable cannot have the type {ty:?}");
            self.fail(ErrorKind::TypeMismatch, message);
            ty = types::I8;
        }
        self.context.tables.variables.push(Declaration::new(ty))
    }

    /// Lets `variable` be read before it is written. All its bits are then zero.
    #[inline]
    #[track_caller]
    pub fn allow_unwritten(&mut self, variable: Variable) {
        if self.declaration(variable).is_some()
            && let Err(error) = self.context.ssa.allow_unwritten(variable)
        {
            self.refuse(Location::caller(), error);
        }
    }

    /// Sets `variable` to `value`, which must have its type.
    #[inline]
    #[track_caller]
    pub fn def_var(&mut self, variable: Variable, value: Value) {
        let Some(declaration) = self.declaration(variable) else {
            return;
        };
        let dfg = &self.func.dfg;
        if self.is_ended || !dfg.value_is_valid(value) || dfg.value_type(value) != declaration.ty {
            return self.refuse_write(variable, value);
        }
        self.context.tables.follow(variable, value, self.srcloc);
        if let Err(error) = self.context.ssa.write(self.current, variable, value) {
            self.refuse(Location::caller(), error);
        }
    }

    /// The value of `variable` here. If that is a phi which proves needless, it becomes an alias.
    #[inline]
    #[track_caller]
    pub fn use_var(&mut self, variable: Variable) -> Value {
        if self.declaration(variable).is_some() {
            let mut ir = Ir::new(self.func, &mut self.context.tables);
            match self.context.ssa.read(&mut ir, self.current, variable) {
                Ok(value) => return value,
                Err(error) => self.refuse(Location::caller(), error),
            }
        }
        zero_in_entry(self.func, self.context.tables.entry, types::I8)
    }

    #[inline]
    #[track_caller]
    fn declaration(&mut self, variable: Variable) -> Option<Declaration> {
        let declaration = self.context.tables.variables.get(variable).copied();
        if declaration.is_none() {
            let message = format_args!("{variable} is not declared in this function");
            self.fail(ErrorKind::ForeignHandle, message);
        }
        declaration
    }

    #[cold]
    #[track_caller]
    fn refuse_write(&mut self, variable: Variable, value: Value) {
        if self.is_ended {
            let block = self.current;
            let message = format_args!("{variable} is written after the terminator of {block}");
            self.fail(ErrorKind::AfterTerminator, message);
        } else if self.check_value(value) {
            let given = self.func.dfg.value_type(value);
            let declared = self.context.tables.variables[variable].ty;
            let message = format_args!("{variable} has type {declared}, but {value} has {given}");
            self.fail(ErrorKind::TypeMismatch, message);
        }
    }

    #[track_caller]
    pub(super) fn check_value(&mut self, value: Value) -> bool {
        let is_known = self.func.dfg.value_is_valid(value);
        if !is_known {
            let message = format_args!("{value} is not part of this function");
            self.fail(ErrorKind::ForeignHandle, message);
        }
        is_known
    }
}

/// For a garbage collector or a debugger.
impl FunctionBuilder<'_> {
    /// Lists `value` in the stack map of each call that it lives across. It is kept in a stack slot
    /// and loaded at each use, so a collector may move what it refers to.
    #[track_caller]
    pub fn declare_value_needs_stack_map(&mut self, value: Value) {
        if self.check_value(value) {
            self.context.tables.references.push(value);
        }
    }

    /// Does the same for every value of `variable`, which must not have been read or written yet.
    #[track_caller]
    pub fn declare_var_needs_stack_map(&mut self, variable: Variable) {
        if let Some(declaration) = self.unused_declaration(variable) {
            declaration.is_reference = true;
        }
    }

    /// Labels `value` from the current source location on, so that the compiled code says which
    /// register or stack slot holds it. A label keeps no value alive.
    #[track_caller]
    pub fn set_val_label(&mut self, value: Value, label: ValueLabel) {
        if self.check_value(value) {
            self.context.tables.labels.push((value, label, self.srcloc));
        }
    }

    /// Does the same for every value of `variable`, which must not have been read or written yet.
    #[track_caller]
    pub fn set_var_label(&mut self, variable: Variable, label: ValueLabel) {
        if let Some(declaration) = self.unused_declaration(variable) {
            declaration.label = Some(label);
        }
    }

    /// The values that a variable has had are not kept, so it is too late to mark them.
    #[track_caller]
    fn unused_declaration(&mut self, variable: Variable) -> Option<&mut Declaration> {
        if self.declaration(variable)?.has_values {
            let message = format_args!("{variable} has had a value already; mark it before that");
            self.fail(ErrorKind::Misuse, message);
            return None;
        }
        Some(&mut self.context.tables.variables[variable])
    }
}
