//! Definite assignment, worked out on the syntax as a Java compiler would.

use std::collections::BTreeSet;

use sealant::control::Clause;
use sealant_proptests::lang::{Expr, Op, Stmt};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Way {
    Normal,
    Break(usize),
    Continue(usize),
    Return,
    Throw,
}

/// Whether a read of variable 0 can run before any write, if every test can go both ways and every
/// handler can miss. The program must make no closures.
pub fn may_read_unwritten(program: &[Stmt]) -> bool {
    let mut analysis = Analysis { has_read: false };
    let ways = analysis.block(program, 0);
    analysis.has_read || ways.contains(&Way::Normal)
}

/// The ways in which code can end with the variable still unwritten, if it began so.
type Ways = BTreeSet<Way>;

struct Analysis {
    has_read: bool,
}

impl Analysis {
    /// Runs `next` where `ways` ends normally.
    fn then(&mut self, mut ways: Ways, next: impl FnOnce(&mut Self) -> Ways) -> Ways {
        if ways.remove(&Way::Normal) {
            ways.extend(next(self));
        }
        ways
    }

    fn after(&mut self, first: &Expr, next: impl FnOnce(&mut Self) -> Ways) -> Ways {
        let ways = self.expression(first);
        self.then(ways, next)
    }

    fn block(&mut self, block: &[Stmt], depth: usize) -> Ways {
        block.iter().fold([Way::Normal].into(), |ways, statement| {
            self.then(ways, |it| absorb(it.statement(statement, depth), Way::Break(depth)))
        })
    }

    fn statement(&mut self, statement: &Stmt, depth: usize) -> Ways {
        let (normal, leave) = (Ways::from([Way::Normal]), Ways::from([Way::Break(depth)]));
        let iteration =
            |it: &mut Self, body| absorb(it.block(body, depth + 1), Way::Continue(depth));
        match statement {
            Stmt::Eval(value) | Stmt::Print(value) => self.expression(value),
            Stmt::If(test, then, otherwise) => self.after(test, |it| {
                &it.block(then, depth) | &it.block(otherwise.as_deref().unwrap_or(&[]), depth)
            }),
            // A second iteration that begins unwritten can do only what the first could.
            Stmt::For { test, body, update } => {
                let ways = match test {
                    Some(test) => self.after(test, |_| &normal | &leave),
                    None => normal.clone(),
                };
                let ways = self.then(ways, |it| iteration(it, body));
                let ways =
                    self.then(ways, |it| update.iter().flat_map(|e| it.expression(e)).collect());
                &ways - &normal
            }
            Stmt::DoWhile(body, test) => {
                let ways = iteration(self, body);
                self.then(ways, |it| it.expression(test))
            }
            Stmt::Labelled(body) => self.block(body, depth + 1),
            Stmt::Switch(selector, cases) => self.after(selector, |it| {
                let has_default = cases.iter().any(|case| case.0.is_none());
                let start = if has_default { Ways::new() } else { leave };
                cases
                    .iter()
                    .fold(start, |ways, case| &(&ways - &normal) | &it.block(&case.1, depth + 1))
            }),
            Stmt::Break(target) => [Way::Break(*target)].into(),
            Stmt::BreakUnless(test, target) => {
                self.after(test, |_| [Way::Normal, Way::Break(*target)].into())
            }
            Stmt::Continue(target) => [Way::Continue(*target)].into(),
            Stmt::Return(value) => self.after(value, |_| [Way::Return].into()),
            Stmt::Throw(value) => self.after(value, |_| [Way::Throw].into()),
            Stmt::Try(body, clauses) => {
                let mut ways = self.block(body, depth);
                let (mut is_thrown, mut throws_again) = (ways.remove(&Way::Throw), false);
                for (clause, handler) in clauses.iter().filter(|it| it.0 != Clause::Finally) {
                    if is_thrown {
                        ways.extend(self.block(handler, depth));
                    }
                    throws_again |= ways.remove(&Way::Throw);
                    is_thrown &= *clause != Clause::CatchAll;
                }
                ways.extend((is_thrown || throws_again).then_some(Way::Throw));
                match clauses.last() {
                    Some((Clause::Finally, cleanup)) if !ways.is_empty() => {
                        let through = self.block(cleanup, depth);
                        self.then(through, |_| ways)
                    }
                    _ => ways,
                }
            }
            Stmt::FreshCell(_) => normal,
            Stmt::Closure(..) => unreachable!("the program makes no closures"),
        }
    }

    fn expression(&mut self, expression: &Expr) -> Ways {
        let normal = Ways::from([Way::Normal]);
        match expression {
            Expr::Read(var) => {
                self.has_read |= *var == 0;
                normal
            }
            Expr::Assign(0, value) => self.after(value, |_| Ways::new()),
            Expr::Assign(_, value) => self.expression(value),
            Expr::Op(Op::Risk, operand) => {
                self.after(&operand[0], |_| [Way::Normal, Way::Throw].into())
            }
            Expr::Op(_, operands) => {
                operands.iter().fold(normal, |ways, next| self.then(ways, |it| it.expression(next)))
            }
            Expr::And(sides) | Expr::Or(sides) => {
                self.after(&sides[0], |it| &normal | &it.expression(&sides[1]))
            }
            Expr::Conditional(parts) => {
                self.after(&parts[0], |it| &it.expression(&parts[1]) | &it.expression(&parts[2]))
            }
            Expr::Call(_) => unreachable!("the program makes no closures"),
        }
    }
}

fn absorb(ways: Ways, kind: Way) -> Ways {
    ways.into_iter().map(|way| if way == kind { Way::Normal } else { way }).collect()
}
