//! Prints the processor time in which Wasmtime compiles each module that the arguments name, and
//! then a function with many locals at two sizes. Each time is the least of three.

use std::{env, fs, path::Path};

use cpu_time::ThreadTime;
use wasmtime::{Engine, Result};

fn main() -> Result<()> {
    let engine = Engine::default();
    for file in env::args().skip(1) {
        let name = Path::new(&file).file_stem().unwrap_or_default();
        report(&engine, &name.to_string_lossy(), &fs::read(&file)?)?;
    }
    for count in [2000, 4000] {
        report(&engine, &format!("{count}-locals"), many_locals(count).as_bytes())?;
    }
    Ok(())
}

fn report(engine: &Engine, name: &str, module: &[u8]) -> Result<()> {
    let mut least = f64::INFINITY;
    for _ in 0..3 {
        let start = ThreadTime::now();
        engine.precompile_module(module)?;
        least = least.min(start.elapsed().as_secs_f64());
    }
    println!("{name}\t{least:.3} s");
    Ok(())
}

/// A row of `if`s, each of which reads a local that nothing has touched since the entry.
fn many_locals(count: usize) -> String {
    let step = |local| format!("(if (local.get 0) (then (call $use (local.get {local}))))");
    let (locals, steps) = (" i32".repeat(count), (1..=count).map(step).collect::<String>());
    format!(
        r#"(module (import "" "" (func $use (param i32))) (func (param i32) (local{locals}) {steps}))"#
    )
}
