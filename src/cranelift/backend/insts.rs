//! Each kind of instruction.

use alloc::vec::Vec;
use core::mem;

use cranelift_codegen::ir::{self, ArgumentPurpose, InstBuilder};

use super::exceptions::Phase;
use super::signature::{STATUS, has_status_after};
use super::values::check_types;
use super::{Backend, Exceptions, Step, Translator};
use crate::ir::{StoredKind, View};
use crate::{Dialect, Inst, Kind, Value, Values};

impl<D: Dialect, B: Backend<D>> Translator<'_, D, B> {
    #[inline(always)]
    pub(super) fn inst(&mut self, inst: Inst) -> Step {
        let view = self.function.view(inst);
        match view.kind {
            StoredKind::Op(op) => self.op(self.function.terms.op(op), &view)?,
            _ => self.control(inst)?,
        }
        if self.site.has_new_marks() {
            self.adopt_marks()?;
        }
        if self.site.throws.is_empty() { Ok(()) } else { self.route_exceptions(inst) }
    }

    #[inline(always)]
    fn op(&mut self, op: &D::Op, view: &View<'_>) -> Step {
        self.fetch(view.operands)?;
        self.results.clear();
        self.site.begin_hook();
        self.site.phase = Phase::Operation;
        self.backend.op(&mut self.site, op, &self.operands, &mut self.results)?;
        self.complete(view, "`Backend::op` gives")
    }

    #[inline(never)]
    fn control(&mut self, inst: Inst) -> Step {
        let view = &self.function.view(inst);
        let (operands, edges) = (view.operands, view.edges);
        match self.function.kind(inst) {
            Kind::Op(_) => unreachable!("an op has a path of its own"),
            Kind::Call(name) => self.call(name, view),
            Kind::Assert(_) => self.narrow(view),
            Kind::Guard { ty, exit } => {
                self.fetch(&operands[..1])?;
                let known = self.function.ty(operands[0]);
                let passes = self.backend.has_type(&mut self.site, &self.operands, known, ty)?;
                self.exit_unless(passes, exit, &operands[1..])?;
                self.narrow(view)
            }
            Kind::ExitUnless { exit } => {
                let passes = self.is_true(operands[0])?;
                self.exit_unless(passes, exit, &operands[1..])
            }
            Kind::Exit { exit } => self.exit(exit, operands),
            Kind::Jump => self.jump(edges[0]),
            Kind::Branch => self.branch(operands[0], edges),
            Kind::Switch => self.switch(operands[0], edges),
            Kind::Return => self.ret(operands),
            Kind::Throw => self.throw(operands[0], edges),
            Kind::Unreachable => {
                self.backend.unreachable(&mut self.site)?;
                self.site.trap_unless_ended();
                Ok(())
            }
        }
    }

    fn call(&mut self, name: &str, view: &View<'_>) -> Step {
        self.site.phase = Phase::Operation;
        let (callee, signature) = self.backend.callee(&mut self.site, name)?;
        self.fetch_as(view.operands, signature.params.iter().copied())?;

        let dfg = &self.site.func.dfg;
        let imported = dfg.ext_funcs.get(callee);
        let imported = imported.ok_or("`Backend::callee` gives another function's import")?;
        let native = &dfg.signatures[imported.signature];
        if let Some(position) = native.special_param_index(ArgumentPurpose::VMContext) {
            let context = self.site.context();
            let context = context.ok_or("the callee takes a context, but the caller has none")?;
            self.operands.insert(position.min(self.operands.len()), context);
        }
        let expected = native.params.iter().map(|param| param.value_type);
        check_types(dfg, &self.operands, expected, "it passes")?;

        let may_throw = match self.site.exceptions {
            Exceptions::Unwind => true,
            Exceptions::Status => has_status_after(native, self.part_count(&signature.returns)),
        };
        self.results.clear();
        self.site.begin_hook();
        if may_throw {
            self.results.extend(self.site.call(callee, &self.operands));
        } else {
            let call = self.site.ins().call(callee, &self.operands);
            self.results.extend(self.site.inst_results(call));
        }
        self.complete(view, "the callee returns")
    }

    /// Makes `results` the parts of the instruction's results, and goes on in the normal way.
    #[inline(always)]
    fn complete(&mut self, view: &View<'_>, origin: &str) -> Step {
        self.site.phase = Phase::Control;
        if !self.site.seems_open() && self.site.is_ended() {
            self.go_on_after_throw(view.normal_results())?;
        }
        self.define(view.normal_results(), origin)?;
        view.edges.first().map_or(Ok(()), |&normal| self.jump(normal))
    }

    /// The code after an op that always throws is still translated, into a block that nothing
    /// reaches.
    #[cold]
    fn go_on_after_throw(&mut self, results: Values) -> Step {
        if !self.site.throws.has_ended(self.site.block()) {
            return self.require_open_block();
        }
        let unreachable = self.site.create_block();
        self.site.seal_and_enter(unreachable);
        let types = results.map(|result| self.function.ty(result));
        let types = types.flat_map(|ty| self.backend.parts(ty));
        self.results = types.map(|&ty| self.site.zero(ty)).collect();
        Ok(())
    }

    pub(super) fn require_open_block(&self) -> Step {
        if self.site.is_ended() {
            Err("its code must leave the current block open".into())
        } else {
            Ok(())
        }
    }

    /// Yields the first operand under the type of the result.
    fn narrow(&mut self, view: &View<'_>) -> Step {
        let function = self.function;
        self.fetch_as(&view.operands[..1], view.results.clone().map(|it| function.ty(it)))?;
        mem::swap(&mut self.operands, &mut self.results);
        self.complete(view, "its operand has")
    }

    fn exit_unless(&mut self, condition: ir::Value, exit: u32, state: &[Value]) -> Step {
        let (next, failure) = (self.site.create_block(), self.site.create_block());
        self.site.ins().brif(condition, next, &[], failure, &[]);
        self.site.set_cold_block(failure);
        self.site.seal_and_enter(failure);
        self.exit(exit, state)?;
        self.site.seal_and_enter(next);
        Ok(())
    }

    fn exit(&mut self, exit: u32, state: &[Value]) -> Step {
        self.fetch(state)?;
        let types: Vec<_> = state.iter().map(|&it| self.function.ty(it)).collect();
        self.site.phase = Phase::Leaving;
        self.backend.exit(&mut self.site, exit, &self.operands, &types)?;
        self.site.phase = Phase::Control;
        self.site.trap_unless_ended();
        Ok(())
    }

    fn ret(&mut self, values: &[Value]) -> Step {
        self.fetch_as(values, self.function.return_types().iter().copied())?;
        if self.returns_status() {
            self.operands.push(self.site.zero(STATUS));
        }
        let expected = self.site.func.signature.returns.iter().map(|it| it.value_type);
        check_types(&self.site.func.dfg, &self.operands, expected, "it returns")?;
        self.site.ins().return_(&self.operands);
        Ok(())
    }

    pub(super) fn returns_status(&self) -> bool {
        let count = || self.part_count(self.function.return_types());
        self.site.exceptions == Exceptions::Status
            && has_status_after(&self.site.func.signature, count())
    }

    fn part_count(&self, types: &[D::Type]) -> usize {
        types.iter().map(|&ty| self.backend.parts(ty).len()).sum()
    }
}
