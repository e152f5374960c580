//! What Bril's ops do: memory, printing and arithmetic. Interpreted and native code share it.

mod datum;
mod format;
mod heap;

use std::io::{self, Write};

use anyhow::{anyhow, ensure};

use crate::{Fault, Literal, Op, Opcode, Type};
use heap::Heap;

pub use datum::{Datum, compute};
pub use heap::Pointer;

/// The message for a function with a result type that runs off its end.
pub const NO_RESULT: &str = "the function ends without returning a value";

/// The state of a running program.
pub struct Machine<W> {
    output: W,
    output_error: Option<io::Error>,
    heap: Heap,
    executed: u64,
}

impl<W: Write> Machine<W> {
    pub fn new(output: W) -> Self {
        Self { output, output_error: None, heap: Heap::default(), executed: 0 }
    }

    /// Runs an op, and gives its result if it has one.
    pub fn apply(&mut self, op: &Op, operands: &[Datum]) -> Result<Option<Datum>, String> {
        use Datum::{Int, Ptr};
        match (op, operands) {
            (&Op::Const(literal), _) => return Ok(Some(literal.into())),
            (Op::Typed(Opcode::Undef, _), _) => return Ok(Some(Datum::Undef)),
            (Op::Typed(Opcode::Id, _), &[datum]) => return Ok(Some(datum)),
            (Op::Typed(Opcode::Alloc, ty), &[Int(n)]) => {
                let pointee = ty.pointee().unwrap_or(Type::ANY);
                return Ok(Some(Ptr(self.heap.allocate(n, pointee)?)));
            }
            (&Op::Typed(Opcode::Load, ty), &[Ptr(ptr)]) => return self.load(ptr, ty).map(Some),
            (Op::Plain(Opcode::Store), &[Ptr(ptr), datum]) => self.heap.store(ptr, datum)?,
            (Op::Plain(Opcode::Free), &[Ptr(ptr)]) => self.heap.free(ptr)?,
            (Op::Plain(Opcode::Print), _) => self.print(operands)?,
            (Op::Check(check), _) => check.test(operands.first().copied())?,
            (Op::Count(count), _) => self.executed += count,
            (&(Op::Plain(opcode) | Op::Typed(opcode, _)), _) => {
                return compute(opcode, operands).map(Some);
            }
        }
        Ok(None)
    }

    fn load(&mut self, pointer: Pointer, ty: Type) -> Result<Datum, String> {
        match *self.heap.cell(pointer)? {
            Some(datum) if datum.fits(ty) => Ok(datum),
            Some(datum) => Err(format!("the cell holds {datum}, which is not of type {ty}")),
            None => Err("the cell is loaded before it is stored".into()),
        }
    }

    fn print(&mut self, data: &[Datum]) -> Result<(), String> {
        let words: Vec<String> = data.iter().map(Datum::to_string).collect();
        let written = writeln!(self.output, "{}", words.join(" "));
        written.map_err(|error| self.output_error.insert(error).to_string())
    }

    /// Ends a run that had this result. Gives the sum of its [`Op::Count`]s.
    pub fn finish(&mut self, result: Result<(), Fault>) -> anyhow::Result<u64> {
        self.output_error.take().map_or_else(|| self.output.flush(), Err)?;
        result?;
        match self.heap.live_allocations() {
            0 => Ok(self.executed),
            1 => Err(anyhow!("1 allocation is never freed")),
            count => Err(anyhow!("{count} allocations are never freed")),
        }
    }
}

/// Reads the command line's words as the arguments of `main`, whose parameters have these types.
pub fn main_args(params: Option<&[Type]>, words: &[String]) -> anyhow::Result<Vec<Literal>> {
    let params = params.ok_or_else(|| anyhow!("there is no function `@main`"))?;
    let (expected, given) = (params.len(), words.len());
    let s = if expected == 1 { "" } else { "s" };
    ensure!(expected == given, "`@main` takes {expected} argument{s}, but gets {given}");
    let args = params.iter().zip(words).map(|(&ty, word)| match ty {
        Type::CHAR => Literal::parse_char(word),
        _ => Literal::parse(word, ty),
    });
    let args = args.map(|arg| arg.map_err(|cause| anyhow!("argument {cause}")));
    args.collect()
}
