//! Dominators and the dominance check, on a graph that is not ours.

use proptest::prelude::*;
use sealant::dominators::{DominanceChecker, DominatorTree, Graph};
use sealant_proptests::{Rng, config, programs, reachable};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
struct Node(u32);
sealant::entity::entity_impl!(Node);

fn node(index: usize) -> Node {
    Node(index as u32)
}

struct Lists(Vec<Vec<usize>>);

impl Graph for Lists {
    type Node = Node;

    fn entry(&self) -> Node {
        Node(0)
    }

    fn successors(&self, from: Node) -> impl Iterator<Item = Node> {
        self.0[from.0 as usize].iter().copied().map(node)
    }
}

/// For each `b`, whether `a` dominates it.
fn dominated_by(successors: &[Vec<usize>], a: usize) -> Vec<bool> {
    let without = reachable(successors, |it| it == a);
    (0..successors.len()).map(|b| a == b || !without[b]).collect()
}

sealant_proptests::proptest_with_budgets! {
    #![proptest_config(config(300))]

    #[test]
    fn the_tree_agrees_with_a_path_search(program in programs(60)) {
        let graph = Lists(program.blocks.iter().map(|it| it.exit.targets().to_vec()).collect());
        let (tree, count) = (DominatorTree::new(&graph), graph.0.len());
        let table: Vec<_> = (0..count).map(|a| dominated_by(&graph.0, a)).collect();
        for (b, is_reachable) in reachable(&graph.0, |_| false).into_iter().enumerate() {
            prop_assert!((0..count).all(|a| tree.dominates(node(a), node(b)) == table[a][b]));
            prop_assert_eq!(tree.is_reachable(node(b)), is_reachable);
            let above: Vec<_> = (0..count).filter(|&a| is_reachable && a != b && table[a][b]).collect();
            prop_assert_eq!(tree.depth(node(b)), is_reachable.then_some(above.len()));
            let parent = above.iter().find(|&&a| above.iter().all(|&other| table[other][a]));
            prop_assert_eq!(tree.parent(node(b)), parent.copied().map(node));
            let children = (0..count).filter(|&it| tree.parent(node(it)) == Some(node(b))).count();
            prop_assert!(tree.children(node(b)).all(|it| tree.parent(it) == Some(node(b))));
            prop_assert_eq!(tree.children(node(b)).count(), children);
        }
    }

    #[test]
    fn the_checker_follows_edges_added_in_any_order(program in programs(40), seed: u64) {
        let (rng, count) = (&mut Rng::new(seed), program.blocks.len());
        let mut edges = Vec::new();
        for (from, block) in program.blocks.iter().enumerate() {
            let is_late = |position: usize, rng: &mut Rng| position > 0 || rng.one_in(10);
            for (position, &to) in block.exit.targets().iter().enumerate() {
                edges.push((if is_late(position, rng) { 1 + rng.below(100) } else { 0 }, from, to));
            }
        }
        edges.sort_unstable();

        let (mut checker, mut graph) = (DominanceChecker::new(Node(0)), vec![Vec::new(); count]);
        let (mut uses, use_odds) = (Vec::new(), rng.pick(&[2, 10, 1000]));
        for (_, from, to) in edges {
            graph[from].push(to);
            let table: Vec<_> = (0..count).map(|a| dominated_by(&graph, a)).collect();
            let is_valid = uses.iter().all(|&(a, b): &(usize, usize)| table[a][b]);
            if let Err(violation) = checker.add_edge(node(from), node(to)) {
                let (a, b): (usize, usize) = violation.usage;
                prop_assert!(!table[a][b] && !violation.path.contains(&node(a)));
                prop_assert_eq!(violation.path.last(), Some(&node(b)));
                let message = format!("reaches {:?} without its definition in Node({a})", (a, b));
                prop_assert!(violation.to_string().ends_with(&message));
                graph[from].pop();
                continue;
            }
            prop_assert!(is_valid);
            for (a, row) in table.iter().enumerate() {
                prop_assert!((0..count).all(|b| checker.dominates(node(a), node(b)) == row[b]));
            }
            if rng.one_in(use_odds) {
                let (a, b) = (rng.below(count), rng.below(count));
                prop_assert_eq!(checker.add_use(node(a), node(b), (a, b)).is_ok(), table[a][b]);
                uses.extend(table[a][b].then_some((a, b)));
            }
        }
    }
}
