//! A try block with many throwing calls and many live variables, at two sizes.
//!
//! Beside each time, this prints the builder's peak memory and the size of the finished function.
//! The floor is the same block with no variables but the few that it writes.

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use sealant::basic::{Basic, Op, Type};
use sealant::control::Clause;
use sealant::{Builder, Function, Signature, Var};
use sealant_heap::peak_of;

/// How many of the variables the block writes.
const WRITTEN: usize = 8;

#[derive(Clone, Copy, PartialEq, Debug)]
enum Shape {
    Floor,
    Catch,
    /// With a `finally` too, and all inside a loop, whose header is not sealed yet.
    FinallyInLoop,
}

/// Each call reads a variable, and every tenth writes one. The handler and what follows read all.
fn lower(shape: Shape, calls: usize) -> Function<Basic> {
    let callee = Signature::new("may_throw", [Type::Int], [Type::Int]);
    let mut b = Builder::new(Basic, "try_block");
    let again = b.param("again", Type::Bool);
    let count = if shape == Shape::Floor { WRITTEN } else { calls / 10 };
    let vars: Vec<_> = (0..count).map(|_| b.var("x", Type::Int)).collect();
    for (&var, int) in vars.iter().zip(0..) {
        let value = b.op(Op::Int(int), []);
        b.write(var, value);
    }

    let the_loop = (shape == Shape::FinallyInLoop).then(|| b.begin_loop());
    let finally = the_loop.as_ref().map(|_| Clause::Finally);
    let region = b.begin_try([Clause::CatchAll].into_iter().chain(finally));
    for call in 0..calls {
        let argument = b.read(vars[call % count]);
        let result = b.call(&callee, [argument]).next().unwrap();
        if call % 10 == 0 {
            b.write(vars[call / 10 % WRITTEN], result);
        }
    }
    b.begin_catch(&region);
    print_all(&mut b, &vars);
    if finally.is_some() {
        b.begin_finally(&region);
        print_all(&mut b, &vars);
    }
    b.end_try(region);
    if let Some(the_loop) = the_loop {
        b.end_do_while(the_loop, again);
    }
    print_all(&mut b, &vars);
    b.ret([]);
    b.finish().unwrap()
}

fn print_all(b: &mut Builder<Basic>, vars: &[Var]) {
    let values: Vec<_> = vars.iter().map(|&var| b.read(var)).collect();
    b.emit(Op::Print, values);
}

fn try_block(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("try-block");
    group.sample_size(20);
    for calls in [1_000, 10_000] {
        group.throughput(Throughput::Elements(calls as u64));
        for shape in [Shape::Floor, Shape::Catch, Shape::FinallyInLoop] {
            let (function, peak) = peak_of(|| lower(shape, calls));
            let (phis, output) = (function.phi_count(), peak_of(|| function.clone()).1);
            println!("{shape:?}/{calls}: {phis} phis, peak {peak} bytes, output {output} bytes");
            let id = BenchmarkId::new(format!("{shape:?}"), calls);
            group.bench_function(id, |bencher| bencher.iter(|| lower(shape, calls)));
        }
    }
    group.finish();
}

criterion_group!(benches, try_block);
criterion_main!(benches);
