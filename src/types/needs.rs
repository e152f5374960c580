//! Carries constraints from uses back to the guards that they rest on.
//!
//! Besides the constraints that the front-end states, each instruction needs its operands to stay
//! acceptable. So relaxing cannot make a function ill-typed, whatever the front-end forgets.
//!
//! Only *loose* values need that: phis, the results of guards and assertions, and those results of
//! ops that would widen with their operands.

use alloc::vec::Vec;

use cranelift_entity::{EntitySet, SecondaryMap};
use smallvec::SmallVec;

use super::{Constraint, Ladder};
use crate::budgets::{LOOKAHEAD, OPERAND_GROUPS};
use crate::ir::{Definition, Dialect, FunctionRef, Inst, Kind, Skeleton, Value};
use crate::verify::types::fits;

/// A function that may be unfinished.
pub(crate) trait Flow<D: Dialect> {
    fn function(&self) -> FunctionRef<'_, D>;

    /// The value that stands for `value`, if its type is final.
    fn settled(&mut self, value: Value) -> Option<Value>;

    /// Visits the inputs of `phi`, unless there may be more to come. Returns whether it did.
    fn inputs(&mut self, phi: Value, visit: impl FnMut(Value)) -> bool;
}

impl<D: Dialect> Flow<D> for FunctionRef<'_, D> {
    fn function(&self) -> FunctionRef<'_, D> {
        *self
    }

    fn settled(&mut self, value: Value) -> Option<Value> {
        Some(self.resolve(value)).filter(|&value| self.contains(value))
    }

    fn inputs(&mut self, phi: Value, visit: impl FnMut(Value)) -> bool {
        if let Some(Definition::Param(block, position)) = self.definition(phi) {
            let inputs = self.incoming(block).map(|edge| self.args(edge)[position]);
            inputs.for_each(visit);
        }
        true
    }
}

/// The constraints that have arrived at each value and guard.
#[derive(Clone)]
pub(crate) struct Needs<Level: Clone> {
    at: SecondaryMap<Value, Need<Level>>,
    work: Vec<(Value, Constraint<Level>)>,
    loose_results: EntitySet<Value>,
}

#[derive(Clone, Copy)]
struct Need<Level> {
    value: Option<Constraint<Level>>,
    /// What the guard that defines the value must still test, given what its source has.
    guard: Option<Constraint<Level>>,
}

impl<Level> Default for Need<Level> {
    fn default() -> Self {
        Self { value: None, guard: None }
    }
}

impl<Level: Copy + Ord> Needs<Level> {
    pub(crate) fn new() -> Self {
        Self { at: SecondaryMap::new(), work: Vec::new(), loose_results: EntitySet::new() }
    }

    pub(super) fn with_capacity(value_count: usize) -> Self {
        Self {
            at: SecondaryMap::with_capacity(value_count),
            work: Vec::with_capacity(value_count),
            loose_results: EntitySet::with_capacity(value_count),
        }
    }

    /// The type that the guard which defines `result` must test, in place of `stated`.
    pub(super) fn relaxed<D: Ladder<Level = Level>>(
        &self,
        dialect: &D,
        result: Value,
        stated: D::Type,
    ) -> D::Type {
        let lowest = dialect.levels().first().copied().map(Constraint::Level);
        let level = self.at[result].guard.or(lowest);
        level.map_or(stated, |level| level.relax(dialect, stated))
    }

    /// Each constrained value, with what it needs.
    pub(super) fn iter(&self) -> impl Iterator<Item = (Value, Constraint<Level>)> {
        self.at.iter().filter_map(|(value, need)| Some((value, need.value?)))
    }

    pub(crate) fn require(&mut self, value: Value, constraint: Constraint<Level>) {
        self.work.push((value, constraint));
    }

    /// Requires that `value` may still go where `bound` is expected.
    pub(crate) fn require_type<D: Ladder<Level = Level>>(
        &mut self,
        function: FunctionRef<'_, D>,
        value: Value,
        bound: D::Type,
    ) {
        self.require_that(function, value, |ty| fits(function.dialect(), ty, bound));
    }

    fn require_that<D: Ladder<Level = Level>>(
        &mut self,
        function: FunctionRef<'_, D>,
        value: Value,
        test: impl Fn(D::Type) -> bool,
    ) {
        let dialect = function.dialect();
        let value = function.resolve(value);
        if self.is_loose(&function, value) {
            let widest = |level| widest(dialect, function.ty(value), level);
            self.require(value, lowest(dialect, |level| test(widest(level))));
        }
    }

    #[inline]
    pub(crate) fn is_loose(&self, function: &Skeleton, value: Value) -> bool {
        self.loose_results.contains(value) || function.is_phi(value)
    }

    /// Requires that `inst` stays valid, after the instructions that define its operands. A call's
    /// needs are in its signature, which is not here.
    pub(crate) fn require_valid<D: Ladder<Level = Level>>(
        &mut self,
        function: FunctionRef<'_, D>,
        inst: Inst,
        scratch: &mut Vec<D::Type>,
    ) {
        let dialect = function.dialect();
        let operands = function.operands(inst);
        match function.kind(inst) {
            Kind::Op(op) if operands.iter().any(|&it| self.is_loose(&function, it)) => {
                let mut may_widen = dialect.is_copy(op);
                self.require_op(function, (op, operands), scratch, |widened| {
                    let mut pairs = function.results(inst).zip(widened);
                    may_widen |= pairs.any(|(result, &ty)| function.ty(result) != ty);
                    true
                });
                if may_widen {
                    self.loose_results.extend(function.results(inst));
                }
            }
            Kind::Assert(_) => self.loose_results.extend(function.results(inst)),
            Kind::Branch | Kind::ExitUnless { .. } => {
                self.require_that(function, operands[0], |ty| dialect.is_condition(ty))
            }
            Kind::Switch => self.require_that(function, operands[0], |ty| dialect.is_selector(ty)),
            Kind::Return => {
                for (&value, &ty) in operands.iter().zip(function.return_types()) {
                    self.require_type(function, value, function.terms.ty(ty));
                }
            }
            Kind::Throw => {
                if let Some(ty) = dialect.exception_type() {
                    self.require_type(function, operands[0], ty);
                }
            }
            Kind::Guard { ty, .. } => {
                let result = function.results(inst).first();
                self.loose_results.insert(result);
                // A guard that always fails gives its result the tested type, and the code after it
                // relies on that. So the guard must stay exact. Its operand may widen only as long
                // as whatever could then pass still has the result's type.
                if dialect.meet(function.ty(operands[0]), ty).is_none() {
                    self.at[result].guard = Some(Constraint::Exact);
                    let is_promised = |both| dialect.is_subtype(both, function.ty(result));
                    self.require_that(function, operands[0], |source| {
                        dialect.meet(source, ty).is_none_or(is_promised)
                    });
                }
            }
            _ => {}
        }
    }

    /// Requires that `op` still takes `operands`, and that its results' types pass `test`.
    pub(crate) fn require_op<D: Ladder<Level = Level>>(
        &mut self,
        function: FunctionRef<'_, D>,
        (op, operands): (&D::Op, &[Value]),
        results: &mut Vec<D::Type>,
        mut test: impl FnMut(&[D::Type]) -> bool,
    ) {
        let dialect = function.dialect();
        let type_of = |&value: &Value| function.ty(function.resolve(value));
        let mut types = SmallVec::<[D::Type; 8]>::new();
        operands.iter().for_each(|it| types.push(type_of(it)));
        let size = operands.len().div_ceil(OPERAND_GROUPS.get()).max(1);
        for (index, group) in operands.chunks(size).enumerate() {
            let is_loose = |&value: &Value| self.is_loose(&function, function.resolve(value));
            if !group.iter().any(is_loose) {
                continue;
            }
            // This closure widens the group's types as far as `constraint` allows, and returns
            // whether any has changed.
            let widen = |types: &mut [D::Type], constraint: Constraint<Level>| {
                let slots = types[index * size..].iter_mut().zip(group);
                slots.fold(false, |has_changed, (slot, value)| {
                    let ty = type_of(value);
                    let ty = constraint.on(dialect, ty).relax(dialect, ty);
                    has_changed | (core::mem::replace(slot, ty) != ty)
                })
            };
            let constraint = lowest(dialect, |level| {
                results.clear();
                !widen(&mut types, level.into())
                    || dialect.check(op, &types, results).is_ok() && test(results)
            });
            if (index + 1) * size < operands.len() {
                widen(&mut types, constraint);
            }
            group.iter().for_each(|&value| self.require(value, constraint));
        }
    }

    /// Carries everything that has been required as far as `flow` is known.
    pub(crate) fn propagate<D: Ladder<Level = Level>>(&mut self, flow: &mut impl Flow<D>) {
        let scratch = &mut Vec::new();
        while let Some((value, constraint)) = self.work.pop() {
            if let Some(value) = flow.settled(value) {
                self.arrive(flow, value, constraint, scratch);
            }
        }
    }

    /// Whether requiring `constraint` might make a guard stricter. It changes nothing.
    pub(crate) fn would_tighten<D: Ladder<Level = Level>>(
        &mut self,
        flow: &mut impl Flow<D>,
        value: Value,
        constraint: Constraint<Level>,
    ) -> bool {
        self.propagate(flow);
        let mut undo = Vec::new();
        let mut might = false;
        let scratch = &mut Vec::new();
        self.require(value, constraint);
        while !might && let Some((value, constraint)) = self.work.pop() {
            might = flow.settled(value).is_none_or(|value| {
                undo.push((value, self.at[value]));
                self.arrive(flow, value, constraint, scratch)
                    || undo.len() + self.work.len() > LOOKAHEAD.get()
            });
        }
        self.work.clear();
        for (value, need) in undo.into_iter().rev() {
            self.at[value] = need;
        }
        might
    }

    /// Takes one step back from `value`. Returns whether that made a guard stricter, or met a phi
    /// that is incomplete.
    fn arrive<D: Ladder<Level = Level>>(
        &mut self,
        flow: &mut impl Flow<D>,
        value: Value,
        constraint: Constraint<Level>,
        scratch: &mut Vec<D::Type>,
    ) -> bool {
        let function = flow.function();
        let old = self.at[value].value;
        let dialect = function.dialect();
        let ty = function.ty(value);
        let constraint = constraint.on(dialect, ty).combine(dialect, old);
        if old == Some(constraint) {
            return false;
        }
        self.at[value].value = Some(constraint);
        match function.definition(value) {
            Some(Definition::Result(inst, position)) => {
                self.cross(function, inst, (position, value), constraint, scratch)
            }
            _ => !flow.inputs(value, |input| self.work.push((input, constraint))),
        }
    }

    /// Passes a result's constraint to the operands. Returns whether that made a guard stricter.
    fn cross<D: Ladder<Level = Level>>(
        &mut self,
        function: FunctionRef<'_, D>,
        inst: Inst,
        (position, result): (usize, Value),
        constraint: Constraint<Level>,
        scratch: &mut Vec<D::Type>,
    ) -> bool {
        let dialect = function.dialect();
        let operands = function.operands(inst);
        let source_type = || function.ty(function.resolve(operands[0]));
        match (function.kind(inst), operands) {
            (Kind::Op(op), &[source]) if dialect.is_copy(op) => self.require(source, constraint),
            (Kind::Op(_), _) if !self.loose_results.contains(result) => {}
            (Kind::Op(op), _) => self.require_op(function, (op, operands), scratch, |results| {
                let allowed = |&new| constraint.allows(dialect, function.ty(result), new);
                results.get(position).is_none_or(allowed)
            }),
            (Kind::Assert(stated), &[source]) => {
                self.require(source, constraint.weaken(dialect, stated, source_type()));
            }
            (Kind::Guard { ty: stated, .. }, &[source, ..]) => {
                let before = self.relaxed(dialect, result, stated);
                let level = constraint.weaken(dialect, source_type(), stated);
                self.at[result].guard = Some(level.combine(dialect, self.at[result].guard));
                let after = self.relaxed(dialect, result, stated);
                self.require(source, constraint.weaken(dialect, after, source_type()));
                return after != before;
            }
            _ => {}
        }
        false
    }
}

/// The lowest level that passes `test`. Going downwards, only one fails, and a refusal is the costly
/// answer of `Dialect::check`.
fn lowest<D: Ladder>(dialect: &D, mut test: impl FnMut(D::Level) -> bool) -> Constraint<D::Level> {
    let level = dialect.levels().iter().copied().rev().take_while(|&level| test(level)).last();
    level.map_or(Constraint::Exact, Constraint::Level)
}

/// The widest type that a value of type `ty` can come to have while constrained to `level`.
fn widest<D: Ladder>(dialect: &D, ty: D::Type, level: D::Level) -> D::Type {
    Constraint::Level(level).on(dialect, ty).relax(dialect, ty)
}
