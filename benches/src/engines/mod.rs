//! The builders that are compared. Each keeps its buffers from one function to the next.

mod baselines;
mod cranelift;
mod every_call;
mod ours;
#[cfg(test)]
mod tests;

use std::fmt;
use std::time::Duration;

use anyhow::Result;
use clap::ValueEnum;
use cpu_time::ThreadTime;

use crate::trace::Trace;
use baselines::{Baseline, Braun, Cytron, Floor, PhiEverywhere};
use cranelift::Cranelift;
use every_call::VerifyEveryCall;
use ours::Then;

pub(crate) use ours::Sealant;
pub use ours::lower;

/// Something that turns traces into functions.
pub trait Engine {
    /// Builds and finishes one function, in place of the one before.
    fn build(&mut self, trace: &Trace) -> Result<()>;

    /// The number of phis in that function.
    fn phi_count(&self) -> usize;

    /// Builds every function, and returns the processor time that this took.
    fn time(&mut self, traces: &[Trace]) -> Result<Duration> {
        let clock = ThreadTime::now();
        traces.iter().try_for_each(|trace| self.build(trace))?;
        Ok(clock.elapsed())
    }
}

/// An engine, as the command line and the reports name it.
#[derive(Clone, Copy, PartialEq, Eq, Debug, ValueEnum)]
pub enum EngineName {
    /// Sealant's public API, with checks on
    Sealant,
    /// The same with checks off
    SealantUnchecked,
    /// Cranelift's builder
    CraneliftFrontend,
    /// The same, then Cranelift's verifier once
    #[value(name = "cranelift-frontend+verify")]
    CraneliftFrontendVerify,
    /// Braun's algorithm with hash maps
    TextbookBraun,
    /// A phi for every variable at every join, then clean-up
    PhiEverywhere,
    /// Dominance frontiers, pruned by liveness
    Cytron,
    /// Sealant's IR with no SSA work
    Floor,
    /// Sealant, then its whole-function verifier once
    #[value(name = "sealant+verify")]
    SealantVerify,
    /// Sealant, then its printer
    #[value(name = "sealant+print")]
    SealantPrint,
    /// Sealant, then leaving SSA and recovering structure
    #[value(name = "sealant+emit")]
    SealantEmit,
    /// Sealant, then its editor with the four passes
    #[value(name = "sealant+edit")]
    SealantEdit,
    /// Sealant with checks off, and its whole-function verifier after every instruction
    VerifyEveryCall,
}

use EngineName as Name;

impl EngineName {
    /// The engines that run on modules, unless others are asked for.
    pub const COMPARED: &[Self] = &[
        Name::Sealant,
        Name::SealantUnchecked,
        Name::CraneliftFrontend,
        Name::CraneliftFrontendVerify,
        Name::TextbookBraun,
        Name::PhiEverywhere,
        Name::Cytron,
        Name::Floor,
    ];

    /// A new engine, which has allocated next to nothing.
    pub fn start(self) -> Box<dyn Engine> {
        match self {
            Name::Sealant => Box::new(Sealant::new(true, Then::Nothing)),
            Name::SealantUnchecked => Box::new(Sealant::new(false, Then::Nothing)),
            Name::SealantVerify => Box::new(Sealant::new(true, Then::Verify)),
            Name::SealantPrint => Box::new(Sealant::new(true, Then::Print)),
            Name::SealantEmit => Box::new(Sealant::new(true, Then::Emit)),
            Name::SealantEdit => Box::new(Sealant::new(true, Then::Edit)),
            Name::VerifyEveryCall => Box::new(VerifyEveryCall::new()),
            Name::CraneliftFrontend => Box::new(Cranelift::new(false)),
            Name::CraneliftFrontendVerify => Box::new(Cranelift::new(true)),
            Name::TextbookBraun => Box::<Baseline<Braun>>::default(),
            Name::PhiEverywhere => Box::<Baseline<PhiEverywhere>>::default(),
            Name::Cytron => Box::<Baseline<Cytron>>::default(),
            Name::Floor => Box::<Baseline<Floor>>::default(),
        }
    }

    /// Whether this is Sealant as users run it, which should scale on every shape.
    pub fn is_ours(self) -> bool {
        self.to_string().starts_with("sealant")
    }
}

impl fmt::Display for EngineName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}
