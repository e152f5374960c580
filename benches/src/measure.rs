//! Times engines against each other, and measures their heaps.

use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::engines::{Contender, Engine, Usage};
use crate::heap;

/// What one engine did with one input.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub input: String,
    pub engine: String,
    /// Whether the engine was used as [`Usage::Kept`] says.
    #[serde(default)]
    pub kept: bool,
    /// The processor time of the best round.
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
    let mut spent = Duration::ZERO;
    for _ in 0..rounds {
        for (engine, record) in &mut running {
            let time = engine.time(functions)?;
            record.seconds = record.seconds.min(time.as_secs_f64());
            spent += time;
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
    let (outcome, peak_bytes) = heap::peak_of(|| {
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
