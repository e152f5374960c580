//! Where each value is used.

use alloc::vec::Vec;

use cranelift_entity::EntityRef;

use super::Subject;
use crate::graph::Groups;
use crate::ir::{Block, Dialect, Function, Inst, Use, Value};

impl<D: Dialect> Function<D> {
    /// The uses of every value, those in unreachable blocks included.
    ///
    /// ```
    #[doc = super::example!()]
    /// let ret = function.terminator(exit).unwrap();
    /// assert_eq!(function.uses().of(n), [sealant::Use::Operand(ret, 0)]);
    /// ```
    pub fn uses(&self) -> Uses<'_> {
        let uses = self.blocks().flat_map(|block| self.uses_in(block));
        let keyed: Vec<_> = uses.map(|(place, value)| (value.index, place)).collect();
        Uses {
            places: Groups::new(self.value_bound(), &keyed),
            subject: Subject::of(self),
        }
    }

    /// The block that holds a use. An edge's argument is used in the edge's source.
    #[track_caller]
    pub fn use_block(&self, place: Use) -> Block {
        self.inst_block(self.use_inst(place))
    }

    /// The instruction that holds a use. An edge's argument belongs to the edge's terminator.
    #[track_caller]
    pub fn use_inst(&self, place: Use) -> Inst {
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
    pub(crate) fn uses_by(&self, inst: Inst) -> impl Iterator<Item = (Use, Value)> + '_ {
        let operands = self.operands(inst).iter().enumerate();
        let args = self.edges_of(inst).iter().flat_map(|&edge| {
            let args = self.args(edge).iter().enumerate();
            args.map(move |(position, &value)| (Use::Argument(edge, position), value))
        });
        operands
            .map(move |(position, &value)| (Use::Operand(inst, position), value))
            .chain(args)
    }
}

/// The result of [`Function::uses`].
pub struct Uses<'f> {
    places: Groups<Use>,
    subject: Subject<'f>,
}

impl Uses<'_> {
    /// The uses of `value`, in the order in which the function prints them.
    #[track_caller]
    pub fn of(&self, value: Value) -> &[Use] {
        &self.places[self.subject.value(value).index()]
    }
}
