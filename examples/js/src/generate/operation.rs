//! Each op as JavaScript: an expression if it has a result, and otherwise a statement.

use oxc::ast::ast::{PropertyKind, UpdateOperator};
use sealant::{Dialect, Inst, Kind};

use super::body::Body;
use crate::dialect::{Js, Op};
use crate::literal::Literal;

impl Body<'_> {
    pub(super) fn is_pure(&self, inst: Inst) -> bool {
        Js.is_pure(self.op(inst))
    }

    fn op(&self, inst: Inst) -> &Op {
        match self.function.kind(inst) {
            Kind::Op(op) => op,
            kind => unreachable!("the lowering makes no {kind:?} here"),
        }
    }

    pub(super) fn operation(&self, inst: Inst) -> String {
        let operands = self.function.operands(inst);
        let v: Vec<String> = operands.iter().map(|&it| self.value(it)).collect();
        let p = self.prefix;
        match self.op(inst) {
            Op::Const(Literal::Undefined) => "(void 0)".into(),
            Op::Const(Literal::Uninitialized) => format!("{p}uninitialized"),
            Op::Const(Literal::Hole) => String::new(),
            Op::Const(literal @ Literal::Number(it)) if it.is_sign_negative() => {
                format!("({literal})")
            }
            Op::Const(literal) => literal.to_string(),
            Op::RegExp(text) => text.to_string(),
            Op::Array if v.last().is_some_and(String::is_empty) => format!("[{},]", v.join(", ")),
            Op::Array => format!("[{}]", v.join(", ")),
            Op::Object(keys) => self.object(keys, &v),
            Op::Closure(header) => format!("{p}{}({})", header.code, v.join(", ")),

            Op::This => "this".into(),
            Op::Arguments => "arguments".into(),
            Op::Callee => format!("{p}self"),

            Op::Unary(operator) => format!("{} {}", operator.as_str(), v[0]),
            Op::Binary(operator) => format!("{} {} {}", v[0], operator.as_str(), v[1]),
            Op::ToNumeric => format!("{p}numeric({})", v[0]),
            Op::Step(UpdateOperator::Increment) => format!("{p}increment({})", v[0]),
            Op::Step(UpdateOperator::Decrement) => format!("{p}decrement({})", v[0]),

            Op::Get => format!("{}[{}]", v[0], v[1]),
            Op::Set | Op::Initialize => format!("{}[{}] = {};", v[0], v[1], v[2]),
            Op::Delete => format!("delete {}[{}]", v[0], v[1]),
            Op::GetGlobal(name) => name.to_string(),
            Op::SetGlobal(name) => format!("{name} = {};", v[0]),
            Op::DeleteGlobal(name) => format!("delete {name}"),
            Op::TypeofGlobal(name) => format!("typeof {name}"),

            Op::Call => format!("{}({})", v[0], v[1..].join(", ")),
            Op::CallMethod => format!("{p}call({})", v.join(", ")),
            Op::New => format!("new {}({})", v[0], v[1..].join(", ")),

            Op::Keys => format!("{p}keys({})", v[0]),
            Op::NextKey => format!("{}.next().value", v[0]),

            Op::NewCell => format!("{{ value: {} }}", v[0]),
            Op::ArgumentCell(position) => {
                let parameter = format!("{p}p{position}");
                let getter = format!("get value() {{ return {parameter}; }}");
                format!("{{ {getter}, set value(it) {{ {parameter} = it; }} }}")
            }
            Op::Load => format!("{}.value", v[0]),
            Op::Store => format!("{}.value = {};", v[0], v[1]),
            // The engine throws these errors itself, so they have its usual messages.
            Op::CheckInitialized(name) => {
                // Strict code may use these two names, but not declare them.
                let is_restricted = matches!(&**name, "eval" | "arguments");
                let name = if is_restricted { "it" } else { name };
                format!("if ({} === {p}uninitialized) {{ {name}; let {name}; }}", v[0])
            }
            Op::AssignToConst => "{ const it = 0; it = 0; }".into(),
            Op::Debugger => "debugger;".into(),
        }
    }

    /// A literal cannot take accessors that exist already, so an object with any is built up.
    fn object(&self, keys: &[(PropertyKind, Literal)], values: &[String]) -> String {
        let has_accessors = keys.iter().any(|(kind, _)| *kind != PropertyKind::Init);
        let (mut literal, mut definitions) = (Vec::new(), Vec::new());
        for ((kind, key), value) in keys.iter().zip(values) {
            let field = match kind {
                PropertyKind::Init if !has_accessors || *key == "__proto__".into() => {
                    literal.push(format!("{key}: {value}"));
                    continue;
                }
                PropertyKind::Init => "writable: true, value",
                PropertyKind::Get => "get",
                PropertyKind::Set => "set",
            };
            let flags = "__proto__: null, enumerable: true, configurable: true";
            definitions.push(format!("{key}, {{ {flags}, {field}: {value} }}"));
        }
        let literal = format!("{{{}}}", literal.join(", "));
        match has_accessors {
            true => format!("{}object({literal}, [{}])", self.prefix, definitions.join(", ")),
            false => literal,
        }
    }
}
