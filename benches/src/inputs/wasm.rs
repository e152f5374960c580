//! Decodes WebAssembly functions into the calls that a front-end would make for them.
//!
//! Locals are variables, and the entry writes each one. A block is sealed as soon as its edges
//! are known, and dead code is skipped. Values that a branch carries travel in variables too.

use anyhow::Result;
use wasmparser::{
    BlockType, FuncValidator, FunctionBody, ModuleArity, Operator, Parser, ValidPayload, Validator,
    ValidatorResources, WasmFeatures,
};

use crate::trace::{BlockId, Call, Slot, Trace, VarId};

/// The proposals left out here have branches of their own.
const FEATURES: WasmFeatures = WasmFeatures::WASM3
    .difference(WasmFeatures::GC)
    .difference(WasmFeatures::FUNCTION_REFERENCES)
    .difference(WasmFeatures::EXCEPTIONS);

/// Validates a module, and returns a trace for each function that it defines.
pub fn decode(module: &[u8]) -> Result<Vec<Trace>> {
    let mut validator = Validator::new_with_features(FEATURES);
    let mut traces = Vec::new();
    for payload in Parser::new(0).parse_all(module) {
        if let ValidPayload::Func(function, body) = validator.payload(&payload?)? {
            traces.push(decode_function(function.into_validator(Default::default()), &body)?);
        }
    }
    Ok(traces)
}

fn decode_function(
    mut validator: FuncValidator<ValidatorResources>,
    body: &FunctionBody<'_>,
) -> Result<Trace> {
    let params = validator.len_locals();
    validator.read_locals(&mut body.get_binary_reader())?;
    let (signature, _) = validator.label_block(0).expect("a body has a label");
    let mut decoder = Decoder::new(params, validator.len_locals(), arity(&validator, signature).1);

    let mut operators = body.get_operators_reader()?;
    while !operators.eof() {
        let (operator, offset) = operators.read_with_offset()?;
        let effect = operator.operator_arity(&validator);
        let height = validator.operand_stack_height();
        validator.op(offset, &operator)?;
        match operator {
            Operator::Block { blockty } => decoder.open(arity(&validator, blockty), height),
            Operator::Loop { blockty } => decoder.open_loop(arity(&validator, blockty), height),
            Operator::If { blockty } => decoder.open_if(arity(&validator, blockty), height),
            Operator::Else => decoder.begin_else(),
            Operator::End => decoder.close(),
            _ if !decoder.is_live => {}
            _ => decoder.operate(&operator, effect.expect("the operator is valid"), height)?,
        }
    }
    operators.finish()?;
    Ok(decoder.finish())
}

fn arity(module: &impl ModuleArity, ty: BlockType) -> (u32, u32) {
    module.block_type_arity(ty).expect("the type is valid")
}

struct Decoder {
    trace: Trace,
    frames: Vec<Frame>,
    /// The variable for the first value that a branch carries. The others follow it.
    first_carrier: VarId,
    is_live: bool,
}

/// An open `block`, `loop` or `if`.
#[derive(Clone, Copy)]
struct Frame {
    /// The slot of its first parameter or result.
    base: Slot,
    params: u32,
    results: u32,
    is_loop: bool,
    /// Where branches to it go. Only a loop has such a block before the first branch.
    label: Option<BlockId>,
    /// An `if`'s second place in [`Trace::targets`], until an `else` or the `end` fills it.
    open_target: Option<usize>,
}

impl Decoder {
    fn new(params: u32, locals: u32, results: u32) -> Self {
        let mut trace = Trace::new(results);
        for local in 0..locals {
            if local < params {
                trace.push(Call::Param(0));
            } else if local == params {
                trace.push(Call::Const(0, 0));
            }
            let var = trace.var();
            trace.push(Call::Write(var, 0));
        }
        let mut decoder = Self { trace, frames: Vec::new(), first_carrier: locals, is_live: true };
        decoder.open((0, results), 0);
        decoder
    }

    fn finish(mut self) -> Trace {
        if self.is_live {
            self.trace.push(Call::Return(0));
        }
        self.trace.calls.shrink_to_fit();
        self.trace
    }

    fn open(&mut self, (params, results): (u32, u32), height: u32) {
        self.frames.push(Frame {
            // Dead code may take more than the stack holds.
            base: height.saturating_sub(params),
            params,
            results,
            is_loop: false,
            label: None,
            open_target: None,
        });
    }

    fn open_loop(&mut self, arity: (u32, u32), height: u32) {
        self.open(arity, height);
        self.frame(0).is_loop = true;
        if self.is_live {
            let header = self.prepare_branch(0, height);
            self.trace.push(Call::Jump(header));
            self.trace.push(Call::SwitchTo(header));
            self.unload(height - arity.0, arity.0);
        }
    }

    fn open_if(&mut self, arity: (u32, u32), height: u32) {
        let condition = height.saturating_sub(1);
        self.open(arity, condition);
        if self.is_live {
            self.load(condition - arity.0, arity.0);
            let then = self.trace.block();
            self.trace.branch(condition, then, then);
            self.frame(0).open_target = Some(self.trace.targets.len() - 1);
            self.trace.enter(then);
        }
    }

    fn begin_else(&mut self) {
        self.fall_to_label();
        if let Some(target) = self.frame(0).open_target.take() {
            let (block, Frame { base, params, .. }) = (self.trace.block(), *self.frame(0));
            self.trace.targets[target] = block;
            self.resume(block, base, params);
        }
    }

    fn close(&mut self) {
        if let Some(target) = self.frame(0).open_target {
            self.trace.targets[target] = self.label(0);
        }
        let frame = *self.frame(0);
        match frame.label {
            Some(header) if frame.is_loop => self.trace.push(Call::Seal(header)),
            Some(join) => {
                self.fall_to_label();
                self.resume(join, frame.base, frame.results);
            }
            None => {}
        }
        self.frames.pop();
    }

    /// Decodes a live operator that neither opens nor closes a frame.
    fn operate(&mut self, operator: &Operator<'_>, effect: (u32, u32), height: u32) -> Result<()> {
        let top = height.wrapping_sub(1);
        match *operator {
            Operator::Nop | Operator::Drop => {}
            Operator::LocalGet { local_index } => self.trace.push(Call::Read(height, local_index)),
            Operator::LocalSet { local_index } | Operator::LocalTee { local_index } => {
                self.trace.push(Call::Write(local_index, top));
            }
            Operator::Br { relative_depth } => self.jump(relative_depth, height),
            Operator::BrIf { relative_depth } => {
                let (taken, next) = (self.prepare_branch(relative_depth, top), self.trace.block());
                self.trace.branch(top, taken, next);
                self.trace.enter(next);
            }
            Operator::BrTable { ref targets } => {
                let default = self.prepare_branch(targets.default(), top);
                let cases = targets.targets().map(|depth| Ok(self.label(depth?)));
                let cases = cases.collect::<Result<Vec<_>>>()?;
                self.trace.switch(top, default, &cases);
                self.is_live = false;
            }
            Operator::Return => self.leave(Call::Return(height - self.trace.results)),
            Operator::Unreachable => self.leave(Call::Unreachable),
            Operator::ReturnCall { .. } | Operator::ReturnCallIndirect { .. } => {
                self.compute(effect.0, 0, height);
                self.leave(Call::Unreachable);
            }
            _ => self.compute(effect.0, effect.1, height),
        }
        Ok(())
    }

    /// Stands in for any other operator, with ops that use all its operands.
    fn compute(&mut self, operands: u32, results: u32, height: u32) {
        let first = height - operands;
        let constant = |slot| Call::Const(slot, slot);
        match operands {
            0 => self.trace.push(constant(first)),
            1 => self.trace.push(Call::Negate(first)),
            _ => (first + 1..height).for_each(|slot| self.trace.push(Call::Subtract(first, slot))),
        }
        (first + 1..first + results).for_each(|slot| self.trace.push(constant(slot)));
    }

    fn fall_to_label(&mut self) {
        if self.is_live {
            let Frame { base, results, .. } = *self.frame(0);
            self.jump(0, base + results);
        }
    }

    fn jump(&mut self, depth: u32, height: u32) {
        let target = self.prepare_branch(depth, height);
        self.leave(Call::Jump(target));
    }

    fn leave(&mut self, terminator: Call) {
        self.trace.push(terminator);
        self.is_live = false;
    }

    fn resume(&mut self, block: BlockId, base: Slot, carried: u32) {
        self.trace.enter(block);
        self.unload(base, carried);
        self.is_live = true;
    }

    /// Loads what a branch to this frame carries, and returns its target.
    fn prepare_branch(&mut self, depth: u32, height: u32) -> BlockId {
        let frame = self.frame(depth);
        let carried = if frame.is_loop { frame.params } else { frame.results };
        self.load(height - carried, carried);
        self.label(depth)
    }

    fn load(&mut self, first: Slot, count: u32) {
        self.trace.vars = self.trace.vars.max(self.first_carrier + count);
        (0..count).for_each(|i| self.trace.push(Call::Write(self.first_carrier + i, first + i)));
    }

    fn unload(&mut self, first: Slot, count: u32) {
        (0..count).for_each(|i| self.trace.push(Call::Read(first + i, self.first_carrier + i)));
    }

    fn label(&mut self, depth: u32) -> BlockId {
        let label = self.frame(depth).label.unwrap_or_else(|| self.trace.block());
        *self.frame(depth).label.insert(label)
    }

    fn frame(&mut self, depth: u32) -> &mut Frame {
        let position = self.frames.len() - 1 - depth as usize;
        &mut self.frames[position]
    }
}
