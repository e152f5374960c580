//! The cost of a checked edit as functions grow, beside verifying the whole function after each.

mod orders;

use criterion::{BatchSize, BenchmarkId, Criterion, SamplingMode, Throughput};
use criterion::{criterion_group, criterion_main};
use sealant::basic::{Basic, Op, Type};
use sealant::edit::At;
use sealant::{Block, Builder, Error, Function, Label, Value};

type Editor<'f> = sealant::edit::Editor<'f, Basic>;

const SIZES: [usize; 2] = [10_000, 100_000];

/// Four blocks: `head` branches to `left` and `right`, which jump to `join`.
#[derive(Clone, Copy)]
struct Diamond {
    head: Block,
    left: Block,
    right: Block,
    join: Block,
}

/// A loop around a row of diamonds, each of which uses values from the entry and the one before.
/// The diamonds are listed in a scattered order.
fn diamonds(block_count: usize) -> (Function<Basic>, Vec<Diamond>) {
    let mut b = Builder::new(Basic, "diamonds");
    let (x, flag) = (b.param("x", Type::Int), b.param("flag", Type::Bool));
    let (top, exit, mut last) = (b.block("top"), b.block("exit"), x);
    b.jump(top);
    b.switch_to(top);
    let mut row = Vec::new();
    for _ in 0..block_count / 4 {
        let [head, left, right, join] = ["head", "left", "right", "join"].map(|it| b.block(it));
        let phi = b.block_param(join, "", Type::Int);
        b.jump(head);
        b.switch_to(head);
        let is_less = b.op(Op::Lt, [last, x]);
        b.branch(is_less, left, right);
        for (arm, op) in [(left, Op::Add), (right, Op::Sub)] {
            b.switch_to(arm);
            let value = b.op(op, [last, x]);
            b.jump(join.with(&[value]));
        }
        b.switch_to(join);
        last = b.op(Op::Mul, [phi, x]);
        row.push(Diamond { head, left, right, join });
    }
    b.branch(flag, top, exit);
    b.switch_to(exit);
    b.ret([last]);
    (b.finish().unwrap(), scattered(row))
}

fn scattered<T: Copy>(items: Vec<T>) -> Vec<T> {
    const PRIME_STRIDE: usize = 7919;
    (0..items.len()).map(|at| items[at * PRIME_STRIDE % items.len()]).collect()
}

fn first_result(function: &Function<Basic>, block: Block) -> Value {
    let inst = function.insts(block).next().unwrap();
    function.results(inst).next().unwrap()
}

/// Makes one of four edits for this kind of change to a diamond. Three kinds in four change the
/// graph.
fn edit(e: &mut Editor, diamond: Diamond, kind: usize, step: usize) -> Result<(), Error> {
    let Diamond { head, left, right, join } = diamond;
    let x = e.params(e.entry())[0];
    let nth = |block, n| e.insts(block).nth(n).unwrap();
    let out = |block| e.outgoing(block)[0];
    match (kind % 4, step) {
        // Hoist an instruction, and replace another.
        (0, 0) => e.move_to(nth(left, 0), At::End(head)),
        (0, 1) => e.insert(At::Start(right), Op::Add, [x, x]).map(drop),
        (0, 2) => e.replace_all_uses(e.args(out(right))[0], first_result(e, right)),
        (0, _) => e.delete(nth(right, 1)),
        // Fold the branch. The last two edits hold only without the deleted edge.
        (1, 0) => e.delete_edge(e.outgoing(head)[1]),
        (1, 1) => e.replace_all_uses(e.params(join)[0], first_result(e, left)),
        (1, 2) => e.delete_blocks([right]),
        (1, _) => e.merge_blocks(out(left)),
        // Reshape the diamond.
        (2, 0) => e.split_edge(out(left)).map(drop),
        (2, 1) => e.redirect_edge(out(left), right),
        (2, 2) => e.set_switch(head, x, left, [(0, right)]),
        (2, _) => e.add_edge(head, Label::Case(1), join.with(&[x])).map(drop),
        // Give each arm a join of its own, whose result the next diamond uses.
        (_, 0) => e.split_block(At::End(join)).map(drop),
        (_, 1) => e.transaction(|e| {
            let (copies, value) = (e.clone_blocks([join])?, first_result(e, left));
            e.set_jump(left, copies.block(join).with(&[value]))?;
            e.repair_copies(&copies)
        }),
        (_, 2) => e.merge_blocks(out(left)),
        (_, _) => e.merge_blocks(out(right)),
    }
}

fn edit_all(editor: &mut Editor, row: &[Diamond], after_each: impl Fn(&Editor)) {
    for (kind, &diamond) in row.iter().enumerate() {
        for step in 0..4 {
            edit(editor, diamond, kind, step).unwrap();
            after_each(editor);
        }
    }
}

/// Times `edits` on a fresh copy of `function`, with the editor's start included.
fn measure(
    c: &mut Criterion,
    (name, size): (&str, usize),
    (function, edit_count): (&Function<Basic>, usize),
    edits: impl Fn(&mut Editor),
) {
    let mut group = c.benchmark_group("editing");
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    group.throughput(Throughput::Elements(edit_count as u64));
    group.bench_function(BenchmarkId::new(name, size), |bencher| {
        let run = |function: &mut Function<Basic>| edits(&mut Editor::new(function).unwrap());
        bencher.iter_batched_ref(|| function.clone(), run, BatchSize::PerIteration);
    });
}

fn mixed_edits(c: &mut Criterion) {
    for size in SIZES {
        let (function, row) = diamonds(size);
        measure(c, ("mixed", size), (&function, size), |editor| edit_all(editor, &row, |_| {}));
        // No edit here asks for the uses of a value, so the editor never lists them.
        measure(c, ("insert-only", size), (&function, row.len()), |e| {
            let x = e.params(e.entry())[0];
            for diamond in &row {
                e.insert(At::Start(diamond.left), Op::Print, [x]).unwrap();
            }
        });
        // All the edits would take hours this way, so compare the edits per second.
        let sample = &row[..4];
        measure(c, ("verify-after-each", size), (&function, 4 * sample.len()), |editor| {
            edit_all(editor, sample, |editor| editor.verify().unwrap());
        });
    }
}

/// An entry that switches to one join, through `cases` edges that each feed its phi.
fn wide_switch(cases: usize) -> Function<Basic> {
    let mut b = Builder::new(Basic, "wide");
    let (x, join) = (b.param("x", Type::Int), b.block("join"));
    let (phi, args) = (b.block_param(join, "", Type::Int), [x]);
    b.switch(x, join.with(&args), (0..cases as i64).map(|key| (key, join.with(&args))));
    b.switch_to(join);
    b.ret([phi]);
    b.finish().unwrap()
}

/// Many edits in one place.
fn crowded_edits(c: &mut Criterion) {
    for size in SIZES {
        measure(c, ("one-block", size), (&wide_switch(0), size), |e| {
            let (entry, x) = (e.entry(), e.params(e.entry())[0]);
            for _ in 0..size {
                e.insert(At::Start(entry), Op::Add, [x, x]).unwrap();
            }
        });
        measure(c, ("one-switch", size), (&wide_switch(size), 3 * size), |e| {
            let (entry, x) = (e.entry(), e.params(e.entry())[0]);
            for edge in scattered(e.outgoing(entry)[1..].to_vec()) {
                let (label, join) = (e.label(edge), e.target(edge));
                e.split_edge(edge).unwrap();
                e.delete_edge(edge).unwrap();
                e.add_edge(entry, label, join.with(&[x])).unwrap();
            }
        });
    }
}

fn awkward_orders(c: &mut Criterion) {
    for pass in orders::PASSES {
        for size in [1_000, 10_000] {
            measure(c, (pass.name, size), (&(pass.input)(size), size), pass.run);
        }
    }
}

criterion_group!(benches, mixed_edits, crowded_edits, awkward_orders);
criterion_main!(benches);
