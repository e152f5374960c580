//! Each way in which an edit can skip a write, and the locations that must survive it.

use sealant::basic::{Basic, Op, Type};
use sealant::edit::{At, Editor};
use sealant::internals::Budgets;
use sealant::{Block, Builder, Error, Function, Label, Value, passes};

use crate::held_at;

/// `x = y = p; if c { x = q; goto end } else { goto other }`, with empty blocks in front of `end`.
struct Case {
    function: Function<Basic>,
    entry: Block,
    write: Block,
    end: Block,
    other: Block,
    p: Value,
    c: Value,
}

fn case(empty_blocks: usize) -> Case {
    Budgets::Usual.set();
    let mut b = Builder::new(Basic, "f");
    let (p, q, c) = (b.param("p", Type::Int), b.param("q", Type::Int), b.param("c", Type::Bool));
    let [x, _] = ["x", "y"].map(|name| {
        let var = b.var(name, Type::Int);
        b.track(var);
        b.write(var, p);
        var
    });
    let [write, other, end] = ["write", "other", "end"].map(|name| b.block(name));
    b.branch(c, write, other);
    b.switch_to(write);
    b.op(Op::Add, [p, p]);
    b.write(x, q);
    for _ in 0..empty_blocks {
        let next = b.block("empty");
        b.jump(next);
        b.switch_to(next);
    }
    b.jump(end);
    for block in [other, end] {
        b.switch_to(block);
        b.ret([]);
    }
    let function = b.finish().unwrap();
    Case { entry: function.entry(), function, write, end, other, p, c }
}

/// Checks that `edit` loses `x` in the block that it returns, and loses nothing else.
#[track_caller]
fn check(edit: impl Fn(&mut Editor<Basic>, &Case) -> Result<Block, Error>) {
    for empty_blocks in [0, 200] {
        let case = case(empty_blocks);
        let mut function = case.function.clone();
        let mut editor = Editor::new(&mut function).unwrap();
        let checkpoint = editor.checkpoint();
        for _ in 0..2 {
            let end = edit(&mut editor, &case).unwrap();
            for inst in editor.insts(end) {
                assert_eq!(held_at(&editor, inst), "y=%p.0", "{}", *editor);
            }
            assert_eq!(held_at(&editor, editor.terminator(case.other).unwrap()), "x=%p.0 y=%p.0");
            editor.rollback(checkpoint).unwrap();
            assert_eq!(editor.to_string(), case.function.to_string());
        }
    }
}

#[test]
fn by_a_new_terminator() {
    check(|editor, it| editor.set_branch(it.entry, it.c, it.end, it.other).map(|()| it.end));
    check(|editor, it| editor.set_switch(it.entry, it.p, it.other, [(1, it.end)]).map(|()| it.end));
    check(|editor, it| {
        editor.set_unreachable(it.entry)?;
        editor.set_branch(it.entry, it.c, it.end, it.other).map(|()| it.end)
    });
}

#[test]
fn by_a_redirected_or_added_edge() {
    check(|editor, it| editor.redirect_edge(editor.outgoing(it.entry)[0], it.end).map(|()| it.end));
    check(|editor, it| {
        editor.set_switch(it.entry, it.p, it.other, [(1, it.write)])?;
        editor.delete_edge(editor.outgoing(it.entry)[1])?;
        editor.add_edge(it.entry, Label::Case(1), it.end).map(|_| it.end)
    });
}

#[test]
fn through_a_new_block_or_to_a_clone() {
    check(|editor, it| {
        let detour = editor.add_block("detour");
        editor.set_jump(detour, it.end)?;
        editor.set_branch(it.entry, it.c, detour, it.other).map(|()| it.end)
    });
    check(|editor, it| {
        let copy = editor.clone_blocks([it.end])?.block(it.end);
        editor.set_branch(it.entry, it.c, copy, it.other).map(|()| copy)
    });
}

#[test]
fn with_code_put_at_the_start_of_the_target_afterwards() {
    check(|editor, it| {
        editor.set_branch(it.entry, it.c, it.end, it.other)?;
        editor.insert(At::Start(it.end), Op::Print, [])?;
        let moved = editor.insert(At::End(it.end), Op::Print, [])?;
        editor.move_to(moved, At::Start(it.end)).map(|()| it.end)
    });
}

#[test]
fn by_keeping_either_of_two_arms_without_code() {
    Budgets::Usual.set();
    for kept in 0..2 {
        // x = p; if c { x = q }
        let mut b = Builder::new(Basic, "f");
        let (p, q) = (b.param("p", Type::Int), b.param("q", Type::Int));
        let (c, x) = (b.param("c", Type::Bool), b.var("x", Type::Int));
        b.track(x);
        b.write(x, p);
        let test = b.begin_if(c);
        b.write(x, q);
        b.end_if(test);
        let join = b.current_block().unwrap();
        b.ret([]);
        let mut function = b.finish().unwrap();

        let entry = function.entry();
        let arm = function.successors(entry).nth(kept).unwrap();
        Editor::new(&mut function).unwrap().set_jump(entry, arm).unwrap();
        assert_eq!(held_at(&function, function.terminator(join).unwrap()), "");
    }
}

#[test]
fn by_leaving_a_loop_whose_values_nothing_needs() {
    Budgets::Usual.set();
    for (is_needed, deletes) in [(false, false), (false, true), (true, false)] {
        // i = n; loop { twice = i + i; break unless i < twice; if twice < i {}; i = twice + n }
        let mut b = Builder::new(Basic, "f");
        let n = b.param("n", Type::Int);
        let [i, twice] = ["i", "twice"].map(|name| b.var(name, Type::Int));
        let tracked = [i, twice].map(|var| b.track(var));
        b.write(i, n);
        let the_loop = b.begin_loop();
        let (header, old) = (b.current_block().unwrap(), b.read(i));
        let sum = b.op(Op::Add, [old, old]);
        b.write(twice, sum);
        let more = b.op(Op::Lt, [old, sum]);
        b.break_unless(more, &the_loop);
        let is_less = b.op(Op::Lt, [sum, old]);
        let test = b.begin_if(is_less);
        b.end_if(test);
        let next = b.op(Op::Add, [sum, n]);
        b.write(i, next);
        b.end_loop(the_loop);
        let exit = b.current_block().unwrap();
        b.ret([if is_needed { sum } else { n }]);
        let mut function = b.finish().unwrap();

        let end = function.terminator(exit).unwrap();
        let located =
            |it: &Function<Basic>| tracked.map(|var| it.locations().value(var, end).is_some());
        assert_eq!(located(&function), [true; 2]);
        let mut editor = Editor::new(&mut function).unwrap();
        match deletes {
            true => editor.delete_edge(editor.outgoing(header)[0]).unwrap(),
            false => editor.set_jump(header, exit).unwrap(),
        }
        // If the result is needed, the pass must have known that the loop is never entered.
        assert_eq!(located(&editor), [is_needed; 2]);
        passes::remove_redundant_phis(&mut editor).unwrap();
        assert_eq!(located(&editor), [is_needed; 2]);
    }
}
