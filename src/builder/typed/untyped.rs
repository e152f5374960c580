//! Untyped variables, and the values whose types must wait for them.
//!
//! A value is *provisional* if it depends on a phi whose inputs were not all known when it was
//! read. Its type is then only an upper bound. A check that it fails is put off until `finish`,
//! which infers the final types.

use alloc::{format, vec, vec::Vec};

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};

use crate::builder::{Builder, Caller, Var};
use crate::error::Error;
use crate::ir::{Dialect, Function, Kind, Span, Value};
use crate::types::Lattice;
use crate::types::infer::{PhiRule, infer, is_unwritten};
use crate::verify::types;

pub(super) struct Inference<D: Dialect> {
    untyped: EntitySet<Var>,
    states: SecondaryMap<Value, State>,
    /// Writes of provisional values that did not fit their variables.
    writes: Vec<(Var, Value, Caller, Option<Span>)>,
    /// The positions of the return types that a provisional value has settled.
    returns: Vec<usize>,

    top: D::Type,
    result_count: fn(&D, &D::Op) -> usize,
    settle: fn(&mut Builder<D>, Value),
    pub(super) finish: fn(&mut Builder<D>) -> Result<(), Error>,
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
            returns: Vec::new(),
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
        let inference = self.typed.as_ref().and_then(|it| it.inference.as_ref());
        let inference = inference.expect("this hook is part of it");
        // A provisional parameter carries the result of an op that has handlers.
        infer(&mut self.function, |phi| {
            let variable = self.engine.variable_of(phi.index);
            let is_untyped =
                variable.is_some_and(|it| inference.untyped.contains(Var::new(it as usize)));
            match is_untyped || inference.states[phi] == State::Provisional {
                true => PhiRule::Join,
                false => PhiRule::Keep,
            }
        })?;
        join_returns(&mut self.function, &inference.returns);
        for &(var, value, at, span) in &inference.writes {
            let value = self.function.resolve(value);
            if self.function.contains(value) {
                let (ty, name) = (
                    self.variables[var].ty,
                    format!("variable `{}`", self.show_var(var)),
                );
                types::check_assignment(&self.function, value, ty, name)
                    .map_err(|error| error.at(Some(at)).with_span(span))?;
            }
        }
        Ok(())
    }
}

/// Makes the return types at `positions` the join of what is returned there.
fn join_returns<D: Lattice>(function: &mut Function<D>, positions: &[usize]) {
    let terminators = function
        .blocks()
        .filter_map(|block| function.terminator(block));
    let returns: Vec<_> = terminators
        .filter(|&it| matches!(function.kind(it), Kind::Return))
        .collect();
    let mut types = function.return_types().to_vec();
    for &position in positions {
        let returned = returns
            .iter()
            .map(|&it| function.ty(function.operands(it)[position]));
        let joined = returned.reduce(|a, b| function.dialect().join(a, b));
        types[position] = joined.unwrap_or(types[position]);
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

    pub(super) fn mark_provisional(&mut self, value: Value) {
        if let Some(inference) = self.inference_mut() {
            inference.states[value] = State::Provisional;
        }
    }

    /// Gives the result of a read the best type that is known.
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

    /// Puts off the `error` of a write until `finish`, if the value is provisional.
    #[cold]
    pub(in crate::builder) fn put_off_write(
        &mut self,
        (var, value): (Var, Value),
        error: Error,
        at: Caller,
    ) -> Result<(), Error> {
        let (is_provisional, span) = (self.any_provisional(&[value]), self.function.current_span());
        let inference = self.inference_mut().filter(|_| is_provisional);
        inference.ok_or(error)?.writes.push((var, value, at, span));
        Ok(())
    }

    /// Notes that `values` have settled the return types.
    #[inline(never)]
    pub(in crate::builder) fn note_first_return(&mut self, values: &[Value]) {
        if let Some(Inference {
            states, returns, ..
        }) = self.inference_mut()
        {
            returns
                .extend((0..values.len()).filter(|&it| states[values[it]] == State::Provisional));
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
