//! Warnings in nests of loops, handlers and `finally`, against a search of the syntax.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use sealant::control::{Breakable, Clause};
use sealant::{BranchTaken, Builder, Unwritten, Var, Way};
use sealant_proptests::lang::{LANG, Lang, Op, Type};
use sealant_proptests::{Rng, config};

/// Code with one variable. A `u32` is where a span starts.
#[derive(Debug)]
enum Code {
    Write,
    Read(u32),
    Risk(u32),
    Return,
    /// Leaves this loop, counted from the outermost.
    Break(usize),
    Then(Box<[Code; 2]>),
    If(u32, Box<[Code; 2]>),
    While(u32, Box<Code>),
    Catch(Box<[Code; 2]>),
    Finally(Box<[Code; 2]>),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
enum End {
    Normal,
    Throw,
    Return,
    Break(usize),
}

fn random(rng: &mut Rng, depth: usize, loops: usize, count: &mut u32) -> Code {
    *count += 1;
    let (at, choice) = (*count, rng.below(if depth == 0 { 8 } else { 36 }));
    let mut part = |rng: &mut Rng, loops| random(rng, depth - 1, loops, count);
    let mut pair = |rng: &mut Rng| Box::new([part(rng, loops), part(rng, loops)]);
    match choice {
        0 | 1 => Code::Write,
        2 if loops > 0 => Code::Break(rng.below(loops)),
        3 => Code::Return,
        4 | 5 => Code::Risk(at),
        ..8 => Code::Read(at),
        8..18 => Code::Then(pair(rng)),
        18..23 => Code::If(at, pair(rng)),
        23..26 => Code::Catch(pair(rng)),
        26..33 => Code::Finally(pair(rng)),
        _ => Code::While(at, part(rng, loops + 1).into()),
    }
}

fn lower(b: &mut Builder<Lang>, code: &Code, x: Var, loops: &[Breakable]) {
    let input = |b: &mut Builder<Lang>, at: u32| {
        b.set_span(at..at);
        b.op(Op::Input, [])
    };
    match code {
        Code::Write => {
            let value = input(b, 0);
            b.write(x, value);
        }
        &Code::Read(at) => {
            b.set_span(at..at);
            b.read(x);
        }
        &Code::Risk(at) => {
            let value = input(b, at);
            b.op(Op::Risk, [value]);
        }
        Code::Return => b.ret([]),
        &Code::Break(target) => b.break_from(loops[target]),
        Code::Then(parts) => parts.iter().for_each(|it| lower(b, it, x, loops)),
        Code::If(at, arms) => {
            let condition = input(b, *at);
            let test = b.begin_if(condition);
            lower(b, &arms[0], x, loops);
            b.begin_else(&test);
            lower(b, &arms[1], x, loops);
            b.end_if(test);
        }
        Code::While(at, body) => {
            let (the_loop, condition) = (b.begin_loop(), input(b, *at));
            b.break_unless(condition, &the_loop);
            lower(b, body, x, &[loops, &[(&the_loop).into()]].concat());
            b.end_loop(the_loop);
        }
        Code::Catch(parts) => {
            let region = b.begin_try([Clause::CatchAll]);
            lower(b, &parts[0], x, loops);
            b.begin_catch(&region);
            lower(b, &parts[1], x, loops);
            b.end_try(region);
        }
        Code::Finally(parts) => {
            let region = b.begin_try([Clause::Finally]);
            lower(b, &parts[0], x, loops);
            b.begin_finally(&region);
            lower(b, &parts[1], x, loops);
            b.end_try(region);
        }
    }
}

/// Whether the variable is written, and how many of the prescribed branches have been taken.
type State = (bool, usize);

/// Runs code every way that it can go, or only as `branches` say.
struct Search<'a> {
    branches: Option<&'a [BranchTaken]>,
    reads: BTreeMap<u32, BTreeSet<State>>,
}

impl Search<'_> {
    fn take(&self, at: u32, way: Way, state: State) -> Option<State> {
        let Some(branches) = self.branches else {
            return Some(state);
        };
        let next = branches.get(state.1)?;
        (next.span == Some((at..at).into()) && next.way == way).then_some((state.0, state.1 + 1))
    }

    fn run(&mut self, code: &Code, state: State, loops: usize) -> BTreeSet<(End, State)> {
        let mut ends = BTreeSet::new();
        match code {
            Code::Write => ends.extend([(End::Normal, (true, state.1))]),
            Code::Read(at) => {
                self.reads.entry(*at).or_default().insert(state);
                ends.insert((End::Normal, state));
            }
            &Code::Risk(at) => {
                ends.insert((End::Normal, state));
                ends.extend(self.take(at, Way::Exception, state).map(|it| (End::Throw, it)));
            }
            Code::Return => ends.extend([(End::Return, state)]),
            &Code::Break(target) => ends.extend([(End::Break(target), state)]),
            Code::If(at, arms) => {
                for (arm, way) in arms.iter().zip([Way::True, Way::False]) {
                    if let Some(state) = self.take(*at, way, state) {
                        ends.extend(self.run(arm, state, loops));
                    }
                }
            }
            Code::While(at, body) => {
                let (mut seen, mut pending) = (BTreeSet::from([state]), vec![state]);
                while let Some(state) = pending.pop() {
                    ends.extend(self.take(*at, Way::False, state).map(|it| (End::Normal, it)));
                    let entered = self.take(*at, Way::True, state);
                    for (end, state) in
                        entered.into_iter().flat_map(|it| self.run(body, it, loops + 1))
                    {
                        match end {
                            End::Normal => pending.extend(seen.insert(state).then_some(state)),
                            End::Break(it) if it == loops => ends.extend([(End::Normal, state)]),
                            _ => ends.extend([(end, state)]),
                        }
                    }
                }
            }
            Code::Then(parts) | Code::Catch(parts) | Code::Finally(parts) => {
                for (end, state) in self.run(&parts[0], state, loops) {
                    let resumed = match (code, end) {
                        (Code::Then(_), End::Normal) | (Code::Catch(_), End::Throw) => End::Normal,
                        (Code::Finally(_), _) => end,
                        _ => {
                            ends.insert((end, state));
                            continue;
                        }
                    };
                    let after = self.run(&parts[1], state, loops).into_iter();
                    ends.extend(after.map(
                        |it| {
                            if it.0 == End::Normal { (resumed, it.1) } else { it }
                        },
                    ));
                }
            }
        }
        ends
    }
}

fn reads(code: &Code, branches: Option<&[BranchTaken]>) -> BTreeMap<u32, BTreeSet<State>> {
    let reads = BTreeMap::new();
    let mut search = Search { branches, reads };
    search.run(code, (false, 0), 0);
    search.reads
}

proptest! {
    #![proptest_config(config(2000))]

    #[test]
    fn warnings_follow_only_the_paths_that_a_run_can_take(seed: u64) {
        let code = random(&mut Rng::new(seed), 5, 0, &mut 0);
        let mut b = Builder::new(LANG, "f");
        let x = b.var("x", Type::Int);
        b.set_unwritten(x, Unwritten::Warn);
        lower(&mut b, &code, x, &[]);
        b.ret([]);
        let function = b.finish().unwrap();

        let unwritten = reads(&code, None).into_iter().filter(|it| it.1.contains(&(false, 0)));
        let expected: Vec<_> = unwritten.map(|(at, states)| (at, states.len() == 1)).collect();
        let found = b.warnings().iter().map(|it| (it.span().unwrap().start, it.is_always_unwritten()));
        prop_assert_eq!(&found.collect::<Vec<_>>(), &expected, "{:?}\n{}", code, function);
        for (read, (at, _)) in b.warnings().iter().zip(expected) {
            let (branches, path) = (read.branches(), read.path());
            let states = reads(&code, Some(&branches)).remove(&at).unwrap_or_default();
            prop_assert!(states.contains(&(false, branches.len())), "{:?}\n{:?}", code, branches);
            prop_assert_eq!(path[0], function.entry());
            prop_assert!(path.windows(2).all(|it| function.successors(it[0]).any(|next| next == it[1])));
        }
    }
}
