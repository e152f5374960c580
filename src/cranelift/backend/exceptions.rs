//! From a throw to its handler.
//!
//! A hook's calls and throws only branch to blocks that are still empty. Once the instruction is
//! done, this module fills them. Every call catches everything, and plain branches then choose among
//! the typed handlers, so neither an unwinder nor a status need know anything of types.

use alloc::{format, string::String, vec::Vec};
use core::mem;

use cranelift_codegen::ir::{self, InstBuilder, TrapCode};

use super::signature::STATUS;
use super::values::as_args;
use super::{Backend, Exceptions, Site, Step, Translator};
use crate::{Dialect, Edge, Inst, Kind, Label, Value};

/// The trap that stops an exception which a callee throws where none may be thrown.
const UNDECLARED_THROW: TrapCode = TrapCode::unwrap_user(2);

/// What the hook that is running stands for.
#[derive(Clone, Copy)]
pub(super) enum Phase {
    /// An op, or a call with the conversion of its arguments.
    Operation,
    /// A test or conversion that the function's control flow needs. It has no edges to handlers.
    Control,
    /// A side exit or an exception that is past every handler.
    Leaving,
}

/// Where an exception goes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Route {
    Handlers,
    Caller,
    /// A `try` may be around the instruction, but the instruction has no edges to its handlers.
    Forbidden,
}

/// The empty blocks to which the current instruction's code has led exceptions.
#[derive(Default)]
pub(super) struct Throws {
    /// The blocks in which calls go on after the callee has thrown, one for each route.
    pub(super) landings: Vec<(Route, ir::Block)>,
    pub(super) own: Vec<Throw>,
    pub(super) misuse: Option<String>,
}

/// An exception that a hook makes itself.
pub(super) struct Throw {
    pub(super) from: ir::Block,
    pub(super) to: ir::Block,
    pub(super) exception: Vec<ir::Value>,
}

impl Throws {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.landings.is_empty() && self.own.is_empty() && self.misuse.is_none()
    }

    pub(super) fn has_ended(&self, block: ir::Block) -> bool {
        self.own.iter().any(|throw| throw.from == block)
    }

    fn take_landing(&mut self, route: Route) -> Option<ir::Block> {
        let position = self.landings.iter().position(|it| it.0 == route)?;
        Some(self.landings.swap_remove(position).1)
    }
}

impl<D: Dialect> Site<'_, D> {
    /// Where an exception would go from the code that is being emitted.
    pub(super) fn route(&self) -> Route {
        let (function, inst) = (self.source(), self.inst());
        match self.phase {
            Phase::Control => Route::Forbidden,
            Phase::Leaving => Route::Caller,
            Phase::Operation if function.is_terminator(inst) => Route::Handlers,
            Phase::Operation => match function.kind(inst) {
                Kind::Op(op) if !function.dialect().may_throw(op) => Route::Forbidden,
                _ => Route::Caller,
            },
        }
    }

    /// Gives the empty block to which the current one is to branch with `exception`.
    pub(super) fn note_throw(&mut self, exception: &[ir::Value]) -> ir::Block {
        if self.route() == Route::Forbidden {
            let cause = match self.phase {
                Phase::Operation => "it throws, but `Dialect::may_throw` says that it cannot",
                _ => "a hook throws where only an op or a call may",
            };
            let effect = "so the exception would skip the handlers around it";
            self.throws.misuse.get_or_insert(format!("{cause}, {effect}"));
        }
        let (from, to) = (self.block(), self.create_block());
        self.set_cold_block(to);
        self.throws.own.push(Throw { from, to, exception: exception.to_vec() });
        to
    }

    /// The empty block in which a call goes on after its callee has thrown.
    pub(super) fn landing(&mut self, route: Route, payload: &[ir::Type]) -> ir::Block {
        if let Some(&(_, block)) = self.throws.landings.iter().find(|it| it.0 == route) {
            return block;
        }
        let block = self.block_with(payload.iter().copied());
        self.set_cold_block(block);
        self.throws.landings.push((route, block));
        block
    }
}

impl<D: Dialect, B: Backend<D>> Translator<'_, D, B> {
    pub(super) fn throw(&mut self, exception: Value, handlers: &[Edge]) -> Step {
        self.fetch_as(&[exception], [self.exception_type()?].into_iter())?;
        self.dispatch(&self.operands.clone(), handlers)
    }

    /// Leads all that the instruction's code may throw to its handlers, or out of the function.
    #[inline(never)]
    pub(super) fn route_exceptions(&mut self, inst: Inst) -> Step {
        let (view, resume) = (self.function.view(inst), self.site.block());
        self.site.throws.misuse.take().map_or(Ok(()), Err)?;
        let landing = self.site.throws.take_landing(Route::Handlers);
        let own = mem::take(&mut self.site.throws.own);
        if landing.is_some() || !own.is_empty() {
            let exception = self.gather(landing, own)?;
            let handlers = match view.exception().filter(|_| view.results.len() > 0) {
                Some(value) => {
                    let mut parts = exception.iter().copied();
                    self.define_param(value, |_, _| parts.next().expect("it has their type"));
                    view.edges
                }
                None => &[],
            };
            self.dispatch(&exception, handlers)?;
        }
        // The hooks that have just run may have made calls too.
        if let Some(landing) = self.site.throws.take_landing(Route::Caller) {
            self.site.seal_and_enter(landing);
            self.return_thrown()?;
        }
        if let Some(landing) = self.site.throws.take_landing(Route::Forbidden) {
            self.site.seal_and_enter(landing);
            self.site.ins().trap(UNDECLARED_THROW);
        }
        self.site.switch_to_block(resume);
        self.adopt_marks()?;
        self.site.throws.misuse.take().map_or(Ok(()), Err)
    }

    /// Joins the exceptions of callees and of hooks in a new block, and gives their parts there.
    fn gather(&mut self, landing: Option<ir::Block>, own: Vec<Throw>) -> Step<Vec<ir::Value>> {
        let ty = self.exception_type()?;
        let gathered = self.site.block_with(self.backend.parts(ty).iter().copied());
        self.site.set_cold_block(gathered);
        if let Some(landing) = landing {
            self.site.seal_and_enter(landing);
            let (payload, mut parts) = (self.site.block_params(landing).to_vec(), Vec::new());
            self.backend.caught(&mut self.site, &payload, ty, &mut parts)?;
            self.check_parts(&parts, [ty].into_iter(), "`Backend::caught` gives")?;
            self.site.ins().jump(gathered, &as_args(&parts));
        }
        for Throw { to, exception, .. } in own {
            self.check_parts(&exception, [ty].into_iter(), "the thrown exception has")?;
            self.site.seal_and_enter(to);
            self.site.ins().jump(gathered, &as_args(&exception));
        }
        self.site.seal_and_enter(gathered);
        let parts = self.site.block_params(gathered).to_vec();
        for (position, &part) in parts.iter().enumerate() {
            if self.backend.is_collected(ty, position) {
                self.site.mark_reference(part);
            }
        }
        Ok(parts)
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
        self.throw_to_caller(exception)
    }

    fn throw_to_caller(&mut self, exception: &[ir::Value]) -> Step {
        let earlier = self.site.throws.own.len();
        self.site.phase = Phase::Leaving;
        self.backend.throw(&mut self.site, exception)?;
        self.site.phase = Phase::Control;
        if self.site.throws.own.len() > earlier {
            return Err("`Backend::throw` passes an exception on, and cannot throw another".into());
        }
        if self.site.exceptions == Exceptions::Status && !self.site.is_ended() {
            return self.return_thrown();
        }
        self.site.trap_unless_ended();
        Ok(())
    }

    /// Returns the status 1, after zeros that the caller ignores.
    fn return_thrown(&mut self) -> Step {
        if !self.returns_status() {
            return Err("an exception may leave the function, which has no status result".into());
        }
        let mut returns = self.site.func.signature.returns.clone();
        returns.pop();
        let mut parts: Vec<_> = returns.iter().map(|it| self.site.zero(it.value_type)).collect();
        parts.push(self.site.ins().iconst(STATUS, 1));
        self.site.ins().return_(&parts);
        Ok(())
    }

    fn exception_type(&self) -> Step<D::Type> {
        let ty = self.function.dialect().exception_type();
        Ok(ty.ok_or("the dialect has no exceptions")?)
    }
}
