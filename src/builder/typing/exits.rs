//! Side exits: what they carry, and the ones that test no type.

use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::builder::closures::{Bodies, Closures};
use crate::builder::{Body, Builder, LARGEST_REUSED_TABLE, Var};
use crate::draft::{Draft, Purpose};
use crate::ir::error::Error;
use crate::ir::{Dialect, Inst, Skeleton, StoredKind, Ty, Value};
use crate::types::repeated::Test;

/// What a side exit carries to the slow path: variables and values, in the order they are added.
///
/// Where there are only variables, pass an array, slice or vector of them instead. See
/// [`Builder::exit_unless`] for an example.
#[derive(Clone, Default, Debug)]
pub struct ExitState(SmallVec<[Live; 8]>);

#[derive(Clone, Copy, Debug)]
enum Live {
    Var(Var),
    Value(Value),
}

impl ExitState {
    /// A state that carries nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds what these variables hold at the exit.
    #[must_use]
    pub fn vars(mut self, vars: impl AsRef<[Var]>) -> Self {
        vars.as_ref().iter().for_each(|&it| self.0.push(Live::Var(it)));
        self
    }

    /// Adds these values, such as those on an operand stack.
    #[must_use]
    pub fn values(mut self, values: impl AsRef<[Value]>) -> Self {
        values.as_ref().iter().for_each(|&it| self.0.push(Live::Value(it)));
        self
    }
}

impl<T: AsRef<[Var]>> From<T> for ExitState {
    fn from(vars: T) -> Self {
        Self::new().vars(vars)
    }
}

impl<D: Dialect> Builder<D> {
    /// Leaves by the side exit `exit` unless `condition` is true, as for a bounds check.
    ///
    /// The exit is like that of a [`guard`](Self::guard), but [relaxing](crate::types::Guarded::relax)
    /// never takes the test away. No instruction is made if the same test is sure to have been passed.
    ///
    /// ```
    /// use sealant::basic::{self, Basic, Datum::Int, Op, Type};
    /// use sealant::interpret::{Interpreter, Outcome};
    /// use sealant::{Builder, ExitState};
    ///
    /// let mut b = Builder::new(Basic, "element");
    /// let (index, length) = (b.param("index", Type::Int), b.param("length", Type::Int));
    /// let local = b.var("local", Type::Int);
    /// b.write(local, length);
    /// let is_inside = b.op(Op::Lt, [index, length]);
    /// b.exit_unless(is_inside, 7, ExitState::new().vars([local]).values([index]));
    /// b.ret([index]);
    ///
    /// let outcome = Interpreter::new(basic::Machine::default()).run(&b.finish()?, &[Int(5), Int(3)])?;
    /// let Outcome::Exited { exit: 7, values, .. } = outcome else { panic!() };
    /// assert_eq!(values, [Some(Int(3)), Some(Int(5))]);
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn exit_unless(&mut self, condition: Value, exit: u32, state: impl Into<ExitState>) {
        let state = state.into();
        self.attempt(|b| {
            b.with_bodies(|closures, bodies| closures.exit_unless(bodies, condition, exit, &state))
        });
    }

    /// Leaves by the side exit `exit`, as for a path that has never been seen to run. Code that
    /// follows is dropped, as after a return. No `finally` runs: that is the slow path's job.
    ///
    /// ```
    /// use sealant::basic::{Basic, Type};
    /// use sealant::{Builder, ExitState};
    ///
    /// let mut b = Builder::new(Basic, "cold");
    /// let n = b.param("n", Type::Int);
    /// b.exit(12, ExitState::new().values([n]));
    /// assert!(b.finish()?.to_string().contains("return exit 12(%n.0)"));
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn exit(&mut self, exit: u32, state: impl Into<ExitState>) {
        let state = state.into();
        self.attempt(|b| b.with_bodies(|closures, bodies| closures.exit(bodies, exit, &state)));
    }
}

/// An exit's state may name any variable, so it is read through the closures.
impl Closures {
    fn exit_unless(
        &mut self,
        bodies: &mut dyn Bodies,
        condition: Value,
        exit: u32,
        state: &ExitState,
    ) -> Result<(), Error> {
        bodies.current().check_condition(condition)?;
        self.check_state(bodies, state)?;
        let Body { typing, draft, .. } = bodies.current();
        draft.open();
        if typing.guards.find(draft, condition, None).is_some() {
            return Ok(());
        }
        let operands = self.read_state(bodies, Some(condition), state)?;
        let Body { typing, draft, .. } = bodies.current();
        typing.guards.offer_next(draft, condition, None);
        draft.set_result_types([]);
        draft.append(StoredKind::ExitUnless { exit }, &operands);
        Ok(())
    }

    fn exit(&mut self, bodies: &mut dyn Bodies, exit: u32, state: &ExitState) -> Result<(), Error> {
        bodies.current().draft.check_open()?;
        self.check_state(bodies, state)?;
        let operands = self.read_state(bodies, None, state)?;
        bodies.current().exit(StoredKind::Exit { exit }, &operands);
        Ok(())
    }

    pub(super) fn check_state(
        &self,
        bodies: &mut dyn Bodies,
        state: &ExitState,
    ) -> Result<(), Error> {
        // The uses are recorded, and add to the size, even if the exit proves needless and makes no
        // instruction.
        bodies.current().draft.hasten_audit(1 + state.0.len());
        state.0.iter().try_for_each(|&live| match live {
            Live::Var(var) => self.check_read(bodies, var),
            Live::Value(value) => {
                bodies.current().draft.check_use(value, Purpose::Operand).map(drop)
            }
        })
    }

    /// The operands of an exit: what it tests, if anything, and then its checked `state`.
    pub(super) fn read_state(
        &mut self,
        bodies: &mut dyn Bodies,
        tested: Option<Value>,
        state: &ExitState,
    ) -> Result<SmallVec<[Value; 16]>, Error> {
        let mut operands = SmallVec::new();
        tested.into_iter().for_each(|it| operands.push(it));
        for &live in &state.0 {
            operands.push(match live {
                Live::Var(var) => self.read(bodies, var)?,
                Live::Value(value) => value,
            });
        }
        Ok(operands)
    }
}

/// The guards that have been made, for later ones to share.
#[derive(Default)]
pub(super) struct Guards {
    latest: HashMap<Test, Inst>,
    count: usize,
}

impl Guards {
    #[inline]
    pub(super) fn count(&self) -> usize {
        self.count
    }

    pub(super) fn reset(&mut self) {
        if core::mem::take(&mut self.count) > 0 {
            self.latest.clear();
            self.latest.shrink_to(LARGEST_REUSED_TABLE);
        }
    }

    /// An equal guard that has been passed at this point, whatever edges follow.
    pub(super) fn find(
        &self,
        draft: &mut Draft<'_>,
        tested: Value,
        ty: Option<Ty>,
    ) -> Option<Inst> {
        let guard = *self.latest.get(&(draft.resolve(tested), ty))?;
        let block = draft.function().inst_block(guard);
        draft.surely_dominates(block).then_some(guard)
    }

    /// Notes that the next instruction is such a guard.
    pub(super) fn offer_next(&mut self, draft: &mut Draft<'_>, tested: Value, ty: Option<Ty>) {
        self.latest.insert((draft.resolve(tested), ty), draft.next_inst());
        self.count += 1;
    }

    /// Whether a guard of the finished function may be dominated by an equal one: two were equal when
    /// they were made, or one tests a phi that has folded since.
    pub(super) fn may_repeat(&self, function: &Skeleton) -> bool {
        let was_removed = |test: &Test| function.resolve(test.0) != test.0;
        self.count > 1 && (self.count > self.latest.len() || self.latest.keys().any(was_removed))
    }
}
