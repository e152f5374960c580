//! Transactions and checkpoints, over one log of inverse changes.

use alloc::vec::Vec;
use core::panic::Location;

use super::Editor;
use super::change::Change;
use super::handles::misuse;
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{Dialect, Owner};

/// A state that [`Editor::rollback`] can return to.
#[derive(Clone, Copy, Debug)]
pub struct Checkpoint {
    position: usize,
    /// Tells this checkpoint from another editor's, and from a later one in the same position.
    id: Owner,
}

pub(super) struct History<D: Dialect> {
    inverses: Vec<Change<D>>,
    /// Each checkpoint that still holds, with the length of the log at the time.
    checkpoints: Vec<(Owner, usize)>,
    /// Where the innermost open transaction began.
    open: Option<Start>,
}

#[derive(Clone, Copy)]
struct Start {
    inverses: usize,
    checkpoints: usize,
}

impl<D: Dialect> Default for History<D> {
    fn default() -> Self {
        Self { inverses: Vec::new(), checkpoints: Vec::new(), open: None }
    }
}

impl<D: Dialect> Editor<'_, D> {
    /// Makes several edits as one, which is checked when `edits` returns.
    ///
    /// Meanwhile a use may lack its definition, its dominance or the right type. On an error, all
    /// the edits are undone. An inner transaction is checked with the outermost.
    ///
    /// ```
    #[doc = super::example!()]
    /// # let mut editor = sealant::edit::Editor::new(&mut function)?;
    /// let add = editor.insts(then).next().unwrap();
    /// assert!(editor.delete(add).is_err(), "`sum` is still used");
    /// editor.transaction(|editor| {
    ///     editor.delete(add)?;
    ///     editor.set_jump(then, join.with(&[x]))
    /// })?;
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn transaction<T>(
        &mut self,
        edits: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut transaction = Transaction::begin(self);
        let outcome = edits(transaction.editor).and_then(|value| {
            transaction.commit()?;
            Ok(value)
        });
        let caller = Location::caller();
        outcome.map_err(|error| error.at(Some(caller)))
    }

    /// Marks the present state. From now on, the editor remembers how to undo each edit.
    ///
    /// A checkpoint that is taken inside a transaction holds only there.
    ///
    /// ```
    #[doc = super::example!()]
    /// # let mut editor = sealant::edit::Editor::new(&mut function)?;
    /// let (checkpoint, text) = (editor.checkpoint(), editor.to_string());
    /// editor.set_return(then, [sum])?;
    /// editor.rollback(checkpoint)?;
    /// assert_eq!(editor.to_string(), text);
    /// # Ok::<(), sealant::Error>(())
    /// ```
    pub fn checkpoint(&mut self) -> Checkpoint {
        let History { inverses, checkpoints, .. } = &mut self.history;
        let position = checkpoints.len();
        let id = Owner::fresh();
        checkpoints.push((id, inverses.len()));
        Checkpoint { position, id }
    }

    /// Undoes every edit since `checkpoint`, which stays usable. Later checkpoints do not.
    ///
    /// Deleted handles are valid again, and those made since then count as deleted.
    #[track_caller]
    pub fn rollback(&mut self, checkpoint: Checkpoint) -> Result<(), Error> {
        let Checkpoint { position, id } = checkpoint;
        let History { checkpoints, open, .. } = &mut self.history;
        let Some(&(_, length)) = checkpoints.get(position).filter(|it| it.0 == id) else {
            let message = "the checkpoint is another editor's, or its state has been rolled back \
                           or was inside a transaction that has ended";
            return Err(misuse(message).at_caller());
        };
        if open.is_some_and(|start| position < start.checkpoints) {
            let message = "the checkpoint was taken before the open transaction began";
            return Err(misuse(message).at_caller());
        }
        checkpoints.truncate(position + 1);
        self.undo_to(length);
        Ok(())
    }

    /// Runs one public edit, and charges its faults to the caller's line.
    #[track_caller]
    pub(super) fn edit<T>(
        &mut self,
        changes: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.pending.caller = Some(Location::caller());
        self.transaction(changes)
    }

    #[inline(always)]
    pub(super) fn change(&mut self, change: Change<D>) {
        if self.has_debug_info() {
            self.keep_marks_in_place(&change);
        }
        let inverse = self.apply(change);
        self.history.inverses.push(inverse);
    }

    fn undo_to(&mut self, length: usize) {
        for inverse in self.history.inverses.split_off(length).into_iter().rev() {
            self.apply(inverse);
        }
        if self.history.open.is_none() {
            self.prove_pending_uses();
        }
    }
}

/// An open transaction. Dropping it uncommitted, even in a panic, undoes it.
struct Transaction<'e, 'f, D: Dialect> {
    editor: &'e mut Editor<'f, D>,
    start: Start,
    outer: Option<Start>,
    is_committed: bool,
}

impl<'e, 'f, D: Dialect> Transaction<'e, 'f, D> {
    fn begin(editor: &'e mut Editor<'f, D>) -> Self {
        let start = Start {
            inverses: editor.history.inverses.len(),
            checkpoints: editor.history.checkpoints.len(),
        };
        Self { outer: editor.history.open.replace(start), editor, start, is_committed: false }
    }

    fn commit(&mut self) -> Result<(), Error> {
        if self.outer.is_none() {
            self.editor.check_pending().map_err(suggest_repair)?;
        }
        self.is_committed = true;
        Ok(())
    }
}

impl<D: Dialect> Drop for Transaction<'_, '_, D> {
    fn drop(&mut self) {
        let history = &mut self.editor.history;
        history.open = self.outer;
        history.checkpoints.truncate(self.start.checkpoints);
        if !self.is_committed {
            self.editor.undo_to(self.start.inverses);
        } else if self.outer.is_none() && history.checkpoints.is_empty() {
            history.inverses.clear();
        }
    }
}

fn suggest_repair(error: Error) -> Error {
    match error.kind() {
        ErrorKind::Dominance if !error.path().is_empty() => error.note(
            "if that path has its own definition, end a `transaction` with `repair` or `repair_copies`",
        ),
        _ => error,
    }
}
