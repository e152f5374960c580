//! Random programs in a corner of C: conditions with effects, and cases at any depth.

use sealant_proptests::Rng;

pub const VARIABLES: usize = 3;
pub const MODULUS: i64 = 101;
/// How many times all of a program's loops may repeat.
pub const FUEL: i64 = 12;

#[derive(Debug)]
pub enum Cond {
    Constant(bool),
    /// `x % 2 == 0`
    IsEven(usize),
    /// Runs the assignment, and tests whether its value is even.
    Assign(Assign),
    /// `fuel-- > 0`
    HasFuel,
    Not(Box<Cond>),
    And(Box<[Cond; 2]>),
    Or(Box<[Cond; 2]>),
    Choose(Box<[Cond; 3]>),
}

/// `target = (source + constant) % MODULUS`, where the source may be missing.
#[derive(Clone, Copy, Debug)]
pub struct Assign {
    pub target: usize,
    pub source: Option<usize>,
    pub constant: i64,
}

#[derive(Debug)]
pub enum Stmt {
    Assign(Assign),
    /// `target = condition ? first : second`. With `true`, the first arm is then increased by 1.
    Choose(usize, Cond, [Assign; 2], bool),
    If(Cond, Vec<Stmt>, Vec<Stmt>),
    While(Cond, Vec<Stmt>),
    DoWhile(Vec<Stmt>, Cond),
    Labelled(Vec<Stmt>),
    Switch(usize, Vec<Stmt>),
    /// A label of the innermost switch. `None` is its default.
    Case(Option<i64>),
    Break,
    Continue,
    Return,
}

#[derive(Clone, Copy, Default)]
struct Place {
    can_break: bool,
    can_continue: bool,
}

struct Generator {
    rng: Rng,
    /// The labels that each enclosing switch has not used yet.
    labels: Vec<Vec<Option<i64>>>,
}

pub fn program(seed: u64) -> Vec<Stmt> {
    let (rng, labels) = (Rng::new(seed), Vec::new());
    Generator { rng, labels }.body(4, Place::default())
}

impl Generator {
    fn body(&mut self, depth: usize, place: Place) -> Vec<Stmt> {
        let mut body = Vec::new();
        for _ in 0..self.rng.below(3) + depth / 2 {
            let unused = self.labels.last_mut().filter(|it| !it.is_empty());
            if let Some(unused) = unused.filter(|_| self.rng.one_in(3)) {
                body.push(Stmt::Case(unused.swap_remove(self.rng.below(unused.len()))));
            }
            body.push(self.stmt(depth, place));
        }
        body
    }

    fn stmt(&mut self, depth: usize, place: Place) -> Stmt {
        let (can_break, can_continue) = (true, true);
        let in_loop = Place { can_break, can_continue };
        let breakable = Place { can_break, ..place };
        match self.rng.below(if depth == 0 { 7 } else { 15 }) {
            0 if place.can_break => Stmt::Break,
            1 if place.can_continue => Stmt::Continue,
            2 if self.rng.one_in(4) => Stmt::Return,
            3 => {
                let (target, arms) = (self.variable(), [self.assign(), self.assign()]);
                Stmt::Choose(target, self.cond(2), arms, self.rng.one_in(2))
            }
            7 | 8 => {
                Stmt::If(self.cond(3), self.body(depth - 1, place), self.body(depth - 1, place))
            }
            9 => Stmt::While(self.loop_cond(), self.body(depth - 1, in_loop)),
            10 => Stmt::DoWhile(self.body(depth - 1, in_loop), self.loop_cond()),
            11 => Stmt::Labelled(self.body(depth - 1, breakable)),
            12.. => {
                self.labels.push(vec![None, Some(0), Some(1), Some(2), Some(3)]);
                let body = self.body(depth - 1, breakable);
                self.labels.pop();
                Stmt::Switch(self.variable(), body)
            }
            _ => Stmt::Assign(self.assign()),
        }
    }

    fn loop_cond(&mut self) -> Cond {
        let not = |it| Cond::Not(Box::new(it));
        match self.rng.below(4) {
            0 => Cond::HasFuel,
            1 => not(not(Cond::HasFuel)),
            2 => not(Cond::Or([not(Cond::HasFuel), self.cond(2)].into())),
            _ => Cond::And([self.cond(2), Cond::HasFuel].into()),
        }
    }

    fn cond(&mut self, depth: usize) -> Cond {
        let inner = depth.saturating_sub(1);
        match self.rng.below(if depth == 0 { 5 } else { 11 }) {
            0 => Cond::Constant(self.rng.one_in(2)),
            1 | 2 => Cond::IsEven(self.variable()),
            3 | 4 => Cond::Assign(self.assign()),
            5 => Cond::Not(self.cond(inner).into()),
            6 | 7 => Cond::And([(); 2].map(|()| self.cond(inner)).into()),
            8 | 9 => Cond::Or([(); 2].map(|()| self.cond(inner)).into()),
            _ => Cond::Choose([(); 3].map(|()| self.cond(inner)).into()),
        }
    }

    fn assign(&mut self) -> Assign {
        Assign {
            target: self.variable(),
            source: self.rng.one_in(2).then(|| self.variable()),
            constant: self.rng.below(MODULUS as usize) as i64,
        }
    }

    fn variable(&mut self) -> usize {
        self.rng.below(VARIABLES)
    }
}
