//! Lowers the syntax tree straight through Sealant's builder. This file has the script and its
//! functions; the others have statements, expressions, literals and variables.

mod aggregate;
mod expression;
mod statement;
mod variable;

use std::collections::HashMap;
use std::sync::Arc;

use oxc::ast::ast::*;
use sealant::{Builder, Module, Value};

use crate::dialect::{Form, Header, Js, Op, Type};
use crate::literal::Literal;
use crate::scopes::{BindingId, BindingKind, SCRIPT, Scopes, identifier};
use statement::JumpTarget;
use variable::Storage;

/// A script in SSA form.
pub struct Script {
    pub module: Module<Js>,
    /// The top-level code, in order. Each top-level `let` or `const` ends a part, since a global
    /// of that kind can only be declared where the script itself stands.
    pub parts: Vec<Part>,
    /// The keyword, `var` or `function`, and the name of each global that exists from the start.
    pub hoisted: Vec<(&'static str, String)>,
    pub is_strict: bool,
    pub hashbang: Option<String>,
}

pub struct Part {
    /// The name of its code in the module.
    pub code: String,
    /// The keyword and the name of the global that its result initialises.
    pub declares: Option<(&'static str, String)>,
}

struct Lowering<'a> {
    b: Builder<Js>,
    module: Module<Js>,
    scopes: &'a Scopes<'a>,
    storage: HashMap<BindingId, Storage>,
    targets: Vec<JumpTarget<'a>>,
    span: Span,
    is_strict: bool,
    function_count: usize,
}

pub(crate) fn lower<'a>(
    program: &'a Program<'a>,
    scopes: &'a Scopes<'a>,
) -> Result<Script, sealant::Error> {
    let top = &scopes.scopes[SCRIPT];
    let mut lowering = Lowering {
        b: Builder::new(Js, "script"),
        module: Module::new(Js),
        scopes,
        storage: HashMap::new(),
        targets: Vec::new(),
        span: program.span,
        is_strict: top.is_strict,
        function_count: 0,
    };
    lowering.b.set_merges(false);
    let parts = lowering.top_level(&program.body)?;
    let globals = top.bindings.iter().map(|&id| &scopes.bindings[id]);
    let hoisted = globals.filter_map(|global| match global.kind {
        BindingKind::Var => Some(("var", global.name.into())),
        BindingKind::Function => Some(("function", global.name.into())),
        _ => None,
    });
    Ok(Script {
        module: lowering.module,
        parts,
        hoisted: hoisted.collect(),
        is_strict: top.is_strict,
        hashbang: program.hashbang.as_ref().map(|it| it.value.to_string()),
    })
}

impl<'a> Lowering<'a> {
    fn top_level(&mut self, body: &'a [Statement<'a>]) -> Result<Vec<Part>, sealant::Error> {
        let mut parts = Vec::new();
        self.enter_scope(SCRIPT, &[]);
        for statement in body {
            match statement {
                Statement::VariableDeclaration(it) if it.kind.is_lexical() => {
                    for declarator in &it.declarations {
                        let value = self.initial_value(declarator);
                        let name = identifier(&declarator.id).name.to_string();
                        parts.push(self.end_part(value, Some((it.kind.as_str(), name)))?);
                        let code = self.unique_name("script");
                        self.b.restart(&code);
                        self.declare_bindings(SCRIPT, &[]);
                    }
                }
                _ => self.statement(statement),
            }
        }
        let undefined = self.constant(Literal::Undefined);
        parts.push(self.end_part(undefined, None)?);
        Ok(parts)
    }

    fn end_part(
        &mut self,
        result: Value,
        declares: Option<(&'static str, String)>,
    ) -> Result<Part, sealant::Error> {
        self.b.ret([result]);
        let function = self.b.finish()?;
        let code = function.name().into();
        self.module.add(function)?;
        Ok(Part { code, declares })
    }

    /// `name` is what the function is called if it has no name of its own.
    fn function(&mut self, it: &'a Function<'a>, name: Literal, form: Form) -> Value {
        let name = it.id.as_ref().map_or(name, |id| id.name.as_str().into());
        let body = it.body.as_ref().expect("only TypeScript omits bodies");
        self.closure(name, form, &it.params, |this| this.body(body))
    }

    fn arrow(&mut self, it: &'a ArrowFunctionExpression<'a>, name: Literal) -> Value {
        self.closure(name, Form::Arrow, &it.params, |this| match &it.body {
            ArrowFunctionBody::FunctionBody(body) => this.body(body),
            expression => this.expression(expression.to_expression()),
        })
    }

    /// Returns the result that the function has if it runs to its end.
    fn body(&mut self, body: &'a FunctionBody<'a>) -> Value {
        self.statements(&body.statements);
        self.constant(Literal::Undefined)
    }

    fn closure(
        &mut self,
        name: Literal,
        form: Form,
        parameters: &FormalParameters<'a>,
        body: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let scope = self.scopes.opened_by[&parameters.span];
        let is_strict = self.scopes.scopes[scope].is_strict;
        let was_strict = std::mem::replace(&mut self.is_strict, is_strict);
        let code = self.unique_name(&name.to_string());

        let nested = self.b.begin_closure(&code);
        let names = parameters.items.iter().map(|it| identifier(&it.pattern).name);
        let arguments: Vec<_> = names.map(|name| self.b.param(&name, Type::Any)).collect();
        self.enter_scope(scope, &arguments);
        let result = body(self);
        self.b.ret([result]);
        let captures = self.b.end_closure(nested, &mut self.module).captures;

        self.is_strict = was_strict;
        let header = Header { code, name, form, is_strict };
        self.b.op(Op::Closure(Arc::new(header)), captures)
    }

    /// A name for code in the module, which is also part of a JavaScript identifier.
    fn unique_name(&mut self, hint: &str) -> String {
        self.function_count += 1;
        let letters: String = hint.chars().filter(char::is_ascii_alphabetic).collect();
        format!("{letters}_{}", self.function_count)
    }

    /// Gives `span` to what `lower` builds, apart from the pieces that have spans of their own.
    fn spanned<T>(&mut self, span: Span, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.span, span);
        self.b.set_span(span.start..span.end);
        let result = lower(self);
        self.span = outer;
        self.b.set_span(outer.start..outer.end);
        result
    }

    fn constant(&mut self, literal: Literal) -> Value {
        self.b.op(Op::Const(literal), [])
    }
}
