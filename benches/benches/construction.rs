//! Building generated functions with Sealant and with its peers.

use std::time::Duration;

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, Throughput, criterion_group, criterion_main};

use sealant_benches::engines::{Contender, EngineName, Feature, Typing, Usage};
use sealant_benches::inputs::{ast, random, shapes::SHAPES};
use sealant_benches::trace::Trace;

fn compare(c: &mut Criterion, input: &str, traces: &[Trace], engines: &[EngineName]) {
    let mut group = c.benchmark_group(input);
    let calls = traces.iter().map(|trace| trace.calls.len() as u64).sum();
    group.throughput(Throughput::Elements(calls));
    time_each(group, traces, engines, Usage::Reused);
}

fn time_each<I>(
    mut group: BenchmarkGroup<WallTime>,
    functions: &[I],
    engines: &[impl Contender<I>],
    usage: Usage,
) {
    for name in engines {
        let mut engine = name.engine(usage).unwrap();
        group.bench_function(name.to_string(), |bencher| {
            let mut pass = || {
                let time = engine.time(functions).unwrap();
                engine.release();
                time
            };
            bencher.iter_custom(|passes| (0..passes).map(|_| pass()).sum());
        });
    }
}

/// Syntax trees, lowered by a recursive walk.
fn trees(c: &mut Criterion) {
    let libraries = [EngineName::Sealant, EngineName::CraneliftFrontend];
    for (name, trees) in ast::programs(usize::MAX) {
        let [kept, features, typed] =
            ["kept", "features", "typed"].map(|it| format!("{name}-{it}"));
        time_each(c.benchmark_group(name), &trees, &libraries, Usage::Reused);
        time_each(c.benchmark_group(kept), &trees, &libraries, Usage::Kept);
        time_each(c.benchmark_group(features), &trees, Feature::ALL, Usage::Reused);
        time_each(c.benchmark_group(typed), &trees, Typing::ALL, Usage::Reused);
    }
}

/// Many small functions and a few large ones, as in a real module.
fn structured(c: &mut Criterion) {
    let traces: Vec<_> =
        (1..=200).map(|rank| random::structured(rank.into(), 4000 / rank)).collect();
    compare(c, "structured", &traces, EngineName::COMPARED);
}

fn tangled(c: &mut Criterion) {
    let traces: Vec<_> = (0..100).map(|seed| random::tangled(seed, 100)).collect();
    let engines = [
        EngineName::Sealant,
        EngineName::SealantUnchecked,
        EngineName::CraneliftFrontend,
        EngineName::TextbookBraun,
        EngineName::Cytron,
    ];
    compare(c, "tangled", &traces, &engines);
}

/// What checking would cost if it were not incremental.
fn whole_checks(c: &mut Criterion) {
    let engines = [EngineName::Sealant, EngineName::SealantUnchecked, EngineName::VerifyEveryCall];
    for statements in [30, 300] {
        let trace = random::structured(0, statements);
        compare(c, &format!("checks-{statements}"), &[trace], &engines);
    }
}

fn shapes(c: &mut Criterion) {
    for shape in SHAPES {
        compare(c, shape.name, &[shape.trace(1000)], &[EngineName::Sealant]);
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1));
    targets = structured, trees, tangled, whole_checks, shapes
}
criterion_main!(benches);
