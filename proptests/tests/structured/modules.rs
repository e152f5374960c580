//! Random structured modules go through random sequences of passes, and keep their structure and
//! their behaviour. What a back-end asks about them is checked on the way.

use std::collections::HashMap;

use proptest::prelude::*;
use sealant::basic::{Basic, Datum::Int, Machine, Op};
use sealant::copy::Site;
use sealant::edit::Editor;
use sealant::emit::{self, PhiNodes};
use sealant::interpret::{Interpreter, Outcome};
use sealant::transform::{inline, promote_slots, simplify};
use sealant::{Block, Builder, ConstructKind, ErrorKind, Function, Kind, Module};
use sealant_proptests::Rng;

use crate::graph::{Ending, Graph, Node};
use crate::passes::{PASSES, branches_with_equal_targets, valid_graphs};
use crate::random;
use crate::shader::simplify_as_shader;

type Run = (String, Result<Outcome<sealant::basic::Datum>, ErrorKind>);

fn run(module: &Module<Basic>, seed: u64, step_limit: u64) -> Run {
    let (mut interpreter, mut rng) = (Interpreter::new(Machine::default()), Rng::new(seed));
    interpreter.step_limit = step_limit;
    interpreter.define("next", move |machine, _| {
        machine.output.push('?');
        Ok(vec![Int(rng.below(5) as i64)])
    });
    let name = module.functions().last().unwrap().name();
    let outcome = interpreter.call(module, name, &[Int(seed as i64 % 3)]).map_err(|it| it.kind());
    (interpreter.semantics.output, outcome)
}

fn assert_behaves_alike(expected: &Run, module: &Module<Basic>, seed: u64) {
    if expected.1 != Err(ErrorKind::Limit) {
        return assert_eq!(*expected, run(module, seed, 20_000), "{module}");
    }
    let output = run(module, seed, 500).0;
    assert!(output.starts_with(&expected.0) || expected.0.starts_with(&output), "{module}");
}

/// Builds control flow around an op, as a pass that lowers it would.
fn lower(b: &mut Builder<Basic>, site: &mut Site<'_, Basic>, rng: &mut Rng) {
    let (Kind::Op(Op::Add), &[x, y]) = (site.kind(), site.operands()) else { return };
    let is_less = b.op(Op::Lt, [x, y]);
    match rng.below(4) {
        0 => {
            let choice = b.begin_conditional(is_less, sealant::basic::Type::Int);
            let sum = b.op(Op::Add, [x, y]);
            b.begin_otherwise(&choice, sum);
            let sum = b.op(Op::Add, [y, x]);
            site.replace([b.end_conditional(choice, sum)]);
        }
        1 => {
            let once = b.begin_loop();
            b.break_unless(is_less, &once);
            b.break_from(&once);
            b.end_loop(once);
        }
        _ => {}
    }
}

fn apply_any_pass(b: &mut Builder<Basic>, module: &mut Module<Basic>, rng: &mut Rng) -> usize {
    b.set_folding(rng.one_in(5));
    let pass = rng.below(10);
    if pass < 3 {
        inline(b, module, 600, |_| !rng.one_in(6)).unwrap();
    }
    for function in module.functions_mut() {
        match pass {
            0..3 => {}
            3 => simplify(b, function).unwrap(),
            4 => *function = simplify_as_shader(function),
            5 | 6 => _ = promote_slots(b, function).unwrap(),
            7 => {
                b.rebuild(&*function, |b, site| lower(b, site, rng));
                *function = b.finish().unwrap();
            }
            // Without any merge, nothing says that a branch's equal targets should stay equal.
            _ if function.blocks().all(|it| function.merge(it).is_none()) => {}
            _ => _ = rng.pick(&PASSES)(&mut Editor::new(function).unwrap()).unwrap(),
        }
    }
    pass
}

/// Compares the constructs with their definitions, on the order of blocks alone.
fn assert_orderly(function: &Function<Basic>) {
    let constructs = function.constructs().unwrap();
    let (order, dominators) = (constructs.order(), function.dominators());
    let positions: HashMap<Block, usize> = order.iter().copied().zip(0..).collect();
    for block in function.reverse_postorder() {
        assert!(dominators.parent(block).is_none_or(|it| positions[&it] < positions[&block]));
    }
    let mut open: Vec<Block> = Vec::new();
    for &block in order {
        open.pop_if(|&mut it| function.merge(it).unwrap().block == block);
        open.extend(function.merge(block).map(|_| block));
        let around = constructs.around(block).filter(|it| it.kind != ConstructKind::Case);
        assert!(around.clone().map(|it| it.header).eq(open.iter().rev().copied()), "{function}");
        for construct in around {
            let target = construct.continue_target.filter(|&it| it != construct.header);
            let is_continuing = target.is_some_and(|it| positions[&it] <= positions[&block]);
            assert_eq!(construct.kind == ConstructKind::Continue, is_continuing);
        }
    }
    assert_eq!(open, []);
}

/// Checks the graph that a back-end would write from `PhiNodes`, and the inputs of its phis.
pub fn assert_phi_nodes_are_structured(function: &Function<Basic>) {
    let phis = PhiNodes::new(function).unwrap();
    let numbers: HashMap<emit::Node, usize> = phis.nodes().iter().copied().zip(0..).collect();
    let number = |block| numbers[&emit::Node::Block(block)];
    let nodes = phis.nodes().iter().map(|&node| match node {
        emit::Node::Edge(edge) => Node {
            kind: Ending::Jump,
            to: vec![number(function.target(edge))],
            merge: None,
            continue_target: None,
        },
        emit::Node::Block(block) => Node {
            kind: match function.kind(function.terminator(block).unwrap()) {
                Kind::Jump => Ending::Jump,
                Kind::Branch => Ending::Branch,
                Kind::Switch => Ending::Switch,
                _ => Ending::Return,
            },
            to: function.outgoing(block).iter().map(|&it| numbers[&phis.destination(it)]).collect(),
            merge: function.merge(block).map(|it| number(it.block)),
            continue_target: function.merge(block).and_then(|it| it.continue_target).map(number),
        },
    });
    let graph = Graph(nodes.collect());
    graph.check().unwrap_or_else(|report| panic!("{report}\n{function}"));

    let order = function.constructs().unwrap().order().to_vec();
    for &edge in order.iter().flat_map(|&it| function.outgoing(it)) {
        let target = function.target(edge);
        let from = match phis.destination(edge) {
            emit::Node::Block(_) => emit::Node::Block(function.source(edge)),
            added => added,
        };
        let predecessors = graph.0.iter().filter(|it| it.to.contains(&number(target))).count();
        for (&phi, &arg) in function.params(target).iter().zip(function.args(edge)) {
            assert!(phis.inputs(phi).any(|input| input == (from, arg)));
            assert_eq!(phis.inputs(phi).count(), predecessors);
        }
    }
}

fn assert_passes_keep_structure(graphs: &[Graph], rng: &mut Rng) {
    let (mut module, mut b) = (random::module(rng, graphs), Builder::new(Basic, ""));
    let runs = [0, 1, 2].map(|seed| run(&module, seed, 500));
    let equal_targets = |module: &Module<Basic>| {
        module.functions().iter().map(branches_with_equal_targets).sum::<usize>()
    };
    let has_equal_targets = equal_targets(&module) > 0;
    for _ in 0..6 {
        let before = module.clone();
        let pass = apply_any_pass(&mut b, &mut module, rng);
        module.verify().unwrap();
        for function in module.functions() {
            let verdict = function.verify_structured();
            verdict.unwrap_or_else(|it| panic!("{it}\nafter pass {pass} on\n{before}\n{function}"));
        }
        assert!(has_equal_targets || equal_targets(&module) == 0, "{before}\n{module}");
    }
    (0..).zip(&runs).for_each(|(seed, expected)| assert_behaves_alike(expected, &module, seed));
    module.functions().iter().for_each(assert_orderly);
    module.functions().iter().for_each(assert_phi_nodes_are_structured);
}

proptest! {
    #![proptest_config(sealant_proptests::config(60))]

    #[test]
    fn random_modules_keep_their_structure_and_behaviour(seed: u64) {
        let mut rng = Rng::new(seed);
        let graphs = [3, 2, 2].map(|depth| random::graph(&mut rng, depth));
        graphs.iter().for_each(|it| it.check().unwrap());
        assert_passes_keep_structure(&graphs, &mut rng);
    }

    #[test]
    fn modules_of_what_spirv_val_accepts_do_too(
        graphs in prop::collection::vec(prop::sample::select(valid_graphs()), 2..4),
        seed: u64,
    ) {
        assert_passes_keep_structure(&graphs, &mut Rng::new(seed));
    }
}
