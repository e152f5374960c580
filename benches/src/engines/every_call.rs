//! What checking would cost without the incremental verifier: a whole check after each mutation.
//!
//! Only a finished function can be verified. So after each call that adds an instruction, the
//! function so far is closed and finished, off the clock, and only its check is timed.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::ours::{Sealant, Then};
use super::{Engine, Usage};
use crate::trace::{Call, Trace};

pub(super) struct VerifyEveryCall(Sealant);

impl VerifyEveryCall {
    pub(super) fn new() -> Self {
        Self(Sealant::new(false, Then::Nothing, Usage::Reused))
    }

    fn time_checks(&mut self, trace: &Trace) -> Result<Duration> {
        let mut total = Duration::ZERO;
        for prefix in closed_prefixes(trace) {
            self.0.build(&prefix)?;
            let clock = Instant::now();
            self.0.function().map_or(Ok(()), |it| it.verify())?;
            total += clock.elapsed();
        }
        Ok(total)
    }
}

impl Engine for VerifyEveryCall {
    fn build(&mut self, trace: &Trace) -> Result<()> {
        self.time(std::slice::from_ref(trace)).map(drop)
    }

    fn time(&mut self, traces: &[Trace]) -> Result<Duration> {
        let checks: Result<Duration> = traces.iter().map(|it| self.time_checks(it)).sum();
        Ok(checks? + self.0.time(traces)?)
    }

    fn phi_count(&self) -> usize {
        self.0.phi_count()
    }
}

/// The trace up to each of its instructions, with `unreachable` in the blocks that have not ended.
fn closed_prefixes(trace: &Trace) -> impl Iterator<Item = Trace> {
    let (mut has_ended, mut current) = (vec![false; trace.blocks as usize], 0);
    let close_after = move |(position, call): (usize, &Call)| {
        match *call {
            Call::SwitchTo(block) => {
                current = block;
                return None;
            }
            Call::Param(_) | Call::Read(..) | Call::Write(..) => return None,
            Call::Seal(_) | Call::SealRest => return None,
            Call::Const(..) | Call::Negate(_) | Call::Subtract(..) => {}
            _ => has_ended[current as usize] = true,
        }
        let mut prefix = trace.clone();
        prefix.calls.truncate(position + 1);
        for block in (0..trace.blocks).filter(|&it| !has_ended[it as usize]) {
            prefix.calls.extend([Call::SwitchTo(block), Call::Unreachable]);
        }
        Some(prefix)
    };
    trace.calls.iter().enumerate().filter_map(close_after)
}

#[test]
fn each_prefix_has_one_more_instruction() {
    use sealant::Kind;
    let trace = crate::inputs::random::structured(3, 40);
    let count = |trace: &Trace| {
        let function = super::lower(trace).unwrap();
        let insts = function.blocks().flat_map(|block| function.insts(block));
        insts.filter(|&it| !matches!(function.kind(it), Kind::Unreachable)).count()
    };
    assert!(closed_prefixes(&trace).map(|it| count(&it)).eq(1..=count(&trace)));
}
