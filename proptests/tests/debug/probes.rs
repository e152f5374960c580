//! What locations claim while a function runs, against a run of its program on plain variables.

use sealant::basic::{Basic, Machine, Op};
use sealant::edit::{At, Editor};
use sealant::interpret::Interpreter;
use sealant::{Builder, Function, Inst, Kind, Span, Unwritten};
use sealant_proptests::{Order, Program, Statement, build_with};

use crate::insts;

/// The span of an instruction that is about to run, and what some variables are said to hold.
pub(crate) type Claim = (Span, Vec<(usize, i64)>);

/// Puts two prints in every cycle. No pass removes those, so spans show how far a run has come.
pub(crate) fn with_landmarks(mut program: Program) -> Program {
    for block in 0..program.blocks.len() {
        if program.predecessors(block).iter().any(|&it| it >= block) {
            (program.blocks[block].statements).splice(..0, [Statement::Print(0); 2]);
        }
    }
    program
}

pub(crate) fn lower(program: &Program, seed: u64, tracks: bool) -> Function<Basic> {
    let mut b = Builder::new(Basic, "random");
    build_with(&mut b, program, &Order::random(program, seed), |b, var, index| {
        b.set_unwritten(var, Unwritten::Default(Op::Int(index)));
        if tracks {
            b.track(var);
        }
    });
    b.finish().unwrap()
}

/// The statement that `inst` belongs to. A default or a shared constant stands elsewhere.
pub(crate) fn statement(function: &Function<Basic>, inst: Inst) -> Option<Span> {
    let is_constant = matches!(function.kind(inst), Kind::Op(Op::Int(_) | Op::Bool(_)));
    function.inst_span(inst).filter(|_| !is_constant)
}

/// Has the interpreter print every location. The editor checks that the values are available.
pub(crate) fn claims(function: &Function<Basic>) -> Vec<Claim> {
    let (locations, mut probed) = (function.locations(), function.clone());
    let (mut editor, mut probes) = (Editor::new(&mut probed).unwrap(), Vec::new());
    for inst in insts(function) {
        let (vars, values): (Vec<_>, Vec<_>) = locations.at(inst).unzip();
        let asked = function.source_vars().flat_map(|it| locations.value(it, inst));
        assert!(asked.eq(values.iter().copied()));
        if let Some(span) = statement(function, inst) {
            let (at, number) = (At::Before(inst), Op::Int(probes.len() as i64));
            let number = editor.insert_op(at, number, []).unwrap();
            let printed = [&[number, number], &values[..]].concat();
            editor.insert(at, Op::Print, printed).unwrap();
            probes.push((span, vars));
        }
    }
    let mut interpreter = Interpreter::new(Machine::default());
    interpreter.step_limit = 300;
    let _may_be_endless = interpreter.run(&editor, &[]);
    let lines = interpreter.semantics.output.lines();
    // The program's own prints have one number.
    let claims = lines.filter(|line| line.contains(' ')).map(|line| {
        let numbers: Vec<i64> = line.split(' ').map(|it| it.parse().unwrap()).collect();
        let (span, vars) = &probes[numbers[0] as usize];
        let vars = vars.iter().map(|it| it.as_u32() as usize);
        (*span, vars.zip(numbers[2..].iter().copied()).collect())
    });
    claims.collect()
}

#[track_caller]
pub(crate) fn assert_true(program: &Program, function: &Function<Basic>, claims: &[Claim]) {
    let mut claims = claims.iter().peekable();
    program.trace(100 * program.blocks.len(), |block, position, variables| {
        let span = Span::from(block as u32..position as u32);
        while let Some((_, held)) = claims.next_if(|claim| claim.0 == span) {
            for &(var, claimed) in held {
                assert_eq!(claimed, variables[var], "x{var} at {span:?} in\n{function}");
            }
        }
    });
    assert_eq!(claims.next(), None, "the program never gets there:\n{function}");
}
