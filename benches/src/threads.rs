//! Lowers one module on one thread and on two, and compares the times and the results.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::engines::{Engine, Sealant};
use crate::trace::Trace;

/// The best elapsed seconds on one thread and on two. It is an error if their functions differ.
pub fn compare(traces: &[Trace], rounds: u32) -> Result<[f64; 2]> {
    let mut engines = [Sealant::default(), Sealant::default()];
    let print = |engine: &Sealant| engine.function().map(ToString::to_string);
    ensure!(
        lower_all(traces, &mut engines[..1], print)? == lower_all(traces, &mut engines, print)?,
        "two threads built other functions than one did"
    );
    let mut best = [f64::INFINITY; 2];
    for _ in 0..rounds {
        for (threads, best) in (1..).zip(&mut best) {
            let clock = Instant::now();
            lower_all(traces, &mut engines[..threads], |_| ())?;
            *best = best.min(clock.elapsed().as_secs_f64());
        }
    }
    Ok(best)
}

/// Gives each engine a thread, which takes the next trace whenever it is free. Returns what
/// `observe` saw of each function, in the order of the traces.
fn lower_all<T: Send>(
    traces: &[Trace],
    engines: &mut [Sealant],
    observe: impl Fn(&Sealant) -> T + Sync,
) -> Result<Vec<(usize, T)>> {
    let next = AtomicUsize::new(0);
    let work = |engine: &mut Sealant| {
        let mut seen = Vec::new();
        loop {
            let position = next.fetch_add(1, Ordering::Relaxed);
            let Some(trace) = traces.get(position) else {
                return anyhow::Ok(seen);
            };
            engine.build(trace)?;
            seen.push((position, observe(engine)));
        }
    };
    thread::scope(|scope| {
        let workers: Vec<_> = engines.iter_mut().map(|it| scope.spawn(|| work(it))).collect();
        let mut seen = Vec::new();
        for worker in workers {
            seen.extend(worker.join().expect("a worker does not panic")?);
        }
        seen.sort_by_key(|&(position, _)| position);
        Ok(seen)
    })
}
