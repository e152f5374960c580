//! The end of a `finally`'s code, which goes on with whatever left the try.

use alloc::vec::Vec;

use super::paths::{Dispatch, Entrance};
use super::{Cleanup, Exit, Gate};
use crate::builder::{Builder, Caller, Cursor, Var};
use crate::ir::error::Error;
use crate::ir::{Block, Dialect, Label, Value};

impl<D: Dialect> Builder<D> {
    /// Ends the cleanup code with its dispatch, and goes on where a normal end of the try does.
    pub(in crate::builder::control) fn end_cleanup(
        &mut self,
        mut cleanup: Cleanup,
        at: Caller,
    ) -> Result<(), Error> {
        let targets = self.dispatch(&cleanup, at)?;
        cleanup.extent.cleanup.end = self.function.inst_bound();
        let mut normal = None;
        for (&way, block) in cleanup.ways.iter().zip(targets) {
            match way {
                Some(Exit::Jump(_)) => {}
                Some(Exit::Normal) => normal = Some(block),
                Some(Exit::Throw) => {
                    self.seal_and_enter(block, at);
                    let exception = self.read_all(&cleanup.pending.exception, at)?;
                    self.try_throw(exception[0], at)?;
                }
                Some(Exit::Return) => {
                    self.seal_and_enter(block, at);
                    let results = self.read_all(cleanup.pending.results.iter().flatten(), at)?;
                    self.try_ret(&results, at)?;
                }
                None => self.hand_onward(block, &cleanup, at)?,
            }
        }
        self.control.extents.push(cleanup.extent);
        self.cursor = Cursor::Left;
        if let Some(block) = normal {
            self.seal_and_enter(block, at);
        }
        Ok(())
    }

    /// Ends the current block with an edge for each way, and returns their targets. There are none
    /// if the cleanup code has left by itself.
    fn dispatch(&mut self, cleanup: &Cleanup, at: Caller) -> Result<Vec<Block>, Error> {
        if self.cursor != Cursor::Open {
            return Ok(Vec::new());
        }
        if cleanup.ways.is_empty() {
            return self.try_unreachable(at).map(|()| Vec::new());
        }
        let targets = cleanup.ways.iter().map(|way| match *way {
            Some(Exit::Jump(target)) => target,
            Some(Exit::Normal) => self.make_block("after", at),
            Some(Exit::Throw) => self.make_block("rethrow", at),
            Some(Exit::Return) => self.make_block("return", at),
            None => self.make_block("onward", at),
        });
        let targets: Vec<_> = targets.collect();
        if let [only] = targets[..] {
            self.try_jump(only.into(), at)?;
        } else {
            let selector = self.try_read(cleanup.pending.selector, at)?;
            let cases = cleanup.ways[1..]
                .iter()
                .flatten()
                .map(|exit| Label::Case(exit.key()));
            let labels = [Label::Plain].into_iter().chain(cases);
            self.try_switch(
                selector,
                labels.zip(targets.iter().map(|&it| it.into())),
                at,
            )?;
        }
        let depth = self.control.protecting.len();
        let gates = cleanup
            .gates
            .iter()
            .map(|it| (it.block, it.entrance, it.last < depth));
        self.control.dispatches.push(Dispatch {
            start: cleanup.start,
            end: self.current,
            gates: gates.collect(),
            ways: cleanup.ways.clone(),
        });
        Ok(targets)
    }

    /// Makes `block` a gate of the next clause out, for the exits that must cross that too.
    fn hand_onward(&mut self, block: Block, cleanup: &Cleanup, at: Caller) -> Result<(), Error> {
        self.seal_and_enter(block, at);
        let key = self.try_read(cleanup.pending.selector, at)?;
        let outer_selector = self.innermost_finally().pending.selector;
        self.try_write(outer_selector, key, at)?;
        if let Some(vars) = &cleanup.pending.results {
            let results = self.read_all(vars, at)?;
            self.write_results(&results, at)?;
        }

        let mut last = self.control.protecting.len();
        for gate in &cleanup.gates {
            last = last.min(gate.last);
            if let Some(finally) = self.control.protecting.get_mut(gate.last) {
                finally.last_for.extend(gate.entrance.exit());
            }
        }
        let entrance = Entrance::Onward(self.control.dispatches.len() - 1);
        let has_results = cleanup.pending.results.is_some();
        self.innermost_finally().gates.push(Gate {
            block,
            entrance,
            last,
            has_results,
        });
        Ok(())
    }

    fn read_all<'a>(
        &mut self,
        vars: impl IntoIterator<Item = &'a Var>,
        at: Caller,
    ) -> Result<Vec<Value>, Error> {
        vars.into_iter()
            .map(|&var| self.try_read(var, at))
            .collect()
    }
}
