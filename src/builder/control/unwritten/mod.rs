//! Variables that may be unwritten at run time: `unwrite`, and the tests that `begin_if_unwritten`
//! makes.
//!
//! Whether a test can fail depends on code that is not built yet, so a test begins as a switch that
//! has no operand to speak of. At the end of the function:
//!
//! 1. [`dominated`] decides the easy tests, and [`search`] finds which arms of the rest a run can
//!    enter. The edges to the other arms are removed. This comes before the phis are chosen, so an
//!    arm that is gone leaves no phi and causes no report.
//! 2. [`reports`] says which reads may find their variable unwritten.
//! 3. [`flags`] gives each test that remains its operand.

mod dominated;
mod flags;
mod reports;
mod search;

use alloc::{boxed::Box, format, vec::Vec};

use cranelift_entity::EntitySet;
use hashbrown::HashMap;

use super::conditional::Choice;
use super::tokens::{If, Token};
use super::{Control, check_header};
use crate::builder::closures::Bodies;
use crate::builder::{Body, Builder, Closures, Var};
use crate::draft::{Draft, Known, Presence, Suspects};
use crate::ir::error::{Error, ErrorKind, UndefinedRead};
use crate::ir::{Block, Dialect, Edge, Ty, Value};

use reports::Unwrites;
use search::Search;

impl<D: Dialect> Builder<D> {
    /// Begins code that runs if `var` is unwritten at run time. It is an `if` like any other:
    /// [`begin_else`](Self::begin_else) may follow, and [`end_if`](Self::end_if) ends it.
    ///
    /// If the arm leaves or writes the variable, a read after it is not reported.
    /// [`finish`](Self::finish) removes each test that no path can fail, with its arm, so a
    /// front-end can simply put a test before every read. A test that remains is a switch on a
    /// [selector](Dialect::selector), which is 0 where the variable is unwritten and 1 elsewhere.
    /// So a [structured](crate::Function::verify_structured) function cannot break from an arm to
    /// the end of a switch or labelled block.
    ///
    /// The variable must be the current function's own, and neither [shared](Self::shared_var) nor
    /// [external](crate::Unwritten::External).
    ///
    /// ```
    /// use sealant::Builder;
    /// use sealant::basic::{self, Basic, Datum::Int, Op, Type};
    ///
    /// // if 0 < n { x = n }; return x, or -1 if it has no value
    /// let mut b = Builder::new(Basic, "f");
    /// let (n, x) = (b.param("n", Type::Int), b.var("x", Type::Int));
    /// let zero = b.op(Op::Int(0), []);
    /// let is_positive = b.op(Op::Lt, [zero, n]);
    /// let branch = b.begin_if(is_positive);
    /// b.write(x, n);
    /// b.end_if(branch);
    ///
    /// let unbound = b.begin_if_unwritten(x);
    /// let failure = b.op(Op::Int(-1), []);
    /// b.ret([failure]);
    /// b.end_if(unbound);
    /// let result = b.read(x);
    /// b.ret([result]);
    ///
    /// let function = b.finish()?;
    /// assert_eq!(basic::run(&function, &[Int(7)])?, [Int(7)]);
    /// assert_eq!(basic::run(&function, &[Int(0)])?, [Int(-1)]);
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[inline(never)]
    #[track_caller]
    pub fn begin_if_unwritten(&mut self, var: Var) -> If {
        let token = self.attempt(|b| {
            b.with_bodies(|closures, bodies| check_variable(closures, bodies, var))?;
            b.control.begin_if_unwritten(&mut b.body, var)
        });
        If(token.unwrap_or(Token::PLACEHOLDER))
    }

    /// Makes `var` unwritten again, as Python's `del` does.
    ///
    /// Until the next write, [a test](Self::begin_if_unwritten) finds it unwritten, a debugger finds
    /// it [nowhere](crate::Function::locations), and a read does what
    /// [`set_unwritten`](Self::set_unwritten) has chosen. It takes the same variables as the test.
    ///
    /// To keep reads fast, the builder does not record the reads of a variable that the entry block
    /// has written, until the variable's first test or `unwrite`. In a loop, a read from before that
    /// point can turn out to be undefined:
    ///
    /// ```text
    /// x = 1
    /// loop:
    ///     print(x)    ; the read is not recorded, but is undefined on the second trip
    ///     del x
    /// ```
    ///
    /// The error then cannot name your call of `read`. It names your call that built the instruction
    /// that uses the value, here the call that emitted `print`. If the value was only written to
    /// another variable, the error names your call of `unwrite`. A variable with `Unwritten::Warn`
    /// has all its reads recorded.
    ///
    /// ```
    /// use sealant::basic::{Basic, Type};
    /// use sealant::{Builder, ErrorKind};
    ///
    /// // x = n; del x; return x
    /// let mut b = Builder::new(Basic, "f");
    /// let (n, x) = (b.param("n", Type::Int), b.var("x", Type::Int));
    /// b.write(x, n);
    /// b.unwrite(x);
    /// let result = b.read(x);
    /// b.ret([result]);
    /// assert_eq!(b.finish().unwrap_err().kind(), ErrorKind::UndefinedRead);
    /// ```
    #[inline(never)]
    #[track_caller]
    pub fn unwrite(&mut self, var: Var) {
        self.attempt(|b| {
            b.with_bodies(|closures, bodies| check_variable(closures, bodies, var))?;
            unwrite(&mut b.body, var)
        });
    }
}

/// What the end of a function does for this feature. Only its two calls make an object of this
/// trait, so a program without them links none of this code.
pub(in crate::builder) trait LastSteps: Send + Sync {
    fn tests(&mut self) -> &mut Tests;
    /// Removes the edges that no run takes. Every reachable block must have ended.
    fn decide(&mut self, draft: &mut Draft<'_>, control: &mut Control) -> Result<(), Error>;
    /// Drops the `suspects` that no path really reaches with their variable unwritten.
    fn drop_impossible_reads(
        &self,
        draft: &mut Draft<'_>,
        control: &Control,
        suspects: &mut Suspects,
    ) -> Result<(), Error>;
    /// Describes the reads that are left.
    fn report(&self, draft: &Draft<'_>, control: &Control, reads: Suspects) -> Vec<UndefinedRead>;
    /// Gives the remaining tests their operands, once the phis are placed. The `fixed` parameters
    /// are the front-end's own.
    fn place_flags(&self, draft: &mut Draft<'_>, fixed: &EntitySet<Value>);
}

/// One function's tests, and what it has unwritten.
#[derive(Default)]
pub(in crate::builder) struct Tests {
    /// Each block that ends in a test, with the variable. Those that are decided leave the list.
    open: Vec<(Block, Var)>,
    /// For the first block of each arm, what the test has found.
    arms: HashMap<Block, (Var, Presence)>,
    flag_type: Option<Ty>,
    unwrites: Unwrites,
}

fn tests_of(slot: &mut Option<Box<dyn LastSteps>>) -> &mut Tests {
    slot.get_or_insert_with(|| Box::<Tests>::default()).tests()
}

/// Checks that only the current function's own code decides whether `var` is written.
fn check_variable(closures: &Closures, bodies: &mut dyn Bodies, var: Var) -> Result<(), Error> {
    if bodies.current().draft.is_plain(var) {
        return Ok(());
    }
    let (name, kind) = closures.describe_indirect(bodies, var)?;
    let message = format!("`{name}` {kind}, so the builder cannot tell whether it is written");
    let advice = "test a captured variable before making the closure; give any other a value that \
                  stands for \"unwritten\", and test for that value";
    Err(Error::new(ErrorKind::Misuse, message).note(advice))
}

fn unwrite(body: &mut Body<'_>, var: Var) -> Result<(), Error> {
    let draft = &mut body.draft;
    draft.check_write_is_open(var)?;
    draft.open();
    tests_of(&mut body.unwritten).unwrites.note_unwrite(draft, var);
    draft.unwrite(var);
    Ok(())
}

impl Control {
    fn begin_if_unwritten(&mut self, body: &mut Body<'_>, var: Var) -> Result<Token, Error> {
        check_header(body)?;
        let known_type = body.unwritten.as_mut().and_then(|it| it.tests().flag_type);
        let flag_type = known_type.map_or_else(|| flags::check_type(body), Ok)?;

        body.open_past_header();
        let (tests, draft) = (tests_of(&mut body.unwritten), &mut body.draft);
        tests.flag_type = Some(flag_type);
        tests.unwrites.watch(draft, var);
        // Most tests come after a write or another test, and so can be decided now. But once the
        // function has a `finally`, earlier tests are not relied on: a test inside the clause may
        // be passed only on ways through it that do not lead here.
        let known = draft.known_here(var);
        let known = if self.dispatches.is_empty() { tests.refine(var, known) } else { known };
        if known == Known::Always(Presence::Written) {
            return Ok(self.begin_keyed_if(body, Choice::Always(false))?.0);
        }
        tests.open.push((draft.current(), var));
        let choice = Choice::IfKey(draft.undefined(flag_type), flags::key(Presence::Unwritten));
        let (token, [then, otherwise]) = self.begin_keyed_if(body, choice)?;
        for (arm, found) in [(otherwise, Presence::Written), (then, Presence::Unwritten)] {
            body.draft.seal_and_enter(arm);
            body.draft.stop_look_ups(var);
            tests_of(&mut body.unwritten).arms.insert(arm, (var, found));
        }
        Ok(token)
    }
}

impl Tests {
    /// What a test of `var` has found, if `block` begins one of its arms.
    fn found_in(&self, block: Block, var: Var) -> Option<Presence> {
        let &(tested, found) = self.arms.get(&block)?;
        (tested.index == var.index).then_some(found)
    }

    /// Adds to `known` what a test has found.
    fn refine(&self, var: Var, known: Known) -> Known {
        match known {
            Known::AsAtTop(block) => self.found_in(block, var).map_or(known, Known::Always),
            Known::Always(_) => known,
        }
    }

    /// The edges of tests that no run takes, and then those of the dispatches of `finally` clauses.
    /// The latter are the ways out for the exits that only a dead arm made.
    fn dead_edges(&self, draft: &Draft<'_>, control: &Control) -> Result<Vec<Edge>, Error> {
        let mut search = Search::new(draft, self, &control.dispatches);
        let (function, mut dead) = (draft.function(), Vec::new());
        for &(block, _) in self.open.iter().filter(|it| function.contains(it.0)) {
            let [passed, failed] = [0, 1].map(|it| function.outgoing(block)[it]);
            if !search.reaches(function.target(failed))? {
                dead.push(failed);
            } else if !search.reaches(function.target(passed))? {
                dead.push(passed);
            }
        }
        for (index, dispatch) in control.dispatches.iter().enumerate() {
            let (edges, before) = (function.outgoing(dispatch.end), dead.len());
            for (&edge, &way) in edges.iter().zip(&dispatch.ways) {
                dead.extend((!search.enters_for(index, way)?).then_some(edge));
            }
            // If all the edges of a dispatch are dead, no run reaches it. It keeps them all, since
            // a switch must lead somewhere.
            if dead.len() - before == edges.len() {
                dead.truncate(before);
            }
        }
        Ok(dead)
    }

    fn remove_edges(&mut self, draft: &mut Draft<'_>, control: &mut Control, dead: &[Edge]) {
        let mut dead_set = EntitySet::new();
        dead_set.extend(dead.iter().copied());
        for dispatch in &mut control.dispatches {
            let mut edges = draft.function().outgoing(dispatch.end).iter();
            dispatch.ways.retain(|_| edges.next().is_some_and(|&it| !dead_set.contains(it)));
        }
        draft.remove_cases(dead);
        self.open.retain(|&(block, _)| {
            let is_decided = draft.function().outgoing(block).len() == 1;
            if is_decided && draft.function().merge(block).is_some() {
                draft.clear_merge(block);
            }
            !is_decided && draft.is_reachable(block)
        });
    }
}

impl LastSteps for Tests {
    fn tests(&mut self) -> &mut Tests {
        self
    }

    fn decide(&mut self, draft: &mut Draft<'_>, control: &mut Control) -> Result<(), Error> {
        draft.update_current_end();
        self.unwrites.watch_early_reads(draft);
        if self.open.is_empty() {
            return Ok(());
        }
        let failures = self.settle_dominated(draft);
        self.remove_edges(draft, control, &failures);
        let dead = self.dead_edges(draft, control)?;
        self.remove_edges(draft, control, &dead);
        Ok(())
    }

    fn drop_impossible_reads(
        &self,
        draft: &mut Draft<'_>,
        control: &Control,
        suspects: &mut Suspects,
    ) -> Result<(), Error> {
        let mut search = Search::new(draft, self, &control.dispatches);
        let dropped = suspects.try_retain(|read| search.may_be_unwritten(draft.watched_read(read)));
        dropped.inspect_err(|_| draft.abandon())
    }

    fn report(&self, draft: &Draft<'_>, control: &Control, reads: Suspects) -> Vec<UndefinedRead> {
        reports::describe(self, draft, control, reads)
    }

    fn place_flags(&self, draft: &mut Draft<'_>, fixed: &EntitySet<Value>) {
        if let Some(ty) = self.flag_type.filter(|_| !self.open.is_empty()) {
            flags::place(self, draft, ty, fixed);
        }
    }
}
