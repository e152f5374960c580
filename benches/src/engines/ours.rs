//! Sealant, through its public API alone.

use std::fmt::Write;
use std::hint::black_box;

use anyhow::{Result, bail};
use sealant::edit::Editor;
use sealant::emit::{Slots, Structure};
use sealant::{Block, Builder, Dialect, ErrorKind, Function, Unwritten, Value, Var, passes};

use super::source::{FUNCTION_NAME, Source};
use super::{Engine, Usage};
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

/// Makes the builder calls for one kind of input.
pub(crate) trait FrontEnd: Default {
    type Input;
    type Dialect: Dialect;
    const DIALECT: Self::Dialect;

    fn lower<const ANNOTATED: bool>(&mut self, input: &Self::Input, b: &mut Builder<Self::Dialect>);

    /// Whether `finish` must report undefined reads.
    fn is_faulty(_input: &Self::Input) -> bool {
        false
    }
}

pub(crate) struct Sealant<F: FrontEnd = Replay> {
    front_end: F,
    /// The builder, if all functions share one.
    reused: Option<Builder<F::Dialect>>,
    checks: bool,
    finished: Option<Function<F::Dialect>>,
    kept: Vec<Function<F::Dialect>>,
    then: Then,
    text: String,
}

impl Default for Sealant {
    fn default() -> Self {
        Self::new(true, Then::Nothing, Usage::Reused)
    }
}

impl<F: FrontEnd> Sealant<F> {
    pub(super) fn new(checks: bool, then: Then, usage: Usage) -> Self {
        Self {
            front_end: F::default(),
            reused: (usage == Usage::Reused).then(|| Self::builder("", checks)),
            checks,
            finished: None,
            kept: Vec::new(),
            then,
            text: String::new(),
        }
    }

    /// The function that was built last, unless it was refused.
    pub(crate) fn function(&self) -> Option<&Function<F::Dialect>> {
        self.finished.as_ref()
    }

    fn builder(name: &str, checks: bool) -> Builder<F::Dialect> {
        let mut builder = Builder::new(F::DIALECT, name);
        builder.set_checks(checks);
        builder
    }

    fn lower(&mut self, input: &F::Input) -> Result<Function<F::Dialect>, sealant::Error> {
        let previous = self.finished.take();
        if let Some(b) = &mut self.reused {
            if let Some(function) = previous {
                b.recycle(function);
            }
            b.restart("");
            self.front_end.lower::<false>(input, b);
            b.finish()
        } else {
            self.kept.extend(previous);
            let mut b = Self::builder(FUNCTION_NAME, self.checks);
            self.front_end.lower::<true>(input, &mut b);
            b.finish()
        }
    }

    /// Words the error that the input is meant to cause.
    fn report(&mut self, input: &F::Input) -> Result<()> {
        match self.lower(input) {
            Err(error) if error.kind() == ErrorKind::UndefinedRead => {
                Ok(write!(self.text, "{error}")?)
            }
            Err(error) => Err(error.into()),
            Ok(_) => bail!("the undefined reads were not reported"),
        }
    }
}

impl<F: FrontEnd> Engine<F::Input> for Sealant<F> {
    fn build(&mut self, input: &F::Input) -> Result<()> {
        self.text.clear();
        if F::is_faulty(input) {
            return self.report(input);
        }
        let function = self.lower(input)?;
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

    fn release(&mut self) {
        if self.reused.is_none() {
            (self.finished, self.kept) = (None, Vec::new());
        }
    }
}

fn run_passes(function: &mut Function<impl Dialect>) -> Result<()> {
    let mut editor = Editor::new(function)?;
    passes::split_critical_edges(&mut editor)?;
    passes::remove_unreachable_blocks(&mut editor)?;
    passes::remove_redundant_phis(&mut editor)?;
    passes::remove_dead_instructions(&mut editor)?;
    Ok(())
}

/// A builder, and the source whose names and spans it is given.
pub(super) struct Annotating<'a, D: Dialect, const ANNOTATED: bool> {
    pub(super) b: &'a mut Builder<D>,
    source: Source<ANNOTATED>,
}

impl<'a, D: Dialect, const ANNOTATED: bool> Annotating<'a, D, ANNOTATED> {
    pub(super) fn new(b: &'a mut Builder<D>) -> Self {
        let source = Source::default();
        Self { b, source }
    }

    pub(super) fn block(&mut self) -> Block {
        self.b.block(self.source.block_name())
    }

    pub(super) fn var(&mut self, ty: D::Type) -> Var {
        self.b.var(self.source.var_name(), ty)
    }

    /// The builder, ready for an instruction.
    #[inline]
    pub(super) fn ins(&mut self) -> &mut Builder<D> {
        if let Some(span) = self.source.span() {
            self.b.set_span(span);
        }
        self.b
    }
}

/// The front-end for traces.
pub(crate) type Replay = Replayer<Value, Block, Var>;

impl FrontEnd for Replay {
    type Input = Trace;
    type Dialect = Arithmetic;
    const DIALECT: Arithmetic = Arithmetic;

    fn lower<const ANNOTATED: bool>(&mut self, trace: &Trace, b: &mut Builder<Arithmetic>) {
        b.returns((0..trace.results).map(|_| Type::I32));
        let mut calls = Calls::<ANNOTATED> {
            to: Annotating::new(b),
            allows_unwritten: trace.unwritten == UnwrittenReads::Allowed,
        };
        self.replay(trace, &mut calls);
    }

    fn is_faulty(trace: &Trace) -> bool {
        trace.unwritten == UnwrittenReads::Reported
    }
}

struct Calls<'a, const ANNOTATED: bool> {
    to: Annotating<'a, Arithmetic, ANNOTATED>,
    allows_unwritten: bool,
}

impl<const ANNOTATED: bool> Receiver for Calls<'_, ANNOTATED> {
    type Value = Value;
    type Block = Block;
    type Var = Var;

    fn entry(&self) -> Block {
        self.to.b.current_block().expect("the entry is open")
    }

    fn block(&mut self) -> Block {
        self.to.block()
    }

    fn var(&mut self) -> Var {
        let var = self.to.var(Type::I32);
        if self.allows_unwritten {
            self.to.b.set_unwritten(var, Unwritten::Undefined);
        }
        var
    }

    fn param(&mut self) -> Value {
        self.to.b.param("", Type::I32)
    }

    fn constant(&mut self, bits: u32) -> Value {
        self.to.ins().op(Op::Const(Type::I32, bits.into()), [])
    }

    fn negate(&mut self, operand: Value) -> Value {
        self.to.ins().op(Op::Negate, [operand])
    }

    fn subtract(&mut self, left: Value, right: Value) -> Value {
        self.to.ins().op(Op::Subtract, [left, right])
    }

    fn read(&mut self, var: Var) -> Value {
        self.to.b.read(var)
    }

    fn write(&mut self, var: Var, value: Value) {
        self.to.b.write(var, value);
    }

    fn switch_to(&mut self, block: Block) {
        self.to.b.switch_to(block);
    }

    fn seal(&mut self, block: Block) {
        self.to.b.seal(block);
    }

    fn jump(&mut self, target: Block) {
        self.to.ins().jump(target);
    }

    fn branch(&mut self, condition: Value, then: Block, otherwise: Block) {
        self.to.ins().branch(condition, then, otherwise);
    }

    fn switch(&mut self, selector: Value, default: Block, cases: impl Iterator<Item = Block>) {
        self.to.ins().switch(selector, default, (0..).zip(cases));
    }

    fn ret(&mut self, values: &[Value]) {
        self.to.ins().ret(values);
    }

    fn unreachable(&mut self) {
        self.to.ins().unreachable();
    }
}
