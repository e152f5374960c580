//! Answering every read again, after the graph has been changed behind the engine's back.
//!
//! A read that returned a phi can take any answer, as that phi becomes an alias. A read that
//! returned another value cannot: its uses look like any other use of that value. So if the answer
//! is no longer the same, the function is refused. That can happen only if an edge into a sealed
//! block was added by hand, or the entry was replaced.

use alloc::{format, vec::Vec};
use core::mem;

use cranelift_codegen::entity::EntitySet;
use cranelift_codegen::ir::{Block, Value};
use hashbrown::HashMap;

use super::FunctionBuilder;
use super::errors::Caller;
use super::insts::destinations;
use super::variables::Access;
use crate::graph::dominators::DominatorTree;
use crate::ssa::Index;
use crate::{Error, ErrorKind};

/// A read whose value is fixed already, and its new answer.
pub(super) struct Claim {
    pub(super) read: Access,
    pub(super) answer: Value,
}

impl FunctionBuilder<'_> {
    /// Starts the engine afresh, and gives it all the reads and writes. The claims that this
    /// returns are to be [checked](Self::check_claims) once the phis are settled.
    #[cold]
    pub(super) fn replay(&mut self, at: Caller, entry: Block) -> Result<Vec<Claim>, Error> {
        self.check_accessed_blocks()?;
        self.read_edges();
        let variables = &mut self.context.variables;
        let mut loose = EntitySet::new();
        loose.extend(variables.loose_values());
        variables.phis.clear();
        variables.zeros.clear();
        let writes = variables.writes.clone();
        self.start_engine(entry);

        // Unreachable code may read anything, so it decides only the phis that it has to itself.
        let tree = DominatorTree::new(&self.context.flow.graph(entry));
        let is_reachable = |it: &Claim| tree.is_reachable(Index(it.read.block.as_u32()));
        let mut claims = self.answer_reads(&writes);
        claims.sort_by_key(|claim| !is_reachable(claim));
        let consumed = self.consumed_values();
        claims.retain(|claim| consumed.contains(self.func.dfg.resolve_aliases(claim.read.value)));
        let dfg = &mut self.func.dfg;
        claims.retain(|claim| {
            let (value, answer) = (claim.read.value, dfg.resolve_aliases(claim.answer));
            if loose.contains(value) && !dfg.value_is_alias(value) && value != answer {
                dfg.change_to_alias(value, answer);
            }
            is_reachable(claim) && dfg.resolve_aliases(value) != answer
        });

        for write in writes {
            let value = self.func.dfg.resolve_aliases(write.value);
            self.tell_write(at, write.block, write.variable, value);
        }
        // The engine settles only the phis that are used.
        let compared = claims.iter().flat_map(|claim| [claim.read.value, claim.answer]);
        self.context.survey.operands.extend(compared);
        Ok(claims)
    }

    /// The values that instructions use or variables are given. A read of any other needs no answer.
    fn consumed_values(&self) -> EntitySet<Value> {
        let (dfg, layout) = (&self.func.dfg, &self.func.layout);
        let insts = layout.blocks().flat_map(|block| layout.block_insts(block));
        let written = self.context.variables.writes.iter().map(|write| write.value);
        let values = insts.flat_map(|inst| dfg.inst_values(inst)).chain(written);
        let mut consumed = EntitySet::new();
        consumed.extend(values.map(|value| dfg.resolve_aliases(value)));
        consumed
    }

    /// The engine has no write yet, so it answers with what a variable holds at the top of a block.
    fn answer_reads(&mut self, writes: &[Access]) -> Vec<Claim> {
        let reads = mem::take(&mut self.context.variables.reads);
        let (mut written, mut time) = (HashMap::new(), 0);
        let answer = |&read: &Access| {
            let earlier = &writes[mem::replace(&mut time, read.time as usize)..read.time as usize];
            written.extend(earlier.iter().map(|it| ((it.block, it.variable), it.value)));
            let local = written.get(&(read.block, read.variable)).copied();
            let answer = local.unwrap_or_else(|| self.ask_engine(read.block, read.variable));
            Claim { read, answer }
        };
        let claims = reads.iter().map(answer).collect();
        self.context.variables.reads = reads;
        claims
    }

    /// Reads and writes belong to a block, and cannot follow its code into another.
    fn check_accessed_blocks(&self) -> Result<(), Error> {
        let (variables, layout) = (&self.context.variables, &self.func.layout);
        for &Access { at, block, variable, .. } in variables.writes.iter().chain(&variables.reads) {
            if !layout.is_block_inserted(block)
                && let Some(terminator) = self.context.flow[block].terminator.expand()
                && let Some(other) = layout.inst_block(terminator)
            {
                let message =
                    format!("{variable} is used in {block}, whose code has been moved to {other}");
                return Err(Error::new(ErrorKind::Misuse, message).at(Some(at)));
            }
        }
        Ok(())
    }

    pub(super) fn read_edges(&mut self) {
        let (flow, dfg) = (&mut self.context.flow, &self.func.dfg);
        flow.clear();
        flow.include(dfg.num_blocks());
        for block in self.func.layout.blocks() {
            let terminator = self.func.layout.last_inst(block).expect("the survey has seen it");
            flow.end_block(block, terminator);
            for call in destinations(dfg, terminator) {
                flow.add_edge(block, call.block(&dfg.value_lists));
            }
        }
    }

    pub(super) fn check_claims(&self, claims: &[Claim]) -> Result<(), Error> {
        let resolve = |value| self.func.dfg.resolve_aliases(value);
        let Some(claim) = claims.iter().find(|it| resolve(it.read.value) != resolve(it.answer))
        else {
            return Ok(());
        };
        let Access { at, block, variable, value, .. } = claim.read;
        let message = format!(
            "{variable} was read in {block} as {value}, but an edge that was made or moved by hand \
             brings another value there"
        );
        let advice = "use `change_jump_destination`, or leave the edge's target unsealed";
        Err(Error::new(ErrorKind::SealedTarget, message).at(Some(at)).note(advice))
    }
}
