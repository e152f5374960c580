//! The blocks and values that a function's text mentions, before or after it defines them.

use alloc::{boxed::Box, format, string::String, vec::Vec};

use cranelift_entity::EntityRef;
use hashbrown::HashMap;

use super::cursor::{ParseError, Parsed, Spelled};
use crate::ir::{Block, Dialect, Function, Numbering, Use, Value};

/// The name that the printer gives a block that has none.
const UNNAMED_BLOCK: &str = "block";

#[derive(Default)]
pub(super) struct Scope<'a> {
    blocks: Table<'a>,
    values: Table<'a>,
    /// The uses that stand above their definitions. They are filled in at the end.
    early_uses: Vec<(Use, Spelled<'a>)>,
}

/// Leads from a number to the index of the first block or value that got it.
#[derive(Default)]
struct Table<'a> {
    /// For the numbers that are not far above the count of handles.
    by_low_number: Vec<Option<u32>>,
    by_high_number: HashMap<u32, u32>,
    /// How each handle is written, by index.
    spellings: Vec<Spelled<'a>>,
}

impl<'a> Table<'a> {
    /// The index with this number. Two names for one number are most likely a typing slip.
    #[inline]
    fn find(&self, spelled: &Spelled<'a>) -> Parsed<Option<usize>> {
        let low = self.by_low_number.get(spelled.number as usize).copied().flatten();
        let Some(index) = low.or_else(|| self.by_high_number.get(&spelled.number).copied()) else {
            return Ok(None);
        };
        let first = &self.spellings[index as usize];
        if first.name.bytes().eq(spelled.name.bytes()) {
            Ok(Some(index as usize))
        } else {
            Err(renamed(first, spelled))
        }
    }

    /// Records the handle that was made last, and makes its number lead there if `is_first`.
    #[inline]
    fn add(&mut self, handle: impl EntityRef, spelled: Spelled<'a>, is_first: bool) {
        let (index, number) = (handle.index(), spelled.number as usize);
        debug_assert_eq!(index, self.spellings.len());
        if is_first && number < 16 * index + 1024 {
            if number >= self.by_low_number.len() {
                self.by_low_number.resize(2 * number + 1, None);
            }
            self.by_low_number[number] = Some(index as u32);
        } else if is_first {
            self.by_high_number.insert(spelled.number, index as u32);
        }
        self.spellings.push(spelled);
    }

    /// Empties the table, and returns every handle's number.
    fn take_numbers(&mut self) -> Vec<u32> {
        self.by_low_number.clear();
        self.by_high_number = HashMap::new();
        let numbers = self.spellings.iter().map(|it| it.number).collect();
        self.spellings.clear();
        numbers
    }
}

#[cold]
fn renamed(first: &Spelled<'_>, second: &Spelled<'_>) -> Box<ParseError> {
    let (number, (line, _)) = (first.number, first.place.position());
    let name = match &*first.name {
        "" => String::from("no name"),
        name => format!("the name {name:?}"),
    };
    let message = format!("number {number} has {name} on line {line}");
    second.place.error(message)
}

impl<'a> Scope<'a> {
    /// The block that an edge or a merge names. It stays unplaced unless the text defines it.
    pub(super) fn block<D: Dialect>(
        &mut self,
        function: &mut Function<D>,
        spelled: Spelled<'a>,
    ) -> Parsed<Block> {
        Ok(match self.blocks.find(&spelled)? {
            Some(index) => function.handle(index),
            None => self.make_block(function, spelled, true),
        })
    }

    /// Places a block. If its number is already taken, this makes a second block with that number,
    /// for the verifier to report.
    pub(super) fn define_block<D: Dialect>(
        &mut self,
        function: &mut Function<D>,
        spelled: Spelled<'a>,
    ) -> Parsed<Block> {
        let block = match self.blocks.find(&spelled)?.map(|it| function.handle(it)) {
            Some(awaited) if !function.contains(awaited) => awaited,
            known => self.make_block(function, spelled, known.is_none()),
        };
        function.skeleton.place_block(block, None);
        Ok(block)
    }

    /// Records the value that was made last. Uses of a number that is taken get its first value.
    #[inline]
    pub(super) fn define_value(&mut self, value: Value, spelled: Spelled<'a>) -> Parsed<()> {
        let is_first = self.values.find(&spelled)?.is_none();
        self.values.add(value, spelled, is_first);
        Ok(())
    }

    /// The value with this spelling, if it is defined so far.
    #[inline]
    pub(super) fn value<D: Dialect>(
        &self,
        function: &Function<D>,
        spelled: &Spelled<'a>,
    ) -> Parsed<Option<Value>> {
        Ok(self.values.find(spelled)?.map(|it| function.handle(it)))
    }

    pub(super) fn add_early_use(&mut self, place: Use, spelled: Spelled<'a>) {
        self.early_uses.push((place, spelled));
    }

    /// Fills in the early uses, and leaves the scope empty. A value that is defined nowhere needs
    /// some type, and gets `any_type`.
    pub(super) fn close<D: Dialect>(
        &mut self,
        function: &mut Function<D>,
        any_type: Option<D::Type>,
    ) -> Parsed<()> {
        for (place, spelled) in self.early_uses.drain(..) {
            let value = match (self.values.find(&spelled)?, any_type) {
                (Some(index), _) => function.handle(index),
                (None, Some(ty)) => {
                    let name = function.skeleton.add_symbol(&spelled.name, None);
                    let ty = function.terms.intern(ty);
                    let value = function.skeleton.make_value(ty, name);
                    self.values.add(value, spelled, true);
                    value
                }
                (None, None) => {
                    let message =
                        format!("value {} is used, but no line defines it", spelled.number);
                    return Err(spelled.place.error(message));
                }
            };
            function.skeleton.set_use(place, value);
        }
        let (blocks, values) = (self.blocks.take_numbers(), self.values.take_numbers());
        function.skeleton.set_numbering(Numbering::new(blocks, values));
        Ok(())
    }

    fn make_block<D: Dialect>(
        &mut self,
        function: &mut Function<D>,
        spelled: Spelled<'a>,
        is_first: bool,
    ) -> Block {
        let is_unnamed = spelled.name == UNNAMED_BLOCK;
        let block = function.skeleton.make_block(if is_unnamed { "" } else { &spelled.name });
        self.blocks.add(block, spelled, is_first);
        block
    }
}
