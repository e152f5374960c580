//! Copying the instructions of one block, and asking the hook about its ops and calls.

use alloc::format;

use smallvec::SmallVec;

use super::Site;
use super::copier::Copier;
use crate::draft::{Caller, Purpose};
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{Block, Dialect, Function, Inst, Kind, Label, StoredKind, Values, View, show_op};
use crate::verify::counted;

impl<S: Dialect, D: Dialect> Copier<'_, '_, S, D> {
    #[track_caller]
    pub(super) fn copy_insts(&mut self, block: Block) -> Option<()> {
        let (function, terminator) = (self.function, self.function.terminator(block));
        for inst in function.insts(block) {
            let view = function.view(inst);
            self.carry_debug_info(inst);
            if Some(inst) == terminator {
                self.keep_latch(block);
                self.in_wrapper(&mut |wrapper, body, copy| {
                    wrapper.write_carriers(body, copy, block)
                })?;
            }
            self.operands.clear();
            for &operand in view.operands {
                let value = self.value(operand);
                self.operands.push(value);
            }
            match view.exception() {
                Some(_) => self.copy_with_handlers(inst)?,
                None => self.copy_plainly(&view)?,
            }
            if self.b.draft().has_left() {
                self.keep_latch(block);
                break;
            }
        }
        Some(())
    }

    /// Copies an instruction whose operands have been mapped, with the handlers that are active.
    #[track_caller]
    pub(super) fn copy_plainly(&mut self, view: &View<'_>) -> Option<()> {
        let (function, inst) = (self.function, view.inst);
        if let StoredKind::Op(_) | StoredKind::Call(_) = view.kind {
            if let Some(line) = self.ask_hook(inst)? {
                return self.accept_replacements(view.normal_results(), line);
            }
            if self.b.draft().has_left() {
                return Some(());
            }
        }
        let inst_count = self.b.draft().function().inst_bound();
        let mut results = Values::placeholders(0);
        match function.kind(inst) {
            Kind::Op(op) => match (self.source.kept_op)(op) {
                Some(op) => results = self.b.emit(op, &self.operands),
                None => self.b.attempt(|_| Err(not_replaced(function, op)))?,
            },
            Kind::Call(name) => {
                self.describe_callee(name, view.operands, view.normal_results());
                results = self.b.call(&self.callee, &self.operands);
            }
            Kind::Assert(ty) => {
                let ty = self.twin_type(ty);
                results = self.test(inst, StoredKind::Assert(ty))?;
            }
            Kind::Guard { ty, exit } => {
                let ty = self.twin_type(ty);
                results = self.test(inst, StoredKind::Guard { ty, exit })?;
            }
            Kind::ExitUnless { exit } => _ = self.test(inst, StoredKind::ExitUnless { exit })?,
            Kind::Exit { exit } => self.b.attempt(|b| {
                b.draft_mut().check_open()?;
                b.draft_mut().check_operands(&self.operands)?;
                b.body().exit(StoredKind::Exit { exit }, &self.operands);
                Ok(())
            })?,
            Kind::Jump => self.jump_along(view.edges[0], None),
            Kind::Branch | Kind::Switch => self.fork(inst),
            Kind::Return => self.copy_return(function.inst_block(inst))?,
            Kind::Throw => self.b.throw(self.operands[0]),
            Kind::Unreachable => self.b.unreachable(),
        }
        self.check()?;
        for (original, twin) in view.normal_results().zip(results) {
            self.define(original, twin);
        }
        let target = self.b.draft().function();
        if target.inst_bound() > inst_count {
            let twin = target.handle(target.inst_bound() - 1);
            self.insts.set(inst, twin);
            if let Some(line) = function.origin(inst) {
                self.b.draft_mut().credit(twin, line);
            }
        }
        Some(())
    }

    /// Returns the line at which the hook has replaced `inst`, if it has.
    #[inline]
    #[track_caller]
    fn ask_hook(&mut self, inst: Inst) -> Option<Option<Caller>> {
        let mut site = Site {
            function: self.function,
            inst,
            operands: &self.operands,
            replacements: &mut self.replacements,
            replaced_at: None,
        };
        (self.hook)(self.b, &mut site);
        let replaced_at = site.replaced_at;
        self.b.attempt(|b| {
            if b.body.draft.function().owner() == self.owner {
                Ok(replaced_at)
            } else {
                let message = "the hook has left the builder in another function";
                Err(Error::new(ErrorKind::Misuse, message))
            }
        })
    }

    fn accept_replacements(&mut self, results: Values, line: Caller) -> Option<()> {
        let function = self.function;
        self.b.attempt(|b| {
            let draft = b.draft_mut();
            draft.set_line(line);
            draft.check_open()?;
            if results.len() != self.replacements.len() {
                let has = counted(results.len(), "result");
                let given = counted(self.replacements.len(), "value");
                let message = format!("the instruction has {has}, but is replaced by {given}");
                return Err(Error::new(ErrorKind::CountMismatch, message));
            }
            for (original, &twin) in results.clone().zip(&self.replacements) {
                b.draft_mut().check_use(twin, Purpose::Operand)?;
                let ty = b.terms().intern(self.source.ty(function.ty(original)));
                b.body().check_stored(twin, ty, &"the result that it replaces")?;
            }
            Ok(())
        })?;
        for (position, original) in results.enumerate() {
            self.define(original, self.replacements[position]);
        }
        Some(())
    }

    /// Copies an assertion, a guard or a conditional exit.
    #[track_caller]
    fn test(&mut self, inst: Inst, kind: StoredKind) -> Option<Values> {
        let ty = self.function.results(inst).next().map(|it| self.type_of(it));
        self.b.attempt(|b| b.body().copy_test(kind, &self.operands, ty))
    }

    /// Copies a branch or a switch.
    #[track_caller]
    fn fork(&mut self, inst: Inst) {
        let (function, operand) = (self.function, self.operands[0]);
        let merge = function.merge(function.inst_block(inst));
        if let Some(merge) = merge.filter(|it| it.continue_target.is_none()) {
            self.declare(merge);
        }
        self.args.clear();
        let mut ways = SmallVec::<[_; 4]>::new();
        for &edge in function.edges_of(inst) {
            let start = self.args.len();
            let twin = self.pass(edge, None);
            ways.push((function.label(edge), twin, start..self.args.len()));
        }
        let target = |position: usize| ways[position].1.with(&self.args[ways[position].2.clone()]);
        if let Kind::Branch = function.kind(inst) {
            return self.b.branch(operand, target(0), target(1));
        }
        let cases = (ways.iter().enumerate()).filter_map(|(position, way)| match way.0 {
            Label::Case(key) => Some((key, target(position))),
            _ => None,
        });
        self.b.switch(operand, target(0), cases);
    }
}

#[cold]
fn not_replaced<S: Dialect>(function: &Function<S>, op: &S::Op) -> Error {
    let op = show_op(function.dialect(), op);
    let message = format!("the hook does not replace `{op}`, which is of another dialect");
    Error::new(ErrorKind::Misuse, message).note("call `Site::replace` for every op")
}
