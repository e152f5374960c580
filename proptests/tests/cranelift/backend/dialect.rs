//! A dialect with a narrow type, a collected type and a tagged union of them, and what its ops mean.

use sealant::interpret::{Interpreter, Interrupt, Outcome, Semantics};
use sealant::types::{Fold, Folded, Lattice, Operand};
use sealant::{Dialect, Module};

use crate::machine::{FUEL, STALE};

#[derive(Clone)]
pub(super) struct Tagged;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(super) enum Type {
    Int,
    Byte,
    /// A cell that holds an `Int` for ever.
    Ref,
    Any,
}

/// The first word in the log's entry for a side exit. In the others, it is a [`Type`].
pub(super) const EXIT: i64 = -1;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(super) enum Op {
    Const(i64),
    Mix,
    /// The operand's low bits, as a `Byte`.
    Low(i8),
    /// One of 32 [`key`]s.
    Key {
        base: i64,
        stride: i64,
    },
    /// Throws a multiple of four, and yields any other number.
    Check,
    /// Throws its operand.
    Raise,
    New,
    Get,
    /// The address of a cell, as an `Int` that no collector may follow.
    Hide,
    /// The cell at an address, before anything has been allocated.
    Reveal,
    /// What is at an address, after the collector has moved its cell away.
    Peek,
    /// A breakpoint. With operands, it prints to [`Run::probes`] what a debugger should show.
    Probe,
    Print,
    Tick,
}

/// Runs of eight neighbours, a stride apart.
pub(super) fn key(base: i64, stride: i64, bits: i64) -> i64 {
    let run = stride.wrapping_mul(bits >> 3 & 3);
    base.wrapping_add(run).wrapping_add(bits & 7)
}

impl Dialect for Tagged {
    type Op = Op;
    type Type = Type;

    fn check(&self, op: &Op, _: &[Type], results: &mut Vec<Type>) -> Result<(), String> {
        results.extend(match op {
            Op::Print | Op::Probe => None,
            Op::Low(_) => Some(Type::Byte),
            Op::New | Op::Reveal => Some(Type::Ref),
            _ => Some(Type::Int),
        });
        Ok(())
    }

    fn assignable(&self, from: Type, to: Type) -> bool {
        self.is_subtype(from, to)
    }

    fn exception_type(&self) -> Option<Type> {
        Some(Type::Any)
    }

    fn may_throw(&self, op: &Op) -> bool {
        // `New` never does, but so it allocates through a `try_call`.
        matches!(op, Op::Check | Op::Raise | Op::New)
    }

    fn is_pure(&self, op: &Op) -> bool {
        matches!(op, Op::Const(_) | Op::Mix | Op::Low(_) | Op::Key { .. })
    }

    fn selector(&self, key: i64) -> Option<Op> {
        Some(Op::Const(key))
    }
}

impl Lattice for Tagged {
    fn top(&self) -> Type {
        Type::Any
    }

    fn join(&self, a: Type, b: Type) -> Type {
        if a == b { a } else { Type::Any }
    }

    fn meet(&self, a: Type, b: Type) -> Option<Type> {
        let narrower = if a == Type::Any { b } else { a };
        self.is_subtype(narrower, b).then_some(narrower)
    }

    fn result_count(&self, op: &Op) -> usize {
        usize::from(!matches!(op, Op::Print | Op::Probe))
    }
}

impl Fold for Tagged {
    fn fold<'a>(&self, op: &Op, operands: &[Operand<'a, Self>]) -> Option<Folded<'a, Self>> {
        match (op, operands.first()?.op()?, operands.get(1)?.op()?) {
            (Op::Mix, &Op::Const(a), &Op::Const(b)) => Some(Folded::Constant(Op::Const(mix(a, b)))),
            _ => None,
        }
    }

    fn as_selector(&self, op: &Op) -> Option<i64> {
        if let Op::Const(key) = *op { Some(key) } else { None }
    }
}

fn mix(a: i64, b: i64) -> i64 {
    (a >> 2).wrapping_mul(31) ^ b
}

/// What the interpreter has seen.
pub(super) struct Run {
    pub(super) log: Vec<[i64; 2]>,
    pub(super) probes: Vec<Vec<(Type, i64)>>,
    fuel: i64,
}

impl Semantics for Run {
    type Dialect = Tagged;
    type Datum = (Type, i64);

    fn eval(
        &mut self,
        op: &Op,
        operands: &[Self::Datum],
        results: &mut Vec<Self::Datum>,
    ) -> Result<(), Interrupt<Self::Datum>> {
        let (ty, a) = operands.first().copied().unwrap_or((Type::Int, 0));
        results.push(match *op {
            Op::Const(int) => (Type::Int, int),
            Op::Mix => (Type::Int, mix(a, operands[1].1)),
            Op::Low(mask) => (Type::Byte, (a as i8 & mask).into()),
            Op::Key { base, stride } => (Type::Int, key(base, stride, a)),
            Op::Check if a & 3 == 0 => return Err(Interrupt::Throw((ty, a))),
            Op::Raise => return Err(Interrupt::Throw((ty, a))),
            Op::Check | Op::Get | Op::Hide => (Type::Int, a),
            Op::New | Op::Reveal => (Type::Ref, a),
            Op::Peek => (Type::Int, STALE),
            Op::Probe => {
                self.probes.push(operands.to_vec());
                return Ok(());
            }
            Op::Tick => {
                self.fuel = (self.fuel - 1).max(0);
                (Type::Int, self.fuel)
            }
            Op::Print => {
                self.log.push([ty as i64, a]);
                return Ok(());
            }
        });
        Ok(())
    }

    fn undefined(&self, _: Type) -> Option<Self::Datum> {
        Some((Type::Int, 0))
    }

    fn is_true(&self, datum: &Self::Datum) -> Option<bool> {
        Some(datum.1 != 0)
    }

    fn case(&self, datum: &Self::Datum) -> Option<i64> {
        Some(datum.1)
    }

    fn has_type(&self, datum: &Self::Datum, ty: Type) -> Option<bool> {
        Some(Tagged.is_subtype(datum.0, ty))
    }
}

/// What the function `root` prints. A side exit prints its values, and then its number.
pub(super) fn interpret(module: &Module<Tagged>) -> Run {
    let (log, probes, fuel) = (Vec::new(), Vec::new(), FUEL);
    let mut interpreter = Interpreter::new(Run { log, probes, fuel });
    let outcome = interpreter.call(module, "root", &[]).unwrap();
    let log = &mut interpreter.semantics.log;
    if let Outcome::Exited { exit, values, .. } = outcome {
        let values = values.into_iter().map(|it| it.unwrap_or((Type::Int, 0)));
        log.extend(values.map(|(ty, bits)| [ty as i64, bits]));
        log.push([EXIT, exit.into()]);
    }
    interpreter.semantics
}
