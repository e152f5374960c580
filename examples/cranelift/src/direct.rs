//! The route without Sealant's IR: Bril's variables are variables on Cranelift's.

use cranelift_codegen::ir::{Block, InstBuilder, SourceLoc, Value};
use sealant::cranelift::{FunctionBuilder, Variable};
use sealant_bril::flow::{Action, Body, Statement};
use sealant_bril::runtime::NO_RESULT;

use crate::unit::{Unit, context, parts};

pub(crate) fn translate(unit: &mut Unit, body: &Body, b: &mut FunctionBuilder) {
    let mut variables = Vec::new();
    for variable in &body.variables {
        let own = Vec::from_iter(parts(variable.ty).iter().map(|&ty| b.declare_var(ty)));
        // A check comes before each read that may find the variable unset.
        own.iter().for_each(|&part| b.allow_unwritten(part));
        variables.push(own);
    }
    let blocks: Vec<Block> = body.blocks.iter().map(|_| b.create_block()).collect();
    b.append_block_params_for_function_params(blocks[0]);
    b.switch_to_block(blocks[0]);
    b.ensure_inserted_block();
    let params = b.block_params(blocks[0])[1..].to_vec();
    for (&variable, value) in variables.iter().flatten().zip(params) {
        b.def_var(variable, value);
    }
    let mut translator = Translator { unit, body, b, variables, blocks };
    for (position, block) in body.blocks.iter().enumerate() {
        translator.b.switch_to_block(translator.blocks[position]);
        for statement in &block.statements {
            translator.statement(statement);
        }
    }
}

struct Translator<'a, 'u, 'b> {
    unit: &'a mut Unit<'u>,
    body: &'a Body,
    b: &'a mut FunctionBuilder<'b>,
    /// A variable for each part of each of Bril's.
    variables: Vec<Vec<Variable>>,
    blocks: Vec<Block>,
}

impl Translator<'_, '_, '_> {
    fn statement(&mut self, statement: &Statement) {
        let (b, span) = (&mut *self.b, statement.span);
        b.set_srcloc(SourceLoc::new(span.start));
        let read = statement.args.iter().flat_map(|&arg| &self.variables[arg]);
        let mut args: Vec<Value> = read.map(|&part| b.use_var(part)).collect();
        let mut results = Vec::new();
        match statement.action {
            Action::Op(ref op) => {
                let types = statement.args.iter().map(|&it| self.body.variables[it].ty);
                results = self.unit.emit(b, op, &args, types.collect(), span);
            }
            Action::Copy => results = args,
            Action::Call(callee) => {
                let callee = self.unit.prepare_call(b, callee, span);
                args.insert(0, context(b));
                let call = b.ins().call(callee, &args);
                results.extend(b.inst_results(call));
            }
            Action::Jump(target) => _ = b.ins().jump(self.blocks[target], &[]),
            Action::Branch(yes, no) => {
                let (yes, no) = (self.blocks[yes], self.blocks[no]);
                b.ins().brif(args[0], yes, &[], no, &[]);
            }
            Action::Return => _ = b.ins().return_(&args),
            Action::NoResult => self.unit.fail(b, NO_RESULT, span),
        }
        let written = statement.dest.iter().flat_map(|&it| &self.variables[it]);
        for (&part, value) in written.zip(results) {
            b.def_var(part, value);
        }
    }
}
