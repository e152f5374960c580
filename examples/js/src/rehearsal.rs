//! The command's guard against text that would exhaust oxc's parser.
//!
//! That parser recurses without a limit, and only it can tell how deep a text nests: whether a `/`
//! begins a regular expression, for one, depends on the grammar. So it rehearses in a child
//! process, where running out of stack or memory does no harm.

use std::env;
use std::io::{self, Write};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use sealant_js::{NESTING_LIMIT, Refusal};

/// What the parser ran out of.
enum Shortage {
    Stack,
    Memory,
}

/// Refuses `source` unless the parser gets through it.
pub(crate) fn check(source: &str) -> Result<()> {
    let Some(shortage) = attempt(source)? else {
        return Ok(());
    };
    // A nest that overflows has more levels than the limit, and each takes a byte. So a place that
    // is this near to the overflow lies inside it.
    let (mut fits, mut too_long) = (0, source.len());
    while too_long - fits > NESTING_LIMIT {
        let middle = source.floor_char_boundary(fits.midpoint(too_long));
        match attempt(&source[..middle])? {
            Some(_) => too_long = middle,
            None => fits = middle,
        }
    }
    bail!(match shortage {
        Shortage::Stack => Refusal::too_deep(source, fits),
        Shortage::Memory =>
            Refusal::new(source, fits, "what follows exceeds the limit on the parser's memory"),
    })
}

fn attempt(source: &str) -> Result<Option<Shortage>> {
    let mut child = Command::new(env::current_exe()?)
        .arg("rehearse")
        .env("RUST_BACKTRACE", "0")
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .context("cannot start the parser")?;
    let input = child.stdin.as_mut().expect("it is piped");
    let sent = input.write_all(source.as_bytes());
    let output = child.wait_with_output()?;
    match String::from_utf8_lossy(&output.stderr).trim() {
        _ if output.status.success() => Ok(sent.map(|()| None)?),
        cause if cause.contains("overflowed its stack") => Ok(Some(Shortage::Stack)),
        cause if cause.contains("memory") => Ok(Some(Shortage::Memory)),
        cause => bail!("the parser failed ({}): {cause}", output.status),
    }
}

/// The child's part.
pub(crate) fn rehearse() -> Result<()> {
    let source = io::read_to_string(io::stdin())?;
    #[cfg(target_os = "linux")]
    {
        use rlimit::Resource;
        // Aborting is an answer here, and should leave no core dump.
        Resource::CORE.set(0, 0)?;
        // oxc reads each level of `(a = (a = …))` as an arrow's parameters first, and frees nothing
        // when it goes back. That takes quadratic time and memory, so a linear limit bounds both.
        let bytes = (192 << 20) + 256 * source.len() as u64;
        let bytes = bytes.min(Resource::DATA.get_soft()?);
        Resource::DATA.set(bytes, bytes)?;
    }
    sealant_js::rehearse(&source)
}
