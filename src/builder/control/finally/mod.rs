//! `finally`, built once however many ways lead through it.
//!
//! Each way out of the try waits in a *gate*: a block that sets a selector and jumps to the
//! cleanup code. That code ends in a *dispatch*, a switch on the selector. A dispatch has cases
//! only for the exits that cross no further `finally`. The rest share one way *onward*, which hands
//! the selector to the next clause, so a deep nest with many exits stays linear in size.

mod dispatch;
mod paths;
mod stray;

use alloc::{format, vec::Vec};

use hashbrown::HashMap;
use smallvec::smallvec;

use crate::builder::{Builder, Caller, Cursor, Var};
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{Block, Dialect, Label, Value};
pub(super) use paths::Dispatch;
use paths::Entrance;
pub(super) use stray::Extent;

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
    /// If the try itself is not reachable yet, nothing shows that a gate never will be.
    is_reachable: bool,
    extent: Extent,
}

/// The variables that carry an exit through the cleanup code.
#[derive(Clone)]
struct Pending {
    selector: Var,
    exception: Option<Var>,
    /// Made by the first return.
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

impl<D: Dialect> Builder<D> {
    /// Puts what follows under a new `finally`. A normal end of the try jumps to `normal`.
    pub(super) fn protect(&mut self, normal: Block, at: Caller) -> Result<(), Error> {
        let op = self.selector_op(0)?;
        self.scratch.operand_types.clear();
        self.check_op(&op, &[])?;
        self.expect_results(&op, 1)?;
        let selector = self.make_var("way", self.scratch.result_types[0]);
        let exception = self
            .dialect()
            .exception_type()
            .map(|ty| self.make_var("pending", ty));

        let last = self.control.protecting.len();
        let mut gates = alloc::vec![Gate::new(normal, Exit::Normal, last)];
        if exception.is_some() {
            let thrown = self.make_handler("thrown", at)?;
            self.control
                .handlers
                .push(smallvec![(Label::CatchAll, thrown)]);
            gates.push(Gate::new(thrown, Exit::Throw, last));
        }
        self.control.protecting.push(Finally {
            gates,
            gate_of: HashMap::new(),
            last_for: Vec::new(),
            pending: Pending {
                selector,
                exception,
                results: None,
            },
            is_reachable: self.is_reachable(self.current),
            extent: Extent::new(self.current, self.function.inst_bound(), at),
        });
        Ok(())
    }

    /// The gate for `exit`, if it must cross a `finally` to end up inside only `depth` of them.
    pub(super) fn first_stop(&mut self, exit: Exit, depth: usize, at: Caller) -> Option<Block> {
        if let Some(&gate) = self.control.protecting[depth..].last()?.gate_of.get(&exit) {
            return Some(gate);
        }
        let block = self.make_block("leaving", at);
        let finally = self.control.protecting.last_mut()?;
        finally.gate_of.insert(exit, block);
        finally.gates.push(Gate::new(block, exit, depth));
        Some(block)
    }

    /// Returns checked `values` by way of the `finally` clauses around this point, if there are any.
    #[inline]
    pub(in crate::builder) fn return_through_finally(
        &mut self,
        values: &[Value],
        at: Caller,
    ) -> Result<bool, Error> {
        let Some(gate) = self.first_stop(Exit::Return, 0, at) else {
            return Ok(false);
        };
        self.write_results(values, at)?;
        self.try_jump(gate.into(), at)?;
        self.cursor = Cursor::Left;
        Ok(true)
    }

    /// Leaves `values` with the innermost `finally`, to be returned after it.
    fn write_results(&mut self, values: &[Value], at: Caller) -> Result<(), Error> {
        let vars = self
            .innermost_finally()
            .pending
            .results
            .clone()
            .unwrap_or_else(|| {
                let types = self.function.return_types().to_vec();
                types
                    .into_iter()
                    .map(|ty| self.make_result_var(ty))
                    .collect()
            });
        vars.iter()
            .zip(values)
            .try_for_each(|(&var, &value)| self.try_write(var, value, at))?;
        self.innermost_finally().pending.results = Some(vars);
        Ok(())
    }

    fn innermost_finally(&mut self) -> &mut Finally {
        self.control
            .protecting
            .last_mut()
            .expect("the caller has found one")
    }

    /// Leads the innermost clause's gates to a new block, and goes on there.
    pub(super) fn begin_cleanup(&mut self, at: Caller) -> Result<Cleanup, Error> {
        let finally = self
            .control
            .protecting
            .pop()
            .expect("the try has a `finally`");
        let Finally {
            mut gates,
            last_for,
            mut extent,
            pending,
            is_reachable,
            ..
        } = finally;
        extent.protected.end = self.function.inst_bound();
        if pending.exception.is_some() {
            self.control.handlers.pop();
        }
        // A way that is never taken would make the code after the try look reachable.
        gates.retain(|gate| !is_reachable || self.is_reachable(gate.block));

        let ways = ways_out(&gates, last_for, self.control.protecting.len());
        let start = self.make_block("finally", at);
        extent.start = Some(start);
        let mut cleanup = Cleanup {
            start,
            gates,
            ways,
            extent,
            pending,
        };

        for &gate in &cleanup.gates {
            self.pass_gate(gate, &cleanup, at)?;
        }
        cleanup.extent.cleanup.start = self.function.inst_bound();
        self.seal_and_enter(start, at);
        Ok(cleanup)
    }

    /// Writes every pending variable, so that no look-up goes further back than the gates.
    fn pass_gate(&mut self, gate: Gate, cleanup: &Cleanup, at: Caller) -> Result<(), Error> {
        self.seal_and_enter(gate.block, at);
        let Pending {
            selector,
            exception,
            results,
        } = &cleanup.pending;
        if let (Some(exit), false) = (gate.entrance.exit(), matches!(cleanup.ways[..], [Some(_)])) {
            let key = self.selector(exit.key(), at)?;
            self.try_write(*selector, key, at)?;
        }
        let unused = results.iter().flatten().filter(|_| !gate.has_results);
        for &var in exception.iter().chain(unused) {
            let value = match self.function.params(gate.block) {
                &[thrown] if Some(var) == *exception => thrown,
                _ => self.function.undefined(self.variables[var].ty),
            };
            self.try_write(var, value, at)?;
        }
        self.try_jump(cleanup.start.into(), at)
    }

    /// A constant on which a switch takes the case for `key`.
    pub(super) fn selector(&mut self, key: i64, at: Caller) -> Result<Value, Error> {
        self.try_value(self.selector_op(key)?, &[], at)
    }

    fn selector_op(&self, key: i64) -> Result<D::Op, Error> {
        self.dialect().selector(key).ok_or_else(|| {
            let message = format!("the dialect has no constant for the switch key {key}");
            Error::new(ErrorKind::Misuse, message).note("`finally` needs `Dialect::selector`")
        })
    }
}

/// The ways out of the clause at `depth`: the way onward, if any exit takes it, and then each exit
/// that ends here. `last_for` lists those that come from inner clauses.
fn ways_out(gates: &[Gate], mut last_for: Vec<Exit>, depth: usize) -> Vec<Option<Exit>> {
    let ending_here = gates.iter().filter(|gate| gate.last == depth);
    last_for.extend(ending_here.filter_map(|gate| gate.entrance.exit()));
    // Only a return whose results have come this far can end here.
    last_for.retain(|&exit| exit != Exit::Return);
    let returns = depth == 0 && gates.iter().any(|gate| gate.has_results);
    last_for.extend(returns.then_some(Exit::Return));
    last_for.sort_unstable();
    last_for.dedup();
    let goes_onward = gates.iter().any(|gate| gate.last < depth);
    goes_onward
        .then_some(None)
        .into_iter()
        .chain(last_for.into_iter().map(Some))
        .collect()
}

impl Gate {
    fn new(block: Block, exit: Exit, last: usize) -> Self {
        Self {
            block,
            entrance: Entrance::For(exit),
            last,
            has_results: exit == Exit::Return,
        }
    }
}
