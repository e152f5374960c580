//! Each analysis against its definition, on random graphs.

use std::collections::BTreeSet;

use proptest::prelude::*;
use sealant::analysis::{Loops, Origins};
use sealant::basic::{Basic, Op};
use sealant::edit::At;
use sealant::{Block, Function, Kind, Label, Value};
use sealant_proptests::config;

use crate::oracle::{Blocks, dominates, reachable, search, used_by};
use crate::random::{self, Dice};
use crate::{Editor, blocks, defined_in, parse};

/// A graph with many crossing edges, and then uses wherever they are valid.
fn tangle(length: usize, values_per_block: usize, seed: u64) -> Function<Basic> {
    let (mut function, mut dice) = (random::chain(length), Dice::new(seed));
    let mut editor = Editor::new(&mut function).unwrap();
    let (blocks, x) = (Vec::from_iter(editor.blocks()), editor.params(editor.entry())[0]);
    for _ in 0..dice.below(length + 1) {
        let at = dice.below(length);
        let target = blocks[1 + dice.below(length)];
        let next = if dice.below(12) == 0 { target } else { blocks[at + 1] };
        editor.set_switch(blocks[at], x, next, [(0, target)]).unwrap();
    }
    let mut values = Vec::new();
    for _ in 0..length * values_per_block {
        values.push(editor.insert_op(At::Start(dice.block(&editor)), Op::Int(0), []).unwrap());
    }
    for value in values {
        let _rejected = editor.insert(At::End(dice.block(&editor)), Op::Print, [value]);
    }
    function
}

fn functions() -> impl Strategy<Value = Function<Basic>> {
    prop_oneof![
        1 => (1..10_usize, random::seeds(60)).prop_map(|(length, it)| random::function(length, &it)),
        4 => (1..20_usize, any::<u64>()).prop_map(|(length, seed)| tangle(length, 2, seed)),
    ]
}

/// Checks the loops among `blocks`, which are the blocks of `parent` without its header.
fn check_loops(function: &Function<Basic>, loops: &Loops, blocks: &Blocks, parent: Option<Block>) {
    let after = |block| search(function, function.successors(block), |it| blocks.contains(&it));
    let (depth, mut done) = (parent.map_or(0, |it| loops.depth(it)), Blocks::new());
    for header in function.reverse_postorder() {
        if !blocks.contains(&header) || done.contains(&header) {
            continue;
        }
        let mut members: Blocks = after(header);
        members.retain(|&it| after(it).contains(&header));
        assert_eq!(members, loops.blocks(header).iter().copied().collect());
        assert!(function.blocks().all(|it| loops.contains(header, it) == members.contains(&it)));
        if members.is_empty() {
            assert_eq!((loops.innermost(header), loops.depth(header)), (parent, depth));
            continue;
        }
        assert_eq!((loops.parent(header), loops.depth(header)), (parent, depth + 1));
        assert_eq!((loops.blocks(header)[0], loops.innermost(header)), (header, Some(header)));
        let has_one_entry = members.iter().all(|&it| dominates(function, header, it));
        assert_eq!(loops.is_irreducible(header), !has_one_entry);
        done.extend(&members);
        members.remove(&header);
        check_loops(function, loops, &members, Some(header));
    }
}

fn check_liveness(function: &Function<Basic>) {
    let (liveness, reachable) = (function.liveness(), reachable(function));
    let homes = reachable
        .iter()
        .flat_map(|&it| defined_in(function, it).into_iter().map(move |value| (value, it)));
    let homes: std::collections::BTreeMap<Value, Block> = homes.collect();
    let mut live_in = BTreeSet::new();
    let mut pending: Vec<(Block, Value)> = Vec::new();
    for &block in &reachable {
        pending.extend(
            function.insts(block).flat_map(|it| used_by(function, it)).map(|it| (block, it)),
        );
    }
    while let Some((block, value)) = pending.pop() {
        let is_foreign = homes.get(&value).is_some_and(|&home| home != block);
        if is_foreign && reachable.contains(&block) && live_in.insert((block, value)) {
            pending.extend(function.predecessors(block).map(|it| (it, value)));
        }
    }
    for block in function.blocks() {
        let into = |block| -> BTreeSet<Value> {
            homes.keys().copied().filter(|&it| live_in.contains(&(block, it))).collect()
        };
        let successors = function.successors(block).filter(|_| reachable.contains(&block));
        let (into, out): (_, BTreeSet<Value>) = (into(block), successors.flat_map(into).collect());
        assert_eq!(into, liveness.live_in(block).collect());
        assert_eq!(out, liveness.live_out(block).collect());
        for value in homes.keys() {
            assert_eq!(liveness.is_live_in(*value, block), into.contains(value));
            assert_eq!(liveness.is_live_out(*value, block), out.contains(value));
        }
    }
}

fn is_exit(function: &Function<Basic>, block: Block) -> bool {
    let edges = function.outgoing(block);
    let is_throw = matches!(function.kind(function.terminator(block).unwrap()), Kind::Throw);
    edges.is_empty() || is_throw && edges.iter().all(|&it| function.label(it) != Label::CatchAll)
}

sealant_proptests::proptest_with_budgets! {
    #![proptest_config(config(200))]

    #[test]
    fn dominators_lie_on_every_path(function in functions()) {
        let (dominators, order) = (function.dominators(), function.reverse_postorder());
        prop_assert_eq!(Blocks::from_iter(order.clone()), reachable(&function));
        for a in function.blocks() {
            for b in function.blocks() {
                prop_assert_eq!(dominators.dominates(a, b), dominates(&function, a, b));
            }
        }
        let loops = function.loops();
        for (position, &block) in order.iter().enumerate() {
            for next in function.successors(block) {
                prop_assert_eq!(order[..=position].contains(&next), loops.contains(next, block));
            }
        }
    }

    #[test]
    fn post_dominators_lie_on_every_way_out(function in functions()) {
        let (tree, blocks) = (function.post_dominators(), reachable(&function));
        let after = |block| search(&function, [block], |_| true);
        let mut exits: Blocks = blocks.iter().copied().filter(|&it| is_exit(&function, it)).collect();
        // A loop with no way out leaves from its last block.
        for block in function.reverse_postorder().into_iter().rev() {
            let after_block = after(block);
            if after_block.is_disjoint(&exits) && after_block.iter().all(|&it| after(it).contains(&block)) {
                exits.insert(block);
            }
        }
        for &a in &blocks {
            for &b in &blocks {
                let expected = search(&function, [b], |it| it != a).is_disjoint(&exits);
                prop_assert_eq!(tree.post_dominates(a, b), expected);
            }
        }
    }

    #[test]
    fn loops_are_nested_components(function in functions()) {
        check_loops(&function, &function.loops(), &reachable(&function), None);
    }

    #[test]
    fn live_values_reach_a_use(function in functions()) {
        check_liveness(&function);
    }
}

#[test]
fn liveness_holds_for_sets_of_many_words() {
    (0..4).for_each(|seed| check_liveness(&tangle(20, 120, seed)));
}

#[test]
fn an_endless_loop_post_dominates_only_the_way_into_it() {
    let function = parse(
        "function @f(%flag.0: bool) {
        entry.0:
            branch %flag.0, before.1, exit.4
        before.1:
            jump head.2
        head.2:
            jump latch.3
        latch.3:
            jump head.2
        exit.4:
            return
        }",
    );
    let [entry, before, head, latch, exit] = blocks(&function);
    let parents =
        [entry, before, head, latch, exit].map(|it| function.post_dominators().parent(it));
    assert_eq!(parents, [None, Some(head), Some(latch), None, None]);
}

const TWO_INPUTS: &str = "function @f(%x.0: int, %y.1: int, %c.2: bool) -> int {
entry.0:
    branch %c.2, join.1(%x.0), join.1(%y.1)
join.1(%phi.3: int):
    return %phi.3
}";

#[test]
fn origins_see_an_input_through_a_block_that_is_added_later() {
    let mut function = parse(TWO_INPUTS);
    let mut origins = Origins::new(&function);
    let mut editor = Editor::new(&mut function).unwrap();
    let edge = editor.outgoing(editor.entry())[0];
    let phi = editor.params(editor.target(edge))[0];
    editor.split_edge(edge).unwrap();
    assert_eq!(origins.of(&editor, phi), phi);
}

#[test]
#[should_panic = "belongs to another function"]
fn origins_refuse_another_function() {
    let other = parse(TWO_INPUTS);
    Origins::new(&parse(TWO_INPUTS)).of(&other, other.params(other.entry())[0]);
}
