//! Reporting the reads that may precede every write.

use alloc::{format, string::String, sync::Arc, vec::Vec};

use cranelift_entity::EntityRef;

use super::{Draft, Var};
use crate::ir::error::{UndefinedRead, Witness};
use crate::ir::{Block, Dialect, Origin, Owner};
use crate::ssa::{Evidence, WatchedRead, ids};

/// The reads that some path in the graph reaches before any write.
pub(crate) struct Suspects {
    /// Each with its position among the watched reads.
    reads: Vec<(usize, WatchedRead)>,
    evidence: Evidence,
}

impl Suspects {
    /// The variable and block of each read.
    pub(crate) fn places(&self) -> impl Iterator<Item = (Var, Block)> {
        self.reads.iter().map(|(_, read)| place(read))
    }

    /// Whether `block` writes `var`, which must be the variable of one of the reads.
    pub(crate) fn writes(&self, var: Var, block: Block) -> bool {
        self.evidence.writes(var.into(), block.into())
    }

    pub(crate) fn retain(&mut self, is_undefined: impl Fn((Var, Block)) -> bool) {
        self.reads.retain(|(_, read)| is_undefined(place(read)));
    }
}

fn place(read: &WatchedRead) -> (Var, Block) {
    (
        Var::new(read.variable.index()),
        Block::new(read.block.index()),
    )
}

impl<D: Dialect> Draft<D> {
    /// The reads that may be undefined, if there are any, after [`solve`](Self::solve).
    pub(crate) fn suspects(&mut self) -> Option<Suspects> {
        let reads = self.finisher.undefined_reads(&self.engine);
        let variables = reads.iter().map(|(_, read)| read.variable);
        let evidence = (!reads.is_empty()).then(|| Evidence::new(&self.engine, variables))?;
        Some(Suspects { reads, evidence })
    }

    pub(crate) fn report(&self, Suspects { reads, evidence }: Suspects) -> Vec<UndefinedRead> {
        let function = &self.function;
        let names = function
            .all_blocks()
            .map(|it| format!("{}", function.show_block(it)));
        let variables = (0..self.variables.len()).map(Var::new);
        let witness = Arc::new(Record {
            evidence,
            owner: function.owner(),
            block_names: names.collect(),
            first_writes: variables.map(|var| self.first_write(var)).collect(),
        });
        let reads = reads.iter().map(|(position, read)| {
            let (location, span) = self.read_sites[*position];
            UndefinedRead {
                name: format!("{}", self.show_var(place(read).0)),
                location,
                span,
                variable: read.variable.index(),
                block: self.block(read.block),
                witness: witness.clone(),
            }
        });
        reads.collect()
    }
}

/// What is kept of the function to explain its undefined reads.
struct Record {
    evidence: Evidence,
    owner: Owner,
    block_names: Vec<String>,
    first_writes: Vec<Origin>,
}

impl Witness for Record {
    fn path(&self, variable: usize, to: Block) -> Vec<Block> {
        let path = self.evidence.path(ids::Variable::new(variable), to.into());
        path.into_iter()
            .map(|it| Block::of(it.0, self.owner))
            .collect()
    }

    fn block_name(&self, block: Block) -> &str {
        &self.block_names[block.index()]
    }

    fn first_write(&self, variable: usize) -> Origin {
        self.first_writes[variable]
    }
}
