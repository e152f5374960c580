//! Random programs on random graphs, filled and sealed in random orders.

use proptest::prelude::*;
use sealant::basic::{Basic, Op};
use sealant::{Builder, Unwritten};
use sealant_proptests::*;

fn own_index(index: i64) -> Unwritten<Op> {
    Unwritten::Default(Op::Int(index))
}

proptest! {
    #![proptest_config(config(3000))]

    #[test]
    fn ssa_runs_as_the_program_does_with_minimal_phis(program in programs(24), seed: u64) {
        let function = lower(&program, seed);
        assert_behaves(&program, &function);
        prop_assert_eq!(function.phi_count(), minimal_phi_count(&program), "{}", function);
    }

    #[test]
    fn every_undefined_read_is_reported_with_a_path(program in programs(16), seed: u64) {
        let mut b = Builder::new(Basic, "f");
        let blocks = build(&mut b, &program, &Order::random(&program, seed), |_| Unwritten::Error);
        let error = b.finish().err();
        let mut found = Vec::new();
        for read in error.iter().flat_map(|error| error.undefined_reads()) {
            let (span, variable) = (read.span().unwrap(), read.name()[1..].parse().unwrap());
            found.push((span.start as usize, span.end as usize, variable));

            let path: Vec<usize> = read.path().iter().map(|it| blocks.iter().position(|b| b == it).unwrap()).collect();
            prop_assert_eq!((path[0], path[path.len() - 1]), (0, span.start as usize));
            for pair in path.windows(2) {
                let block = &program.blocks[pair[0]];
                prop_assert!(block.exit.targets().contains(&pair[1]));
                prop_assert!(block.statements.iter().all(|it| it.written() != Some(variable)));
            }
        }
        found.sort_unstable();
        prop_assert_eq!(found, undefined_reads(&program));
    }
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn deep_graphs_too(program in programs(150), seed: u64) {
        let function = lower(&program, seed);
        assert_behaves(&program, &function);
        prop_assert_eq!(function.phi_count(), minimal_phi_count(&program));
    }

    #[test]
    fn reuse_and_checks_change_nothing(programs in prop::collection::vec(programs(24), 4), seed: u64) {
        let mut reused = Builder::new(Basic, "");
        for (index, program) in programs.iter().enumerate() {
            reused.set_checks(index % 2 == 0);
            reused.restart("random");
            build(&mut reused, program, &Order::random(program, seed), own_index);
            let function = reused.finish().unwrap();
            prop_assert_eq!(function.to_string(), lower(program, seed).to_string());
            reused.recycle(function);
        }
    }
}
