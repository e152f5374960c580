//! A dialect with classes of exceptions, and its meaning.

use sealant::interpret::{Interpreter, Interrupt, Outcome, Semantics};
use sealant::passes::{Catches, Throws};
use sealant::{CellOps, Definition, Dialect, Function, Kind, Module, Value};

#[derive(Clone, Copy)]
pub struct Lang {
    pub has_selector: bool,
}

pub const LANG: Lang = Lang { has_selector: true };

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Type {
    Int,
    Cell,
    /// The integers that this divides. So `Multiple(4)` is a subclass of `Multiple(2)`.
    Multiple(i64),
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Op {
    Int(i64),
    /// Mixes two integers into a small one.
    Mix,
    /// The next of an endless series of small integers.
    Input,
    /// Counts down to zero, and stays there, so that loops end.
    Fuel,
    Print,
    /// Yields its operand, or sometimes throws it.
    Risk,
    NewCell,
    Load,
    Store,
}

impl Dialect for Lang {
    type Op = Op;
    type Type = Type;

    fn check(&self, op: &Op, operands: &[Type], results: &mut Vec<Type>) -> Result<(), String> {
        use Type::{Cell, Int};
        results.extend(match (op, operands) {
            (Op::Int(_) | Op::Input | Op::Fuel, []) | (Op::Mix, [Int, Int]) => Some(Int),
            (Op::Risk, [Int]) | (Op::Load, [Cell]) => Some(Int),
            (Op::NewCell, [Int]) => Some(Cell),
            (Op::Print, [Int]) | (Op::Store, [Cell, Int]) => None,
            _ => return Err("no such operation".into()),
        });
        Ok(())
    }

    fn is_pure(&self, op: &Op) -> bool {
        matches!(op, Op::Int(_) | Op::Mix)
    }

    fn exception_type(&self) -> Option<Type> {
        Some(Type::Int)
    }

    fn may_throw(&self, op: &Op) -> bool {
        *op == Op::Risk
    }

    fn selector(&self, key: i64) -> Option<Op> {
        self.has_selector.then_some(Op::Int(key))
    }

    fn cell_ops(&self, _: Type) -> Option<CellOps<Op>> {
        Some(CellOps {
            new: Op::NewCell,
            load: Op::Load,
            store: Op::Store,
        })
    }
}

impl Throws for Lang {
    fn catches(&self, function: &Function<Self>, exception: Value, handler: Type) -> Catches {
        let Some(Definition::Result(inst, _)) = function.definition(exception) else {
            return Catches::Unknown;
        };
        match function.kind(inst) {
            Kind::Op(&Op::Int(int)) if has_type(int, handler) => Catches::Yes,
            Kind::Op(Op::Int(_)) => Catches::No,
            _ => Catches::Unknown,
        }
    }
}

pub fn has_type(int: i64, ty: Type) -> bool {
    matches!(ty, Type::Multiple(divisor) if int % divisor == 0)
}

/// The state that ops work on. A cell is an index into `cells`.
#[derive(Default)]
pub struct World {
    pub printed: Vec<i64>,
    pub cells: Vec<i64>,
    inputs: i64,
    fuel_used: i64,
}

impl World {
    pub fn with_seed(seed: i64) -> Self {
        Self {
            inputs: seed,
            ..Self::default()
        }
    }

    /// The op's result, which is 0 if it has none, or else what it throws.
    pub fn apply(&mut self, op: Op, operands: &[i64]) -> Result<i64, i64> {
        Ok(match (op, operands) {
            (Op::Int(int), []) => int,
            (Op::Mix, [a, b]) => (a * 5 + b + 1) % 13,
            (Op::Input, []) => {
                self.inputs = (self.inputs * 75 + 74) % 65537;
                self.inputs % 3
            }
            (Op::Fuel, []) => {
                self.fuel_used += 1;
                (self.fuel_used < 40 && self.fuel_used % 4 != 0).into()
            }
            (Op::Risk, &[int]) if self.apply(Op::Input, &[]) == Ok(0) => return Err(int),
            (Op::Risk, &[int]) => int,
            (Op::Print, &[int]) => {
                self.printed.push(int);
                0
            }
            (Op::NewCell, &[int]) => {
                self.cells.push(int);
                self.cells.len() as i64 - 1
            }
            (Op::Load, &[cell]) => self.cells[cell as usize],
            (Op::Store, &[cell, int]) => {
                self.cells[cell as usize] = int;
                0
            }
            _ => unreachable!("the dialect refuses {op:?} on {operands:?}"),
        })
    }
}

impl Semantics for World {
    type Dialect = Lang;
    type Datum = i64;

    fn eval(
        &mut self,
        op: &Op,
        operands: &[i64],
        results: &mut Vec<i64>,
    ) -> Result<(), Interrupt<i64>> {
        let result = self.apply(*op, operands).map_err(Interrupt::Throw)?;
        results.extend((!matches!(op, Op::Print | Op::Store)).then_some(result));
        Ok(())
    }

    fn is_true(&self, int: &i64) -> Option<bool> {
        Some(*int != 0)
    }

    fn case(&self, int: &i64) -> Option<i64> {
        Some(*int)
    }

    fn has_type(&self, int: &i64, ty: Type) -> Option<bool> {
        Some(has_type(*int, ty))
    }
}

/// What `main` returns or throws, and what it prints.
pub type Behaviour = (Result<i64, i64>, Vec<i64>);

pub fn run(module: &Module<Lang>, seed: i64) -> Behaviour {
    let mut interpreter = Interpreter::new(World::with_seed(seed));
    let result = match interpreter.call(module, "main", &[]).unwrap() {
        Outcome::Returned(results) => Ok(results[0]),
        Outcome::Threw(exception) => Err(exception),
        Outcome::Exited { .. } => unreachable!("nothing builds a guard"),
    };
    (result, interpreter.semantics.printed)
}
