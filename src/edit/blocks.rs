//! Adding, splitting, merging and deleting blocks.

use alloc::{format, vec::Vec};

use super::Editor;
use super::change::Change;
use super::handles::misuse;
use super::insts::At;
use crate::ir::error::Error;
use crate::ir::{Block, Dialect, Edge, Inst, Kind, Provenance, StoredKind};

/// Blocks.
impl<D: Dialect> Editor<'_, D> {
    /// Adds a last block, which no edge enters and which ends in `unreachable`.
    #[track_caller]
    pub fn add_block(&mut self, name: &str) -> Block {
        let outcome = self.edit(|editor| {
            let block = editor.place_new_block(name, None);
            let end = editor.make_inst(StoredKind::Unreachable, &[], &[], Provenance::default());
            editor.terminate(block, end, &[]);
            Ok(block)
        });
        outcome.expect("an empty block is valid")
    }

    /// Moves the instructions from `at` on into a new block, which the old one jumps to.
    ///
    /// The cost is that of the shorter part.
    ///
    /// ```
    #[doc = super::example!()]
    /// # use sealant::edit::{At, Editor};
    /// # let mut editor = Editor::new(&mut function)?;
    /// let tail = editor.split_block(At::End(then))?;
    /// assert!(editor.successors(then).eq([tail]));
    /// editor.merge_blocks(editor.outgoing(then)[0])?;
    /// assert!(editor.successors(then).eq([join]));
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn split_block(&mut self, at: At) -> Result<Block, Error> {
        self.edit(|editor| {
            let first = editor.inst_at(at)?;
            let head = editor.inst_block(first);
            Ok(editor.harmlessly(|editor| {
                let tail = editor.move_to_new_block(first);
                editor.terminate_with_jump(head, tail, Vec::new(), editor.provenance(first));
                editor.put_behind_marks(at, editor.terminator_of(head), first);
                tail
            }))
        })
    }

    /// Removes a jump that is the only edge into its target, whose instructions move to its source.
    /// The jump's arguments replace the target's parameters.
    ///
    /// The cost is that of the shorter block.
    #[track_caller]
    pub fn merge_blocks(&mut self, jump: Edge) -> Result<(), Error> {
        self.edit(|editor| {
            editor.check_mergeable(editor.own(jump)?)?;
            let head = editor.source(jump);
            let tail = editor.target(jump);
            editor.join_merges(head, tail)?;
            for position in 0..editor.params(tail).len() {
                let param = editor.params(tail)[position];
                let arg = editor.args(jump)[position];
                // A phi whose only input is itself has no value to be replaced by. That can happen
                // only in an unreachable loop, so any value will do.
                let value =
                    if arg == param { editor.undefined(editor.function.ty(param)) } else { arg };
                editor.move_uses(param, value);
            }
            editor.remove_terminator(head);
            editor.truncate_params(tail, 0);
            editor.change(Change::Join { head, tail });
            editor.change(Change::UnplaceBlock(tail));
            Ok(())
        })
    }

    /// Deletes blocks that no other block enters, declares, or uses a value of.
    ///
    /// ```
    #[doc = super::example!()]
    /// # let mut editor = sealant::edit::Editor::new(&mut function)?;
    /// assert!(editor.delete_blocks([then]).is_err());
    /// editor.delete_edge(editor.outgoing(entry)[0])?;
    /// editor.delete_blocks([then])?;
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn delete_blocks(&mut self, blocks: impl AsRef<[Block]>) -> Result<(), Error> {
        self.edit(|editor| {
            let blocks = editor.own_distinct(blocks.as_ref())?;
            if blocks.contains(&editor.entry()) {
                return Err(misuse("the entry cannot be deleted"));
            }
            for &block in &blocks {
                editor.declare(block, None);
                editor.remove_terminator(block);
            }
            blocks.into_iter().try_for_each(|it| editor.delete_unterminated(it))
        })
    }

    fn delete_unterminated(&mut self, block: Block) -> Result<(), Error> {
        self.check_undeclared(block)?;
        if let Some(source) = self.predecessors(block).next() {
            let (shown, source) = (self.show_block(block), self.show_block(source));
            let message = format!("{shown} must stay, since an edge from {source} enters it");
            return Err(misuse(message).in_block(block));
        }
        for inst in self.insts(block).rev().collect::<Vec<_>>() {
            self.change(Change::UnplaceInst(inst));
        }
        self.truncate_params(block, 0);
        self.change(Change::UnplaceBlock(block));
        Ok(())
    }

    fn check_mergeable(&self, jump: Edge) -> Result<(), Error> {
        let head = self.source(jump);
        let tail = self.target(jump);
        let reason = if !matches!(self.kind(self.edge_inst(jump)), Kind::Jump) {
            "the edge is not a jump's"
        } else if head == tail {
            "they are the same block"
        } else if self.incoming(tail).nth(1).is_some() {
            "other edges enter it"
        } else {
            return Ok(());
        };
        let (shown, into) = (self.show_block(tail), self.show_block(head));
        Err(misuse(format!("{shown} cannot merge into {into}, since {reason}")).in_block(tail))
    }

    pub(super) fn place_new_block(&mut self, name: &str, before: Option<Block>) -> Block {
        let block = self.function.skeleton.make_block(name);
        self.change(Change::PlaceBlock(block, before));
        block
    }

    /// Leaves the block of `first` unterminated, for the caller to lead on to the new one.
    pub(super) fn move_to_new_block(&mut self, first: Inst) -> Block {
        let head = self.inst_block(first);
        let tail = self.place_new_block("", self.next_block(head));
        self.change(Change::Split { first, tail });
        self.split_merge(head, tail);
        tail
    }
}
