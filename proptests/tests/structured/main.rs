//! The structured check: against spirv-val's verdicts, the rules read literally, and the helpers.

mod graph;
mod helpers;
mod modules;
mod passes;
mod random;
mod rules;
mod shader;
mod transforms;
mod writing;

use std::{env, fs};

use graph::{Ending, Graph, Node};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use sealant::ErrorKind::{self, *};
use sealant_proptests::on_small_stack;

/// A line of `structured.jsonl`: a graph, and what spirv-val 2026.4 says of it.
#[derive(serde::Deserialize)]
struct Case {
    id: String,
    blocks: Vec<Node>,
    valid: bool,
}

const CASES: &str = include_str!("structured.jsonl");

fn cases(lines: &str) -> Vec<Case> {
    let stream = serde_json::Deserializer::from_str(lines.trim_start_matches('\u{feff}'));
    stream.into_iter().map(Result::unwrap).collect()
}

#[test]
fn agrees_with_spirv_val() {
    let cases = match env::var_os("STRUCTURED_CASES") {
        Some(path) => cases(&fs::read_to_string(path).expect("STRUCTURED_CASES names a file")),
        None => cases(CASES),
    };
    assert!(!cases.is_empty());
    let total = cases.len();
    let disagreements: Vec<String> = cases
        .into_iter()
        .filter(|case| Graph(case.blocks.clone()).check().is_ok() != case.valid)
        .map(|case| case.id)
        .collect();
    println!("{} of {total} verdicts agree", total - disagreements.len());
    assert_eq!(disagreements, [""; 0]);
}

#[test]
fn the_literal_rules_agree_with_spirv_val() {
    let cases = cases(CASES);
    assert_eq!(cases.len(), 600);
    for case in cases {
        assert_eq!(rules::hold(&Graph(case.blocks)), case.valid, "{}", case.id);
    }
}

/// A valid graph with a few edges or declarations changed.
fn nearly_valid_graph() -> impl Strategy<Value = Graph> {
    let valid = cases(CASES).into_iter().filter(|case| case.valid);
    let graphs: Vec<Graph> = valid.map(|case| Graph(case.blocks)).collect();
    let changes = prop::collection::vec((0..8, any::<[Index; 3]>()), 1..3);
    (select(graphs), changes).prop_map(|(mut graph, changes)| {
        for (change, [block, target, position]) in changes {
            let target = target.index(graph.0.len());
            let node = block.get_mut(&mut graph.0);
            match (change, node.kind) {
                (0, _) => node.merge = Some(target),
                (1, _) if node.merge.is_some() => node.continue_target = Some(target),
                (2, _) => (node.merge, node.continue_target) = (None, None),
                (3, Ending::Switch) => node.to.push(*position.get(&node.to)),
                (3 | 4, Ending::Jump) => {
                    (node.kind, node.to) = (Ending::Branch, vec![node.to[0], target])
                }
                (5, _) => (node.kind, node.to) = (Ending::Return, vec![]),
                (_, Ending::Return | Ending::Unreachable) => {
                    (node.kind, node.to) = (Ending::Jump, vec![target])
                }
                _ => *position.get_mut(&mut node.to) = target,
            }
        }
        graph
    })
}

proptest! {
    #![proptest_config(sealant_proptests::config(2500))]

    #[test]
    fn agrees_with_the_literal_rules(graph in nearly_valid_graph()) {
        let verdict = graph.check();
        prop_assert_eq!(verdict.is_ok(), rules::hold(&graph), "{}\n{:?}", graph, verdict);
    }
}

#[track_caller]
fn assert_faults(graph: &str, expected: &[(ErrorKind, &str)]) {
    let report = Graph::from_shorthand(graph).check().err();
    let errors = report.iter().flat_map(|report| report.errors());
    let found: Vec<_> = errors.map(|it| (it.kind(), it.message())).collect();
    assert_eq!(found, expected);
}

#[test]
fn a_merge_may_be_unreachable() {
    assert_faults("→1,2 m3; ret; ret; unreachable", &[]);
}

#[test]
fn only_an_unreachable_selection_may_be_its_own_merge() {
    let expected = [(IllegalMerge, "b.1 is its own merge")];
    assert_faults("ret; →1,2 m1; ret", &[]);
    assert_faults("→1; →1,2 m1; ret", &expected);
    assert_faults("ret; →1,2 m1 c2; ret", &expected);
}

#[test]
fn a_loop_may_be_one_block() {
    assert_faults("→1; →1,2 m2 c1; ret", &[]);
}

#[test]
fn a_header_that_is_its_own_continue_target_is_its_own_latch() {
    let message = "b.2 is the latch of the loop at b.1, but only b.1 may be that, as it is its own continue target";
    assert_faults("→1; →2,3 m3 c1; →1; ret", &[(IllegalBackEdge, message)]);
}

#[test]
fn a_latch_leads_only_to_its_header_or_merge() {
    let message = "b.1 is the latch of the loop at b.1, but it also leads to b.2, which is not the loop's merge";
    assert_faults("→1,1 m1; →1,2 m3 c1; →3; ret", &[(IllegalBackEdge, message)]);
}

#[test]
fn a_selection_cannot_exit_to_an_outer_merge() {
    let message = "the edge to b.4 leaves the selection at b.1, which may only exit to b.3";
    assert_faults("→4,1 m4; →2,3 m3; →4; →4; ret", &[(IllegalExit, message)]);
}

#[test]
fn a_switch_dominates_its_cases() {
    let message = "b.5 is a case of the switch at b.2, but can be reached without it";
    assert_faults("→1; →2 m5 c4; sw 3,5 m3; →4; →1; ret", &[(IllegalEntry, message)]);
}

#[test]
fn a_case_falls_only_into_the_next() {
    assert_faults("sw 3,1,2 m3; →2; →3; ret", &[]);
    let message = "case b.1 falls into b.2, which the switch at b.0 does not list next";
    assert_faults("sw 3,2,1 m3; →2; →3; ret", &[(IllegalFallThrough, message)]);
}

#[test]
fn a_fork_needs_a_merge() {
    let message = "b.0 branches, but heads no selection, and neither edge is a break or a continue";
    assert_faults("→1,2; ret; ret", &[(IllegalMerge, message)]);
}

#[test]
fn a_cycle_has_one_entry() {
    let message = "the edge to b.2 closes a cycle that has a second entry";
    assert_faults("→2,1 m3; →3,2; →1,3; ret", &[(IllegalBackEdge, message)]);
}

#[test]
fn every_illegal_edge_is_reported_with_its_construct() {
    assert_faults(
        "→1,7 m7; →2 m6 c5; →3,4 m4; →7; →2,5; →1,7; →7; ret",
        &[
            (
                IllegalExit,
                "the edge to b.7 leaves the selection at b.2, which may only exit to b.4 or b.6 or b.5",
            ),
            (IllegalBackEdge, "the back edge leads to b.2, which heads no loop"),
            (
                IllegalBackEdge,
                "b.5 is the latch of the loop at b.1, but it also leads to b.7, which is not the loop's merge",
            ),
            (
                IllegalExit,
                "the edge to b.7 leaves the continue construct of the loop at b.1, which may only exit to b.6 or b.1",
            ),
        ],
    );
}

#[test]
fn an_edge_from_the_merge_cannot_enter_an_arm() {
    let message = "the edge to b.1 enters the selection at b.0 past its first block";
    assert_faults("→1,2 m2; ret; →1", &[(IllegalEntry, message)]);
}

#[test]
fn a_bypassed_header_is_shown_with_a_path() {
    let report = Graph::from_shorthand("→1,2 m4; →2,3 m3; →3; →4; ret").check().unwrap_err();
    let expected =
        "b.3 is the merge of b.1, but a path there avoids b.1\n  on the path b.0 → b.2 → b.3";
    assert_eq!(report.errors()[0].to_string(), expected);
}

/// A loop around `depth` nested selections. Each has a break, which leaves all those around it.
fn deep_nest(depth: usize, break_target: usize) -> Graph {
    let (loop_merge, latch, first) = (2, 3, 4);
    let mut blocks = vec![format!("→1; →{first} m{loop_merge} c{latch}; ret; →1")];
    for level in 0..depth {
        let header = first + 3 * level;
        let (leave, merge, inner) = (header + 1, header + 2, header + 3);
        let after = if level == 0 { latch } else { header - 1 };
        blocks.push(format!("→{leave},{inner} m{merge}; →{break_target}; →{after}"));
    }
    blocks.push("ret".into());
    Graph::from_shorthand(&blocks.join("; "))
}

#[test]
fn a_hundred_thousand_nested_constructs_fit_a_small_stack() {
    on_small_stack(|| deep_nest(100_000, 2).check().unwrap());
}

#[test]
fn each_illegal_exit_of_a_deep_nest_is_reported() {
    let outermost_merge = 6;
    let report = deep_nest(5_000, outermost_merge).check().unwrap_err();
    assert_eq!(report.errors().len(), 4_999);
    assert!(report.errors().iter().all(|it| it.kind() == IllegalExit));
}
