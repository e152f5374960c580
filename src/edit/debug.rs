//! Setting spans, and keeping the marks of source variables true through edits.
//!
//! Marks stay where they are in their block when instructions move or go, and follow a value's
//! uses to its replacement. Like all changes, these are logged, so they are undone with their edit.
//! Changes of edges need more, which is in [`baseline`](super::baseline).

use alloc::vec::Vec;

use hashbrown::{HashMap, HashSet};

use super::baseline::Point;
use super::change::Change;
use super::{At, Editor};
use crate::ir::error::Error;
use crate::ir::{Anchor, Block, Definition, Dialect, Inst, Mark, MarkList, SourceVar, Span, Value};

/// The marks that name each value, among some that no longer do.
pub(super) type MarksByValue = HashMap<Value, Vec<Mark>>;

/// Debug information.
impl<D: Dialect> Editor<'_, D> {
    /// Changes the span of an instruction. One that was inlined keeps its chain of calls.
    ///
    /// ```
    #[doc = super::example!()]
    /// # let mut editor = sealant::edit::Editor::new(&mut function)?;
    /// let add = editor.insts(then).next().unwrap();
    /// editor.set_span(add, Some((10..15).into()))?;
    /// assert_eq!(editor.value_span(sum), Some((10..15).into()));
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn set_span(&mut self, inst: Inst, span: Option<Span>) -> Result<(), Error> {
        self.edit(|editor| {
            editor.change(Change::SetSpan(editor.own(inst)?, span));
            Ok(())
        })
    }

    /// Moves marks as `change`, which is about to be made, requires.
    #[inline(never)]
    pub(super) fn keep_marks_in_place(&mut self, change: &Change<D>) {
        if self.baseline.is_some() {
            self.extend_baseline(change);
        }
        let (from, to) = match *change {
            Change::UnplaceInst(inst) => {
                let end = Anchor::End(self.inst_block(inst));
                let next = self.next_inst(inst).map_or(end, Anchor::Inst);
                (Anchor::Inst(inst), next)
            }
            Change::PlaceInst(inst, block, None) => (Anchor::End(block), Anchor::Inst(inst)),
            Change::Join { head, tail } => (Anchor::End(head), self.top_of(tail)),
            _ => return,
        };
        self.pass_marks(from, to);
    }

    /// Moves the marks for a `new` instruction that has been put at `at`, in front of `next`.
    ///
    /// It takes the span of `next`, so the assignments that precede `next` must precede it too. But an
    /// instruction that is put right behind a definition stays ahead of the marks there, since it may
    /// replace the value that they name.
    #[inline]
    pub(super) fn put_behind_marks(&mut self, at: At, new: Inst, next: Inst) {
        if !self.has_debug_info() {
            return;
        } else if !matches!(at, At::Before(_) | At::End(_)) {
            return self.keep_top_marked(new, next);
        }
        self.pass_marks(Anchor::Inst(next), Anchor::Inst(new));
        let block = self.inst_block(next);
        self.copy_baseline(block, Point::At(next), Point::At(new));
        if self.previous_inst(next).is_none() {
            self.copy_baseline(block, Point::At(next), Point::Top(block));
        }
    }

    /// If `new` has become the first of its block, marks there the variables that `next` has marks for.
    ///
    /// Those marks may be all that overrules what an [edited edge](super::baseline) brings. A write
    /// has not happened yet at `new`, so only the mark of a phi keeps its value.
    pub(super) fn keep_top_marked(&mut self, new: Inst, next: Inst) {
        let block = self.inst_block(new);
        if !self.has_debug_info() || block == self.entry() || self.previous_inst(new).is_some() {
            return;
        }
        let is_phi = |&value: &Value| match self.definition(value) {
            Some(Definition::Param(home, _)) => home == block,
            _ => false,
        };
        let mut seen = HashSet::new();
        let firsts = self.marks(next).filter(|it| seen.insert(it.0));
        let marks = Vec::from_iter(firsts.map(|(var, value)| (var, value.filter(is_phi))));
        self.add_marks(Anchor::Inst(new), marks);
    }

    /// Makes the marks that name `old` name `new`.
    pub(super) fn move_marks(&mut self, old: Value, new: Option<Value>) {
        for mark in self.marks_naming(old) {
            self.change(Change::SetMarked(mark, new));
        }
    }

    /// Puts new marks in front of those at `anchor`.
    pub(super) fn add_marks(
        &mut self,
        anchor: Anchor,
        marks: impl IntoIterator<Item = (SourceVar, Option<Value>)>,
    ) {
        let mut list = MarkList::default();
        for (var, value) in marks {
            let mark = self.function.skeleton.push_mark(&mut list, var, None);
            self.apply_marked(mark, value);
        }
        if !list.is_empty() {
            self.prepend_marks(anchor, list);
        }
    }

    /// The marks that name `value`. Only the first call looks at all marks.
    pub(super) fn marks_naming(&mut self, value: Value) -> Vec<Mark> {
        let function = &*self.function;
        if !function.has_debug_info() {
            return Vec::new();
        }
        let by_value = self.marks.get_or_insert_with(|| {
            let mut by_value = MarksByValue::new();
            for mark in function.all_marks() {
                if let Some(value) = function.named_value(mark) {
                    by_value.entry(value).or_default().push(mark);
                }
            }
            by_value
        });
        by_value.get_mut(&value).map_or(Vec::new(), |marks| {
            marks.retain(|&mark| function.named_value(mark) == Some(value));
            marks.sort_unstable();
            marks.dedup();
            marks.clone()
        })
    }

    pub(super) fn apply_marked(&mut self, mark: Mark, value: Option<Value>) -> Change<D> {
        let old = self.function.skeleton.replace_marked(mark, value);
        if let (Some(by_value), Some(value)) = (&mut self.marks, self.function.named_value(mark)) {
            by_value.entry(value).or_default().push(mark);
        }
        Change::SetMarked(mark, old)
    }

    pub(super) fn top_of(&self, block: Block) -> Anchor {
        self.insts(block).next().map_or(Anchor::End(block), Anchor::Inst)
    }

    fn pass_marks(&mut self, from: Anchor, to: Anchor) {
        let moved = self.mark_list(from);
        if !moved.is_empty() {
            self.change(Change::AnchorMarks(from, MarkList::default()));
            self.prepend_marks(to, moved);
        }
    }

    fn prepend_marks(&mut self, anchor: Anchor, front: MarkList) {
        let joined = self.function.skeleton.join_marks(front, self.function.mark_list(anchor));
        self.change(Change::AnchorMarks(anchor, joined));
    }
}
