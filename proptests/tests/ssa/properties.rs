//! Random programs on random graphs, built on the fly and converted in one call.

use proptest::prelude::*;
use sealant::dominators::Graph;
use sealant::entity::EntityRef;
use sealant::ssa::{Convert, Error, ErrorKind, Ssa};
use sealant_proptests::{
    Order, Program, Rng, Step, config, minimal_phi_count, programs, undefined_reads,
};

use crate::host::{Id, Ir};

fn build(ssa: &mut Ssa<Id, Id, Id>, ir: &mut Ir, order: &Order) -> Result<(), Error<Id, Id>> {
    order.budgets.set();
    for &step in &order.steps {
        match step {
            // `Ssa` has no current block to switch.
            Step::Begin(_) => {}
            Step::Seal(block) => ssa.seal(ir, Id::new(block))?,
            Step::SealAfter(block, count) => ssa.seal_after(ir, Id::new(block), count)?,
            Step::Fill(block, position) => {
                let (place, block) = ((block, position), Id::new(block));
                let (mut operands, mut writes) = (Vec::new(), Vec::new());
                for variable in Vec::from_iter(ir.reads(place)) {
                    operands.push(ssa.read(ir, block, variable)?);
                }
                ir.rename(place, &operands, &mut writes);
                for (variable, value) in writes {
                    ssa.write(block, variable, value)?;
                }
                if ir.insts(block).last() == Some(place) {
                    for target in Vec::from_iter(ir.successors(block)) {
                        ssa.add_edge(ir, block, target)?;
                    }
                }
            }
        }
    }
    ssa.finish(ir)
}

fn shuffled(program: &Program, rng: &mut Rng) -> Ir {
    let mut ir = Ir::new(program);
    (1..ir.order.len()).for_each(|last| ir.order.swap(last, rng.below(last + 1)));
    ir
}

fn assert_right_and_minimal(ir: &Ir, program: &Program, rng: &mut Rng) {
    (0..3).for_each(|_| ir.assert_operands_match_variables(rng));
    assert_eq!(ir.phi_count(), minimal_phi_count(program));
}

proptest! {
    #![proptest_config(config(1000))]

    #[test]
    fn any_order_of_filling_and_sealing_gives_minimal_ssa(program in programs(30), seed: u64) {
        let mut ir = Ir::new(&program);
        build(&mut ir.lenient_ssa(), &mut ir, &Order::random(&program, seed))?;
        assert_right_and_minimal(&ir, &program, &mut Rng::new(seed));
    }

    #[test]
    fn converting_blocks_in_any_order_gives_minimal_ssa(program in programs(30), seed: u64) {
        let rng = &mut Rng::new(seed);
        let mut ir = shuffled(&program, rng);
        ir.lenient_ssa().convert(&mut ir)?;
        assert_right_and_minimal(&ir, &program, rng);
    }

    #[test]
    fn converting_reports_every_undefined_read(program in programs(16), seed: u64) {
        let result = Ssa::new(Id(0)).convert(&mut shuffled(&program, &mut Rng::new(seed)));
        let reads = match result.map_err(|error| error.kind) {
            Ok(()) => Vec::new(),
            Err(ErrorKind::UndefinedReads(reads)) => reads,
            Err(_) => panic!("a misuse was reported"),
        };
        let mut found: Vec<_> = reads.iter().map(|it| (it.block.index(), it.variable.index())).collect();
        let mut expected: Vec<_> = undefined_reads(&program).iter().map(|it| (it.0, it.2)).collect();
        found.sort_unstable();
        expected.sort_unstable();
        prop_assert_eq!(found, expected);
    }
}
