//! Lowers the small language, choosing at random among the ways to build each construct.

use sealant::types::Constraint;
use sealant::{Builder, Error, ExitState, Function, Module, Value};

use super::{INT, Set, Sets, like, multiples};
use crate::Rng;
use crate::lang::{FIRST_SHARED, Lowering, Op, Stmt, Style, VARIABLES};

/// Printing this number takes a side exit instead, which carries the number twice.
pub const FORBIDDEN: i64 = 11;

pub(super) fn lower(
    program: &[Stmt],
    seed: u64,
    tracks_all: bool,
    configure: impl FnOnce(&mut Builder<Sets>),
) -> Result<Module<Sets>, Error> {
    let mut rng = Rng::new(seed);
    let dialect = Sets { is_precise: rng.one_in(2) };
    let mut b = Builder::new(dialect, "main");
    b.set_folding(rng.one_in(2));
    b.set_merges(!rng.one_in(4));
    if dialect.is_precise {
        b.enable_inference();
    }
    configure(&mut b);
    let vars = (0..VARIABLES).map(|n| {
        let (name, initial) = (format!("v{n}"), b.op(Op::Int(n as i64), []));
        let var = match n {
            FIRST_SHARED.. => return b.shared_var(&name, INT, initial),
            _ if dialect.is_precise && !rng.one_in(3) => b.untyped_var(&name),
            _ => b.var(&name, INT),
        };
        if rng.one_in(4) || tracks_all {
            b.track(var);
        }
        b.write(var, initial);
        var
    });
    let vars = vars.collect();
    let style = Dynamic { has_guards: !rng.one_in(3) };
    Lowering::new(b, vars, style, Some(rng)).main(program)
}

struct Dynamic {
    /// Whether guards test types, or only conditions.
    has_guards: bool,
}

impl Style for Dynamic {
    type Dialect = Sets;

    const INT: Set = INT;

    fn multiples(divisor: i64) -> Set {
        multiples(divisor)
    }

    fn begin_body(it: &mut Lowering<Self>) {
        if !it.b.dialect().is_precise || it.varies(2) {
            it.b.returns([INT]);
        }
    }

    fn before_print(it: &mut Lowering<Self>, mut value: Value) -> Value {
        let copy = it.b.var("copy", INT);
        it.b.write(copy, value);
        let state = ExitState::new().vars([copy]).values([value]);
        if it.style.has_guards && it.varies(2) {
            // Relaxing may remove the first guard, and must keep the second.
            value = it.b.guard(value, INT, 0, []);
            value = it.b.guard(value, INT & !like(FORBIDDEN), 1, state);
            it.b.constrain(value, Constraint::Exact);
        } else {
            let [below, above] = [-1, 1].map(|step| it.b.entry_op(Op::Int(FORBIDDEN + step), []));
            let is_high = it.b.op(Op::Less, [below, value]);
            let branch = it.b.begin_if(is_high);
            let is_low = it.b.op(Op::Less, [value, above]);
            let is_allowed = it.b.op(Op::Not, [is_low]);
            it.b.exit_unless(is_allowed, 1, state);
            it.b.end_if(branch);
        }
        value
    }

    /// A captured variable that is untyped has the top type.
    fn read_in_closure(b: &mut Builder<Sets>, value: Value) -> Value {
        narrow(b, value)
    }

    /// The inferred result of a closure that never returns has the top type.
    fn call_result(b: &mut Builder<Sets>, result: Option<Value>) -> Value {
        let result = result.unwrap_or_else(|| b.undefined(INT));
        narrow(b, result)
    }

    fn finish(it: &mut Lowering<Self>) -> Result<Function<Sets>, Error> {
        match it.varies(2) {
            true => it.b.finish_guarded()?.relax(),
            false => it.b.finish(),
        }
    }
}

fn narrow(b: &mut Builder<Sets>, value: Value) -> Value {
    if b.dialect().is_precise { b.assert(value, INT) } else { value }
}
