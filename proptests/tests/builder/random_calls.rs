//! Random calls, valid and not: the builder accepts exactly what a search for paths accepts.

use proptest::prelude::*;
use sealant::basic::{Basic, Op, Type};
use sealant::{Block, Builder, ErrorKind, Unwritten, Value, Var};
use sealant_proptests::{Rng, config, reachable};

/// What has been accepted so far. Blocks are indices.
#[derive(Clone, Default)]
struct Model {
    successors: Vec<Vec<usize>>,
    is_sealed: Vec<bool>,
    /// The block of a definition, and that of its use.
    uses: Vec<(usize, usize)>,
}

impl Model {
    fn is_valid(&self) -> bool {
        self.uses.iter().all(|&(home, block)| {
            home == block || !reachable(&self.successors, |it| it == home)[block]
        })
    }
}

struct Session {
    b: Builder<Basic>,
    model: Model,
    blocks: Vec<Block>,
    has_param: Vec<bool>,
    /// Each value, with the block that defines it.
    values: Vec<(Value, usize)>,
    var: Var,
    current: usize,
    rng: Rng,
}

impl Session {
    fn new(mut b: Builder<Basic>, size: usize, seed: u64) -> Self {
        let mut rng = Rng::new(seed);
        b.restart("f");
        let mut blocks = vec![b.current_block().unwrap()];
        blocks.extend((1..size).map(|_| b.block("")));
        let has_param: Vec<bool> = (0..size).map(|index| index == 0 || rng.one_in(5)).collect();
        let with_params = (0..size).filter(|&index| has_param[index]);
        let values =
            with_params.map(|index| (b.block_param(blocks[index], "", Type::Int), index)).collect();
        let var = b.var("x", Type::Int);
        b.set_unwritten(var, Unwritten::Default(Op::Int(0)));
        let is_sealed = (0..size).map(|index| index == 0).collect();
        let model = Model { successors: vec![Vec::new(); size], is_sealed, uses: Vec::new() };
        Self { b, model, blocks, has_param, values, var, current: 0, rng }
    }

    /// Mostly a recent value, since an arbitrary one is seldom valid.
    fn some_value(&mut self, proposed: &mut Model) -> Value {
        let reach = self.rng.pick(&[1, 3, 6, usize::MAX]).min(self.values.len());
        let (value, home) = self.values[self.values.len() - 1 - self.rng.below(reach)];
        proposed.uses.push((home, self.current));
        value
    }

    fn some_block(&mut self) -> usize {
        let step = self.rng.pick(&[1, 1, 1, 2, 3]);
        (self.current + if self.rng.one_in(4) { self.rng.below(self.blocks.len()) } else { step })
            % self.blocks.len()
    }

    fn step(&mut self) -> Result<(), TestCaseError> {
        let mut proposed = self.model.clone();
        let has_ended = !proposed.successors[self.current].is_empty();
        if self.rng.below(10) < if has_ended { 9 } else { 1 } {
            self.current = self.some_block();
            self.b.switch_to(self.blocks[self.current]);
            return Ok(());
        }
        let before = self.rng.one_in(8).then(|| self.b.to_string());
        let mut expected = has_ended.then_some(ErrorKind::AfterTerminator);
        let mut result = None;
        match self.rng.below(16) {
            0..=2 => result = Some(self.b.op(Op::Int(7), [])),
            3..=6 => {
                let operands = [self.some_value(&mut proposed), self.some_value(&mut proposed)];
                result = Some(self.b.op(Op::Add, operands));
            }
            7 | 8 => {
                let value = self.some_value(&mut proposed);
                self.b.write(self.var, value);
            }
            9 => {
                // Whatever a read returns stays valid where it was read.
                let value = self.b.read(self.var);
                self.b.emit(Op::Print, [value]);
            }
            10 => {
                let block = self.rng.below(self.blocks.len());
                expected = (block != 0 && proposed.is_sealed[block]).then_some(ErrorKind::Misuse);
                proposed.is_sealed[block] = true;
                self.b.seal(self.blocks[block]);
            }
            _ => expected = self.end_block(&mut proposed, expected),
        }
        self.compare(proposed, expected, result, before)
    }

    fn end_block(
        &mut self,
        proposed: &mut Model,
        expected: Option<ErrorKind>,
    ) -> Option<ErrorKind> {
        let targets: Vec<usize> =
            (0..self.rng.pick(&[1, 1, 2, 2, 3])).map(|_| self.some_block()).collect();
        let selector = (targets.len() > 1).then(|| self.some_value(proposed));
        let args: Vec<Vec<Value>> = (targets.iter())
            .map(|&it| self.has_param[it].then(|| self.some_value(proposed)).into_iter().collect())
            .collect();
        let mut edges = targets.iter().zip(&args).map(|(&it, args)| self.blocks[it].with(args));
        let first = edges.next().unwrap();
        match selector {
            Some(selector) => self.b.switch(selector, first, (0..).zip(edges)),
            None => self.b.jump(first),
        }
        proposed.successors[self.current].extend(&targets);
        expected
            .or(targets.iter().any(|&it| proposed.is_sealed[it]).then_some(ErrorKind::SealedTarget))
    }

    fn compare(
        &mut self,
        proposed: Model,
        expected: Option<ErrorKind>,
        result: Option<Value>,
        before: Option<String>,
    ) -> Result<(), TestCaseError> {
        let is_valid = proposed.is_valid();
        let Some(error) = self.b.take_error() else {
            prop_assert!(expected.is_none() && is_valid, "accepted:\n{}", self.b);
            self.values.extend(result.map(|value| (value, self.current)));
            self.model = proposed;
            return Ok(());
        };
        if error.kind() == ErrorKind::Dominance {
            prop_assert!(!is_valid, "{}\n{}", error, self.b);
            let index = |block| self.blocks.iter().position(|it| it == block).unwrap();
            let path: Vec<usize> = error.path().iter().map(index).collect();
            prop_assert!(
                path[0] == 0
                    && path.windows(2).all(|it| proposed.successors[it[0]].contains(&it[1]))
            );
            let shows = |&(home, block): &(usize, usize)| {
                path.last() == Some(&block) && !path.contains(&home)
            };
            prop_assert!(proposed.uses.iter().any(shows), "{}", error);
        } else {
            prop_assert_eq!(Some(error.kind()), expected, "{}", error);
        }
        // A read before the rejected print may have made a phi.
        if let Some(before) = before.filter(|_| error.kind() != ErrorKind::AfterTerminator) {
            prop_assert_eq!(before, self.b.to_string());
        }
        Ok(())
    }
}

/// Builds one function, and gives the builder back.
fn play(b: Builder<Basic>, size: usize, seed: u64) -> Result<Builder<Basic>, TestCaseError> {
    let mut session = Session::new(b, size, seed);
    for _ in 0..size * 8 {
        session.step()?;
    }
    let mut b = session.b;
    for (&block, successors) in session.blocks.iter().zip(&session.model.successors) {
        if successors.is_empty() {
            b.switch_to(block);
            b.ret([]);
        }
    }
    b.finish()?.verify()?;
    Ok(b)
}

proptest! {
    #![proptest_config(config(600))]

    /// The second function shows that nothing is left of the first.
    #[test]
    fn the_builder_accepts_exactly_what_a_path_search_accepts(sizes in [2..20_usize, 2..20], seeds: [u64; 2]) {
        let b = play(Builder::new(Basic, ""), sizes[0], seeds[0])?;
        play(b, sizes[1], seeds[1])?;
    }
}
