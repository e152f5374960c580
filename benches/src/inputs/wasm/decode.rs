//! Turns WebAssembly's structured control flow and its locals into blocks and variables.
//!
//! Locals are variables, and the entry writes each one. A block is sealed as soon as its edges
//! are known, and dead code is skipped. Values that a branch carries travel in variables too.

use anyhow::Result;
use hashbrown::HashMap;
use wasmparser::{
    BlockType, FunctionBody, ModuleArity, Operator, Parser, ValType, ValidPayload, Validator,
    ValidatorResources, WasmFeatures,
};

use super::operators::{Effect, Operators, Types};
use super::{Body, Step, Type};
use crate::trace::{BlockId, Slot, VarId};

type FuncValidator = wasmparser::FuncValidator<ValidatorResources>;

/// The proposals left out here have branches of their own.
const FEATURES: WasmFeatures = WasmFeatures::WASM3
    .difference(WasmFeatures::GC)
    .difference(WasmFeatures::FUNCTION_REFERENCES)
    .difference(WasmFeatures::EXCEPTIONS);

/// Validates a module, and returns a body for each function that it defines. Their table of
/// callees stays in memory until the program ends.
pub fn decode(module: &[u8]) -> Result<Vec<Body>> {
    let mut validator = Validator::new_with_features(FEATURES);
    let (mut bodies, mut operators) = (Vec::new(), Operators::default());
    for payload in Parser::new(0).parse_all(module) {
        if let ValidPayload::Func(function, code) = validator.payload(&payload?)? {
            let validator = function.into_validator(Default::default());
            bodies.push(decode_function(validator, &code, &mut operators)?);
        }
    }
    let callees = &*operators.callees.leak();
    bodies.iter_mut().for_each(|body| body.callees = callees);
    Ok(bodies)
}

fn decode_function<'a>(
    mut validator: FuncValidator,
    code: &FunctionBody<'a>,
    operators: &mut Operators<'a>,
) -> Result<Body> {
    let params = validator.len_locals();
    validator.read_locals(&mut code.get_binary_reader())?;
    let locals = (0..validator.len_locals()).flat_map(|it| validator.get_local_type(it));
    let (signature, _) = validator.label_block(0).expect("a body has a label");
    let mut decoder = Decoder::new(params, locals.map(type_of), types(&validator, signature).1);

    let mut reader = code.get_operators_reader()?;
    while !reader.eof() {
        let (operator, offset) = reader.read_with_offset()?;
        let (taken, left) = operator.operator_arity(&validator).unwrap_or_default();
        let (height, operands) = (validator.operand_stack_height(), top_types(&validator, taken));
        validator.op(offset, &operator)?;
        // The slot above the stack holds the zero that `eqz` compares with.
        decoder.body.slots = decoder.body.slots.max(validator.operand_stack_height() + 1);
        match operator {
            Operator::Block { blockty } => decoder.open(types(&validator, blockty), height),
            Operator::Loop { blockty } => decoder.open_loop(types(&validator, blockty), height),
            Operator::If { blockty } => decoder.open_if(types(&validator, blockty), height),
            Operator::Else => decoder.begin_else(),
            Operator::End => decoder.close(),
            _ if !decoder.is_live => {}
            _ => {
                let results = top_types(&validator, left);
                let effect = Effect { first: height - taken, operands, results };
                decoder.operate(&operator, effect, operators)?;
            }
        }
    }
    reader.finish()?;
    Ok(decoder.finish())
}

fn type_of(ty: ValType) -> Type {
    match ty {
        ValType::I32 => Type::I32,
        ValType::F32 => Type::F32,
        ValType::F64 => Type::F64,
        ValType::I64 | ValType::V128 | ValType::Ref(_) => Type::I64,
    }
}

/// The types of the `count` values on top of the stack. Only in dead code can one be unknown.
fn top_types(validator: &FuncValidator, count: u32) -> Types {
    let at_depth = |depth| validator.get_operand_type(depth).flatten().map_or(Type::I32, type_of);
    (0..count as usize).rev().map(at_depth).collect()
}

/// The types of a block's parameters and of its results.
fn types(validator: &FuncValidator, ty: BlockType) -> (Types, Types) {
    let all = |types: &[ValType]| types.iter().copied().map(type_of).collect();
    match ty {
        BlockType::Empty => (all(&[]), all(&[])),
        BlockType::Type(result) => (all(&[]), all(&[result])),
        BlockType::FuncType(index) => {
            let function = validator.sub_type_at(index).expect("the type is valid").unwrap_func();
            (all(function.params()), all(function.results()))
        }
    }
}

struct Decoder {
    body: Body,
    frames: Vec<Frame>,
    /// The variable for each position and type among the values that branches carry.
    carriers: HashMap<(u32, Type), VarId>,
    is_live: bool,
}

/// An open `block`, `loop` or `if`.
#[derive(Clone)]
struct Frame {
    /// The slot of its first parameter or result.
    base: Slot,
    params: Types,
    results: Types,
    is_loop: bool,
    /// Where branches to it go. Only a loop has such a block before the first branch.
    label: Option<BlockId>,
    /// An `if`'s second place in [`Body::targets`], until an `else` or the `end` fills it.
    open_target: Option<usize>,
}

impl Decoder {
    fn new(params: u32, locals: impl Iterator<Item = Type>, results: Types) -> Self {
        let (mut body, mut has_zero) = (Body::new(results.to_vec()), [false; 4]);
        for ty in locals {
            // Each type has a slot here, so that all its locals share one zero.
            let (var, slot) = (body.var(ty), ty as Slot);
            if var < params {
                body.steps.push(Step::Param(slot, ty));
            } else if !std::mem::replace(&mut has_zero[slot as usize], true) {
                body.steps.push(Step::Const(slot, ty, 0));
            }
            body.steps.push(Step::Write(var, slot));
        }
        let mut decoder = Self { body, frames: vec![], carriers: HashMap::new(), is_live: true };
        decoder.open((Types::new(), results), 0);
        decoder
    }

    fn finish(mut self) -> Body {
        if self.is_live {
            self.body.steps.push(Step::Return(0));
        }
        self.body.steps.shrink_to_fit();
        self.body
    }

    fn open(&mut self, (params, results): (Types, Types), height: u32) {
        // Dead code may take more than the stack holds.
        let base = height.saturating_sub(params.len() as u32);
        let frame = Frame { base, params, results, is_loop: false, label: None, open_target: None };
        self.frames.push(frame);
    }

    fn open_loop(&mut self, types: (Types, Types), height: u32) {
        self.open(types, height);
        self.frame(0).is_loop = true;
        if self.is_live {
            let (header, frame) = (self.prepare_branch(0, height), self.frame(0).clone());
            self.body.steps.extend([Step::Jump(header), Step::SwitchTo(header)]);
            self.unload(frame.base, &frame.params);
        }
    }

    fn open_if(&mut self, types: (Types, Types), height: u32) {
        let condition = height.saturating_sub(1);
        self.open(types, condition);
        if self.is_live {
            let (then, frame) = (self.body.block(), self.frame(0).clone());
            self.load(frame.base, &frame.params);
            self.body.branch(condition, then, then);
            self.frame(0).open_target = Some(self.body.targets.len() - 1);
            self.body.enter(then);
        }
    }

    fn begin_else(&mut self) {
        self.fall_to_label();
        if let Some(target) = self.frame(0).open_target.take() {
            let (block, frame) = (self.body.block(), self.frame(0).clone());
            self.body.targets[target] = block;
            self.resume(block, frame.base, &frame.params);
        }
    }

    fn close(&mut self) {
        if let Some(target) = self.frame(0).open_target {
            self.body.targets[target] = self.label(0);
        }
        let frame = self.frame(0).clone();
        match frame.label {
            Some(header) if frame.is_loop => self.body.steps.push(Step::Seal(header)),
            Some(join) => {
                self.fall_to_label();
                self.resume(join, frame.base, &frame.results);
            }
            None => {}
        }
        self.frames.pop();
    }

    /// Decodes a live operator that neither opens nor closes a frame.
    fn operate<'a>(
        &mut self,
        operator: &Operator<'a>,
        effect: Effect,
        operators: &mut Operators<'a>,
    ) -> Result<()> {
        let height = effect.first + effect.operands.len() as u32;
        let (top, steps) = (height.wrapping_sub(1), &mut self.body.steps);
        match *operator {
            Operator::Nop | Operator::Drop => {}
            Operator::LocalGet { local_index } => steps.push(Step::Read(height, local_index)),
            Operator::LocalSet { local_index } | Operator::LocalTee { local_index } => {
                steps.push(Step::Write(local_index, top));
            }
            Operator::Br { relative_depth } => self.jump(relative_depth, height),
            Operator::BrIf { relative_depth } => {
                let (taken, next) = (self.prepare_branch(relative_depth, top), self.body.block());
                self.body.branch(top, taken, next);
                self.body.enter(next);
            }
            Operator::BrTable { ref targets } => {
                let default = self.prepare_branch(targets.default(), top);
                self.leave(Step::Switch(top, self.body.targets.len() as u32));
                self.body.targets.extend([targets.len(), default]);
                for depth in targets.targets() {
                    let case = self.label(depth?);
                    self.body.targets.push(case);
                }
            }
            Operator::Return => self.leave(Step::Return(height - self.body.results.len() as u32)),
            Operator::Unreachable => self.leave(Step::Unreachable),
            Operator::ReturnCall { .. } | Operator::ReturnCallIndirect { .. } => {
                operators.decode(operator, Effect { results: Types::new(), ..effect }, steps);
                self.leave(Step::Unreachable);
            }
            _ => operators.decode(operator, effect, steps),
        }
        Ok(())
    }

    fn fall_to_label(&mut self) {
        if self.is_live {
            let frame = self.frame(0);
            let height = frame.base + frame.results.len() as u32;
            self.jump(0, height);
        }
    }

    fn jump(&mut self, depth: u32, height: u32) {
        let target = self.prepare_branch(depth, height);
        self.leave(Step::Jump(target));
    }

    fn leave(&mut self, terminator: Step) {
        self.body.steps.push(terminator);
        self.is_live = false;
    }

    fn resume(&mut self, block: BlockId, base: Slot, carried: &[Type]) {
        self.body.enter(block);
        self.unload(base, carried);
        self.is_live = true;
    }

    /// Loads what a branch to this frame carries, and returns its target.
    fn prepare_branch(&mut self, depth: u32, height: u32) -> BlockId {
        let frame = self.frame(depth);
        let carried = if frame.is_loop { &frame.params } else { &frame.results }.clone();
        self.load(height - carried.len() as u32, &carried);
        self.label(depth)
    }

    fn load(&mut self, first: Slot, carried: &[Type]) {
        self.carry(carried, |position, var| Step::Write(var, first + position));
    }

    fn unload(&mut self, first: Slot, carried: &[Type]) {
        self.carry(carried, |position, var| Step::Read(first + position, var));
    }

    fn carry(&mut self, carried: &[Type], step: impl Fn(u32, VarId) -> Step) {
        for (position, &ty) in (0..).zip(carried) {
            let var = *self.carriers.entry((position, ty)).or_insert_with(|| self.body.var(ty));
            self.body.steps.push(step(position, var));
        }
    }

    fn label(&mut self, depth: u32) -> BlockId {
        let label = self.frame(depth).label.unwrap_or_else(|| self.body.block());
        *self.frame(depth).label.insert(label)
    }

    fn frame(&mut self, depth: u32) -> &mut Frame {
        let position = self.frames.len() - 1 - depth as usize;
        &mut self.frames[position]
    }
}
