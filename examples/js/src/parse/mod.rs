//! Source text to a syntax tree that holds only what the lowering supports.

mod subset;

use std::collections::HashSet;

use oxc::allocator::Allocator;
use oxc::ast::ast::Program;
use oxc::diagnostics::OxcDiagnostic;
use oxc::parser::{ParseOptions, Parser, ParserReturn};
use oxc::semantic::SemanticBuilder;
use oxc::span::SourceType;
use oxc::syntax::line_terminator::is_line_terminator;

use crate::scopes::Scopes;

/// The most levels that a syntax tree may have.
pub const NESTING_LIMIT: usize = 10_000;

/// Why a program is not lowered, and where the cause stands.
#[derive(Debug)]
pub struct Refusal {
    /// The line, from 1.
    pub line: usize,
    /// The column in characters, from 1.
    pub column: usize,
    pub message: String,
}

impl Refusal {
    /// A refusal at the byte `offset` of `source`.
    pub fn new(source: &str, offset: usize, message: impl Into<String>) -> Self {
        let before = source[..offset].replace("\r\n", "\n");
        let lines: Vec<&str> = before.split(is_line_terminator).collect();
        let column = lines.last().map_or(0, |line| line.chars().count()) + 1;
        Self { line: lines.len(), column, message: message.into() }
    }

    fn unsupported(source: &str, offset: usize, what: &str) -> Self {
        Self::new(source, offset, format!("{what} is not supported"))
    }

    /// The refusal of a nest that holds the byte at `offset`.
    pub fn too_deep(source: &str, offset: usize) -> Self {
        Self::new(source, offset, format!("nesting exceeds the limit of {NESTING_LIMIT} levels"))
    }
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}: {}", self.line, self.column, self.message)
    }
}

impl std::error::Error for Refusal {}

pub(crate) fn run_oxc<'a>(arena: &'a Allocator, source: &'a str) -> ParserReturn<'a> {
    let options = ParseOptions {
        preserve_parens: false,
        parse_regular_expression: true,
        ..ParseOptions::default()
    };
    Parser::new(arena, source, SourceType::script()).with_options(options).parse()
}

pub(crate) fn parse<'a>(
    arena: &'a Allocator,
    source: &'a str,
) -> Result<(&'a Program<'a>, Scopes<'a>), Refusal> {
    let parsed = run_oxc(arena, source);
    first_error(source, parsed.diagnostics.errors())?;
    let program = &*arena.alloc(parsed.program);
    subset::check(program)?;
    let scopes = Scopes::new(program);
    if let Some(name) = scopes.past_capture_limit {
        let limit = scopes.capture_limit;
        let message = format!("the script's closures exceed the limit of {limit} captures");
        return Err(Refusal::new(source, name.start as usize, message));
    }
    check_early_errors(program, &scopes)?;
    Ok((program, scopes))
}

fn check_early_errors<'a>(program: &'a Program<'a>, scopes: &Scopes<'a>) -> Result<(), Refusal> {
    let source = program.source_text;
    if let Some(name) = scopes.redeclared {
        let message = format!("`{}` has already been declared", name.source_text(source));
        return Err(Refusal::new(source, name.start as usize, message));
    }
    // oxc takes valid code such as `{ function f() {} } let f` for a redeclaration too.
    let functions = scopes.scopes.values().flat_map(|scope| &scope.functions);
    let names: HashSet<_> = functions.flat_map(|it| &it.id).map(|id| id.span.start).collect();
    let is_mistaken = |error: &OxcDiagnostic| {
        error.message.ends_with("has already been declared")
            && error.labels.iter().next().is_some_and(|first| names.contains(&first.offset()))
    };
    let semantic = SemanticBuilder::new().with_check_syntax_error(true).build(program);
    first_error(source, semantic.diagnostics.errors().filter(|it| !is_mistaken(it)))
}

fn first_error<'a>(
    source: &str,
    mut errors: impl Iterator<Item = &'a OxcDiagnostic>,
) -> Result<(), Refusal> {
    let Some(error) = errors.next() else {
        return Ok(());
    };
    // Of two labels, the later one is the fault.
    let offset = error.labels.iter().map(|label| label.offset()).max();
    Err(Refusal::new(source, offset.unwrap_or(0) as usize, &*error.message))
}
