//! Each kind of instruction, and the edges that leave it.

use alloc::vec::Vec;

use cranelift_codegen::ir::{self, ArgumentPurpose, InstBuilder, TrapCode};

use super::values::as_args;
use super::{Backend, Step, Translator};
use crate::{Dialect, Edge, Inst, Kind, Label, Value};

/// The trap that ends a block which never runs to its end.
const UNREACHABLE: TrapCode = TrapCode::unwrap_user(1);

impl<D: Dialect, B: Backend<D>> Translator<'_, D, B> {
    pub(super) fn inst(&mut self, inst: Inst) -> Step {
        let function = self.function;
        let operands = function.operands(inst);
        let edges = match function.is_terminator(inst) {
            true => function.outgoing(function.inst_block(inst)),
            false => &[],
        };
        match function.kind(inst) {
            Kind::Op(op) => self.op(inst, op, edges),
            Kind::Call(name) => self.call(inst, name, edges),
            Kind::Assert(_) => self.narrow(inst),
            Kind::Guard { ty, exit } => {
                let passes = self.has_type(operands[0], ty)?;
                self.exit_unless(passes, exit, &operands[1..])?;
                self.narrow(inst)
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
                self.trap_unless_ended();
                Ok(())
            }
        }?;
        self.route_exceptions(inst, edges)
    }

    fn op(&mut self, inst: Inst, op: &D::Op, edges: &[Edge]) -> Step {
        let (operands, mut results) = (self.fetch(self.function.operands(inst))?, self.list());
        self.site.is_covered = !edges.is_empty();
        self.backend.op(&mut self.site, op, &operands, &mut results)?;
        self.give_back(operands);
        self.complete(inst, results, edges, "`Backend::op` gives")
    }

    fn call(&mut self, inst: Inst, name: &str, edges: &[Edge]) -> Step {
        self.site.is_covered = !edges.is_empty();
        let (callee, signature) = self.backend.callee(&mut self.site, name)?;
        let types = signature.params.iter().copied();
        let mut args = self.fetch_as(self.function.operands(inst), types)?;

        let dfg = &self.site.func.dfg;
        let imported = dfg.ext_funcs.get(callee);
        let imported = imported.ok_or("`Backend::callee` gives another function's import")?;
        let native = &dfg.signatures[imported.signature];
        if let Some(position) = native.special_param_index(ArgumentPurpose::VMContext) {
            let context = self.site.context();
            let context = context.ok_or("the callee takes a context, but the caller has none")?;
            args.insert(position.min(args.len()), context);
        }
        let expected = native.params.iter().map(|param| param.value_type);
        self.check_types(&args, expected, "it passes")?;

        let mut results = self.list();
        results.extend(self.site.call(callee, &args));
        self.give_back(args);
        self.complete(inst, results, edges, "the callee returns")
    }

    /// Gives an op or call its results, and goes on in the normal way.
    fn complete(
        &mut self,
        inst: Inst,
        parts: Vec<ir::Value>,
        edges: &[Edge],
        origin: &str,
    ) -> Step {
        self.site.is_covered = false;
        if self.site.is_ended() {
            return Err("its code must leave the current block open".into());
        }
        let mut results = self.function.results(inst);
        if !edges.is_empty() {
            results.next_back();
        }
        self.define(results, &parts, origin)?;
        self.give_back(parts);
        edges.first().map_or(Ok(()), |&normal| self.jump(normal))
    }

    /// Yields the first operand under the type of the result.
    fn narrow(&mut self, inst: Inst) -> Step {
        let function = self.function;
        let types = function.results(inst).map(|result| function.ty(result));
        let parts = self.fetch_as(&function.operands(inst)[..1], types)?;
        self.complete(inst, parts, &[], "its operand has")
    }

    fn has_type(&mut self, value: Value, wanted: D::Type) -> Step<ir::Value> {
        let (parts, known) = (self.fetch(&[value])?, self.function.ty(value));
        self.backend.has_type(&mut self.site, &parts, known, wanted)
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
        let parts = self.fetch(state)?;
        let types: Vec<_> = state.iter().map(|&it| self.function.ty(it)).collect();
        self.backend.exit(&mut self.site, exit, &parts, &types)?;
        self.trap_unless_ended();
        Ok(())
    }

    fn ret(&mut self, values: &[Value]) -> Step {
        let parts = self.fetch_as(values, self.function.return_types().iter().copied())?;
        let expected = self.site.func.signature.returns.iter();
        self.check_types(&parts, expected.map(|it| it.value_type), "it returns")?;
        self.site.ins().return_(&parts);
        self.give_back(parts);
        Ok(())
    }

    pub(super) fn trap_unless_ended(&mut self) {
        if !self.site.is_ended() {
            self.site.ins().trap(UNREACHABLE);
        }
    }
}

/// Edges.
impl<D: Dialect, B: Backend<D>> Translator<'_, D, B> {
    pub(super) fn jump(&mut self, edge: Edge) -> Step {
        let (function, target) = (self.function, self.function.target(edge));
        let types = function.params(target).iter().map(|&it| function.ty(it));
        let (args, target) = (self.fetch_as(function.args(edge), types)?, self.block(target));
        self.site.ins().jump(target, &as_args(&args));
        self.give_back(args);
        Ok(())
    }

    fn is_true(&mut self, condition: Value) -> Step<ir::Value> {
        let (parts, ty) = (self.fetch(&[condition])?, self.function.ty(condition));
        let condition = self.backend.is_true(&mut self.site, &parts, ty)?;
        self.give_back(parts);
        Ok(condition)
    }

    fn branch(&mut self, condition: Value, edges: &[Edge]) -> Step {
        let condition = self.is_true(condition)?;
        let (yes, no) = (self.destination(edges[0]), self.destination(edges[1]));
        self.site.ins().brif(condition, yes, &[], no, &[]);
        self.fill_detours()
    }

    fn switch(&mut self, selector: Value, edges: &[Edge]) -> Step {
        let (parts, ty) = (self.fetch(&[selector])?, self.function.ty(selector));
        let selector = self.backend.case(&mut self.site, &parts, ty)?;
        self.give_back(parts);
        let (default, mut cases) = (self.destination(edges[0]), Vec::new());
        for &edge in &edges[1..] {
            if let Label::Case(key) = self.function.label(edge) {
                cases.push((key, self.destination(edge)));
            }
        }
        self.site.switch(selector, default, cases);
        self.fill_detours()
    }

    /// A block without parameters that leads along `edge`. Arguments are converted and passed in a
    /// block of their own, which Cranelift would make for the moves anyway.
    fn destination(&mut self, edge: Edge) -> ir::Block {
        if self.function.args(edge).is_empty() {
            return self.block(self.function.target(edge));
        }
        let detour = self.site.create_block();
        self.detours.push((edge, detour));
        detour
    }

    fn fill_detours(&mut self) -> Step {
        while let Some((edge, detour)) = self.detours.pop() {
            self.site.seal_and_enter(detour);
            self.jump(edge)?;
        }
        Ok(())
    }
}
