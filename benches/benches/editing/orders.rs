//! Passes that make N edits in an order that invites quadratic time.

use sealant::basic::{Basic, Op, Type};
use sealant::edit::At;
use sealant::{Block, Builder, Function, Inst, Merge};

type Editor<'f> = sealant::edit::Editor<'f, Basic>;

pub struct Pass {
    pub name: &'static str,
    pub input: fn(usize) -> Function<Basic>,
    pub run: fn(&mut Editor),
}

const fn pass(
    name: &'static str,
    input: fn(usize) -> Function<Basic>,
    run: fn(&mut Editor),
) -> Pass {
    Pass { name, input, run }
}

pub const PASSES: [Pass; 9] = [
    pass("joins-backwards", row_of_ifs, duplicate_joins_backwards),
    pass("rejected-moves", row_of_ifs, try_to_sink),
    pass("rejected-edges", row_of_ifs, try_to_skip_joins),
    pass("split-from-start", long_block, split_from_start),
    pass("handlers-in-order", long_block, enable_handlers_in_order),
    pass("merge-from-end", chain, merge_from_end),
    pass("params-in-order", many_params, remove_params_in_order),
    pass("params-rejected", many_params, try_to_remove_first_param),
    pass("cases-in-order", structured_switch, delete_cases_in_order),
];

/// Each join has a phi, which the next arm uses.
fn row_of_ifs(count: usize) -> Function<Basic> {
    let mut b = Builder::new(Basic, "ifs");
    let (mut last, flag) = (b.param("x", Type::Int), b.param("flag", Type::Bool));
    for _ in 0..count {
        let (arm, join) = (b.block("arm"), b.block("join"));
        let phi = b.block_param(join, "", Type::Int);
        b.branch(flag, arm, join.with(&[last]));
        b.switch_to(arm);
        let sum = b.op(Op::Add, [last, last]);
        b.jump(join.with(&[sum]));
        b.switch_to(join);
        last = phi;
    }
    b.ret([last]);
    b.finish().unwrap()
}

fn named(function: &Function<Basic>, name: &str) -> Vec<Block> {
    Vec::from_iter(function.blocks().filter(|&it| function.block_name(it) == Some(name)))
}

fn duplicate_joins_backwards(e: &mut Editor) {
    for join in named(e, "join").into_iter().rev() {
        let edge = e.incoming(join).next().unwrap();
        let args = e.args(edge).to_vec();
        e.transaction(|e| {
            let copies = e.clone_blocks([join])?;
            e.redirect_edge(edge, copies.block(join).with(&args))?;
            e.repair_copies(&copies)
        })
        .unwrap();
    }
}

/// An accepted change of the graph comes between each two rejections.
fn try_to_sink(e: &mut Editor) {
    for (arm, join) in named(e, "arm").into_iter().zip(named(e, "join")) {
        let add = e.insts(arm).next().unwrap();
        e.move_to(add, At::Start(join)).unwrap_err();
        e.split_edge(e.outgoing(arm)[0]).unwrap();
    }
}

fn try_to_skip_joins(e: &mut Editor) {
    for arms in named(e, "arm").windows(2) {
        e.redirect_edge(e.outgoing(arms[0])[0], arms[1]).unwrap_err();
    }
}

fn long_block(count: usize) -> Function<Basic> {
    let mut b = Builder::new(Basic, "long");
    let x = b.param("x", Type::Int);
    let last = (0..count).fold(x, |last, _| b.op(Op::Div, [last, x]));
    b.ret([last]);
    b.finish().unwrap()
}

fn ops_of_entry(function: &Function<Basic>) -> Vec<Inst> {
    let insts = function.insts(function.entry());
    Vec::from_iter(insts.filter(|&it| !function.is_terminator(it)))
}

fn split_from_start(e: &mut Editor) {
    for inst in ops_of_entry(e) {
        e.split_block(At::After(inst)).unwrap();
    }
}

fn enable_handlers_in_order(e: &mut Editor) {
    for inst in ops_of_entry(e) {
        e.enable_handlers(inst).unwrap();
    }
}

fn chain(count: usize) -> Function<Basic> {
    let mut b = Builder::new(Basic, "chain");
    let x = b.param("x", Type::Int);
    for _ in 0..count {
        let next = b.block("link");
        b.jump(next);
        b.switch_to(next);
        b.emit(Op::Print, [x]);
    }
    b.ret([]);
    b.finish().unwrap()
}

fn merge_from_end(e: &mut Editor) {
    for block in named(e, "link").into_iter().rev() {
        e.merge_blocks(e.incoming(block).next().unwrap()).unwrap();
    }
}

fn many_params(count: usize) -> Function<Basic> {
    let mut b = Builder::new(Basic, "params");
    let (x, flag) = (b.param("x", Type::Int), b.param("flag", Type::Bool));
    let (join, args) = (b.block("join"), vec![x; count]);
    let phis = Vec::from_iter((0..count).map(|_| b.block_param(join, "", Type::Int)));
    b.branch(flag, join.with(&args), join.with(&args));
    b.switch_to(join);
    for phi in phis {
        b.emit(Op::Print, [phi]);
    }
    b.ret([]);
    b.finish().unwrap()
}

fn remove_params_in_order(e: &mut Editor) {
    let (x, join) = (e.params(e.entry())[0], named(e, "join")[0]);
    while let Some(&phi) = e.params(join).first() {
        e.replace_all_uses(phi, x).unwrap();
        e.remove_params([phi]).unwrap();
    }
}

/// Each parameter is first found to be in use, and then freed.
fn try_to_remove_first_param(e: &mut Editor) {
    let (x, join) = (e.params(e.entry())[0], named(e, "join")[0]);
    while let Some(&phi) = e.params(join).first() {
        e.remove_params([phi]).unwrap_err();
        e.replace_all_uses(phi, x).unwrap();
        e.remove_params([phi]).unwrap();
    }
}

fn structured_switch(count: usize) -> Function<Basic> {
    let mut b = Builder::new(Basic, "switch");
    let (x, block) = (b.param("x", Type::Int), b.block("join"));
    b.declare_merge(Merge { block, continue_target: None });
    b.switch(x, block, (0..count as i64).map(|key| (key, block)));
    b.switch_to(block);
    b.ret([]);
    b.finish().unwrap()
}

fn delete_cases_in_order(e: &mut Editor) {
    while let Some(&case) = e.outgoing(e.entry()).get(1) {
        e.delete_edge(case).unwrap();
    }
}
