//! Candidate phis. They live in compact tables, and cost the IR nothing until something uses them.

use std::ops::Range;

use cranelift_entity::{EntityRef, entity_impl};

use sealant::internals::RawFunction;
use sealant::{Block, Value};

use super::NONE;
use crate::dialect::{Arithmetic, Type};
use crate::trace::BlockId;

/// A value of the IR or, if its lowest bit is set, a candidate phi.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::engines) struct Name(u32);
entity_impl!(Name);

impl Name {
    /// Every draft's first value.
    pub(super) const UNDEFINED: Self = Self(0);

    pub(super) fn of_value(value: Value) -> Self {
        Self::new(value.index() << 1)
    }

    pub(super) fn of_phi(phi: usize) -> Self {
        Self::new(phi << 1 | 1)
    }

    pub(super) fn phi(self) -> Option<usize> {
        (self.0 & 1 == 1).then_some(self.index() >> 1)
    }
}

#[derive(Default)]
pub(super) struct Phis {
    table: Vec<Phi>,
    pub(super) operands: Vec<Name>,
    /// The phis that have a value in the IR, with that value.
    pub(super) emitted: Vec<(usize, Value)>,
}

struct Phi {
    block: BlockId,
    first_operand: u32,
    /// What the phi has been folded into, or else itself.
    forward: Name,
    value: u32,
}

impl Phis {
    pub(super) fn clear(&mut self) {
        self.table.clear();
        self.operands.clear();
        self.emitted.clear();
    }

    pub(super) fn len(&self) -> usize {
        self.table.len()
    }

    /// Adds phis without operands to `block`.
    #[inline]
    pub(super) fn add_many(&mut self, block: BlockId, count: usize) -> Range<usize> {
        let added = self.len()..self.len() + count;
        self.table.extend(added.clone().map(|phi| Phi {
            block,
            first_operand: NONE,
            forward: Name::of_phi(phi),
            value: NONE,
        }));
        added
    }

    #[inline]
    pub(super) fn add(&mut self, block: BlockId) -> usize {
        self.add_many(block, 1).start
    }

    /// Gives `phi` an operand for each predecessor of its block.
    #[inline]
    pub(super) fn set_operands(&mut self, phi: usize, operands: impl Iterator<Item = Name>) {
        self.table[phi].first_operand = self.operands.len() as u32;
        self.operands.extend(operands);
    }

    /// Where the phi's operands begin in `operands`.
    #[inline]
    pub(super) fn first_operand(&self, phi: usize) -> usize {
        self.table[phi].first_operand as usize
    }

    #[inline]
    pub(super) fn block(&self, phi: usize) -> BlockId {
        self.table[phi].block
    }

    #[inline]
    pub(super) fn fold(&mut self, phi: usize, replacement: Name) {
        self.table[phi].forward = replacement;
    }

    /// What stands for `name` after all folds so far. This halves the path that it follows.
    #[inline]
    pub(super) fn resolve(&mut self, mut name: Name) -> Name {
        while let Some(phi) = name.phi() {
            let next = self.table[phi].forward;
            if next == name {
                break;
            }
            name = next.phi().map_or(next, |it| self.table[it].forward);
            self.table[phi].forward = name;
        }
        name
    }

    /// The operand in this place of `operands`, resolved.
    #[inline]
    pub(super) fn operand(&mut self, place: usize) -> Name {
        self.resolve(self.operands[place])
    }

    /// The value that stands for `name` in the IR. A phi gets one when it first needs it.
    #[inline(always)]
    pub(super) fn value(&mut self, name: Name, function: &mut RawFunction<Arithmetic>) -> Value {
        let name = self.resolve(name);
        if let Some(phi) = name.phi().filter(|&phi| self.table[phi].value == NONE) {
            self.emit(phi, function);
        }
        self.existing_value(name)
    }

    #[inline(never)]
    fn emit(&mut self, phi: usize, function: &mut RawFunction<Arithmetic>) {
        let block = Block::new(self.block(phi) as usize);
        let value = function.make_pending_phi(block, Type::I32);
        self.table[phi].value = value.index() as u32;
        self.emitted.push((phi, value));
    }

    /// The value of a resolved name that has one already.
    #[inline]
    pub(super) fn existing_value(&self, name: Name) -> Value {
        Value::new(name.phi().map_or(name.index() >> 1, |phi| self.table[phi].value as usize))
    }
}
