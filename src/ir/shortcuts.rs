//! Quick answers for the readers that ask them of every function or value.

use super::{Dialect, Function, Span, Value};

impl<D: Dialect> Function<D> {
    /// False if no value is undefined. Parsed text makes such values without listing them.
    pub(crate) fn may_have_undefined_values(&self) -> bool {
        !self.undefined.is_empty() || self.is_parsed()
    }

    /// The span of the declaration of the value's variable.
    #[inline]
    pub(crate) fn declaration_span(&self, value: Value) -> Option<Span> {
        self.symbols.span(self.value_symbol(value))
    }
}
