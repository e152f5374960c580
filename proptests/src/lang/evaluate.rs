//! Runs the small language straight from its syntax.

use sealant::control::Clause;

use super::{Behaviour, Expr, FIRST_SHARED, Op, Stmt, VARIABLES, World, has_type};

pub fn evaluate(program: &[Stmt], seed: i64) -> Behaviour {
    let (result, world) = run(program, seed);
    (result, world.printed)
}

/// The variables of the running call, at each print.
pub fn variables_at_prints(program: &[Stmt], seed: i64) -> Vec<Variables> {
    run(program, seed).1.seen
}

fn run(program: &[Stmt], seed: i64) -> (Result<i64, i64>, World) {
    let mut world = World::with_seed(seed);
    world.cells = (0..VARIABLES as i64).collect();
    let result = call(&mut world, program, std::array::from_fn(|n| n as i64));
    (result, world)
}

/// The value of each variable or, for a shared one, its cell.
type Variables = [i64; VARIABLES];

fn call(world: &mut World, body: &[Stmt], variables: Variables) -> Result<i64, i64> {
    let mut frame = Frame { world, variables, closures: Vec::new() };
    match frame.block(body, 0) {
        Ok(()) => Ok(frame.variables[0]),
        Err(Abrupt::Return(result)) => Ok(result),
        Err(Abrupt::Throw(exception)) => Err(exception),
        Err(_) => unreachable!("no break or continue leaves a function"),
    }
}

#[derive(PartialEq)]
enum Abrupt {
    Break(usize),
    Continue(usize),
    Return(i64),
    Throw(i64),
}

struct Frame<'a, 'w> {
    world: &'w mut World,
    variables: Variables,
    closures: Vec<(&'a [Stmt], Variables)>,
}

/// Turns one kind of abrupt end into a normal one.
fn absorb(result: Result<(), Abrupt>, kind: Abrupt) -> Result<(), Abrupt> {
    result.or_else(|abrupt| if abrupt == kind { Ok(()) } else { Err(abrupt) })
}

impl<'a> Frame<'a, '_> {
    /// `depth` is the number of targets around the block.
    fn block(&mut self, block: &'a [Stmt], depth: usize) -> Result<(), Abrupt> {
        block.iter().try_for_each(|it| absorb(self.statement(it, depth), Abrupt::Break(depth)))
    }

    fn statement(&mut self, statement: &'a Stmt, depth: usize) -> Result<(), Abrupt> {
        match statement {
            Stmt::Eval(value) => _ = self.expression(value)?,
            Stmt::Print(value) => {
                let value = self.expression(value)?;
                self.print(value);
            }
            Stmt::If(test, then, _) if self.is_true(test)? => self.block(then, depth)?,
            Stmt::If(_, _, otherwise) => self.block(otherwise.as_deref().unwrap_or(&[]), depth)?,
            Stmt::For { test, body, update } => {
                while test.as_ref().map_or(Ok(true), |test| self.is_true(test))? {
                    absorb(self.block(body, depth + 1), Abrupt::Continue(depth))?;
                    update.as_ref().map(|update| self.expression(update)).transpose()?;
                }
            }
            Stmt::DoWhile(body, test) => loop {
                absorb(self.block(body, depth + 1), Abrupt::Continue(depth))?;
                if !self.is_true(test)? {
                    break;
                }
            },
            Stmt::Labelled(body) => self.block(body, depth + 1)?,
            Stmt::Switch(selector, cases) => {
                let key = Some(self.expression(selector)?);
                let find = |key| cases.iter().position(|case| case.0 == key);
                for (_, body) in &cases[find(key).or(find(None)).unwrap_or(cases.len())..] {
                    self.block(body, depth + 1)?;
                }
            }
            Stmt::BreakUnless(test, _) if self.is_true(test)? => {}
            Stmt::Break(target) | Stmt::BreakUnless(_, target) => Err(Abrupt::Break(*target))?,
            Stmt::Continue(target) => Err(Abrupt::Continue(*target))?,
            Stmt::Return(value) => Err(Abrupt::Return(self.expression(value)?))?,
            Stmt::Throw(value) => Err(Abrupt::Throw(self.expression(value)?))?,
            Stmt::Try(body, clauses) => {
                let mut result = self.block(body, depth);
                if let Err(Abrupt::Throw(exception)) = result
                    && let Some((_, handler)) = clauses.iter().find(|(clause, _)| match *clause {
                        Clause::Catch(ty) => has_type(exception, ty),
                        clause => clause == Clause::CatchAll,
                    })
                {
                    self.print(exception);
                    result = self.block(handler, depth);
                }
                if let Some((Clause::Finally, cleanup)) = clauses.last() {
                    self.block(cleanup, depth)?;
                }
                result?;
            }
            Stmt::Closure(body, rest) => {
                self.closures.push((body, self.variables));
                let result = self.block(rest, depth);
                self.closures.pop();
                result?;
            }
            &Stmt::FreshCell(var) if var >= FIRST_SHARED => {
                let value = self.expression(&Expr::Read(var))?;
                self.variables[var] = self.apply(Op::NewCell, &[value])?;
            }
            Stmt::FreshCell(_) => {}
        }
        Ok(())
    }

    fn print(&mut self, value: i64) {
        self.world.printed.push(value);
        self.world.seen.push(self.variables);
    }

    fn is_true(&mut self, test: &Expr) -> Result<bool, Abrupt> {
        Ok(self.expression(test)? != 0)
    }

    fn apply(&mut self, op: Op, operands: &[i64]) -> Result<i64, Abrupt> {
        self.world.apply(op, operands).map_err(Abrupt::Throw)
    }

    fn expression(&mut self, expression: &Expr) -> Result<i64, Abrupt> {
        match expression {
            &Expr::Read(var) if var >= FIRST_SHARED => self.apply(Op::Load, &[self.variables[var]]),
            &Expr::Read(var) => Ok(self.variables[var]),
            Expr::Assign(var, value) => {
                let value = self.expression(value)?;
                match *var >= FIRST_SHARED {
                    true => _ = self.apply(Op::Store, &[self.variables[*var], value])?,
                    false => self.variables[*var] = value,
                }
                Ok(value)
            }
            Expr::Op(op, operands) => {
                let operands = operands.iter().map(|it| self.expression(it));
                let operands = operands.collect::<Result<Vec<_>, _>>()?;
                self.apply(*op, &operands)
            }
            Expr::And(sides) | Expr::Or(sides) => match self.expression(&sides[0])? {
                left if (left != 0) == matches!(expression, Expr::Or(_)) => Ok(left),
                _ => self.expression(&sides[1]),
            },
            Expr::Conditional(parts) if self.is_true(&parts[0])? => self.expression(&parts[1]),
            Expr::Conditional(parts) => self.expression(&parts[2]),
            Expr::Call(closure) => {
                let (body, variables) = self.closures[*closure];
                call(self.world, body, variables).map_err(Abrupt::Throw)
            }
        }
    }
}
