//! A dialect with the ops of `basic`, in which loops end and there is no selector.

use sealant::basic::{Basic, Op, Type};
use sealant::copy::Source;
use sealant::types::Fold;
use sealant::{Builder, Dialect, Function, Kind, transform};

#[derive(Clone)]
pub struct Shader;

impl Dialect for Shader {
    type Op = Op;
    type Type = Type;

    fn check(&self, op: &Op, operands: &[Type], results: &mut Vec<Type>) -> Result<(), String> {
        Basic.check(op, operands, results)
    }

    fn is_pure(&self, op: &Op) -> bool {
        Basic.is_pure(op)
    }
}

impl Fold for Shader {
    fn as_condition(&self, op: &Op) -> Option<bool> {
        Basic.as_condition(op)
    }

    fn assumes_loops_end(&self) -> bool {
        true
    }
}

pub fn convert<S, D>(function: &Function<S>, dialect: D) -> Function<D>
where
    S: Dialect<Op = Op, Type = Type>,
    D: Dialect<Op = Op, Type = Type>,
{
    let mut b = Builder::new(dialect, "");
    b.rebuild(Source::with_types(function, |ty| ty), |b, site| {
        if let Kind::Op(&op) = site.kind() {
            site.replace(b.emit(op, site.operands()));
        }
    });
    b.finish().unwrap()
}

pub fn simplify_as_shader(function: &Function<Basic>) -> Function<Basic> {
    let mut shader = convert(function, Shader);
    transform::simplify(&mut Builder::new(Shader, ""), &mut shader).unwrap();
    shader.verify_structured().unwrap_or_else(|report| panic!("{report}\n{function}"));
    convert(&shader, Basic)
}
