//! Conditions as control flow, open switches, conditionals without a type, and merges turned off.

mod cases;
mod evaluate;
mod lower;
mod syntax;

use proptest::prelude::*;
use sealant::basic::{Datum, Machine};
use sealant::edit::Editor;
use sealant::interpret::Interpreter;
use sealant::{ErrorKind, passes};

use lower::{Options, lower};
use syntax::program;

const PLAIN: Options = Options { merges: true, folding: false, checks: true, is_reckless: false };

proptest! {
    #![proptest_config(sealant_proptests::config(500))]

    #[test]
    fn programs_do_what_their_trees_say(seed: u64, merges: bool, folding: bool) {
        let program = program(seed);
        let function = lower(&program, Options { merges, folding, ..PLAIN }).unwrap();
        function.verify().unwrap();
        for inputs in [[0, 1, 2], [3, 4, 6], [7, 5, 9], [8, 2, 1]] {
            let mut interpreter = Interpreter::new(Machine::default());
            interpreter.run(&function, &inputs.map(Datum::Int)).unwrap();
            let expected = evaluate::evaluate(&program, inputs);
            prop_assert_eq!(&interpreter.semantics.output, &expected, "{:?}\n{}", program, function);
        }
    }

    #[test]
    fn without_merges_no_block_or_phi_is_spare(seed: u64, folding: bool) {
        let mut function = lower(&program(seed), Options { merges: false, folding, ..PLAIN }).unwrap();
        prop_assert!(function.blocks().all(|it| function.merge(it).is_none()));
        prop_assert_eq!(function.blocks().count(), function.reverse_postorder().len());
        let removed = passes::remove_redundant_phis(&mut Editor::new(&mut function).unwrap());
        prop_assert_eq!(removed.unwrap(), 0);
    }

    #[test]
    fn a_back_edge_is_rejected_exactly_if_it_breaks_a_use(seed: u64, merges: bool) {
        let (program, options) = (program(seed), Options { merges, is_reckless: true, ..PLAIN });
        let unchecked = lower(&program, Options { checks: false, ..options }).unwrap();
        let expected = unchecked.verify().is_err().then_some(ErrorKind::Dominance);
        prop_assert_eq!(lower(&program, options).err().map(|it| it.kind()), expected, "{}", unchecked);
    }
}
