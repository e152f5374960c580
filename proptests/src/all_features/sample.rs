//! A random program, and the checks that a module still does what its syntax says.

use proptest::prelude::*;
use sealant::emit::{Slots, Structure};
use sealant::interpret::{Interpreter, Outcome};
use sealant::{Builder, Error, Module};

use super::{FORBIDDEN, Machine, Sets, lower::lower};
use crate::emit::target::Target;
use crate::lang::{Features, Stmt, World, evaluate, random_program};

pub struct Sample {
    pub program: Vec<Stmt>,
    seed: u64,
    /// What the program does on each of a few inputs.
    expected: [Run; 4],
}

impl Sample {
    pub fn random(seed: u64) -> Self {
        Self::new(random_program(seed, Features::All), seed)
    }

    /// The `seed` chooses how the program is lowered.
    pub fn new(program: Vec<Stmt>, seed: u64) -> Self {
        let expected = [0, 1, 2, 3].map(|input| expect(&program, input));
        Self { program, seed, expected }
    }

    /// Builds `main` and its closures, in the same way each time.
    pub fn lower(&self) -> Result<Module<Sets>, Error> {
        self.lower_with(|_| {})
    }

    /// Like [`Self::lower`], but `configure` may first overrule the builder's random settings.
    pub fn lower_with(
        &self,
        configure: impl FnOnce(&mut Builder<Sets>),
    ) -> Result<Module<Sets>, Error> {
        lower(&self.program, !self.seed, false, configure)
    }

    /// Like [`Self::lower`], with a span, and with every variable tracked that is not shared.
    pub fn lower_tracked(&self) -> Result<Module<Sets>, Error> {
        lower(&self.program, !self.seed, true, |b| b.set_span(0..1))
    }

    /// Verifies and runs `module`. A failure names the `stage`.
    pub fn check(&self, module: &Module<Sets>, stage: &str) -> Result<(), TestCaseError> {
        module.verify()?;
        for (input, expected) in (0..).zip(&self.expected) {
            let mut interpreter = Interpreter::new(Machine(World::with_seed(input)));
            let outcome = interpreter.call(module, "main", &[])?;
            prop_assert_eq!(
                &observe(outcome, interpreter.semantics),
                expected,
                "{}\n{}",
                stage,
                module
            );
        }
        Ok(())
    }

    /// Runs `module` on slots, with and without `goto`.
    ///
    /// The target machine makes no calls, so closures are only taken out of SSA.
    pub fn check_out_of_ssa(&self, module: &Module<Sets>) -> Result<(), TestCaseError> {
        for function in module.functions() {
            let slots = Slots::new(function)?;
            let structure = Structure::new(&slots);
            for (input, expected) in
                (0..).zip(&self.expected).filter(|_| module.functions().len() == 1)
            {
                let mut target =
                    Target::new(Machine(World::with_seed(input)), &slots, &[], 1 << 20);
                let ending = match input % 2 {
                    0 => target.follow_steps(&structure),
                    _ => target.follow_edges(),
                };
                let found = ending.map(|it| observe(it, target.semantics));
                prop_assert_eq!(found.as_ref(), Some(expected), "out of SSA\n{}", function);
            }
        }
        Ok(())
    }
}

/// How a run ends, and what it has printed.
type Run = (Outcome<i64>, Vec<i64>);

fn expect(program: &[Stmt], input: i64) -> Run {
    let (result, mut printed) = evaluate(program, input);
    let Some(position) = printed.iter().position(|&it| it == FORBIDDEN) else {
        let outcome = result.map_or_else(Outcome::Threw, |it| Outcome::Returned(vec![it]));
        return (outcome, printed);
    };
    printed.truncate(position);
    let (function, exit, values) = (String::new(), 1, vec![Some(FORBIDDEN); 2]);
    (Outcome::Exited { function, exit, values }, printed)
}

/// The syntax gives closures no names.
fn observe(mut outcome: Outcome<i64>, machine: Machine) -> Run {
    if let Outcome::Exited { function, .. } = &mut outcome {
        function.clear();
    }
    (outcome, machine.0.printed)
}
