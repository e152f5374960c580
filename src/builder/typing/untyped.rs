//! Untyped variables, and the values whose types must wait for them.
//!
//! A value is *provisional* if it depends on a phi whose inputs were not all known when it was
//! read. Its type is then only an upper bound. A check that it fails is put off until `finish`,
//! which infers the final types.

use alloc::vec::Vec;
use core::fmt;

use cranelift_entity::EntitySet;

use super::Typing;
use crate::builder::{Builder, Var};
use crate::draft::{Caller, Detours, Draft};
use crate::ir::error::Error;
use crate::ir::{Block, Dialect, Function, Inst, Kind, Span, Value, Values};
use crate::types::Lattice;
use crate::types::infer::{Solver, Start};
use crate::types::results::is_unwritten;
use crate::verify::types;

pub(super) struct Inference<D: Dialect> {
    untyped: EntitySet<Var>,
    /// The phis whose types are inferred and have been given, for now or for good.
    typed: EntitySet<Value>,
    /// The writes to variables with a declared type, which must hold for the final types too.
    writes: Vec<Write<D::Type>>,
    /// Whether the return types are to be joined, since none were declared.
    joins_returns: bool,
    /// Whether later functions infer types from their start.
    pub(super) is_enabled: bool,
    top: D::Type,
    hooks: Hooks<D>,

    solver: Solver<D::Type>,
    /// The phis that are being settled, and whether their inputs have been.
    stack: Vec<(Value, bool)>,
    values: Vec<Value>,
}

struct Hooks<D: Dialect> {
    result_count: fn(&D, &D::Op) -> usize,
    settle: fn(&mut Inference<D>, &mut Draft<D>, Value),
    finish: fn(&mut Inference<D>, &mut Draft<D>) -> Result<(), Error>,
}

pub(super) struct Write<Type> {
    var: Var,
    pub(super) ty: Type,
    pub(super) value: Value,
    block: Block,
    at: Caller,
    span: Option<Span>,
}

impl<D: Lattice> Builder<D> {
    /// Infers types from here on, in this function and in later ones.
    ///
    /// The value of `&&` or `||` then has the join of both sides' types. A function that does not
    /// declare what it [`returns`](Self::returns) gets the join of all that it does. Without this
    /// call, inference starts anew in each function, at its first untyped variable, assertion or
    /// guard.
    ///
    /// ```
    #[doc = crate::types::example!()]
    /// b.enable_inference();
    /// let (int, string) = (b.param("int", INT), b.param("string", STRING));
    /// let or = b.begin_or(int);
    /// let either = b.end_short_circuit(or, string);
    /// assert_eq!(b.ty(either), Some(INT | STRING));
    /// ```
    pub fn enable_inference(&mut self) {
        let (typing, draft) = self.body.typing();
        typing.infer_types(draft).is_enabled = true;
    }

    /// Declares a variable that takes values of any type. Its phis take the join of their inputs.
    ///
    /// Inside a loop, that join is not known until [`finish`](Self::finish). Until then,
    /// [`ty`](Self::ty) gives a supertype for the phi and what is computed from it, and their uses
    /// are accepted. `finish` reports a use that the final types make invalid, at its own line.
    ///
    /// ```
    #[doc = crate::types::example!()]
    /// let (x, more) = (b.untyped_var("x"), b.param("more", INT));
    /// let (header, exit) = (b.block("header"), b.block("exit"));
    /// let int = b.op(INT, []);
    /// b.write(x, int);
    /// b.jump(header);
    ///
    /// b.switch_to(header);
    /// let phi = b.read(x);
    /// let float = b.op(FLOAT, []);
    /// b.write(x, float);
    /// b.branch(more, header, exit);
    ///
    /// b.switch_to(exit);
    /// b.ret([phi]);
    /// assert_eq!(b.finish()?.ty(phi), INT | FLOAT);
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn untyped_var(&mut self, name: &str) -> Var {
        let var = self.attempt(|b| {
            let (typing, draft) = b.body.typing();
            Ok(typing.infer_types(draft).make_var(draft, name))
        });
        var.unwrap_or(Var::PLACEHOLDER)
    }
}

impl<D: Lattice> Typing<D> {
    /// Makes `finish` infer this function's types.
    pub(super) fn infer_types(&mut self, draft: &mut Draft<D>) -> &mut Inference<D> {
        self.inference.get_or_insert_with(|| {
            draft.set_detour(Detours::WATCHED, true);
            let hooks = Hooks {
                result_count: D::result_count,
                settle: Inference::settle,
                finish: Inference::infer_final_types,
            };
            (self.spare_inference.take())
                .unwrap_or_else(|| Inference::new(draft.dialect().top(), hooks).into())
        })
    }
}

/// What the ordinary calls ask.
impl<D: Dialect> Typing<D> {
    /// Gives the result of a read the best type that is known.
    #[inline]
    pub(in crate::builder) fn refine(&mut self, draft: &mut Draft<D>, value: Value) -> Value {
        let Some(inference) = &mut self.inference else {
            return value;
        };
        // A phi that has been removed is never typed, but what replaces it is.
        let value = draft.resolve(value);
        if draft.function().ty(value) == inference.top {
            (inference.hooks.settle)(inference, draft, value);
        }
        value
    }

    /// Notes that `value` has gone into `var`, which is declared to hold `ty`.
    #[inline]
    pub(in crate::builder) fn note_write(
        &mut self,
        draft: &Draft<D>,
        var: Var,
        ty: D::Type,
        value: Value,
    ) {
        if let Some(inference) = self.inference.as_mut().filter(|it| it.top != ty) {
            inference.writes.push(Write {
                var,
                ty,
                value,
                block: draft.current(),
                at: draft.line(),
                span: draft.span(),
            });
        }
    }

    pub(super) fn writes(&self) -> &[Write<D::Type>] {
        self.inference.as_ref().map_or(&[], |it| &it.writes)
    }

    /// Makes an untyped variable, if this function infers types.
    pub(in crate::builder) fn make_untyped_var(
        &mut self,
        draft: &mut Draft<D>,
        name: &str,
    ) -> Option<Var> {
        Some(self.inference.as_mut()?.make_var(draft, name))
    }

    /// Lets returns have any types, if this function infers those, and gives the type for that.
    /// `finish` joins them.
    pub(in crate::builder) fn join_returns(&mut self) -> Option<D::Type> {
        let inference = self.inference.as_mut()?;
        inference.joins_returns = true;
        Some(inference.top)
    }

    pub(in crate::builder) fn joins_returns(&self) -> bool {
        self.inference.as_ref().is_some_and(|it| it.joins_returns)
    }

    /// Whether `phi` has no declared type, since it is an untyped variable's.
    pub(super) fn is_inferred(&self, draft: &Draft<D>, phi: Value) -> bool {
        self.inference.as_ref().is_some_and(|it| {
            it.typed.contains(phi) || !draft.is_finished() && it.is_untyped_phi(draft, phi)
        })
    }

    pub(super) fn inferred_phis(&self, function: &Function<D>) -> EntitySet<Value> {
        (self.inference.as_ref()).map_or_else(EntitySet::new, |it| it.inferred_phis(function))
    }
}

impl<D: Dialect> Inference<D> {
    fn new(top: D::Type, hooks: Hooks<D>) -> Self {
        Self {
            untyped: EntitySet::new(),
            typed: EntitySet::new(),
            writes: Vec::new(),
            joins_returns: false,
            is_enabled: false,
            top,
            hooks,
            solver: Solver::new(),
            stack: Vec::new(),
            values: Vec::new(),
        }
    }

    pub(super) fn reset(&mut self) {
        self.untyped.clear();
        self.typed.clear();
        self.writes.clear();
        self.joins_returns = false;
    }

    /// The state in which another function begins.
    pub(super) fn fresh(&self) -> Self {
        Self { is_enabled: self.is_enabled, ..Self::new(self.top, Hooks { ..self.hooks }) }
    }

    fn make_var(&mut self, draft: &mut Draft<D>, name: &str) -> Var {
        let var = draft.make_var(name, self.top);
        self.untyped.insert(var);
        var
    }

    /// Notes that `results` have types that follow from those of `operands`.
    #[inline]
    pub(super) fn mark_results(
        &mut self,
        draft: &mut Draft<D>,
        results: Values,
        operands: &[Value],
    ) {
        if draft.any_provisional(operands) {
            results.for_each(|result| draft.set_provisional(result, true));
        }
    }

    /// Makes upper bounds the result types, for an op that cannot be checked yet.
    pub(super) fn guess_results(&self, draft: &mut Draft<D>, op: &D::Op) {
        let count = (self.hooks.result_count)(draft.dialect(), op);
        draft.set_result_types(core::iter::repeat_n(self.top, count));
    }

    fn is_untyped_phi(&self, draft: &Draft<D>, value: Value) -> bool {
        (draft.variable_of(value)).is_some_and(|var| self.untyped.contains(var))
    }

    /// Notes that `phi`, which belongs to `var`, stays in the finished function.
    pub(super) fn note_phi(&mut self, phi: Value, var: Var) {
        if self.untyped.contains(var) {
            self.typed.insert(phi);
        }
    }

    fn inferred_phis(&self, function: &Function<D>) -> EntitySet<Value> {
        let is_placed = |&phi: &Value| function.contains(phi);
        let mut inferred = EntitySet::new();
        inferred.extend(self.typed.iter().filter(is_placed));
        inferred
    }

    pub(super) fn finish(&mut self, draft: &mut Draft<D>) -> Result<(), Error> {
        (self.hooks.finish)(self, draft)
    }
}

impl<D: Lattice> Inference<D> {
    /// Types each new phi that `value` depends on, after its inputs. One on a cycle stays at the top.
    fn settle(&mut self, draft: &mut Draft<D>, value: Value) {
        if is_unwritten(draft.function(), value) {
            // Either this is dead code, or `finish` has something better to say about the read.
            return draft.set_provisional(value, true);
        }
        self.stack.push((value, false));
        while let Some((phi, has_typed_inputs)) = self.stack.pop() {
            if has_typed_inputs {
                self.join_inputs(draft, phi);
            } else if self.is_untyped_phi(draft, phi) && self.typed.insert(phi) {
                draft.set_provisional(phi, true);
                self.stack.push((phi, true));
                draft.visit_operands(phi, |input| self.stack.push((input, false)));
            }
        }
    }

    fn join_inputs(&mut self, draft: &mut Draft<D>, phi: Value) {
        let inputs = &mut self.values;
        inputs.clear();
        draft.visit_operands(phi, |input| inputs.extend((input != phi).then_some(input)));
        let (function, count) = (draft.function(), inputs.len());
        inputs.retain(|&input| !is_unwritten(function, input));
        // If the other edges prove dead, the phi gives way to the undefined value, of the top type.
        let mut sources = function.home(phi).into_iter().flat_map(|it| function.predecessors(it));
        if inputs.len() < count && sources.any(|it| !draft.is_reachable(it)) {
            return;
        }
        let types = inputs.iter().map(|&input| function.ty(input));
        // An incomplete phi has no inputs.
        if let Some(ty) = types.reduce(|a, b| draft.dialect().join(a, b)) {
            draft.set_phi_type(phi, ty);
            draft.set_provisional(phi, draft.any_provisional(inputs));
        }
    }

    /// Retypes and checks again what the calls' own checks do not vouch for, which is often nothing.
    fn infer_final_types(&mut self, draft: &mut Draft<D>) -> Result<(), Error> {
        self.values.clear();
        draft.list_retyped(&mut self.values);
        let function = draft.placed_function();
        let inferred = self.inferred_phis(function);
        let has_changes = !self.values.is_empty() || !inferred.is_empty();
        if has_changes {
            let order = function.reverse_postorder();
            (self.solver).infer(function, &order, (&inferred, Start::Empty), &self.values)?;
        }
        let returns = match self.joins_returns {
            true => join_returns(function),
            false => Vec::new(),
        };
        if draft.settings().wants_checks && !draft.is_checking() {
            self.check_writes(draft, |_| true)?;
        } else if has_changes && draft.is_checking() {
            self.check_writes(draft, |value| self.solver.has_changed(value))?;
            draft.check_retyped(self.solver.unchecked())?;
        }
        draft.check_retyped(&returns)
    }

    fn check_writes(
        &self,
        draft: &Draft<D>,
        is_suspect: impl Fn(Value) -> bool,
    ) -> Result<(), Error> {
        let function = draft.function();
        for write in &self.writes {
            let value = function.resolve(write.value);
            let is_live = || function.contains(write.block) && function.contains(value);
            if is_suspect(value) && is_live() && !is_unwritten(function, value) {
                let name = fmt::from_fn(|f| write!(f, "variable `{}`", draft.show_var(write.var)));
                types::check_assignment(function, value, write.ty, name)
                    .map_err(|error| error.at(Some(write.at)).with_span(write.span))?;
            }
        }
        Ok(())
    }
}

/// Makes each return type the join of what is returned there, and lists the returns.
fn join_returns<D: Lattice>(function: &mut Function<D>) -> Vec<Inst> {
    let terminators = function.blocks().filter_map(|block| function.terminator(block));
    let returns: Vec<_> =
        terminators.filter(|&it| matches!(function.kind(it), Kind::Return)).collect();
    let mut types = function.return_types().to_vec();
    for (position, ty) in types.iter_mut().enumerate() {
        let returned = returns.iter().map(|&it| function.ty(function.operands(it)[position]));
        let joined = returned.reduce(|a, b| function.dialect().join(a, b));
        *ty = joined.unwrap_or(*ty);
    }
    function.set_return_types(types);
    returns
}
