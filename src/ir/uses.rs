//! Walking the places where instructions use values.

use super::{Block, Inst, Skeleton, Use, Value};

impl Skeleton {
    #[inline]
    #[track_caller]
    pub(crate) fn use_block(&self, place: Use) -> Block {
        self.inst_block(self.use_inst(place))
    }

    #[inline]
    #[track_caller]
    pub(crate) fn use_inst(&self, place: Use) -> Inst {
        match place {
            Use::Operand(inst, _) => inst,
            Use::Argument(edge, _) => self.edge_inst(edge),
        }
    }

    /// The operands and arguments of the instructions in `block`.
    pub(crate) fn uses_in(&self, block: Block) -> impl Iterator<Item = (Use, Value)> + '_ {
        self.insts(block).flat_map(|inst| self.uses_by(inst))
    }

    /// The operands of `inst`, and then the arguments of its edges.
    #[inline]
    pub(crate) fn uses_by(&self, inst: Inst) -> impl Iterator<Item = (Use, Value)> + '_ {
        let operands = self.operands(inst).iter().enumerate();
        let args = self.edges_of(inst).iter().flat_map(|&edge| {
            let args = self.args(edge).iter().enumerate();
            args.map(move |(position, &value)| (Use::Argument(edge, position), value))
        });
        operands.map(move |(position, &value)| (Use::Operand(inst, position), value)).chain(args)
    }
}
