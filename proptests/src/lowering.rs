//! Lowering a random program through the builder, and comparing what the result does.

use sealant::basic::{Basic, Datum, Machine, Op, Type};
use sealant::interpret::{Interpreter, Outcome};
use sealant::{Block, Builder, ErrorKind, Function, Unwritten, Var};

use crate::{Exit, Order, Program, Statement, Step};

/// Lowers `program` in a random order, which `seed` chooses.
pub fn lower(program: &Program, seed: u64) -> Function<Basic> {
    let mut b = Builder::new(Basic, "random");
    build(&mut b, program, &Order::random(program, seed), |index| {
        Unwritten::Default(Op::Int(index))
    });
    b.finish().unwrap()
}

/// Makes every call but `finish`, and returns the blocks. The span of a statement or exit starts
/// at its block's index and ends at its position.
pub fn build(
    b: &mut Builder<Basic>,
    program: &Program,
    order: &Order,
    policy: impl Fn(i64) -> Unwritten<Op>,
) -> Vec<Block> {
    build_with(b, program, order, |b, var, index| b.set_unwritten(var, policy(index)))
}

/// Like [`build`], where `prepare` sees each variable and its index once it is declared.
pub fn build_with(
    b: &mut Builder<Basic>,
    program: &Program,
    order: &Order,
    prepare: impl Fn(&mut Builder<Basic>, Var, i64),
) -> Vec<Block> {
    order.budgets.set();
    b.returns([Type::Int]);
    let mut blocks = vec![b.current_block().unwrap()];
    blocks.extend((1..program.blocks.len()).map(|_| b.block("")));
    let declare = |index: usize| {
        let var = b.var(&format!("x{index}"), Type::Int);
        prepare(b, var, index as i64);
        declare_unused(b, order.spacing);
        var
    };
    let vars: Vec<Var> = (0..program.variable_count).map(declare).collect();
    for (position, &step) in order.steps.iter().enumerate() {
        if position == order.late_variables.0 {
            declare_unused(b, order.late_variables.1);
        }
        match step {
            Step::Begin(block) => b.switch_to(blocks[block]),
            Step::Seal(block) => b.seal(blocks[block]),
            Step::SealAfter(block, count) => b.seal_after(blocks[block], count),
            Step::Fill(block, position) => {
                b.switch_to(blocks[block]);
                b.set_span(block as u32..position as u32);
                match program.blocks[block].statements.get(position) {
                    Some(&statement) => lower_statement(b, statement, &vars),
                    None => lower_exit(b, &program.blocks[block].exit, &vars, &blocks),
                }
            }
        }
    }
    blocks
}

fn declare_unused(b: &mut Builder<Basic>, count: usize) {
    (0..count).for_each(|_| _ = b.var("", Type::Int));
}

fn lower_statement(b: &mut Builder<Basic>, statement: Statement, vars: &[Var]) {
    let inputs: Vec<_> = statement.reads().into_iter().map(|it| b.read(vars[it])).collect();
    let (variable, value) = match statement {
        Statement::Set(variable, constant) => (variable, b.op(Op::Int(constant), [])),
        Statement::Copy(variable, _) => (variable, inputs[0]),
        Statement::Mix(variable, ..) => {
            let factor = b.op(Op::Int(31), []);
            let product = b.op(Op::Mul, [inputs[0], factor]);
            (variable, b.op(Op::Add, [product, inputs[1]]))
        }
        Statement::Print(_) => {
            b.emit(Op::Print, inputs);
            return;
        }
        Statement::Touch(_) => return,
    };
    b.write(vars[variable], value);
}

fn lower_exit(b: &mut Builder<Basic>, exit: &Exit, vars: &[Var], blocks: &[Block]) {
    let mut remainder = |variable: usize, divisor: usize| {
        let operands = [b.read(vars[variable]), b.op(Op::Int(divisor as i64), [])];
        b.op(Op::Rem, operands)
    };
    match *exit {
        Exit::Jump(target) => b.jump(blocks[target]),
        Exit::Branch(variable, [then, otherwise]) => {
            let operands = [remainder(variable, 5), b.op(Op::Int(2), [])];
            let condition = b.op(Op::Lt, operands);
            b.branch(condition, blocks[then], blocks[otherwise]);
        }
        Exit::Switch(variable, ref targets) => {
            let selector = remainder(variable, targets.len());
            b.switch(
                selector,
                blocks[targets[0]],
                (1..).zip(targets[1..].iter().map(|&it| blocks[it])),
            );
        }
        Exit::Return(variable) => {
            let value = b.read(vars[variable]);
            b.ret([value]);
        }
    }
}

/// Asserts that `function` verifies and does what `program` does, or begins to if that runs long.
#[track_caller]
pub fn assert_behaves(program: &Program, function: &Function<Basic>) {
    const BLOCK_LIMIT: usize = 100;
    function.verify().unwrap();
    let expected = program.run(BLOCK_LIMIT);
    let mut interpreter = Interpreter::new(Machine::default());
    interpreter.step_limit = 20 * BLOCK_LIMIT as u64;
    let outcome = interpreter.run(function, &[]);
    let output = &interpreter.semantics.output;
    match expected.result {
        Some(result) => {
            assert_eq!(outcome.unwrap(), Outcome::Returned(vec![Datum::Int(result)]), "{function}");
            assert_eq!(*output, expected.output, "{function}");
        }
        None => {
            assert!(
                outcome.as_ref().err().is_none_or(|it| it.kind() == ErrorKind::Limit),
                "{outcome:?}"
            );
            assert!(
                output.starts_with(&expected.output),
                "{output:?} against {expected:?}\n{function}"
            );
        }
    }
}
