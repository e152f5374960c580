//! The running call: where it stands, and what its values and those of its callers hold.
//!
//! A function that was built without checks, or left half edited, may break dominance or lack a
//! terminator. Its instructions still have the right shapes.

use alloc::{format, vec::Vec};

use cranelift_entity::EntityRef;

use crate::verify::types::{Receiver, check_count};
use crate::{Block, Definition, Dialect, Error, ErrorKind, Function, Inst, Value};

#[derive(Clone)]
enum Slot<Datum> {
    /// The value's definition has not run.
    Empty,
    Undefined,
    Known(Datum),
}

pub(super) struct Frame<'p, D: Dialect, Datum> {
    pub(super) function: &'p Function<D>,
    /// The instruction that is running.
    pub(super) inst: Inst,
    /// The position of this call's first slot.
    base: usize,
    /// The slots of all active calls, and then empty ones that earlier calls have left.
    slots: Vec<Slot<Datum>>,
    /// The slots that are not empty. A return clears only these, so that a call costs what it
    /// runs, however large its function is.
    filled: Vec<usize>,
}

/// A call that waits for its callee.
pub(super) struct Caller<'p, D: Dialect> {
    pub(super) function: &'p Function<D>,
    pub(super) inst: Inst,
}

impl<'p, D: Dialect, Datum: Clone> Frame<'p, D, Datum> {
    /// Begins a run's first call, and empties `args`.
    pub(super) fn new(
        function: &'p Function<D>,
        args: &mut Vec<Option<Datum>>,
    ) -> Result<Self, Error> {
        let mut frame = Self {
            function,
            inst: start_of(function, args.len())?,
            base: 0,
            slots: Vec::new(),
            filled: Vec::new(),
        };
        frame.begin(args);
        Ok(frame)
    }

    /// The number of values that the active calls' functions have together.
    pub(super) fn slot_count(&self) -> usize {
        self.base + self.function.value_bound()
    }

    /// Goes into `callee`, and empties `args`.
    pub(super) fn enter(
        &mut self,
        callee: &'p Function<D>,
        args: &mut Vec<Option<Datum>>,
    ) -> Result<Caller<'p, D>, Error> {
        let (function, inst) = (self.function, self.inst);
        self.inst = start_of(callee, args.len())?;
        (self.base, self.function) = (self.slot_count(), callee);
        self.begin(args);
        Ok(Caller { function, inst })
    }

    pub(super) fn return_to(&mut self, caller: Caller<'p, D>) {
        while let Some(slot) = self.filled.pop_if(|slot| *slot >= self.base) {
            self.slots[slot] = Slot::Empty;
        }
        self.base -= caller.function.value_bound();
        (self.function, self.inst) = (caller.function, caller.inst);
    }

    fn begin(&mut self, args: &mut Vec<Option<Datum>>) {
        if self.slots.len() < self.slot_count() {
            self.slots.resize(self.slot_count(), Slot::Empty);
        }
        self.bind_params(self.function.entry(), args);
    }

    /// What `value` holds, which is `None` if it is undefined.
    #[inline]
    pub(super) fn get(&self, value: Value) -> Result<Option<&Datum>, Error> {
        match self.slots.get(self.base + value.index()) {
            Some(Slot::Known(datum)) => Ok(Some(datum)),
            Some(Slot::Undefined) => Ok(None),
            _ if self.function.definition(value) == Some(Definition::Undefined) => Ok(None),
            _ => {
                let value = self.function.show_value(value);
                let message = format!("{value} is used before its definition has run");
                Err(Error::new(ErrorKind::Dominance, message))
            }
        }
    }

    /// Replaces the contents of `into` by what `values` hold.
    pub(super) fn copy(
        &self,
        values: &[Value],
        into: &mut Vec<Option<Datum>>,
    ) -> Result<(), Error> {
        into.clear();
        for &value in values {
            into.push(self.get(value)?.cloned());
        }
        Ok(())
    }

    #[inline]
    pub(super) fn set(&mut self, value: Value, datum: Option<Datum>) {
        let position = self.base + value.index();
        let slot = &mut self.slots[position];
        if matches!(slot, Slot::Empty) {
            self.filled.push(position);
        }
        *slot = datum.map_or(Slot::Undefined, Slot::Known);
    }

    /// Moves to the next instruction of the block.
    #[inline]
    pub(super) fn advance(&mut self) -> Result<(), Error> {
        let next = self.function.next_inst(self.inst);
        self.inst =
            next.ok_or_else(|| unterminated(self.function, self.function.inst_block(self.inst)))?;
        Ok(())
    }

    /// Follows the instruction's edge at `position`. All arguments pass through `scratch`, since
    /// one of them may be a parameter that the edge overwrites.
    pub(super) fn take_edge(
        &mut self,
        position: usize,
        scratch: &mut Vec<Option<Datum>>,
    ) -> Result<(), Error> {
        let function = self.function;
        let edge = function.edges_of(self.inst)[position];
        let target = function.target(edge);
        let first = first_inst(function, target)?;
        self.copy(function.args(edge), scratch)?;
        let expected = function.params(target).len();
        check_count(function, Receiver::Block(target), scratch.len(), expected)?;
        self.bind_params(target, scratch);
        self.inst = first;
        Ok(())
    }

    fn bind_params(&mut self, block: Block, args: &mut Vec<Option<Datum>>) {
        for (&param, datum) in self.function.params(block).iter().zip(args.drain(..)) {
            self.set(param, datum);
        }
    }
}

/// The first instruction of a call with this many arguments.
fn start_of<D: Dialect>(function: &Function<D>, arg_count: usize) -> Result<Inst, Error> {
    let first = first_inst(function, function.entry())?;
    let expected = function.params(function.entry()).len();
    check_count(function, Receiver::Callee(function.name()), arg_count, expected)?;
    Ok(first)
}

fn first_inst<D: Dialect>(function: &Function<D>, block: Block) -> Result<Inst, Error> {
    if !function.contains(block) {
        let message = format!("{block:?} is not part of `{}`", function.name());
        return Err(Error::new(ErrorKind::ForeignHandle, message));
    }
    let first = function.insts(block).next();
    first.ok_or_else(|| unterminated(function, block))
}

#[cold]
fn unterminated<D: Dialect>(function: &Function<D>, block: Block) -> Error {
    let message = format!("{} has no terminator", function.show_block(block));
    Error::new(ErrorKind::Unterminated, message)
}
