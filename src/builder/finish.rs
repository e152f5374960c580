//! Ending a function: the last checks, the removal of dead code, and the phis' inputs.

use alloc::{format, string::String, sync::Arc, vec::Vec};

use cranelift_entity::EntityRef;

use super::{Builder, Caller, Var};
use crate::ir::error::{Error, ErrorKind, UndefinedRead, Witness};
use crate::ir::{Block, Dialect, Function, Label, Origin, Owner, StoredKind, Value};
use crate::ssa::Evidence;

impl<D: Dialect> Builder<D> {
    /// Seals what is left, drops unreachable blocks, and returns minimal, pruned SSA.
    ///
    /// The error is that of the first rejected call, or a block without a terminator, or else
    /// holds [all the reads](Error::undefined_reads) that may precede a write. After an error the
    /// builder can still be printed.
    #[track_caller]
    pub fn finish(&mut self) -> Result<Function<D>, Error> {
        let function = self.attempt(|b, at| b.try_finish(at));
        function.ok_or_else(|| self.error.clone().expect("a call fails only with an error"))
    }

    pub(super) fn try_finish(&mut self, at: Caller) -> Result<Function<D>, Error> {
        self.closures.check_outermost()?;
        let has_dead_blocks = self.check_ended()?;
        (self.is_finished, self.is_halted) = (true, true);
        self.engine.seal_all();
        let reads = self.undefined_reads();
        self.closures.report_undefined(reads)?;

        if has_dead_blocks {
            self.drop_dead_blocks();
        }
        let (engine, mut host) = self.engine_and_host();
        engine.hand_over(&mut host);
        host.refresh_uses();
        // Assignability need not be transitive, so a phi's replacement may not fit the phi's uses.
        let mut needs_verifying = host.has_changed_types || !self.is_checking;
        if let Some(typed) = &self.typed {
            needs_verifying |= (typed.finish)(self)?;
        }
        if has_dead_blocks && self.function.has_merges() {
            self.restore_declared_blocks(at);
        }
        if needs_verifying && self.wants_checks {
            self.function
                .verify()
                .map_err(|report| report.errors()[0].clone())?;
        }
        let empty = Function::new(self.dialect().clone(), "");
        Ok(core::mem::replace(&mut self.function, empty))
    }

    /// Checks that every construct and every reachable block has ended, and returns whether any
    /// block is unreachable.
    pub(super) fn check_ended(&self) -> Result<bool, Error> {
        self.control.check_all_ended()?;
        let mut has_dead_blocks = false;
        for block in self.function.all_blocks() {
            if !self.engine.is_reachable(block.index) {
                has_dead_blocks = true;
            } else if !self.engine.has_branched(block.index)
                && self.function.terminator(block).is_none()
            {
                return Err(self.unterminated(block));
            }
        }
        self.check_stray_edges()?;
        Ok(has_dead_blocks)
    }

    /// Blames the last line that added to the block or, if none did, one that leads there.
    #[cold]
    fn unterminated(&self, block: Block) -> Error {
        let (function, name) = (&self.function, self.function.show_block(block));
        let entering = function
            .incoming(block)
            .next()
            .map(|edge| function.edge_inst(edge));
        let (message, culprit) = match function.insts(block).next_back() {
            Some(last) => (
                format!("{name} has no terminator after this instruction"),
                Some(last),
            ),
            None if function.contains(block) => {
                (format!("{name} is empty, and has no terminator"), entering)
            }
            None => (
                format!("this edge enters {name}, which is never filled"),
                entering,
            ),
        };
        let line = culprit.and_then(|inst| function.origin(inst));
        let error = Error::new(ErrorKind::Unterminated, message)
            .in_block(block)
            .at(line);
        let error = error.with_span(culprit.and_then(|inst| function.inst_span(inst)));
        error.note("end it with `ret`, `jump`, `branch`, `switch` or `unreachable`")
    }

    fn undefined_reads(&mut self) -> Vec<UndefinedRead> {
        let Some((mut reads, evidence)) = self.engine.undefined_reads() else {
            return Vec::new();
        };
        self.drop_impossible_reads(&mut reads, &evidence);
        let function = &self.function;
        let witness = Arc::new(Snapshot {
            evidence,
            owner: function.owner(),
            block_names: function
                .all_blocks()
                .map(|it| format!("{}", function.show_block(it)))
                .collect(),
            first_writes: (0..self.variables.len())
                .map(|it| self.variables[Var::new(it)].first_write)
                .collect(),
        });
        let reads = reads.iter().map(|read| UndefinedRead {
            name: format!("{}", self.show_var(Var::new(read.variable as usize))),
            location: read.location,
            span: self.spans[read.tag as usize],
            variable: read.variable as usize,
            block: function.handle(read.block as usize),
            witness: witness.clone(),
        });
        reads.collect()
    }

    fn drop_dead_blocks(&mut self) {
        for block in self.function.all_blocks() {
            if !self.engine.is_reachable(block.index) && self.function.contains(block) {
                self.function.discard_insts(block);
                self.function.unplace_block(block);
            }
        }
    }

    /// Structured targets need a construct's merge and continue target even if nothing reaches them.
    fn restore_declared_blocks(&mut self, at: Caller) {
        for header in self
            .function
            .all_blocks()
            .filter(|it| self.engine.is_reachable(it.index))
        {
            let Some(merge) = self.function.merge(header) else {
                continue;
            };
            if let Some(latch) = merge.continue_target {
                restore_stub(&mut self.function, latch, Some(header), at);
            }
            restore_stub(&mut self.function, merge.block, None, at);
        }
    }
}

/// Brings back a dropped block, holding only a jump to `target` or else `unreachable`.
fn restore_stub<D: Dialect>(
    function: &mut Function<D>,
    block: Block,
    target: Option<Block>,
    at: Caller,
) {
    if function.contains(block) {
        return;
    }
    function.place_block(block, None);
    function.set_merge(block, None);
    let target = target.filter(|&target| target != function.entry());
    let kind = if target.is_some() {
        StoredKind::Jump
    } else {
        StoredKind::Unreachable
    };
    let inst = function.make_inst(Some(block), kind, &[], &[], false, Some(at));
    if let Some(target) = target {
        let args: smallvec::SmallVec<[Value; 8]> = (0..function.params(target).len())
            .map(|position| function.undefined(function.ty(function.params(target)[position])))
            .collect();
        function.make_edges(inst, [(Label::Plain, target, &args[..])].into_iter());
    }
}

/// What is kept of the function to explain its undefined reads.
struct Snapshot {
    evidence: Evidence,
    owner: Owner,
    block_names: Vec<String>,
    first_writes: Vec<Origin>,
}

impl Witness for Snapshot {
    fn path(&self, variable: usize, to: Block) -> Vec<Block> {
        self.evidence
            .path(variable as u32, to.index)
            .map(|it| Block::of(it, self.owner))
            .collect()
    }

    fn block_name(&self, block: Block) -> &str {
        &self.block_names[block.index()]
    }

    fn first_write(&self, variable: usize) -> Origin {
        self.first_writes[variable]
    }
}
