//! All the errors of a check, and the printout that puts each beside its line.

use alloc::{string::String, string::ToString, vec::Vec};
use core::fmt::{self, Formatter};
use core::ops::Range;

use hashbrown::{HashMap, HashSet};

use super::shape::counted;
use crate::ir::error::Error;
use crate::ir::{AnyFunction, Inst, Skeleton};
use crate::text::{Line, Printer, write_comment};

/// Every error that a check found. There is at least one.
///
/// `Display` and `Debug` both print each faulty function, with its errors below their lines.
///
/// ```
/// use sealant::{basic::Basic, text};
///
/// let module = text::parse(Basic, "function @f() {\nentry.0:\n}")?;
/// let expected = "\
/// `f` has 1 error:
/// function @f() {
/// entry.0:
/// ; ^ error: entry.0 does not end in a terminator
/// }";
/// assert_eq!(module.verify().unwrap_err().to_string(), expected);
/// # Ok::<(), text::ParseError>(())
/// ```
#[derive(Clone)]
pub struct Report {
    errors: Vec<Error>,
    /// Each faulty function's name, and its part of `errors`.
    functions: Vec<(String, Range<usize>)>,
    printout: String,
}

impl Report {
    /// The errors, in the order of their lines in the printout.
    pub fn errors(&self) -> &[Error] {
        &self.errors
    }

    /// Each faulty function's name, with its errors.
    pub fn by_function(&self) -> impl Iterator<Item = (&str, &[Error])> {
        let functions = self.functions.iter();
        functions.map(|(name, range)| (name.as_str(), &self.errors[range.clone()]))
    }

    pub(super) fn of(
        findings: &mut dyn Iterator<Item = (AnyFunction<'_>, Vec<Error>)>,
    ) -> Result<(), Self> {
        let mut report =
            Self { errors: Vec::new(), functions: Vec::new(), printout: String::new() };
        for (function, mut errors) in findings.filter(|(_, it)| !it.is_empty()) {
            // Two operands or edges of one instruction can have the same fault.
            let mut seen = HashSet::new();
            errors.retain(|it| seen.insert((it.block(), it.inst(), it.to_string())));
            if !report.errors.is_empty() {
                report.printout.push_str("\n\n");
            }
            report.printout += &fmt::from_fn(|f| write_annotated(f, function, &errors)).to_string();
            let first = report.errors.len();
            report.errors.extend(errors);
            report.functions.push((function.name().into(), first..report.errors.len()));
        }
        if report.errors.is_empty() { Ok(()) } else { Err(report) }
    }

    pub(super) fn of_one(function: AnyFunction<'_>, errors: Vec<Error>) -> Result<(), Self> {
        Self::of(&mut core::iter::once((function, errors)))
    }
}

/// Gives `error` the place of `inst`: in the function, in the front-end and in the source.
pub(crate) fn locate(function: &Skeleton, inst: Inst, error: Error) -> Error {
    error
        .in_block(function.inst_block(inst))
        .on_inst(inst)
        .at(function.origin(inst))
        .with_span(function.inst_span(inst))
}

fn write_annotated(
    f: &mut Formatter<'_>,
    function: AnyFunction<'_>,
    errors: &[Error],
) -> fmt::Result {
    let mut by_line: HashMap<Line, Vec<&Error>> = HashMap::new();
    for error in errors {
        let line = error.inst().map(Line::Inst).or(error.block().map(Line::Block));
        by_line.entry(line.unwrap_or(Line::Function)).or_default().push(error);
    }
    writeln!(f, "`{}` has {}:", function.name(), counted(errors.len(), "error"))?;
    Printer::new(function, f).write(f, &Vec::from_iter(function.blocks()), &mut |f, line| {
        let indent = if matches!(line, Line::Inst(_)) { "    " } else { "" };
        by_line
            .get(&line)
            .into_iter()
            .flatten()
            .try_for_each(|error| write_comment(f, indent, format_args!("^ error: {error}")))
    })
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.printout)
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl core::error::Error for Report {}
