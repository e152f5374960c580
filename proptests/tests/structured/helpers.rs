//! Code that is built only with the control helpers, and leaves only its innermost constructs.

use proptest::prelude::*;
use sealant::basic::{Basic, Op, Type};
use sealant::control::{Breakable, Condition};
use sealant::{Builder, Function, Kind, Merge, Value, Var};
use sealant_proptests::Rng;

/// Where a break and a continue lead from here.
#[derive(Clone, Copy, Default)]
struct Exits {
    break_from: Option<Breakable>,
    continue_loop: Option<Breakable>,
    /// Every part of a loop's update must be able to run on to its end.
    is_in_update: bool,
}

/// Writes a random function, one helper call after another.
pub struct Writer {
    b: Builder<Basic>,
    rng: Rng,
    x: Var,
    flag: Value,
}

impl Writer {
    pub fn function(seed: u64, depth: usize) -> Function<Basic> {
        Self::build(seed, depth, false)
    }

    fn build(seed: u64, depth: usize, is_folding: bool) -> Function<Basic> {
        let mut b = Builder::new(Basic, "random");
        b.set_folding(is_folding);
        let (n, x) = (b.param("n", Type::Int), b.var("x", Type::Int));
        b.write(x, n);
        let flag = b.param("flag", Type::Bool);
        let mut writer = Self { b, rng: Rng::new(seed), x, flag };
        writer.statement(depth, Exits::default());
        writer.statements(depth, Exits::default());
        writer.b.ret([]);
        writer.b.finish().unwrap()
    }

    fn statements(&mut self, depth: usize, exits: Exits) {
        for _ in 0..self.rng.below(4) {
            self.statement(depth, exits);
        }
    }

    fn statement(&mut self, depth: usize, exits: Exits) {
        match self.rng.below(if depth == 0 { 1 } else { 8 }) {
            0..3 => self.simple_statement(exits),
            3 | 4 => self.if_else(depth - 1, exits),
            5 => self.repeat(depth - 1, exits),
            6 => self.switch(depth - 1, exits),
            _ => {
                let block = self.b.begin_labelled();
                self.statements(depth - 1, Exits { break_from: Some((&block).into()), ..exits });
                self.b.end_labelled(block);
            }
        }
    }

    fn simple_statement(&mut self, exits: Exits) {
        match (self.rng.below(10), exits.break_from, exits.continue_loop) {
            (0 | 3 | 4, ..) if exits.is_in_update => {}
            (0, Some(construct), _) => self.b.break_from(construct),
            (1 | 2, Some(construct), _) => {
                let condition = self.condition();
                self.b.break_unless(condition, construct);
            }
            (3, _, Some(the_loop)) => self.b.continue_loop(the_loop),
            (4, ..) => self.b.ret([]),
            _ => {
                let x = self.b.read(self.x);
                let double = self.b.op(Op::Add, [x, x]);
                self.b.write(self.x, double);
            }
        }
    }

    fn if_else(&mut self, depth: usize, exits: Exits) {
        let condition = self.maybe_negated();
        let branch = self.b.begin_if(condition);
        self.statements(depth, exits);
        if self.rng.one_in(2) {
            self.b.begin_else(&branch);
            self.statements(depth, exits);
        }
        self.b.end_if(branch);
    }

    fn repeat(&mut self, depth: usize, outer: Exits) {
        let the_loop = self.b.begin_loop();
        let innermost = Some((&the_loop).into());
        if outer.is_in_update {
            self.b.break_unless(self.flag, &the_loop);
        }
        self.statements(depth, Exits { break_from: innermost, continue_loop: innermost, ..outer });
        let has_update = self.rng.one_in(2);
        if has_update {
            self.b.begin_update(&the_loop);
            self.statements(depth, Exits { is_in_update: true, ..Exits::default() });
        }
        if self.rng.one_in(3) {
            // Without an update, a continue would skip a condition that is computed here.
            let condition = if has_update { self.maybe_negated() } else { self.flag.into() };
            self.b.end_do_while(the_loop, condition);
        } else {
            if has_update && self.rng.one_in(2) {
                let condition = self.maybe_negated();
                self.b.break_unless(condition, &the_loop);
            }
            self.b.end_loop(the_loop);
        }
    }

    fn switch(&mut self, depth: usize, outer: Exits) {
        let (selector, case_count) = (self.b.read(self.x), self.rng.below(4));
        let switch = match self.rng.one_in(2) {
            true => self.b.begin_open_switch(selector),
            false => self.b.begin_switch(selector, 0..case_count as i64),
        };
        let exits = Exits { break_from: Some((&switch).into()), ..outer };
        let default_position = self.rng.below(case_count + 2);
        for position in 0..=case_count {
            if position == default_position {
                self.b.begin_default(&switch);
                self.statements(depth, exits);
            }
            if position < case_count {
                self.b.begin_case(&switch, position as i64);
                self.statements(depth, exits);
            }
        }
        self.b.end_switch(switch);
    }

    fn maybe_negated(&mut self) -> Condition {
        let condition = Condition::from(self.condition());
        if self.rng.one_in(3) { !condition } else { condition }
    }

    fn condition(&mut self) -> Value {
        match self.rng.below(10) {
            choice @ (0 | 1) => {
                let left = self.condition();
                let operator =
                    if choice == 0 { self.b.begin_and(left) } else { self.b.begin_or(left) };
                let right = self.condition();
                self.b.end_short_circuit(operator, right)
            }
            2 => {
                let test = self.condition();
                let choice = self.b.begin_conditional(test, Type::Bool);
                let first = self.condition();
                self.b.begin_otherwise(&choice, first);
                self.b.end_conditional(choice, test)
            }
            choice @ (3 | 4) => self.b.op(Op::Bool(choice == 3), []),
            _ => {
                let x = self.b.read(self.x);
                self.b.op(Op::Lt, [x, x])
            }
        }
    }
}

proptest! {
    #![proptest_config(sealant_proptests::config(800))]

    #[test]
    fn the_helpers_build_structured_code(seed: u64, depth in 1..5_usize) {
        let verdict = Writer::function(seed, depth).verify_structured();
        prop_assert!(verdict.is_ok(), "{:?}", verdict);
    }

    #[test]
    fn folding_keeps_it_structured(seed: u64, depth in 1..5_usize) {
        assert_fit_for_shaders(&Writer::build(seed, depth, true));
    }
}

fn assert_fit_for_shaders(function: &Function<Basic>) {
    function.verify().unwrap();
    let verdict = function.verify_structured();
    assert!(verdict.is_ok(), "{verdict:?}\n{function}");
    for block in function.blocks() {
        let is_branch = matches!(function.kind(function.terminator(block).unwrap()), Kind::Branch);
        let mut targets = function.successors(block);
        assert!(!is_branch || targets.next() != targets.next(), "{function}");
    }
}

#[test]
fn a_folded_header_that_must_stay_has_two_targets() {
    let mut b = Builder::new(Basic, "f");
    b.set_folding(true);
    let (flag, yes) = (b.param("flag", Type::Bool), b.op(Op::Bool(true), []));
    let [arm, rest, block] = ["arm", "rest", "join"].map(|name| b.block(name));
    b.declare_merge(Merge { block, continue_target: None });
    b.branch(yes, arm, block);
    b.switch_to(arm);
    let only_in_arm = b.op(Op::Not, [flag]);
    b.branch(flag, rest, block);
    b.switch_to(rest);
    b.jump(block);
    b.switch_to(block);
    b.ret([only_in_arm]);
    assert_fit_for_shaders(&b.finish().unwrap());
}

#[test]
fn only_a_loops_own_last_break_becomes_its_latch() {
    let ends_in_branch = |leaves_both: bool| {
        let mut b = Builder::new(Basic, "f");
        let flag = b.param("flag", Type::Bool);
        let (outer, inner) = (b.begin_loop(), b.begin_loop());
        let header = b.current_block().unwrap();
        b.continue_loop(&inner);
        b.begin_update(&inner);
        b.break_unless(flag, if leaves_both { &outer } else { &inner });
        b.end_loop(inner);
        b.end_loop(outer);
        b.ret([]);
        let function = b.finish().unwrap();
        let latch = function.predecessors(header).last().unwrap();
        function.outgoing(latch).len() == 2
    };
    assert_eq!([false, true].map(ends_in_branch), [true, false]);
}

#[test]
fn a_break_out_of_two_loops_is_reported_at_its_line() {
    let mut b = Builder::new(Basic, "f");
    let (outer, inner) = (b.begin_loop(), b.begin_loop());
    b.break_from(&outer);
    let line = line!() - 1;
    b.end_loop(inner);
    b.end_loop(outer);
    b.ret([]);
    let report = b.finish().unwrap().verify_structured().unwrap_err();
    let [error] = report.errors() else { panic!("{report}") };
    assert_eq!(error.kind(), sealant::ErrorKind::IllegalExit);
    assert_eq!(error.location().unwrap().line(), line);
}
