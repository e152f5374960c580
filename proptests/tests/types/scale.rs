//! Large functions, on a small stack. Anything quadratic would not end in reasonable time.

use sealant::{Builder, Value, Var};
use sealant_proptests::on_small_stack;

use crate::dynamic::*;

const SIZE: usize = 20_000;

/// Builds `body` around a variable that starts as a guarded integer, and relaxes it.
fn relax_large(body: fn(&mut Builder<Dynamic>, Var, Value)) -> Vec<(u32, Ty)> {
    let lower = move || {
        let mut b = Builder::new(Dynamic, "large");
        b.set_folding(true);
        let (x, argument, flag) = (b.untyped_var("x"), b.param("", TOP), b.param("", INT));
        let int = b.guard(argument, INT, 0, []);
        b.write(x, int);
        body(&mut b, x, flag);
        let last = b.read(x);
        b.constrain(last, Level::Countness);
        b.ret([]);
        guards(&b.finish_guarded().unwrap().relax().unwrap())
    };
    on_small_stack(lower)
}

#[test]
fn a_long_chain_of_phis() {
    let left = relax_large(|b, x, flag| {
        for number in 0..SIZE {
            let branch = b.begin_if(flag);
            let constant = b.op(Op::Const(Datum(DBL, number as i64 % 2)), []);
            b.write(x, constant);
            b.end_if(branch);
        }
    });
    assert_eq!(left, [(0, UNCOUNTED)]);
}

#[test]
fn a_deep_nest_of_loops_with_a_guard_in_each() {
    let left = relax_large(|b, x, flag| {
        let mut loops = Vec::new();
        for _ in 0..SIZE {
            loops.push(b.begin_loop());
            let value = b.read(x);
            let (guarded, copy) = (b.guard(value, INT | DBL, 1, [x]), b.op(Op::Copy, [value]));
            b.op(Op::Add, [guarded, guarded]);
            b.write(x, copy);
        }
        loops.into_iter().rev().for_each(|the_loop| b.end_do_while(the_loop, flag));
    });
    assert_eq!(left, [(0, UNCOUNTED)]);
}

#[test]
fn a_type_that_takes_many_trips_to_arrive() {
    let left = relax_large(|b, x, flag| {
        let mut registers: Vec<Var> = (0..SIZE).map(|_| b.untyped_var("")).collect();
        registers.iter().for_each(|&register| b.write(register, flag));
        registers.push(x);
        let the_loop = b.begin_loop();
        for pair in registers.windows(2) {
            let value = b.read(pair[1]);
            b.write(pair[0], value);
        }
        b.end_do_while(the_loop, flag);
        let first = b.read(registers[0]);
        b.write(x, first);
    });
    assert_eq!(left, [(0, UNCOUNTED)]);
}
