//! Both libraries' functions must compute what the syntax says.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{Function, InstructionData, Opcode, Value};
use sealant::basic::Datum::{self, Bool, Float, Int};

use crate::engines::ast::{ByHand, WithHelpers};
use crate::engines::cranelift::Cranelift;
use crate::engines::ours::{Sealant, Then};
use crate::engines::{Engine, Usage};
use crate::inputs::ast::{self, Ast, Expr, Operator, PARAMS, Stmt};

#[test]
fn both_sides_compute_what_the_syntax_says() {
    let mut results = HashSet::new();
    for usage in [Usage::Reused, Usage::Kept] {
        let mut sealant = Sealant::<WithHelpers>::new(true, Then::Verify, usage);
        let mut cranelift = Cranelift::<ByHand>::new(true, usage);
        for (seed, statements) in (0..).zip((0..120).chain([1000])) {
            let ast = ast::function(seed, statements);
            sealant.build(&ast).unwrap();
            cranelift.build(&ast).unwrap();
            assert!(sealant.phi_count() <= cranelift.phi_count(), "seed {seed}");
            for args in [[0, 1, 2], [7, -3, 40], [19, 5, 5]] {
                let expected = run_syntax(&ast, args);
                let ours = sealant::basic::run(sealant.function().unwrap(), &args.map(Int));
                assert_eq!(ours.unwrap(), [expected], "seed {seed}");
                assert_eq!(run_clif(&cranelift.function, args), expected, "seed {seed}");
                results.insert(int(expected));
            }
        }
    }
    assert!(results.len() > 150, "{}", results.len());
}

#[test]
fn only_locals_have_variables_and_every_construct_occurs() {
    let (ast, mut cranelift) =
        (ast::function(1, 1000), Cranelift::<ByHand>::new(false, Usage::Kept));
    cranelift.build(&ast).unwrap();
    let text = format!("{ast:?}");
    assert_eq!(cranelift.names.var_ends.len(), PARAMS + text.matches("Let(").count());
    let constructs = "If( For Switch true Break Continue Return( Convert( And( Or( Conditional(";
    for construct in constructs.split(' ') {
        assert!(text.contains(construct), "{construct}");
    }
}

fn int(datum: Datum) -> i64 {
    let Int(int) = datum else { panic!("{datum} is no integer") };
    int
}

fn convert(datum: Datum) -> Datum {
    match datum {
        Float(float) => Int(float as i64),
        _ => Float(int(datum) as f64),
    }
}

fn apply(operator: Operator, left: Datum, right: Datum) -> Datum {
    match (operator, left, right) {
        (Operator::Add, Int(a), Int(b)) => Int(a.wrapping_add(b)),
        (Operator::Subtract, Int(a), Int(b)) => Int(a.wrapping_sub(b)),
        (Operator::Multiply, Int(a), Int(b)) => Int(a.wrapping_mul(b)),
        (Operator::Remainder, Int(a), Int(b)) => Int(a % b),
        (Operator::Less, Int(a), Int(b)) => Bool(a < b),
        (Operator::Add, Float(a), Float(b)) => Float(a + b),
        (Operator::Subtract, Float(a), Float(b)) => Float(a - b),
        (Operator::Multiply, Float(a), Float(b)) => Float(a * b),
        (Operator::Less, Float(a), Float(b)) => Bool(a < b),
        (Operator::Equal, a, b) => Bool(a == b),
        ill_typed => panic!("{ill_typed:?}"),
    }
}

enum Exit {
    Break,
    Continue,
    Return(Datum),
}

pub(super) fn run_syntax(ast: &Ast, args: [i64; PARAMS]) -> Datum {
    let mut scope = args.map(Int).to_vec();
    match ast.body.iter().try_for_each(|it| execute(it, &mut scope)) {
        ControlFlow::Break(Exit::Return(result)) => result,
        _ => evaluate(&ast.result, &scope),
    }
}

fn execute_nested(statements: &[Stmt], scope: &mut Vec<Datum>) -> ControlFlow<Exit> {
    let outer = scope.len();
    let flow = statements.iter().try_for_each(|it| execute(it, scope));
    scope.truncate(outer);
    flow
}

fn execute(statement: &Stmt, scope: &mut Vec<Datum>) -> ControlFlow<Exit> {
    match statement {
        Stmt::Let(_, initial) => scope.push(evaluate(initial, scope)),
        Stmt::Assign(local, expr) => scope[*local] = evaluate(expr, scope),
        Stmt::If(condition, then, _) if holds(condition, scope) => execute_nested(then, scope)?,
        Stmt::If(_, _, otherwise) => execute_nested(otherwise, scope)?,
        Stmt::For { condition, body, update } => {
            while holds(condition, scope) {
                match execute_nested(body, scope) {
                    ControlFlow::Break(Exit::Break) => break,
                    returned @ ControlFlow::Break(Exit::Return(_)) => return returned,
                    _ => execute(update, scope)?,
                }
            }
        }
        Stmt::Switch { selector, cases, default } => {
            for case in cases.iter().skip(int(evaluate(selector, scope)) as usize) {
                execute_nested(&case.body, scope)?;
                if !case.falls_through {
                    return ControlFlow::Continue(());
                }
            }
            execute_nested(default, scope)?;
        }
        Stmt::Break => return ControlFlow::Break(Exit::Break),
        Stmt::Continue => return ControlFlow::Break(Exit::Continue),
        Stmt::Return(result) => return ControlFlow::Break(Exit::Return(evaluate(result, scope))),
    }
    ControlFlow::Continue(())
}

fn holds(condition: &Expr, scope: &[Datum]) -> bool {
    evaluate(condition, scope) == Bool(true)
}

fn evaluate(expr: &Expr, scope: &[Datum]) -> Datum {
    let (value, holds) = (|it| evaluate(it, scope), |it| holds(it, scope));
    match expr {
        Expr::Local(local) => scope[*local],
        Expr::Int(int) => Int(*int),
        Expr::Float(float) => Float(*float),
        Expr::Convert(_, operand) => convert(value(operand)),
        Expr::Binary(operator, _, sides) => apply(*operator, value(&sides[0]), value(&sides[1])),
        Expr::And(sides) => Bool(sides.iter().all(holds)),
        Expr::Or(sides) => Bool(sides.iter().any(holds)),
        Expr::Conditional(_, parts) => value(&parts[if holds(&parts[0]) { 1 } else { 2 }]),
    }
}

/// Interprets the part of Cranelift's IR that the front-end uses.
fn run_clif(function: &Function, args: [i64; PARAMS]) -> Datum {
    let (dfg, layout) = (&function.dfg, &function.layout);
    let (mut block, mut args) = (layout.entry_block().unwrap(), args.map(Int).to_vec());
    let mut values = HashMap::new();
    loop {
        values.extend(dfg.block_params(block).iter().copied().zip(args.drain(..)));
        for inst in layout.block_insts(block) {
            let get = |value: Value| values[&dfg.resolve_aliases(value)];
            let inputs: Vec<_> = dfg.inst_args(inst).iter().copied().map(get).collect();
            let taken = match dfg.insts[inst] {
                InstructionData::Jump { destination, .. } => destination,
                InstructionData::Brif { blocks, .. } => {
                    blocks[usize::from(inputs[0] == Bool(false))]
                }
                InstructionData::BranchTable { table, .. } => {
                    let table = &dfg.jump_tables[table];
                    let case = table.as_slice().get(int(inputs[0]) as usize);
                    case.copied().unwrap_or(table.default_block())
                }
                data if data.opcode() == Opcode::Return => return inputs[0],
                data => {
                    values.insert(dfg.first_result(inst), compute(data, &inputs));
                    continue;
                }
            };
            block = taken.block(&dfg.value_lists);
            args.extend(taken.args(&dfg.value_lists).map(|it| get(it.as_value().unwrap())));
        }
    }
}

fn compute(data: InstructionData, inputs: &[Datum]) -> Datum {
    let operator = match (data, data.opcode()) {
        (InstructionData::UnaryImm { imm, .. }, _) => return Int(imm.bits()),
        (InstructionData::UnaryIeee64 { imm, .. }, _) => return Float(f64::from_bits(imm.bits())),
        (_, Opcode::FcvtFromSint | Opcode::FcvtToSintSat) => return convert(inputs[0]),
        (_, Opcode::Ireduce) => return Int((int(inputs[0]) as u32).into()),
        (_, Opcode::Iadd | Opcode::Fadd) => Operator::Add,
        (_, Opcode::Isub | Opcode::Fsub) => Operator::Subtract,
        (_, Opcode::Imul | Opcode::Fmul) => Operator::Multiply,
        (_, Opcode::Srem) => Operator::Remainder,
        _ => match (data.cond_code(), data.fp_cond_code()) {
            (Some(IntCC::SignedLessThan), _) | (_, Some(FloatCC::LessThan)) => Operator::Less,
            (Some(IntCC::Equal), _) | (_, Some(FloatCC::Equal)) => Operator::Equal,
            _ => panic!("{data:?}"),
        },
    };
    apply(operator, inputs[0], inputs[1])
}
