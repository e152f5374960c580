//! Each value's uses, with insertion and removal in constant time.

use core::slice;

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use crate::ir::{Dialect, Edge, Function, Inst, Use, Value};

#[derive(Default)]
pub(super) struct UseLists {
    lists: SecondaryMap<Value, SmallVec<[PackedUse; 2]>>,
    /// Where each operand and argument stands in its value's list.
    operands: SecondaryMap<Inst, Indices>,
    args: SecondaryMap<Edge, Indices>,
}

type Indices = SmallVec<[u32; 4]>;

/// A [`Use`] in a third of the room.
#[derive(Clone, Copy)]
struct PackedUse {
    user: u32,
    /// Twice the position, plus one for an argument.
    slot: u32,
}

impl PackedUse {
    fn new(place: Use) -> Self {
        let (user, slot) = match place {
            Use::Operand(inst, position) => (inst.index, position as u32 * 2),
            Use::Argument(edge, position) => (edge.index, position as u32 * 2 + 1),
        };
        Self { user, slot }
    }

    fn unpack<D: Dialect>(self, function: &Function<D>) -> Use {
        let (user, position) = (self.user as usize, self.slot as usize / 2);
        match self.slot % 2 {
            0 => Use::Operand(function.handle(user), position),
            _ => Use::Argument(function.handle(user), position),
        }
    }
}

impl UseLists {
    pub(super) fn new<D: Dialect>(function: &Function<D>) -> Self {
        let mut lists = Self::default();
        for (place, value) in function.blocks().flat_map(|it| function.uses_in(it)) {
            lists.add(place, value);
        }
        lists
    }

    pub(super) fn of<'a, D: Dialect>(
        &'a self,
        function: &'a Function<D>,
        value: Value,
    ) -> UsesOf<'a, D> {
        let places = self.lists[value].iter();
        UsesOf { function, places }
    }

    pub(super) fn add(&mut self, place: Use, value: Value) {
        let place = PackedUse::new(place);
        *self.index(place) = self.lists[value].len() as u32;
        self.lists[value].push(place);
    }

    pub(super) fn remove(&mut self, place: Use, value: Value) {
        let index = *self.index(PackedUse::new(place));
        self.lists[value].swap_remove(index as usize);
        if let Some(&moved) = self.lists[value].get(index as usize) {
            *self.index(moved) = index;
        }
    }

    fn index(&mut self, place: PackedUse) -> &mut u32 {
        let (user, position) = (place.user as usize, place.slot as usize / 2);
        let indices = match place.slot % 2 {
            0 => &mut self.operands[Inst::new(user)],
            _ => &mut self.args[Edge::new(user)],
        };
        if indices.len() <= position {
            indices.resize(position + 1, 0);
        }
        &mut indices[position]
    }
}

/// The result of [`Editor::uses_of`](super::Editor::uses_of).
#[derive(Clone)]
pub struct UsesOf<'e, D: Dialect> {
    function: &'e Function<D>,
    places: slice::Iter<'e, PackedUse>,
}

impl<D: Dialect> Iterator for UsesOf<'_, D> {
    type Item = Use;

    fn next(&mut self) -> Option<Use> {
        self.places.next().map(|it| it.unpack(self.function))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.places.size_hint()
    }
}

impl<D: Dialect> ExactSizeIterator for UsesOf<'_, D> {}
