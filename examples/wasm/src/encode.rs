//! From SSA to a function body.
//!
//! The library chooses the locals ([`Slots`]) and the nesting ([`Structure`]), and the
//! [`Schedule`] orders each block's code. What is left is to spell these out.

use anyhow::{Result, bail};
use sealant::emit::{Move, Place, Scope, Slots, Source, Step, Structure, Test};
use sealant::{Block, Definition, Function, Inst, Kind, Value};
use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{BlockType, Instruction};

use crate::dialect::{Type, Wasm};
use crate::schedule::{Action, Schedule};

/// The function's locals and code, as the code section holds them.
pub(crate) fn encode(function: &Function<Wasm<'_>>) -> Result<Vec<u8>> {
    let schedule = Schedule::new(function);
    let slots = Slots::with_inline(function, |value| !schedule.needs_local(value))?;
    let mut encoder =
        Encoder { function, schedule: &schedule, slots: &slots, code: Vec::new(), depth: 0 };
    for step in Structure::new(&slots).steps() {
        encoder.step(step)?;
    }
    encoder.end_function();

    let locals = slots.types().skip(function.params(function.entry()).len());
    let mut body = wasm_encoder::Function::new_with_locals_types(locals.map(|(_, ty)| ty.into()));
    for instruction in &encoder.code {
        body.instruction(instruction);
    }
    Ok(body.into_raw_body())
}

struct Encoder<'a, 'b> {
    function: &'b Function<Wasm<'a>>,
    schedule: &'b Schedule,
    slots: &'b Slots<'b, Wasm<'a>>,
    code: Vec<Instruction<'a>>,
    /// The number of open scopes.
    depth: u32,
}

impl<'a> Encoder<'a, '_> {
    fn step(&mut self, step: &Step<Type>) -> Result<()> {
        match *step {
            Step::Code(block) => self.block(block)?,
            Step::Copies(edge) => {
                for &Move { to, from } in self.slots.copies(edge) {
                    match from {
                        Source::Slot(slot) => self.get(slot.as_u32()),
                        Source::Inline(inst) => self.run(inst)?,
                    }
                    self.code.push(Instruction::LocalSet(to.as_u32()));
                }
            }
            Step::Block(_) => self.open(Instruction::Block(BlockType::Empty)),
            Step::Loop(_) => self.open(Instruction::Loop(BlockType::Empty)),
            Step::If { test: Test::Value(_), expected, .. } => {
                self.test(expected);
                self.open(Instruction::If(BlockType::Empty));
            }
            Step::Else => self.code.push(Instruction::Else),
            Step::End(_) => {
                self.depth -= 1;
                self.code.push(Instruction::End);
            }
            Step::Jump(scope) => self.code.push(Instruction::Br(self.label(scope))),
            Step::JumpIf { scope, test: Test::Value(_), expected } => {
                self.test(expected);
                self.code.push(Instruction::BrIf(self.label(scope)));
            }
            Step::Switch { ref cases, default, .. } => self.br_table(cases, default),
            Step::Exit(inst) => self.code.push(match self.function.kind(inst) {
                Kind::Return => Instruction::Return,
                _ => Instruction::Unreachable,
            }),
            _ => bail!("WebAssembly 2.0 has neither exceptions nor irreducible loops: {step:?}"),
        }
        Ok(())
    }

    /// Writes a block's code, which leaves its terminator's operands on the stack.
    fn block(&mut self, block: Block) -> Result<()> {
        let function_start = (block == self.function.entry()).then_some(self.code.len());
        for action in self.schedule.actions(block) {
            match action {
                // Locals start at zero, so a function need not begin by zeroing them.
                Action::Set(value)
                    if function_start == Some(self.code.len() - 1) && self.is_initial(value) =>
                {
                    _ = self.code.pop()
                }
                Action::Run(inst) => self.run(inst)?,
                Action::Get(value) => self.get(self.local(value)),
                Action::Set(value) => self.code.push(Instruction::LocalSet(self.local(value))),
                Action::Tee(value) => self.code.push(Instruction::LocalTee(self.local(value))),
                Action::Drop => self.code.push(Instruction::Drop),
            }
        }
        Ok(())
    }

    /// Whether the local for `value` holds it from the start.
    fn is_initial(&self, value: Value) -> bool {
        let function = self.function;
        let Some(Definition::Result(inst, _)) = function.definition(value) else {
            return false;
        };
        matches!(function.kind(inst), Kind::Op(op) if op.operator == function.ty(value).zero().operator)
            && self.local(value) as usize >= function.params(function.entry()).len()
    }

    /// Writes an op or a call. A terminator is left to the step that follows.
    fn run(&mut self, inst: Inst) -> Result<()> {
        match self.function.kind(inst) {
            Kind::Op(op) => self.code.push(RoundtripReencoder.instruction(op.operator.clone())?),
            Kind::Call(name) => self.code.push(Instruction::Call(name.parse()?)),
            _ => {}
        }
        Ok(())
    }

    fn get(&mut self, local: u32) {
        self.code.push(Instruction::LocalGet(local));
    }

    fn local(&self, value: Value) -> u32 {
        match self.slots.place(value) {
            Place::Slot(slot) => slot.as_u32(),
            place => unreachable!("{value:?} goes through a local, but is {place:?}"),
        }
    }

    /// Turns the condition on the stack into one that is true when that was `expected`.
    fn test(&mut self, expected: bool) {
        if !expected && self.code.pop_if(|last| matches!(last, Instruction::I32Eqz)).is_none() {
            self.code.push(Instruction::I32Eqz);
        }
    }

    fn br_table(&mut self, cases: &[(i64, Scope)], default: Scope) {
        let default = self.label(default);
        let length = cases.iter().map(|&(key, _)| key as usize + 1).max();
        let mut labels = vec![default; length.unwrap_or(0)];
        for &(key, scope) in cases {
            labels[key as usize] = self.label(scope);
        }
        self.code.push(Instruction::BrTable(labels.into(), default));
    }

    fn open(&mut self, instruction: Instruction<'a>) {
        self.depth += 1;
        self.code.push(instruction);
    }

    fn label(&self, scope: Scope) -> u32 {
        self.depth - 1 - scope.depth
    }

    fn end_function(&mut self) {
        match self.code.last() {
            Some(Instruction::Return) => _ = self.code.pop(),
            // Control never gets here, but a validator does not know that.
            Some(Instruction::End) if !self.function.return_types().is_empty() => {
                self.code.push(Instruction::Unreachable)
            }
            _ => {}
        }
        self.code.push(Instruction::End);
    }
}
