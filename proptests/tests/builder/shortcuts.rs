//! The smallest graphs on which tempting shortcuts in the incremental check go wrong.

use sealant::basic::{Basic, Op, Type};
use sealant::internals::Budgets;
use sealant::{Block, Builder, ErrorKind, Unwritten, Value};

#[derive(Clone, Copy)]
enum Usage {
    /// The first block's value is an operand in the second.
    Operand(usize, usize),
    /// The first block's value is written to a variable in the second.
    Write(usize, usize),
    /// The first block's value is passed on the edges that leave the second.
    Argument(usize, usize),
}
use Usage::{Argument, Operand, Write};

/// Builds the graph and its uses, then adds `late`. Returns the path of the error, if there is one.
///
/// A block's edges are made all at once, so the late edge leaves a spare block below its source.
fn check(edges: &[(usize, usize)], uses: &[Usage], late: (usize, usize)) -> Option<Vec<usize>> {
    const SPARE: usize = 5;
    let mut b = Builder::new(Basic, "f");
    let mut blocks = vec![b.current_block().unwrap()];
    blocks.extend((1..=SPARE).map(|_| b.block("")));
    let (selector, var) = (b.param("selector", Type::Int), b.var("x", Type::Int));
    let edges = [edges, &[(late.0, SPARE)]].concat();
    let mut has_param = [false; SPARE + 1];
    for &usage in uses {
        if let Argument(_, from) = usage {
            edges.iter().filter(|it| it.0 == from).for_each(|it| has_param[it.1] = true);
        }
    }
    for (&block, _) in blocks.iter().zip(has_param).filter(|it| it.1) {
        b.block_param(block, "", Type::Int);
    }

    let mut values: Vec<Value> = Vec::new();
    for (index, &block) in blocks.iter().enumerate() {
        b.switch_to(block);
        values.push(b.op(Op::Int(index as i64), []));
        let mut arg = [selector];
        for &usage in uses {
            match usage {
                Operand(home, at) if at == index => drop(b.emit(Op::Print, [values[home]])),
                Write(home, at) if at == index => b.write(var, values[home]),
                Argument(home, at) if at == index => arg = [values[home]],
                _ => {}
            }
        }
        assert!(b.error().is_none(), "{:?}", b.error());
        let targets = edges
            .iter()
            .filter(|it| it.0 == index)
            .map(|it| it.1)
            .chain((index == SPARE).then_some(late.1));
        let mut targets = targets.map(|it| blocks[it].with(&arg[..usize::from(has_param[it])]));
        match targets.next() {
            Some(default) => b.switch(selector, default, (0..).zip(targets)),
            None => b.ret([]),
        }
    }
    let index = |block: &Block| blocks.iter().position(|it| it == block).unwrap();
    Some(b.error()?.path().iter().map(index).filter(|&it| it != SPARE).collect())
}

const CHAIN: [(usize, usize); 3] = [(0, 1), (1, 2), (2, 3)];

#[test]
fn a_use_below_the_target_breaks_although_its_parent_stays() {
    assert_eq!(check(&CHAIN, &[Operand(1, 3)], (0, 2)), Some(vec![0, 2, 3]));
}

#[test]
fn a_use_outside_the_targets_subtree_breaks() {
    let edges = [(0, 1), (1, 2), (1, 3), (2, 3)];
    assert_eq!(check(&edges, &[Operand(1, 3)], (0, 2)), Some(vec![0, 2, 3]));
}

#[test]
fn a_shallow_definition_breaks_beside_a_deep_one_that_holds() {
    assert_eq!(check(&CHAIN, &[Operand(2, 3)], (0, 2)), None);
    assert_eq!(check(&CHAIN, &[Operand(1, 3), Operand(2, 3)], (0, 2)), Some(vec![0, 2, 3]));
}

#[test]
fn an_edge_that_leaves_a_revived_block_breaks_a_use() {
    let edges = [(0, 1), (1, 2), (3, 2)];
    assert_eq!(check(&edges, &[Operand(1, 2)], (0, 3)), Some(vec![0, 3, 2]));
}

#[test]
fn an_argument_is_used_in_the_edges_source() {
    assert_eq!(check(&[(0, 1), (2, 1)], &[Argument(1, 2)], (0, 2)), Some(vec![0, 2]));
}

#[test]
fn a_loop_header_keeps_dominating_its_exit_when_the_body_is_entered() {
    let edges = [(0, 1), (1, 2), (2, 3), (2, 4), (3, 2)];
    assert_eq!(check(&edges, &[Operand(2, 4)], (0, 3)), None);
    assert_eq!(check(&edges, &[Operand(1, 4)], (0, 3)), Some(vec![0, 3, 2, 4]));
}

#[test]
fn a_late_edge_breaks_an_earlier_write() {
    let edges = [(0, 1), (0, 3), (1, 2)];
    assert_eq!(check(&edges, &[Write(1, 2)], (3, 2)), Some(vec![0, 3, 2]));
}

#[test]
fn the_first_jump_into_filled_code_keeps_its_own_uses() {
    let edges = [(0, 1), (0, 4), (1, 3), (3, 2)];
    assert_eq!(check(&edges, &[Argument(1, 3)], (4, 3)), Some(vec![0, 4, 3]));
}

/// `x` is written in `top`, and read in the unsealed `left`, which gives a phi there.
fn phi_that_will_fold(budgets: Budgets) -> (Builder<Basic>, Value, [Block; 4]) {
    let mut b = Builder::new(Basic, "f");
    budgets.set();
    let (flag, x) = (b.param("flag", Type::Bool), b.var("x", Type::Int));
    b.set_unwritten(x, Unwritten::Undefined);
    let [top, left, right, late, stray, below] =
        ["top", "left", "right", "late", "stray", "below"].map(|it| b.block(it));
    b.branch(flag, top, stray);
    b.switch_to(top);
    let one = b.op(Op::Int(1), []);
    b.write(x, one);
    b.branch(flag, left, right);
    b.switch_to(left);
    let phi = b.read(x);
    b.jump(below);
    b.switch_to(right);
    b.jump(late);
    (b, phi, [left, late, stray, below])
}

#[test]
fn a_read_is_valid_elsewhere_once_its_phi_folds_even_if_the_look_up_is_put_off() {
    for budgets in [Budgets::Tiny, Budgets::Usual] {
        let (mut b, phi, [left, late, ..]) = phi_that_will_fold(budgets);
        b.switch_to(late);
        b.emit(Op::Print, [phi]);
        assert!(b.take_error().is_some());
        b.seal(left);
        b.emit(Op::Print, [phi]);
        assert!(b.error().is_none(), "{:?}", b.error());
    }
}

#[test]
fn a_use_of_a_folded_phi_is_guarded_by_its_replacement() {
    let (low, shipped) = (Budgets::Tiny, Budgets::Usual);
    for (budgets, tail) in [(low, 0), (shipped, 0), (low, 100), (shipped, 100)] {
        let (mut b, phi, [left, late, stray, below]) = phi_that_will_fold(budgets);
        b.switch_to(below);
        b.emit(Op::Print, [phi]);
        // A long tail makes the search from the definition's side the cheaper one.
        for _ in 0..tail {
            let next = b.block("");
            b.jump(next);
            b.switch_to(next);
        }
        b.ret([]);
        b.seal(left);
        b.switch_to(late);
        b.jump(below);
        assert!(b.error().is_none(), "{:?}", b.error());
        b.switch_to(stray);
        b.jump(below);
        assert_eq!(b.error().unwrap().path()[1..], [stray, below]);
    }
}

/// The edge that hands over to the general check refills it, so here an earlier one does that.
#[test]
fn a_use_moves_to_the_replacement_of_its_phi_in_the_general_check() {
    let (mut b, phi, [left, late, stray, below]) = phi_that_will_fold(Budgets::Usual);
    b.switch_to(below);
    let mut tail = below;
    b.emit(Op::Print, [phi]);
    for _ in 0..100 {
        tail = b.block("");
        b.jump(tail);
        b.switch_to(tail);
    }
    let (revived, next) = (b.block(""), b.block(""));
    b.switch_to(revived);
    b.switch_to(tail);
    b.jump(revived);
    b.switch_to(revived);
    b.jump(next);

    b.seal(left);
    b.switch_to(late);
    b.jump(below);
    assert!(b.error().is_none(), "{:?}", b.error());
    b.switch_to(stray);
    b.jump(below);
    assert_eq!(b.error().unwrap().path()[1..], [stray, below]);
}

/// Stops in `below`, where a value of `top` is available until `stray` jumps there too.
fn below_a_definition() -> (Builder<Basic>, Value, [Block; 2]) {
    let mut b = Builder::new(Basic, "f");
    let flag = b.param("flag", Type::Bool);
    let [top, stray, below] = ["top", "stray", "below"].map(|it| b.block(it));
    b.branch(flag, top, stray);
    b.switch_to(top);
    let one = b.op(Op::Int(1), []);
    b.jump(below);
    b.switch_to(below);
    (b, one, [stray, below])
}

#[test]
fn a_rejected_call_drops_its_own_uses_and_no_others() {
    for is_written in [false, true] {
        let (mut b, one, [stray, below]) = below_a_definition();
        if is_written {
            let x = b.var("x", Type::Int);
            b.write(x, one);
        }
        b.op(Op::Add, [one]);
        assert_eq!(b.take_error().unwrap().kind(), ErrorKind::InvalidOp);
        b.switch_to(stray);
        b.jump(below);
        assert_eq!(b.error().is_some(), is_written);
    }
}

#[test]
fn a_late_edge_counts_even_if_the_only_use_before_it_was_rejected() {
    let (mut b, one, [stray, below]) = below_a_definition();
    b.switch_to(stray);
    b.emit(Op::Print, [one]);
    assert!(b.take_error().is_some());
    b.jump(below);
    b.switch_to(below);
    b.emit(Op::Print, [one]);
    assert_eq!(b.error().unwrap().path()[1..], [stray, below]);
}

/// Gives `x` a phi in a new block, although both edges into that bring `value`.
fn redundant_phi(b: &mut Builder<Basic>, flag: Value, value: Value) -> Value {
    // With this many variables, a meet without a budget gives up.
    let x = [(); 20].map(|()| b.var("x", Type::Int))[0];
    Budgets::Tiny.set();
    let branch = b.begin_if(flag);
    b.write(x, value);
    b.begin_else(&branch);
    b.write(x, value);
    b.end_if(branch);
    let phi = b.read(x);
    assert_ne!(phi, value);
    phi
}

#[test]
fn a_broken_use_of_a_redundant_phi_is_blamed_on_its_definition() {
    let (mut b, one, [stray, _]) = below_a_definition();
    let flag = b.op(Op::Bool(true), []);
    let phi = redundant_phi(&mut b, flag, one);
    b.switch_to(stray);
    let [direct, indirect] = [one, phi].map(|value| {
        b.emit(Op::Print, [value]);
        b.take_error().unwrap().message().to_owned()
    });
    assert_eq!(direct, indirect);
}

#[test]
fn a_redundant_phi_of_unreachable_code_stands_for_a_reachable_one() {
    let mut b = Builder::new(Basic, "f");
    let (flag, n) = (b.param("flag", Type::Bool), b.param("n", Type::Int));
    let y = b.var("y", Type::Int);
    b.write(y, n);
    let branch = b.begin_if(flag);
    let one = b.op(Op::Int(1), []);
    b.write(y, one);
    b.end_if(branch);
    let (join, merged, orphan) = (b.current_block().unwrap(), b.read(y), b.block(""));
    b.switch_to(orphan);
    let phi = redundant_phi(&mut b, flag, merged);
    b.switch_to(join);
    b.ret([phi]);
    let f = b.finish().unwrap();
    assert_eq!(f.operands(f.terminator(join).unwrap()), [merged]);
}
