//! Lowers constructs with blocks and edges, in place of the helpers.

use sealant::control::Clause;
use sealant::{Block, Label};

use super::Style;
use super::constructs::{Lowering, Target};
use crate::lang::{Expr, Stmt, Type};

fn mentions(code: &dyn std::fmt::Debug, constructs: &[&str]) -> bool {
    let code = format!("{code:?}");
    constructs.iter().any(|it| code.contains(it))
}

/// Only the helpers' exits may cross a `finally`.
pub(super) fn has_finally(code: &[Stmt]) -> bool {
    mentions(&code, &["Finally"])
}

/// A table of handlers replaces the one before it, and has no place for a `finally`.
pub(super) fn fits_a_table(body: &[Stmt], clauses: &[(Clause<Type>, Vec<Stmt>)]) -> bool {
    !mentions(&(body, clauses), &["Try", "Finally"])
}

impl<S: Style> Lowering<S> {
    /// Goes on in a block that has all its edges, which need not be said.
    fn enter(&mut self, block: Block) {
        if self.varies(2) {
            self.b.seal(block);
        }
        self.b.switch_to(block);
    }

    fn fall_into(&mut self, block: Block) {
        self.b.jump(block);
        self.enter(block);
    }

    pub(super) fn goto(&mut self, target: Block) {
        self.b.jump(target);
        let dead = self.b.block("dead");
        self.enter(dead);
    }

    pub(super) fn go_unless(&mut self, test: &Expr, target: Block) {
        let (test, next) = (self.expression(test), self.b.block("next"));
        self.b.branch(test, next, target);
        self.enter(next);
    }

    pub(super) fn raw_if(&mut self, test: &Expr, then: &[Stmt], otherwise: &[Stmt]) {
        let (other, join) = (self.b.block("other"), self.b.block("join"));
        self.go_unless(test, other);
        self.block(then);
        self.b.jump(join);
        self.enter(other);
        self.block(otherwise);
        self.fall_into(join);
    }

    pub(super) fn raw_for(&mut self, test: Option<&Expr>, body: &[Stmt], step: Option<&Expr>) {
        let [header, update, exit] = ["header", "update", "exit"].map(|it| self.b.block(it));
        self.b.jump(header);
        self.b.switch_to(header);
        test.iter().for_each(|test| self.go_unless(test, exit));
        self.within(Target::Raw { exit, update }, body);
        self.fall_into(update);
        step.iter().for_each(|step| _ = self.expression(step));
        self.b.jump(header);
        self.b.seal(header);
        self.enter(exit);
    }

    pub(super) fn raw_labelled(&mut self, body: &[Stmt]) {
        let exit = self.b.block("exit");
        self.within(Target::Raw { exit, update: exit }, body);
        self.fall_into(exit);
    }

    pub(super) fn exception_table(&mut self, body: &[Stmt], clauses: &[(Clause<Type>, Vec<Stmt>)]) {
        let handlers = clauses.iter().map(|(clause, _)| {
            let (label, ty) = match *clause {
                Clause::Catch(Type::Multiple(it)) => {
                    (Label::Catch(S::multiples(it)), S::multiples(it))
                }
                _ => (Label::CatchAll, S::INT),
            };
            let block = self.b.block("handler");
            (label, block, self.b.block_param(block, "exception", ty))
        });
        let (handlers, join) = (Vec::from_iter(handlers), self.b.block("join"));
        self.b.set_handlers(handlers.iter().map(|it| (it.0, it.1)));
        self.block(body);
        self.b.set_handlers([]);
        for ((_, block, exception), (_, body)) in handlers.into_iter().zip(clauses) {
            self.b.jump(join);
            self.enter(block);
            self.print(exception);
            self.block(body);
        }
        self.fall_into(join);
    }
}
