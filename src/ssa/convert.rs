//! Converts a finished graph over mutable variables into SSA, in place.

use alloc::vec::Vec;

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};

use super::construction::reject;
use super::{Error, ErrorKind, Host, Ssa};
use crate::graph::dominators::Graph;

/// A [`Host`] whose instructions exist already, and still name mutable variables.
pub trait Convert: Host + Graph<Node = <Self as Host>::Block> {
    /// An instruction's id. It must stay valid while phis are added.
    type Inst: Copy;

    /// Every block, once, in any order. Reverse postorder makes the fewest needless phis on the way.
    fn blocks(&self) -> impl Iterator<Item = Self::Block>;

    /// The block's instructions in order, without phis. Include the terminator if it reads any
    /// variable.
    fn insts(&self, block: Self::Block) -> impl Iterator<Item = Self::Inst>;

    /// The variables that `inst` reads.
    fn reads(&self, inst: Self::Inst) -> impl Iterator<Item = Self::Variable>;

    /// Makes `inst` use `operands`, one for each of its [`reads`](Self::reads). Pushes each
    /// variable that it writes, with a new value for it. A copy may push its operand instead.
    fn rename(
        &mut self,
        inst: Self::Inst,
        operands: &[Self::Value],
        writes: &mut Vec<(Self::Variable, Self::Value)>,
    );
}

impl<Block: EntityRef, Variable: EntityRef, Value: EntityRef> Ssa<Block, Variable, Value> {
    /// Renames every instruction of `ir`, places its phis and [finishes](Self::finish).
    ///
    /// Call it on a fresh construction, after [writing](Self::write) the parameters in the entry.
    /// An edge into the entry, or a block that is not listed once, is an error that leaves `ir` as
    /// it was. Undefined reads are reported after the renaming, with the phis left undone.
    ///
    /// ```
    #[doc = include_str!("../../examples/own_ir.rs")]
    /// ```
    #[track_caller]
    pub fn convert(
        &mut self,
        ir: &mut impl Convert<Block = Block, Variable = Variable, Value = Value>,
    ) -> Result<(), Error<Block, Variable>> {
        self.check_state()?;
        let blocks: Vec<Block> = ir.blocks().collect();
        let edge_counts = self.count_edges(ir, &blocks)?;
        for &block in &blocks {
            self.seal_after(ir, block, edge_counts[block])?;
        }

        let mut insts = Vec::new();
        let mut reads = Vec::new();
        let mut operands = Vec::new();
        let mut writes = Vec::new();
        let mut targets = Vec::new();
        for &block in &blocks {
            insts.extend(ir.insts(block));
            for inst in insts.drain(..) {
                reads.extend(ir.reads(inst));
                operands.clear();
                for variable in reads.drain(..) {
                    operands.push(self.read(ir, block, variable)?);
                }
                ir.rename(inst, &operands, &mut writes);
                for (variable, value) in writes.drain(..) {
                    self.write(block, variable, value)?;
                }
            }
            targets.extend(ir.successors(block));
            for target in targets.drain(..) {
                self.add_edge(ir, block, target)?;
            }
        }
        self.finish(ir)
    }

    /// How many edges enter each block. Checks that `blocks` is the whole of `graph`.
    #[track_caller]
    fn count_edges(
        &self,
        graph: &impl Graph<Node = Block>,
        blocks: &[Block],
    ) -> Result<SecondaryMap<Block, usize>, Error<Block, Variable>> {
        let mut listed = EntitySet::new();
        for &block in blocks {
            self.check_id::<Block>(block)?;
            if !listed.insert(block) {
                return reject(ErrorKind::ListedTwice(block));
            }
        }
        if !listed.contains(graph.entry()) {
            return reject(ErrorKind::NotListed(graph.entry()));
        }
        let mut edge_counts = SecondaryMap::new();
        for target in blocks.iter().flat_map(|&block| graph.successors(block)) {
            if !listed.contains(target) {
                return reject(ErrorKind::NotListed(target));
            }
            edge_counts[target] += 1;
        }
        Ok(edge_counts)
    }
}
