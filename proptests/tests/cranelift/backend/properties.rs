//! Native code from the back-end does what the interpreter does.

use super::dialect::{EXIT, interpret};
use super::{lowering, programs};
use crate::{machine::Jit, seeds};

#[test]
fn random_programs_print_what_the_interpreter_prints() {
    let (mut moves, mut unwinds, mut exits) = (0, 0, 0);
    for seed in seeds(100) {
        let module = programs::module(seed);
        let mut jit = Jit::new(seed % 2 == 0);
        let root = lowering::compile(&mut jit, &module);
        let run = jit.run(root);
        assert_eq!(run.log, interpret(&module), "seed {seed}:\n{module}");
        moves += run.moves;
        unwinds += run.unwinds;
        exits += run.log.iter().filter(|entry| entry[0] == EXIT).count();
    }
    let counts = [moves, unwinds, exits];
    assert!(counts.iter().all(|&count| count >= 5), "{counts:?}");
}
