//! `finally`, built once however many ways lead through it.
//!
//! Each way out of the try waits in a *gate*: a block that sets a selector and jumps to the
//! cleanup code. That code ends in a *dispatch*, a switch on the selector. A dispatch has cases
//! only for the exits that cross no further `finally`. The rest share one way *onward*, which hands
//! the selector to the next clause, so a deep nest with many exits stays linear in size.

mod dispatch;
mod levels;
mod paths;
mod steps;
mod stray;
mod witness;

use alloc::{format, vec::Vec};

use hashbrown::{HashMap, HashSet};
use smallvec::smallvec;

use super::Control;
use super::conditional::Choice;
use crate::builder::handlers::make_handler;
use crate::builder::{Body, Var};
use crate::draft::Draft;
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{Block, Label, OpId, Ty, Value, Values};
pub(super) use levels::Levels;
use steps::Entrance;
pub(super) use steps::{Dispatch, Dispatches, Point};
pub(super) use stray::Extent;
pub(super) use witness::{ANY_PATH, Effect};

/// A way to leave a try.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Exit {
    Normal,
    Throw,
    Return,
    /// A break or a continue.
    Jump(Block),
}

/// A `finally` whose code is not begun yet.
pub(super) struct Finally {
    gates: Vec<Gate>,
    gate_of: HashMap<Exit, Block>,
    /// The exits for which this is the last clause to cross, with repeats.
    last_for: Vec<Exit>,
    pending: Pending,
    /// Whether the try was reachable when it began. If it was not, an unreachable gate may still
    /// become reachable, so none can be dropped.
    is_reachable: bool,
    extent: Extent,
}

/// The variables that carry an exit through the cleanup code.
#[derive(Clone)]
struct Pending {
    selector: Var,
    exception: Option<Var>,
    /// The variables that carry the returned values. The first return makes them.
    results: Option<Vec<Var>>,
}

#[derive(Clone, Copy)]
struct Gate {
    block: Block,
    entrance: Entrance,
    /// The position in `protecting` of the outermost clause that an exit through here crosses.
    last: usize,
    has_results: bool,
}

/// A `finally` whose code is being built.
pub(super) struct Cleanup {
    start: Block,
    gates: Vec<Gate>,
    /// The dispatch's ways out, with `None` for the way onward.
    ways: Vec<Option<Exit>>,
    extent: Extent,
    pending: Pending,
}

impl Exit {
    /// Keys are the same in every clause, since a selector may be handed onward.
    fn key(self) -> i64 {
        match self {
            Self::Normal => 0,
            Self::Throw => 1,
            Self::Return => 2,
            Self::Jump(block) => 3 + i64::from(block.index),
        }
    }
}

impl Control {
    /// Puts what follows under a new `finally`. A normal end of the try jumps to `normal`.
    pub(super) fn protect(&mut self, body: &mut Body<'_>, normal: Block, selector_type: Ty) {
        // The dialect's constants for the keys may differ in type, so the selector's type is
        // inferred.
        let selector = body.make_inferred_var("way", selector_type);
        let draft = &mut body.draft;
        let last = self.protecting.len();
        let mut gates = alloc::vec![Gate::new(normal, Exit::Normal, last)];
        let exception = draft.terms().exception_type().map(|ty| {
            let (pending, thrown) =
                (draft.make_var("pending", ty), make_handler(draft, "thrown", ty));
            body.handlers.push(draft, smallvec![(Label::CatchAll, thrown)]);
            gates.push(Gate::new(thrown, Exit::Throw, last));
            pending
        });
        self.protecting.push(Finally {
            gates,
            gate_of: HashMap::new(),
            last_for: Vec::new(),
            pending: Pending { selector, exception, results: None },
            is_reachable: draft.is_reachable(draft.current()),
            extent: Extent::new(draft.current(), draft.function().inst_bound(), draft.line()),
        });
    }

    /// The gate that `exit` must go to first, if it has to cross a `finally`. The exit's
    /// destination lies inside `depth` such clauses.
    #[inline]
    pub(super) fn first_stop(
        &mut self,
        draft: &mut Draft<'_>,
        exit: Exit,
        depth: usize,
    ) -> Option<Block> {
        let finally = self.protecting[depth..].last_mut()?;
        Some(*finally.gate_of.entry(exit).or_insert_with(|| {
            let block = draft.make_block("leaving");
            finally.gates.push(Gate::new(block, exit, depth));
            block
        }))
    }

    /// Returns checked `values` by way of the `finally` clauses around this point.
    pub(super) fn return_through_finally(
        &mut self,
        body: &mut Body<'_>,
        values: &[Value],
    ) -> Result<(), Error> {
        body.open_past_header();
        let gate = self.first_stop(&mut body.draft, Exit::Return, 0);
        self.write_results(body, values)?;
        body.jump(gate.expect("the caller has found a clause").into())?;
        body.draft.leave();
        Ok(())
    }

    /// Leaves `values` with the innermost `finally`, to be returned after it.
    fn write_results(&mut self, body: &mut Body<'_>, values: &[Value]) -> Result<(), Error> {
        let vars = self.innermost_finally().pending.results.get_or_insert_with(|| {
            let types = body.draft.function().return_types().to_vec();
            types.into_iter().map(|ty| body.make_result_var(ty)).collect()
        });
        let mut pairs = vars.iter().zip(values);
        pairs.try_for_each(|(&var, &value)| body.write(var, value))
    }

    fn innermost_finally(&mut self) -> &mut Finally {
        self.protecting.last_mut().expect("the caller has found one")
    }

    /// Checks that the dialect has a constant for each exit through the innermost clause.
    pub(super) fn check_keys(&mut self, draft: &mut Draft<'_>) -> Result<(), Error> {
        let Finally { gates, pending, .. } = self.innermost_finally();
        for exit in gates.iter().filter_map(|gate| gate.entrance.exit()) {
            let op = selector_op(draft, exit.key(), "finally")?;
            let checked = draft.check_stand_in(pending.selector, op);
            draft.language_mut().drop_ops_from(op);
            checked?;
        }
        Ok(())
    }

    /// Leads the innermost clause's gates to a new block, and goes on there.
    /// `follows_catch` says whether a catch clause ends here, rather than the try's body.
    pub(super) fn begin_cleanup(
        &mut self,
        body: &mut Body<'_>,
        follows_catch: bool,
    ) -> Result<Cleanup, Error> {
        let Finally { mut gates, last_for, mut extent, pending, is_reachable, .. } =
            self.protecting.pop().expect("the try has a `finally`");
        let draft = &mut body.draft;
        extent.protected.end = draft.function().inst_bound();
        match pending.exception {
            Some(_) if follows_catch => body.handlers.pop_keeping_range(draft),
            Some(_) => body.handlers.pop(draft),
            None => {}
        }
        // Gates that can never be reached are dropped. The dispatch would otherwise get a case for
        // each, which would make the code after the try look reachable.
        if is_reachable {
            let awaited = awaiting_edges(draft, &gates);
            gates.retain(|gate| draft.is_reachable(gate.block) || awaited.contains(&gate.block));
        }

        let ways = ways_out(&gates, last_for, self.protecting.len());
        let start = draft.make_block("finally");
        extent.start = Some(start);
        let mut cleanup = Cleanup { start, gates, ways, extent, pending };
        for &gate in &cleanup.gates {
            cleanup.pass_gate(body, gate)?;
        }
        cleanup.extent.cleanup.start = body.draft.function().inst_bound();
        body.draft.seal_and_enter(start);
        Ok(cleanup)
    }
}

impl Cleanup {
    /// The variable that holds the exception, if the dialect has any.
    pub(super) fn exception(&self) -> Option<Var> {
        self.pending.exception
    }

    /// How the cleanup code can tell that an exception has led to it.
    pub(super) fn is_throwing(&self, body: &mut Body<'_>) -> Choice {
        match self.ways[..] {
            _ if !self.ways.contains(&Some(Exit::Throw)) => Choice::Always(false),
            [_] => Choice::Always(true),
            _ => Choice::IfKey(body.read(self.pending.selector), Exit::Throw.key()),
        }
    }

    /// Writes every pending variable, so that no look-up goes further back than the gates.
    fn pass_gate(&self, body: &mut Body<'_>, gate: Gate) -> Result<(), Error> {
        body.draft.seal_and_enter(gate.block);
        let Pending { exception, results, .. } = &self.pending;
        if let (Some(exit), false) = (gate.entrance.exit(), matches!(self.ways[..], [Some(_)])) {
            let key = selector(body, exit.key())?;
            body.write(self.pending.selector, key)?;
        }
        let unused = results.iter().flatten().filter(|_| !gate.has_results);
        for &var in exception.iter().chain(unused) {
            let value = match body.draft.function().params(gate.block) {
                &[thrown] if Some(var) == *exception => thrown,
                _ => body.draft.undefined(body.draft.var_type(var)),
            };
            body.write(var, value)?;
        }
        body.jump(self.start.into())
    }
}

/// Checks that the dialect has a selector for `key`, which `feature` needs, and returns its type.
pub(super) fn selector_type(draft: &mut Draft<'_>, key: i64, feature: &str) -> Result<Ty, Error> {
    let op = selector_op(draft, key, feature)?;
    let ty = draft.check_constant(op)?;
    if draft.terms().is_selector(ty) {
        draft.language_mut().drop_ops_from(op);
        return Ok(ty);
    }
    let (op, ty) = (draft.terms().show_op(op), draft.terms().show_type(ty));
    let message =
        format!("the dialect's selector `{op}` has type {ty}, on which no switch selects");
    Err(Error::new(ErrorKind::TypeMismatch, message))
}

/// A constant on which a switch takes the case for `key`.
fn selector(body: &mut Body<'_>, key: i64) -> Result<Value, Error> {
    let op = selector_op(&mut body.draft, key, "finally")?;
    body.new_op(op, &[], Some(1)).map(Values::first)
}

fn selector_op(draft: &mut Draft<'_>, key: i64, feature: &str) -> Result<OpId, Error> {
    draft.language_mut().selector(key).ok_or_else(|| {
        let message = format!("the dialect has no constant for the switch key {key}");
        Error::new(ErrorKind::Misuse, message)
            .note(format!("`{feature}` needs `Dialect::selector`"))
    })
}

/// The unreachable blocks on the way to `gates` that a later edge may yet make reachable, as a
/// `goto` into the try does: those behind an unsealed block.
fn awaiting_edges(draft: &Draft<'_>, gates: &[Gate]) -> HashSet<Block> {
    let function = draft.function();
    let dead_gates = gates.iter().map(|it| it.block).filter(|&it| !draft.is_reachable(it));
    let mut to_visit: Vec<_> = dead_gates.flat_map(|it| function.predecessors(it)).collect();
    let (mut behind, mut open) = (HashSet::new(), Vec::new());
    while let Some(block) = to_visit.pop() {
        if !behind.insert(block) {
            continue;
        }
        if draft.is_sealed(block) {
            to_visit.extend(function.predecessors(block));
        } else {
            open.push(block);
        }
    }
    let mut awaited = HashSet::new();
    while let Some(block) = open.pop() {
        if awaited.insert(block) && behind.contains(&block) {
            open.extend(function.successors(block));
        }
    }
    awaited
}

/// The ways out of the clause at `depth`: the way onward, if any exit takes it, and then each exit
/// that ends here. `last_for` lists those that come from inner clauses.
fn ways_out(gates: &[Gate], mut last_for: Vec<Exit>, depth: usize) -> Vec<Option<Exit>> {
    let ending_here = gates.iter().filter(|gate| gate.last == depth);
    last_for.extend(ending_here.filter_map(|gate| gate.entrance.exit()));
    // A return ends only at the outermost clause, and needs its results there. So it gets a way out
    // only if some gate that is left carries results.
    last_for.retain(|&exit| exit != Exit::Return);
    let returns = depth == 0 && gates.iter().any(|gate| gate.has_results);
    last_for.extend(returns.then_some(Exit::Return));
    last_for.sort_unstable();
    last_for.dedup();
    let goes_onward = gates.iter().any(|gate| gate.last < depth);
    goes_onward.then_some(None).into_iter().chain(last_for.into_iter().map(Some)).collect()
}

impl Gate {
    fn new(block: Block, exit: Exit, last: usize) -> Self {
        Self { block, entrance: Entrance::For(exit), last, has_results: exit == Exit::Return }
    }
}
