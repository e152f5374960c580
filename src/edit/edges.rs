//! Adding, redirecting, splitting and deleting edges.

use alloc::{format, vec::Vec};

use hashbrown::HashMap;

use super::Editor;
use super::change::Change;
use super::handles::misuse;
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{Block, Dialect, Edge, Inst, Kind, Label, StoredKind, Target, Value};
use crate::verify::rules;
use crate::verify::types::{self, Receiver};

/// An edge that is about to be made.
pub(super) struct NewEdge<D: Dialect> {
    pub(super) label: Label<D::Type>,
    pub(super) target: Block,
    pub(super) args: Vec<Value>,
}

/// Edges.
impl<D: Dialect> Editor<'_, D> {
    /// Adds a last case to the switch that ends `block`, or a last handler to what may throw there.
    ///
    /// ```
    #[doc = super::example!()]
    /// # let mut editor = sealant::edit::Editor::new(&mut function)?;
    /// editor.set_switch(entry, x, then, [(1, join.with(&[x]))])?;
    /// editor.add_edge(entry, sealant::Label::Case(2), then)?;
    /// assert!(editor.successors(entry).eq([then, join, then]));
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn add_edge<'a>(
        &mut self,
        block: Block,
        label: Label<D::Type>,
        target: impl Into<Target<'a>>,
    ) -> Result<Edge, Error> {
        self.edit(|editor| {
            let inst = editor.terminator_of(editor.own(block)?);
            editor.check_new_label(inst, label).map_err(|it| it.in_block(block))?;
            let NewEdge { target, args, .. } = editor.new_edge(label, target.into())?;
            let label = label.map(|ty| editor.intern(ty));
            let edge = editor.function.skeleton.make_edge(label, target, &args);
            editor.record_baseline();
            editor.change(Change::AttachEdge(inst, editor.edges_of(inst).len(), edge));
            editor.compare_with_baseline(edge);
            Ok(edge)
        })
    }

    /// Gives an edge another target and other arguments.
    ///
    /// ```
    #[doc = super::example!()]
    /// # let mut editor = sealant::edit::Editor::new(&mut function)?;
    /// let to_join = editor.outgoing(entry)[1];
    /// editor.redirect_edge(to_join, then)?;
    /// editor.replace_all_uses(result, sum)?; // `then` now dominates `join`
    /// assert!(editor.redirect_edge(to_join, join.with(&[x])).is_err());
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn redirect_edge<'a>(
        &mut self,
        edge: Edge,
        target: impl Into<Target<'a>>,
    ) -> Result<(), Error> {
        self.edit(|editor| {
            let new = editor.new_edge(editor.label(editor.own(edge)?), target.into())?;
            editor.record_baseline();
            editor.set_target(edge, new.target, new.args);
            Ok(())
        })
    }

    /// Makes `edge` enter a new block, which jumps to its old target with its old arguments.
    ///
    /// The new block has a parameter for an exception that only this edge can pass.
    ///
    /// ```
    #[doc = super::example!()]
    /// # let mut editor = sealant::edit::Editor::new(&mut function)?;
    /// let middle = editor.split_edge(editor.outgoing(entry)[1])?;
    /// assert!(editor.predecessors(join).eq([then, middle]));
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn split_edge(&mut self, edge: Edge) -> Result<Block, Error> {
        self.edit(|editor| {
            let edge = editor.own(edge)?;
            Ok(editor.harmlessly(|editor| editor.interpose_block(edge)))
        })
    }

    pub(super) fn interpose_block(&mut self, edge: Edge) -> Block {
        let inst = self.edge_inst(edge);
        let target = self.target(edge);
        let middle = self.place_new_block("", Some(target));
        let mut args = self.args(edge).to_vec();
        let mut passed = Vec::new();
        let mut params = HashMap::new();
        for (position, arg) in args.iter_mut().enumerate() {
            let Some(caught) = self.erased().caught_type(edge, *arg) else {
                continue;
            };
            let caught = self.terms.ty(caught);
            let (own, needed) = (self.ty(*arg), self.ty(self.params(target)[position]));
            let fits = |ty| types::fits(self.dialect(), ty, needed);
            if fits(own) && !self.is_own_result(inst, *arg) {
                continue;
            }
            let ty = [own, caught].into_iter().find(|&it| fits(it)).unwrap_or(needed);
            *arg = *params.entry(ty).or_insert_with(|| {
                passed.push(*arg);
                let param = self.add_param_like(middle, *arg);
                self.function.set_type(param, ty);
                param
            });
        }
        self.terminate_with_jump(middle, target, args, self.provenance(inst));
        self.set_target(edge, middle, passed);
        middle
    }

    /// Deletes an edge that is never taken. A branch becomes a jump, and a jump `unreachable`.
    ///
    /// A switch's last case takes the place of a deleted one, unless the switch declares a merge,
    /// which makes their order matter. Its default goes only as its last edge, and the normal edge
    /// of an op or call not at all.
    ///
    /// ```
    #[doc = super::example!()]
    /// # let mut editor = sealant::edit::Editor::new(&mut function)?;
    /// editor.delete_edge(editor.outgoing(entry)[0])?;
    /// assert!(editor.successors(entry).eq([join]));
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn delete_edge(&mut self, edge: Edge) -> Result<(), Error> {
        self.edit(|editor| {
            let edge = editor.own(edge)?;
            let inst = editor.edge_inst(edge);
            let block = editor.source(edge);
            let last = editor.edges_of(inst).len() - 1;
            editor.record_baseline();
            // A switch may have many cases, so only the target of the deleted edge is noted, and
            // not all of them.
            let lost = editor.is_tracked_choice(inst).then(|| editor.target(edge));
            let new_kind = match editor.kind(inst) {
                Kind::Branch => Some(StoredKind::Jump),
                Kind::Jump | Kind::Switch if last == 0 => Some(StoredKind::Unreachable),
                _ if editor.label(edge) == Label::Plain => return Err(editor.is_needed(edge)),
                Kind::Switch if editor.merge(block).is_none() => {
                    let position = editor.recall_position(edge);
                    editor.change(Change::SwapEdges(inst, position, last));
                    None
                }
                _ => None,
            };
            editor.change(Change::MoveIncoming(edge, None));
            editor.change(Change::DetachEdge(inst, editor.find_position(edge)));
            if let Some(kind) = new_kind {
                editor.change(Change::SetInst(inst, kind, Vec::new()));
                editor.drop_void_merge(block);
            }
            editor.forget_dead_phis(block, Vec::from_iter(lost));
            Ok(())
        })
    }

    /// Checks at once what the editor's tables rely on, even in a transaction.
    pub(super) fn new_edge(
        &self,
        label: Label<D::Type>,
        target: Target<'_>,
    ) -> Result<NewEdge<D>, Error> {
        let args = self.own_values(target.args)?;
        let target = self.own(target.block)?;
        rules::check_not_entry(self, target)?;
        types::check_count(self, Receiver::Block(target), args.len(), self.params(target).len())?;
        Ok(NewEdge { label, target, args })
    }

    fn check_new_label(&mut self, inst: Inst, label: Label<D::Type>) -> Result<(), Error> {
        let is_taken = matches!(label, Label::Case(key) if self.has_case(inst, key));
        let error = match (self.kind(inst), label) {
            (Kind::Switch, Label::Case(key)) if is_taken => rules::duplicate_case(key),
            (Kind::Switch, Label::Case(_))
            | (Kind::Op(_) | Kind::Call(_) | Kind::Throw, Label::Catch(_) | Label::CatchAll) => {
                return Ok(());
            }
            (kind, _) => {
                let message = format!("{kind:?} takes no further edge with the label {label:?}");
                Error::new(ErrorKind::Malformed, message)
            }
        };
        Err(error.on_inst(inst))
    }

    fn set_target(&mut self, edge: Edge, target: Block, args: Vec<Value>) {
        self.change(Change::MoveIncoming(edge, None));
        self.change(Change::SetTarget(edge, target, args));
        self.compare_with_baseline(edge);
    }

    /// Searches from both ends, which costs no more than closing the gap will.
    fn find_position(&self, edge: Edge) -> usize {
        let edges = self.edges_of(self.edge_inst(edge));
        let mut inwards = (0..edges.len()).flat_map(|it| [it, edges.len() - 1 - it]);
        inwards.find(|&it| edges[it] == edge).expect("an edge is among its terminator's")
    }

    fn recall_position(&mut self, edge: Edge) -> usize {
        let edges = self.function.edges_of(self.function.edge_inst(edge));
        if edges.get(self.edge_positions[edge] as usize) != Some(&edge) {
            for (&edge, position) in edges.iter().zip(0..) {
                self.edge_positions[edge] = position;
            }
        }
        self.edge_positions[edge] as usize
    }

    fn is_needed(&self, edge: Edge) -> Error {
        let block = self.source(edge);
        let shown = self.show_block(block);
        misuse(format!("{shown} needs its first edge, which can be redirected but not deleted"))
            .in_block(block)
    }
}
