//! An edge that the dominance checker rejects leaves no trace, and costs no more than it touches.

use proptest::prelude::*;
use sealant::dominators::DominanceChecker;
use sealant_proptests::{Rng, config, reachable};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
struct Id(u32);
sealant::entity::entity_impl!(Id);

sealant_proptests::proptest_with_budgets! {
    #![proptest_config(config(300))]

    /// A chain is entered at random, through blocks that the rejected edges would have revived.
    #[test]
    fn dominance_is_as_before(count in 6..20_usize, seed: u64) {
        let (rng, id) = (&mut Rng::new(seed), |index: usize| Id(index as u32));
        let (mut checker, mut graph) = (DominanceChecker::new(Id(0)), vec![Vec::new(); count]);
        let end = count / 2;
        for (block, successors) in graph.iter_mut().enumerate().take(end) {
            checker.add_edge(id(block), id(block + 1)).unwrap();
            successors.push(block + 1);
        }
        let definition = 1 + rng.below(end - 1);
        checker.add_use(id(definition), id(end), ()).unwrap();
        for _ in 0..2 * count {
            let (from, to) = (rng.below(count), 1 + rng.below(count - 1));
            graph[from].push(to);
            let is_broken = reachable(&graph, |it| it == definition)[end];
            prop_assert_eq!(checker.add_edge(id(from), id(to)).is_err(), is_broken);
            if is_broken {
                graph[from].pop();
                for a in 0..count {
                    for (b, is_spared) in reachable(&graph, |it| it == a).into_iter().enumerate() {
                        prop_assert_eq!(checker.dominates(id(a), id(b)), a == b || !is_spared);
                    }
                }
            }
        }
    }
}

/// Finding all dominators again after each rejection would not end in reasonable time.
#[test]
fn many_rejections_in_a_large_graph() {
    const SIZE: u32 = 50_000;
    let [entry, arm, join] = [0, 1, 2].map(Id);
    let mut checker = DominanceChecker::new(entry);
    for block in 0..SIZE {
        checker.add_edge(Id(block), Id(block + 1)).unwrap();
    }
    checker.add_use(arm, join, ()).unwrap();
    for _ in 0..SIZE {
        assert_eq!(checker.add_edge(entry, join).unwrap_err().path, [entry, join]);
    }
    assert!(checker.dominates(arm, Id(SIZE)));
}
