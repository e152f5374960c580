//! Leaving SSA and recovering structure on hard shapes, at two sizes a factor of ten apart.

use std::{hint::black_box, time::Duration};

use cpu_time::ThreadTime;
use criterion::{BenchmarkId, Criterion, SamplingMode, criterion_group, criterion_main};
use sealant::emit::{Slots, Structure};
use sealant_proptests::emit::{mixer, shapes};

fn emit(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("emit");
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    group.warm_up_time(Duration::from_millis(100));
    group.measurement_time(Duration::from_millis(500));
    for shape in shapes::FLAT.iter().chain(shapes::DEEP) {
        for n in [10_000, 100_000] {
            let mut module = None;
            group.bench_function(BenchmarkId::new(shape.name, n), |bencher| {
                let parse = || sealant::text::parse(mixer::Mixer, &(shape.text)(n)).unwrap();
                let function = &module.get_or_insert_with(parse).functions()[0];
                // Processor time keeps the ratio of the two sizes steady on a busy machine.
                bencher.iter_custom(|runs| {
                    let start = ThreadTime::now();
                    for _ in 0..runs {
                        black_box(Structure::new(&Slots::new(function).unwrap()));
                    }
                    start.elapsed()
                });
            });
        }
    }
}

criterion_group!(benches, emit);
criterion_main!(benches);
