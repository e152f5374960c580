//! Times engines against each other, and measures their heaps.

use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::engines::{Contender, Engine, Usage};

/// A round is timed in this many slices of its functions, and each slice counts with its best
/// round. A short disturbance then spoils one slice's time, and not the whole round's.
const SLICES: usize = 16;

/// What one engine did with one input.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub input: String,
    pub engine: String,
    /// Whether the engine was used as [`Usage::Kept`] says.
    #[serde(default)]
    pub kept: bool,
    /// The processor time for all functions, with each slice of them at its best.
    pub seconds: f64,
    /// The most heap that the engine held, from its start to the end of its first pass.
    pub peak_bytes: usize,
    pub phis: usize,
}

/// Runs each engine over all the functions once from cold, and then in interleaved, timed rounds.
///
/// No further round begins once the rounds have taken longer than `patience`.
pub fn compare<I>(
    input: &str,
    functions: &[I],
    engines: &[impl Contender<I>],
    usage: Usage,
    rounds: u32,
    patience: Duration,
) -> Result<Vec<Record>> {
    let started = engines.iter().map(|&name| {
        start(input, functions, name, usage).with_context(|| format!("{name} failed on {input}"))
    });
    let mut running = started.collect::<Result<Vec<_>>>()?;
    let slices = functions.chunks(functions.len().div_ceil(SLICES).max(1));
    let mut best = vec![vec![Duration::MAX; slices.len()]; running.len()];
    let mut spent = Duration::ZERO;
    for _ in 0..rounds {
        for ((engine, record), best) in running.iter_mut().zip(&mut best) {
            for (slice, best) in slices.clone().zip(best.iter_mut()) {
                let time = engine.time(slice)?;
                *best = time.min(*best);
                spent += time;
            }
            // Now, and not before its next round, so that every engine begins on a like heap.
            engine.release();
            record.seconds = best.iter().sum::<Duration>().as_secs_f64();
        }
        if spent > patience {
            break;
        }
    }
    Ok(running.into_iter().map(|(_, record)| record).collect())
}

/// The first pass, which counts bytes and phis, and leaves the engine's buffers grown.
pub(crate) fn start<I>(
    input: &str,
    functions: &[I],
    name: impl Contender<I>,
    usage: Usage,
) -> Result<(Box<dyn Engine<I>>, Record)> {
    let (outcome, peak_bytes) = sealant_heap::peak_of(|| {
        let (mut engine, mut phis) = (name.engine(usage)?, 0);
        for function in functions {
            engine.build(function)?;
            phis += engine.phi_count();
        }
        anyhow::Ok((engine, phis))
    });
    let (mut engine, phis) = outcome?;
    engine.release();
    let record = Record {
        input: input.into(),
        engine: name.to_string(),
        kept: usage == Usage::Kept,
        seconds: f64::INFINITY,
        peak_bytes,
        phis,
    };
    Ok((engine, record))
}
