//! Untyped variables, and the values whose types must wait for them.
//!
//! A value is *provisional* if it depends on a phi whose inputs were not all known when it was
//! read. Its type is then only an upper bound. A check that it fails is put off until `finish`,
//! which infers the final types.

use alloc::{vec, vec::Vec};
use core::fmt;

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};

use crate::builder::{Builder, Caller, Var};
use crate::ir::error::Error;
use crate::ir::{Block, Dialect, Function, Kind, Span, Value, Values};
use crate::types::Lattice;
use crate::types::infer::{Start, infer, is_unwritten};
use crate::verify::types;

pub(super) struct Inference<D: Dialect> {
    untyped: EntitySet<Var>,
    states: SecondaryMap<Value, State>,
    /// The writes to variables with a declared type, which must hold for the final types too.
    writes: Vec<Write<D::Type>>,
    /// Whether the return types are to be joined, since none were declared.
    joins_returns: bool,

    /// Whether later functions infer types from their start.
    pub(super) is_enabled: bool,
    top: D::Type,
    result_count: fn(&D, &D::Op) -> usize,
    settle: fn(&mut Builder<D>, Value),
    pub(super) finish: fn(&mut Builder<D>) -> Result<(), Error>,
}

impl<D: Dialect> Inference<D> {
    /// The state in which another function begins.
    pub(super) fn fresh(&self) -> Self {
        Self {
            untyped: EntitySet::new(),
            states: SecondaryMap::new(),
            writes: Vec::new(),
            joins_returns: false,
            ..*self
        }
    }
}

pub(super) struct Write<Type> {
    var: Var,
    pub(super) ty: Type,
    pub(super) value: Value,
    block: Block,
    at: Caller,
    span: Option<Span>,
}

/// What is known of a value whose type is inferred.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
enum State {
    #[default]
    Unseen,
    Provisional,
    Final,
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
        self.infer_types().is_enabled = true;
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
        let var = self.var(name, self.dialect().top());
        if var != Var::PLACEHOLDER {
            self.infer_types().untyped.insert(var);
        }
        var
    }

    /// Makes `finish` infer this function's types.
    pub(super) fn infer_types(&mut self) -> &mut Inference<D> {
        let top = self.dialect().top();
        self.typed().inference.get_or_insert_with(|| Inference {
            untyped: EntitySet::new(),
            states: SecondaryMap::new(),
            writes: Vec::new(),
            joins_returns: false,
            is_enabled: false,
            top,
            result_count: D::result_count,
            settle: Self::settle,
            finish: Self::finish_inference,
        })
    }

    /// Types each new phi that `value` depends on, after its inputs. One on a cycle stays at the top.
    fn settle(&mut self, value: Value) {
        if self.infer_types().states[value] != State::Unseen {
            return;
        }
        if is_unwritten(&self.function, value) {
            // Either this is dead code, or `finish` has something better to say about the read.
            return self.mark_provisional(value);
        }
        let mut stack = vec![(value, false)];
        while let Some((phi, has_typed_inputs)) = stack.pop() {
            if has_typed_inputs {
                self.join_inputs(phi);
            } else if self.is_untyped_phi(phi) && self.infer_types().states[phi] == State::Unseen {
                self.mark_provisional(phi);
                stack.push((phi, true));
                self.visit_inputs(phi, |input| stack.push((input, false)));
            }
        }
    }

    fn join_inputs(&mut self, phi: Value) {
        let mut inputs = Vec::new();
        self.visit_inputs(phi, |input| inputs.push(input));
        inputs.retain(|&input| input != phi && !is_unwritten(&self.function, input));
        let types = inputs.iter().map(|&input| self.function.ty(input));
        // An incomplete phi has no inputs.
        if let Some(ty) = types.reduce(|a, b| self.dialect().join(a, b)) {
            self.function.set_type(phi, ty);
            if !self.any_provisional(&inputs) {
                self.infer_types().states[phi] = State::Final;
            }
        }
    }

    fn finish_inference(&mut self) -> Result<(), Error> {
        let inferred = self.inferred_phis(&self.function);
        infer(&mut self.function, &inferred, Start::Empty)?;
        let inference = self.typed.as_ref().and_then(|it| it.inference.as_ref());
        let inference = inference.expect("this hook is part of it");
        if inference.joins_returns {
            join_returns(&mut self.function);
        }
        for write in inference.writes.iter().filter(|_| self.wants_checks) {
            let value = self.function.resolve(write.value);
            let is_live = self.function.contains(write.block) && self.function.contains(value);
            if is_live && !is_unwritten(&self.function, value) {
                let name = fmt::from_fn(|f| write!(f, "variable `{}`", self.show_var(write.var)));
                types::check_assignment(&self.function, value, write.ty, name)
                    .map_err(|error| error.at(Some(write.at)).with_span(write.span))?;
            }
        }
        Ok(())
    }
}

/// Makes each return type the join of what is returned there.
fn join_returns<D: Lattice>(function: &mut Function<D>) {
    let terminators = function
        .blocks()
        .filter_map(|block| function.terminator(block));
    let returns: Vec<_> = terminators
        .filter(|&it| matches!(function.kind(it), Kind::Return))
        .collect();
    let mut types = function.return_types().to_vec();
    for (position, ty) in types.iter_mut().enumerate() {
        let returned = returns
            .iter()
            .map(|&it| function.ty(function.operands(it)[position]));
        let joined = returned.reduce(|a, b| function.dialect().join(a, b));
        *ty = joined.unwrap_or(*ty);
    }
    function.set_return_types(types);
}

/// What the ordinary calls ask.
impl<D: Dialect> Builder<D> {
    #[inline]
    fn inference(&self) -> Option<&Inference<D>> {
        self.typed.as_ref()?.inference.as_ref()
    }

    fn inference_mut(&mut self) -> Option<&mut Inference<D>> {
        self.typed.as_mut()?.inference.as_mut()
    }

    /// Whether a check of these values' types must wait for `finish`.
    #[inline]
    pub(in crate::builder) fn any_provisional(&self, values: &[Value]) -> bool {
        self.inference().is_some_and(|it| {
            values
                .iter()
                .any(|&value| it.states[value] == State::Provisional)
        })
    }

    fn mark_provisional(&mut self, value: Value) {
        if let Some(inference) = self.inference_mut() {
            inference.states[value] = State::Provisional;
        }
    }

    /// Gives the result of a read the best type that is known.
    #[cold]
    #[inline(never)]
    pub(in crate::builder) fn typed_read(&mut self, value: Value) -> Value {
        let Some(settle) = self.inference().map(|it| it.settle) else {
            return value;
        };
        // A provisional phi may have folded since it was written to this variable.
        let value = match self.any_provisional(&[value]) {
            true => self.resolve(value),
            false => value,
        };
        settle(self, value);
        value
    }

    /// Notes that `value` has gone into `var`, which is declared to hold `ty`.
    #[cold]
    #[inline(never)]
    pub(in crate::builder) fn note_write(
        &mut self,
        var: Var,
        ty: D::Type,
        value: Value,
        at: Caller,
    ) {
        let (block, span) = (self.current, self.function.current_span());
        if let Some(inference) = self.inference_mut().filter(|it| it.top != ty) {
            inference.writes.push(Write {
                var,
                ty,
                value,
                block,
                at,
                span,
            });
        }
    }

    pub(super) fn writes(&self) -> &[Write<D::Type>] {
        self.inference().map_or(&[], |it| &it.writes)
    }

    /// Makes a variable for a helper's result. It is untyped if this function infers types.
    pub(in crate::builder) fn make_inferred_var(&mut self, otherwise: D::Type) -> Var {
        let var = self.make_var("", self.inference().map_or(otherwise, |it| it.top));
        if let Some(inference) = self.inference_mut() {
            inference.untyped.insert(var);
        }
        var
    }

    /// Makes a variable for a result of type `ty`, which waits for a `finally`.
    pub(in crate::builder) fn make_result_var(&mut self, ty: D::Type) -> Var {
        let var = self.make_var("result", ty);
        if let Some(inference) = self.inference_mut().filter(|it| it.joins_returns) {
            inference.untyped.insert(var);
        }
        var
    }

    /// Notes that `results` have types that follow from those of `operands`.
    pub(super) fn mark_results(&mut self, results: Values, operands: &[Value]) {
        let state = match self.any_provisional(operands) {
            true => State::Provisional,
            false => State::Final,
        };
        if let Some(inference) = self.inference_mut() {
            results.for_each(|result| inference.states[result] = state);
        }
    }

    /// Whether `phi` has no declared type: it is an untyped variable's, or it receives a result of
    /// an op that has handlers.
    pub(super) fn is_inferred(&self, phi: Value) -> bool {
        self.is_untyped_phi(phi)
            || self
                .inference()
                .is_some_and(|it| it.states[phi] != State::Unseen)
    }

    pub(super) fn inferred_phis(&self, function: &Function<D>) -> EntitySet<Value> {
        let phis = function.blocks().flat_map(|block| function.params(block));
        let mut inferred = EntitySet::new();
        inferred.extend(phis.copied().filter(|&phi| self.is_inferred(phi)));
        inferred
    }

    /// Lets later returns have any types, if this function infers those. `finish` joins them.
    #[cold]
    #[inline(never)]
    pub(in crate::builder) fn note_first_return(&mut self, values: &[Value]) {
        if let Some(inference) = self.inference_mut() {
            inference.joins_returns = true;
            let top = inference.top;
            self.function.set_return_types(values.iter().map(|_| top));
        }
    }

    /// Leaves upper bounds in the scratch buffer, for an op that cannot be checked yet.
    pub(super) fn guess_results(&mut self, op: &D::Op) {
        if let Some(&Inference {
            top, result_count, ..
        }) = self.inference()
        {
            let count = result_count(self.dialect(), op);
            self.scratch.result_types.clear();
            self.scratch.result_types.resize(count, top);
        }
    }

    /// Visits the inputs of a variable's phi, if it is complete. Returns whether it is.
    pub(super) fn visit_inputs(&mut self, phi: Value, mut visit: impl FnMut(Value)) -> bool {
        let owner = self.function.owner();
        let (engine, mut host) = self.engine_and_host();
        engine.inputs_of(&mut host, phi.index, |input| visit(Value::of(input, owner)))
    }

    fn is_untyped_phi(&self, value: Value) -> bool {
        let variable = self.engine.variable_of(value.index).zip(self.inference());
        variable.is_some_and(|(index, it)| it.untyped.contains(Var::new(index as usize)))
    }
}
