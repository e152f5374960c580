//! The command line, and the measurements that it asks for.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Context;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Parser, value_parser};

use sealant_benches::engines::{EngineName, Usage};
use sealant_benches::growth::{PROGRAMS, Program};
use sealant_benches::inputs::shapes::{self, SHAPES, Shape};

/// The checkout that this program was built from.
pub(crate) const CHECKOUT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// Makes the same builder calls on Sealant and on its peers. Build it with --release.
#[derive(Parser)]
#[command(group = ArgGroup::new("input").required(true))]
pub(crate) struct Arguments {
    /// WebAssembly modules, whose functions all go through the typed front-end
    #[arg(value_name = "FILE.wasm", group = "input")]
    pub(crate) modules: Vec<PathBuf>,

    /// Reduces the modules to traces with one type and three ops, which every engine takes
    #[arg(long, conflicts_with_all = ["ast", "features", "growth", "shapes"])]
    pub(crate) traces: bool,

    /// Lowers one function with this many locals and as many ifs, for each number
    #[arg(long, value_name = "N", value_delimiter = ',', group = "input")]
    #[arg(value_parser = value_parser!(u32).range(1..=10_000))]
    #[arg(conflicts_with_all = ["sizes", "max_calls", "max_functions", "threads", "traces"])]
    pub(crate) locals: Option<Vec<u32>>,

    /// Lowers generated syntax trees
    #[arg(long, group = "input", conflicts_with_all = ["sizes", "max_calls", "threads"])]
    pub(crate) ast: bool,

    /// Times folding, parsing, untyped variables, guards and relaxing, on the same trees
    #[arg(long, group = "input")]
    #[arg(conflicts_with_all = ["sizes", "max_calls", "threads", "engines", "kept"])]
    pub(crate) features: bool,

    /// Runs these programs with `finally`, errors and closures, or all of them
    #[arg(long, value_name = "NAME", num_args = 0.., value_delimiter = ',', group = "input")]
    #[arg(value_parser = program_parser())]
    #[arg(conflicts_with_all = ["max_calls", "threads", "engines", "kept"])]
    pub(crate) growth: Option<Vec<Program>>,

    /// Lowers only this many functions of each set of syntax trees
    #[arg(long, value_name = "N", conflicts_with_all = ["modules", "shapes", "growth"])]
    pub(crate) max_functions: Option<NonZeroUsize>,

    /// Runs these stress shapes, or all of them
    #[arg(long, value_name = "NAME", num_args = 0.., value_delimiter = ',', group = "input")]
    #[arg(value_parser = shape_parser())]
    pub(crate) shapes: Option<Vec<Shape>>,

    /// Measures a user's rebuild times and code size, with this checkout of Sealant or another
    #[arg(long, value_name = "CHECKOUT", group = "input")]
    #[arg(num_args = 0..=1, default_missing_value = CHECKOUT)]
    #[arg(conflicts_with_all = ["sizes", "max_calls", "max_functions", "threads", "engines"])]
    #[arg(conflicts_with_all = ["kept", "json", "traces"])]
    pub(crate) compile_time: Option<PathBuf>,

    /// With --compile-time, also times the first build of each library and its dependencies
    #[arg(long, conflicts_with_all = ["modules", "locals", "ast", "features", "growth", "shapes"])]
    pub(crate) cold: bool,

    /// Prints an SVG chart of what --json printed for some modules
    #[arg(long, value_name = "FILE.jsonl", group = "input", exclusive = true)]
    pub(crate) chart: Option<PathBuf>,

    /// Prints one JSON object a line instead of tables
    #[arg(long)]
    pub(crate) json: bool,

    /// Pays what a compiler pays: names, spans, a new builder for each function, and keeping them all
    #[arg(long, conflicts_with_all = ["shapes", "threads"])]
    pub(crate) kept: bool,

    /// The engines to run [default: those of the input's usual report]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub(crate) engines: Option<Vec<EngineName>>,

    /// How often each engine is timed. Each slice of the functions counts with its best round
    #[arg(long, default_value_t = 10, value_parser = value_parser!(u32).range(1..))]
    pub(crate) rounds: u32,

    /// The sizes of shapes or programs, up to 1000000 [default: 100,1000,10000,100000, or 200,2000]
    #[arg(long, value_name = "N", value_delimiter = ',', conflicts_with = "modules")]
    #[arg(value_parser = value_parser!(u32).range(1..=1_000_000))]
    pub(crate) sizes: Option<Vec<u32>>,

    /// Leaves out the modules' functions that take more steps than this
    #[arg(long, value_name = "N", conflicts_with = "shapes")]
    pub(crate) max_calls: Option<usize>,

    /// Lowers each module with Sealant on one thread and on two
    #[arg(long, conflicts_with_all = ["shapes", "json", "engines"])]
    pub(crate) threads: bool,
}

/// Engines that take turns in one measurement.
pub(crate) struct Heat<'a, E = EngineName> {
    pub(crate) engines: &'a [E],
    pub(crate) usage: Usage,
    pub(crate) rounds: u32,
}

impl Arguments {
    pub(crate) fn heat_of<'a, E>(&self, engines: &'a [E]) -> Heat<'a, E> {
        let usage = if self.kept { Usage::Kept } else { Usage::Reused };
        Heat { engines, usage, rounds: self.rounds }
    }

    /// The engines that were asked for, or else the usual ones.
    pub(crate) fn heat<'a>(&'a self, usual: &'a [EngineName]) -> Heat<'a> {
        self.heat_of(self.engines.as_deref().unwrap_or(usual))
    }

    /// Unless an option narrows it, the typed front-end runs all that the report has a ratio for.
    pub(crate) fn typed_heats(&self) -> Vec<Heat<'_>> {
        let kept = self.heat(EngineName::TYPED_KEPT);
        if self.kept || self.engines.is_some() {
            return vec![kept];
        }
        let mut heats = vec![self.heat(EngineName::TYPED), Heat { usage: Usage::Kept, ..kept }];
        if cfg!(feature = "compile") {
            // One round of machine code takes longer than all the rounds of the others.
            heats.push(Heat { rounds: 1, ..self.heat(EngineName::COMPILING) });
        }
        heats
    }

    pub(crate) fn ascending_sizes(&self, usual: &[u32]) -> Vec<u32> {
        let mut sizes = self.sizes.as_deref().unwrap_or(usual).to_vec();
        sizes.sort_unstable();
        sizes.dedup();
        sizes
    }
}

fn shape_parser() -> impl TypedValueParser<Value = Shape> {
    PossibleValuesParser::new(SHAPES.iter().map(|shape| shape.name))
        .try_map(|name| shapes::named(&name).context("no such shape"))
}

fn program_parser() -> impl TypedValueParser<Value = Program> {
    let named = |name: String| PROGRAMS.iter().find(|it| it.name == name).copied();
    PossibleValuesParser::new(PROGRAMS.iter().map(|program| program.name))
        .try_map(move |name| named(name).context("no such program"))
}
