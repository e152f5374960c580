//! Compares the round trip through SSA with that of the `waffle` crate, on one thread.
//!
//! Each run has a process of its own, and reads its processor time and peak memory from Linux.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use waffle::{FrontendOptions, FuncDecl, OptOptions};
use wasmparser::Payload;

#[derive(Parser)]
struct Arguments {
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Run only this engine, in this process.
    #[arg(long)]
    engine: Option<Engine>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Engine {
    Sealant,
    /// The plain round trip, which holds every function's IR at once.
    Waffle,
    /// One function at a time, for the least memory.
    WaffleStreamed,
    /// One function at a time with waffle's optimizations, for the smallest code.
    WaffleOptimized,
}

fn main() -> Result<()> {
    let Arguments { files, engine } = Arguments::parse();
    if let Some(engine) = engine {
        return files.iter().try_for_each(|file| measure(engine, file));
    }
    println!("{:<14}{:<18}{:>8}{:>9}{:>11}", "input", "engine", "seconds", "peak MB", "code size");
    for file in &files {
        for engine in Engine::value_variants() {
            let status = Command::new(env::current_exe()?)
                .args(["--engine", &engine.name()])
                .arg(file)
                .status()?;
            ensure!(status.success(), "{} failed", engine.name());
        }
    }
    Ok(())
}

fn measure(engine: Engine, file: &Path) -> Result<()> {
    let input = fs::read(file)?;
    let output = engine.round_trip(&input)?;
    let seconds = number_after("/proc/self/schedstat", "")? / 1e9;
    let megabytes = number_after("/proc/self/status", "VmHWM:")? * 1024.0 / 1e6;
    let growth = code_size(&output)? / code_size(&input)?;
    let (input, engine) = (file.file_name().unwrap_or_default().display(), engine.name());
    println!("{input:<14}{engine:<18}{seconds:>8.2}{megabytes:>9.0}{growth:>10.3}x");
    Ok(())
}

impl Engine {
    fn name(self) -> String {
        self.to_possible_value().expect("none is skipped").get_name().into()
    }

    fn round_trip(self, bytes: &[u8]) -> Result<Vec<u8>> {
        if let Self::Sealant = self {
            return sealant_wasm::Module::parse(bytes)?.rewrite();
        }
        let mut module = waffle::Module::from_wasm_bytes(bytes, &FrontendOptions::default())?;
        if let Self::Waffle = self {
            module.expand_all_funcs()?;
        }
        for id in module.funcs.iter() {
            if let FuncDecl::Lazy(signature, name, _) = &module.funcs[id] {
                let mut body = module.clone_and_expand_body(id)?;
                if let Self::WaffleOptimized = self {
                    body.optimize(&OptOptions::default());
                }
                module.funcs[id] =
                    FuncDecl::Compiled(*signature, name.clone(), body.compile()?.into_raw_body());
            }
        }
        module.to_wasm_bytes()
    }
}

fn number_after(path: &str, key: &str) -> Result<f64> {
    let text = fs::read_to_string(path)?;
    let number = text.split_once(key).and_then(|(_, rest)| rest.split_whitespace().next());
    Ok(number.with_context(|| format!("{path} lacks `{key}`"))?.parse()?)
}

fn code_size(module: &[u8]) -> Result<f64> {
    let size = wasmparser::Parser::new(0).parse_all(module).find_map(|payload| match payload {
        Ok(Payload::CodeSectionStart { size, .. }) => Some(size.into()),
        _ => None,
    });
    size.context("the module has no code")
}
