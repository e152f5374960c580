//! Recomputes types to a fixed point: phis take the join of their inputs, and results follow.
//!
//! Work goes in sweeps in reverse postorder, and visits only what has a changed input. A phi only
//! grows, every cycle has a phi, and a phi that keeps growing is widened, so the sweeps end.

use alloc::collections::{BinaryHeap, VecDeque};
use alloc::{format, vec, vec::Vec};
use core::cmp::Reverse;

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};

use super::Lattice;
use crate::analysis::Uses;
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{Definition, Function, Inst, Kind, Use, Value};
use crate::verify::report::locate;
use crate::verify::types::invalid_op;

/// How often a phi may grow around a loop before each step of widening.
const TRIPS_BEFORE_WIDENING: u32 = 64;

/// Where an inferred phi's type begins.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Start {
    /// With no values, so that it ends as the least that admits its inputs.
    Empty,
    /// As it is, so that it can only grow.
    Current,
}

/// Retypes the `inferred` phis from their inputs, and every result from its operands.
///
/// Fails at the first op or assertion that the final types make invalid. Other uses are left for
/// the caller to check.
pub(crate) fn infer<D: Lattice>(
    function: &mut Function<D>,
    inferred: &EntitySet<Value>,
    start: Start,
) -> Result<(), Error> {
    let mut solver = Solver::new(function, inferred, start);
    solver.solve();
    let Solver { types, steps, .. } = solver;
    for (index, ty) in types.iter().enumerate() {
        let value = function.handle(index);
        if let Some(ty) = ty.filter(|&ty| ty != function.ty(value)) {
            function.set_type(value, ty);
            function.set_verified(false);
        }
    }
    retype_undefined_inputs(function);

    let (mut operands, mut results) = (Vec::new(), Vec::new());
    for step in &steps {
        // An operand without a type comes from a fault elsewhere, which is the one to report.
        if let Subject::Inst(inst) = step.subject
            && collect_types(&types, typed_operands(function, inst), &mut operands)
        {
            evaluate(function, inst, &operands, &mut results)
                .map_err(|error| locate(function, inst, error))?;
        }
    }
    Ok(())
}

/// The error for asserting a type that `source` cannot have.
#[cold]
pub(crate) fn contradiction<D: Lattice>(
    function: &Function<D>,
    source: Value,
    stated: D::Type,
) -> Error {
    let message = format!(
        "{} has type {}, which contradicts the assertion that it has type {}",
        function.show_value(source),
        function.show_type(function.ty(source)),
        function.show_type(stated),
    );
    Error::new(ErrorKind::Contradiction, message)
}

/// Whether `value` is what an untyped variable holds before its first write. It adds nothing to a
/// join.
pub(crate) fn is_unwritten<D: Lattice>(function: &Function<D>, value: Value) -> bool {
    function.definition(value) == Some(Definition::Undefined)
        && function.ty(value) == function.dialect().top()
}

/// The operands that the types of the results of `inst` depend on.
pub(crate) fn typed_operands<D: Lattice>(function: &Function<D>, inst: Inst) -> &[Value] {
    match function.kind(inst) {
        Kind::Op(_) => function.operands(inst),
        Kind::Assert(_) | Kind::Guard { .. } => &function.operands(inst)[..1],
        _ => &[],
    }
}

/// Gives the results' types, apart from an exception. A guard that always fails gives none.
fn evaluate<D: Lattice>(
    function: &Function<D>,
    inst: Inst,
    operands: &[D::Type],
    results: &mut Vec<D::Type>,
) -> Result<(), Error> {
    let (dialect, sources) = (function.dialect(), function.operands(inst));
    results.clear();
    match function.kind(inst) {
        Kind::Op(op) => {
            let expected = function.results(inst).len() - usize::from(function.is_terminator(inst));
            let refuse = |reason: &str| invalid_op(function, op, sources, reason);
            dialect
                .check(op, operands, results)
                .map_err(|reason| refuse(&reason))?;
            if results.len() != expected {
                let count = results.len();
                return Err(refuse(&format!(
                    "it has {count} results on these types, but was built with {expected}"
                )));
            }
        }
        Kind::Assert(stated) => {
            let both = dialect.meet(operands[0], stated);
            results.push(both.ok_or_else(|| contradiction(function, sources[0], stated))?);
        }
        Kind::Guard { ty, .. } => results.extend(dialect.meet(operands[0], ty)),
        _ => {}
    }
    Ok(())
}

/// Lists the types of `values` in `list`, and returns whether each of them has one.
fn collect_types<T: Copy>(types: &[Option<T>], values: &[Value], list: &mut Vec<T>) -> bool {
    list.clear();
    list.extend(values.iter().map_while(|value| types[value.index()]));
    list.len() == values.len()
}

fn retype_undefined_inputs<D: Lattice>(function: &mut Function<D>) {
    let mut inputs = Vec::new();
    for edge in function.blocks().flat_map(|it| function.outgoing(it)) {
        let params = function.params(function.target(*edge));
        for (position, (&arg, &phi)) in function.args(*edge).iter().zip(params).enumerate() {
            if is_unwritten(function, arg) {
                inputs.push((Use::Argument(*edge, position), function.ty(phi)));
            }
        }
    }
    for (place, ty) in inputs {
        let undefined = function.undefined(ty);
        function.set_use(place, undefined);
    }
}

#[derive(Clone, Copy)]
enum Subject {
    Phi(Value),
    Inst(Inst),
}

/// Something to recompute. Steps are numbered in reverse postorder.
struct Step<Type> {
    subject: Subject,
    is_queued: bool,
    /// For a phi, the join of the inputs so far. Keeping it spares a wide phi from rescanning.
    joined: Option<Type>,
    /// How often a change has come around a loop to this step.
    trips: u32,
}

struct Solver<'f, D: Lattice> {
    function: &'f Function<D>,
    uses: Uses<'f>,
    /// By value. `None` stands for the empty type: no value has arrived yet.
    types: Vec<Option<D::Type>>,
    steps: Vec<Step<D::Type>>,
    phi_steps: SecondaryMap<Value, Option<u32>>,
    inst_steps: SecondaryMap<Inst, Option<u32>>,
    /// Sweeps and steps, earliest first.
    queue: BinaryHeap<Reverse<(u32, u32)>>,
    now: (u32, u32),
    /// Types for the values that nothing may ever arrive at, though they are no fault: a phi of
    /// undefined values, and a guard that always fails.
    fallbacks: VecDeque<(Value, D::Type)>,
}

impl<'f, D: Lattice> Solver<'f, D> {
    fn new(function: &'f Function<D>, inferred: &EntitySet<Value>, start: Start) -> Self {
        let mut solver = Self {
            function,
            uses: function.uses(),
            types: vec![None; function.value_bound()],
            steps: Vec::new(),
            phi_steps: SecondaryMap::new(),
            inst_steps: SecondaryMap::new(),
            queue: BinaryHeap::new(),
            now: (0, 0),
            fallbacks: VecDeque::new(),
        };
        for (index, ty) in solver.types.iter_mut().enumerate() {
            *ty = Some(function.ty(Value::new(index)));
        }
        for block in function.reverse_postorder() {
            let phis = function.params(block).iter().copied();
            for phi in phis.filter(|&phi| inferred.contains(phi)) {
                solver.add_phi(phi, start);
            }
            function.insts(block).for_each(|inst| solver.add_inst(inst));
        }
        // The types that are known from the start reach their phis here, and the rest as they change.
        for index in 0..solver.types.len() {
            if let Some(ty) = solver.types[index] {
                solver.set(Value::new(index), ty);
            }
        }
        solver
    }

    fn add_phi(&mut self, phi: Value, start: Start) {
        if start == Start::Empty {
            self.types[phi.index()] = None;
        }
        self.phi_steps[phi] = Some(self.add_step(Subject::Phi(phi), self.types[phi.index()]));
    }

    fn add_inst(&mut self, inst: Inst) {
        if typed_operands(self.function, inst).is_empty() {
            return;
        }
        let exceptions = usize::from(self.function.is_terminator(inst));
        for result in self.function.results(inst).rev().skip(exceptions) {
            self.types[result.index()] = None;
        }
        self.inst_steps[inst] = Some(self.add_step(Subject::Inst(inst), None));
    }

    fn add_step(&mut self, subject: Subject, joined: Option<D::Type>) -> u32 {
        let number = self.steps.len() as u32;
        self.steps.push(Step {
            subject,
            is_queued: true,
            joined,
            trips: 0,
        });
        self.queue.push(Reverse((0, number)));
        number
    }

    fn solve(&mut self) {
        let (mut operands, mut results) = (Vec::new(), Vec::new());
        loop {
            while let Some(Reverse(next)) = self.queue.pop() {
                self.now = next;
                let step = &mut self.steps[next.1 as usize];
                step.is_queued = false;
                match step.subject {
                    Subject::Phi(phi) => self.update_phi(phi),
                    Subject::Inst(inst) => self.update_inst(inst, &mut operands, &mut results),
                }
            }
            match self.fallbacks.pop_front() {
                Some((value, ty)) if self.types[value.index()].is_none() => self.force(value, ty),
                Some(_) => {}
                None => return,
            }
        }
    }

    fn update_phi(&mut self, phi: Value) {
        let dialect = self.function.dialect();
        let step = &mut self.steps[self.now.1 as usize];
        let Some(ty) = &mut step.joined else { return };
        if step.trips > 2 * TRIPS_BEFORE_WIDENING {
            *ty = dialect.top();
        } else if step.trips > TRIPS_BEFORE_WIDENING {
            *ty = dialect.join(*ty, dialect.widen(*ty));
        }
        let ty = *ty;
        self.change(phi, ty);
    }

    fn update_inst(&mut self, inst: Inst, operands: &mut Vec<D::Type>, results: &mut Vec<D::Type>) {
        let function = self.function;
        // A refusal is judged at the end, since the operands may still change.
        if !collect_types(&self.types, typed_operands(function, inst), operands)
            || evaluate(function, inst, operands, results).is_err()
        {
            return;
        }
        if matches!(function.kind(inst), Kind::Guard { .. }) && results.is_empty() {
            let as_built = function.results(inst).map(|it| (it, function.ty(it)));
            self.fallbacks.extend(as_built);
        }
        for (result, &ty) in function.results(inst).zip(&*results) {
            self.change(result, ty);
        }
    }

    fn force(&mut self, value: Value, ty: D::Type) {
        if let Some(number) = self.phi_steps[value] {
            self.steps[number as usize].joined = Some(ty);
        }
        self.set(value, ty);
    }

    fn change(&mut self, value: Value, ty: D::Type) {
        if self.types[value.index()] != Some(ty) {
            self.set(value, ty);
        }
    }

    /// Gives `value` a type, and tells its users.
    fn set(&mut self, value: Value, ty: D::Type) {
        let function = self.function;
        self.types[value.index()] = Some(ty);
        for index in 0..self.uses.of(value).len() {
            match self.uses.of(value)[index] {
                Use::Operand(inst, _) => self.inst_steps[inst]
                    .into_iter()
                    .for_each(|it| self.schedule(it)),
                Use::Argument(edge, position) => {
                    self.arrive(function.params(function.target(edge))[position], value, ty);
                }
            }
        }
    }

    fn arrive(&mut self, phi: Value, input: Value, ty: D::Type) {
        let Some(number) = self.phi_steps[phi] else {
            return;
        };
        let (dialect, step) = (self.function.dialect(), &mut self.steps[number as usize]);
        if is_unwritten(self.function, input) {
            return self.fallbacks.push_back((phi, ty));
        }
        let joined = step.joined.map_or(ty, |old| dialect.join(old, ty));
        if step.joined.replace(joined) != Some(joined) {
            self.schedule(number);
        }
    }

    fn schedule(&mut self, number: u32) {
        let (step, (sweep, current)) = (&mut self.steps[number as usize], self.now);
        if !core::mem::replace(&mut step.is_queued, true) {
            let laps = u32::from(number <= current);
            step.trips += laps;
            self.queue.push(Reverse((sweep + laps, number)));
        }
    }
}
