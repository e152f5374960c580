//! Refuses whatever is not ES5, `let`, `const` or an arrow function, and trees that are too deep.

use oxc::ast::AstKind;
use oxc::ast::ast::*;
use oxc::ast_visit::{Visit, walk};
use oxc::span::GetSpan;

use super::{NESTING_LIMIT, Refusal};

pub(super) fn check(program: &Program<'_>) -> Result<(), Refusal> {
    let mut checker = Checker { source: program.source_text, depth: 0, refusal: None };
    checker.visit_program(program);
    checker.refusal.map_or(Ok(()), Err)
}

struct Checker<'a> {
    source: &'a str,
    depth: usize,
    refusal: Option<Refusal>,
}

impl Checker<'_> {
    fn descend(&mut self, span: Span, visit: impl FnOnce(&mut Self)) {
        if self.refusal.is_some() {
            return;
        }
        if self.depth == NESTING_LIMIT {
            self.refusal = Some(Refusal::too_deep(self.source, span.start as usize));
            return;
        }
        self.depth += 1;
        visit(self);
        self.depth -= 1;
    }
}

impl<'a> Visit<'a> for Checker<'a> {
    fn enter_node(&mut self, node: AstKind<'a>) {
        if let (None, Some(what)) = (&self.refusal, unsupported(node)) {
            let offset = node.span().start as usize;
            self.refusal = Some(Refusal::unsupported(self.source, offset, what));
        }
    }

    fn visit_statement(&mut self, it: &Statement<'a>) {
        self.descend(it.span(), |this| walk::walk_statement(this, it));
    }

    fn visit_expression(&mut self, it: &Expression<'a>) {
        self.descend(it.span(), |this| walk::walk_expression(this, it));
    }
}

fn unsupported(node: AstKind<'_>) -> Option<&'static str> {
    use AstKind::*;
    use VariableDeclarationKind::{Const, Let, Var};
    let es5_flags = RegExpFlags::G | RegExpFlags::I | RegExpFlags::M;
    Some(match node {
        WithStatement(_) => "`with`",
        CallExpression(it) if it.callee.is_specific_id("eval") => "direct `eval`",
        Function(it) if it.generator => "a generator",
        Function(it) if it.r#async => "an async function",
        ArrowFunctionExpression(it) if it.r#async => "an async function",
        FormalParameter(it) if it.initializer.is_some() => "a default parameter",
        FormalParameterRest(_) => "a rest parameter",
        SpreadElement(_) => "spread syntax",
        ObjectProperty(it) if it.computed => "a computed key",
        ObjectProperty(it) if it.method => "a method definition",
        ObjectProperty(it) if it.shorthand => "a shorthand property",
        ObjectPattern(_) | ArrayPattern(_) => "destructuring",
        ObjectAssignmentTarget(_) | ArrayAssignmentTarget(_) => "destructuring",
        VariableDeclaration(it) if !matches!(it.kind, Var | Let | Const) => "`using`",
        CatchClause(it) if it.param.is_none() => "`catch` without a parameter",
        ForOfStatement(_) => "`for…of`",
        TemplateLiteral(_) | TaggedTemplateExpression(_) => "a template literal",
        Class(_) => "a class",
        ChainExpression(_) => "optional chaining",
        LogicalExpression(it) if it.operator.is_coalesce() => "`??`",
        BinaryExpression(it) if it.operator == BinaryOperator::Exponential => "`**`",
        AssignmentExpression(it) if it.operator == AssignmentOperator::Exponential => "`**=`",
        AssignmentExpression(it) if it.operator.is_logical() => "logical assignment",
        BigIntLiteral(_) => "a BigInt literal",
        NumericLiteral(it) if it.raw.is_some_and(|raw| is_newer_number(&raw)) => {
            "this form of number"
        }
        RegExpLiteral(it) if !es5_flags.contains(it.regex.flags) => {
            "a regular expression flag other than g, i and m"
        }

        Program(_)
        | Hashbang(_)
        | Directive(_)
        | IdentifierName(_)
        | IdentifierReference(_)
        | BindingIdentifier(_)
        | LabelIdentifier(_)
        | ThisExpression(_)
        | NullLiteral(_)
        | BooleanLiteral(_)
        | NumericLiteral(_)
        | StringLiteral(_)
        | RegExpLiteral(_)
        | ArrayExpression(_)
        | Elision(_)
        | ObjectExpression(_)
        | ObjectProperty(_)
        | ComputedMemberExpression(_)
        | StaticMemberExpression(_)
        | CallExpression(_)
        | NewExpression(_)
        | UpdateExpression(_)
        | UnaryExpression(_)
        | BinaryExpression(_)
        | LogicalExpression(_)
        | ConditionalExpression(_)
        | AssignmentExpression(_)
        | SequenceExpression(_)
        | Function(_)
        | ArrowFunctionExpression(_)
        | FormalParameters(_)
        | FormalParameter(_)
        | FunctionBody(_)
        | BlockStatement(_)
        | VariableDeclaration(_)
        | VariableDeclarator(_)
        | EmptyStatement(_)
        | ExpressionStatement(_)
        | IfStatement(_)
        | DoWhileStatement(_)
        | WhileStatement(_)
        | ForStatement(_)
        | ForInStatement(_)
        | ContinueStatement(_)
        | BreakStatement(_)
        | ReturnStatement(_)
        | SwitchStatement(_)
        | SwitchCase(_)
        | LabeledStatement(_)
        | ThrowStatement(_)
        | TryStatement(_)
        | CatchClause(_)
        | CatchParameter(_)
        | DebuggerStatement(_) => return None,
        _ => "this syntax, which is newer than ES5,",
    })
}

fn is_newer_number(text: &str) -> bool {
    text.contains('_') || matches!(text.get(..2), Some("0b" | "0B" | "0o" | "0O"))
}
