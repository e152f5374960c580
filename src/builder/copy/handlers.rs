//! Copying an instruction that has edges to handlers.
//!
//! Its handlers are active while it, or what a hook builds in its place, is added. A builder's
//! handler gets no argument but the exception. So the rest are written to variables beforehand, and
//! an edge that needs other explicit arguments goes through a block of its own, a *pad*.

use smallvec::SmallVec;

use super::blocks::Phi;
use super::copier::Copier;
use super::order::has_handlers;
use crate::builder::handlers::{HandlerList, exception_type, make_handler};
use crate::ir::{Block, Dialect, Edge, Inst, Kind, Label, Ty, Value};
use crate::verify::types::fits;

impl<S: Dialect, D: Dialect> Copier<'_, '_, S, D> {
    /// Copies a throw, op or call that has edges, and whose operands have been mapped.
    #[track_caller]
    pub(super) fn copy_with_handlers(&mut self, inst: Inst) -> Option<()> {
        let function = self.function;
        let is_throw = matches!(function.kind(inst), Kind::Throw);
        let (normal, thrown) = function.edges_of(inst).split_at(usize::from(!is_throw));
        let any = self.b.attempt(|b| exception_type(b.draft()))?;
        let (mut handlers, mut pads) = (HandlerList::new(), SmallVec::<[(Edge, Block); 2]>::new());
        self.args.clear();
        for &edge in thrown {
            let handler = if self.is_direct(edge) {
                // A placeholder stands for the exception, since the builder adds that argument
                // itself.
                self.pass(edge, Some(Value::PLACEHOLDER))
            } else {
                let ty = self.pad_type(edge).unwrap_or(any);
                let pad = make_handler(self.b.draft_mut(), "caught", ty);
                pads.push((edge, pad));
                pad
            };
            if !self.b.body.typing.infers_types() {
                self.b.body.handlers.keep_type(handler);
            }
            handlers.push((function.label(edge).map(|ty| self.twin_type(ty)), handler));
        }
        self.check()?;

        let body = self.b.body();
        body.handlers.push(&mut body.draft, handlers);
        let copied = self.copy_plainly(&function.view(inst));
        let body = self.b.body();
        body.handlers.pop(&mut body.draft);
        copied?;

        if let [edge] = *normal
            && !self.b.draft().has_left()
            && !(pads.is_empty() && self.run_on_along(edge))
        {
            self.jump_along(edge, None);
        }
        for (edge, pad) in pads {
            self.fill_pad(edge, pad);
        }
        self.check()
    }

    /// Whether the twin of `edge`'s target can be a handler: it has no explicit parameter, or one that
    /// takes whatever the edge catches.
    fn is_direct(&self, edge: Edge) -> bool {
        let (function, target) = (self.function, self.function.target(edge));
        let mut explicit = (0..function.params(target).len())
            .filter(|&position| matches!(self.phi(target, position), Phi::Explicit));
        let Some(position) = explicit.next() else {
            return true;
        };
        let (needed, terms) =
            (function.type_of(function.params(target)[position]), function.erased().terms);
        let caught = function.erased().caught_type(edge, function.args(edge)[position]);
        let is_fit = |ty| terms.fits(ty, needed);
        explicit.next().is_none()
            && caught.is_some_and(|ty| is_fit(ty) || terms.exception_type().is_some_and(is_fit))
    }

    /// Whether only the handler's parameter can stand for `arg`, which `edge` passes to `param`: an
    /// op's exception exists nowhere else, and a thrown value may need the type that was caught.
    pub(super) fn needs_catching(&self, edge: Edge, arg: Value, param: Value) -> bool {
        let function = self.function;
        function.erased().caught_type(edge, arg).is_some()
            && (has_handlers(function, function.edge_inst(edge))
                || !fits(function.dialect(), function.ty(arg), function.ty(param)))
    }

    /// The type that `edge` catches, if its target needs the exception to have that type.
    fn pad_type(&mut self, edge: Edge) -> Option<Ty> {
        let (function, dialect) = (self.function, self.function.dialect());
        let (Label::Catch(caught), Some(any)) = (function.label(edge), dialect.exception_type())
        else {
            return None;
        };
        let mut pairs = (function.args(edge).iter()).zip(function.params(function.target(edge)));
        let needs_caught = pairs.any(|(&arg, &param)| {
            function.erased().caught_type(edge, arg).is_some()
                && !fits(dialect, any, function.ty(param))
        });
        needs_caught.then(|| self.twin_type(caught))
    }

    #[track_caller]
    fn fill_pad(&mut self, edge: Edge, pad: Block) {
        let draft = self.b.draft_mut();
        if draft.function().incoming(pad).next().is_none() {
            return;
        }
        draft.seal_and_enter(pad);
        let caught = draft.function().params(pad)[0];
        self.jump_along(edge, Some(caught));
    }
}
