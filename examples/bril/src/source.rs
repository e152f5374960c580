//! A program's file, and the faults that point into it.

use std::io::{self, Write};
use std::{fmt, fs, path::Path};

use sealant::Span;

use crate::lines::Lines;

/// What is wrong with a program, or what went wrong in running it.
#[derive(Debug)]
pub struct Fault {
    /// Byte offsets into the text.
    pub span: Option<Span>,
    pub message: String,
}

impl Fault {
    pub fn at(span: Span, message: impl Into<String>) -> Self {
        let (span, message) = (Some(span), message.into());
        Self { span, message }
    }
}

impl From<sealant::Error> for Fault {
    fn from(error: sealant::Error) -> Self {
        let (span, message) = (error.span(), error.message().into());
        Self { span, message }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Fault {}

pub struct Source {
    name: String,
    text: String,
}

impl Source {
    /// Reads `path` and runs `command` on it. Reports any error, and gives the exit status.
    pub fn with(path: &Path, command: impl FnOnce(&Self) -> anyhow::Result<()>) -> u8 {
        let name = path.display().to_string();
        let bytes = match fs::read(path) {
            Ok(bytes) if bytes.len() < u32::MAX as usize => bytes,
            Ok(_) => return fail(format_args!("{name}: the file is larger than 4 GiB")),
            Err(error) => return fail(format_args!("{name}: {error}")),
        };
        match String::from_utf8(bytes) {
            Ok(text) => {
                let source = Self { name, text };
                source.report(command(&source))
            }
            Err(error) => {
                let end = error.utf8_error().valid_up_to() as u32;
                let text = String::from_utf8_lossy(error.as_bytes()).into();
                let fault = Fault::at((end..end).into(), "this is not UTF-8");
                Self { name, text }.report(Err(fault.into()))
            }
        }
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Prints an error with its place, and gives the exit status. A closed pipe is no error.
    pub fn report(&self, result: anyhow::Result<()>) -> u8 {
        let Err(error) = result else { return 0 };
        match error.downcast_ref().map(io::Error::kind) {
            Some(io::ErrorKind::BrokenPipe) => return 0,
            Some(_) => return fail(format_args!("cannot write the output: {error}")),
            None => {}
        }
        match error.downcast_ref().and_then(|fault: &Fault| fault.span) {
            Some(span) => {
                let (line, column) = Lines::new(&self.text).locate(span.start);
                fail(format_args!("{}:{line}:{column}: {error}", self.name))
            }
            None => fail(format_args!("{}: {error:#}", self.name)),
        }
    }
}

fn fail(message: fmt::Arguments<'_>) -> u8 {
    // If stderr is closed too, the status is all that can be reported.
    let _ = writeln!(io::stderr(), "error: {message}");
    2
}
