//! Times engines against each other, and measures their heaps.

use anyhow::{Context, Result};
use cpu_time::ThreadTime;
use serde::{Deserialize, Serialize};

use crate::engines::{Engine, EngineName};
use crate::heap;
use crate::inputs::shapes::Shape;
use crate::trace::{Trace, UnwrittenReads};

/// A peer that takes longer than this on a shape is not tried on a larger one.
const PATIENCE_SECONDS: f64 = 0.1;
/// The same for memory.
const PATIENCE_BYTES: usize = 128 << 20;

/// What one engine did with one input.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub input: String,
    pub engine: String,
    /// The processor time of the best round.
    pub seconds: f64,
    /// The most heap that the engine held, from its start to the end of its first pass.
    pub peak_bytes: usize,
    pub phis: usize,
}

/// Runs each engine over all the traces once from cold, and then in interleaved, timed rounds.
pub fn compare(
    input: &str,
    traces: &[Trace],
    engines: &[EngineName],
    rounds: u32,
) -> Result<Vec<Record>> {
    let started = engines.iter().map(|&name| {
        start(input, traces, name).with_context(|| format!("{name} failed on {input}"))
    });
    let mut running = started.collect::<Result<Vec<_>>>()?;
    for _ in 0..rounds {
        for (engine, record) in &mut running {
            record.seconds = record.seconds.min(engine.time(traces)?.as_secs_f64());
        }
    }
    Ok(running.into_iter().map(|(_, record)| record).collect())
}

/// The first pass, which counts bytes and phis, and leaves the engine's buffers grown.
fn start(input: &str, traces: &[Trace], name: EngineName) -> Result<(Box<dyn Engine>, Record)> {
    let (outcome, peak_bytes) = heap::peak_of(|| {
        let (mut engine, mut phis) = (name.start(), 0);
        for trace in traces {
            engine.build(trace)?;
            phis += engine.phi_count();
        }
        anyhow::Ok((engine, phis))
    });
    let (engine, phis) = outcome?;
    let record = Record {
        input: input.into(),
        engine: name.to_string(),
        seconds: f64::INFINITY,
        peak_bytes,
        phis,
    };
    Ok((engine, record))
}

/// Compares the engines on a shape, and returns their records for each of the ascending `sizes`.
///
/// A peer has no record at a size that it was not seen to be able to finish.
pub fn compare_sizes(
    shape: Shape,
    sizes: &[u32],
    engines: &[EngineName],
    rounds: u32,
) -> Result<Vec<Vec<Record>>> {
    let mut trials: Vec<_> = engines
        .iter()
        .map(|&name| Trial {
            name,
            finished: 0,
            is_spent: false,
        })
        .collect();
    let compare_size = |&size: &u32| {
        let trace = shape.trace(size);
        let mut able = Vec::new();
        for trial in &mut trials {
            let can_run = match trace.unwritten {
                UnwrittenReads::Reported => trial.name == EngineName::Sealant,
                _ => trial.name.is_ours() || trial.works_up_to(shape, size)?,
            };
            able.extend(can_run.then_some(trial.name));
        }
        compare(&format!("{}/{size}", shape.name), &[trace], &able, rounds)
    };
    sizes.iter().map(compare_size).collect()
}

/// How far a peer has come on one shape.
struct Trial {
    name: EngineName,
    finished: u32,
    is_spent: bool,
}

impl Trial {
    /// Sizes at most double, so even a cubic peer overruns the patience only eightfold.
    fn works_up_to(&mut self, shape: Shape, size: u32) -> Result<bool> {
        while self.finished < size && !self.is_spent {
            self.finished = (2 * self.finished).max(50).min(size);
            let trace = shape.trace(self.finished);
            let clock = ThreadTime::now();
            let (_, record) = start(shape.name, &[trace], self.name)?;
            self.is_spent = clock.elapsed().as_secs_f64() > PATIENCE_SECONDS
                || record.peak_bytes > PATIENCE_BYTES;
        }
        Ok(self.finished >= size)
    }
}
