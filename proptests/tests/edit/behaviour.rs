//! Repair, the passes and the edits that only reshape a function keep what it does.

use std::collections::HashMap;

use proptest::prelude::*;
use sealant::basic::{Basic, Op, Type};
use sealant::edit::At;
use sealant::{Error, Function, Inst, Kind, Value, passes};
use sealant_proptests::{assert_behaves, config, lower, programs};

use crate::random::{self, Dice};
use crate::{Editor, oracle};

/// Clones some blocks, and sends some edges to the other version of their targets.
fn duplicate(editor: &mut Editor, dice: &mut Dice) -> Result<(), Error> {
    let count = 1 + dice.below(4);
    let blocks = Vec::from_iter((0..count).flat_map(|_| dice.pick(editor.blocks().skip(1))));
    editor.transaction(|editor| {
        let copies = editor.clone_blocks(&blocks)?;
        for &block in &blocks {
            for (from, to) in [(copies.block(block), block), (block, copies.block(block))] {
                for edge in Vec::from_iter(editor.incoming(from).filter(|_| dice.below(2) == 0)) {
                    let args = editor.args(edge).to_vec();
                    editor.redirect_edge(edge, to.with(&args))?;
                }
            }
        }
        editor.repair_copies(&copies)
    })
}

fn reshape(editor: &mut Editor, dice: &mut Dice) -> Result<(), Error> {
    let inst = dice.inst(editor);
    match (dice.below(6), dice.edge(editor), editor.kind(inst)) {
        (0, Some(edge), _) => editor.split_edge(edge).map(drop),
        (1, Some(edge), _) => {
            let _not_mergeable = editor.merge_blocks(edge);
            Ok(())
        }
        (2, _, Kind::Op(_)) if editor.is_terminator(inst) => editor.remove_handlers(inst).map(drop),
        (2, _, Kind::Op(_)) => editor.enable_handlers(inst).map(drop),
        (3, ..) => editor.split_block(At::Before(inst)).map(drop),
        _ => duplicate(editor, dice),
    }
}

/// Gives each block but the entry a phi, into which nothing flows but `value`.
fn spread(editor: &mut Editor, value: Value) -> Result<(), Error> {
    let mut phis = HashMap::from([(editor.entry(), value)]);
    for block in Vec::from_iter(editor.blocks().skip(1)) {
        phis.insert(block, editor.add_param(block, "", Type::Int, |_, _| value)?);
    }
    for edge in Vec::from_iter(editor.blocks().flat_map(|it| editor.incoming(it))) {
        let place = sealant::Use::Argument(edge, editor.args(edge).len() - 1);
        editor.set_use(place, phis[&editor.source(edge)])?;
    }
    Ok(())
}

/// Walks a random path, on which each of `prints` must get the last of `writes` that was passed.
fn walk(function: &Function<Basic>, writes: &[Value], prints: &[Inst], dice: &mut Dice) {
    let (mut block, mut last, mut phis) = (function.entry(), None, HashMap::new());
    let held = |phis: &HashMap<Value, Value>, value| phis.get(&value).copied().unwrap_or(value);
    for _ in 0..40 {
        for inst in function.insts(block) {
            if prints.contains(&inst) {
                assert_eq!(Some(held(&phis, function.operands(inst)[0])), last, "{function}");
            }
            last = function.results(inst).find(|it| writes.contains(it)).or(last);
        }
        let Some(&edge) = dice.pick(function.outgoing(block)) else {
            return;
        };
        block = function.target(edge);
        let args = Vec::from_iter(function.args(edge).iter().map(|&it| held(&phis, it)));
        phis.extend(function.params(block).iter().copied().zip(args));
    }
}

sealant_proptests::proptest_with_budgets! {
    #![proptest_config(config(200))]

    #[test]
    fn reshaping_and_passes_keep_behaviour(program in programs(14), seeds in random::seeds(12)) {
        let mut function = lower(&program, seeds[0]);
        let mut editor = Editor::new(&mut function).unwrap();
        for &seed in &seeds {
            reshape(&mut editor, &mut Dice::new(seed)).unwrap();
        }
        assert_behaves(&program, &editor);
        let mut passes = vec![
            passes::remove_unreachable_blocks,
            passes::remove_redundant_phis,
            passes::remove_dead_instructions,
            passes::split_critical_edges,
        ];
        passes.rotate_left(seeds.len() % 4);
        for pass in passes {
            pass(&mut editor).unwrap();
            assert_behaves(&program, &editor);
            prop_assert_eq!(pass(&mut editor).unwrap(), 0);
        }
    }

    #[test]
    fn passes_accept_any_valid_function(length in 1..12_usize, seeds in random::seeds(60)) {
        let mut function = random::function(length, &seeds);
        let (mut editor, before) = (Editor::new(&mut function).unwrap(), seeds.len() % 2 == 0);
        if before {
            passes::remove_unreachable_blocks(&mut editor).unwrap();
        }
        passes::split_critical_edges(&mut editor).unwrap();
        passes::remove_redundant_phis(&mut editor).unwrap();
        passes::remove_dead_instructions(&mut editor).unwrap();
        passes::remove_unreachable_blocks(&mut editor).unwrap();
        editor.verify().unwrap();
        let mut kept = oracle::reachable(&editor);
        for merge in Vec::from_iter(kept.iter().flat_map(|&it| editor.merge(it))) {
            kept.extend([merge.block].into_iter().chain(merge.continue_target));
        }
        prop_assert_eq!(kept, editor.blocks().collect());
    }

    #[test]
    fn redundant_and_dead_cycles_of_phis_go(program in programs(14), seed: u64) {
        for pass in [passes::remove_redundant_phis, passes::remove_dead_instructions] {
            let mut function = lower(&program, seed);
            let minimal = function.phi_count();
            let mut editor = Editor::new(&mut function).unwrap();
            let value = editor.insert_op(At::Start(editor.entry()), Op::Int(0), []).unwrap();
            spread(&mut editor, value).unwrap();
            pass(&mut editor).unwrap();
            prop_assert!(editor.phi_count() <= minimal);
            assert_behaves(&program, &editor);
        }
    }

    #[test]
    fn repair_gives_each_use_the_last_definition(length in 1..12_usize, seeds in random::seeds(50)) {
        let (mut function, dice) = (random::chain(length), &mut Dice::new(seeds[0]));
        let mut editor = Editor::new(&mut function).unwrap();
        for &seed in &seeds {
            let _rejected = random::edit(&mut editor, &mut Dice::new(seed));
        }
        let first = editor.insert_op(At::Start(editor.entry()), Op::Int(0), []).unwrap();
        let (mut writes, mut others, mut prints) = (vec![first], Vec::new(), Vec::new());
        for _ in 0..dice.pick([1, 2, 3, 30]).unwrap() {
            let block = dice.block(&editor);
            writes.push(editor.insert_op(At::End(block), Op::Int(1), []).unwrap());
            others.push((block, *writes.last().unwrap()));
        }
        for _ in 0..6 {
            prints.extend(editor.insert(At::Before(dice.inst(&editor)), Op::Print, [first]));
        }
        passes::remove_redundant_phis(&mut editor).unwrap();
        editor.repair(first, others).unwrap();
        (0..10).for_each(|_| walk(&editor, &writes, &prints, dice));
        editor.verify().unwrap();
        prop_assert_eq!(passes::remove_redundant_phis(&mut editor).unwrap(), 0);
    }
}
