//! The function as the construction sees it.

use cranelift_entity::EntityRef;

use super::variables::Variables;
use super::{Builder, Var};
use crate::ir::{Block, Dialect, Function, StoredKind, Value};
use crate::ssa::{Engine, Host, Phis};

pub(super) struct FunctionHost<'a, D: Dialect> {
    function: &'a mut Function<D>,
    variables: &'a Variables<D>,
    /// Whether a phi has been replaced by a value of another type.
    pub(super) has_changed_types: bool,
    /// Whether any operand may still name a phi that has been replaced.
    has_stale_uses: bool,
}

impl<D: Dialect> Builder<D> {
    #[inline]
    pub(super) fn engine_and_host(&mut self) -> (&mut Engine, FunctionHost<'_, D>) {
        let host = FunctionHost::new(&mut self.function, &self.variables);
        (&mut self.engine, host)
    }
}

impl<'a, D: Dialect> FunctionHost<'a, D> {
    #[inline]
    pub(super) fn new(function: &'a mut Function<D>, variables: &'a Variables<D>) -> Self {
        Self {
            function,
            variables,
            has_changed_types: false,
            has_stale_uses: false,
        }
    }

    /// Puts replacements in the place of removed phis.
    pub(super) fn refresh_uses(&mut self) {
        if core::mem::take(&mut self.has_stale_uses) {
            self.function.resolve_uses();
        }
    }
}

impl<D: Dialect> Host for FunctionHost<'_, D> {
    type Block = Block;
    type Variable = Var;
    type Value = Value;

    #[inline]
    fn new_phi(&mut self, block: Block, variable: Var) -> Value {
        let variable = &self.variables[variable];
        self.function
            .make_pending_phi(block, variable.ty, variable.name)
    }

    fn unwritten(&mut self, variable: Var) -> Value {
        let Some(default) = self.variables.default_of(variable) else {
            return self.function.undefined(self.variables[variable].ty);
        };
        let (kind, entry) = (StoredKind::Op(default.op.clone()), self.function.entry());
        let inst =
            self.function
                .make_inst(None, kind, &[], &[default.ty], false, Some(default.set_at));
        let first = self.function.insts(entry).next();
        self.function.place_inst(inst, entry, first);
        let value = Value::new(self.function.value_bound() - 1);
        self.function
            .offer_name(value, self.variables[variable].name);
        value
    }

    fn operands(&self) -> impl Iterator<Item = Value> {
        // A vacant slot is harmless, since it names no phi.
        self.function.use_slots().iter().copied()
    }

    #[inline]
    fn remove_phi(&mut self, phi: Value, replacement: Option<Value>) {
        match replacement {
            Some(value) => {
                self.has_changed_types |= self.function.ty(value) != self.function.ty(phi);
                self.function.alias(phi, value);
                self.has_stale_uses = true;
            }
            None => self.function.detach_value(phi),
        }
    }

    fn complete_phis(&mut self, block: Block, phis: Phis<'_, Block, Value>) {
        // The arguments that follow are many, and need no such pass.
        self.refresh_uses();
        self.function.append_params(block, phis.values());
        // Unreachable blocks are gone by now, and the other edges are still in order.
        let mut next = self.function.incoming(block).next();
        for (source, args) in phis.by_edge() {
            if let Some(edge) = next.filter(|_| self.function.contains(source)) {
                self.function.append_args(edge, args);
                next = self.function.next_incoming(edge);
            }
        }
    }
}
