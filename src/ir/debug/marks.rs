//! Marks: "from here on, this variable is in that value, or in none".
//!
//! A mark stands for a write of the source program, or for a variable's phi. It is anchored in front
//! of an instruction, in a linked list, so that when the instruction goes, all its marks pass to the
//! next in constant time. A mark may name a value that is gone or not available, and then says "none".

use core::iter::successors;

use cranelift_entity::{SecondaryMap, entity_impl};

use super::SourceVar;
use crate::ir::{Block, Definition, Inst, Link, Skeleton, Value};
use crate::table::Table;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Mark(u32);
entity_impl!(Mark);

/// What a list of marks stands in front of.
#[derive(Clone, Copy)]
pub(crate) enum Anchor {
    Inst(Inst),
    /// Whatever will end a block that has lost its terminator in the middle of an edit.
    End(Block),
}

/// The first and last mark of a list, if it has any.
#[derive(Clone, Copy, Default)]
pub(crate) struct MarkList(Option<(Mark, Mark)>);

impl MarkList {
    pub(crate) fn is_empty(self) -> bool {
        self.0.is_none()
    }
}

#[derive(Clone)]
struct MarkData {
    var: SourceVar,
    value: Link<Value>,
    next: Next,
}

#[derive(Clone, Copy)]
enum Next {
    Mark(Mark),
    Anchor(Anchor),
    /// The mark is the last of a list that has no anchor yet.
    Nothing,
}

#[derive(Clone, Default)]
pub(super) struct Marks {
    marks: Table<Mark, MarkData>,
    of_insts: SecondaryMap<Inst, MarkList>,
    of_ends: SecondaryMap<Block, MarkList>,
}

/// Reading marks.
impl Skeleton {
    pub(crate) fn mark_list(&self, anchor: Anchor) -> MarkList {
        match (&self.debug, anchor) {
            (None, _) => MarkList::default(),
            (Some(debug), Anchor::Inst(inst)) => debug.marks.of_insts[inst],
            (Some(debug), Anchor::End(block)) => debug.marks.of_ends[block],
        }
    }

    /// The marks in front of `inst`, in order.
    pub(crate) fn mark_ids(&self, inst: Inst) -> impl Iterator<Item = Mark> {
        let first = self.mark_list(Anchor::Inst(inst)).0.map(|it| it.0);
        successors(first, |&mark| match self.mark_data(mark).next {
            Next::Mark(next) => Some(next),
            Next::Anchor(_) | Next::Nothing => None,
        })
    }

    /// What the marks in front of `inst` say, in order.
    pub(crate) fn marks(&self, inst: Inst) -> impl Iterator<Item = (SourceVar, Option<Value>)> {
        (self.mark_ids(inst)).map(|mark| (self.marked_var(mark), self.marked_value(mark)))
    }

    pub(crate) fn marked_var(&self, mark: Mark) -> SourceVar {
        self.mark_data(mark).var
    }

    /// The value that a mark names, unless that is deleted or undefined.
    pub(crate) fn marked_value(&self, mark: Mark) -> Option<Value> {
        let value = self.named_value(mark)?;
        (self.definition(value)? != Definition::Undefined).then_some(value)
    }

    /// The value that a mark names, even if that is deleted.
    pub(crate) fn named_value(&self, mark: Mark) -> Option<Value> {
        Some(self.resolve(self.mark_data(mark).value.get()?))
    }

    /// The instruction that a mark stands in front of, unless either is deleted.
    pub(crate) fn marked_inst(&self, mut mark: Mark) -> Option<Inst> {
        loop {
            match self.mark_data(mark).next {
                Next::Mark(next) => mark = next,
                Next::Anchor(Anchor::Inst(inst)) => return self.contains(inst).then_some(inst),
                Next::Anchor(Anchor::End(_)) | Next::Nothing => return None,
            }
        }
    }

    /// Every mark that was ever made.
    pub(crate) fn all_marks(&self) -> impl Iterator<Item = Mark> {
        self.debug.iter().flat_map(|it| it.marks.marks.ids())
    }

    fn mark_data(&self, mark: Mark) -> &MarkData {
        let debug = self.debug.as_ref().expect("the function has a mark");
        &debug.marks.marks[mark]
    }
}

/// Changing marks.
impl Skeleton {
    /// Makes a mark, and puts it last in a list that has no anchor.
    pub(crate) fn push_mark(
        &mut self,
        list: &mut MarkList,
        var: SourceVar,
        value: Option<Value>,
    ) -> Mark {
        let (value, next) = (value.into(), Next::Nothing);
        let mark = (self.debug_mut().marks.marks).push(MarkData { var, value, next });
        *list = self.join_marks(*list, MarkList(Some((mark, mark))));
        mark
    }

    /// Puts a new mark ahead of those in front of `inst`.
    pub(crate) fn prepend_mark(&mut self, inst: Inst, var: SourceVar, value: Option<Value>) {
        let mut list = MarkList::default();
        self.push_mark(&mut list, var, value);
        let list = self.join_marks(list, self.mark_list(Anchor::Inst(inst)));
        self.anchor_marks(Anchor::Inst(inst), list);
    }

    /// One list after another. Anchoring `front` by itself again undoes this.
    pub(crate) fn join_marks(&mut self, front: MarkList, back: MarkList) -> MarkList {
        let (Some((first, seam)), Some((next, last))) = (front.0, back.0) else {
            return MarkList(front.0.or(back.0));
        };
        self.debug_mut().marks.marks[seam].next = Next::Mark(next);
        MarkList(Some((first, last)))
    }

    /// Puts `list` at `anchor`, and returns the list that was there.
    pub(crate) fn anchor_marks(&mut self, anchor: Anchor, list: MarkList) -> MarkList {
        let marks = &mut self.debug_mut().marks;
        if let Some((_, last)) = list.0 {
            marks.marks[last].next = Next::Anchor(anchor);
        }
        let slot = match anchor {
            Anchor::Inst(inst) => &mut marks.of_insts[inst],
            Anchor::End(block) => &mut marks.of_ends[block],
        };
        core::mem::replace(slot, list)
    }

    /// Makes `mark` name `value`, and returns the value that it named before.
    pub(crate) fn replace_marked(&mut self, mark: Mark, value: Option<Value>) -> Option<Value> {
        let slot = &mut self.debug_mut().marks.marks[mark].value;
        core::mem::replace(slot, value.into()).get()
    }

    /// Gives the marks of `inst`, which is about to be deleted for good, to the next instruction.
    pub(crate) fn pass_marks_on(&mut self, inst: Inst) {
        if self.has_debug_info()
            && let Some(next) = self.next_inst(inst).map(Anchor::Inst)
        {
            let front = self.anchor_marks(Anchor::Inst(inst), MarkList::default());
            let joined = self.join_marks(front, self.mark_list(next));
            self.anchor_marks(next, joined);
        }
    }
}
