//! The blocks and values that a function's text mentions, before or after it defines them.

use alloc::{format, string::String, vec::Vec};

use cranelift_entity::EntityRef;
use hashbrown::HashMap;

use super::cursor::{Parsed, Spelled};
use crate::ir::{Block, Dialect, Function, Numbering, Use, Value};

/// The name that the printer gives a block that has none.
const UNNAMED_BLOCK: &str = "block";

#[derive(Default)]
pub(super) struct Scope<'a> {
    blocks: Table<'a, Block>,
    values: Table<'a, Value>,
    /// Values are looked up at the end, since a use may stand above its definition.
    uses: Vec<(Use, Spelled<'a>)>,
}

struct Table<'a, H> {
    /// The first handle that got each number.
    by_number: HashMap<u32, (H, Spelled<'a>)>,
    /// Every handle's number, by index.
    numbers: Vec<u32>,
}

impl<H> Default for Table<'_, H> {
    fn default() -> Self {
        Self {
            by_number: HashMap::new(),
            numbers: Vec::new(),
        }
    }
}

impl<'a, H: EntityRef> Table<'a, H> {
    /// The handle with this number. Two names for one number are most likely a typing slip.
    fn find(&self, spelled: &Spelled<'a>) -> Parsed<Option<H>> {
        match self.by_number.get(&spelled.number) {
            Some((_, first)) if first.name != spelled.name => {
                let (number, line) = (first.number, first.place.line_number);
                let name = match first.name.as_str() {
                    "" => String::from("no name"),
                    name => format!("the name {name:?}"),
                };
                Err(spelled
                    .place
                    .error(format!("number {number} has {name} on line {line}")))
            }
            found => Ok(found.map(|&(handle, _)| handle)),
        }
    }

    /// Records the handle that was made last.
    fn add(&mut self, handle: H, spelled: Spelled<'a>) -> H {
        debug_assert_eq!(handle.index(), self.numbers.len());
        self.numbers.push(spelled.number);
        self.by_number
            .entry(spelled.number)
            .or_insert((handle, spelled));
        handle
    }
}

impl<'a> Scope<'a> {
    /// The block that an edge or a merge names. It stays unplaced unless the text defines it.
    pub(super) fn block<D: Dialect>(
        &mut self,
        function: &mut Function<D>,
        spelled: Spelled<'a>,
    ) -> Parsed<Block> {
        let known = self.blocks.find(&spelled)?;
        Ok(known.unwrap_or_else(|| self.make_block(function, spelled)))
    }

    /// Places a block. If its number is taken, it is a second one, for the verifier to report.
    pub(super) fn define_block<D: Dialect>(
        &mut self,
        function: &mut Function<D>,
        spelled: Spelled<'a>,
    ) -> Parsed<Block> {
        let awaited = self
            .blocks
            .find(&spelled)?
            .filter(|&it| !function.contains(it));
        let block = awaited.unwrap_or_else(|| self.make_block(function, spelled));
        function.place_block(block, None);
        Ok(block)
    }

    /// Records the value that was made last. Uses of a number that is taken get its first value.
    pub(super) fn define_value(&mut self, value: Value, spelled: Spelled<'a>) -> Parsed<()> {
        self.values.find(&spelled)?;
        self.values.add(value, spelled);
        Ok(())
    }

    pub(super) fn add_uses(&mut self, values: Vec<Spelled<'a>>, place: impl Fn(usize) -> Use) {
        let places = (0..).map(place);
        self.uses.extend(places.zip(values));
    }

    /// Fills in every use. A value that is defined nowhere needs some type, and gets `any_type`.
    pub(super) fn close<D: Dialect>(
        mut self,
        function: &mut Function<D>,
        any_type: Option<D::Type>,
    ) -> Parsed<()> {
        for (place, spelled) in self.uses {
            let value = match (self.values.find(&spelled)?, any_type) {
                (Some(value), _) => value,
                (None, Some(ty)) => {
                    let name = function.add_symbol(&spelled.name, None);
                    self.values.add(function.make_value(ty, name), spelled)
                }
                (None, None) => {
                    let message =
                        format!("value {} is used, but no line defines it", spelled.number);
                    return Err(spelled.place.error(message));
                }
            };
            function.set_use(place, value);
        }
        function.set_numbering(Numbering::new(self.blocks.numbers, self.values.numbers));
        Ok(())
    }

    fn make_block<D: Dialect>(
        &mut self,
        function: &mut Function<D>,
        spelled: Spelled<'a>,
    ) -> Block {
        let name = if spelled.name == UNNAMED_BLOCK {
            ""
        } else {
            &spelled.name
        };
        self.blocks.add(function.make_block(name), spelled)
    }
}
