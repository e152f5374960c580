//! Uses of a read's value away from where it was read. Such a use is valid exactly when the
//! definition that the value is known to equal dominates it, whatever the engine's budgets.

use proptest::prelude::*;
use sealant::basic::{Basic, Op, Type};
use sealant::{Builder, ErrorKind};
use sealant_proptests::{Rng, config, random_budgets, reachable};

/// A graph with one variable. Every block that is filled is reachable.
#[derive(Clone)]
struct Model {
    successors: Vec<Vec<usize>>,
    is_sealed: Vec<bool>,
    writes: Vec<bool>,
    /// The block at whose top the variable was read, and the one that uses that value.
    uses: Vec<(usize, usize)>,
}

fn dominates(successors: &[Vec<usize>], above: usize, below: usize) -> bool {
    above == below || !reachable(successors, |it| it == above)[below]
}

impl Model {
    /// How the variable's values flow. Node `2b` is the top of block `b`, and `2b + 1` its write.
    /// Node 0 leads to each value that may differ from all others.
    fn flow(&self) -> Vec<Vec<usize>> {
        let mut flow = vec![Vec::new(); 2 * self.writes.len()];
        for (block, targets) in self.successors.iter().enumerate() {
            flow[0].push(2 * block + 1);
            flow[0].extend((!self.is_sealed[block]).then_some(2 * block));
            flow[2 * block + usize::from(self.writes[block])]
                .extend(targets.iter().map(|target| 2 * target));
        }
        flow
    }

    fn is_valid(&self) -> bool {
        let flow = self.flow();
        self.uses.iter().all(|&(read, block)| {
            let mut equals = (1..flow.len()).filter(|&node| dominates(&flow, node, 2 * read));
            dominates(&self.successors, read, block)
                || equals.any(|node| dominates(&self.successors, node / 2, block))
        })
    }
}

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn a_read_is_available_wherever_its_true_definition_is(size in 4..16_usize, seed: u64) {
        let (mut b, rng) = (Builder::new(Basic, "f"), &mut Rng::new(seed));
        random_budgets(rng).set();
        let (n, x) = (b.param("n", Type::Int), b.var("x", Type::Int));
        b.write(x, n);
        let mut blocks = vec![b.current_block().unwrap()];
        blocks.extend((1..size).map(|_| b.block("")));
        let only_entry: Vec<bool> = (0..size).map(|it| it == 0).collect();
        let mut model = Model {
            successors: vec![Vec::new(); size],
            is_sealed: only_entry.clone(),
            writes: only_entry,
            uses: Vec::new(),
        };

        let mut reads = Vec::new();
        for _ in 0..size * 8 {
            let is_reached = reachable(&model.successors, |_| false);
            let reached: Vec<_> = (0..size).filter(|&it| is_reached[it]).collect();
            let mut open = reached.clone();
            open.retain(|&it| model.successors[it].is_empty());
            if open.is_empty() {
                break;
            }
            let (here, mut proposed) = (rng.pick(&open), model.clone());
            b.switch_to(blocks[here]);
            match rng.below(12) {
                0 => {
                    let fresh = b.op(Op::Int(1), []);
                    b.write(x, fresh);
                    proposed.writes[here] = true;
                }
                1..=3 if !model.writes[here] => reads.push((b.read(x), here)),
                4..=6 if !reads.is_empty() => {
                    let (value, read) = rng.pick(&reads);
                    b.emit(Op::Print, [value]);
                    proposed.uses.push((read, here));
                }
                7 | 8 => {
                    let block = rng.pick(&reached);
                    if !std::mem::replace(&mut proposed.is_sealed[block], true) {
                        b.seal(blocks[block]);
                    }
                }
                9.. => {
                    let targets = [(); 3].map(|()| rng.below(size)).into_iter();
                    let targets: Vec<_> = targets.filter(|&it| !model.is_sealed[it]).collect();
                    if let Some((&default, cases)) = targets.split_first() {
                        b.switch(n, blocks[default], (0..).zip(cases.iter().map(|&it| blocks[it])));
                    }
                    proposed.successors[here] = targets;
                }
                _ => {}
            }
            let expected = (!proposed.is_valid()).then_some(ErrorKind::Dominance);
            prop_assert_eq!(b.take_error().map(|error| error.kind()), expected, "{}", b);
            if expected.is_none() {
                model = proposed;
            }
        }
        for block in (0..size).filter(|&it| model.successors[it].is_empty()) {
            b.switch_to(blocks[block]);
            b.ret([]);
        }
        b.finish()?.verify()?;
    }
}
