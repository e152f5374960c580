//! Replacing the instruction that ends a block.

use alloc::{vec, vec::Vec};

use super::Editor;
use super::change::Change;
use super::edges::NewEdge;
use crate::ir::error::Error;
use crate::ir::{Block, Dialect, Inst, Label, Provenance, StoredKind, Target, Value};

/// Terminators. Each of these deletes the block's old terminator, with its edges.
impl<D: Dialect> Editor<'_, D> {
    /// Ends `block` in a jump.
    ///
    /// ```
    #[doc = super::example!()]
    /// # let mut editor = sealant::edit::Editor::new(&mut function)?;
    /// editor.set_jump(entry, then)?;
    /// assert!(editor.predecessors(join).eq([then]));
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn set_jump<'a>(
        &mut self,
        block: Block,
        target: impl Into<Target<'a>>,
    ) -> Result<(), Error> {
        self.set_terminator(block, StoredKind::Jump, &[], vec![(Label::Plain, target.into())])
    }

    /// Ends `block` in a two-way branch.
    #[track_caller]
    pub fn set_branch<'a>(
        &mut self,
        block: Block,
        condition: Value,
        then: impl Into<Target<'a>>,
        otherwise: impl Into<Target<'a>>,
    ) -> Result<(), Error> {
        let targets = vec![(Label::Plain, then.into()), (Label::Plain, otherwise.into())];
        self.set_terminator(block, StoredKind::Branch, &[condition], targets)
    }

    /// Ends `block` in a switch.
    #[track_caller]
    pub fn set_switch<'a, T: Into<Target<'a>>>(
        &mut self,
        block: Block,
        selector: Value,
        default: impl Into<Target<'a>>,
        cases: impl IntoIterator<Item = (i64, T)>,
    ) -> Result<(), Error> {
        let mut targets = vec![(Label::Plain, default.into())];
        targets.extend(cases.into_iter().map(|(key, it)| (Label::Case(key), it.into())));
        self.set_terminator(block, StoredKind::Switch, &[selector], targets)
    }

    /// Ends `block` in a return.
    #[track_caller]
    pub fn set_return(&mut self, block: Block, values: impl AsRef<[Value]>) -> Result<(), Error> {
        self.set_terminator(block, StoredKind::Return, values.as_ref(), vec![])
    }

    /// Ends `block` in the side exit `exit`, which carries the `live` values.
    #[track_caller]
    pub fn set_exit(
        &mut self,
        block: Block,
        exit: u32,
        live: impl AsRef<[Value]>,
    ) -> Result<(), Error> {
        self.set_terminator(block, StoredKind::Exit { exit }, live.as_ref(), vec![])
    }

    /// Ends `block` in a throw, to which [`add_edge`](Self::add_edge) can give handlers.
    #[track_caller]
    pub fn set_throw(&mut self, block: Block, exception: Value) -> Result<(), Error> {
        self.set_terminator(block, StoredKind::Throw, &[exception], vec![])
    }

    /// Ends `block` in [`Kind::Unreachable`](crate::Kind::Unreachable).
    #[track_caller]
    pub fn set_unreachable(&mut self, block: Block) -> Result<(), Error> {
        self.set_terminator(block, StoredKind::Unreachable, &[], vec![])
    }

    #[track_caller]
    fn set_terminator(
        &mut self,
        block: Block,
        kind: StoredKind,
        operands: &[Value],
        targets: Vec<(Label<D::Type>, Target<'_>)>,
    ) -> Result<(), Error> {
        self.edit(|editor| {
            let block = editor.own(block)?;
            let operands = editor.own_values(operands)?;
            let edges = targets.into_iter().map(|(label, it)| editor.new_edge(label, it));
            let edges = edges.collect::<Result<Vec<_>, _>>()?;
            if !edges.is_empty() {
                // The tree must be made now. Made after the terminator is gone, it would take all the
                // blocks behind it for unreachable.
                editor.prepare_for_edges();
            }
            editor.record_baseline();
            let has_fewer = edges.len() < editor.outgoing(block).len();
            let lost = if has_fewer && editor.is_tracked_choice(editor.terminator_of(block)) {
                editor.successors(block).collect()
            } else {
                Vec::new()
            };
            let provenance = editor.remove_terminator(block);
            let inst = editor.make_inst(kind, &operands, &[], provenance);
            editor.terminate(block, inst, &edges);
            for position in 0..edges.len() {
                editor.compare_with_baseline(editor.edges_of(inst)[position]);
            }
            editor.forget_dead_phis(block, lost);
            editor.drop_void_merge(block);
            Ok(())
        })
    }

    pub(super) fn terminator_of(&self, block: Block) -> Inst {
        self.terminator(block).expect("a block has a terminator")
    }

    /// Removes the terminator of `block`, and returns its span and inlined call.
    pub(super) fn remove_terminator(&mut self, block: Block) -> Provenance {
        let inst = self.terminator_of(block);
        for position in 0..self.edges_of(inst).len() {
            self.change(Change::MoveIncoming(self.edges_of(inst)[position], None));
        }
        self.change(Change::UnplaceInst(inst));
        self.provenance(inst)
    }

    /// Ends an unterminated block in a new instruction, with these edges.
    pub(super) fn terminate(&mut self, block: Block, inst: Inst, edges: &[NewEdge<D>]) {
        let crate::ir::Function { skeleton, terms } = &mut *self.function;
        let edges =
            edges.iter().map(|it| (it.label.map(|ty| terms.intern(ty)), it.target, &*it.args));
        skeleton.make_edges(inst, edges);
        self.change(Change::PlaceInst(inst, block, None));
    }

    pub(super) fn terminate_with_jump(
        &mut self,
        block: Block,
        target: Block,
        args: Vec<Value>,
        provenance: Provenance,
    ) {
        let jump = self.make_inst(StoredKind::Jump, &[], &[], provenance);
        self.terminate(block, jump, &[NewEdge { label: Label::Plain, target, args }]);
    }
}
