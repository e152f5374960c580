//! Lowers syntax with cranelift-frontend, with no needless block and each seal as early as can be.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self, AbiParam, Block, InstBuilder, Value, types};
use cranelift_frontend::Variable;

use super::{Target, Walk};
use crate::engines::cranelift::{Annotating, FrontEnd};
use crate::inputs::ast::{Ast, Operator, Type};
use crate::trace::Receiver;

#[derive(Default)]
pub(in crate::engines) struct ByHand {
    scope: Vec<Variable>,
    loops: Vec<Loop>,
    /// The blocks of the cases that have not begun, the next one last.
    cases: Vec<Block>,
}

impl FrontEnd for ByHand {
    type Input = Ast;

    fn lower<const ANNOTATED: bool>(&mut self, ast: &Ast, to: &mut Annotating<ANNOTATED>) {
        to.b.func.signature.returns.push(AbiParam::new(types::I64));
        let Self { scope, loops, cases } = self;
        let to = Calls { to, loops, cases, is_open: true };
        Walk { to, scope }.function(ast);
    }
}

struct Loop {
    header: Block,
    exit: Block,
    /// Made at the first `continue`.
    update: Option<Block>,
}

/// An `if`, a conditional or a switch.
struct Selection {
    last_arm: Block,
    join: Block,
}

struct Calls<'a, 'b, const ANNOTATED: bool> {
    to: &'a mut Annotating<'b, ANNOTATED>,
    loops: &'a mut Vec<Loop>,
    cases: &'a mut Vec<Block>,
    /// Whether the current block still lacks a terminator.
    is_open: bool,
}

fn machine_type(ty: Type) -> ir::Type {
    match ty {
        Type::Int | Type::Ptr => types::I64,
        Type::Float => types::F64,
        Type::Bool => types::I8,
    }
}

impl<const ANNOTATED: bool> Calls<'_, '_, ANNOTATED> {
    fn enter(&mut self, block: Block) {
        self.to.b.seal_block(block);
        self.to.b.switch_to_block(block);
        self.is_open = true;
    }

    fn leave_for(&mut self, target: Block) {
        if std::mem::take(&mut self.is_open) {
            self.to.jump(target);
        }
    }

    fn fall_into(&mut self, block: Block) {
        self.leave_for(block);
        self.enter(block);
    }

    /// Branches, and goes on in a new block if `condition` holds.
    fn enter_if(&mut self, condition: Value, otherwise: Block) {
        let then = self.to.block();
        self.to.branch(condition, then, otherwise);
        self.enter(then);
    }

    /// The join of an expression takes its value as a parameter, which costs less than a variable.
    fn join_with(&mut self, join: Block, value: Value, ty: Type) -> Value {
        self.to.ins().jump(join, &[value.into()]);
        let result = self.to.b.append_block_param(join, machine_type(ty));
        self.enter(join);
        result
    }

    fn innermost(&mut self) -> &mut Loop {
        self.loops.last_mut().expect("a loop is open")
    }
}

impl<const ANNOTATED: bool> Target for Calls<'_, '_, ANNOTATED> {
    type Value = Value;
    type Var = Variable;
    type If = Selection;
    type Conditional = (Selection, Type);
    type ShortCircuit = Block;
    type Switch = Selection;

    fn param(&mut self) -> Value {
        self.to.typed_param(types::I64)
    }

    fn var(&mut self, ty: Type) -> Variable {
        self.to.typed_var(machine_type(ty))
    }

    fn read(&mut self, var: Variable) -> Value {
        self.to.b.use_var(var)
    }

    fn write(&mut self, var: Variable, value: Value) {
        self.to.b.def_var(var, value);
    }

    fn int(&mut self, int: i64) -> Value {
        self.to.ins().iconst(types::I64, int)
    }

    fn float(&mut self, float: f64) -> Value {
        self.to.ins().f64const(float)
    }

    fn convert(&mut self, to: Type, operand: Value) -> Value {
        match to {
            Type::Float => self.to.ins().fcvt_from_sint(types::F64, operand),
            _ => self.to.ins().fcvt_to_sint_sat(types::I64, operand),
        }
    }

    fn binary(&mut self, operator: Operator, ty: Type, [left, right]: [Value; 2]) -> Value {
        let ins = self.to.ins();
        match (operator, ty) {
            (Operator::Add, Type::Float) => ins.fadd(left, right),
            (Operator::Subtract, Type::Float) => ins.fsub(left, right),
            (Operator::Multiply, Type::Float) => ins.fmul(left, right),
            (Operator::Less, Type::Float) => ins.fcmp(FloatCC::LessThan, left, right),
            (Operator::Equal, Type::Float) => ins.fcmp(FloatCC::Equal, left, right),
            (Operator::Add, _) => ins.iadd(left, right),
            (Operator::Subtract, _) => ins.isub(left, right),
            (Operator::Multiply, _) => ins.imul(left, right),
            (Operator::Remainder, _) => ins.srem(left, right),
            (Operator::Less, _) => ins.icmp(IntCC::SignedLessThan, left, right),
            (Operator::Equal, _) => ins.icmp(IntCC::Equal, left, right),
        }
    }

    fn ret(&mut self, result: Value) {
        self.to.ret(&[result]);
        self.is_open = false;
    }

    fn begin_if(&mut self, condition: Value, has_else: bool) -> Selection {
        let join = self.to.block();
        let last_arm = if has_else { self.to.block() } else { join };
        self.enter_if(condition, last_arm);
        Selection { last_arm, join }
    }

    fn begin_else(&mut self, branch: &Selection) {
        self.leave_for(branch.join);
        self.enter(branch.last_arm);
    }

    fn end_if(&mut self, branch: Selection) {
        self.fall_into(branch.join);
    }

    fn begin_conditional(&mut self, condition: Value, ty: Type) -> (Selection, Type) {
        (self.begin_if(condition, true), ty)
    }

    fn begin_otherwise(&mut self, (choice, _): &(Selection, Type), first: Value) {
        self.to.ins().jump(choice.join, &[first.into()]);
        self.enter(choice.last_arm);
    }

    fn end_conditional(&mut self, (choice, ty): (Selection, Type), second: Value) -> Value {
        self.join_with(choice.join, second, ty)
    }

    fn begin_short_circuit(&mut self, left: Value, goes_on_if: bool) -> Block {
        let (right, join, decided) = (self.to.block(), self.to.block(), &[left.into()]);
        match goes_on_if {
            true => self.to.ins().brif(left, right, &[], join, decided),
            false => self.to.ins().brif(left, join, decided, right, &[]),
        };
        self.enter(right);
        join
    }

    fn end_short_circuit(&mut self, join: Block, right: Value) -> Value {
        self.join_with(join, right, Type::Bool)
    }

    fn begin_switch(&mut self, selector: Value, cases: usize) -> Selection {
        let (last_arm, join, outer) = (self.to.block(), self.to.block(), self.cases.len());
        self.cases.extend((0..cases).map(|_| self.to.block()));
        // A selector is a small remainder, so a bare jump table is right, and the cheapest way.
        let index = self.to.ins().ireduce(types::I32, selector);
        self.to.switch(index, last_arm, self.cases[outer..].iter().rev().copied());
        self.is_open = false;
        Selection { last_arm, join }
    }

    fn begin_case(&mut self, _: &Selection, _: usize) {
        let case = self.cases.pop().expect("a case is left");
        self.fall_into(case);
    }

    fn break_from_switch(&mut self, switch: &Selection) {
        self.leave_for(switch.join);
    }

    fn begin_default(&mut self, switch: &Selection) {
        self.fall_into(switch.last_arm);
    }

    fn end_switch(&mut self, switch: Selection) {
        self.fall_into(switch.join);
    }

    fn begin_loop(&mut self) {
        let (header, exit) = (self.to.block(), self.to.block());
        self.to.jump(header);
        self.to.b.switch_to_block(header);
        self.loops.push(Loop { header, exit, update: None });
    }

    fn break_unless(&mut self, condition: Value) {
        let exit = self.innermost().exit;
        self.enter_if(condition, exit);
    }

    fn break_from_loop(&mut self) {
        let exit = self.innermost().exit;
        self.leave_for(exit);
    }

    fn continue_loop(&mut self) {
        let update = self.innermost().update.unwrap_or_else(|| self.to.block());
        self.innermost().update = Some(update);
        self.leave_for(update);
    }

    fn begin_update(&mut self) {
        if let Some(update) = self.innermost().update {
            self.fall_into(update);
        }
    }

    fn end_loop(&mut self) {
        let Loop { header, exit, .. } = *self.innermost();
        self.loops.pop();
        self.leave_for(header);
        self.to.b.seal_block(header);
        self.enter(exit);
    }
}
