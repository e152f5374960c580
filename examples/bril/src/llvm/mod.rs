//! Writes a program as an LLVM module, with phi nodes and debug information.

mod debug;
mod function;
mod ops;

use std::{collections::HashMap, fmt::Write};

use anyhow::{anyhow, bail};
use sealant::Span;

use crate::{Options, Source, Type, lines::Lines, parse, typed};
use debug::DebugInfo;

/// The program as LLVM's text. Its `main` takes the arguments of `@main`, and it needs libc and libm.
pub fn to_llvm(source: &Source) -> anyhow::Result<String> {
    let options = Options { track_variables: true, ..Options::default() };
    let module = typed::lower(&typed::bodies(parse(source.text())?)?, options)?;
    let names = module.functions().iter().map(|function| function.name());
    // The number keeps names apart, and the prefix keeps them from LLVM's and libc's.
    let symbol = |(number, name): (usize, &str)| {
        let symbol = format!("bril.{number}.{}", name.replace('\0', ""));
        (name.to_owned(), format!("@{}", quoted(&symbol)))
    };
    let mut unit = Unit {
        source,
        lines: Lines::new(source.text()),
        symbols: names.enumerate().map(symbol).collect(),
        code: String::new(),
        strings: Vec::new(),
        debug: DebugInfo::new(source.name())?,
    };
    for function in module.functions() {
        function::write(&mut unit, function)?;
    }
    let main = module.signature("main");
    let main = main.ok_or_else(|| anyhow!("there is no function `@main`"))?;
    unit.main(&main.params, &main.returns)?;

    let mut text = unit.code;
    for (number, string) in unit.strings.iter().enumerate() {
        let (size, bytes) = (string.len() + 1, quoted(&format!("{string}\0")));
        writeln!(text, "@s{number} = private constant [{size} x i8] c{bytes}")?;
    }
    write!(text, "\n{}\n{}", include_str!("runtime.ll"), unit.debug)?;
    Ok(text)
}

/// What the functions of a module share.
struct Unit<'a> {
    source: &'a Source,
    lines: Lines,
    symbols: HashMap<String, String>,
    code: String,
    strings: Vec<String>,
    debug: DebugInfo,
}

impl Unit<'_> {
    /// A pointer to the start of an error message, which goes on with `cause`.
    fn message(&mut self, span: Option<Span>, cause: &str) -> String {
        let place = span.map(|span| self.lines.locate(span.start));
        let place = place.map_or(String::new(), |(line, column)| format!(":{line}:{column}"));
        let file = self.source.name();
        self.strings.push(format!("error: {file}{place}: {cause}"));
        format!("ptr @s{}", self.strings.len() - 1)
    }

    /// C's `main`, which reads the arguments for Bril's.
    fn main(&mut self, params: &[Type], returns: &[Type]) -> anyhow::Result<()> {
        let count = params.len();
        let s = if count == 1 { "" } else { "s" };
        let usage = self.message(None, &format!("`@main` takes {count} argument{s}"));
        let mut body = format!("  call void @rt.start(i32 %argc, i32 {count}, {usage})\n");
        let mut args = Vec::new();
        for (position, &ty) in (1..).zip(params) {
            if ty.pointee().is_some() {
                bail!("no argument is a value of type {ty}");
            }
            let cause = format!("argument {position} is not a value of type {ty}");
            let (message, native) = (self.message(None, &cause), native(ty));
            let word = format!("call ptr @rt.word(ptr %argv, i64 {position})");
            let parsed = format!("call {native} @rt.parse.{ty}(ptr %w{position}, {message})");
            writeln!(body, "  %w{position} = {word}\n  %a{position} = {parsed}")?;
            args.push(format!("{native} %a{position}"));
        }
        let (returned, main) = (returned(returns), &self.symbols["main"]);
        writeln!(body, "  call {returned} {main}({})", args.join(", "))?;
        let header = "define i32 @main(i32 %argc, ptr %argv)";
        Ok(writeln!(self.code, "{header} {{\n{body}  ret i32 0\n}}\n")?)
    }
}

fn native(ty: Type) -> &'static str {
    match ty {
        Type::INT => "i64",
        Type::BOOL => "i1",
        Type::FLOAT => "double",
        Type::CHAR => "i32",
        _ => "ptr",
    }
}

fn returned(types: &[Type]) -> &'static str {
    types.first().map_or("void", |&ty| native(ty))
}

/// `text` in quotes, as LLVM spells names and strings.
fn quoted(text: &str) -> String {
    let spell = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    };
    format!("\"{}\"", text.bytes().map(spell).collect::<String>())
}
