//! A [`Host`] as the engine sees it, with every id that it returns checked.

use cranelift_entity::EntityRef;

use super::finish::{BlockPhis, Finisher};
use super::host::{PhiBuffer, cast};
use super::ids::{Block, MAX_IDS, Value, Variable};
use super::{Cfg, Engine, ErrorKind, Host, Ir, Phis};
use crate::table::Table;

/// An id that cannot be taken.
#[derive(Clone, Copy)]
pub(super) enum BadId {
    TooLarge(usize),
    /// The tables grow to the largest id, so this one alone would pass the size limit.
    PastLimit(usize),
    Reused(usize),
}

impl<Block, Variable> From<BadId> for ErrorKind<Block, Variable> {
    fn from(id: BadId) -> Self {
        match id {
            BadId::TooLarge(index) => Self::IdTooLarge(index),
            BadId::PastLimit(limit) => Self::Limit(limit),
            BadId::Reused(index) => Self::PhiIdReused(index),
        }
    }
}

/// What is known of the host's ids.
#[derive(Clone)]
pub(super) struct HostIds {
    pub(super) size_limit: usize,
    /// One more than the largest value so far.
    pub(super) value_count: usize,
    /// The first bad id from the host. The engine has gone on with another, so nothing can be trusted.
    pub(super) fault: Option<BadId>,
    is_phi: Table<Value, bool>,
    unwritten: Table<Variable, Option<Value>>,
}

impl HostIds {
    pub(super) fn new(size_limit: usize) -> Self {
        Self {
            size_limit,
            value_count: 0,
            fault: None,
            is_phi: Table::default(),
            unwritten: Table::default(),
        }
    }

    pub(super) fn reset(&mut self) {
        self.value_count = 0;
        self.fault = None;
        self.is_phi.clear();
        self.unwritten.clear();
    }

    #[inline(always)]
    pub(super) fn check<Id: EntityRef>(&self, id: impl EntityRef) -> Result<Id, BadId> {
        match id.index() {
            index if index < self.size_limit => Ok(cast(id)),
            index @ MAX_IDS.. => Err(BadId::TooLarge(index)),
            _ => Err(BadId::PastLimit(self.size_limit)),
        }
    }

    #[inline(always)]
    pub(super) fn note_value(&mut self, value: Value) {
        self.value_count = self.value_count.max(value.index() + 1);
    }

    fn accept(&mut self, value: Result<Value, BadId>) -> Value {
        let value = value.unwrap_or_else(|fault| {
            self.fault.get_or_insert(fault);
            Value::new(self.value_count)
        });
        self.note_value(value);
        value
    }

    #[inline]
    fn accept_phi(&mut self, phi: Result<Value, BadId>) -> Value {
        let phi = self.accept(phi.and_then(|phi| match self.is_phi.get(phi) {
            Some(true) => Err(BadId::Reused(phi.index())),
            _ => Ok(phi),
        }));
        self.is_phi.set_or_extend(phi, true, false);
        phi
    }
}

pub(super) struct CheckedHost<'a, H> {
    pub(super) host: &'a mut H,
    pub(super) ids: &'a mut HostIds,
}

impl<H: Host> Ir for CheckedHost<'_, H> {
    fn new_phi(&mut self, block: Block, variable: Variable) -> Value {
        let phi = self.host.new_phi(cast(block), cast(variable));
        self.ids.accept_phi(self.ids.check(phi))
    }

    fn unwritten(&mut self, variable: Variable) -> Value {
        if let Some(&Some(value)) = self.ids.unwritten.get(variable) {
            return value;
        }
        let value = self.ids.check(self.host.unwritten(cast(variable)));
        let value = self.ids.accept(value);
        self.ids.unwritten.set_or_extend(variable, Some(value), None);
        value
    }
}

impl<H: Host> CheckedHost<'_, H> {
    /// Tells the host which of its phis are gone, and the inputs of those that stay. It stops at a
    /// bad id.
    pub(super) fn hand_over(
        &mut self,
        engine: &mut Engine,
        finisher: &mut Finisher,
        buffer: &mut PhiBuffer,
    ) {
        let placement = finisher.conclude(engine, self);
        if self.ids.fault.is_some() {
            return;
        }
        for (phi, replacement) in placement.removed() {
            self.host.remove_phi(cast(phi), replacement.map(cast));
        }
        for phis in placement.blocks() {
            buffer.fill(&phis, placement.cfg(), self);
            if self.ids.fault.is_some() {
                return;
            }
            self.host.complete_phis(cast(phis.block), Phis::new(buffer));
        }
    }
}

impl PhiBuffer {
    /// Takes in the phis of one block, with their inputs.
    fn fill(&mut self, phis: &BlockPhis<'_>, cfg: &Cfg, ir: &mut dyn Ir) {
        self.values.clear();
        self.values.extend(phis.values());
        self.sources.clear();
        self.sources.extend(cfg.sources(phis.block));
        self.sources.reverse();
        self.inputs.clear();
        let mut live_edge = 0;
        for &source in &self.sources {
            if cfg[source].is_reachable() {
                self.inputs.extend(phis.operands(live_edge));
                live_edge += 1;
            } else {
                // A host keeps its unreachable blocks, so their edges need inputs too.
                self.inputs.extend(phis.variables().map(|it| ir.unwritten(it)));
            }
        }
    }
}
