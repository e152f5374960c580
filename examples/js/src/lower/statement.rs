//! Statements. The builder's helpers make and seal all the blocks.

use oxc::ast::ast::*;
use oxc::span::GetSpan;
use sealant::Value;
use sealant::control::{Breakable, Clause, Loop};

use super::Lowering;
use super::variable::Place;
use crate::dialect::{Op, Type};
use crate::literal::Literal;
use crate::scopes::identifier;

/// A statement that `break` or `continue` can name.
pub(super) struct JumpTarget<'a> {
    labels: Vec<&'a str>,
    kind: TargetKind,
    construct: Breakable,
}

#[derive(Clone, Copy, PartialEq)]
enum TargetKind {
    Loop,
    Switch,
    Block,
}

impl<'a> Lowering<'a> {
    pub(super) fn statements(&mut self, statements: &'a [Statement<'a>]) {
        statements.iter().for_each(|it| self.statement(it));
    }

    pub(super) fn statement(&mut self, statement: &'a Statement<'a>) {
        self.spanned(statement.span(), |this| this.labelled_statement(statement, Vec::new()));
    }

    fn labelled_statement(&mut self, statement: &'a Statement<'a>, mut labels: Vec<&'a str>) {
        use Statement::*;
        match statement {
            LabeledStatement(it) => {
                labels.push(it.label.name.as_str());
                self.labelled_statement(&it.body, labels);
            }
            WhileStatement(it) => {
                let the_loop = self.b.begin_loop();
                let test = self.condition(&it.test);
                self.b.break_unless(test, &the_loop);
                self.loop_body(&it.body, &the_loop, labels);
                self.b.end_loop(the_loop);
            }
            DoWhileStatement(it) => {
                let the_loop = self.b.begin_loop();
                self.loop_body(&it.body, &the_loop, labels);
                self.b.begin_update(&the_loop);
                let test = self.condition(&it.test);
                self.b.end_do_while(the_loop, test);
            }
            ForStatement(it) => self.for_loop(it, labels),
            ForInStatement(it) => self.for_in(it, labels),
            _ if !labels.is_empty() => {
                let block = self.b.begin_labelled();
                let (kind, construct) = (TargetKind::Block, (&block).into());
                self.targets.push(JumpTarget { labels, kind, construct });
                self.statement(statement);
                self.targets.pop();
                self.b.end_labelled(block);
            }
            BreakStatement(it) => {
                let target = self.target(&it.label, &[TargetKind::Loop, TargetKind::Switch]);
                self.b.break_from(target);
            }
            ContinueStatement(it) => {
                let target = self.target(&it.label, &[TargetKind::Loop]);
                self.b.continue_loop(target);
            }
            ReturnStatement(it) => {
                let value = match &it.argument {
                    Some(argument) => self.expression(argument),
                    None => self.constant(Literal::Undefined),
                };
                self.b.ret([value]);
            }
            ThrowStatement(it) => {
                let exception = self.expression(&it.argument);
                self.b.throw(exception);
            }
            IfStatement(it) => {
                let test = self.condition(&it.test);
                let branch = self.b.begin_if(test);
                self.arm(&it.consequent);
                if let Some(alternate) = &it.alternate {
                    self.b.begin_else(&branch);
                    self.arm(alternate);
                }
                self.b.end_if(branch);
            }
            BlockStatement(it) => self.block(it),
            SwitchStatement(it) => self.switch(it),
            TryStatement(it) => self.try_statement(it),
            VariableDeclaration(it) => self.declaration(it),
            FunctionDeclaration(it) => self.copy_block_function(it),
            ExpressionStatement(it) => _ = self.expression(&it.expression),
            DebuggerStatement(_) => _ = self.b.emit(Op::Debugger, []),
            EmptyStatement(_) => {}
            _ => unreachable!("the rest has been refused"),
        }
    }

    fn block(&mut self, block: &'a BlockStatement<'a>) {
        self.enter(block.span);
        self.statements(&block.body);
    }

    fn arm(&mut self, arm: &'a Statement<'a>) {
        if let Statement::FunctionDeclaration(function) = arm {
            self.enter(function.span);
        }
        self.statement(arm);
    }

    fn declaration(&mut self, declaration: &'a VariableDeclaration<'a>) {
        for declarator in &declaration.declarations {
            if declarator.init.is_some() || declaration.kind.is_lexical() {
                let value = self.initial_value(declarator);
                self.store(self.declared_place(declarator), value);
            }
        }
    }

    pub(super) fn initial_value(&mut self, declarator: &'a VariableDeclarator<'a>) -> Value {
        let name = identifier(&declarator.id).name.as_str();
        match &declarator.init {
            Some(init) => self.named_expression(init, Some(name.into())),
            None => self.constant(Literal::Undefined),
        }
    }

    fn declared_place(&self, declarator: &'a VariableDeclarator<'a>) -> Place<'a> {
        let id = identifier(&declarator.id);
        self.named_place(id.name.as_str(), id.span)
    }

    /// A function was created when its scope was entered. A sloppy one in a block reaches the
    /// `var` of the same name only where its declaration stands.
    fn copy_block_function(&mut self, function: &'a Function<'a>) {
        let id = function.id.as_ref().expect("a declaration has a name");
        if let Some(target) = self.scopes.copied_to.get(&id.span) {
            let name = id.name.as_str();
            let value = self.load(self.named_place(name, id.span));
            self.store(target.map_or(Place::Global(name), Place::Local), value);
        }
    }

    fn target(&self, label: &Option<LabelIdentifier<'a>>, kinds: &[TargetKind]) -> Breakable {
        let target = self.targets.iter().rfind(|target| match label {
            Some(label) => target.labels.contains(&label.name.as_str()),
            None => kinds.contains(&target.kind),
        });
        target.expect("oxc has checked the labels").construct
    }

    fn loop_body(&mut self, body: &'a Statement<'a>, the_loop: &Loop, labels: Vec<&'a str>) {
        let (kind, construct) = (TargetKind::Loop, the_loop.into());
        self.targets.push(JumpTarget { labels, kind, construct });
        self.statement(body);
        self.targets.pop();
    }

    fn for_loop(&mut self, it: &'a ForStatement<'a>, labels: Vec<&'a str>) {
        self.enter(it.span);
        match &it.init {
            Some(ForStatementInit::VariableDeclaration(init)) => self.declaration(init),
            Some(init) => _ = self.expression(init.to_expression()),
            None => {}
        }
        self.begin_iteration(it.span);
        let the_loop = self.b.begin_loop();
        if let Some(test) = &it.test {
            let test = self.condition(test);
            self.b.break_unless(test, &the_loop);
        }
        self.loop_body(&it.body, &the_loop, labels);
        self.b.begin_update(&the_loop);
        self.begin_iteration(it.span);
        if let Some(update) = &it.update {
            self.expression(update);
        }
        self.b.end_loop(the_loop);
    }

    fn for_in(&mut self, it: &'a ForInStatement<'a>, labels: Vec<&'a str>) {
        self.enter(it.span);
        if let ForStatementLeft::VariableDeclaration(declaration) = &it.left
            && declaration.kind.is_var()
        {
            self.declaration(declaration);
        }
        let object = self.expression(&it.right);
        let keys = self.b.op(Op::Keys, [object]);

        let the_loop = self.b.begin_loop();
        let operands = [self.b.op(Op::NextKey, [keys]), self.constant(Literal::Undefined)];
        let has_key = self.b.op(Op::Binary(BinaryOperator::StrictInequality), operands);
        self.b.break_unless(has_key, &the_loop);
        self.enter(it.span);
        match &it.left {
            ForStatementLeft::VariableDeclaration(declaration) => {
                self.store(self.declared_place(&declaration.declarations[0]), operands[0]);
            }
            target => {
                let place = self.target_place(target.to_simple_assignment_target());
                self.assign(place, operands[0]);
            }
        }
        self.loop_body(&it.body, &the_loop, labels);
        self.b.end_loop(the_loop);
    }

    fn switch(&mut self, it: &'a SwitchStatement<'a>) {
        let value = self.expression(&it.discriminant);
        self.enter(it.span);
        let cases = || (0..).zip(&it.cases);
        let tests = || cases().filter_map(|(position, case)| Some((position, case.test.as_ref()?)));
        let position = self.first_match(value, tests());

        let switch = self.b.begin_switch(position, tests().map(|(position, _)| position));
        let (kind, construct) = (TargetKind::Switch, (&switch).into());
        self.targets.push(JumpTarget { labels: Vec::new(), kind, construct });
        for (position, case) in cases() {
            match case.test {
                Some(_) => self.b.begin_case(&switch, position),
                None => self.b.begin_default(&switch),
            }
            self.statements(&case.consequent);
        }
        self.targets.pop();
        self.b.end_switch(switch);
    }

    /// Evaluates tests until one equals `value`, and yields its position or else `undefined`.
    fn first_match(
        &mut self,
        value: Value,
        tests: impl Iterator<Item = (i64, &'a Expression<'a>)>,
    ) -> Value {
        let result = self.b.var("case", Type::Any);
        let search = self.b.begin_labelled();
        for (position, test) in tests {
            let test = self.expression(test);
            let differs = self.b.op(Op::Binary(BinaryOperator::StrictInequality), [value, test]);
            let position = self.constant(Literal::Number(position as f64));
            self.b.write(result, position);
            self.b.break_unless(differs, &search);
        }
        let none = self.constant(Literal::Undefined);
        self.b.write(result, none);
        self.b.end_labelled(search);
        self.b.read(result)
    }

    fn try_statement(&mut self, it: &'a TryStatement<'a>) {
        let catch = it.handler.as_ref().map(|_| Clause::CatchAll);
        let finally = it.finalizer.as_ref().map(|_| Clause::Finally);
        let region = self.b.begin_try(catch.into_iter().chain(finally));
        self.block(&it.block);
        if let Some(handler) = &it.handler {
            let exception = self.b.begin_catch(&region);
            self.enter_scope(self.scopes.opened_by[&handler.span], &[exception]);
            self.block(&handler.body);
        }
        if let Some(finalizer) = &it.finalizer {
            self.b.begin_finally(&region);
            self.block(finalizer);
        }
        self.b.end_try(region);
    }
}
