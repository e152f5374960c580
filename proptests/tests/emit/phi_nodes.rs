//! Phi nodes get from each predecessor what the edges through it carry.

use std::collections::HashSet;

use sealant::emit::{Node, PhiNodes};
use sealant_proptests::config;

use crate::{behaviour::parse, random};

sealant_proptests::proptest_with_budgets! {
    #![proptest_config(config(300))]

    #[test]
    fn each_edge_finds_its_own_values_by_its_predecessor(seed: u64, size in 2..20_usize) {
        let function = parse(&random::function(seed, size));
        let phis = PhiNodes::new(&function).unwrap();
        let blocks = function.reverse_postorder();
        let mut nodes: HashSet<_> = blocks.iter().copied().map(Node::Block).collect();
        let mut arrivals = HashSet::new();
        for &edge in blocks.iter().flat_map(|&block| function.outgoing(block)) {
            let (source, target) = (function.source(edge), function.target(edge));
            let predecessor = match phis.destination(edge) {
                added @ Node::Edge(shared) => {
                    assert_eq!((function.source(shared), function.target(shared)), (source, target));
                    added
                }
                Node::Block(block) => {
                    assert_eq!(block, target);
                    let exception = function.results(function.terminator(source).unwrap()).next_back();
                    assert!(exception.is_none_or(|it| !function.args(edge).contains(&it)));
                    Node::Block(source)
                }
            };
            nodes.insert(predecessor);
            for (&phi, &arg) in function.params(target).iter().zip(function.args(edge)) {
                let inputs = phis.inputs(phi).filter(|input| input.0 == predecessor);
                assert_eq!(Vec::from_iter(inputs), [(predecessor, arg)]);
                let is_new = arrivals.insert((phi, predecessor));
                assert!(is_new || predecessor != Node::Block(source), "two edges from one block");
            }
        }
        let all_phis = blocks.iter().flat_map(|&block| function.params(block));
        assert_eq!(all_phis.flat_map(|&phi| phis.inputs(phi)).count(), arrivals.len());
        assert_eq!(phis.nodes().len(), nodes.len());
        assert!(phis.nodes().iter().all(|node| nodes.contains(node)));
    }
}
