//! Each value's uses, with insertion and removal in constant time.
//!
//! The lists are made when they are first read, since many edits need none.

use core::cell::OnceCell;
use core::marker::PhantomData;
use core::ops::Range;
use core::slice;

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use crate::ir::{Edge, Inst, Skeleton, Use, Value};

#[derive(Default)]
pub(super) struct UseLists(OnceCell<Lists>);

#[derive(Default)]
struct Lists {
    by_value: SecondaryMap<Value, SmallVec<[PackedUse; 2]>>,
    /// Where each operand and argument stands in its value's list.
    operands: SecondaryMap<Inst, Indices>,
    args: SecondaryMap<Edge, Indices>,
    /// What is added to the positions of an edge's arguments. Raising it moves them all up.
    offsets: SecondaryMap<Edge, u32>,
}

type Indices = SmallVec<[u32; 4]>;

/// A [`Use`] in a third of the memory.
#[derive(Clone, Copy)]
struct PackedUse {
    user: u32,
    /// Twice the position with its offset, plus one for an argument.
    slot: u32,
}

impl UseLists {
    pub(super) fn exist(&self) -> bool {
        self.0.get().is_some()
    }

    pub(super) fn of<'a, D>(&'a self, function: &'a Skeleton, value: Value) -> UsesOf<'a, D> {
        let lists = self.0.get_or_init(|| Lists::new(function));
        UsesOf {
            function,
            dialect: PhantomData,
            offsets: &lists.offsets,
            places: lists.by_value[value].iter(),
        }
    }

    #[inline]
    pub(super) fn add(&mut self, place: Use, value: Value) {
        if let Some(lists) = self.0.get_mut() {
            lists.add(place, value);
        }
    }

    #[inline]
    pub(super) fn remove(&mut self, place: Use, value: Value) {
        if let Some(lists) = self.0.get_mut() {
            lists.remove(place, value);
        }
    }

    /// Notes that an edge with these `args` is about to lose one. Only the shorter side moves.
    pub(super) fn remove_arg(&mut self, edge: Edge, args: &[Value], position: usize) {
        let Some(lists) = self.0.get_mut() else {
            return;
        };
        lists.remove(Use::Argument(edge, position), args[position]);
        if position < args.len() / 2 {
            lists.shift(edge, args, 0..position, 1);
            lists.offsets[edge] += 1;
        } else {
            lists.shift(edge, args, position + 1..args.len(), -1);
        }
    }

    /// Notes that an edge with these `args` is about to get `value` among them.
    pub(super) fn insert_arg(&mut self, edge: Edge, args: &[Value], position: usize, value: Value) {
        let Some(lists) = self.0.get_mut() else {
            return;
        };
        if position < args.len() / 2 && lists.offsets[edge] > 0 {
            lists.shift(edge, args, 0..position, -1);
            lists.offsets[edge] -= 1;
        } else {
            lists.shift(edge, args, position..args.len(), 1);
        }
        lists.add(Use::Argument(edge, position), value);
    }
}

impl Lists {
    fn new(function: &Skeleton) -> Self {
        let mut lists = Self::default();
        lists.by_value.resize(function.value_bound());
        lists.operands.resize(function.inst_bound());
        for block in function.blocks() {
            let uses = function.uses_in(block);
            uses.for_each(|(place, value)| lists.add(place, value));
        }
        lists
    }

    fn add(&mut self, place: Use, value: Value) {
        let place = self.pack(place);
        *self.index(place) = self.by_value[value].len() as u32;
        self.by_value[value].push(place);
    }

    fn remove(&mut self, place: Use, value: Value) {
        let index = *self.index(self.pack(place));
        self.by_value[value].swap_remove(index as usize);
        if let Some(&moved) = self.by_value[value].get(index as usize) {
            *self.index(moved) = index;
        }
    }

    /// Moves the arguments at `positions` one step, towards a slot that is free.
    fn shift(&mut self, edge: Edge, args: &[Value], mut positions: Range<usize>, step: i32) {
        let nearest = if step > 0 { Range::next_back } else { Range::next };
        while let Some(position) = nearest(&mut positions) {
            let mut place = self.pack(Use::Argument(edge, position));
            let index = *self.index(place);
            place.slot = place.slot.wrapping_add_signed(2 * step);
            *self.index(place) = index;
            self.by_value[args[position]][index as usize] = place;
        }
    }

    fn pack(&self, place: Use) -> PackedUse {
        let (user, slot) = match place {
            Use::Operand(inst, position) => (inst.index, position as u32 * 2),
            Use::Argument(edge, at) => (edge.index, (at as u32 + self.offsets[edge]) * 2 + 1),
        };
        PackedUse { user, slot }
    }

    fn index(&mut self, place: PackedUse) -> &mut u32 {
        let user = place.user as usize;
        let position = place.slot as usize / 2;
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
pub struct UsesOf<'e, D> {
    function: &'e Skeleton,
    dialect: PhantomData<&'e D>,
    offsets: &'e SecondaryMap<Edge, u32>,
    places: slice::Iter<'e, PackedUse>,
}

impl<D> Iterator for UsesOf<'_, D> {
    type Item = Use;

    fn next(&mut self) -> Option<Use> {
        let place = self.places.next()?;
        let user = place.user as usize;
        let position = place.slot as usize / 2;
        if place.slot % 2 == 0 {
            return Some(Use::Operand(self.function.handle(user), position));
        }
        let edge = self.function.handle(user);
        Some(Use::Argument(edge, position - self.offsets[edge] as usize))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.places.size_hint()
    }
}

impl<D> ExactSizeIterator for UsesOf<'_, D> {}
