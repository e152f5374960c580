//! Folding while building.

use proptest::prelude::*;
use sealant::basic::{self, Basic, Datum, Op, Type};
use sealant::control::{Clause, Loop};
use sealant::interpret::Interpreter;
use sealant::{Builder, ErrorKind, Function, Merge, Unwritten, Value, Var};
use sealant_proptests::{Order, Rng, assert_behaves, build, config, programs};

fn folding_builder() -> Builder<Basic> {
    let mut b = Builder::new(Basic, "f");
    b.set_folding(true);
    b
}

fn size(function: &Function<Basic>) -> usize {
    function.blocks().map(|block| function.insts(block).count()).sum()
}

proptest! {
    #![proptest_config(config(1500))]

    #[test]
    fn folding_keeps_behaviour_in_any_order_of_filling_and_sealing(program in programs(24), seed: u64) {
        let order = Order::random(&program, seed);
        let [plain, folded] = [Builder::new(Basic, "f"), folding_builder()].map(|mut b| {
            build(&mut b, &program, &order, |index| Unwritten::Default(Op::Int(index)));
            b.finish().unwrap()
        });
        assert_behaves(&program, &folded);
        prop_assert!(size(&folded) <= size(&plain) + program.variable_count);
    }

    #[test]
    fn folding_keeps_the_behaviour_and_structure_of_control_helpers(seed: u64) {
        let [plain, folded] = [Builder::new(Basic, "f"), folding_builder()].map(|b| Nest::build(b, seed));
        if plain.verify_structured().is_ok() {
            folded.verify_structured().unwrap();
        }
        for argument in 0..3 {
            let [plain, folded] = [&plain, &folded].map(|function| {
                let mut interpreter = Interpreter::new(basic::Machine::default());
                let outcome = interpreter.run(function, &[Datum::Int(argument)]).unwrap();
                (outcome, interpreter.semantics.output)
            });
            prop_assert_eq!(plain, folded);
        }
    }
}

/// Random nests of control helpers, over one variable. Many of their operands are constants.
struct Nest {
    b: Builder<Basic>,
    rng: Rng,
    x: Var,
}

impl Nest {
    fn build(mut b: Builder<Basic>, seed: u64) -> Function<Basic> {
        let (x, argument) = (b.var("x", Type::Int), b.param("argument", Type::Int));
        b.write(x, argument);
        let mut nest = Self { b, rng: Rng::new(seed), x };
        nest.statements(3, None);
        let result = nest.b.read(x);
        nest.b.ret([result]);
        nest.b.finish().inspect(|it| it.verify().unwrap()).unwrap()
    }

    fn int(&mut self) -> Value {
        match self.rng.below(5) {
            0 | 1 => self.b.read(self.x),
            number => self.b.op(Op::Int(number as i64 - 2), []),
        }
    }

    fn binary(&mut self, ops: &[Op]) -> Value {
        let (op, operands) = (ops[self.rng.below(ops.len())], [self.int(), self.int()]);
        self.b.op(op, operands)
    }

    fn condition(&mut self) -> Value {
        use Op::*;
        let [left, right] = [(); 2].map(|()| self.binary(&[Eq, Ne, Lt, Le, Gt, Ge]));
        match self.rng.below(6) {
            0 => self.b.op(And, [left, right]),
            1 => self.b.op(Or, [left, right]),
            2 => [Not, Not].into_iter().fold(left, |value, not| self.b.op(not, [value])),
            3 => {
                let or = self.b.begin_or(left);
                self.b.end_short_circuit(or, right)
            }
            _ => left,
        }
    }

    fn statements(&mut self, depth: usize, the_loop: Option<&Loop>) {
        for _ in 0..=self.rng.below(3) {
            match (self.rng.below(if depth == 0 { 4 } else { 9 }), the_loop) {
                (0, Some(the_loop)) => {
                    let condition = self.condition();
                    self.b.break_unless(condition, the_loop);
                }
                (1, Some(the_loop)) if self.rng.below(2) == 0 => self.b.continue_loop(the_loop),
                (0..4, _) => {
                    let value = self.binary(&[Op::Add, Op::Sub, Op::Mul, Op::Div]);
                    self.b.write(self.x, value);
                    self.b.emit(Op::Print, [value]);
                }
                (4 | 5, _) => self.branch(depth - 1, the_loop),
                (6, _) => self.switch(depth - 1, the_loop),
                (7, _) => self.try_region(depth - 1, the_loop),
                _ => self.counted_loop(depth - 1),
            }
        }
    }

    fn branch(&mut self, depth: usize, the_loop: Option<&Loop>) {
        let condition = self.condition();
        let branch = self.b.begin_if(condition);
        self.statements(depth, the_loop);
        self.b.begin_else(&branch);
        self.statements(depth, the_loop);
        self.b.end_if(branch);
    }

    fn switch(&mut self, depth: usize, the_loop: Option<&Loop>) {
        let selector = self.int();
        let switch = self.b.begin_switch(selector, [0, 1]);
        for key in [0, 1] {
            self.b.begin_case(&switch, key);
            self.statements(depth, the_loop);
            let condition = self.condition();
            let branch = self.b.begin_if(condition);
            self.b.break_from(&switch);
            self.b.end_if(branch);
        }
        self.b.end_switch(switch);
    }

    fn try_region(&mut self, depth: usize, the_loop: Option<&Loop>) {
        let region = self.b.begin_try([Clause::CatchAll, Clause::Finally]);
        self.statements(depth, the_loop);
        self.b.begin_catch(&region);
        self.b.begin_finally(&region);
        self.statements(0, None);
        self.b.end_try(region);
    }

    fn counted_loop(&mut self, depth: usize) {
        let (count, two) = (self.b.var("count", Type::Int), self.b.op(Op::Int(2), []));
        self.b.write(count, two);
        let the_loop = self.b.begin_loop();
        let [left, zero, one] =
            [self.b.read(count), self.b.op(Op::Int(0), []), self.b.op(Op::Int(1), [])];
        let (more, rest) = (self.b.op(Op::Gt, [left, zero]), self.b.op(Op::Sub, [left, one]));
        self.b.write(count, rest);
        self.b.break_unless(more, &the_loop);
        self.statements(depth, Some(&the_loop));
        self.b.begin_update(&the_loop);
        let again = self.binary(&[Op::Lt, Op::Ge]);
        self.b.end_do_while(the_loop, again);
    }
}

#[test]
fn an_op_is_shared_only_where_no_later_edge_can_bypass_it() {
    for is_sealed in [true, false] {
        let mut b = folding_builder();
        let (x, flag) = (b.param("x", Type::Int), b.param("flag", Type::Bool));
        let [first, second, late] = ["first", "second", "late"].map(|name| b.block(name));
        b.branch(flag, first, late);
        b.switch_to(first);
        let above = b.op(Op::Add, [x, x]);
        b.jump(second);
        if is_sealed {
            b.seal(second);
        }
        b.switch_to(second);
        let below = b.op(Op::Add, [x, x]);
        b.ret([below]);
        b.switch_to(late);
        assert_ne!(b.op(Op::Add, [x, x]), above);
        if is_sealed {
            b.ret([x])
        } else {
            b.jump(second)
        }
        assert_eq!(above == below, is_sealed);
        b.finish().unwrap().verify().unwrap();
    }
}

#[test]
fn sharing_passes_finished_branches_and_loops() {
    let mut b = folding_builder();
    let (x, flag) = (b.param("x", Type::Int), b.param("flag", Type::Bool));
    let in_entry = b.op(Op::Mul, [x, x]);
    let _outer = b.begin_if(flag);
    let above = b.op(Op::Add, [x, x]);
    for _ in 0..10 {
        let the_loop = b.begin_loop();
        assert_eq!(b.op(Op::Mul, [x, x]), in_entry);
        b.break_unless(flag, &the_loop);
        assert_ne!(b.op(Op::Add, [x, x]), above);
        b.end_loop(the_loop);
    }
    assert_eq!(b.op(Op::Add, [x, x]), above);
}

#[test]
fn effects_traps_and_floats_are_left_alone() {
    let mut b = folding_builder();
    let [zero, one] = [0, 1].map(|number| b.op(Op::Int(number), []));
    assert_ne!(b.op(Op::Alloc, [one]), b.op(Op::Alloc, [one]));
    assert_ne!(b.op(Op::Div, [one, zero]), b.op(Op::Div, [one, zero]));
    assert_ne!(b.op(Op::Float(0.0), []), b.op(Op::Float(-0.0), []));
    let float = b.param("float", Type::Float);
    assert_ne!(b.op(Op::Eq, [float, float]), b.op(Op::Bool(true), []));
}

#[test]
fn an_edge_that_is_left_out_counts_for_seal_after_whenever_that_is_called() {
    for is_early in [true, false] {
        let mut b = folding_builder();
        let (then, join, yes) = (b.block("then"), b.block("join"), b.op(Op::Bool(true), []));
        if is_early {
            b.seal_after(join, 2);
        }
        b.branch(yes, then, join);
        if !is_early {
            b.seal_after(join, 2);
        }
        b.switch_to(then);
        b.jump(join);
        assert!(b.error().is_none());
        b.switch_to(join);
        b.jump(join);
        assert_eq!(b.error().unwrap().kind(), ErrorKind::SealedTarget);
    }
}

#[test]
fn a_mistake_on_the_edge_that_is_left_out_is_still_reported() {
    let mut b = folding_builder();
    let (then, sealed, yes) = (b.block("then"), b.block("sealed"), b.op(Op::Bool(true), []));
    b.seal(sealed);
    b.branch(yes, then, sealed);
    assert_eq!(b.error().unwrap().kind(), ErrorKind::SealedTarget);
    assert!(!b.is_reachable(then));
}

#[test]
fn a_folded_if_leaves_a_jump_and_no_phi() {
    let mut b = folding_builder();
    let (x, argument, no) =
        (b.var("x", Type::Int), b.param("", Type::Int), b.op(Op::Bool(false), []));
    b.write(x, argument);
    let branch = b.begin_if(no);
    let doubled = b.op(Op::Add, [argument, argument]);
    b.write(x, doubled);
    b.end_if(branch);
    assert_eq!(b.read(x), argument);
    b.ret([]);
    let function = b.finish().unwrap();
    assert!(
        function
            .blocks()
            .all(|it| function.outgoing(it).len() <= 1 && function.merge(it).is_none())
    );
    assert!(!function.contains(doubled));
}

#[test]
fn a_selection_stays_declared_if_a_branch_leaves_by_its_merge() {
    let mut b = folding_builder();
    let (flag, yes) = (b.param("flag", Type::Bool), b.op(Op::Bool(true), []));
    let [then, rest, otherwise, block] =
        ["then", "rest", "else", "merge"].map(|name| b.block(name));
    b.declare_merge(Merge { block, continue_target: None });
    b.branch(yes, then, otherwise);
    b.switch_to(then);
    b.branch(flag, block, rest);
    for arm in [rest, otherwise] {
        b.switch_to(arm);
        b.jump(block);
    }
    b.switch_to(block);
    b.ret([]);
    let function = b.finish().unwrap();
    function.verify_structured().unwrap();
    assert!(!function.contains(otherwise));
}

#[test]
fn folding_lasts_across_functions_and_into_closures_until_it_is_turned_off() {
    let mut b = folding_builder();
    let shares = |b: &mut Builder<Basic>| b.op(Op::Int(1), []) == b.op(Op::Int(1), []);
    assert!(shares(&mut b));
    b.restart("next");
    assert!(shares(&mut b));
    let _closure = b.begin_closure("inner");
    assert!(shares(&mut b));
    b.set_folding(false);
    assert!(!shares(&mut b));
}
