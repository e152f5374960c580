//! The builder against the textbook algorithm, on random programs filled in random orders.

use std::collections::BTreeSet;

use proptest::prelude::*;
use sealant::basic::{Basic, Op, Type};
use sealant::{Block, Builder, Definition, Function, Kind, Value};
use sealant_proptests::{Order, Program, Statement, Step, config, programs, reachable, search};
use sealant_textbook::{self as book, Textbook};

const NAMES: [&str; 4] = ["a", "b", "c", "d"];

/// What the textbook and the builder each give for the same thing.
type Pair = (book::Value, Value);

/// One program, built both ways. Each write is of a new constant, unless it is a copy.
struct Twins {
    textbook: Textbook,
    function: Function<Basic>,
    blocks: Vec<Block>,
    /// Each read whose value is used, with its block.
    reads: Vec<(usize, Pair)>,
}

impl Twins {
    fn build(program: &Program, seed: u64) -> Self {
        let graph = Vec::from_iter(program.blocks.iter().map(|it| it.exit.targets().to_vec()));
        let is_reachable = reachable(&graph, |_| false);
        let (mut b, mut textbook) = (Builder::new(Basic, "twin"), Textbook::default());
        let selector = b.param("selector", Type::Int);
        let mut blocks = vec![b.current_block().unwrap()];
        blocks.extend(graph[1..].iter().map(|_| b.block("")));
        let twins = Vec::from_iter(graph.iter().map(|_| textbook.new_block()));
        let vars = NAMES.map(|name| b.var(name, Type::Int));
        let mut constants = 0..;
        let mut constant = |b: &mut Builder<Basic>| {
            let number = constants.next().unwrap();
            (book::Value::Inst(number), b.op(Op::Int(number as i64), []))
        };
        for (name, var) in NAMES.into_iter().zip(vars) {
            let (theirs, ours) = constant(&mut b);
            textbook.write_variable(name, twins[0], theirs);
            b.write(var, ours);
        }

        let mut reads = vec![Vec::new(); graph.len()];
        let mut unsealed = BTreeSet::from_iter(1..graph.len());
        textbook.seal_block(twins[0]);
        for step in Order::random(program, seed).steps {
            match step {
                Step::Begin(block) => b.switch_to(blocks[block]),
                Step::SealAfter(block, count) => b.seal_after(blocks[block], count),
                Step::Seal(block) => {
                    b.seal(blocks[block]);
                    textbook.seal_block(twins[block]);
                    unsealed.remove(&block);
                }
                Step::Fill(block, position) => {
                    b.switch_to(blocks[block]);
                    let Some(&statement) = program.blocks[block].statements.get(position) else {
                        let mut targets = graph[block].iter().map(|&it| blocks[it]);
                        match targets.next() {
                            Some(default) => b.switch(selector, default, (0..).zip(targets)),
                            None => b.ret([]),
                        }
                        // The builder sees for itself that an edge from dead code brings nothing.
                        for &target in graph[block].iter().filter(|_| is_reachable[block]) {
                            textbook.add_edge(twins[block], twins[target]);
                        }
                        continue;
                    };
                    let mut read = |it: usize| {
                        (textbook.read_variable(NAMES[it], twins[block]), b.read(vars[it]))
                    };
                    let inputs = Vec::from_iter(statement.reads().into_iter().map(&mut read));
                    if !matches!(statement, Statement::Copy(..) | Statement::Touch(_)) {
                        for &(theirs, ours) in &inputs {
                            reads[block].push(theirs);
                            b.emit(Op::Print, [ours]);
                        }
                    }
                    if let Some(variable) = statement.written() {
                        let (theirs, ours) = match statement {
                            Statement::Copy(..) => inputs[0],
                            _ => constant(&mut b),
                        };
                        textbook.write_variable(NAMES[variable], twins[block], theirs);
                        b.write(vars[variable], ours);
                    }
                }
            }
        }
        for block in unsealed {
            textbook.seal_block(twins[block]);
        }

        let function = b.finish().unwrap();
        let mut pairs = Vec::new();
        for block in (0..graph.len()).filter(|&it| is_reachable[it]) {
            let insts = function.insts(blocks[block]);
            let prints = insts.filter(|&it| matches!(function.kind(it), Kind::Op(Op::Print)));
            let ours = Vec::from_iter(prints.map(|it| function.operands(it)[0]));
            assert_eq!(ours.len(), reads[block].len());
            let theirs = reads[block].iter().map(|&it| textbook.resolve(it));
            pairs.extend(theirs.zip(ours).map(|pair| (block, pair)));
        }
        Self { textbook, function, blocks, reads: pairs }
    }

    /// The block of each value that is a phi.
    fn phi_blocks(&self, (theirs, ours): Pair) -> [Option<usize>; 2] {
        let theirs = match theirs {
            book::Value::Phi(phi) => Some(self.textbook.phis[phi].block.0),
            _ => None,
        };
        let ours = match self.function.definition(ours) {
            Some(Definition::Param(block, _)) => self.blocks.iter().position(|&it| it == block),
            _ => None,
        };
        [theirs, ours]
    }

    /// Each predecessor of `block`, with what the values are at its end.
    fn before(&self, block: usize, (theirs, ours): Pair) -> Vec<(usize, Pair)> {
        let (function, homes) = (&self.function, self.phi_blocks((theirs, ours)));
        let predecessors = self.textbook.blocks[block].predecessors.iter().enumerate();
        let step_back = |(position, &book::Block(from)): (usize, _)| {
            let theirs = match theirs {
                book::Value::Phi(phi) if homes[0] == Some(block) => {
                    self.textbook.operands(phi).unwrap()[position]
                }
                _ => theirs,
            };
            let mut edges = function.incoming(self.blocks[block]);
            let edge = edges.find(|&it| function.source(it) == self.blocks[from]);
            let param = function.params(self.blocks[block]).iter().position(|&it| it == ours);
            let ours = param.map_or(ours, |param| function.args(edge.unwrap())[param]);
            (from, (theirs, ours))
        };
        predecessors.map(step_back).collect()
    }

    fn is_same_constant(&self, (theirs, ours): Pair) -> bool {
        let Some(Definition::Result(inst, _)) = self.function.definition(ours) else {
            return false;
        };
        matches!(self.function.kind(inst), Kind::Op(&Op::Int(it)) if theirs == book::Value::Inst(it as usize))
    }
}

proptest! {
    #![proptest_config(config(1000))]

    /// Follows each read back along every path at once. At the entry, no phi is left to choose.
    #[test]
    fn every_read_has_the_same_value_on_every_path(program in programs(24), seed: u64) {
        let twins = Twins::build(&program, seed);
        let traced = search(twins.reads.clone(), |(block, pair)| twins.before(block, pair));
        for (_, pair) in traced.into_iter().filter(|&(block, _)| block == 0) {
            prop_assert!(twins.is_same_constant(pair), "{:?}\n{}", pair, twins.function);
        }
    }

    /// Copies are left out. A loop that swaps two equal variables has two phis that are redundant
    /// but not trivial, and only the builder removes those.
    #[test]
    fn reducible_graphs_get_the_same_phis(mut program in programs(24), seed: u64) {
        for statement in program.blocks.iter_mut().flat_map(|it| &mut it.statements) {
            if let Statement::Copy(target, source) = *statement {
                *statement = Statement::Mix(target, source, source);
            }
        }
        let twins = Twins::build(&program, seed);
        let loops = twins.function.loops();
        prop_assume!(loops.headers().all(|header| !loops.is_irreducible(header)));

        let operands = |pair| {
            let block = twins.phi_blocks(pair)[0].into_iter();
            Vec::from_iter(block.flat_map(|block| twins.before(block, pair)).map(|(_, pair)| pair))
        };
        let mut used = search(twins.reads.iter().map(|&(_, pair)| pair), operands);
        used.retain(|&pair| !twins.is_same_constant(pair));
        for &pair in &used {
            let [theirs, ours] = twins.phi_blocks(pair);
            prop_assert!(theirs.is_some() && theirs == ours, "{:?}\n{}", pair, twins.function);
        }
        let (theirs, ours): (BTreeSet<_>, BTreeSet<_>) = used.iter().copied().unzip();
        prop_assert_eq!([theirs.len(), ours.len(), twins.function.phi_count()], [used.len(); 3]);
    }
}
