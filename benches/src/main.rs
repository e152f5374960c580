//! Compares Sealant with its peers on WebAssembly modules or on generated inputs.

use std::fs;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Parser, value_parser};

use sealant_benches::engines::{Contender, EngineName, Feature, Typing, Usage};
use sealant_benches::growth::{PROGRAMS, Program};
use sealant_benches::inputs::ast;
use sealant_benches::inputs::shapes::{self, SHAPES, Shape};
use sealant_benches::inputs::wasm::{self, Body};
use sealant_benches::measure::Record;
use sealant_benches::trace::Trace;
use sealant_benches::{measure, report, scaling, threads};

/// Replays the same builder calls through Sealant and its peers. Build it with --release.
#[derive(Parser)]
#[command(group = ArgGroup::new("input").required(true))]
struct Arguments {
    /// WebAssembly modules, whose functions all go through the typed front-end
    #[arg(value_name = "FILE.wasm", group = "input")]
    modules: Vec<PathBuf>,

    /// Reduces the modules to traces with one type and three ops, which every engine takes
    #[arg(long, requires = "modules")]
    traces: bool,

    /// Lowers one function with this many locals and as many ifs, for each number
    #[arg(long, value_name = "N", value_delimiter = ',', group = "input")]
    #[arg(value_parser = value_parser!(u32).range(1..=10_000))]
    #[arg(conflicts_with_all = ["sizes", "max_calls", "max_functions", "threads", "traces"])]
    locals: Option<Vec<u32>>,

    /// Lowers generated syntax trees
    #[arg(long, group = "input", conflicts_with_all = ["sizes", "max_calls", "threads"])]
    ast: bool,

    /// Times folding, parsing, untyped variables, guards and relaxing, on the same trees
    #[arg(long, group = "input")]
    #[arg(conflicts_with_all = ["sizes", "max_calls", "threads", "engines", "kept"])]
    features: bool,

    /// Runs these programs with `finally`, errors and closures, or all of them
    #[arg(long, value_name = "NAME", num_args = 0.., value_delimiter = ',', group = "input")]
    #[arg(value_parser = program_parser())]
    #[arg(conflicts_with_all = ["max_calls", "threads", "engines", "kept"])]
    growth: Option<Vec<Program>>,

    /// Lowers only this many functions of each set of syntax trees
    #[arg(long, value_name = "N", conflicts_with_all = ["modules", "shapes", "growth"])]
    max_functions: Option<NonZeroUsize>,

    /// Runs these stress shapes, or all of them
    #[arg(long, value_name = "NAME", num_args = 0.., value_delimiter = ',', group = "input")]
    #[arg(value_parser = shape_parser())]
    shapes: Option<Vec<Shape>>,

    /// Prints an SVG chart of what --json printed for some modules
    #[arg(long, value_name = "FILE.jsonl", group = "input", exclusive = true)]
    chart: Option<PathBuf>,

    /// Prints one JSON object a line instead of tables
    #[arg(long)]
    json: bool,

    /// Pays what a compiler pays: names, spans, a new builder for each function, and keeping them all
    #[arg(long, conflicts_with_all = ["shapes", "threads"])]
    kept: bool,

    /// The engines to run [default: those of the input's usual report]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    engines: Option<Vec<EngineName>>,

    /// How often each engine is timed. Each slice of the functions counts with its best round
    #[arg(long, default_value_t = 10, value_parser = value_parser!(u32).range(1..))]
    rounds: u32,

    /// The sizes of shapes or programs, up to 1000000 [default: 100,1000,10000,100000, or 200,2000]
    #[arg(long, value_name = "N", value_delimiter = ',', conflicts_with = "modules")]
    #[arg(value_parser = value_parser!(u32).range(1..=1_000_000))]
    sizes: Option<Vec<u32>>,

    /// Leaves out the modules' functions that take more steps than this
    #[arg(long, value_name = "N", conflicts_with = "shapes")]
    max_calls: Option<usize>,

    /// Lowers each module with Sealant on one thread and on two
    #[arg(long, conflicts_with_all = ["shapes", "json", "engines"])]
    threads: bool,
}

/// Engines that take turns in one measurement, and how they are used.
type Heat<'a> = (&'a [EngineName], Usage);

impl Arguments {
    fn usage(&self) -> Usage {
        if self.kept { Usage::Kept } else { Usage::Reused }
    }

    /// The engines that were asked for, or else the usual ones.
    fn heat<'a>(&'a self, usual: &'a [EngineName]) -> Heat<'a> {
        (self.engines.as_deref().unwrap_or(usual), self.usage())
    }

    /// Unless an option narrows it, the typed front-end runs all that the report has a ratio for.
    fn typed_heats(&self) -> Vec<Heat<'_>> {
        let mut heats = vec![self.heat(EngineName::TYPED_KEPT)];
        if !self.kept && self.engines.is_none() {
            heats = vec![(EngineName::TYPED, Usage::Reused), (EngineName::TYPED_KEPT, Usage::Kept)];
            if cfg!(feature = "compile") {
                heats.push((EngineName::COMPILING, Usage::Reused));
            }
        }
        heats
    }

    fn ascending_sizes(&self, usual: &[u32]) -> Vec<u32> {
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

fn main() -> ExitCode {
    let is_closed_pipe = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
    match run(&Arguments::parse(), &mut io::stdout().lock()) {
        Err(error) if !error.downcast_ref().is_some_and(is_closed_pipe) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
        _ => ExitCode::SUCCESS,
    }
}

fn run(arguments: &Arguments, out: &mut impl Write) -> Result<()> {
    if let Some(path) = &arguments.chart {
        return draw_chart(path, out).with_context(|| path.display().to_string());
    }
    if let Some(named) = &arguments.shapes {
        return run_shapes(if named.is_empty() { SHAPES } else { named }, arguments, out);
    }
    if let Some(named) = &arguments.growth {
        return run_growth(if named.is_empty() { PROGRAMS } else { named }, arguments, out);
    }
    let trees = || ast::programs(arguments.max_functions.map_or(usize::MAX, usize::from));
    if arguments.ast {
        return run_modules(&trees(), &[arguments.heat(EngineName::LIBRARIES)], arguments, out);
    }
    if let Some(counts) = &arguments.locals {
        let function = |&count| (format!("locals-{count}"), vec![wasm::many_locals(count)]);
        let functions: Vec<_> = counts.iter().map(function).collect();
        let usual = [EngineName::Sealant, EngineName::Variables, EngineName::CraneliftFrontend];
        return run_modules(&functions, &[arguments.heat(&usual)], arguments, out);
    }
    if arguments.features {
        for (name, functions) in trees() {
            compare(&name, &functions, (Feature::ALL, Usage::Reused), arguments, out)?;
            compare(
                &format!("{name}-typed"),
                &functions,
                (Typing::ALL, Usage::Reused),
                arguments,
                out,
            )?;
        }
        return Ok(());
    }
    // A bad file is reported before any time goes into the good ones.
    let modules = arguments.modules.iter().map(|path| {
        let name = path.display().to_string();
        let bodies = load(path, arguments.max_calls).with_context(|| name.clone())?;
        Ok((name, bodies))
    });
    let modules = modules.collect::<Result<Vec<_>>>()?;
    if !arguments.traces && !arguments.threads {
        return run_modules(&modules, &arguments.typed_heats(), arguments, out);
    }
    let reduce = |(name, bodies): (_, Vec<Body>)| (name, bodies.iter().map(Body::trace).collect());
    let modules: Vec<(_, Vec<_>)> = modules.into_iter().map(reduce).collect();
    if arguments.threads {
        run_threads(&modules, arguments.rounds, out)
    } else {
        let usual = match arguments.kept {
            true => EngineName::LIBRARIES,
            false => EngineName::COMPARED,
        };
        run_modules(&modules, &[arguments.heat(usual)], arguments, out)
    }
}

fn load(path: &Path, max_calls: Option<usize>) -> Result<Vec<Body>> {
    let mut bodies = wasm::decode(&fs::read(path)?)?;
    bodies.retain(|body| max_calls.is_none_or(|max| body.steps.len() <= max));
    ensure!(!bodies.is_empty(), "there is no function to lower");
    Ok(bodies)
}

fn run_modules<I>(
    modules: &[(String, Vec<I>)],
    heats: &[Heat],
    arguments: &Arguments,
    out: &mut impl Write,
) -> Result<()>
where
    EngineName: Contender<I>,
{
    let mut results = Vec::new();
    for (name, functions) in modules {
        let records = heats.iter().map(|&heat| compare(name, functions, heat, arguments, out));
        results.push(records.collect::<Result<Vec<_>>>()?.concat());
    }
    if !arguments.json {
        report::write_ratios(&results, out)?;
    }
    Ok(())
}

/// Measures the engines on one set of functions, and writes their records.
fn compare<I>(
    name: &str,
    functions: &[I],
    (engines, usage): (&[impl Contender<I>], Usage),
    arguments: &Arguments,
    out: &mut impl Write,
) -> Result<Vec<Record>> {
    let records =
        measure::compare(name, functions, engines, usage, arguments.rounds, Duration::MAX)?;
    if arguments.json {
        report::write_json(&records, out)?;
    } else {
        report::write_module(&records, out)?;
    }
    Ok(records)
}

fn run_shapes(shapes: &[Shape], arguments: &Arguments, out: &mut impl Write) -> Result<()> {
    let usual = [EngineName::COMPARED, &[EngineName::VerifyEveryCall]].concat();
    let engines = arguments.engines.as_deref().unwrap_or(&usual);
    let sizes = arguments.ascending_sizes(&[100, 1000, 10_000, 100_000]);
    let results = shapes.iter().map(|&shape| {
        let by_size = scaling::compare(shape, &sizes, engines, arguments.rounds)?;
        Ok((shape.name, by_size))
    });
    write_by_size(results, &sizes, engines, arguments.json, out)
}

fn run_growth(programs: &[Program], arguments: &Arguments, out: &mut impl Write) -> Result<()> {
    let sizes = arguments.ascending_sizes(&[200, 2000]);
    let results = programs.iter().map(|&program| {
        let by_size = scaling::run_program(program, &sizes, arguments.rounds)?;
        Ok((program.name, by_size))
    });
    write_by_size(results, &sizes, &[EngineName::Sealant], arguments.json, out)
}

/// Writes each input's records as they come, and then how they grow.
fn write_by_size(
    results: impl Iterator<Item = Result<(&'static str, Vec<Vec<Record>>)>>,
    sizes: &[u32],
    engines: &[EngineName],
    json: bool,
    out: &mut impl Write,
) -> Result<()> {
    let mut written = Vec::new();
    for result in results {
        let (name, by_size) = result?;
        if json {
            report::write_json(&by_size.concat(), out)?;
        } else {
            report::write_shape(name, sizes, engines, &by_size, out)?;
        }
        written.push((name, by_size));
    }
    if !json {
        report::write_growth(sizes, engines, &written, out)?;
    }
    Ok(())
}

fn run_threads(modules: &[(String, Vec<Trace>)], rounds: u32, out: &mut impl Write) -> Result<()> {
    for (name, traces) in modules {
        let [one, two] = threads::compare(traces, rounds)?.map(|seconds| seconds * 1e3);
        let speed_up = one / two;
        writeln!(
            out,
            "{name}: {one:.3} ms on one thread, {two:.3} ms on two, {speed_up:.2}× as fast, identical output"
        )?;
    }
    Ok(())
}

fn draw_chart(path: &Path, out: &mut impl Write) -> Result<()> {
    let text = fs::read_to_string(path)?;
    let records = serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}'));
    report::write_chart(&records.into_iter().collect::<Result<Vec<_>, _>>()?, out)
}
