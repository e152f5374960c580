//! Runs engines on ever larger sizes of a shape, each only as far as it can safely go.

use std::time::Duration;

use anyhow::Result;
use cpu_time::ThreadTime;

use crate::engines::{EngineName, Usage};
use crate::growth::Program;
use crate::inputs::shapes::Shape;
use crate::measure::{self, Record};
use crate::trace::UnwrittenReads;

/// A peer that needs more seconds or more bytes than this is not tried on a larger size.
const PEER_LIMITS: [f64; 2] = [0.1, 128e6];
/// Sealant skips a size only if its growth so far points to more than this.
const OWN_LIMITS: [f64; 2] = [10.0, 8e9];
/// The time for all the rounds at one size.
const PATIENCE: Duration = Duration::from_secs(2);

/// Compares the engines on a shape, and returns their records for each of the ascending `sizes`.
pub fn compare(
    shape: Shape,
    sizes: &[u32],
    engines: &[EngineName],
    rounds: u32,
) -> Result<Vec<Vec<Record>>> {
    let mut trials: Vec<_> =
        engines.iter().map(|&name| Trial { name, costs: Vec::new() }).collect();
    let compare_size = |&size: &u32| {
        let (trace, mut able) = (shape.trace(size), Vec::new());
        for trial in &mut trials {
            let can_run = match trace.unwritten {
                UnwrittenReads::Reported if trial.name != EngineName::Sealant => false,
                _ if trial.name.is_ours() => trial.is_expected_to_finish(size),
                _ => trial.works_up_to(shape, size)?,
            };
            able.extend(can_run.then_some(trial));
        }
        let (input, names) = (format!("{}/{size}", shape.name), able.iter().map(|it| it.name));
        let records = measure::compare(
            &input,
            &[trace],
            &names.collect::<Vec<_>>(),
            Usage::Reused,
            rounds,
            PATIENCE,
        )?;
        for (trial, record) in able.into_iter().zip(&records).filter(|it| it.0.name.is_ours()) {
            trial.note(size, record);
        }
        Ok(records)
    };
    sizes.iter().map(compare_size).collect()
}

/// Runs Sealant on a program, and returns a record for each of the ascending `sizes` within reach.
pub fn run_program(program: Program, sizes: &[u32], rounds: u32) -> Result<Vec<Vec<Record>>> {
    let name = EngineName::Sealant;
    let mut trial = Trial { name, costs: Vec::new() };
    let run_size = |&size: &u32| {
        if !trial.is_expected_to_finish(size) {
            return Ok(Vec::new());
        }
        let (input, jobs) = (format!("{}/{size}", program.name), [(program, size)]);
        let records = measure::compare(&input, &jobs, &[name], Usage::Reused, rounds, PATIENCE)?;
        trial.note(size, &records[0]);
        Ok(records)
    };
    sizes.iter().map(run_size).collect()
}

/// How far an engine has come on one shape.
struct Trial {
    name: EngineName,
    /// Each size that it has finished, with the seconds and the bytes.
    costs: Vec<(u32, [f64; 2])>,
}

impl Trial {
    fn note(&mut self, size: u32, record: &Record) {
        self.costs.push((size, [record.seconds, record.peak_bytes as f64]));
    }

    /// Sizes at most double, so even a cubic peer overruns its limits only eightfold.
    fn works_up_to(&mut self, shape: Shape, size: u32) -> Result<bool> {
        loop {
            let (finished, cost) = self.costs.last().copied().unwrap_or_default();
            if finished >= size || !is_within(cost, PEER_LIMITS) {
                return Ok(finished >= size);
            }
            let next = (2 * finished).max(50).min(size);
            let (trace, clock) = (shape.trace(next), ThreadTime::now());
            let (_, record) = measure::start(shape.name, &[trace], self.name, Usage::Reused)?;
            self.costs.push((next, [clock.elapsed().as_secs_f64(), record.peak_bytes as f64]));
        }
    }

    /// Extends the power law through the last two sizes, as a quadratic at worst.
    fn is_expected_to_finish(&self, size: u32) -> bool {
        let Some(&[(small, before), (large, after)]) = self.costs.last_chunk() else {
            return true;
        };
        let [last_step, step] =
            [(large, small), (size, large)].map(|(a, b)| f64::from(a) / f64::from(b));
        let expected =
            |it: usize| after[it] * step.powf((after[it] / before[it]).log(last_step).min(2.0));
        is_within([0, 1].map(expected), OWN_LIMITS)
    }
}

fn is_within(cost: [f64; 2], limits: [f64; 2]) -> bool {
    cost[0] <= limits[0] && cost[1] <= limits[1]
}

#[test]
fn sealant_skips_only_a_size_that_its_growth_rules_out() {
    let goes_on = |cost| {
        let costs = vec![(1000, [0.05, 1e7]), (10_000, cost)];
        Trial { name: EngineName::Sealant, costs }.is_expected_to_finish(100_000)
    };
    assert!(goes_on([0.6, 1.2e8]));
    assert!(!goes_on([5.0, 1.2e8]));
    assert!(!goes_on([0.6, 1e9]));
}

#[test]
fn a_peer_stops_after_the_size_that_exceeds_its_limits() {
    let mut trial = Trial { name: EngineName::Cytron, costs: vec![(100, [0.0, 2e8])] };
    let shape = crate::inputs::shapes::SHAPES[0];
    assert!(trial.works_up_to(shape, 100).unwrap());
    assert!(!trial.works_up_to(shape, 101).unwrap());
}
