//! From a throw to its handler. Every `try_call` catches everything, and plain branches then choose
//! among the typed handlers, so an unwinder need know nothing of types.

use alloc::vec::Vec;
use core::mem;

use cranelift_codegen::ir::{self, InstBuilder};

use super::values::{as_args, mark_references};
use super::{Backend, Step, Translator};
use crate::{Dialect, Edge, Inst, Label, Value};

impl<D: Dialect, B: Backend<D>> Translator<'_, D, B> {
    pub(super) fn throw(&mut self, exception: Value, handlers: &[Edge]) -> Step {
        let ty = self.exception_type()?;
        let parts = self.fetch_as(&[exception], [ty].into_iter())?;
        self.dispatch(&parts, handlers)
    }

    /// Leads all that the code of `inst` may throw to its handlers, or out of the function.
    pub(super) fn route_exceptions(&mut self, inst: Inst, edges: &[Edge]) -> Step {
        if self.site.landing.is_none() && self.site.throws.is_empty() {
            return Ok(());
        }
        let (ty, resume) = (self.exception_type()?, self.site.block());
        let gathered = self.site.block_with(self.backend.parts(ty).iter().copied());
        self.site.set_cold_block(gathered);
        if let Some(landing) = self.site.landing.take() {
            self.site.set_cold_block(landing);
            self.site.seal_and_enter(landing);
            let (payload, mut parts) = (self.site.block_params(landing).to_vec(), Vec::new());
            self.backend.caught(&mut self.site, &payload, ty, &mut parts)?;
            self.check_parts(&parts, [ty].into_iter(), "`Backend::caught` gives")?;
            self.site.ins().jump(gathered, &as_args(&parts));
        }
        for (block, parts) in mem::take(&mut self.site.throws) {
            self.check_parts(&parts, [ty].into_iter(), "`throw_if` is given")?;
            self.site.seal_and_enter(block);
            self.site.ins().jump(gathered, &as_args(&parts));
        }

        self.site.seal_and_enter(gathered);
        let parts = self.site.block_params(gathered).to_vec();
        mark_references(self.backend, &mut self.site, &parts, ty);
        let exception = self.function.results(inst).next_back();
        let handlers = match exception.filter(|_| !edges.is_empty()) {
            Some(exception) => {
                self.define([exception].into_iter(), &parts, "the exception has")?;
                edges
            }
            None => &[],
        };
        self.dispatch(&parts, handlers)?;
        self.site.switch_to_block(resume);
        match self.site.throws.is_empty() {
            true => Ok(()),
            false => Err("the code that passes an exception on cannot `throw_if`".into()),
        }
    }

    /// Takes the first of `edges` that catches `exception`.
    fn dispatch(&mut self, exception: &[ir::Value], edges: &[Edge]) -> Step {
        let known = self.exception_type()?;
        for &edge in edges {
            match self.function.label(edge) {
                Label::CatchAll => return self.jump(edge),
                Label::Catch(wanted) => {
                    let site = &mut self.site;
                    let matches = self.backend.has_type(site, exception, known, wanted)?;
                    let (caught, next) = (site.create_block(), site.create_block());
                    site.ins().brif(matches, caught, &[], next, &[]);
                    site.seal_and_enter(caught);
                    self.jump(edge)?;
                    self.site.seal_and_enter(next);
                }
                Label::Plain | Label::Case(_) => {}
            }
        }
        self.backend.throw(&mut self.site, exception)?;
        self.trap_unless_ended();
        Ok(())
    }

    fn exception_type(&self) -> Step<D::Type> {
        let ty = self.function.dialect().exception_type();
        Ok(ty.ok_or("the dialect has no exceptions")?)
    }
}
