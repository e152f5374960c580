//! Lowers the small language. The functions here use the helpers alone, in the dialect [`Lang`].
//! [`crate::all_features`] shares the walk over the syntax, with a [`Style`] of its own.

mod constructs;
mod raw;

use sealant::{Builder, Dialect, Error, Function, Module, Value};

use super::{FIRST_SHARED, Lang, Op, Stmt, Type, VARIABLES};

pub(crate) use constructs::Lowering;

/// Variable `n` starts out as `n`, unless it is `unwritten`.
pub fn lower(
    dialect: Lang,
    program: &[Stmt],
    unwritten: Option<usize>,
) -> Result<Module<Lang>, Error> {
    lower_with(Builder::new(dialect, "main"), program, unwritten)
}

/// Like [`lower`], on a new builder for `main` whose settings the caller has chosen.
pub fn lower_with(
    b: Builder<Lang>,
    program: &[Stmt],
    unwritten: Option<usize>,
) -> Result<Module<Lang>, Error> {
    build(b, program, unwritten, false)
}

/// Like [`lower_with`], and tracks the variables that are not shared.
pub fn lower_tracked(
    b: Builder<Lang>,
    program: &[Stmt],
    unwritten: Option<usize>,
) -> Result<Module<Lang>, Error> {
    build(b, program, unwritten, true)
}

fn build(
    mut b: Builder<Lang>,
    program: &[Stmt],
    unwritten: Option<usize>,
    tracks: bool,
) -> Result<Module<Lang>, Error> {
    let vars = (0..VARIABLES).map(|n| {
        let (name, initial) = (format!("v{n}"), b.op(Op::Int(n as i64), []));
        if n >= FIRST_SHARED {
            return b.shared_var(&name, Type::Int, initial);
        }
        let var = b.var(&name, Type::Int);
        if tracks {
            b.track(var);
        }
        if unwritten != Some(n) {
            b.write(var, initial);
        }
        var
    });
    let vars = vars.collect();
    Lowering::new(b, vars, Plain, None).main(program)
}

/// The parts of a lowering that depend on its dialect's types. The defaults add nothing.
pub(crate) trait Style: Sized {
    type Dialect: Dialect<Op = Op> + Clone;

    const INT: <Self::Dialect as Dialect>::Type;

    /// The type of the integers that `divisor` divides.
    fn multiples(divisor: i64) -> <Self::Dialect as Dialect>::Type;

    /// Runs before the first statement of `main` or of a closure.
    fn begin_body(_: &mut Lowering<Self>) {}

    /// Gives the value to print in place of this one.
    fn before_print(_: &mut Lowering<Self>, value: Value) -> Value {
        value
    }

    /// Gives the value of a variable as an integer.
    fn read_in_closure(_: &mut Builder<Self::Dialect>, value: Value) -> Value {
        value
    }

    /// Gives the result of calling a closure as an integer.
    fn call_result(_: &mut Builder<Self::Dialect>, result: Option<Value>) -> Value {
        result.unwrap()
    }

    fn finish(lowering: &mut Lowering<Self>) -> Result<Function<Self::Dialect>, Error> {
        lowering.b.finish()
    }
}

struct Plain;

impl Style for Plain {
    type Dialect = Lang;

    const INT: Type = Type::Int;

    fn multiples(divisor: i64) -> Type {
        Type::Multiple(divisor)
    }
}
