//! Memory stays within a fixed multiple of the size limit, whichever calls are repeated.
//!
//! This is a suite of its own, since it replaces the allocator.

use proptest::prelude::*;
use sealant::control::Clause;
use sealant::types::{Fold, Folded, Ladder, Lattice, Operand};
use sealant::{Block, Builder, CellOps, Dialect, ErrorKind, Function, Label, Module};
use sealant::{ExitState, Signature, Unwritten, Value, Var};
use sealant_heap::peak_of;

const LIMIT: usize = 1500;
/// This includes the first capacity of each table, and what is built between two audits.
const BYTES_PER_UNIT: usize = 200;

/// Types are numbers, each assignable to the larger ones, so a front-end can name ever new ones.
#[derive(Clone)]
struct Ranks;

const TOP: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
enum Op {
    Constant(u32),
    /// It folds to its first operand.
    Widen(u32),
    /// It folds to a constant that does not fit.
    Narrow,
    Risk(u32),
    Load,
    Print,
}

impl Dialect for Ranks {
    type Op = Op;
    type Type = u32;

    fn check(&self, op: &Op, _: &[u32], results: &mut Vec<u32>) -> Result<(), String> {
        results.extend(match *op {
            Op::Constant(ty) | Op::Widen(ty) => Some(ty),
            Op::Narrow | Op::Risk(_) | Op::Load => Some(0),
            Op::Print => None,
        });
        Ok(())
    }

    fn assignable(&self, from: u32, to: u32) -> bool {
        from <= to
    }

    fn is_condition(&self, _: u32) -> bool {
        true
    }

    fn is_selector(&self, _: u32) -> bool {
        true
    }

    fn is_pure(&self, op: &Op) -> bool {
        *op != Op::Print
    }

    fn exception_type(&self) -> Option<u32> {
        Some(TOP)
    }

    fn may_throw(&self, op: &Op) -> bool {
        matches!(op, Op::Risk(_))
    }

    fn selector(&self, key: i64) -> Option<Op> {
        Some(Op::Constant(key as u32))
    }

    fn cell_ops(&self, _: u32) -> Option<CellOps<Op>> {
        Some(CellOps { new: Op::Load, load: Op::Load, store: Op::Print })
    }
}

impl Lattice for Ranks {
    fn top(&self) -> u32 {
        TOP
    }

    fn join(&self, a: u32, b: u32) -> u32 {
        a.max(b)
    }

    fn meet(&self, a: u32, b: u32) -> Option<u32> {
        Some(a.min(b))
    }

    fn result_count(&self, op: &Op) -> usize {
        usize::from(*op != Op::Print)
    }
}

impl Ladder for Ranks {
    type Level = ();

    fn levels(&self) -> &[()] {
        &[()]
    }

    fn fits(&self, _: u32, (): ()) -> bool {
        true
    }

    fn relax(&self, _: u32, (): ()) -> u32 {
        TOP
    }
}

impl Fold for Ranks {
    fn fold<'a>(&self, op: &Op, operands: &[Operand<'a, Self>]) -> Option<Folded<'a, Self>> {
        match op {
            Op::Widen(_) => Some(Folded::Value(operands[0])),
            Op::Narrow => Some(Folded::Constant(Op::Constant(1))),
            _ => None,
        }
    }

    fn as_selector(&self, op: &Op) -> Option<i64> {
        let &Op::Constant(key) = op else { return None };
        Some(key.into())
    }
}

/// A builder in the middle of a function, with one handle of each kind.
struct Scene {
    b: Builder<Ranks>,
    module: Module<Ranks>,
    /// Its only instruction is a return, but it declares and marks variables.
    tracked_callee: Function<Ranks>,
    /// A constant from an earlier block that is not the entry.
    remote: Value,
    unsealed: Block,
    plain: Var,
    tracked: Var,
    unwritten: Var,
    shared: Var,
    external: Var,
}

const FOLDS: u8 = 1;
const INFERS: u8 = 2;
const IN_CLOSURE: u8 = 4;
const IN_HANDLERS: u8 = 8;

impl Scene {
    fn new(features: u8) -> Self {
        let mut b = Builder::new(Ranks, "callee");
        let zero = b.undefined(0);
        let var = b.var("", 0);
        b.track(var);
        b.write(var, zero);
        b.ret([]);
        let tracked_callee = b.finish().unwrap();

        b.restart("f");
        b.set_size_limit(LIMIT);
        b.set_folding(features & FOLDS != 0);
        if features & INFERS != 0 {
            b.enable_inference();
        }
        let [plain, tracked, unwritten, external] = [(); 4].map(|()| b.var("", 0));
        b.track(tracked);
        b.set_unwritten(unwritten, Unwritten::Warn);
        b.set_unwritten(external, Unwritten::External(Op::Load));
        let param = b.param("", 0);
        let shared = b.shared_var("", 0, param);
        if features & IN_CLOSURE != 0 {
            let _never_ended = b.begin_closure("inner");
        }
        next_block(&mut b);
        let remote = b.op(Op::Constant(0), []);
        next_block(&mut b);
        let unsealed = b.block("");
        if features & IN_HANDLERS != 0 {
            b.set_handlers([(Label::CatchAll, unsealed)]);
        }
        assert!(b.error().is_none(), "{:?}", b.error());
        let module = Module::new(Ranks);
        Self {
            b,
            module,
            tracked_callee,
            remote,
            unsealed,
            plain,
            tracked,
            unwritten,
            shared,
            external,
        }
    }

    /// Makes `calls` in turn, and goes on after any error but the limit. Says whether that came.
    fn repeat(&mut self, calls: &[Call], rounds: std::ops::Range<usize>) -> bool {
        rounds.into_iter().any(|round| {
            calls[round % calls.len()].1(self, round as u32);
            self.b.take_error().is_some_and(|error| error.kind() == ErrorKind::Limit)
        })
    }
}

fn next_block(b: &mut Builder<Ranks>) {
    let next = b.block("");
    b.jump(next);
    b.seal(next);
    b.switch_to(next);
}

/// A name, and a few calls that are given the number of the round.
type Call = (&'static str, fn(&mut Scene, u32));

const CALLS: &[Call] = &[
    ("block", |s, _| _ = s.b.block("")),
    ("var", |s, n| _ = s.b.var("", n)),
    ("untyped var", |s, _| _ = s.b.untyped_var("")),
    ("param", |s, n| _ = s.b.param("", n)),
    ("undefined", |s, n| _ = s.b.undefined(n)),
    ("write", |s, _| {
        let local = s.b.undefined(0);
        (0..4).for_each(|_| s.b.write(s.plain, local));
    }),
    ("remote write", |s, _| s.b.write(s.plain, s.remote)),
    ("tracked write", |s, _| s.b.write(s.tracked, s.remote)),
    ("shared write", |s, _| s.b.write(s.shared, s.remote)),
    ("unwritten read", |s, _| _ = s.b.read(s.unwritten)),
    ("unwrite", |s, _| s.b.unwrite(s.tracked)),
    ("test for a write", |s, _| {
        let test = s.b.begin_if_unwritten(s.plain);
        s.b.end_if(test);
    }),
    ("shared read", |s, _| _ = s.b.read(s.shared)),
    ("external read", |s, _| _ = s.b.read(s.external)),
    ("equal op", |s, _| _ = s.b.op(Op::Load, [s.remote])),
    ("folded op", |s, _| _ = s.b.op(Op::Widen(1), [s.remote; 3])),
    ("folded op of a new type", |s, n| {
        let local = s.b.op(Op::Load, []);
        s.b.op(Op::Widen(n), [local]);
    }),
    ("misfolded op", |s, _| _ = s.b.op(Op::Narrow, [s.remote])),
    ("throwing op", |s, n| _ = s.b.op(Op::Risk(n), [])),
    ("entry op", |s, n| _ = s.b.entry_op(Op::Constant(n), [])),
    ("rejected op", |s, n| _ = s.b.emit_array::<2>(Op::Constant(n), [])),
    ("call", |s, n| _ = s.b.call(&Signature::new("", [n], [n]), [s.remote])),
    ("rejected call", |s, n| _ = s.b.call(&Signature::new("", [n], []), [])),
    ("returns", |s, n| s.b.returns([n])),
    ("constraint", |s, _| s.b.constrain(s.remote, ())),
    ("question", |s, _| _ = s.b.would_tighten(s.remote, ())),
    ("needless assertion", |s, n| _ = s.b.assert(s.remote, n)),
    ("needless guard", |s, n| _ = s.b.guard(s.remote, n, 0, [s.shared])),
    ("equal exit", |s, _| s.b.exit_unless(s.remote, 0, ExitState::new().values([s.remote; 3]))),
    ("folded switch", |s, _| {
        let next = s.b.block("");
        s.b.switch(s.remote, next, (1..200).map(|key| (key, s.unsealed)));
        s.b.switch_to(next);
    }),
    ("open if", |s, _| _ = s.b.begin_if(s.remote)),
    ("open loop", |s, _| _ = s.b.begin_loop()),
    ("open label", |s, _| _ = s.b.begin_labelled()),
    ("open switch", |s, _| _ = s.b.begin_switch(s.remote, 0..20)),
    ("open try", |s, n| _ = s.b.begin_try([Clause::Catch(n)])),
    ("open finally", |s, _| _ = s.b.begin_try([Clause::Finally])),
    ("handlers", |s, n| s.b.set_handlers([(Label::Catch(n), s.unsealed)])),
    ("equal handlers", |s, _| s.b.set_handlers([(Label::CatchAll, s.unsealed)])),
    ("copy", |s, _| _ = s.b.copy(&s.tracked_callee, [], |_, _| {})),
    ("open closure", |s, _| _ = s.b.begin_closure("")),
    ("large open closure", |s, _| {
        let _never_ended = s.b.begin_closure("");
        (0..LIMIT * 9 / 10).for_each(|_| _ = s.b.block(""));
    }),
    ("closure with a warning", |s, _| {
        let closure = s.b.begin_closure("");
        let var = s.b.var("", 0);
        s.b.set_unwritten(var, Unwritten::Warn);
        s.b.read(var);
        s.b.ret([]);
        s.b.end_closure(closure, &mut s.module);
        // A finished function is the caller's to keep or drop.
        s.module = Module::new(Ranks);
    }),
];

/// Either the limit comes in time, or the calls have ceased to take memory.
fn check(features: u8, calls: &[Call]) {
    const ROUNDS: usize = 2 * LIMIT;
    let names: Vec<_> = calls.iter().map(|it| it.0).collect();
    let (mut scene, rounds) = (Scene::new(features), ROUNDS * calls.len());
    let (is_refused, peak) = peak_of(|| scene.repeat(calls, 0..rounds));
    assert!(peak < BYTES_PER_UNIT * LIMIT, "{names:?} with {features:04b} take {peak} bytes");
    if !is_refused {
        let (_, more) = peak_of(|| scene.repeat(calls, rounds..2 * rounds));
        assert!(more < ROUNDS, "{names:?} with {features:04b} go on to take {more} bytes");
    }
}

#[test]
fn no_call_escapes_the_limit() {
    for features in [0, FOLDS, IN_HANDLERS, FOLDS | IN_CLOSURE, FOLDS | INFERS | IN_HANDLERS] {
        CALLS.iter().for_each(|&call| check(features, &[call]));
    }
}

proptest! {
    #![proptest_config(sealant_proptests::config(150))]

    #[test]
    fn no_mix_of_calls_escapes_the_limit(
        features in 0..16_u8,
        calls in prop::collection::vec(prop::sample::select(CALLS), 2..5),
    ) {
        check(features, &calls);
    }
}

/// Each variable gets a phi in each block, though no instruction is added.
#[test]
fn reads_alone_reach_the_limit() {
    let mut b = Builder::new(Ranks, "f");
    b.set_size_limit(LIMIT);
    let blocks: Vec<_> = (0..LIMIT / 4).map(|_| b.block("")).collect();
    let vars: Vec<_> = (0..LIMIT / 4).map(|_| b.var("", 0)).collect();
    vars.iter().for_each(|&var| b.set_unwritten(var, Unwritten::Undefined));
    let ((), peak) = peak_of(|| {
        for block in blocks {
            b.switch_to(block);
            vars.iter().for_each(|&var| _ = b.read(var));
        }
    });
    assert_eq!(b.error().map(|it| it.kind()), Some(ErrorKind::Limit));
    assert!(peak < BYTES_PER_UNIT * LIMIT, "{peak} bytes");
}
