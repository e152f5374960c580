//! What the changes may have broken, and its check when the outermost transaction ends.

use alloc::{format, vec::Vec};

use hashbrown::HashSet;

use super::Editor;
use super::handles::misuse;
use crate::ir::error::Error;
use crate::ir::{Block, Dialect, Inst, Origin, Use, Value};
use crate::verify::dominance::{BrokenUse, Role};
use crate::verify::{inst, types};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Check {
    /// An instruction's shape and types.
    Inst(Inst),
    /// That a use has a definition that dominates it, and that an argument fits its parameter.
    Use(Use),
    /// The same for every use of a value.
    UsesOf(Value),
}

#[derive(Default)]
pub(super) struct Pending {
    checks: Vec<(Check, Origin)>,
    /// The line of the edit that is being made.
    pub(super) caller: Origin,
}

impl Pending {
    pub(super) fn push(&mut self, check: Check) {
        self.checks.push((check, self.caller));
    }
}

impl<D: Dialect> Editor<'_, D> {
    /// After a failure, the checks remain for [`prove_pending_uses`](Self::prove_pending_uses).
    pub(super) fn check_pending(&mut self) -> Result<(), Error> {
        // Uses come first, since the others assume that every operand is defined.
        self.for_pending_uses(Self::check_use)?;
        let mut done = HashSet::new();
        for &(check, caller) in &self.pending.checks {
            if let Check::Inst(inst) = check
                && self.contains(inst)
                && done.insert(inst)
            {
                inst::check(self.function, inst).map_err(|it| it.at(caller))?;
            }
        }
        self.pending.checks.clear();
        Ok(())
    }

    /// After a rollback every use is valid, but the tree must show that too.
    pub(super) fn prove_pending_uses(&mut self) {
        let outcome =
            self.for_pending_uses(|editor, place, value| editor.check_dominance(place, value));
        debug_assert!(outcome.is_ok(), "a rollback left a broken use: {outcome:?}");
        self.pending.checks.clear();
    }

    fn for_pending_uses(
        &mut self,
        check: impl Fn(&mut Self, Use, Value) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (mut done, mut places) = (HashSet::new(), Vec::new());
        for position in 0..self.pending.checks.len() {
            let (pending, caller) = self.pending.checks[position];
            match pending {
                Check::Use(place) => places.push(place),
                Check::UsesOf(value) if self.uses_of(value).len() > 0 && done.insert(value) => {
                    places.extend(self.uses_of(value));
                }
                Check::UsesOf(_) | Check::Inst(_) => {}
            }
            for place in places.drain(..) {
                if let Some(value) = self.value_at(place) {
                    check(self, place, value).map_err(|error| {
                        let inst = self.use_inst(place);
                        let error = error.on_inst(inst).in_block(self.inst_block(inst));
                        error.with_span(self.inst_span(inst)).at(caller)
                    })?;
                }
            }
        }
        Ok(())
    }

    /// The value in `place`, if the function has such a place.
    pub(super) fn value_at(&self, place: Use) -> Option<Value> {
        match place {
            Use::Operand(inst, at) if self.contains(inst) => self.operands(inst).get(at).copied(),
            Use::Argument(edge, at) if self.contains(edge) => self.args(edge).get(at).copied(),
            _ => None,
        }
    }

    fn check_use(&mut self, place: Use, value: Value) -> Result<(), Error> {
        if !self.contains(value) {
            let (value, block) = (
                self.show_value(value),
                self.show_block(self.use_block(place)),
            );
            return Err(misuse(format!(
                "{value} is deleted, but still used in {block}"
            )));
        }
        self.check_dominance(place, value)?;
        if let Use::Argument(edge, position) = place {
            let expected = self.ty(self.params(self.target(edge))[position]);
            let is_plain = self.home(value).is_some();
            if !is_plain || !types::fits(self.dialect(), self.ty(value), expected) {
                inst::check_edge(self.function, edge)?;
            }
        }
        Ok(())
    }

    fn check_dominance(&mut self, place: Use, value: Value) -> Result<(), Error> {
        let user = self.use_inst(place);
        let block = self.inst_block(user);
        let is_valid = match self.home(value) {
            Some(home) if home != block => {
                let (tree, view) = self.tree();
                tree.prove_dominates(&view, home, block)
            }
            Some(_) if self.positions.of_definition(self, value) < self.positions.of(user) => true,
            Some(_) => {
                let (tree, view) = self.tree();
                tree.prove_unreachable(&view, block)
            }
            None => matches!(place, Use::Argument(..)) && self.is_result_of(value, user),
        };
        if is_valid {
            Ok(())
        } else {
            Err(self.broken_use(place, value, block))
        }
    }

    fn broken_use(&self, place: Use, value: Value, block: Block) -> Error {
        let role = Role::of(self.function, place);
        let broken = BrokenUse {
            value,
            block,
            role,
            made_at: None,
        };
        broken.error(self.function, &*self.function)
    }
}
