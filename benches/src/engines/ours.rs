//! Sealant, through its public API alone.

use std::fmt::Write;
use std::hint::black_box;

use anyhow::{Result, bail};
use sealant::edit::Editor;
use sealant::emit::{Slots, Structure};
use sealant::{Block, Builder, ErrorKind, Function, Unwritten, Value, Var, passes};

use super::Engine;
use crate::dialect::{Arithmetic, Op, Type};
use crate::trace::{Receiver, Replayer, Trace, UnwrittenReads};

/// Builds one function with checks on.
pub fn lower(trace: &Trace) -> Result<Function<Arithmetic>, sealant::Error> {
    Sealant::default().lower(trace)
}

/// What is done with the finished function.
#[derive(Clone, Copy)]
pub(super) enum Then {
    Nothing,
    Verify,
    Print,
    Emit,
    Edit,
}

pub(crate) struct Sealant {
    builder: Builder<Arithmetic>,
    replayer: Replayer<Value, Block, Var>,
    finished: Option<Function<Arithmetic>>,
    then: Then,
    text: String,
}

impl Default for Sealant {
    fn default() -> Self {
        Self::new(true, Then::Nothing)
    }
}

impl Sealant {
    pub(super) fn new(checks: bool, then: Then) -> Self {
        let mut builder = Builder::new(Arithmetic, "");
        builder.set_checks(checks);
        Self {
            builder,
            replayer: Replayer::default(),
            finished: None,
            then,
            text: String::new(),
        }
    }

    /// The function that was built last, unless it was refused.
    pub(crate) fn function(&self) -> Option<&Function<Arithmetic>> {
        self.finished.as_ref()
    }

    fn lower(&mut self, trace: &Trace) -> Result<Function<Arithmetic>, sealant::Error> {
        let b = &mut self.builder;
        if let Some(function) = self.finished.take() {
            b.recycle(function);
        }
        b.restart("");
        b.returns((0..trace.results).map(|_| Type::I32));
        let allows_unwritten = trace.unwritten == UnwrittenReads::Allowed;
        self.replayer.replay(
            trace,
            &mut Calls {
                b,
                allows_unwritten,
            },
        );
        b.finish()
    }

    /// Words the error that the trace is meant to cause.
    fn report(&mut self, trace: &Trace) -> Result<()> {
        match self.lower(trace) {
            Err(error) if error.kind() == ErrorKind::UndefinedRead => {
                Ok(write!(self.text, "{error}")?)
            }
            Err(error) => Err(error.into()),
            Ok(_) => bail!("the undefined reads were not reported"),
        }
    }
}

impl Engine for Sealant {
    fn build(&mut self, trace: &Trace) -> Result<()> {
        self.text.clear();
        if trace.unwritten == UnwrittenReads::Reported {
            return self.report(trace);
        }
        let function = self.lower(trace)?;
        let function = self.finished.insert(function);
        match self.then {
            Then::Nothing => {}
            Then::Verify => function.verify()?,
            Then::Print => write!(self.text, "{function}")?,
            Then::Edit => run_passes(function)?,
            Then::Emit => drop(black_box(Structure::new(&Slots::new(function)?))),
        }
        Ok(())
    }

    fn phi_count(&self) -> usize {
        self.function().map_or(0, Function::phi_count)
    }
}

fn run_passes(function: &mut Function<Arithmetic>) -> Result<()> {
    let mut editor = Editor::new(function)?;
    passes::split_critical_edges(&mut editor)?;
    passes::remove_unreachable_blocks(&mut editor)?;
    passes::remove_redundant_phis(&mut editor)?;
    passes::remove_dead_instructions(&mut editor)?;
    Ok(())
}

struct Calls<'a> {
    b: &'a mut Builder<Arithmetic>,
    allows_unwritten: bool,
}

impl Receiver for Calls<'_> {
    type Value = Value;
    type Block = Block;
    type Var = Var;

    fn entry(&self) -> Block {
        self.b.current_block().expect("the entry is open")
    }

    fn block(&mut self) -> Block {
        self.b.block("")
    }

    fn var(&mut self) -> Var {
        let var = self.b.var("", Type::I32);
        if self.allows_unwritten {
            self.b.set_unwritten(var, Unwritten::Undefined);
        }
        var
    }

    fn param(&mut self) -> Value {
        self.b.param("", Type::I32)
    }

    fn constant(&mut self, bits: u32) -> Value {
        self.b.op(Op::Const(Type::I32, bits.into()), [])
    }

    fn negate(&mut self, operand: Value) -> Value {
        self.b.op(Op::Negate, [operand])
    }

    fn subtract(&mut self, left: Value, right: Value) -> Value {
        self.b.op(Op::Subtract, [left, right])
    }

    fn read(&mut self, var: Var) -> Value {
        self.b.read(var)
    }

    fn write(&mut self, var: Var, value: Value) {
        self.b.write(var, value);
    }

    fn switch_to(&mut self, block: Block) {
        self.b.switch_to(block);
    }

    fn seal(&mut self, block: Block) {
        self.b.seal(block);
    }

    fn jump(&mut self, target: Block) {
        self.b.jump(target);
    }

    fn branch(&mut self, condition: Value, then: Block, otherwise: Block) {
        self.b.branch(condition, then, otherwise);
    }

    fn switch(&mut self, selector: Value, default: Block, cases: impl Iterator<Item = Block>) {
        self.b.switch(selector, default, (0..).zip(cases));
    }

    fn ret(&mut self, values: &[Value]) {
        self.b.ret(values);
    }

    fn unreachable(&mut self) {
        self.b.unreachable();
    }
}
