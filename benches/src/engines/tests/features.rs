//! Each feature must be at work in its benchmark, and leave the function's results alone.

use sealant::basic::{self, Datum, Machine, Op, Type};
use sealant::interpret::{Interpreter, Interrupt, Outcome, Semantics};
use sealant::{Dialect, Function, Kind};

use super::ast::run_syntax;
use crate::engines::ast::{Building, Dynamic, Kinds, Parsing};
use crate::engines::{Engine, Typing};
use crate::inputs::ast::{self, Ast};

const ARGS: [i64; ast::PARAMS] = [7, -3, 40];

fn trees() -> impl Iterator<Item = Ast> {
    (0..40).map(|seed| ast::function(seed, 3 * seed as u32))
}

fn count<D: Dialect>(function: &Function<D>, counts: impl Fn(Kind<D>) -> bool) -> usize {
    let insts = function.blocks().flat_map(|block| function.insts(block));
    insts.filter(|&it| counts(function.kind(it))).count()
}

#[test]
fn folding_shrinks_a_function_and_parsing_restores_it() {
    let (mut folding, mut parsing) = (Building::basic(true), Parsing::new());
    let mut sizes = [0; 2];
    for ast in trees() {
        folding.build(&ast).unwrap();
        parsing.build(&ast).unwrap();
        let functions = [folding.finished.as_ref().unwrap(), &parsing.parsed.functions()[0]];
        for (function, size) in functions.into_iter().zip(&mut sizes) {
            let results = basic::run(function, &ARGS.map(Datum::Int)).unwrap();
            assert_eq!(results, [run_syntax(&ast, ARGS)]);
            *size += count(function, |_| true);
        }
    }
    assert!(sizes[0] < sizes[1], "{sizes:?}");
}

#[test]
fn guards_pass_and_relaxing_removes_most() {
    let guards_with = |&typing: &Typing| {
        let mut engine = Building::typed(typing);
        let check = |ast| {
            engine.build(&ast).unwrap();
            let function = engine.finished.as_ref().unwrap();
            let mut interpreter = Interpreter::new(Tagged(Machine::default()));
            let outcome = interpreter.run(function, &ARGS.map(Datum::Int)).unwrap();
            assert_eq!(outcome, Outcome::Returned(vec![run_syntax(&ast, ARGS)]));
            count(function, |kind| matches!(kind, Kind::Guard { .. }))
        };
        trees().map(check).sum()
    };
    let guards: Vec<usize> = Typing::ALL.iter().map(guards_with).collect();
    assert_eq!(guards[..2], [0, 0]);
    assert!(0 < guards[3] && 2 * guards[3] < guards[2], "{guards:?}");
}

struct Tagged(Machine);

impl Semantics for Tagged {
    type Dialect = Dynamic;
    type Datum = Datum;

    fn eval(
        &mut self,
        op: &Op,
        operands: &[Datum],
        results: &mut Vec<Datum>,
    ) -> Result<(), Interrupt<Datum>> {
        self.0.eval(op, operands, results)
    }

    fn is_true(&self, datum: &Datum) -> Option<bool> {
        self.0.is_true(datum)
    }

    fn case(&self, datum: &Datum) -> Option<i64> {
        self.0.case(datum)
    }

    fn has_type(&self, datum: &Datum, ty: Kinds) -> Option<bool> {
        let own = match datum {
            Datum::Int(_) => Type::Int,
            Datum::Float(_) => Type::Float,
            _ => Type::Bool,
        };
        Some(Dynamic.assignable(own.into(), ty))
    }
}
