//! What a program does, straight from its tree.

use crate::syntax::{Assign, Cond, FUEL, MODULUS, Stmt, VARIABLES};

enum Exit {
    Break,
    Continue,
    Return,
}

struct Run {
    variables: [i64; VARIABLES],
    fuel: i64,
    printed: String,
    /// The label that a switch is looking for. Nothing runs until it is found.
    sought: Option<Option<i64>>,
}

/// The value of each assignment, one on a line.
pub fn evaluate(program: &[Stmt], variables: [i64; VARIABLES]) -> String {
    let mut run = Run { variables, fuel: FUEL, printed: String::new(), sought: None };
    _ = run.body(program);
    run.printed
}

impl Run {
    fn body(&mut self, body: &[Stmt]) -> Result<(), Exit> {
        body.iter().try_for_each(|stmt| self.stmt(stmt))
    }

    fn stmt(&mut self, stmt: &Stmt) -> Result<(), Exit> {
        let is_seeking = self.sought.is_some();
        match stmt {
            Stmt::Case(label) => _ = self.sought.take_if(|it| it == label),
            Stmt::If(_, then, otherwise) if is_seeking => {
                self.body(then)?;
                if self.sought.is_some() {
                    self.body(otherwise)?;
                }
            }
            Stmt::While(condition, _) if !is_seeking && !self.test(condition) => {}
            Stmt::While(condition, body) | Stmt::DoWhile(body, condition) => loop {
                match self.body(body) {
                    Err(Exit::Break) => break,
                    Err(Exit::Return) => return Err(Exit::Return),
                    _ if self.sought.is_some() || !self.test(condition) => break,
                    _ => {}
                }
            },
            Stmt::Labelled(body) => self.breakable(body)?,
            _ if is_seeking => {}
            Stmt::Assign(assign) => _ = self.assign(*assign),
            Stmt::Choose(target, condition, [first, second], is_increased) => {
                let value = match self.test(condition) {
                    true => self.assign(*first) + i64::from(*is_increased),
                    false => self.assign(*second),
                };
                self.set(*target, value);
            }
            Stmt::If(condition, then, otherwise) => {
                let is_true = self.test(condition);
                self.body(if is_true { then } else { otherwise })?;
            }
            Stmt::Switch(variable, body) => {
                for label in [Some(self.variables[*variable] % 5), None] {
                    self.sought = Some(label);
                    self.breakable(body)?;
                    if self.sought.take().is_none() {
                        break;
                    }
                }
            }
            Stmt::Break => return Err(Exit::Break),
            Stmt::Continue => return Err(Exit::Continue),
            Stmt::Return => return Err(Exit::Return),
        }
        Ok(())
    }

    fn breakable(&mut self, body: &[Stmt]) -> Result<(), Exit> {
        match self.body(body) {
            Err(Exit::Break) => Ok(()),
            other => other,
        }
    }

    fn test(&mut self, condition: &Cond) -> bool {
        match condition {
            Cond::Constant(it) => *it,
            Cond::IsEven(variable) => self.variables[*variable] % 2 == 0,
            Cond::Assign(assign) => self.assign(*assign) % 2 == 0,
            Cond::HasFuel => {
                self.fuel -= 1;
                self.fuel >= 0
            }
            Cond::Not(it) => !self.test(it),
            Cond::And(it) => self.test(&it[0]) && self.test(&it[1]),
            Cond::Or(it) => self.test(&it[0]) || self.test(&it[1]),
            Cond::Choose(it) => {
                let arm = if self.test(&it[0]) { 1 } else { 2 };
                self.test(&it[arm])
            }
        }
    }

    fn assign(&mut self, assign: Assign) -> i64 {
        let source = assign.source.map_or(0, |it| self.variables[it]);
        self.set(assign.target, (source + assign.constant) % MODULUS)
    }

    fn set(&mut self, target: usize, value: i64) -> i64 {
        self.variables[target] = value;
        self.printed += &format!("{value}\n");
        value
    }
}
