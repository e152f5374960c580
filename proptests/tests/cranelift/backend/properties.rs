//! Native code from the back-end does what the interpreter does.

use sealant::cranelift::Exceptions;

use super::dialect::{EXIT, interpret};
use super::lowering;
use super::programs::{self, Debugging};
use crate::machine::{Jit, STALE};
use crate::seeds;

/// Gives how often the programs have unwound.
fn compare_random_programs(exceptions: Exceptions) -> usize {
    let (mut moves, mut unwinds, mut exits, mut addresses) = (0, 0, 0, 0);
    for seed in seeds(60) {
        let module = programs::module(seed, Debugging::None);
        let mut jit = Jit::new(seed % 2 == 0);
        let root = lowering::compile(&mut jit, &module, exceptions).pop().unwrap().id;
        let run = jit.run(root);
        assert_eq!(run.log, interpret(&module).log, "seed {seed}:\n{module}");
        moves += run.moves;
        unwinds += run.unwinds;
        exits += run.log.iter().filter(|entry| entry[0] == EXIT).count();
        addresses += run.log.iter().filter(|entry| entry[1] == STALE).count();
    }
    let counts = [moves, exits, addresses];
    assert!(counts.iter().all(|&count| count >= 5), "{counts:?}");
    unwinds
}

#[test]
fn random_programs_that_unwind_print_what_the_interpreter_prints() {
    assert!(compare_random_programs(Exceptions::Unwind) >= 20);
}

#[test]
fn random_programs_that_return_a_status_print_what_the_interpreter_prints() {
    assert_eq!(compare_random_programs(Exceptions::Status), 0);
}
