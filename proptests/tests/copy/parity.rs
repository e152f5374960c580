//! A dialect with subtypes, exceptions, slots and folding, whose every run ends.

use sealant::interpret::{Interpreter, Interrupt, Outcome, Semantics};
use sealant::transform::{SlotOp, StackSlots};
use sealant::types::{Fold, Folded, Lattice, Operand};
use sealant::{Dialect, ErrorKind, Module};

#[derive(Clone, Copy)]
pub(crate) struct Parity;

/// Every datum is an integer, and so is the address of a slot.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Type {
    Any,
    Even,
    Odd,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Op {
    Int(i64),
    Mix,
    /// Takes only an even number.
    Halve,
    /// Yields the next of a series of small integers, and ends the run when that is used up.
    Input,
    Print,
    /// Yields its operand and the next integer, or sometimes throws the first.
    Risk,
    NewSlot,
    Load,
    Store,
}

fn type_of(int: i64) -> Type {
    if int % 2 == 0 { Type::Even } else { Type::Odd }
}

fn mix(a: i64, b: i64) -> i64 {
    (a * 5 + b + 1) % 7
}

impl Dialect for Parity {
    type Op = Op;
    type Type = Type;

    fn check(&self, op: &Op, operands: &[Type], results: &mut Vec<Type>) -> Result<(), String> {
        match (op, operands) {
            (&Op::Int(int), []) => results.push(type_of(int)),
            (Op::Halve, [Type::Any | Type::Odd]) => return Err("it takes an even number".into()),
            _ => results.extend(vec![Type::Any; self.result_count(op)]),
        }
        Ok(())
    }

    fn assignable(&self, from: Type, to: Type) -> bool {
        from == to || to == Type::Any
    }

    fn is_pure(&self, op: &Op) -> bool {
        matches!(op, Op::Int(_) | Op::Mix | Op::Halve)
    }

    fn exception_type(&self) -> Option<Type> {
        Some(Type::Any)
    }

    fn may_throw(&self, op: &Op) -> bool {
        *op == Op::Risk
    }
}

impl Lattice for Parity {
    fn top(&self) -> Type {
        Type::Any
    }

    fn join(&self, a: Type, b: Type) -> Type {
        if a == b { a } else { Type::Any }
    }

    fn meet(&self, a: Type, b: Type) -> Option<Type> {
        [a, b].into_iter().find(|&it| self.is_subtype(it, a) && self.is_subtype(it, b))
    }

    fn result_count(&self, op: &Op) -> usize {
        match op {
            Op::Print | Op::Store => 0,
            Op::Risk => 2,
            _ => 1,
        }
    }
}

impl Fold for Parity {
    fn fold<'a>(&self, op: &Op, operands: &[Operand<'a, Self>]) -> Option<Folded<'a, Self>> {
        let constant = |position: usize| self.as_selector(operands[position].op()?);
        Some(Folded::Constant(Op::Int(match op {
            Op::Mix => mix(constant(0)?, constant(1)?),
            Op::Halve => constant(0)? / 2,
            _ => return None,
        })))
    }

    fn as_condition(&self, op: &Op) -> Option<bool> {
        Some(self.as_selector(op)? != 0)
    }

    fn as_selector(&self, op: &Op) -> Option<i64> {
        match *op {
            Op::Int(int) => Some(int),
            _ => None,
        }
    }
}

impl StackSlots for Parity {
    fn slot_op(&self, op: &Op) -> Option<SlotOp> {
        match op {
            Op::NewSlot => Some(SlotOp::Make),
            Op::Load => Some(SlotOp::Load),
            Op::Store => Some(SlotOp::Store),
            _ => None,
        }
    }
}

struct World {
    seed: i64,
    inputs_left: usize,
    printed: Vec<i64>,
    slots: Vec<i64>,
}

impl World {
    fn next(&mut self) -> i64 {
        self.seed = (self.seed * 75 + 74) % 65537;
        self.seed % 5
    }
}

impl Semantics for World {
    type Dialect = Parity;
    type Datum = i64;

    fn eval(
        &mut self,
        op: &Op,
        data: &[i64],
        results: &mut Vec<i64>,
    ) -> Result<(), Interrupt<i64>> {
        match *op {
            Op::Int(int) => results.push(int),
            Op::Mix => results.push(mix(data[0], data[1])),
            Op::Halve => results.push(data[0] / 2),
            Op::Input if self.inputs_left == 0 => return Err(Interrupt::Trap("no input".into())),
            Op::Input => {
                self.inputs_left -= 1;
                results.push(self.next());
            }
            Op::Print => self.printed.extend(data),
            Op::Risk if self.next() < 2 => return Err(Interrupt::Throw(data[0])),
            Op::Risk => results.extend([data[0], data[0] + 1]),
            Op::NewSlot => {
                results.push(self.slots.len() as i64);
                self.slots.push(data[0]);
            }
            Op::Load => results.push(self.slots[data[0] as usize]),
            Op::Store => self.slots[data[0] as usize] = data[1],
        }
        Ok(())
    }

    fn is_true(&self, int: &i64) -> Option<bool> {
        Some(*int != 0)
    }

    fn case(&self, int: &i64) -> Option<i64> {
        Some(*int)
    }

    fn has_type(&self, int: &i64, ty: Type) -> Option<bool> {
        Some(Parity.assignable(type_of(*int), ty))
    }
}

/// What the function `f0` prints, and how it ends unless it runs out of input.
pub(crate) fn run(module: &Module<Parity>, seed: i64) -> (Vec<i64>, Option<Outcome<i64>>) {
    let mut interpreter =
        Interpreter::new(World { seed, inputs_left: 60, printed: Vec::new(), slots: Vec::new() });
    let outcome = interpreter.call(module, "f0", &[seed]);
    if let Err(error) = &outcome {
        let has_run_out = error.kind() == ErrorKind::Trap && error.message().contains("no input");
        assert!(has_run_out, "{error}\n{module}");
    }
    (interpreter.semantics.printed, outcome.ok())
}
