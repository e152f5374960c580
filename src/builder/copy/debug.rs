//! Carrying debug information over: spans, inlined calls, source variables and their marks.
//!
//! Nothing here asks for a twin that the code has not needed, so the code is the same as without it.

use cranelift_entity::EntityRef;

use super::copier::Copier;
use crate::ir::{Declaration, Dialect, InlinedCall, Inlining, Inst, Provenance, SourceVar};

/// How the original's inlined calls and source variables are numbered in the copy.
#[derive(Clone, Copy, Default)]
pub(super) struct Renumbering {
    /// The call that the copy as a whole stands for.
    whole: Option<InlinedCall>,
    first_call: usize,
    first_var: usize,
}

impl Renumbering {
    #[inline]
    fn call(self, original: Option<InlinedCall>) -> Option<InlinedCall> {
        let twin = |call: InlinedCall| InlinedCall::new(self.first_call + call.index());
        original.map(twin).or(self.whole)
    }

    pub(super) fn var(self, original: SourceVar) -> SourceVar {
        SourceVar::new(self.first_var + original.index())
    }
}

impl<S: Dialect, D: Dialect> Copier<'_, '_, S, D> {
    /// Records that the copy takes the place of a call, unless the callee says nothing of its source.
    pub(super) fn declare_call(&mut self) {
        let (function, Provenance { span, inlined_at }) = (self.function, self.outer);
        self.renumbering.whole = inlined_at;
        if function.has_spans() || function.has_debug_info() {
            let call = self.b.draft_mut().add_inlined_call(Inlining {
                callee: function.name(),
                span,
                inlined_at,
            });
            self.renumbering.whole = Some(call);
        }
    }

    /// Gives each of the original's inlined calls and source variables a twin.
    pub(super) fn copy_declarations(&mut self) {
        let (function, draft) = (self.function, self.b.draft_mut());
        self.renumbering.first_call = draft.function().inlined_calls().len();
        self.renumbering.first_var = draft.function().source_vars().len();
        for inlining in function.inlined_calls().map(|it| function.inlining(it)) {
            draft.add_inlined_call(Inlining {
                inlined_at: self.renumbering.call(inlining.inlined_at),
                ..inlining
            });
        }
        for original in function.source_vars().map(|it| function.declaration(it)) {
            let ty = self.twin_type(original.ty);
            self.b.draft_mut().add_source_var(Declaration {
                name: original.name,
                ty,
                span: original.span,
                inlined_at: self.renumbering.call(original.inlined_at),
            });
        }
    }

    /// Copies the marks in front of `inst`, and gives what is built next its span and chain of calls.
    #[inline]
    pub(super) fn carry_debug_info(&mut self, inst: Inst) {
        let (function, draft) = (self.function, self.b.draft_mut());
        let Provenance { span, inlined_at } = function.provenance(inst);
        draft.set_provenance(match (span, self.outer.span) {
            // An instruction without a span takes that of the call. That span lies in the caller,
            // so it must come with the caller's chain of inlined calls.
            (None, Some(_)) => self.outer,
            _ => Provenance { span, inlined_at: self.renumbering.call(inlined_at) },
        });
        if function.has_debug_info() {
            for (var, value) in function.marks(inst) {
                let twin = value.and_then(|it| self.values.get(it));
                draft.mark(self.renumbering.var(var), twin);
            }
        }
    }
}
