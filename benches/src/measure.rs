//! Times engines against each other, and measures their heaps.

use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::engines::{Engine, EngineName};
use crate::heap;
use crate::trace::Trace;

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
///
/// No further round begins once the rounds have taken longer than `patience`.
pub fn compare(
    input: &str,
    traces: &[Trace],
    engines: &[EngineName],
    rounds: u32,
    patience: Duration,
) -> Result<Vec<Record>> {
    let started = engines.iter().map(|&name| {
        start(input, traces, name).with_context(|| format!("{name} failed on {input}"))
    });
    let mut running = started.collect::<Result<Vec<_>>>()?;
    let mut spent = Duration::ZERO;
    for _ in 0..rounds {
        for (engine, record) in &mut running {
            let time = engine.time(traces)?;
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
pub(crate) fn start(
    input: &str,
    traces: &[Trace],
    name: EngineName,
) -> Result<(Box<dyn Engine>, Record)> {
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
