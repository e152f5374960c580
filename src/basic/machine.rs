//! What the ready-made dialect's ops do.

use alloc::{format, string::String, string::ToString, vec::Vec};
use core::{cmp::Ordering, fmt, ops::Range};

use super::{Basic, DIVISION_BY_ZERO, Op, Type};
use crate::interpret::{Interpreter, Interrupt, Outcome, Semantics};
use crate::{Error, ErrorKind, Function};

/// The most cells that one [`Machine`] allocates.
const CELL_LIMIT: usize = 1 << 26;

/// Runs `function` on a fresh [`Machine`], and gives what it returns. Any other end is an error.
///
/// Use an [`Interpreter`] to see what it prints or throws, or to run a module.
pub fn run(function: &Function<Basic>, args: &[Datum]) -> Result<Vec<Datum>, Error> {
    let ending = match Interpreter::new(Machine::default()).run(function, args)? {
        Outcome::Returned(values) => return Ok(values),
        Outcome::Threw(exception) => format!("throws {exception}"),
        Outcome::Exited { exit, .. } => format!("leaves by side exit {exit}"),
    };
    let message = format!("`{}` {ending}", function.name());
    Err(Error::new(ErrorKind::Trap, message))
}

/// A value at run time.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Datum {
    /// A [`Type::Int`].
    Int(i64),
    /// A [`Type::Bool`].
    Bool(bool),
    /// A [`Type::Float`].
    Float(f64),
    /// A [`Type::Ptr`].
    Ptr(Pointer),
}

/// An allocation and an offset. The offset may be out of range until a load or store.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Pointer {
    allocation: u32,
    offset: i64,
}

impl Datum {
    /// The type of the values that can hold this.
    pub fn ty(self) -> Type {
        match self {
            Self::Int(_) => Type::Int,
            Self::Bool(_) => Type::Bool,
            Self::Float(_) => Type::Float,
            Self::Ptr(_) => Type::Ptr,
        }
    }
}

impl fmt::Display for Datum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(int) => write!(f, "{int}"),
            Self::Bool(flag) => write!(f, "{flag}"),
            Self::Float(float) => write!(f, "{float:?}"),
            Self::Ptr(ptr) => write!(f, "ptr({}, {})", ptr.allocation, ptr.offset),
        }
    }
}

/// The memory and output of a running program. It frees nothing, and holds at most 2²⁶ cells.
#[derive(Clone, Default, Debug)]
pub struct Machine {
    /// What [`Op::Print`] has written.
    pub output: String,
    cells: Vec<Option<Datum>>,
    allocations: Vec<Range<usize>>,
}

impl Machine {
    fn allocate(&mut self, count: i64) -> Result<Pointer, String> {
        let start = self.cells.len();
        let capacity = CELL_LIMIT - start;
        let Some(count) = usize::try_from(count).ok().filter(|n| (1..=capacity).contains(n)) else {
            return Err(format!("cannot allocate {count} cells, only 1 to {capacity}"));
        };
        self.cells.resize(start + count, None);
        self.allocations.push(start..start + count);
        Ok(Pointer { allocation: self.allocations.len() as u32 - 1, offset: 0 })
    }

    fn cell(
        &mut self,
        Pointer { allocation, offset }: Pointer,
    ) -> Result<&mut Option<Datum>, String> {
        let range = self.allocations.get(allocation as usize);
        let cells = &mut self.cells[range.ok_or("the pointer is another machine's")?.clone()];
        let count = cells.len();
        let cell = usize::try_from(offset).ok().and_then(|at| cells.get_mut(at));
        cell.ok_or_else(|| format!("cell {offset} is outside an allocation of {count}"))
    }

    fn load(&mut self, pointer: Pointer, ty: Type) -> Result<Datum, String> {
        match *self.cell(pointer)? {
            Some(datum) if datum.ty() == ty => Ok(datum),
            Some(datum) => Err(format!("the cell has type {}, not {ty}", datum.ty())),
            None => Err("the cell has not been written".into()),
        }
    }

    fn print(&mut self, data: &[Datum]) {
        let words: Vec<String> = data.iter().map(Datum::to_string).collect();
        self.output += &words.join(" ");
        self.output.push('\n');
    }
}

impl Semantics for Machine {
    type Dialect = Basic;
    type Datum = Datum;

    fn eval(
        &mut self,
        op: &Op,
        operands: &[Datum],
        results: &mut Vec<Datum>,
    ) -> Result<(), Interrupt<Datum>> {
        use Datum::{Bool, Float, Int, Ptr};
        results.push(match (*op, operands) {
            (Op::Int(int), []) => Int(int),
            (Op::Bool(flag), []) => Bool(flag),
            (Op::Float(float), []) => Float(float),

            (Op::Div | Op::Rem, [Int(_), Int(0)]) => {
                return Err(Interrupt::Throw(Int(DIVISION_BY_ZERO)));
            }
            (Op::Add, &[Int(a), Int(b)]) => Int(a.wrapping_add(b)),
            (Op::Sub, &[Int(a), Int(b)]) => Int(a.wrapping_sub(b)),
            (Op::Mul, &[Int(a), Int(b)]) => Int(a.wrapping_mul(b)),
            (Op::Div, &[Int(a), Int(b)]) => Int(a.wrapping_div(b)),
            (Op::Rem, &[Int(a), Int(b)]) => Int(a.wrapping_rem(b)),
            (Op::Add, &[Float(a), Float(b)]) => Float(a + b),
            (Op::Sub, &[Float(a), Float(b)]) => Float(a - b),
            (Op::Mul, &[Float(a), Float(b)]) => Float(a * b),
            (Op::Div, &[Float(a), Float(b)]) => Float(a / b),
            (Op::Rem, &[Float(a), Float(b)]) => Float(a % b),

            (Op::Eq, [a, b]) => Bool(a == b),
            (Op::Ne, [a, b]) => Bool(a != b),
            (Op::Lt, &[a, b]) => Bool(order(a, b)?.is_some_and(Ordering::is_lt)),
            (Op::Le, &[a, b]) => Bool(order(a, b)?.is_some_and(Ordering::is_le)),
            (Op::Gt, &[a, b]) => Bool(order(a, b)?.is_some_and(Ordering::is_gt)),
            (Op::Ge, &[a, b]) => Bool(order(a, b)?.is_some_and(Ordering::is_ge)),

            (Op::Not, &[Bool(a)]) => Bool(!a),
            (Op::And, &[Bool(a), Bool(b)]) => Bool(a & b),
            (Op::Or, &[Bool(a), Bool(b)]) => Bool(a | b),
            (Op::ToFloat, &[Int(int)]) => Float(int as f64),
            (Op::ToInt, &[Float(float)]) => Int(float as i64),

            (Op::Alloc, &[Int(count)]) => Ptr(self.allocate(count)?),
            (Op::Cell, &[datum]) => {
                let pointer = self.allocate(1)?;
                *self.cell(pointer)? = Some(datum);
                Ptr(pointer)
            }
            (Op::Offset, &[Ptr(pointer), Int(count)]) => {
                Ptr(Pointer { offset: pointer.offset.wrapping_add(count), ..pointer })
            }
            (Op::Load(ty), &[Ptr(pointer)]) => self.load(pointer, ty)?,
            (Op::Store, &[Ptr(pointer), datum]) => {
                *self.cell(pointer)? = Some(datum);
                return Ok(());
            }
            (Op::Print, _) => {
                self.print(operands);
                return Ok(());
            }
            _ => return Err(format!("`{op}` cannot take {operands:?}").into()),
        });
        Ok(())
    }

    fn is_true(&self, datum: &Datum) -> Option<bool> {
        match *datum {
            Datum::Bool(flag) => Some(flag),
            _ => None,
        }
    }

    fn case(&self, datum: &Datum) -> Option<i64> {
        match *datum {
            Datum::Int(int) => Some(int),
            _ => None,
        }
    }

    fn has_type(&self, datum: &Datum, ty: Type) -> Option<bool> {
        Some(datum.ty() == ty)
    }
}

/// Compares two numbers. NaN has no order.
fn order(a: Datum, b: Datum) -> Result<Option<Ordering>, String> {
    match (a, b) {
        (Datum::Int(a), Datum::Int(b)) => Ok(a.partial_cmp(&b)),
        (Datum::Float(a), Datum::Float(b)) => Ok(a.partial_cmp(&b)),
        _ => Err(format!("cannot order {a:?} and {b:?}")),
    }
}
