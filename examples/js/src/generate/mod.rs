//! Writes JavaScript from the SSA alone.
//!
//! Each function becomes a factory, which takes the captures and returns a function object. The
//! factories stand side by side, and every name that they declare begins with more `$` signs than
//! any of the script's globals, so nothing hides a global.

mod body;
mod operation;

use sealant::emit::Slots;
use sealant::{Definition, Dialect, Function, Kind, Value};

use crate::Script;
use crate::dialect::{Form, Header, Js, Op};
use body::Body;

pub(crate) fn generate(script: &Script) -> String {
    let prefix = &unused_prefix(script);
    let mut out = String::new();
    out.extend(script.hashbang.iter().map(|line| format!("#!{line}\n")));
    out.extend(script.is_strict.then_some("\"use strict\";\n"));
    out.extend(script.hoisted.iter().map(|(keyword, name)| match *keyword {
        "function" => format!("function {name}() {{}}\n"),
        _ => format!("{keyword} {name};\n"),
    }));

    let parts = definitions(script, prefix);
    let Some((_, first_global)) = &script.parts[0].declares else {
        return out + &format!("{parts}[0]();\n");
    };
    // No other script can declare that global, so none has a variable named after it either.
    let variable = format!("{prefix}script${first_global}");
    out += &format!("const {variable} = {parts};\n");
    out.extend(script.parts.iter().enumerate().map(|(position, part)| match &part.declares {
        Some((keyword, name)) => format!("{keyword} {name} = {variable}[{position}]();\n"),
        None => format!("{variable}[{position}]();\n"),
    }));
    out
}

/// An expression that defines the factories, and yields the script's parts as functions.
fn definitions(script: &Script, prefix: &str) -> String {
    let code = |name: &str| script.module.function(name).expect("the lowering has added it");
    let mut out = format!("(() => {{\n{}", include_str!("runtime.js").replace('$', prefix));
    for (op, operands) in script.module.functions().iter().flat_map(ops) {
        if let Op::Closure(header) = op {
            out += &factory(header, code(&header.code), operands.len(), prefix);
        }
    }
    out += "return [\n";
    for part in &script.parts {
        out += &format!("() => {{\n{}}},\n", body(code(&part.code), &[], prefix));
    }
    out + "];\n})()"
}

fn factory(header: &Header, code: &Function<Js>, capture_count: usize, prefix: &str) -> String {
    let names = |letter, count| (0..count).map(|it| format!("{prefix}{letter}{it}")).collect();
    let parameters: Vec<_> = names('p', code.params(code.entry()).len() - capture_count);
    let captures: Vec<_> = names('c', capture_count);
    let directive = if header.is_strict { "  \"use strict\";\n" } else { "" };
    let statements = body(code, &[&parameters[..], &captures].concat(), prefix);
    let block = format!("{{\n{directive}{statements}}}");

    // A key gives the function its `name` without declaring that name inside it.
    let (key, parameters) = (&header.name, parameters.join(", "));
    let accessor = |kind| {
        format!("{prefix}describe({{ {kind} [{key}]({parameters}) {block} }}, {key}).{kind}")
    };
    let function = match header.form {
        Form::Function => format!("{{ [{key}]: function ({parameters}) {block} }}[{key}]"),
        Form::Arrow => format!("{{ [{key}]: ({parameters}) => {block} }}[{key}]"),
        Form::Getter => accessor("get"),
        Form::Setter => accessor("set"),
    };
    let (name, captures) = (&header.code, captures.join(", "));
    format!(
        "const {prefix}{name} = ({captures}) => {{ const {prefix}self = {function}; \
         return {prefix}self; }};\n"
    )
}

/// The statements of a function whose parameters and captures have the names `inputs`.
fn body(function: &Function<Js>, inputs: &[String], prefix: &str) -> String {
    let is_constant = |value| match function.definition(value) {
        Some(Definition::Result(inst, _)) => match function.kind(inst) {
            Kind::Op(op) => Js.is_pure(op) && function.operands(inst).is_empty(),
            _ => false,
        },
        _ => false,
    };
    Body::write(
        &Slots::with_inline(function, is_constant).expect("the builder has checked the function"),
        inputs,
        prefix,
    )
}

fn ops(function: &Function<Js>) -> impl Iterator<Item = (&Op, &[Value])> {
    let insts = function.blocks().flat_map(|block| function.insts(block));
    insts.filter_map(|inst| match function.kind(inst) {
        Kind::Op(op) => Some((op, function.operands(inst))),
        _ => None,
    })
}

fn unused_prefix(script: &Script) -> String {
    let used = script.module.functions().iter().flat_map(ops).filter_map(|(op, _)| match op {
        Op::GetGlobal(name) | Op::SetGlobal(name) => Some(&**name),
        Op::DeleteGlobal(name) | Op::TypeofGlobal(name) => Some(&**name),
        _ => None,
    });
    let declared = script.parts.iter().flat_map(|part| &part.declares).chain(&script.hoisted);
    let globals = used.chain(declared.map(|(_, name)| name.as_str()));
    let longest = globals.map(|name| name.len() - name.trim_start_matches('$').len()).max();
    "$".repeat(longest.unwrap_or(0) + 1)
}
