//! Locations in random programs with any graph, after building, edits and passes.

use std::collections::{BTreeSet, HashMap};

use proptest::prelude::*;
use sealant::basic::{Basic, Type};
use sealant::edit::{At, Editor};
use sealant::internals::Budgets;
use sealant::{Builder, Error, Function, Kind, passes, transform};
use sealant_proptests::{Program, Rng, Statement, config, programs};

use crate::probes::{self, assert_true, lower, statement, with_landmarks};
use crate::{insts, parse, slots};

/// For each statement and exit, the variables whose values a later instruction may still use.
fn still_to_be_read(program: &Program) -> HashMap<(u32, u32), BTreeSet<usize>> {
    let mut needed = HashMap::<_, BTreeSet<usize>>::new();
    loop {
        let before = needed.clone();
        for (index, block) in program.blocks.iter().enumerate().rev() {
            let tops = block.exit.targets().iter().map(|&it| (it as u32, 0));
            let mut live =
                BTreeSet::from_iter(tops.flat_map(|it| needed.get(&it)).flatten().copied());
            live.extend(block.exit.read());
            needed.insert((index as u32, block.statements.len() as u32), live.clone());
            for (position, &statement) in block.statements.iter().enumerate().rev() {
                let is_needed = statement.written().is_some_and(|it| live.remove(&it));
                if is_needed || matches!(statement, Statement::Mix(..) | Statement::Print(_)) {
                    live.extend(statement.reads());
                }
                needed.insert((index as u32, position as u32), live.clone());
            }
        }
        if needed == before {
            return needed;
        }
    }
}

#[track_caller]
fn assert_all_needed_are_located(program: &Program, function: &Function<Basic>) {
    let (needed, locations) = (still_to_be_read(program), function.locations());
    for inst in insts(function) {
        if let Some(span) = statement(function, inst) {
            let located = BTreeSet::from_iter(locations.at(inst).map(|it| it.0.as_u32() as usize));
            let needed = &needed[&(span.start, span.end)];
            assert!(located.is_superset(needed), "{needed:?} at {span:?} in\n{function}");
        }
    }
}

/// Clones some blocks, and sends some edges to the other version of their targets.
fn duplicate(editor: &mut Editor<Basic>, rng: &mut Rng) -> Result<(), Error> {
    let blocks = Vec::from_iter(editor.blocks().skip(1).filter(|_| rng.one_in(4)));
    editor.transaction(|editor| {
        let copies = editor.clone_blocks(&blocks)?;
        for &block in &blocks {
            for (from, to) in [(copies.block(block), block), (block, copies.block(block))] {
                for edge in Vec::from_iter(editor.incoming(from).filter(|_| rng.one_in(2))) {
                    let args = editor.args(edge).to_vec();
                    editor.redirect_edge(edge, to.with(&args))?;
                }
            }
        }
        editor.repair_copies(&copies)
    })
}

/// Leads each edge past its target, if that has nothing but a jump.
fn bypass(editor: &mut Editor<Basic>) -> Result<(), Error> {
    for edge in Vec::from_iter(editor.blocks().flat_map(|it| editor.incoming(it))) {
        let block = editor.target(edge);
        if let (1, [], &[onward]) =
            (editor.insts(block).count(), editor.params(block), editor.outgoing(block))
            && matches!(editor.kind(editor.terminator(block).unwrap()), Kind::Jump)
        {
            let (target, args) = (editor.target(onward), editor.args(onward).to_vec());
            let _may_be_unreachable = editor.redirect_edge(edge, target.with(&args));
        }
    }
    Ok(())
}

fn edit(editor: &mut Editor<Basic>, rng: &mut Rng) -> Result<(), Error> {
    let inst = rng.pick(&insts(editor));
    let edge = editor.outgoing(editor.inst_block(inst)).last().copied();
    match (rng.below(13), edge, editor.kind(inst)) {
        (0, Some(edge), _) => editor.split_edge(edge).map(drop),
        (1 | 2, Some(edge), _) => editor.merge_blocks(edge).or(Ok(())),
        (3 | 4, _, Kind::Op(_)) if editor.is_terminator(inst) => {
            editor.remove_handlers(inst).map(drop)
        }
        // The jump that follows a constant would keep the constant's span.
        (3 | 4, _, Kind::Op(_)) if statement(editor, inst).is_some() => {
            editor.enable_handlers(inst).map(drop)
        }
        (5, ..) if statement(editor, inst).is_some() => {
            editor.split_block(At::Before(inst)).map(drop)
        }
        (6, ..) => passes::remove_dead_instructions(editor).map(drop),
        (7, ..) => passes::remove_redundant_phis(editor).map(drop),
        (8, ..) => passes::remove_unreachable_blocks(editor).map(drop),
        (9, ..) => passes::split_critical_edges(editor).map(drop),
        (10, ..) => bypass(editor),
        _ => duplicate(editor, rng),
    }
}

fn change(function: &mut Function<Basic>, seed: u64) {
    let mut rng = Rng::new(seed);
    let mut b = Builder::new(Basic, "");
    match rng.below(8) {
        0 => return transform::simplify(&mut b, function).unwrap(),
        1 => _ = b.rebuild(&*function, |_, _| {}),
        2 => {
            b.returns([Type::Int]);
            let results = b.copy(&*function, [], |_, _| {}).results;
            b.ret(results);
        }
        _ => return edit(&mut Editor::new(function).unwrap(), &mut rng).unwrap(),
    }
    *function = b.finish().unwrap();
}

#[track_caller]
fn assert_holds(program: &Program, function: &Function<Basic>) {
    assert_true(program, function, &probes::claims(function));
    assert_true(program, function, &slots::claims(function));
}

proptest! {
    #![proptest_config(config(64))]

    #[test]
    fn summaries_of_loops_find_nothing_that_sweeps_do_not(program in programs(14), seed: u64) {
        let function = lower(&program, seed, true);
        let [exact, summarized] = [Budgets::Usual, Budgets::Coarse].map(|budgets| {
            budgets.set();
            function.locations()
        });
        for inst in insts(&function) {
            for (var, value) in summarized.at(inst) {
                prop_assert_eq!(exact.value(var, inst), Some(value), "{}", function);
            }
        }
    }

    #[test]
    fn building_locates_what_is_still_to_be_read(program in programs(14), seed: u64) {
        Budgets::Usual.set();
        let program = with_landmarks(program);
        let function = lower(&program, seed, true);
        assert_holds(&program, &function);
        assert_all_needed_are_located(&program, &function);

        let mut b = Builder::new(Basic, "");
        b.rebuild(&function, |_, _| {});
        assert_all_needed_are_located(&program, &b.finish().unwrap());

        prop_assert!(!probes::claims(&function).is_empty());
        let parsed = parse(&function.to_string());
        prop_assert_eq!(parsed.to_string(), function.to_string());
        prop_assert_eq!(probes::claims(&parsed), probes::claims(&function));
    }

    #[test]
    fn locations_stay_true_and_change_no_code(program in programs(10), seeds: [u64; 6]) {
        let program = with_landmarks(program);
        let [mut plain, mut tracked] = [false, true].map(|it| lower(&program, seeds[0], it));
        for seed in seeds {
            prop_assert_eq!(format!("{plain:#}"), format!("{tracked:#}"));
            change(&mut plain, seed);
            change(&mut tracked, seed);
            assert_holds(&program, &tracked);
        }
        prop_assert_eq!(format!("{plain:#}"), format!("{tracked:#}"));
        prop_assert_eq!(parse(&tracked.to_string()).to_string(), tracked.to_string());
    }

    #[test]
    fn repair_loses_no_needed_variable(program in programs(12), seed: u64) {
        Budgets::Usual.set();
        let mut function = lower(&program, seed, true);
        duplicate(&mut Editor::new(&mut function).unwrap(), &mut Rng::new(seed)).unwrap();
        assert_all_needed_are_located(&program, &function);
    }

    #[test]
    fn a_rollback_restores_the_marks(program in programs(10), seeds: [u64; 6]) {
        let mut function = lower(&program, seeds[0], true);
        let (before, mut expected) = (function.to_string(), function.clone());
        let mut editor = Editor::new(&mut function).unwrap();
        let checkpoint = editor.checkpoint();
        for seed in seeds {
            edit(&mut editor, &mut Rng::new(seed)).unwrap();
        }
        editor.rollback(checkpoint).unwrap();
        prop_assert_eq!(editor.to_string(), before);

        // The editor's own tables are as good as new too.
        let mut fresh = Editor::new(&mut expected).unwrap();
        for editor in [&mut editor, &mut fresh] {
            duplicate(editor, &mut Rng::new(seeds[0])).unwrap();
        }
        prop_assert_eq!(probes::claims(&editor), probes::claims(&fresh));
    }
}
