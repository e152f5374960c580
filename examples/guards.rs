//! Lowers a dynamic bytecode under the types that one run observed, and relaxes the guards.
//!
//! Run it with `cargo run --example guards`.

use std::fmt;
use std::io::{self, Write};

use sealant::interpret::{Interpreter, Interrupt, Outcome, Semantics};
use sealant::types::{Guarded, Ladder, Lattice};
use sealant::{Builder, Dialect, Error, Function};

/// An instruction over numbered registers.
enum Bytecode {
    Set(usize, i64),
    Move {
        to: usize,
        from: usize,
    },
    Increment(usize),
    /// Appends to the output, which takes a reference if the value is counted.
    /// It notes the type that the value was seen to have.
    Append(usize, Type),
    JumpUnlessLess(usize, usize, usize),
    Jump(usize),
    Return(usize),
}

const REGISTERS: [&str; 4] = ["item", "count", "result", "i"];

/// `for (i = 0; i < count; i++) append(item); return result`, by way of a reused register.
const REPEAT: [Bytecode; 7] = [
    Bytecode::Set(3, 0),
    Bytecode::JumpUnlessLess(3, 1, 5),
    Bytecode::Append(0, INT),
    Bytecode::Increment(3),
    Bytecode::Jump(1),
    Bytecode::Move { to: 0, from: 2 },
    Bytecode::Return(0),
];

/// A set of kinds, one bit each.
type Type = u8;
const KIND_NAMES: [&str; 5] = ["null", "bool", "int", "float", "string"];
const BOOL: Type = 0b00010;
const INT: Type = 0b00100;
const STRING: Type = 0b10000;
const UNCOUNTED: Type = 0b01111;
const ANY: Type = 0b11111;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
enum Level {
    Anything,
    /// Whether the value has a reference count.
    Countedness,
}

#[derive(Clone, Debug)]
enum Op {
    Int(i64),
    AddInts,
    LessInts,
    Retain,
    Append,
}

#[derive(Clone)]
struct Jit;

impl Dialect for Jit {
    type Op = Op;
    type Type = Type;

    fn check(&self, op: &Op, operands: &[Type], results: &mut Vec<Type>) -> Result<(), String> {
        match (op, operands) {
            (Op::Int(_), []) | (Op::AddInts, [INT, INT]) => results.push(INT),
            (Op::LessInts, [INT, INT]) => results.push(BOOL),
            (Op::Retain | Op::Append, [_]) => {}
            _ => return Err("no such operation".into()),
        }
        Ok(())
    }

    fn assignable(&self, from: Type, to: Type) -> bool {
        self.is_subtype(from, to)
    }

    fn fmt_type(&self, ty: Type, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = kinds().zip(KIND_NAMES).filter(|(kind, _)| ty & kind != 0);
        match ty {
            ANY => f.write_str("any"),
            UNCOUNTED => f.write_str("uncounted"),
            _ => f.write_str(&names.map(|(_, name)| name).collect::<Vec<_>>().join("+")),
        }
    }
}

impl Lattice for Jit {
    fn top(&self) -> Type {
        ANY
    }

    fn join(&self, a: Type, b: Type) -> Type {
        a | b
    }

    fn meet(&self, a: Type, b: Type) -> Option<Type> {
        Some(a & b).filter(|&both| both != 0)
    }

    fn result_count(&self, op: &Op) -> usize {
        usize::from(!matches!(op, Op::Retain | Op::Append))
    }
}

impl Ladder for Jit {
    type Level = Level;

    fn levels(&self) -> &[Level] {
        &[Level::Anything, Level::Countedness]
    }

    fn fits(&self, ty: Type, level: Level) -> bool {
        level == Level::Anything || ty == STRING || self.is_subtype(ty, UNCOUNTED)
    }

    fn relax(&self, ty: Type, level: Level) -> Type {
        match level {
            Level::Anything => ANY,
            Level::Countedness if self.is_subtype(ty, UNCOUNTED) => UNCOUNTED,
            Level::Countedness => ty,
        }
    }
}

fn kinds() -> impl Iterator<Item = Type> + Clone {
    (0..KIND_NAMES.len()).map(|bit| 1 << bit)
}

/// Lowers `code`, whose first registers are arguments that were seen to have these types.
fn lower(code: &[Bytecode], observed: &[Type]) -> Result<Guarded<Jit>, Error> {
    let mut b = Builder::new(Jit, "repeat");
    b.set_merges(false);
    b.returns([ANY]);
    let registers = REGISTERS.map(|name| b.untyped_var(name));
    let arguments = &registers[..observed.len()];
    for (&register, name) in arguments.iter().zip(REGISTERS) {
        let argument = b.param(name, ANY);
        b.write(register, argument);
    }
    for (&register, &ty) in arguments.iter().zip(observed) {
        // On any other type, the slow path starts at offset 0 with the arguments.
        let argument = b.read(register);
        let guarded = b.guard(argument, ty, 0, arguments);
        b.write(register, guarded);
    }

    let is_target = |offset| {
        code.iter().any(|it| matches!(*it, Bytecode::Jump(to) | Bytecode::JumpUnlessLess(.., to) if to == offset))
    };
    let labels: Vec<_> =
        (0..code.len()).map(|offset| is_target(offset).then(|| b.block("label"))).collect();
    let label = |offset: usize| labels[offset].expect("every target has a label");
    for (offset, instruction) in code.iter().enumerate() {
        if let Some(block) = labels[offset] {
            if !matches!(code[..offset], [.., Bytecode::Jump(_)]) {
                b.jump(block);
            }
            b.switch_to(block);
        }
        match *instruction {
            Bytecode::Set(to, number) => {
                let value = b.op(Op::Int(number), []);
                b.write(registers[to], value);
            }
            Bytecode::Move { to, from } => {
                let value = b.read(registers[from]);
                b.write(registers[to], value);
            }
            // An op that takes only integers constrains its operands by itself.
            Bytecode::Increment(register) => {
                let operands = [b.read(registers[register]), b.op(Op::Int(1), [])];
                let sum = b.op(Op::AddInts, operands);
                b.write(registers[register], sum);
            }
            // Leaving out the `Retain` rests on a type, which only the front-end knows.
            Bytecode::Append(register, seen) => {
                let item = b.read(registers[register]);
                let item = b.guard(item, seen, offset as u32, registers);
                if seen == STRING {
                    b.emit(Op::Retain, [item]);
                }
                b.constrain(item, Level::Countedness);
                b.emit(Op::Append, [item]);
            }
            Bytecode::JumpUnlessLess(left, right, target) => {
                let operands = [left, right].map(|register| b.read(registers[register]));
                let (is_less, next) = (b.op(Op::LessInts, operands), b.block("next"));
                b.branch(is_less, next, label(target));
                b.switch_to(next);
            }
            Bytecode::Jump(target) => b.jump(label(target)),
            Bytecode::Return(register) => {
                let result = b.read(registers[register]);
                b.ret([result]);
            }
        }
    }
    b.finish_guarded()
}

/// Runs the fast path. A datum is its kind and a number.
struct FastPath;

impl Semantics for FastPath {
    type Dialect = Jit;
    type Datum = (Type, i64);

    fn eval(
        &mut self,
        op: &Op,
        operands: &[Self::Datum],
        results: &mut Vec<Self::Datum>,
    ) -> Result<(), Interrupt<Self::Datum>> {
        match (op, operands) {
            (&Op::Int(number), []) => results.push((INT, number)),
            (Op::AddInts, [(INT, a), (INT, b)]) => results.push((INT, a + b)),
            (Op::LessInts, [(INT, a), (INT, b)]) => results.push((BOOL, (a < b).into())),
            (Op::Retain, [(STRING, _)]) | (Op::Append, _) => {}
            _ => return Err(format!("{op:?} cannot take {operands:?}").into()),
        }
        Ok(())
    }

    fn is_true(&self, &(_, number): &Self::Datum) -> Option<bool> {
        Some(number != 0)
    }

    fn has_type(&self, &(kind, _): &Self::Datum, ty: Type) -> Option<bool> {
        Some(kind & ty != 0)
    }
}

/// How many of `inputs` take no side exit.
fn count_fast(function: &Function<Jit>, inputs: &[[(Type, i64); 3]]) -> Result<usize, Error> {
    let mut interpreter = Interpreter::new(FastPath);
    inputs.iter().try_fold(0, |count, args| {
        let outcome = interpreter.run(function, args)?;
        Ok(count + usize::from(matches!(outcome, Outcome::Returned(_))))
    })
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let guarded = lower(&REPEAT, &[INT, INT, STRING])?;
    let (strict, relaxed) = (guarded.function(), guarded.relax()?);

    let pairs = kinds().flat_map(|a| kinds().map(move |b| (a, b)));
    let inputs: Vec<_> =
        pairs.flat_map(|(a, b)| kinds().map(move |c| [(a, 1), (b, 1), (c, 1)])).collect();
    let (before, after) = (count_fast(strict, &inputs)?, count_fast(&relaxed, &inputs)?);

    let (total, more) = (inputs.len(), after - before);
    Ok(writeln!(
        io::stdout(),
        "Before relaxing:\n{strict}\nAfter relaxing:\n{relaxed}\n\
         Of {total} combinations of argument types, {before} stayed on the fast path. \
         Now {after} do, which is {more} more."
    )?)
}
