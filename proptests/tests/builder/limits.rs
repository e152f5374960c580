//! Small programs whose SSA is large, and what is done about many errors.

use sealant::basic::{Basic, Op, Type};
use sealant::{Builder, ErrorKind, Module, Unwritten, Value, Var};

fn written_vars(b: &mut Builder<Basic>, count: usize) -> Vec<Var> {
    let zero = b.op(Op::Int(0), []);
    let vars: Vec<_> = (0..count).map(|_| b.var("", Type::Int)).collect();
    vars.iter().for_each(|&var| b.write(var, zero));
    vars
}

/// Changes n variables inside n loops, which takes n² phis.
fn nest_loops(b: &mut Builder<Basic>, n: usize) {
    let (flag, vars) = (b.param("flag", Type::Bool), written_vars(b, n));
    let loops = (0..n).map(|_| {
        let the_loop = b.begin_loop();
        b.break_unless(flag, &the_loop);
        the_loop
    });
    let loops: Vec<_> = loops.collect();
    for var in vars {
        let old = b.read(var);
        let new = b.op(Op::Add, [old, old]);
        b.write(var, new);
    }
    loops.into_iter().rev().for_each(|it| b.end_loop(it));
    b.ret([]);
}

#[test]
fn twenty_five_million_phis_are_refused() {
    let mut b = Builder::new(Basic, "nest");
    b.set_size_limit(500_000);
    nest_loops(&mut b, 5000);
    assert!(b.error().is_none(), "the program itself is small");
    let error = b.finish().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert_eq!(error.message(), "`nest` is larger than the size limit of 500000");
}

#[test]
fn a_refused_function_finishes_under_a_higher_limit() {
    let mut b = Builder::new(Basic, "nest");
    nest_loops(&mut b, 100);
    let before = b.to_string();
    for limit in 20_000..20_003 {
        b.set_size_limit(limit);
        assert_eq!(b.finish().unwrap_err().kind(), ErrorKind::Limit);
        b.take_error();
    }
    assert_eq!(b.to_string(), before);
    b.set_size_limit(200_000);
    let function = b.finish().unwrap();
    function.verify().unwrap();
    assert_eq!(function.phi_count(), 100 * 100);
}

#[test]
fn captures_count_towards_the_limit() {
    let (mut b, mut module) = (Builder::new(Basic, "nest"), Module::new(Basic));
    b.set_size_limit(50_000);
    let vars = written_vars(&mut b, 100);
    let open: Vec<_> = (0..100).map(|it| b.begin_closure(&format!("f{it}"))).collect();
    let mut refusals = 0;
    for &var in &vars {
        let (before, mut value) = (b.to_string(), b.read(var));
        if let Some(error) = b.take_error() {
            assert_eq!(error.kind(), ErrorKind::Limit);
            assert!(error.message().starts_with("`nest` is larger"));
            assert_eq!(b.to_string(), before);
            b.set_size_limit(500_000);
            (refusals, value) = (refusals + 1, b.read(var));
        }
        b.emit(Op::Print, [value]);
    }
    assert_eq!(refusals, 1);
    for nested in open.into_iter().rev() {
        b.ret([]);
        let closure = b.end_closure(nested, &mut module);
        assert_eq!(closure.captures.len(), vars.len());
        b.call(&closure.signature, closure.captures);
    }
    b.ret([]);
    module.add(b.finish().unwrap()).unwrap();
    module.verify().unwrap();
}

#[test]
fn closures_count_while_they_are_open() {
    let (mut b, mut module) = (Builder::new(Basic, "nest"), Module::new(Basic));
    b.set_size_limit(10_000);
    for count in 0..100 {
        let nested = b.begin_closure(&format!("f{count}"));
        b.ret([]);
        b.end_closure(nested, &mut module);
    }
    assert!(b.error().is_none());
    (0..100).for_each(|_| _ = b.begin_closure("inner"));
    assert_eq!(b.error().unwrap().kind(), ErrorKind::Limit);
}

#[test]
fn a_large_function_shows_paths_only_for_its_first_rejections() {
    let mut b = Builder::new(Basic, "f");
    let flag = b.param("flag", Type::Bool);
    let locals = (0..200).map(|_| {
        let test = b.begin_if(flag);
        let local = b.op(Op::Int(1), []);
        b.end_if(test);
        local
    });
    for (count, local) in Vec::from_iter(locals).into_iter().enumerate() {
        b.emit(Op::Print, [local]);
        let error = b.take_error().unwrap();
        assert_eq!(error.kind(), ErrorKind::Dominance);
        assert_eq!(error.path().is_empty(), count >= 20);
    }
}

#[test]
fn each_kind_of_call_is_refused_soon_after_the_limit() {
    const LIMIT: usize = 1000;
    let calls: [fn(&mut Builder<Basic>); 4] = [
        |b| _ = b.block(""),
        |b| _ = b.var("", Type::Int),
        |b| _ = b.param("", Type::Int),
        |b| _ = b.emit(Op::Print, []),
    ];
    for (position, call) in calls.into_iter().enumerate() {
        let mut b = Builder::new(Basic, "f");
        b.set_size_limit(LIMIT);
        let is_refused = |_: &usize| {
            call(&mut b);
            b.error().is_some()
        };
        let accepted = (0..2 * LIMIT).find(is_refused).unwrap();
        assert!(accepted.abs_diff(LIMIT) < 100, "call {position}: {accepted}");
        assert_eq!(b.error().unwrap().kind(), ErrorKind::Limit);
    }
}

/// The lowest limit under which the function finishes.
fn size_of(build: impl Fn(&mut Builder<Basic>)) -> usize {
    let finishes = |limit: &usize| {
        let mut b = Builder::new(Basic, "f");
        build(&mut b);
        b.set_size_limit(*limit);
        b.finish().is_ok()
    };
    (0..1000).find(finishes).unwrap()
}

#[test]
fn each_part_counts_as_the_manual_says() {
    let size_with = |more: fn(&mut Builder<Basic>, Var, Value)| {
        size_of(|b| {
            let (var, value) = (b.var("", Type::Int), b.param("", Type::Int));
            more(b, var, value);
            b.ret([]);
        })
    };
    let bare = size_with(|_, _, _| {});
    // The entry and its name, the variable, the parameter, the return, one empty node and a type.
    assert_eq!(bare, 1 + "entry".len() + 1 + 1 + 1 + 2 + 1);
    assert_eq!(size_with(|b, _, _| _ = b.block("abc")), bare + 1 + 3);
    assert_eq!(size_with(|b, _, x| _ = b.op(Op::Add, [x, x])), bare + 1 + 2 + 1);
    let three_writes = size_with(|b, var, x| (0..3).for_each(|_| b.write(var, x)));
    assert_eq!(three_writes, bare + 3 + 2);
    let three_reads = size_with(|b, var, _| {
        b.set_unwritten(var, Unwritten::Warn);
        (0..3).for_each(|_| _ = b.read(var));
    });
    // They share the undefined value, and the node that remembers it.
    assert_eq!(three_reads, bare + 3 + 1 + 2);
}

#[test]
fn a_phi_counts_with_its_operands() {
    let size = |is_used: bool| {
        size_of(|b| {
            let (selector, var) = (b.param("", Type::Int), b.var("", Type::Int));
            let switch = b.begin_switch(selector, 0..4);
            for key in 0..4 {
                b.begin_case(&switch, key);
                let value = b.op(Op::Int(key), []);
                b.write(var, value);
                b.break_from(&switch);
            }
            b.begin_default(&switch);
            b.write(var, selector);
            b.end_switch(switch);
            b.set_unwritten(var, Unwritten::Undefined);
            let phi = b.read(var);
            b.ret([if is_used { phi } else { selector }]);
        })
    };
    assert_eq!(size(true), size(false) + 1 + 5);
}

#[test]
fn a_builder_with_large_tables_refuses_as_soon() {
    let mut b = Builder::new(Basic, "large");
    (0..5000).for_each(|it| _ = b.op(Op::Int(it), []));
    b.restart("small");
    b.set_size_limit(1000);
    let accepted = (0..5000).find(|&it| b.op(Op::Int(it), []) == b.op(Op::Int(it), []));
    // Only placeholders are equal, and each round adds two instructions and two values.
    assert!((240..290).contains(&accepted.unwrap()), "{accepted:?}");
}
