//! One active call: where it stands, and what its values hold.
//!
//! A function that was built without checks, or left half edited, may break dominance or lack a
//! terminator. Its instructions still have the right shapes.

use alloc::{format, vec, vec::Vec};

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
    /// The instruction that is running or, in a caller, waiting for its callee.
    pub(super) inst: Inst,
    slots: Vec<Slot<Datum>>,
}

impl<'p, D: Dialect, Datum: Clone> Frame<'p, D, Datum> {
    /// Begins a call, and empties `args`.
    pub(super) fn new(
        function: &'p Function<D>,
        args: &mut Vec<Option<Datum>>,
    ) -> Result<Self, Error> {
        let entry = function.entry();
        let mut frame = Self {
            function,
            inst: first_inst(function, entry)?,
            slots: vec![Slot::Empty; function.value_bound()],
        };
        frame.bind_params(entry, Receiver::Callee(function.name()), args)?;
        Ok(frame)
    }

    /// What `value` holds, which is `None` if it is undefined.
    #[inline]
    pub(super) fn get(&self, value: Value) -> Result<Option<&Datum>, Error> {
        match self.slots.get(value.index()) {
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

    /// What `value` holds, for a use that needs it to be defined.
    #[inline]
    pub(super) fn datum(&self, value: Value) -> Result<&Datum, Error> {
        self.get(value)?.ok_or_else(|| {
            let value = self.function.show_value(value);
            let message = format!("{value} is used, but is undefined");
            Error::new(ErrorKind::UndefinedValue, message)
        })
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
        self.slots[value.index()] = datum.map_or(Slot::Undefined, Slot::Known);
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
        self.bind_params(target, Receiver::Block(target), scratch)?;
        self.inst = first;
        Ok(())
    }

    fn bind_params(
        &mut self,
        block: Block,
        receiver: Receiver<'_>,
        args: &mut Vec<Option<Datum>>,
    ) -> Result<(), Error> {
        let params = self.function.params(block);
        check_count(self.function, receiver, args.len(), params.len())?;
        for (&param, datum) in params.iter().zip(args.drain(..)) {
            self.set(param, datum);
        }
        Ok(())
    }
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
