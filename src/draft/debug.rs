//! Recording where source variables are, and which inlined call code comes from.
//!
//! Nothing here reads a variable or makes a value, so the code is the same as without it.

use alloc::format;

use cranelift_entity::EntityRef;

use super::{Draft, Var};
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{Declaration, InlinedCall, Inlining, Provenance, SourceVar, Ty, Value};

impl Draft<'_> {
    /// Checks that the marks of `var` would miss nothing.
    pub(crate) fn check_trackable(&self, var: Var) -> Result<(), Error> {
        self.check_var(var)?;
        let is_used = self.first_write(var).is_some() || self.engine.has_been_unwritten(var.into());
        if !is_used || self.is_tracked(var) {
            return Ok(());
        }
        let message = format!("`{}` has a value already", self.show_var(var));
        let advice = "call `track` right after `var` or `untyped_var`";
        Err(Error::new(ErrorKind::Misuse, message).note(advice))
    }

    pub(crate) fn is_tracked(&self, var: Var) -> bool {
        self.function.tracked(var.index()).is_some()
    }

    /// Makes each write of `var` leave a mark from now on.
    pub(crate) fn track(&mut self, var: Var) -> SourceVar {
        if let Some(known) = self.function.tracked(var.index()) {
            return known;
        }
        let name = alloc::string::String::from(self.var_name(var).unwrap_or(""));
        let source = self.function.add_source_var(Declaration {
            name: &name,
            ty: self.var_type(var),
            span: self.var_span(var),
            inlined_at: self.function.current_call(),
        });
        self.function.set_tracked(var.index(), source);
        source
    }

    #[inline(never)]
    pub(super) fn note_write(&mut self, var: Var, value: Value) {
        if let Some(source) = self.function.tracked(var.index()) {
            self.function.mark_next(self.current(), source, Some(value));
        }
    }

    pub(crate) fn add_source_var(&mut self, declaration: Declaration<'_, Ty>) -> SourceVar {
        self.hasten_audit(1);
        self.function.add_source_var(declaration)
    }

    pub(crate) fn add_inlined_call(&mut self, inlining: Inlining<'_>) -> InlinedCall {
        self.hasten_audit(1);
        self.function.add_inlined_call(inlining)
    }

    /// Where what is built next comes from.
    pub(crate) fn provenance(&self) -> Provenance {
        Provenance { span: self.span(), inlined_at: self.function.current_call() }
    }

    #[inline]
    pub(crate) fn set_provenance(&mut self, provenance: Provenance) {
        self.function.set_provenance(provenance);
    }

    /// Says that `var` is in `value` from here on. A mark is not a use, so `value` need not be
    /// available.
    pub(crate) fn mark(&mut self, var: SourceVar, value: Option<Value>) {
        self.function.mark_next(self.current(), var, value);
        self.hasten_audit(1);
    }
}
