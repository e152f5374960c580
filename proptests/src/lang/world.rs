//! What the dialect's ops do, and running a module of them.

use sealant::Module;
use sealant::interpret::{Interpreter, Interrupt, Outcome, Semantics};

use super::{Lang, Op, Type, has_type};

/// The state that ops work on. A cell is an index into `cells`, and a boolean is 0 or 1.
#[derive(Default)]
pub struct World {
    pub printed: Vec<i64>,
    /// What the variables held at each print, in a run from the syntax.
    pub(super) seen: Vec<[i64; super::VARIABLES]>,
    pub cells: Vec<i64>,
    inputs: i64,
    fuel_used: i64,
}

impl World {
    pub fn with_seed(seed: i64) -> Self {
        Self { inputs: seed, ..Self::default() }
    }

    /// The op's result, which is 0 if it has none, or else what it throws.
    pub fn apply(&mut self, op: Op, operands: &[i64]) -> Result<i64, i64> {
        Ok(match (op, operands) {
            (Op::Int(int), []) => int,
            (Op::Bool(flag), []) => flag.into(),
            (Op::Less, [a, b]) => (a < b).into(),
            (Op::Not, &[flag]) => (flag == 0).into(),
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
