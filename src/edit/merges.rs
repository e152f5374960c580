//! Keeping the declarations of structured headers sound.

use alloc::format;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::Editor;
use super::change::Change;
use super::handles::misuse;
use crate::ir::error::Error;
use crate::ir::{Block, Dialect, Function, Kind, Merge};

/// The headers that name each block as their merge or continue target.
#[derive(Default)]
pub(super) struct Declarers(HashMap<Block, SmallVec<[Block; 1]>>);

impl Declarers {
    fn new<D: Dialect>(function: &Function<D>) -> Self {
        let mut declarers = Self::default();
        for header in function.blocks() {
            declarers.replace(header, None, function.merge(header));
        }
        declarers
    }

    pub(super) fn replace(&mut self, header: Block, old: Option<Merge>, new: Option<Merge>) {
        for block in declared(old) {
            self.0.entry(block).or_default().retain(|it| *it != header);
        }
        for block in declared(new) {
            self.0.entry(block).or_default().push(header);
        }
    }
}

/// Structured control flow.
impl<D: Dialect> Editor<'_, D> {
    /// Changes what `header` declares. The editor sees to it that declared blocks exist, and
    /// [`verify_structured`](crate::Function::verify_structured) checks the other rules.
    ///
    /// To build functions that declare no merges at all, use
    /// [`Builder::set_merges`](crate::Builder::set_merges).
    #[track_caller]
    pub fn set_merge(&mut self, header: Block, merge: Option<Merge>) -> Result<(), Error> {
        self.edit(|editor| {
            for block in declared(merge).chain([header]) {
                editor.own(block)?;
            }
            editor.declare(header, merge);
            Ok(())
        })
    }

    pub(super) fn declare(&mut self, header: Block, merge: Option<Merge>) {
        if self.merge(header) != merge {
            self.change(Change::SetMerge(header, merge));
        }
    }

    /// A selection that no longer chooses has nothing to merge.
    pub(super) fn drop_void_merge(&mut self, header: Block) {
        let chooses = matches!(self.kind(self.terminator_of(header)), Kind::Branch | Kind::Switch);
        if !chooses && self.merge(header).is_some_and(|it| it.continue_target.is_none()) {
            self.declare(header, None);
        }
    }

    /// A selection's declaration goes with its branch, and a loop's stays where back edges enter.
    pub(super) fn split_merge(&mut self, head: Block, tail: Block) {
        let Some(merge) = self.merge(head) else {
            return;
        };
        if merge.continue_target.is_none() {
            self.declare(head, None);
            self.declare(tail, Some(merge));
        } else if merge.continue_target == Some(head) {
            let continue_target = Some(tail);
            self.declare(head, Some(Merge { continue_target, ..merge }));
        }
    }

    /// Hands the declaration of `tail`, which is about to go, to `head`.
    pub(super) fn join_merges(&mut self, head: Block, tail: Block) -> Result<(), Error> {
        self.check_undeclared(tail)?;
        let Some(merge) = self.merge(tail) else {
            self.check_can_end_header(head, tail)?;
            return Ok(());
        };
        if self.merge(head).is_some() {
            let (head, tail) = (self.show_block(head), self.show_block(tail));
            return Err(misuse(format!("{head} and {tail} both declare a merge")));
        }
        self.declare(tail, None);
        self.declare(head, Some(merge));
        Ok(())
    }

    fn check_can_end_header(&self, head: Block, tail: Block) -> Result<(), Error> {
        let ending = self.kind(self.terminator_of(tail));
        if self.merge(head).is_none() || matches!(ending, Kind::Jump | Kind::Branch) {
            return Ok(());
        }
        let shown = self.show_block(head);
        let message =
            format!("{shown} heads a loop, so it must end in a jump or a branch; see `set_merge`");
        Err(misuse(message).in_block(head))
    }

    pub(super) fn check_undeclared(&mut self, block: Block) -> Result<(), Error> {
        let declarers = self.declared_by.get_or_insert_with(|| Declarers::new(self.function));
        let Some(&header) = declarers.0.get(&block).and_then(|it| it.first()) else {
            return Ok(());
        };
        let (shown, header) = (self.show_block(block), self.show_block(header));
        let message = format!("{shown} must stay, since {header} declares it; see `set_merge`");
        Err(misuse(message).in_block(block))
    }
}

pub(super) fn declared(merge: Option<Merge>) -> impl Iterator<Item = Block> {
    let merges = merge.into_iter();
    merges.flat_map(|it| [it.block].into_iter().chain(it.continue_target))
}
