//! The passes, and the edits that only reshape a function, keep structured code structured.

use proptest::prelude::*;
use proptest::sample::select;
use sealant::basic::{Basic, Type};
use sealant::edit::At;
use sealant::{Block, Builder, Edge, Error, Function, Kind, passes, text};
use sealant_proptests::Rng;

use crate::graph::Graph;
use crate::helpers::Writer;
use crate::{CASES, cases};

type Editor<'f> = sealant::edit::Editor<'f, Basic>;
type Pass = fn(&mut Editor) -> Result<usize, Error>;

pub const PASSES: [Pass; 5] = [
    |editor| passes::split_critical_edges(editor),
    |editor| passes::remove_unreachable_blocks(editor),
    |editor| passes::remove_redundant_phis(editor),
    |editor| passes::remove_dead_instructions(editor),
    |editor| passes::resolve_throws(editor),
];

fn function_of(graph: &Graph) -> Function<Basic> {
    text::parse(Basic, &graph.to_string()).unwrap().functions()[0].clone()
}

fn is_branch(function: &Function<Basic>, block: Block) -> bool {
    let end = function.terminator(block).unwrap();
    matches!(function.kind(end), Kind::Branch)
}

pub fn branches_with_equal_targets(function: &Function<Basic>) -> usize {
    let branches = function.blocks().filter(|&it| is_branch(function, it));
    let has_equal = |&it: &Block| function.successors(it).next() == function.successors(it).nth(1);
    branches.filter(has_equal).count()
}

fn critical_edges(function: &Function<Basic>) -> Vec<Edge> {
    let forks = function.blocks().map(|it| function.outgoing(it));
    let edges = forks.filter(|it| it.len() > 1).flatten().copied();
    Vec::from_iter(edges.filter(|&it| function.incoming(function.target(it)).count() > 1))
}

/// Splits or merges a block, or deletes an edge if what remains is still structured.
fn reshape(editor: &mut Editor, rng: &mut Rng) {
    let blocks = Vec::from_iter(editor.blocks());
    let block = blocks[rng.below(blocks.len())];
    match (rng.below(3), editor.outgoing(block)) {
        (0, &[jump]) => drop(editor.merge_blocks(jump)),
        (1, &[first, second]) => {
            let checkpoint = editor.checkpoint();
            let _refused = editor.delete_edge([first, second][rng.below(2)]);
            if editor.verify_structured().is_err() {
                editor.rollback(checkpoint).unwrap();
            }
        }
        _ => drop(editor.split_block(At::End(block)).unwrap()),
    }
}

fn assert_stays_structured(mut function: Function<Basic>, seed: u64) {
    let (mut editor, mut rng) = (Editor::new(&mut function).unwrap(), Rng::new(seed));
    for _ in 0..10 {
        let (before, equal) = (editor.to_string(), branches_with_equal_targets(&editor));
        // Without any merge, nothing says that a branch's equal targets should stay equal.
        if equal > 0 && editor.blocks().all(|it| editor.merge(it).is_none()) {
            return;
        }
        match PASSES.get(rng.below(2 * PASSES.len())) {
            Some(pass) => {
                pass(&mut editor).unwrap();
                assert_eq!(pass(&mut editor).unwrap(), 0, "{before}\n{}", *editor);
            }
            None => reshape(&mut editor, &mut rng),
        }
        let verdict = editor.verify().and_then(|()| editor.verify_structured());
        assert!(verdict.is_ok(), "{verdict:?}\n{before}\n{}", *editor);
        assert!(branches_with_equal_targets(&editor) <= equal);
    }
}

pub fn valid_graphs() -> Vec<Graph> {
    let valid = cases(CASES).into_iter().filter(|case| case.valid);
    valid.map(|case| Graph(case.blocks)).collect()
}

proptest! {
    #![proptest_config(sealant_proptests::config(400))]

    #[test]
    fn what_the_helpers_build_stays_structured(seed: u64, depth in 1..4_usize) {
        assert_stays_structured(Writer::function(seed, depth), seed);
    }

    #[test]
    fn what_spirv_val_accepts_stays_structured(graph in select(valid_graphs()), seed: u64) {
        assert_stays_structured(function_of(&graph), seed);
    }

    #[test]
    fn only_latches_and_cases_keep_critical_edges(seed: u64, depth in 1..4_usize) {
        let mut function = Writer::function(seed, depth);
        let mut editor = Editor::new(&mut function).unwrap();
        passes::split_critical_edges(&mut editor).unwrap();
        for edge in critical_edges(&editor) {
            let (block, tree) = (editor.source(edge), editor.dominators());
            let is_latch = editor.successors(block).any(|it| tree.dominates(it, block));
            prop_assert!(is_latch || !is_branch(&editor, block), "{}", *editor);
        }
        for block in Vec::from_iter(editor.blocks()) {
            editor.set_merge(block, None).unwrap();
        }
        passes::split_critical_edges(&mut editor).unwrap();
        prop_assert_eq!(critical_edges(&editor), []);
    }
}

#[test]
fn a_do_while_keeps_its_back_edge() {
    let mut b = Builder::new(Basic, "f");
    let again = b.param("again", Type::Bool);
    let the_loop = b.begin_loop();
    b.begin_update(&the_loop);
    b.end_do_while(the_loop, again);
    b.ret([]);
    let mut function = b.finish().unwrap();
    let mut editor = Editor::new(&mut function).unwrap();
    assert_eq!(passes::split_critical_edges(&mut editor).unwrap(), 0);
    editor.verify_structured().unwrap();
}

#[test]
fn a_latch_behind_an_endless_loop_stays() {
    let graph = Graph::from_shorthand("→1; →2,5 m5 c2; →3; →3 m4 c3; →1; ret; →5");
    let mut function = function_of(&graph);
    let mut editor = Editor::new(&mut function).unwrap();
    assert_eq!(passes::remove_unreachable_blocks(&mut editor).unwrap(), 1);
    editor.verify_structured().unwrap();
}
