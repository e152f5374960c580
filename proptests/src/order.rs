//! Random orders in which to fill and seal a program's blocks.

use sealant::internals::Budgets;

use crate::{Program, Rng, random_budgets};

#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// Adds the statement at this position of this block or, after the last, the exit.
    Fill(usize, usize),
    /// Switches to the block and adds nothing yet.
    Begin(usize),
    Seal(usize),
    /// Announces how many edges will enter the block.
    SealAfter(usize, usize),
}

#[derive(Clone, Debug)]
pub struct Order {
    pub steps: Vec<Step>,
    pub budgets: Budgets,
    /// How many unused variables follow each one, so that a few spread over a deep snapshot.
    pub spacing: usize,
    /// More unused variables are declared before the step with this position.
    pub late_variables: (usize, usize),
}

impl Order {
    pub fn random(program: &Program, seed: u64) -> Self {
        let rng = &mut Rng::new(seed);
        let count = program.blocks.len();
        let mut missing_edges: Vec<usize> =
            (0..count).map(|it| program.predecessors(it).len()).collect();
        let (mut steps, mut unsealed) = (Vec::new(), Vec::new());
        let sealing = rng.below(8);
        for (block, &edge_count) in missing_edges.iter().enumerate().skip(1) {
            match sealing {
                0 => steps.push(Step::SealAfter(block, edge_count)),
                1 if rng.one_in(2) => {}
                _ => unsealed.push(block),
            }
        }

        let (seal_odds, stray_odds) = (rng.pick(&[1, 1, 1, 2, 10]), rng.pick(&[1, 4, 1000]));
        let (follows_edges, begins_early) = (rng.one_in(2), rng.one_in(3));
        let (mut unfilled, mut entered): (Vec<usize>, _) =
            ((0..count).collect(), vec![false; count]);
        let mut positions = vec![0; count];
        entered[0] = true;
        while !unfilled.is_empty() {
            let due =
                unsealed.extract_if(.., |&mut it| missing_edges[it] == 0 && rng.one_in(seal_odds));
            steps.extend(due.map(Step::Seal));

            let mut choices = unfilled.clone();
            if follows_edges && choices.iter().any(|&it| entered[it]) {
                choices.retain(|&it| entered[it]);
            }
            let block = if rng.one_in(stray_odds) { rng.pick(&choices) } else { choices[0] };
            let length = program.blocks[block].statements.len() + 1;
            let end = if rng.one_in(6) { positions[block] + 1 } else { length };
            steps.extend((positions[block]..end).map(|position| Step::Fill(block, position)));
            positions[block] = end;
            if end == length {
                unfilled.retain(|&it| it != block);
                for &target in program.blocks[block].exit.targets() {
                    (missing_edges[target], entered[target]) = (missing_edges[target] - 1, true);
                    if begins_early && missing_edges[target] == 0 {
                        steps.push(Step::Begin(target));
                    }
                }
            }
        }
        if rng.one_in(2) {
            while !unsealed.is_empty() {
                steps.push(Step::Seal(unsealed.swap_remove(rng.below(unsealed.len()))));
            }
        }
        let late_variables = (rng.below(steps.len()), rng.pick(&[0, 0, 16, 300]));
        Self {
            steps,
            budgets: random_budgets(rng),
            spacing: rng.pick(&[0, 0, 5, 17, 70]),
            late_variables,
        }
    }
}
