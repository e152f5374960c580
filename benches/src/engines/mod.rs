//! The builders that are compared, and the two ways in which they are used.

mod ast;
mod baselines;
mod copying;
mod cranelift;
mod every_call;
mod native;
mod ours;
mod source;
#[cfg(test)]
mod tests;
mod typed;

use std::fmt;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::ValueEnum;
use cpu_time::ThreadTime;

use crate::trace::Trace;
use baselines::{Baseline, Braun, Cytron, Floor, PhiEverywhere};
use copying::{Copying, Pass};
use cranelift::Cranelift;
use every_call::VerifyEveryCall;
use native::{Compiled, Translated, Variables};
use ours::Then;

pub use ast::{Feature, Typing};
pub(crate) use ours::Sealant;
pub use ours::lower;
pub use typed::{Op, Wasm};

/// Something that turns inputs into functions.
pub trait Engine<I = Trace> {
    /// Builds and finishes one function.
    fn build(&mut self, input: &I) -> Result<()>;

    /// The number of phis in that function.
    fn phi_count(&self) -> usize;

    /// Frees the functions that [`Usage::Kept`] has kept.
    fn release(&mut self) {}

    /// Builds every function, and returns the processor time that this took.
    fn time(&mut self, inputs: &[I]) -> Result<Duration> {
        let clock = ThreadTime::now();
        inputs.iter().try_for_each(|input| self.build(input))?;
        Ok(clock.elapsed())
    }
}

/// How a front-end uses its builder.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Usage {
    /// Nothing has a name or a span, and each function takes over the memory of the one before.
    Reused,
    /// Variables and blocks have names, and instructions spans. Each function has a new builder,
    /// and is kept.
    Kept,
}

/// Names an engine for inputs of one kind.
pub trait Contender<I>: Copy + fmt::Display {
    /// A new engine, which has allocated next to nothing.
    fn engine(self, usage: Usage) -> Result<Box<dyn Engine<I>>>;
}

impl Contender<Trace> for EngineName {
    fn engine(self, usage: Usage) -> Result<Box<dyn Engine>> {
        match (self, usage) {
            (Name::VerifyEveryCall, Usage::Reused) => boxed(|| Ok(VerifyEveryCall::new())),
            (Name::TextbookBraun, Usage::Reused) => boxed(|| Ok(Baseline::<Braun>::default())),
            (Name::PhiEverywhere, Usage::Reused) => {
                boxed(|| Ok(Baseline::<PhiEverywhere>::default()))
            }
            (Name::Cytron, Usage::Reused) => boxed(|| Ok(Baseline::<Cytron>::default())),
            (Name::Floor, Usage::Reused) => boxed(|| Ok(Baseline::<Floor>::default())),
            (Name::SealantSimplify, Usage::Reused) => boxed(|| Copying::new(Pass::Simplify)),
            (Name::SealantInline, Usage::Reused) => boxed(|| Copying::new(Pass::Inline)),
            (Name::SealantPromote, Usage::Reused) => boxed(|| Copying::new(Pass::Promote)),
            (Name::SealantClif, Usage::Reused) => boxed(|| Ok(Translated::default())),
            (Name::Variables, Usage::Reused) => boxed(|| Ok(Variables::default())),
            (Name::SealantCompile, Usage::Reused) => boxed(|| Compiled::new(Translated::default())),
            (Name::VariablesCompile, Usage::Reused) => {
                boxed(|| Compiled::new(Variables::default()))
            }
            (Name::CraneliftFrontendCompile, Usage::Reused) => {
                boxed(|| Compiled::new(<Cranelift>::new(false, usage)))
            }
            _ => library::<_, ours::Replay, cranelift::Replay>(self, usage),
        }
    }
}

/// Makes each engine in a stack frame of its own. One frame for all takes 127 KB in a debug build.
fn boxed<I, E: Engine<I> + 'static>(
    make: impl FnOnce() -> Result<E>,
) -> Result<Box<dyn Engine<I>>> {
    Ok(Box::new(make()?))
}

/// Sealant or cranelift-frontend, each behind its own front-end for the input.
fn library<I, Ours, Theirs>(name: EngineName, usage: Usage) -> Result<Box<dyn Engine<I>>>
where
    Ours: ours::FrontEnd<Input = I> + 'static,
    Theirs: cranelift::FrontEnd<Input = I> + 'static,
{
    let sealant = |checks, then| Box::new(Sealant::<Ours>::new(checks, then, usage));
    Ok(match name {
        Name::Sealant => sealant(true, Then::Nothing),
        Name::SealantUnchecked => sealant(false, Then::Nothing),
        Name::SealantVerify => sealant(true, Then::Verify),
        Name::SealantPrint => sealant(true, Then::Print),
        Name::SealantEmit => sealant(true, Then::Emit),
        Name::SealantEdit => sealant(true, Then::Edit),
        Name::CraneliftFrontend => Box::new(Cranelift::<Theirs>::new(false, usage)),
        Name::CraneliftFrontendVerify => Box::new(Cranelift::<Theirs>::new(true, usage)),
        Name::SealantFolding
        | Name::SealantTry
        | Name::SealantTracked
        | Name::SealantShared
        | Name::CraneliftFrontendShared => bail!("it takes only the typed front-end"),
        _ => bail!("it runs only on modules and shapes, and without --kept"),
    })
}

/// An engine, as the command line and the reports name it.
#[derive(Clone, Copy, PartialEq, Eq, Debug, ValueEnum)]
pub enum EngineName {
    /// Sealant's public API, with checks on
    Sealant,
    /// The same with checks off
    SealantUnchecked,
    /// Sealant with folding on
    SealantFolding,
    /// Sealant with each function's body in one try
    SealantTry,
    /// Sealant with every variable tracked for a debugger
    SealantTracked,
    /// Sealant with one builder for all functions, even if they are kept
    SealantShared,
    /// Cranelift's builder with one context for all functions, even if they are kept
    CraneliftFrontendShared,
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
    /// Sealant, then simplifying
    #[value(name = "sealant+simplify")]
    SealantSimplify,
    /// Sealant with a call for each constant, then inlining them all
    #[value(name = "sealant+inline")]
    SealantInline,
    /// Sealant with a stack slot for each variable, then promoting them all
    #[value(name = "sealant+promote")]
    SealantPromote,
    /// Sealant, then its back-end to Cranelift's IR
    #[value(name = "sealant+clif")]
    SealantClif,
    /// Sealant's variables on Cranelift's IR
    #[value(name = "sealant-variables")]
    Variables,
    /// Sealant and its back-end, then machine code
    #[value(name = "sealant+compile")]
    SealantCompile,
    /// Sealant's variables on Cranelift's IR, then machine code
    #[value(name = "sealant-variables+compile")]
    VariablesCompile,
    /// Cranelift's builder, then machine code
    #[value(name = "cranelift-frontend+compile")]
    CraneliftFrontendCompile,
    /// Sealant with checks off, and its whole-function verifier after every instruction
    VerifyEveryCall,
}

use EngineName as Name;

impl EngineName {
    /// The engines that the typed front-end runs, unless others are asked for.
    pub const TYPED: &[Self] = &[
        Name::Sealant,
        Name::SealantUnchecked,
        Name::SealantFolding,
        Name::SealantTry,
        Name::SealantTracked,
        Name::SealantClif,
        Name::Variables,
        Name::CraneliftFrontend,
    ];

    /// The same with [`Usage::Kept`].
    pub const TYPED_KEPT: &[Self] = &[
        Name::Sealant,
        Name::SealantShared,
        Name::CraneliftFrontend,
        Name::CraneliftFrontendShared,
    ];

    /// The engines that go on to machine code.
    pub const COMPILING: &[Self] =
        &[Name::SealantCompile, Name::VariablesCompile, Name::CraneliftFrontendCompile];

    /// The engines that run on traces, unless others are asked for.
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

    /// Those of them that take every input and every [`Usage`].
    pub const LIBRARIES: &[Self] = Self::COMPARED.split_at(4).0;

    /// A new engine for traces, which reuses its memory.
    pub fn start(self) -> Box<dyn Engine> {
        self.engine(Usage::Reused).expect("every engine can be used so")
    }

    /// Whether this is Sealant as users run it, which should scale on every shape.
    pub fn is_ours(self) -> bool {
        let name = self.to_string();
        name.starts_with("sealant") && !name.ends_with("+compile")
    }
}

impl fmt::Display for EngineName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}
