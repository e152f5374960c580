//! The end of a `finally`'s code, which goes on with whatever left the try.

use alloc::vec::Vec;

use super::steps::{Dispatch, Entrance};
use super::{Cleanup, Exit, Gate};
use crate::builder::{Body, Control, Var};
use crate::ir::error::Error;
use crate::ir::{Block, Label, StoredKind, Value};

impl Cleanup {
    /// Checks that [`Control::end_cleanup`] will be accepted. Only its throw can enter a block that
    /// the front-end may have begun or sealed.
    pub(in crate::builder::control) fn check_end(&self, body: &mut Body<'_>) -> Result<(), Error> {
        if body.draft.is_open() && self.ways.contains(&Some(Exit::Throw)) {
            body.handlers.check_later_throw(&mut body.draft)?;
        }
        Ok(())
    }
}

impl Control {
    /// Ends the cleanup code with its dispatch, and goes on where a normal end of the try does.
    pub(in crate::builder::control) fn end_cleanup(
        &mut self,
        body: &mut Body<'_>,
        mut cleanup: Cleanup,
    ) -> Result<(), Error> {
        let targets = self.dispatch(body, &cleanup)?;
        cleanup.extent.cleanup.end = body.draft.function().inst_bound();
        let mut normal = None;
        for (&way, block) in cleanup.ways.iter().zip(targets) {
            match way {
                Some(Exit::Jump(_)) => {}
                Some(Exit::Normal) => normal = Some(block),
                Some(Exit::Throw) => {
                    body.draft.seal_and_enter(block);
                    let exception = read_all(body, &cleanup.pending.exception);
                    body.throw(exception[0])?;
                }
                Some(Exit::Return) => {
                    body.draft.seal_and_enter(block);
                    let results = read_all(body, cleanup.pending.results.iter().flatten());
                    self.ret(body, &results)?;
                }
                None => self.hand_onward(body, block, &cleanup)?,
            }
        }
        self.extents.push(cleanup.extent);
        body.draft.leave();
        if let Some(block) = normal {
            body.draft.seal_and_enter(block);
        }
        Ok(())
    }

    /// Ends the current block with an edge for each way, and returns their targets. There are none
    /// if the cleanup code has left by itself.
    fn dispatch(&mut self, body: &mut Body<'_>, cleanup: &Cleanup) -> Result<Vec<Block>, Error> {
        let draft = &mut body.draft;
        if !draft.is_open() {
            return Ok(Vec::new());
        }
        if cleanup.ways.is_empty() {
            body.exit(StoredKind::Unreachable, &[]);
            return Ok(Vec::new());
        }
        let targets = cleanup.ways.iter().map(|way| match *way {
            Some(Exit::Jump(target)) => target,
            Some(Exit::Normal) => draft.make_block("after"),
            Some(Exit::Throw) => draft.make_block("rethrow"),
            Some(Exit::Return) => draft.make_block("return"),
            None => draft.make_block("onward"),
        });
        let targets: Vec<_> = targets.collect();
        if let [only] = targets[..] {
            body.jump(only.into())?;
        } else {
            let selector = body.read(cleanup.pending.selector);
            body.switch_edges.begin(targets[0].into());
            for (exit, &target) in cleanup.ways[1..].iter().flatten().zip(&targets[1..]) {
                body.switch_edges.push(Label::Case(exit.key()), target.into());
            }
            body.switch_on_listed_edges(selector)?;
        }
        let depth = self.protecting.len();
        let gates = cleanup.gates.iter();
        let mut gates: Vec<_> = gates.map(|it| (it.block, it.entrance, it.last < depth)).collect();
        gates.sort_by_key(|gate| gate.1.exit());
        let (function, end) = (body.draft.function(), body.draft.current());
        let mut ways = cleanup.ways.clone();
        // If all gates but one are dead, the switch may have been folded into a jump.
        if let [edge] = *function.outgoing(end) {
            let mut targets = targets.iter();
            ways.retain(|_| targets.next() == Some(&function.target(edge)));
        }
        self.dispatches.push(Dispatch { start: cleanup.start, end, gates, ways });
        Ok(targets)
    }

    /// Makes `block` a gate of the next clause out, for the exits that must cross that too.
    fn hand_onward(
        &mut self,
        body: &mut Body<'_>,
        block: Block,
        cleanup: &Cleanup,
    ) -> Result<(), Error> {
        body.draft.seal_and_enter(block);
        let key = body.read(cleanup.pending.selector);
        body.write(self.innermost_finally().pending.selector, key)?;
        if let Some(vars) = &cleanup.pending.results {
            let results = read_all(body, vars);
            self.write_results(body, &results)?;
        }

        let mut last = self.protecting.len();
        for gate in &cleanup.gates {
            last = last.min(gate.last);
            if let Some(finally) = self.protecting.get_mut(gate.last) {
                finally.last_for.extend(gate.entrance.exit());
            }
        }
        let entrance = Entrance::Onward(self.dispatches.len() - 1);
        let has_results = cleanup.pending.results.is_some();
        self.innermost_finally().gates.push(Gate { block, entrance, last, has_results });
        Ok(())
    }
}

fn read_all<'a>(body: &mut Body<'_>, vars: impl IntoIterator<Item = &'a Var>) -> Vec<Value> {
    vars.into_iter().map(|&var| body.read(var)).collect()
}
