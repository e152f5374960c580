//! Recomputes types to a fixed point: phis take the join of their inputs, and results follow.
//!
//! One sweep in reverse postorder passes over whatever has no changed input, and settles whatever
//! depends on no loop. The rest is *open*, and later sweeps visit what has a changed input. A phi
//! only grows, every cycle has a phi, and a phi that keeps growing is widened, so the sweeps end.

use alloc::collections::{BinaryHeap, VecDeque};
use alloc::vec::Vec;
use core::cmp::Reverse;
use core::mem::replace;

use cranelift_entity::EntitySet;

use super::Lattice;
use super::results::{evaluate, is_unwritten, refusal, typed_operands};
use crate::budgets::TRIPS_BEFORE_WIDENING;
use crate::ir::error::Error;
use crate::ir::{Block, Edge, Function, Inst, StoredKind, Use, Value};
use crate::table::Table;

/// The number that stands for "no step" or "no user".
const NONE: u32 = u32::MAX;

/// Where an inferred phi's type begins.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Start {
    /// With no values, so that it ends as the least that admits its inputs. The type that it has
    /// now is an upper bound.
    Empty,
    /// The phi begins with its current type, so that the type can only grow.
    Current,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum TypeState {
    /// The value has the type that its uses were checked with.
    Same,
    /// Its type is final, but its uses must be checked.
    Changed,
    /// The value's type may yet grow.
    Open,
    /// The value is open, and no type has reached it yet. The function still holds its old type.
    Empty,
}

#[derive(Clone, Copy)]
struct Cell {
    state: TypeState,
    /// The step of an open phi.
    step: u32,
    /// The latest entry in `users`.
    last_user: u32,
}

/// Something to recompute. Steps are numbered in reverse postorder.
struct SweepStep<Type> {
    subject: Subject<Type>,
    is_queued: bool,
    /// How often a change has come around a loop to this step.
    trips: u32,
}

#[derive(Clone, Copy)]
enum Subject<Type> {
    Phi {
        phi: Value,
        /// The join of the inputs so far. Keeping it spares a wide phi from rescanning.
        joined: Option<Type>,
        /// A type that is known to include the phi's final type, so widening stops there.
        bound: Type,
    },
    Inst {
        inst: Inst,
        is_refused: bool,
    },
}

/// The memory of inference, which can serve one function after another.
pub(crate) struct Solver<Type> {
    cells: Table<Value, Cell>,
    is_passed: EntitySet<Block>,
    steps: Vec<SweepStep<Type>>,
    /// A step that depends on an open value, and the entry before it for that value.
    users: Vec<(u32, u32)>,
    /// Sweeps and steps, earliest first.
    queue: BinaryHeap<Reverse<(u32, u32)>>,
    now: (u32, u32),
    /// The values that may never get a type, although the function is valid. They then keep their
    /// old types. The first queue holds the results of guards that always fail, and the second
    /// holds phis of undefined values.
    fallbacks: [VecDeque<Value>; 2],
    unchecked: Vec<Inst>,
    operands: Vec<Type>,
    results: Vec<Type>,
}

impl<Type: Copy + Eq> Solver<Type> {
    pub(crate) fn new() -> Self {
        Self {
            cells: Table::default(),
            is_passed: EntitySet::new(),
            steps: Vec::new(),
            users: Vec::new(),
            queue: BinaryHeap::new(),
            now: (0, 0),
            fallbacks: Default::default(),
            unchecked: Vec::new(),
            operands: Vec::new(),
            results: Vec::new(),
        }
    }

    /// Retypes the `inferred` phis and all that depends on them or on a `changed` value, in the
    /// blocks of a reverse postorder. A guard whose result counts as changed is looked at anew.
    ///
    /// Fails at the first op or assertion that the final types make invalid. Other uses are left
    /// [for the caller](Self::unchecked).
    pub(crate) fn infer<D: Lattice<Type = Type>>(
        &mut self,
        function: &mut Function<D>,
        order: &[Block],
        (inferred, start): (&EntitySet<Value>, Start),
        changed: &[Value],
    ) -> Result<(), Error> {
        self.reset(function.value_bound(), changed);
        for &block in order {
            for position in 0..function.params(block).len() {
                if inferred.contains(function.params(block)[position]) {
                    self.pass_phi(function, block, position, start);
                }
            }
            self.is_passed.insert(block);
            let mut next = function.insts(block).next();
            while let Some(inst) = next {
                next = function.next_inst(inst);
                self.pass_inst(function, inst, next.is_none().then_some(inferred));
            }
        }
        self.solve(function);
        self.retype_undefined_inputs(function);
        self.first_refusal(function).map_or(Ok(()), Err)
    }

    /// The instructions that may be ill-typed in some way that inference does not see.
    pub(crate) fn unchecked(&self) -> &[Inst] {
        &self.unchecked
    }

    /// Whether the uses of `value` may have been checked with another type.
    pub(crate) fn has_changed(&self, value: Value) -> bool {
        self.cells[value].state != TypeState::Same
    }

    fn reset(&mut self, value_count: usize, changed: &[Value]) {
        let same = Cell { state: TypeState::Same, step: NONE, last_user: NONE };
        self.cells.refill(value_count, same);
        for &value in changed {
            self.cells[value].state = TypeState::Changed;
        }
        self.is_passed.clear();
        self.steps.clear();
        self.users.clear();
        self.unchecked.clear();
        self.now = (0, NONE);
    }
}

/// The first sweep.
impl<Type: Copy + Eq> Solver<Type> {
    fn pass_phi<D: Lattice<Type = Type>>(
        &mut self,
        function: &mut Function<D>,
        block: Block,
        position: usize,
        start: Start,
    ) {
        let phi = function.params(block)[position];
        let dialect = function.dialect();
        let (mut joined, bound) = match start {
            Start::Empty => (None, function.ty(phi)),
            Start::Current => (Some(function.ty(phi)), dialect.top()),
        };
        let number = self.steps.len() as u32;
        let mut is_open = false;
        for edge in function.incoming(block) {
            let input = function.args(edge)[position];
            if is_unwritten(function, input) {
                self.fallbacks[1].push_back(phi);
            } else if !self.is_passed.contains(function.source(edge)) {
                is_open = true;
            } else {
                is_open |= self.watch(input, number);
                if let Some(ty) = self.type_of(function, input) {
                    joined = Some(joined.map_or(ty, |old| dialect.join(old, ty)));
                }
            }
        }
        if is_open || joined.is_none() {
            self.cells[phi].step = number;
            self.add_step(Subject::Phi { phi, joined, bound });
        }
        self.begin(function, phi, joined, is_open);
    }

    /// A terminator comes with the `inferred` phis.
    #[inline(always)]
    fn pass_inst<D: Lattice<Type = Type>>(
        &mut self,
        function: &mut Function<D>,
        inst: Inst,
        inferred: Option<&EntitySet<Value>>,
    ) {
        let view = function.view(inst);
        let has_changed = |&it: &Value| self.has_changed(it);
        let mut is_unchecked = view.operands.iter().any(has_changed);
        match view.kind {
            StoredKind::Op(_) | StoredKind::Assert(_) if is_unchecked => {
                is_unchecked = false;
                self.pass_results(function, inst);
            }
            StoredKind::Guard { .. } => {
                is_unchecked = false;
                let ends = [view.operands[0], view.results.first()];
                if ends.iter().any(has_changed) {
                    self.pass_results(function, inst);
                }
            }
            _ => {}
        }
        if let Some(inferred) = inferred {
            for &edge in function.edges_of(inst) {
                is_unchecked |= self.pass_edge(function, edge, inferred);
            }
        }
        if is_unchecked {
            self.unchecked.push(inst);
        }
    }

    #[inline(never)]
    fn pass_results<D: Lattice<Type = Type>>(&mut self, function: &mut Function<D>, inst: Inst) {
        let number = self.steps.len() as u32;
        let mut is_open = false;
        for &operand in typed_operands(function, inst) {
            is_open |= self.watch(operand, number);
        }
        let is_refused = self.evaluate(function, inst);
        if is_open || is_refused {
            self.add_step(Subject::Inst { inst, is_refused });
        }
        for (position, result) in function.normal_results(inst).enumerate() {
            self.begin(function, result, self.results.get(position).copied(), is_open);
        }
    }

    /// Brings a back edge's arguments to their phis. Returns whether the edge must be checked.
    fn pass_edge<D: Lattice<Type = Type>>(
        &mut self,
        function: &Function<D>,
        edge: Edge,
        inferred: &EntitySet<Value>,
    ) -> bool {
        let args = function.args(edge);
        let mut is_unchecked = false;
        if args.is_empty() {
            return false;
        }
        for (&arg, &phi) in args.iter().zip(function.params(function.target(edge))) {
            is_unchecked |= self.has_changed(arg) || inferred.contains(phi);
            let number = self.cells[phi].step;
            if number != NONE && !is_unwritten(function, arg) {
                self.watch(arg, number);
                if let Some(ty) = self.type_of(function, arg) {
                    self.tell(function.dialect(), number, ty);
                }
            }
        }
        is_unchecked
    }

    /// Gives `value` the first type that is found for it, if there is one.
    fn begin<D: Lattice<Type = Type>>(
        &mut self,
        function: &mut Function<D>,
        value: Value,
        ty: Option<Type>,
        is_open: bool,
    ) {
        let state = &mut self.cells[value].state;
        *state = match ty {
            None => TypeState::Empty,
            Some(_) if is_open => TypeState::Open,
            Some(ty) if ty != function.ty(value) => TypeState::Changed,
            Some(_) => *state,
        };
        ty.into_iter().for_each(|ty| function.set_type(value, ty));
    }

    /// Makes a step depend on `value` if that is open, and returns whether it is.
    fn watch(&mut self, value: Value, step: u32) -> bool {
        let cell = &mut self.cells[value];
        if cell.state >= TypeState::Open {
            let previous = replace(&mut cell.last_user, self.users.len() as u32);
            self.users.push((step, previous));
        }
        cell.state >= TypeState::Open
    }

    fn add_step(&mut self, subject: Subject<Type>) {
        self.steps.push(SweepStep { subject, is_queued: false, trips: 0 });
    }

    fn type_of<D: Lattice<Type = Type>>(
        &self,
        function: &Function<D>,
        value: Value,
    ) -> Option<Type> {
        (self.cells[value].state != TypeState::Empty).then(|| function.ty(value))
    }

    /// Lists the results' types, if they have any yet. Returns whether the operands are refused.
    fn evaluate<D: Lattice<Type = Type>>(&mut self, function: &Function<D>, inst: Inst) -> bool {
        self.operands.clear();
        self.results.clear();
        for &operand in typed_operands(function, inst) {
            // An operand without a type is no refusal. If it never gets one, the cause is a fault
            // elsewhere, and that is the fault to report.
            let Some(ty) = self.type_of(function, operand) else {
                return false;
            };
            self.operands.push(ty);
        }
        if evaluate(function, inst, &self.operands, &mut self.results).is_err() {
            self.results.clear();
            return true;
        }
        if self.results.is_empty() && matches!(function.stored_kind(inst), StoredKind::Guard { .. })
        {
            self.fallbacks[0].extend(function.results(inst));
        }
        false
    }
}

/// The later sweeps.
impl<Type: Copy + Eq> Solver<Type> {
    fn solve<D: Lattice<Type = Type>>(&mut self, function: &mut Function<D>) {
        loop {
            while let Some(Reverse(next)) = self.queue.pop() {
                self.now = next;
                self.update(function, next.1 as usize);
            }
            let Some(value) = self.fallbacks.iter_mut().find_map(VecDeque::pop_front) else {
                return;
            };
            let cell = self.cells[value];
            let ty = function.ty(value);
            match cell.state {
                TypeState::Empty if cell.step != NONE => {
                    self.tell(function.dialect(), cell.step, ty)
                }
                TypeState::Empty => self.change(function, value, ty),
                _ => {}
            }
        }
    }

    fn update<D: Lattice<Type = Type>>(&mut self, function: &mut Function<D>, number: usize) {
        let step = &mut self.steps[number];
        let dialect = function.dialect();
        step.is_queued = false;
        match &mut step.subject {
            Subject::Phi { phi, joined, bound } => {
                let Some(ty) = joined else { return };
                let most_trips = TRIPS_BEFORE_WIDENING.get() as u32;
                if step.trips > most_trips {
                    let wide = if step.trips > 2 * most_trips {
                        dialect.top()
                    } else {
                        dialect.join(*ty, dialect.widen(*ty))
                    };
                    let bounded = dialect.meet(wide, *bound);
                    *ty = bounded.filter(|&it| dialect.is_subtype(*ty, it)).unwrap_or(wide);
                }
                let phi = *phi;
                let ty = *ty;
                self.change(function, phi, ty);
            }
            &mut Subject::Inst { inst, .. } => {
                // A refusal is only recorded here, and judged at the end, since the operands' types
                // may still change.
                let is_refused = self.evaluate(function, inst);
                self.steps[number].subject = Subject::Inst { inst, is_refused };
                for (position, result) in (0..self.results.len()).zip(function.results(inst)) {
                    self.change(function, result, self.results[position]);
                }
            }
        }
    }

    /// Gives an open value a type, and tells its users if that is news.
    fn change<D: Lattice<Type = Type>>(
        &mut self,
        function: &mut Function<D>,
        value: Value,
        ty: Type,
    ) {
        let cell = &mut self.cells[value];
        if replace(&mut cell.state, TypeState::Open) == TypeState::Open && function.ty(value) == ty
        {
            return;
        }
        function.set_type(value, ty);
        let mut next = cell.last_user;
        while let Some(&(number, previous)) = self.users.get(next as usize) {
            self.tell(function.dialect(), number, ty);
            next = previous;
        }
    }

    /// Tells a step that one of its inputs now has type `ty`.
    fn tell<D: Lattice<Type = Type>>(&mut self, dialect: &D, number: u32, ty: Type) {
        let step = &mut self.steps[number as usize];
        let (sweep, current) = self.now;
        if let Subject::Phi { joined, .. } = &mut step.subject {
            let new = joined.map_or(ty, |old| dialect.join(old, ty));
            if joined.replace(new) == Some(new) {
                return;
            }
        }
        if !replace(&mut step.is_queued, true) {
            let laps = u32::from(number <= current);
            step.trips += laps;
            self.queue.push(Reverse((sweep + laps, number)));
        }
    }

    fn retype_undefined_inputs<D: Lattice<Type = Type>>(&self, function: &mut Function<D>) {
        let mut inputs = Vec::new();
        for &edge in self.unchecked.iter().flat_map(|&it| function.edges_of(it)) {
            let params = function.params(function.target(edge));
            for (position, (&arg, &phi)) in function.args(edge).iter().zip(params).enumerate() {
                if is_unwritten(function, arg) {
                    inputs.push((Use::Argument(edge, position), function.type_of(phi)));
                }
            }
        }
        for (place, ty) in inputs {
            let undefined = function.skeleton.undefined(ty);
            function.skeleton.set_use(place, undefined);
        }
    }

    fn first_refusal<D: Lattice<Type = Type>>(&self, function: &Function<D>) -> Option<Error> {
        self.steps.iter().find_map(|step| match step.subject {
            Subject::Inst { inst, is_refused: true } => refusal(function, inst),
            _ => None,
        })
    }
}
