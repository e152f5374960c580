//! Random programs that test and delete their variables, and what a run of one does.

use std::ops::Range;

use sealant_proptests::Rng;
use sealant_proptests::lang::{Behaviour, Op, World};

pub const VARIABLES: usize = 3;

/// Sections that can be filled in any order. Each runs on into the next.
pub type Sections = Vec<Vec<Stmt>>;

/// A number is unique in its program, and is printed or written.
#[derive(Debug)]
pub enum Stmt {
    Write(usize, i64),
    Unwrite(usize),
    Read(usize, i64),
    /// The first arm begins by printing minus the number, and the second by printing the variable.
    Test(usize, i64, [Vec<Stmt>; 2]),
    Risk(i64),
    If([Vec<Stmt>; 2]),
    Loop(Vec<Stmt>),
    /// Leaves a loop, counted from the outermost.
    Break(usize),
    Return,
    Throw(i64),
    /// Goes to a section, while the fuel lasts.
    MaybeGoto(usize),
    /// Catches the multiples of any of the divisors or, if there are none, everything.
    Catch(Vec<Stmt>, Range<i64>, Vec<Stmt>),
    Finally(Vec<Stmt>, Vec<Stmt>),
    /// Asks the innermost `finally` clause, and prints the exception.
    IfThrown(Vec<Stmt>),
    /// A test whose second arm calls a closure. That prints the variable, and has some of its own.
    Closure(usize, i64, Sections),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Normal,
    Break(usize),
    Goto(usize),
    Return,
    Throw(i64),
}

pub struct Generator {
    pub rng: Rng,
    pub next_number: i64,
    pub has_reads: bool,
    pub has_exceptions: bool,
    pub has_gotos: bool,
    pub asks_finally: bool,
}

#[derive(Clone, Copy, Default)]
struct Place {
    depth: usize,
    loops: usize,
    /// How many sections a `goto` may lead to. None may leave a try with a `finally`.
    sections: usize,
    in_cleanup: bool,
}

impl Generator {
    pub fn function(&mut self, depth: usize) -> Sections {
        let count = if self.has_gotos { 1 + self.rng.below(4) } else { 1 };
        let place = Place { depth, sections: count - 1, ..Place::default() };
        let mut sections: Sections = (0..count).map(|_| self.block(place, 6)).collect();
        for var in 0..VARIABLES {
            if self.rng.one_in(2) {
                sections[0].insert(0, Stmt::Write(var, 7));
            }
        }
        sections
    }

    fn block(&mut self, place: Place, most: usize) -> Vec<Stmt> {
        let inner = Place { depth: place.depth + 1, ..place };
        (0..self.rng.below(most + 1)).map(|_| self.statement(inner)).collect()
    }

    fn statement(&mut self, place: Place) -> Stmt {
        self.next_number += 1;
        let (var, number) = (self.rng.below(VARIABLES), self.next_number);
        match self.rng.below(if place.depth > 3 { 12 } else { 26 }) {
            0 | 1 => Stmt::Unwrite(var),
            2 | 3 if self.has_reads => Stmt::Read(var, number),
            4 | 5 if self.has_exceptions => Stmt::Risk(number),
            6 if place.loops > 0 => Stmt::Break(self.rng.below(place.loops)),
            7 if self.rng.one_in(3) => Stmt::Return,
            8 if place.sections > 0 => Stmt::MaybeGoto(1 + self.rng.below(place.sections)),
            9 | 12 if self.has_exceptions => {
                Stmt::Test(var, number, [vec![Stmt::Throw(number)], vec![]])
            }
            10 | 13..16 => Stmt::Test(var, number, [self.block(place, 2), self.block(place, 1)]),
            16 | 17 => Stmt::If([self.block(place, 3), self.block(place, 1)]),
            18 | 19 => Stmt::Loop(self.block(Place { loops: place.loops + 1, ..place }, 4)),
            20 | 21 if self.has_exceptions => {
                // The builder knows that a handler hides an outer one for the same type.
                let first = 3 * place.depth as i64 - 1;
                let divisors = first..first + self.rng.pick(&[0, 0, 1, 2, 3]);
                Stmt::Catch(self.block(place, 4), divisors, self.block(place, 2))
            }
            22..25 if self.has_exceptions => {
                let place = Place { sections: 0, ..place };
                let cleanup = self.block(Place { in_cleanup: true, ..place }, 3);
                Stmt::Finally(self.block(place, 4), cleanup)
            }
            25 if self.rng.one_in(2) => Stmt::Closure(var, number, self.function(place.depth + 1)),
            _ if place.in_cleanup && self.asks_finally => Stmt::IfThrown(self.block(place, 1)),
            _ => Stmt::Write(var, number),
        }
    }
}

/// Runs a program from its syntax. A plain read is printed if `prints_reads`.
pub fn evaluate(program: &Sections, seed: i64, prints_reads: bool) -> Behaviour {
    let mut world = World::with_seed(seed);
    let result = call(&mut world, program, prints_reads);
    (result, world.printed)
}

fn call(world: &mut World, sections: &Sections, prints_reads: bool) -> Result<i64, i64> {
    let variables = [None; VARIABLES];
    let mut frame = Frame { world, variables, loops: 0, pending: Exit::Normal, prints_reads };
    let mut section = 0;
    while let Some(block) = sections.get(section) {
        section = match frame.block(block) {
            Exit::Goto(target) => target,
            Exit::Throw(exception) => return Err(exception),
            Exit::Return => break,
            _ => section + 1,
        };
    }
    Ok(0)
}

struct Frame<'a> {
    world: &'a mut World,
    variables: [Option<i64>; VARIABLES],
    loops: usize,
    pending: Exit,
    prints_reads: bool,
}

impl Frame<'_> {
    fn block(&mut self, block: &[Stmt]) -> Exit {
        let mut exits = block.iter().map(|it| self.statement(it));
        exits.find(|&it| it != Exit::Normal).unwrap_or(Exit::Normal)
    }

    fn print_then(&mut self, number: i64, block: &[Stmt]) -> Exit {
        self.world.printed.push(number);
        self.block(block)
    }

    fn holds(&mut self, op: Op) -> bool {
        self.world.apply(op, &[]) != Ok(0)
    }

    fn statement(&mut self, statement: &Stmt) -> Exit {
        let thrown = |result: Result<i64, i64>| result.map_or_else(Exit::Throw, |_| Exit::Normal);
        match *statement {
            Stmt::Write(var, number) => self.variables[var] = Some(number),
            Stmt::Unwrite(var) => self.variables[var] = None,
            Stmt::Read(var, _) if self.prints_reads => {
                self.world.printed.push(self.variables[var].expect("this was not reported"));
            }
            Stmt::Read(..) => {}
            Stmt::Test(var, number, [ref failed, ref passed]) => match self.variables[var] {
                None => return self.print_then(-number, failed),
                Some(value) => return self.print_then(value, passed),
            },
            Stmt::Risk(number) => return thrown(self.world.apply(Op::Risk, &[number])),
            Stmt::If(ref arms) => {
                let arm = usize::from(!self.holds(Op::Input));
                return self.block(&arms[arm]);
            }
            Stmt::Loop(ref body) => {
                let mut exit = Exit::Normal;
                self.loops += 1;
                while exit == Exit::Normal && self.holds(Op::Fuel) {
                    exit = self.block(body);
                }
                self.loops -= 1;
                return if exit == Exit::Break(self.loops) { Exit::Normal } else { exit };
            }
            Stmt::Break(target) => return Exit::Break(target),
            Stmt::Return => return Exit::Return,
            Stmt::Throw(number) => return Exit::Throw(number),
            Stmt::MaybeGoto(target) if self.holds(Op::Fuel) => return Exit::Goto(target),
            Stmt::MaybeGoto(_) => {}
            Stmt::Catch(ref body, ref divisors, ref handler) => match self.block(body) {
                Exit::Throw(it) if divisors.is_empty() || divisors.clone().any(|d| it % d == 0) => {
                    return self.print_then(it, handler);
                }
                exit => return exit,
            },
            Stmt::Finally(ref body, ref cleanup) => {
                let exit = self.block(body);
                let outer = std::mem::replace(&mut self.pending, exit);
                let own = self.block(cleanup);
                self.pending = outer;
                return if own == Exit::Normal { exit } else { own };
            }
            Stmt::IfThrown(ref arm) => {
                if let Exit::Throw(exception) = self.pending {
                    return self.print_then(exception, arm);
                }
            }
            Stmt::Closure(var, number, ref sections) => {
                self.world.printed.push(self.variables[var].unwrap_or(-number));
                if self.variables[var].is_some() {
                    return thrown(call(self.world, sections, self.prints_reads));
                }
            }
        }
        Exit::Normal
    }
}
