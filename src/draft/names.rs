//! Names that come from another function.

use super::{Draft, Var};
use crate::ir::{Dialect, Span, Symbol, Value};

impl<D: Dialect> Draft<D> {
    pub(crate) fn add_symbol(&mut self, name: &str, span: Option<Span>) -> Symbol {
        self.function.add_symbol(name, span)
    }

    /// Names `value`, unless it has a name already.
    #[inline]
    pub(crate) fn offer_name(&mut self, value: Value, name: Symbol) {
        self.function.offer_name(value, name);
    }

    /// Makes a variable that only carries values along edges, and so is never reported as unwritten.
    pub(crate) fn make_relay_var(&mut self, name: Symbol, ty: D::Type) -> Var {
        let var = self.make_named_var(name, ty);
        self.set_policy(var, true);
        var
    }
}
