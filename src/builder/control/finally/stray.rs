//! Finding the front-end's own edges that would skip a `finally`, or enter its code.
//!
//! A label may be made long before it is filled, so the side of a try on which it lies is not known
//! at the jump. Instructions are numbered as they are made, so at the end of the function each part
//! of a try is a range of those numbers.

use alloc::{collections::BTreeMap, format};
use core::ops::Range;

use cranelift_entity::EntityRef;

use crate::builder::Control;
use crate::draft::{Caller, Draft};
use crate::ir::error::{Error, ErrorKind, show_location};
use crate::ir::{Block, Edge, Inst};

/// The instructions of one try with a `finally`.
pub(in crate::builder::control) struct Extent {
    begun_at: Caller,
    /// The block in which the try was begun, whose start lies before it.
    opening: Block,
    /// The body and the handlers. The gates follow them.
    pub(super) protected: Range<usize>,
    pub(super) cleanup: Range<usize>,
    /// The first block of the cleanup code, which the gates enter.
    pub(super) start: Option<Block>,
}

impl Extent {
    pub(super) fn new(opening: Block, start: usize, begun_at: Caller) -> Self {
        Self { begun_at, opening, protected: start..start, cleanup: start..start, start: None }
    }
}

impl Control {
    /// Checks that only gates lead out of each try that has a `finally`, and into that clause.
    /// Every reachable block must have its terminator.
    pub(in crate::builder) fn check_stray_edges(&self, draft: &Draft<'_>) -> Result<(), Error> {
        if self.extents.is_empty() { Ok(()) } else { Strays(draft).check(&self.extents) }
    }
}

struct Strays<'a>(&'a Draft<'a>);

impl Strays<'_> {
    fn check(&self, extents: &[Extent]) -> Result<(), Error> {
        let blocks = self.0.function().all_blocks();
        let (mut by_first, mut by_last): (BTreeMap<_, _>, BTreeMap<_, _>) = blocks
            .filter(|&block| self.0.is_reachable(block))
            .map(|block| {
                let insts = self.inst_range(block);
                ((insts.start, block), (insts.end - 1, block))
            })
            .unzip();
        // Inner tries come first and take their blocks out, so each block is looked at once.
        for extent in extents {
            for (_, block) in by_last.extract_if(extent.protected.clone(), |_, _| true) {
                self.check_stays_inside(block, extent)?;
            }
            let in_cleanup = by_first.extract_if(extent.cleanup.clone(), |_, _| true);
            for (_, block) in in_cleanup.filter(|&(_, block)| Some(block) != extent.start) {
                self.check_entered_from_inside(block, extent)?;
            }
        }
        Ok(())
    }

    fn check_stays_inside(&self, block: Block, extent: &Extent) -> Result<(), Error> {
        let stray = self.0.function().outgoing(block).iter().find(|&&edge| {
            let target = self.0.function().target(edge);
            let insts = self.inst_range(target);
            target == extent.opening
                || insts.start < extent.protected.start
                || insts.end > extent.cleanup.start
        });
        stray.map_or(Ok(()), |&edge| {
            let error = self.stray_edge(edge, "leaves a try without running its `finally`", extent);
            Err(error.note("leave by `break_from`, `continue_loop`, `ret` or `throw`"))
        })
    }

    fn check_entered_from_inside(&self, block: Block, extent: &Extent) -> Result<(), Error> {
        let stray = self.0.function().incoming(block).find(|&edge| {
            let inst = self.0.function().edge_inst(edge);
            self.0.is_reachable(self.0.function().source(edge))
                && !extent.cleanup.contains(&inst.index())
        });
        stray.map_or(Ok(()), |edge| {
            Err(self.stray_edge(edge, "enters a `finally` from outside", extent))
        })
    }

    /// The numbers from a finished block's first instruction to its last.
    fn inst_range(&self, block: Block) -> Range<usize> {
        let number = |inst: Option<Inst>| inst.expect("the block has a terminator").index();
        number(self.0.function().insts(block).next())
            ..number(self.0.function().terminator(block)) + 1
    }

    #[cold]
    fn stray_edge(&self, edge: Edge, complaint: &str, extent: &Extent) -> Error {
        let function = self.0.function();
        let (inst, target) = (function.edge_inst(edge), function.target(edge));
        let message = format!("the edge to {} {complaint}", function.show_block(target));
        let begun_at = show_location(extent.begun_at);
        Error::new(ErrorKind::Misuse, message)
            .at(function.origin(inst))
            .with_span(function.inst_span(inst))
            .in_block(function.source(edge))
            .on_inst(inst)
            .note(format!("the try was begun at {begun_at}"))
    }
}
