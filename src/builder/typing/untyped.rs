//! Untyped variables, and the values whose types must wait for them.
//!
//! A value is *provisional* if it depends on a phi whose inputs were not all known when it was
//! read. Its type is then only an upper bound. A check that it fails is put off until `finish`,
//! which infers the final types.

use alloc::{boxed::Box, vec::Vec};

use cranelift_entity::EntitySet;

use super::Typing;
use crate::builder::{Body, Builder, Var};
use crate::draft::{Caller, Draft, Provisional, SlowFlags};
use crate::ir::{Block, Definition, Dialect, Skeleton, Span, Ty, Value};
use crate::types::Lattice;

pub(super) struct Inference {
    untyped: EntitySet<Var>,
    /// The phis whose types are inferred and have been given, for now or for good.
    typed: EntitySet<Value>,
    /// The writes to variables with a declared type, which must hold for the final types too.
    pub(super) writes: Vec<Write>,
    /// Whether the return types are to be joined, since none were declared.
    pub(super) joins_returns: bool,
    pub(super) top: Ty,

    /// The phis that are being settled, and whether their inputs have been.
    stack: Vec<(Value, bool)>,
    inputs: Vec<Value>,
}

pub(super) struct Write {
    pub(super) var: Var,
    pub(super) ty: Ty,
    pub(super) value: Value,
    pub(super) block: Block,
    pub(super) at: Caller,
    pub(super) span: Option<Span>,
}

impl<D: Dialect> Builder<D> {
    /// Whether [`enable_inference`](Self::enable_inference) has been called.
    pub fn is_inference_enabled(&self) -> bool {
        self.body.typing.always_infers
    }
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
        let body = self.body_with_lattice();
        body.typing.always_infers = true;
        body.typing.infer_types(&mut body.draft);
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
            let Body { typing, draft, .. } = b.body_with_lattice();
            Ok(typing.infer_types(draft).make_var(draft, name))
        });
        var.unwrap_or(Var::PLACEHOLDER)
    }

    pub(super) fn body_with_lattice(&mut self) -> &mut Body<'_> {
        self.body.draft.language_mut().offer_lattice();
        &mut self.body
    }
}

impl Typing {
    /// Makes `finish` infer this function's types.
    pub(super) fn infer_types(&mut self, draft: &mut Draft<'_>) -> &mut Inference {
        self.inference.get_or_insert_with(|| {
            draft.set_flag(SlowFlags::WATCH_ALL, true);
            let top = draft.language_mut().lattice().top();
            let mut inference = self.spare_inference.take().unwrap_or_else(|| Inference::new(top));
            inference.reset(top);
            inference
        })
    }

    /// Gives the result of a read the best type that is known.
    #[inline]
    pub(in crate::builder) fn refine(&mut self, draft: &mut Draft<'_>, value: Value) -> Value {
        let Some(inference) = &mut self.inference else {
            return value;
        };
        // A phi that has been removed never gets a type, so the value that replaces it is typed
        // instead.
        let value = draft.resolve(value);
        if draft.function().ty(value) == inference.top {
            inference.settle(draft, &mut self.provisional, value);
        }
        value
    }

    /// Notes that `value` has gone into `var`, which is declared to hold `ty`.
    #[inline]
    pub(in crate::builder) fn note_write(
        &mut self,
        draft: &Draft<'_>,
        var: Var,
        ty: Ty,
        value: Value,
    ) {
        if let Some(inference) = self.inference.as_mut().filter(|it| it.top != ty) {
            let (block, at, span) = (draft.current(), draft.line(), draft.span());
            inference.writes.push(Write { var, ty, value, block, at, span });
        }
    }

    pub(super) fn writes(&self) -> &[Write] {
        self.inference.as_ref().map_or(&[], |it| &it.writes)
    }

    /// Makes an untyped variable, if this function infers types.
    pub(in crate::builder) fn make_untyped_var(
        &mut self,
        draft: &mut Draft<'_>,
        name: &str,
    ) -> Option<Var> {
        Some(self.inference.as_mut()?.make_var(draft, name))
    }

    /// If this function infers types, lets its returns have any types, and gives the type to check
    /// them against. `finish` then joins the returned types.
    pub(in crate::builder) fn join_returns(&mut self) -> Option<Ty> {
        let inference = self.inference.as_mut()?;
        inference.joins_returns = true;
        Some(inference.top)
    }

    pub(in crate::builder) fn joins_returns(&self) -> bool {
        self.inference.as_ref().is_some_and(|it| it.joins_returns)
    }

    /// Whether `phi` has no declared type, since it is an untyped variable's.
    pub(super) fn is_inferred(&self, draft: &Draft<'_>, phi: Value) -> bool {
        self.inference.as_ref().is_some_and(|it| {
            it.typed.contains(phi) || !draft.is_finished() && it.is_untyped_phi(draft, phi)
        })
    }

    pub(super) fn inferred_phis(&self, function: &Skeleton) -> EntitySet<Value> {
        let typed = self.inference.iter().flat_map(|it| it.typed.iter());
        let mut inferred = EntitySet::new();
        inferred.extend(typed.filter(|&phi| function.contains(phi)));
        inferred
    }
}

impl Inference {
    fn new(top: Ty) -> Box<Self> {
        Box::new(Self {
            untyped: EntitySet::new(),
            typed: EntitySet::new(),
            writes: Vec::new(),
            joins_returns: false,
            top,
            stack: Vec::new(),
            inputs: Vec::new(),
        })
    }

    fn reset(&mut self, top: Ty) {
        self.untyped.clear();
        self.typed.clear();
        self.writes.clear();
        self.joins_returns = false;
        self.top = top;
    }

    fn make_var(&mut self, draft: &mut Draft<'_>, name: &str) -> Var {
        let var = draft.make_var(name, self.top);
        self.untyped.insert(var);
        var
    }

    fn is_untyped_phi(&self, draft: &Draft<'_>, value: Value) -> bool {
        draft.variable_of(value).is_some_and(|var| self.untyped.contains(var))
    }

    /// Whether `value` is what an untyped variable holds before its first write. It adds nothing to
    /// a join.
    pub(super) fn is_unwritten(&self, function: &Skeleton, value: Value) -> bool {
        function.ty(value) == self.top && function.definition(value) == Some(Definition::Undefined)
    }

    /// Notes that `phi`, which belongs to `var`, stays in the finished function.
    pub(super) fn note_phi(&mut self, phi: Value, var: Var) {
        if self.untyped.contains(var) {
            self.typed.insert(phi);
        }
    }

    /// Types each new phi that `value` depends on, after its inputs. One on a cycle stays at the top.
    fn settle(&mut self, draft: &mut Draft<'_>, provisional: &mut Provisional, value: Value) {
        if self.is_unwritten(draft.function(), value) {
            // The read has found no write. Its type stays provisional, so that no use fails now
            // with a type error: either the code is dead, or `finish` reports the undefined read,
            // which is the real fault.
            provisional.insert(value);
            return;
        }
        self.stack.push((value, false));
        while let Some((phi, has_typed_inputs)) = self.stack.pop() {
            if has_typed_inputs {
                self.join_inputs(draft, provisional, phi);
            } else if self.is_untyped_phi(draft, phi) && self.typed.insert(phi) {
                provisional.insert(phi);
                self.stack.push((phi, true));
                draft.visit_operands(phi, |input| self.stack.push((input, false)));
            }
        }
    }

    fn join_inputs(&mut self, draft: &mut Draft<'_>, provisional: &mut Provisional, phi: Value) {
        let mut inputs = core::mem::take(&mut self.inputs);
        inputs.clear();
        draft.visit_operands(phi, |input| inputs.extend((input != phi).then_some(input)));
        let (function, count) = (draft.function(), inputs.len());
        inputs.retain(|&input| !self.is_unwritten(function, input));
        // If the edges that bring values prove dead, the phi is replaced by the undefined value,
        // which has the top type. So the phi cannot be given a narrower type yet.
        let mut sources = function.home(phi).into_iter().flat_map(|it| function.predecessors(it));
        let may_be_undefined = inputs.len() < count && sources.any(|it| !draft.is_reachable(it));
        // An incomplete phi has no inputs yet, so it keeps the top type too.
        if let (false, Some((&first, others))) = (may_be_undefined, inputs.split_first()) {
            let mut ty = draft.function().ty(first);
            for &input in others {
                let other = draft.function().ty(input);
                if other != ty {
                    ty = draft.language_mut().lattice().join(ty, other);
                }
            }
            draft.set_phi_type(phi, ty);
            if !inputs.iter().any(|&it| provisional.contains(it)) {
                provisional.remove(phi);
            }
        }
        self.inputs = inputs;
    }
}
