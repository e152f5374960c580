//! Compares Sealant with its peers on WebAssembly modules or on generated inputs.

mod arguments;

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Parser;

use sealant_benches::engines::{Contender, EngineName, Feature, Typing};
use sealant_benches::growth::{PROGRAMS, Program};
use sealant_benches::inputs::ast;
use sealant_benches::inputs::shapes::{SHAPES, Shape};
use sealant_benches::inputs::wasm::{self, Body};
use sealant_benches::measure::Record;
use sealant_benches::trace::Trace;
use sealant_benches::{compile_time, measure, report, scaling, threads};

use arguments::{Arguments, CHECKOUT, Heat};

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
    if let Some(checkout) = &arguments.compile_time {
        let scratch = Path::new(CHECKOUT).join("target/compile-time");
        let costs = compile_time::compare(checkout, &scratch, arguments.cold, arguments.rounds)?;
        return Ok(report::write_costs(&costs, out)?);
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
            compare(&name, &functions, &arguments.heat_of(Feature::ALL), arguments, out)?;
            compare(
                &format!("{name}-typed"),
                &functions,
                &arguments.heat_of(Typing::ALL),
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
        let records = heats.iter().map(|heat| compare(name, functions, heat, arguments, out));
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
    heat: &Heat<impl Contender<I>>,
    arguments: &Arguments,
    out: &mut impl Write,
) -> Result<Vec<Record>> {
    let records =
        measure::compare(name, functions, heat.engines, heat.usage, heat.rounds, Duration::MAX)?;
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
