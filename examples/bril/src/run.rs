//! Runs a lowered program with Sealant's interpreter.

use std::io::Write;

use sealant::interpret::{Interpreter, Interrupt, Semantics};
use sealant::{ErrorKind, Kind, Module};

use crate::runtime::{self, Datum, Machine};
use crate::{Bril, Fault, Op};

/// Runs `@main` on the command line's `words`. Gives the number of Bril instructions executed,
/// which is 0 unless the module was lowered to count them.
pub fn run(module: &Module<Bril>, words: &[String], output: impl Write) -> anyhow::Result<u64> {
    let main = module.signature("main");
    let args = runtime::main_args(main.as_ref().map(|main| &main.params[..]), words)?;
    let args: Vec<Datum> = args.into_iter().map(Datum::from).collect();
    let mut interpreter = Interpreter::new(Machine::new(output));
    // How long a program runs is its own business.
    interpreter.step_limit = u64::MAX;
    let outcome = interpreter.call(module, "main", &args);
    let result = outcome.map(drop).map_err(|error| reword(module, error));
    interpreter.semantics.finish(result)
}

/// Puts the errors that the interpreter finds by itself in Bril's terms.
fn reword(module: &Module<Bril>, error: sealant::Error) -> Fault {
    let kind = error.inst().and_then(|inst| {
        let function = module.functions().iter().find(|it| it.contains(inst))?;
        Some(function.kind(inst))
    });
    let message = match (error.kind(), kind) {
        (ErrorKind::UndefinedValue, Some(Kind::Op(Op::Check(check)))) => check.test(None).err(),
        (ErrorKind::Trap, Some(Kind::Unreachable)) => Some(runtime::NO_RESULT.into()),
        _ => None,
    };
    let fault = Fault::from(error);
    let message = message.unwrap_or(fault.message);
    Fault { message, ..fault }
}

impl<W: Write> Semantics for Machine<W> {
    type Dialect = Bril;
    type Datum = Datum;

    fn eval(
        &mut self,
        op: &Op,
        operands: &[Datum],
        results: &mut Vec<Datum>,
    ) -> Result<(), Interrupt<Datum>> {
        if let Some(result) = self.apply(op, operands)? {
            results.push(result);
        }
        Ok(())
    }

    fn is_true(&self, datum: &Datum) -> Option<bool> {
        match *datum {
            Datum::Bool(flag) => Some(flag),
            _ => None,
        }
    }
}
