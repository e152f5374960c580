//! What the changes may have broken, and its check when the outermost transaction ends.

use alloc::{format, vec::Vec};

use cranelift_entity::EntitySet;
use hashbrown::HashSet;

use super::Editor;
use super::handles::misuse;
use crate::budgets::MOST_SCANS;
use crate::ir::error::Error;
use crate::ir::{Block, Dialect, Edge, Inst, Origin, Use, Value};
use crate::verify::dominance::{BrokenUse, Role};
use crate::verify::{inst, types};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Check {
    /// An instruction's shape and types.
    Inst(Inst),
    /// A use must have a definition that dominates it, and an argument must fit its parameter.
    Use(Use),
    /// Every use of this value must pass the check of a [`Use`](Self::Use).
    UsesOf(Value),
    /// Every argument of this edge must pass the check of a [`Use`](Self::Use).
    Args(Edge),
}

#[derive(Default)]
pub(super) struct Pending {
    checks: Vec<(Check, Origin)>,
    /// Whether any of the checks names an argument by its position.
    names_args: bool,
    /// The line of the edit that is being made.
    pub(super) caller: Origin,
    /// Whether the changes that are being made are [harmless](Editor::harmlessly).
    pub(super) is_muted: bool,
    scan_count: usize,
    broken_use_count: usize,
}

impl Pending {
    #[inline]
    pub(super) fn push(&mut self, check: Check) {
        if !self.is_muted {
            self.names_args |= matches!(check, Check::Use(Use::Argument(..)));
            self.checks.push((check, self.caller));
        }
    }

    /// A check names an argument by its position, so an argument that shifts would escape its check.
    /// All the arguments of these edges are therefore checked instead.
    pub(super) fn note_shifted_args(&mut self, edges: &[Edge]) {
        if self.names_args {
            edges.iter().for_each(|&edge| self.push(Check::Args(edge)));
        }
    }

    fn clear(&mut self) {
        self.checks.clear();
        self.names_args = false;
    }
}

impl<D: Dialect> Editor<'_, D> {
    /// Makes changes that only lengthen paths, and so cannot break a valid function. They need
    /// neither checks nor a tree, unless there is a tree to keep current or an unchecked use to move.
    pub(super) fn harmlessly<T>(&mut self, changes: impl FnOnce(&mut Self) -> T) -> T {
        self.pending.is_muted = self.tree.is_none() && self.pending.checks.is_empty();
        let outcome = changes(self);
        self.pending.is_muted = false;
        outcome
    }

    /// After a failure, the checks remain for [`prove_pending_uses`](Self::prove_pending_uses).
    pub(super) fn check_pending(&mut self) -> Result<(), Error> {
        if self.pending.checks.is_empty() {
            return Ok(());
        }
        // The uses are checked first, since the other checks assume that every operand is defined.
        self.for_pending_uses(Self::check_use)?;
        let mut done = HashSet::new();
        for &(check, caller) in &self.pending.checks {
            if let Check::Inst(inst) = check
                && self.contains(inst)
                && done.insert(inst)
            {
                inst::check(self.function.erased(), inst).map_err(|it| it.at(caller))?;
            }
        }
        self.pending.clear();
        Ok(())
    }

    /// Makes the tree show that the pending uses are dominated. After a rollback every use is
    /// valid, but the deleted edges may hide that from the tree. The tree must show it, because it
    /// finds the uses that a later edge breaks by watching which blocks move.
    pub(super) fn prove_pending_uses(&mut self) {
        let outcome =
            self.for_pending_uses(|editor, place, value| editor.check_dominance(place, value));
        debug_assert!(outcome.is_ok(), "a rollback left a broken use: {outcome:?}");
        self.pending.clear();
    }

    fn for_pending_uses(
        &mut self,
        check: impl Fn(&mut Self, Use, Value) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut done = HashSet::new();
        let mut places = Vec::new();
        let are_unused = self.scan_shows_suspects_unused();
        for position in 0..self.pending.checks.len() {
            let (pending, caller) = self.pending.checks[position];
            match pending {
                Check::Use(place) => places.push(place),
                Check::UsesOf(value)
                    if !are_unused && self.uses_of(value).len() > 0 && done.insert(pending) =>
                {
                    places.extend(self.uses_of(value));
                }
                Check::Args(edge) if self.contains(edge) && done.insert(pending) => {
                    places.extend((0..self.args(edge).len()).map(|it| Use::Argument(edge, it)));
                }
                Check::UsesOf(_) | Check::Args(_) | Check::Inst(_) => continue,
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

    /// Whether the values whose uses await a check have none. A pass that deletes in one
    /// transaction then needs no use lists.
    fn scan_shows_suspects_unused(&mut self) -> bool {
        if self.uses.exist() || self.pending.scan_count >= MOST_SCANS.get() {
            return false;
        }
        // The set is as large as the function, so it stays unallocated unless a scan follows.
        let mut suspects = EntitySet::new();
        for &(check, _) in &self.pending.checks {
            if let Check::UsesOf(value) = check {
                suspects.insert(value);
            }
        }
        if suspects.is_empty() {
            return true;
        }
        self.pending.scan_count += 1;
        let are_unused = |values: &[Value]| !values.iter().any(|&it| suspects.contains(it));
        self.blocks().all(|block| {
            self.insts(block).all(|inst| are_unused(self.operands(inst)))
                && self.outgoing(block).iter().all(|&it| are_unused(self.args(it)))
        })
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
            let value = self.show_value(value);
            let block = self.show_block(self.use_block(place));
            return Err(misuse(format!("{value} is deleted, but still used in {block}")));
        }
        self.check_dominance(place, value)?;
        if let Use::Argument(edge, position) = place {
            let expected = self.ty(self.params(self.target(edge))[position]);
            let is_plain = !self.is_own_result(self.edge_inst(edge), value);
            if !is_plain || !types::fits(self.dialect(), self.ty(value), expected) {
                inst::check_edge(self.function.erased(), edge)?;
            }
        }
        Ok(())
    }

    fn check_dominance(&mut self, place: Use, value: Value) -> Result<(), Error> {
        let user = self.use_inst(place);
        let block = self.inst_block(user);
        if matches!(place, Use::Argument(..)) && self.is_own_result(user, value) {
            return Ok(());
        }
        let is_valid = match self.home(value) {
            Some(home) if home != block && home == self.entry() => true,
            Some(home) if home != block => {
                let (tree, view) = self.tree();
                tree.prove_dominates(&view, home, block)
            }
            Some(_)
                if self.positions.of_definition(self.function, value)
                    < self.positions.of(self.function, user) =>
            {
                true
            }
            Some(_) => {
                let (tree, view) = self.tree();
                tree.prove_unreachable(&view, block)
            }
            None => false,
        };
        if is_valid { Ok(()) } else { Err(self.broken_use(place, value, block)) }
    }

    fn broken_use(&mut self, place: Use, value: Value, block: Block) -> Error {
        let role = Role::of(self.function, place);
        let broken = BrokenUse { value, block, role, made_at: None };
        broken.next_error(self.function, None, &mut self.pending.broken_use_count)
    }
}
