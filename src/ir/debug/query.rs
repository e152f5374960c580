//! The public queries for debug information.

use super::{Declaration, InlinedCall, Inlining, SourceVar};
use crate::ir::{Dialect, Function, Inst};

/// Debug information.
impl<D: Dialect> Function<D> {
    /// The innermost call that the instruction came through, if it was inlined. Its
    /// [span](Self::inst_span) then lies in that call's callee.
    #[inline]
    #[track_caller]
    pub fn inlined_at(&self, inst: Inst) -> Option<InlinedCall> {
        self.skeleton.inlined_at(inst)
    }

    /// The calls that the instruction came through, from the innermost.
    ///
    /// ```
    /// let source = "\
    /// function @main() {
    ///     #inlined greet.0 #40..47
    ///     #inlined say.1 #12..17 #in greet.0
    /// entry.0:
    ///     return #3..9 #in say.1
    /// }";
    /// let module = sealant::text::parse(sealant::basic::Basic, source)?;
    /// let main = &module.functions()[0];
    /// let inst = main.terminator(main.entry()).unwrap();
    /// assert!(main.call_chain(inst).map(|call| call.callee).eq(["say", "greet"]));
    /// # Ok::<(), sealant::text::ParseError>(())
    /// ```
    #[inline]
    #[track_caller]
    pub fn call_chain(&self, inst: Inst) -> impl Iterator<Item = Inlining<'_>> {
        self.skeleton.call_chain(inst)
    }

    /// Every call that has been inlined into the function, each after the one around it.
    #[inline]
    pub fn inlined_calls(&self) -> impl ExactSizeIterator<Item = InlinedCall> + use<D> {
        self.skeleton.inlined_calls()
    }

    /// Where an inlined call stood.
    #[inline]
    #[track_caller]
    pub fn inlining(&self, call: InlinedCall) -> Inlining<'_> {
        self.skeleton.inlining(call)
    }

    /// The variables whose [locations](Self::locations) the function keeps.
    #[inline]
    pub fn source_vars(&self) -> impl ExactSizeIterator<Item = SourceVar> + use<D> {
        self.skeleton.source_vars()
    }

    /// How a source variable was declared.
    #[inline]
    #[track_caller]
    pub fn declaration(&self, var: SourceVar) -> Declaration<'_, D::Type> {
        let Declaration { name, ty, span, inlined_at } = self.skeleton.declaration(var);
        Declaration { name, ty: self.terms.ty(ty), span, inlined_at }
    }
}
