//! What each library costs its user in compile time and in code size.
//!
//! This writes a small Cargo project for each library, edits it, and times Cargo's rebuilds.

mod programs;
mod project;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use programs::{CALLS_IN_FUNCTION, CRANELIFT_FRONTEND, SEALANT, Template};
use project::{Profile, Project};

/// The numbers of functions in the small program and in the large one.
pub const FUNCTIONS: [u32; 2] = [1, 200];
const EMPTY: &str = "fn main() {}\n";
/// No further rebuild of one program begins once its rebuilds have taken this many seconds.
const PATIENCE: f64 = 4.0;

/// One library's costs. Times are processor seconds, and pairs follow [`FUNCTIONS`].
pub struct Costs {
    pub library: &'static str,
    /// The first build of the library and its dependencies, if that was asked for.
    pub cold_debug: Option<f64>,
    pub cold_release: Option<f64>,
    pub debug_rebuild: [f64; 2],
    pub release_rebuild: [f64; 2],
    /// The size of the stripped binary whose `main` is empty.
    pub empty_bytes: u64,
    pub bytes: [u64; 2],
}

impl Costs {
    /// What each further builder call adds to the stripped binary.
    pub fn bytes_for_each_call(&self) -> f64 {
        let calls = (FUNCTIONS[1] - FUNCTIONS[0]) * CALLS_IN_FUNCTION;
        (self.bytes[1] as f64 - self.bytes[0] as f64) / f64::from(calls)
    }
}

/// Measures the Sealant in `checkout`, and then cranelift-frontend. Their projects stay in
/// `scratch`, so a later run builds the dependencies again only if it `is_cold`.
pub fn compare(checkout: &Path, scratch: &Path, is_cold: bool, rounds: u32) -> Result<[Costs; 2]> {
    let place = || checkout.display().to_string();
    let folder = fs::canonicalize(checkout).with_context(place)?;
    ensure!(folder.join("Cargo.lock").is_file(), "{} is no checkout of Sealant", place());
    let costs = |template: &Template| {
        let project = Project::create(scratch.join(template.library), template, &folder)?;
        measure(&project, template, is_cold, rounds)
    };
    Ok([costs(&SEALANT)?, costs(&CRANELIFT_FRONTEND)?])
}

fn measure(project: &Project, template: &Template, is_cold: bool, rounds: u32) -> Result<Costs> {
    if is_cold {
        project.clean()?;
    }
    let first_build = |profile| anyhow::Ok(is_cold.then_some(project.build(EMPTY, profile)?));
    let mut costs = Costs {
        library: template.library,
        cold_debug: first_build(Profile::Debug)?,
        cold_release: first_build(Profile::Release)?,
        debug_rebuild: [0.0; 2],
        release_rebuild: [0.0; 2],
        empty_bytes: project.binary_size()?,
        bytes: [0; 2],
    };
    for (position, functions) in FUNCTIONS.into_iter().enumerate() {
        let build = |edit, profile| project.build(&template.program(functions, edit), profile);
        // Only a debug build is incremental, so only it needs a build before the first edit.
        build(0, Profile::Debug)?;
        costs.debug_rebuild[position] = best(rounds, |round| build(round + 1, Profile::Debug))?;
        costs.release_rebuild[position] = best(rounds, |round| build(round, Profile::Release))?;
        costs.bytes[position] = project.binary_size()?;
    }
    Ok(costs)
}

fn best(rounds: u32, rebuild: impl Fn(u32) -> Result<f64>) -> Result<f64> {
    let (mut best, mut spent) = (f64::INFINITY, 0.0);
    for round in 0..rounds {
        let seconds = rebuild(round)?;
        (best, spent) = (best.min(seconds), spent + seconds);
        if spent > PATIENCE {
            break;
        }
    }
    Ok(best)
}
