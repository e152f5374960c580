//! Random dynamic bytecode with loops: its slow path, and its lowering under guards.

use proptest::prelude::*;
use proptest::{collection::vec, sample::select};
use sealant::types::{Constraint, Guarded, Ladder};
use sealant::{Block, Builder, Error, ErrorKind, ExitState, Value, Var};

use crate::dynamic::*;

/// The arguments, one more register, and the fuel that ends every loop.
pub type Registers = [Datum; 4];
const FUEL: usize = 3;

pub const EXACT_TYPES: [Ty; 8] =
    [UNINIT, NULL, INT, DBL, STR, obj(Class::A), obj(Class::B), obj(Class::C)];

pub fn registers(a: Datum, b: Datum) -> Registers {
    [a, b, Datum(INT, 0), Datum(INT, 4)]
}

#[derive(Clone, Copy, Debug)]
pub enum Instr {
    Set(usize, Datum),
    Move(usize, usize),
    Copy(usize, usize),
    Add(usize, usize, usize),
    /// Adds a constant, expecting an integer. It states no constraint.
    AddInt(usize, i64),
    /// Does nothing, but the register was seen to have this type.
    Observed(usize, Ty),
    /// Does nothing, but the register was seen to have this type, which a condition tests.
    Checked(usize, Ty),
    /// Does nothing, but was never seen to run.
    Cold,
    Inspect(usize, Level),
    /// Inspects the register if it has the type, which is then asserted.
    InspectIf(usize, Ty, Level),
    /// Does nothing, but states a constraint, which may not fit.
    Need(usize, Constraint<Level>),
    /// Skips some instructions if the register has the type.
    SkipIf(usize, Ty, usize),
    /// Goes back some instructions while there is fuel.
    Repeat(usize),
}

#[derive(Clone, Debug)]
pub struct Program {
    pub code: Vec<Instr>,
    /// Each instruction is a block. They are filled in the order of these keys.
    fill_keys: Vec<u8>,
    /// Which blocks are sealed as soon as they can be. The rest wait for the end.
    seals: Vec<bool>,
    is_folded: bool,
}

fn ty() -> impl Strategy<Value = Ty> {
    let parts = prop_oneof![3 => Just(INT), 6 => select(&EXACT_TYPES[..]), 1 => Just(OBJ)];
    vec(parts, 1..4).prop_map(|parts| parts.iter().fold(parts[0], |all, &part| all | part))
}

fn level() -> impl Strategy<Value = Level> {
    let classes = select(&[Class::A, Class::B, Class::C][..]).prop_map(Level::Specialized);
    prop_oneof![4 => select(Dynamic.levels()), 1 => classes]
}

fn instr() -> impl Strategy<Value = Instr> {
    let r = || 0..FUEL;
    let constraint =
        prop_oneof![5 => level().prop_map(Constraint::Level), 1 => Just(Constraint::Exact)];
    prop_oneof![
        1 => (r(), select(&EXACT_TYPES[..])).prop_map(|(to, ty)| Instr::Set(to, Datum(ty, 0))),
        2 => (r(), r()).prop_map(|(to, from)| Instr::Move(to, from)),
        1 => (r(), r()).prop_map(|(to, from)| Instr::Copy(to, from)),
        1 => (r(), r(), r()).prop_map(|(to, a, b)| Instr::Add(to, a, b)),
        1 => (r(), 0..2_i64).prop_map(|(to, number)| Instr::AddInt(to, number)),
        4 => (r(), ty()).prop_map(|(it, ty)| Instr::Observed(it, ty)),
        1 => prop_oneof![
            3 => (r(), ty()).prop_map(|(it, ty)| Instr::Checked(it, ty)),
            1 => Just(Instr::Cold),
        ],
        3 => (r(), level()).prop_map(|(it, level)| Instr::Inspect(it, level)),
        2 => (r(), ty(), level()).prop_map(|(it, ty, level)| Instr::InspectIf(it, ty, level)),
        1 => (r(), constraint).prop_map(|(it, constraint)| Instr::Need(it, constraint)),
        2 => (r(), ty(), 1..5_usize).prop_map(|(it, ty, count)| Instr::SkipIf(it, ty, count)),
        2 => (0..8_usize).prop_map(Instr::Repeat),
    ]
}

pub fn program() -> impl Strategy<Value = Program> {
    const LONGEST: usize = 14;
    let fill_keys =
        prop_oneof![2 => Just(vec![0; LONGEST + 1]), 1 => vec(any::<u8>(), LONGEST + 1)];
    let seals = vec(prop::bool::weighted(0.95), LONGEST + 1);
    (vec(instr(), 1..=LONGEST), fill_keys, seals, any::<bool>()).prop_map(
        |(code, fill_keys, seals, is_folded)| Program { code, fill_keys, seals, is_folded },
    )
}

/// The constraints that a lowering stated.
pub type Stated = Vec<(Value, Constraint<Level>)>;

impl Program {
    /// Where the instruction at `offset` may go, other than to the next.
    fn target(&self, offset: usize) -> Option<usize> {
        match self.code[offset] {
            Instr::SkipIf(.., count) => Some(self.code.len().min(offset + 1 + count)),
            Instr::Repeat(count) => Some(offset.saturating_sub(count)),
            _ => None,
        }
    }

    /// The slow path, from `offset` to the end. It knows nothing of guards or SSA.
    pub fn run(&self, offset: usize, r: Registers, log: &mut Vec<Ty>) -> Registers {
        self.run_until(offset, r, log, |_, _| false).1
    }

    /// The first exit that does not depend on a type guard, with the length of the log by then.
    pub fn forced_exit(&self, r: Registers) -> Option<(usize, usize)> {
        let mut log = Vec::new();
        let (offset, _) = self.run_until(0, r, &mut log, |instr, r| match instr {
            Instr::Checked(it, ty) => !r[it].0.is(ty),
            _ => matches!(instr, Instr::Cold),
        });
        (offset < self.code.len()).then_some((offset, log.len()))
    }

    fn run_until(
        &self,
        mut offset: usize,
        mut r: Registers,
        log: &mut Vec<Ty>,
        stops: impl Fn(Instr, &Registers) -> bool,
    ) -> (usize, Registers) {
        while let Some(&instr) = self.code.get(offset).filter(|&&it| !stops(it, &r)) {
            let mut jumps = false;
            match instr {
                Instr::Set(to, datum) => r[to] = datum,
                Instr::Move(to, from) | Instr::Copy(to, from) => r[to] = r[from],
                Instr::Add(to, a, b) => r[to] = add(r[a], r[b]),
                Instr::AddInt(to, number) => r[to] = add(r[to], Datum(INT, number)),
                Instr::Observed(..) | Instr::Checked(..) | Instr::Cold | Instr::Need(..) => {}
                Instr::InspectIf(it, ty, _) if !r[it].0.is(ty) => {}
                Instr::Inspect(it, level) | Instr::InspectIf(it, _, level) => {
                    log.push(level.fact(r[it].0))
                }
                Instr::SkipIf(it, ty, _) => jumps = r[it].0.is(ty),
                Instr::Repeat(_) => {
                    r[FUEL].1 -= 1;
                    jumps = r[FUEL].1 > 0;
                }
            }
            offset = self.target(offset).filter(|_| jumps).unwrap_or(offset + 1);
        }
        (offset, r)
    }

    /// Lowers the program, after dropping each assertion that is reported as a contradiction.
    pub fn lower(&mut self) -> (Guarded<Dynamic>, Stated) {
        loop {
            let error = match Lowering::run(self) {
                Ok(lowered) => return lowered,
                Err(error) => error,
            };
            assert_eq!(error.kind(), ErrorKind::Contradiction, "{error}");
            let instr = &mut self.code[error.span().unwrap().start as usize];
            let Instr::InspectIf(register, _, level) = *instr else {
                panic!("{instr:?} asserts nothing: {error}")
            };
            *instr = Instr::Inspect(register, level);
        }
    }
}

struct Lowering {
    b: Builder<Dynamic>,
    vars: [Var; 4],
    stated: Stated,
}

impl Lowering {
    fn run(program: &Program) -> Result<(Guarded<Dynamic>, Stated), Error> {
        let mut b = Builder::new(Dynamic, "f");
        b.set_folding(program.is_folded);
        b.returns([TOP; 4]);
        let vars = ["a", "b", "c", "fuel"].map(|name| b.untyped_var(name));
        let mut values = vec![b.param("", TOP), b.param("", TOP)];
        let initial = registers(Datum(INT, 0), Datum(INT, 0));
        values.extend(initial[2..].iter().map(|&datum| b.op(Op::Const(datum), [])));
        vars.into_iter().zip(values).for_each(|(var, value)| b.write(var, value));

        let end = program.code.len();
        let blocks: Vec<Block> = (0..=end).map(|_| b.block("")).collect();
        for offset in (0..=end).filter(|&offset| program.seals[offset]) {
            let jumps = (0..end).filter(|&from| program.target(from) == Some(offset));
            b.seal_after(blocks[offset], 1 + jumps.count());
        }
        b.jump(blocks[0]);

        let mut lowering = Self { b, vars, stated: Vec::new() };
        let mut order: Vec<usize> = (0..=end).collect();
        order.sort_by_key(|&offset| program.fill_keys[offset]);
        for offset in order {
            lowering.b.switch_to(blocks[offset]);
            lowering.b.set_span(offset as u32..offset as u32 + 1);
            if offset == end {
                let results = vars.map(|var| lowering.b.read(var));
                lowering.b.ret(results);
            } else if let Some(condition) = lowering.instr(program.code[offset], offset as u32) {
                let target = blocks[program.target(offset).unwrap()];
                lowering.b.branch(condition, target, blocks[offset + 1]);
            } else {
                lowering.b.jump(blocks[offset + 1]);
            }
        }
        Ok((lowering.b.finish_guarded()?, lowering.stated))
    }

    /// Gives the condition on which the instruction jumps, if it may.
    fn instr(&mut self, instr: Instr, offset: u32) -> Option<Value> {
        match instr {
            Instr::Set(to, datum) => self.assign(to, Op::Const(datum), &[]),
            Instr::Move(to, from) => {
                let value = self.read(from);
                self.b.write(self.vars[to], value);
            }
            Instr::Copy(to, from) => self.assign(to, Op::Copy, &[from]),
            Instr::Add(to, a, b) => self.assign(to, Op::Add, &[a, b]),
            Instr::AddInt(to, number) => {
                self.guard(to, INT, offset);
                self.add_int(to, number);
            }
            Instr::Observed(register, ty) => self.guard(register, ty, offset),
            Instr::Checked(register, ty) => {
                let (has_type, state) = (self.op(Op::HasType(ty), &[register]), self.state(offset));
                self.b.exit_unless(has_type, offset, state);
            }
            Instr::Cold => {
                let state = self.state(offset);
                self.b.exit(offset, state);
            }
            Instr::Inspect(register, level) => self.inspect(register, level),
            Instr::InspectIf(register, ty, level) => self.inspect_if(register, ty, level),
            Instr::Need(register, constraint) => {
                let value = self.read(register);
                self.constrain(value, constraint);
            }
            Instr::SkipIf(register, ty, _) => return Some(self.op(Op::HasType(ty), &[register])),
            Instr::Repeat(_) => {
                self.add_int(FUEL, -1);
                return Some(self.read(FUEL));
            }
        }
        None
    }

    fn read(&mut self, register: usize) -> Value {
        self.b.read(self.vars[register])
    }

    fn op(&mut self, op: Op, registers: &[usize]) -> Value {
        let operands: Vec<Value> = registers.iter().map(|&it| self.read(it)).collect();
        self.b.op(op, operands)
    }

    fn assign(&mut self, to: usize, op: Op, registers: &[usize]) {
        let value = self.op(op, registers);
        self.b.write(self.vars[to], value);
    }

    fn add_int(&mut self, to: usize, number: i64) {
        let operands = [self.read(to), self.b.op(int(number), [])];
        let sum = self.b.op(Op::AddInt, operands);
        self.b.write(self.vars[to], sum);
    }

    /// The registers, of which some are given as values.
    fn state(&mut self, offset: u32) -> ExitState {
        let split = offset as usize % 5;
        let values: Vec<Value> = (split..4).map(|it| self.read(it)).collect();
        ExitState::new().vars(&self.vars[..split]).values(values)
    }

    fn guard(&mut self, register: usize, ty: Ty, offset: u32) {
        let value = self.read(register);
        let state = self.state(offset);
        let guarded = self.b.guard(value, ty, offset, state);
        self.b.write(self.vars[register], guarded);
    }

    fn constrain(&mut self, value: Value, constraint: Constraint<Level>) {
        self.b.constrain(value, constraint);
        self.stated.push((value, constraint));
    }

    /// If the type tells the fact, no instruction uses the value. Only the constraint keeps it true.
    fn inspect(&mut self, register: usize, level: Level) {
        let value = self.read(register);
        match self.b.ty(value).filter(|&ty| Dynamic.fits(ty, level)) {
            Some(ty) => {
                self.constrain(value, level.into());
                self.b.emit(Op::Log(level.fact(ty)), [])
            }
            None => self.b.emit(Op::Inspect(level), [value]),
        };
    }

    fn inspect_if(&mut self, register: usize, ty: Ty, level: Level) {
        let [then, join] = [1, 2].map(|edge_count| {
            let block = self.b.block("");
            self.b.seal_after(block, edge_count);
            block
        });
        let has_type = self.op(Op::HasType(ty), &[register]);
        self.b.branch(has_type, then, join);
        self.b.switch_to(then);
        let value = self.read(register);
        let narrowed = self.b.assert(value, ty);
        self.b.write(self.vars[register], narrowed);
        self.inspect(register, level);
        self.b.jump(join);
        self.b.switch_to(join);
    }
}
