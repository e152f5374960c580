//! Every pass accepts every module that verifies, and keeps its behaviour.
//!
//! The modules use all the builder's features together. Between the passes they are edited and sent
//! through text, which gives them shapes that no builder makes.

use proptest::prelude::*;
use sealant::edit::{At, Editor};
use sealant::internals::Budgets;
use sealant::{Block, Builder, Error, Function, Module, passes, text, transform};
use sealant_proptests::all_features::{INT, Sample, Sets};
use sealant_proptests::{Rng, config, random_budgets};

/// A step on a whole module, with a builder that earlier steps have used.
type Step = fn(&mut Builder<Sets>, &mut Module<Sets>, &mut Rng) -> Result<(), Error>;

const STEPS: [(&str, Step); 11] = [
    ("inline", |b, module, rng| {
        let budget = rng.pick(&[20, 200, 2000]);
        transform::inline(b, module, budget, |_| !rng.one_in(4)).map(drop)
    }),
    ("simplify", |b, module, _| each(module, |it| transform::simplify(b, it))),
    ("promote_slots", |b, module, _| each(module, |it| transform::promote_slots(b, it))),
    ("resolve_throws", |_, module, _| edit_each(module, passes::resolve_throws)),
    ("unreachable blocks", |_, module, _| edit_each(module, passes::remove_unreachable_blocks)),
    ("redundant phis", |_, module, _| edit_each(module, passes::remove_redundant_phis)),
    ("dead instructions", |_, module, _| edit_each(module, passes::remove_dead_instructions)),
    ("critical edges", |_, module, _| edit_each(module, passes::split_critical_edges)),
    ("text", |_, module, _| {
        *module = text::parse(*module.dialect(), &module.to_string()).unwrap();
        Ok(())
    }),
    ("edits", |_, module, rng| {
        edit_each(module, |editor| {
            // An edit that is rejected changes nothing.
            (0..8).for_each(|_| _ = disguise(editor, rng));
            Ok(0)
        })
    }),
    ("settings", |b, _, rng| {
        b.set_folding(rng.one_in(2));
        b.set_merges(rng.one_in(2));
        rng.one_in(2).then(|| b.enable_inference());
        Ok(())
    }),
];

fn each<T>(
    module: &mut Module<Sets>,
    mut pass: impl FnMut(&mut Function<Sets>) -> Result<T, Error>,
) -> Result<(), Error> {
    module.functions_mut().into_iter().try_for_each(|it| pass(it).map(drop))
}

fn edit_each(
    module: &mut Module<Sets>,
    mut pass: impl FnMut(&mut Editor<'_, Sets>) -> Result<usize, Error>,
) -> Result<(), Error> {
    each(module, |it| pass(&mut Editor::new(it)?))
}

/// Tries one edit that changes the function's shape, but not what it does.
fn disguise(editor: &mut Editor<'_, Sets>, rng: &mut Rng) -> Result<(), Error> {
    let block = rng.pick(&Vec::from_iter(editor.blocks()));
    let inst = rng.pick(&Vec::from_iter(editor.insts(block)));
    match (rng.below(6), editor.outgoing(block)) {
        (0, edges @ [_, ..]) => editor.split_edge(rng.pick(edges)).map(drop),
        (1, &[edge]) => editor.merge_blocks(edge),
        (2, _) => enter_from_dead_code(editor, block),
        (3, _) => copy_for_one_edge(editor, block),
        (4, _) => match editor.params(block) {
            [.., phi] if editor.ty(*phi) | INT == INT => editor.set_type(*phi, INT),
            _ => Ok(()),
        },
        _ => editor.split_block(At::Before(inst)).map(drop),
    }
}

fn enter_from_dead_code(editor: &mut Editor<'_, Sets>, block: Block) -> Result<(), Error> {
    editor.transaction(|editor| {
        // Unreachable code needs no dominance, so it may pass the phis to themselves.
        let (dead, args) = (editor.add_block("dead"), editor.params(block).to_vec());
        editor.set_jump(dead, block.with(&args))
    })
}

fn copy_for_one_edge(editor: &mut Editor<'_, Sets>, block: Block) -> Result<(), Error> {
    let Some(edge) = editor.incoming(block).next() else {
        return Ok(());
    };
    editor.transaction(|editor| {
        let (copies, args) = (editor.clone_blocks([block])?, editor.args(edge).to_vec());
        editor.redirect_edge(edge, copies.block(block).with(&args))?;
        editor.repair_copies(&copies)
    })
}

proptest! {
    #![proptest_config(config(100))]

    #[test]
    fn every_pass_accepts_every_module_and_keeps_its_behaviour(seed: u64) {
        let mut rng = Rng::new(seed);
        // Coarse budgets may make a pass do less, but never change what a program does.
        if rng.one_in(8) { Budgets::Coarse } else { random_budgets(&mut rng) }.set();
        let sample = Sample::random(seed);
        let mut module = if rng.one_in(2) { sample.lower() } else { sample.lower_tracked() }?;
        let (mut b, mut history) = (Builder::new(*module.dialect(), ""), String::new());
        for _ in 0..10 {
            let (name, step) = rng.pick(&STEPS);
            history = format!("{history}{name}; ");
            let before = module.clone();
            let outcome = step(&mut b, &mut module, &mut rng);
            prop_assert!(outcome.is_ok(), "{}{:?}\n{}", history, outcome, before);
            let verdict = module.verify();
            prop_assert!(verdict.is_ok(), "{}{:?}\n{}", history, verdict, before);
            sample.check(&module, &history)?;
        }
    }
}
