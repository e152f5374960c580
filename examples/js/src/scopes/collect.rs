//! Walks the tree once, to gather its scopes, declarations and mentions of names.

use oxc::ast::ast::*;
use oxc::ast_visit::{Visit, walk};
use oxc::semantic::ScopeFlags;
use oxc::span::GetSpan;

use super::{Access, BindingKind, Mention, SCRIPT, Scope, ScopeId, ScopeKind, Scopes};

/// Returns the scopes, every mention, and the names of the sloppy functions in blocks.
pub(super) fn collect<'a>(
    program: &'a Program<'a>,
) -> (Scopes<'a>, Vec<Mention<'a>>, Vec<Mention<'a>>) {
    let mut found = Scopes::default();
    found.scopes.push(Scope {
        kind: ScopeKind::Function,
        is_strict: program.has_use_strict_directive(),
        ..Scope::default()
    });
    let (mentions, block_functions) = (Vec::new(), Vec::new());
    let mut collector = Collector { found, current: SCRIPT, mentions, block_functions };
    collector.visit_program(program);
    (collector.found, collector.mentions, collector.block_functions)
}

struct Collector<'a> {
    found: Scopes<'a>,
    current: ScopeId,
    mentions: Vec<Mention<'a>>,
    block_functions: Vec<Mention<'a>>,
}

impl<'a> Collector<'a> {
    fn scope(&mut self) -> &mut Scope<'a> {
        &mut self.found.scopes[self.current]
    }

    fn within(&mut self, node: Span, kind: ScopeKind, visit: impl FnOnce(&mut Self)) {
        let outer = self.current;
        let is_block = matches!(kind, ScopeKind::Block | ScopeKind::Switch);
        let scope = Scope {
            parent: Some(outer),
            kind,
            function: is_block.then(|| self.found.function_of(outer)),
            start: node.start,
            is_strict: self.scope().is_strict,
            ..Scope::default()
        };
        self.current = self.found.scopes.push(scope);
        self.found.opened_by.insert(node, self.current);
        visit(self);
        self.current = outer;
    }

    fn mention(&mut self, name: &'a str, span: Span, access: Access) {
        self.mentions.push(Mention { name, span, scope: self.current, access });
    }

    /// Whether a `var` may not share this binding's name.
    fn excludes_vars(&self, scope: ScopeId, name: &str) -> bool {
        let scope = &self.found.scopes[scope];
        scope.names.get(name).map(|&id| &self.found.bindings[id]).is_some_and(|binding| {
            binding.is_lexical() || binding.kind == BindingKind::Function && scope.is_block()
        })
    }

    /// Notes a declaration that clashes with another, of a name that stays in its scope.
    fn check_lexical(&mut self, id: &BindingIdentifier<'a>, is_function: bool) {
        let (name, scope) = (id.name.as_str(), &self.found.scopes[self.current]);
        let earlier = scope.names.get(name).map(|&id| &self.found.bindings[id]);
        let may_repeat = is_function && !(scope.is_block() && scope.is_strict);
        if earlier.is_some_and(|it| it.is_lexical() || !may_repeat)
            || scope.hoisted_out.contains(name)
        {
            self.found.redeclared.get_or_insert(id.span);
        }
    }

    fn declare_var(&mut self, id: &BindingIdentifier<'a>) {
        let (name, mut scope) = (id.name.as_str(), self.current);
        loop {
            if self.excludes_vars(scope, name) {
                self.found.redeclared.get_or_insert(id.span);
            }
            let block = &mut self.found.scopes[scope];
            match block.parent.filter(|_| block.is_block()) {
                Some(parent) if block.hoisted_out.insert(name) => scope = parent,
                Some(_) => return,
                None => break,
            }
        }
        self.found.declare(scope, name, BindingKind::Var);
    }

    fn declare_parameter(&mut self, pattern: &BindingPattern<'a>, position: usize) {
        let (name, kind) = (identifier(pattern).name.as_str(), BindingKind::Parameter(position));
        // Of two parameters with one name, the later wins.
        self.found.declare(self.current, name, kind).kind = kind;
    }

    fn declare_parameters(&mut self, parameters: &FormalParameters<'a>) {
        for (position, parameter) in parameters.items.iter().enumerate() {
            self.declare_parameter(&parameter.pattern, position);
        }
    }

    fn declare_function(&mut self, function: &Function<'a>, id: &BindingIdentifier<'a>) {
        let (name, span, scope) = (id.name.as_str(), id.span, self.current);
        self.check_lexical(id, true);
        let binding = self.found.declare(scope, name, BindingKind::Function);
        if binding.kind == BindingKind::Var {
            binding.kind = BindingKind::Function;
        }
        self.mention(name, span, Access::Assign);
        let function = self.alloc(function);
        self.scope().functions.push(function);
        if self.scope().is_block() && !self.scope().is_strict {
            self.block_functions.push(Mention { name, span, scope, access: Access::Assign });
        }
    }

    /// A `for…in` assigns to its variable, whose dead zone lasts to the end of the head.
    fn declare_variables(&mut self, declaration: &VariableDeclaration<'a>, head_end: Option<u32>) {
        for declarator in &declaration.declarations {
            let id = identifier(&declarator.id);
            let name = id.name.as_str();
            if declaration.kind.is_var() {
                self.declare_var(id);
                if declarator.init.is_some() || head_end.is_some() {
                    self.mention(name, id.span, Access::Assign);
                }
            } else {
                self.check_lexical(id, false);
                let is_const = declaration.kind.is_const();
                let kind = if is_const { BindingKind::Const } else { BindingKind::Let };
                let binding = self.found.declare(self.current, name, kind);
                binding.ready_at = head_end.unwrap_or(declarator.span.end);
                self.mention(name, id.span, Access::Initialize);
            }
            declarator.init.iter().for_each(|it| self.visit_expression(it));
        }
    }
}

impl<'a> Visit<'a> for Collector<'a> {
    fn visit_function(&mut self, it: &Function<'a>, _: ScopeFlags) {
        let mut start = it.span.start;
        if let (Some(id), true) = (&it.id, it.is_declaration()) {
            self.declare_function(it, id);
            start = self.scope().start;
        }
        self.within(it.params.span, ScopeKind::Function, |this| {
            this.scope().start = start;
            this.scope().is_strict |= it.has_use_strict_directive();
            this.declare_parameters(&it.params);
            it.body.iter().for_each(|body| this.visit_function_body(body));
            if let (Some(id), true) = (&it.id, it.is_expression()) {
                this.scope().own_name = Some(id.name.as_str());
            }
        });
    }

    fn visit_arrow_function_expression(&mut self, it: &ArrowFunctionExpression<'a>) {
        self.within(it.params.span, ScopeKind::Arrow, |this| {
            this.scope().is_strict |= it.has_use_strict_directive();
            this.declare_parameters(&it.params);
            this.visit_arrow_function_body(&it.body);
        });
    }

    fn visit_block_statement(&mut self, it: &BlockStatement<'a>) {
        self.within(it.span, ScopeKind::Block, |this| this.visit_statements(&it.body));
    }

    fn visit_if_statement(&mut self, it: &IfStatement<'a>) {
        self.visit_expression(&it.test);
        // An arm that is a function declaration stands in a block of its own.
        for arm in [&it.consequent].into_iter().chain(&it.alternate) {
            match arm {
                Statement::FunctionDeclaration(_) => {
                    self.within(arm.span(), ScopeKind::Block, |this| this.visit_statement(arm));
                }
                _ => self.visit_statement(arm),
            }
        }
    }

    fn visit_for_statement(&mut self, it: &ForStatement<'a>) {
        self.within(it.span, ScopeKind::Block, |this| walk::walk_for_statement(this, it));
    }

    fn visit_for_in_statement(&mut self, it: &ForInStatement<'a>) {
        self.within(it.span, ScopeKind::Block, |this| {
            match &it.left {
                ForStatementLeft::VariableDeclaration(declaration) => {
                    this.declare_variables(declaration, Some(it.right.span().end));
                }
                target => this.visit_for_statement_left(target),
            }
            this.visit_expression(&it.right);
            this.visit_statement(&it.body);
        });
    }

    fn visit_switch_statement(&mut self, it: &SwitchStatement<'a>) {
        self.visit_expression(&it.discriminant);
        self.within(it.span, ScopeKind::Switch, |this| this.visit_switch_cases(&it.cases));
    }

    fn visit_catch_clause(&mut self, it: &CatchClause<'a>) {
        self.within(it.span, ScopeKind::Block, |this| {
            it.param.iter().for_each(|param| this.declare_parameter(&param.pattern, 0));
            this.visit_block_statement(&it.body);
        });
    }

    fn visit_variable_declaration(&mut self, it: &VariableDeclaration<'a>) {
        self.declare_variables(it, None);
    }

    fn visit_identifier_reference(&mut self, it: &IdentifierReference<'a>) {
        self.mention(it.name.as_str(), it.span, Access::Read);
    }

    fn visit_this_expression(&mut self, it: &ThisExpression) {
        self.mention("this", it.span, Access::Read);
    }

    fn visit_simple_assignment_target(&mut self, it: &SimpleAssignmentTarget<'a>) {
        match it {
            SimpleAssignmentTarget::AssignmentTargetIdentifier(id) => {
                self.mention(id.name.as_str(), id.span, Access::Assign);
            }
            SimpleAssignmentTarget::StaticMemberExpression(it) => self.visit_expression(&it.object),
            _ => walk::walk_simple_assignment_target(self, it),
        }
    }

    fn visit_unary_expression(&mut self, it: &UnaryExpression<'a>) {
        match &it.argument {
            Expression::StaticMemberExpression(member) if it.operator.is_delete() => {
                self.visit_expression(&member.object);
            }
            argument => self.visit_expression(argument),
        }
    }

    fn visit_static_member_expression(&mut self, it: &StaticMemberExpression<'a>) {
        match &it.object {
            Expression::Identifier(id) if it.property.name == "length" => {
                self.mention(id.name.as_str(), id.span, Access::ReadLength);
            }
            object => self.visit_expression(object),
        }
    }
}

pub(crate) fn identifier<'b, 'a>(pattern: &'b BindingPattern<'a>) -> &'b BindingIdentifier<'a> {
    pattern.get_binding_identifier().expect("destructuring has been refused")
}
