//! Each misuse gets an error with the caller's line, and changes nothing.

use std::panic::{AssertUnwindSafe, Location, catch_unwind};

use sealant::basic::{Op, Type};
use sealant::edit::At;
use sealant::{Error, ErrorKind, Label, Signature, Use};

use crate::edits::{DIVISION, LOOP};
use crate::oracle::snapshot;
use crate::{Editor, blocks, defined_in, first_inst, parse};

/// `edit` must fail with this kind, and name a line of its own.
#[track_caller]
fn refuse<T>(
    editor: &mut Editor,
    kind: ErrorKind,
    edit: impl FnOnce(&mut Editor) -> Result<T, Error>,
) {
    let before = snapshot(editor);
    let error = edit(editor).err().expect("the edit was accepted");
    let (location, caller) = (error.location().unwrap(), Location::caller());
    assert_eq!((error.kind(), location.file()), (kind, caller.file()), "{error}");
    assert!(location.line().abs_diff(caller.line()) < 3, "{error}");
    assert_eq!(snapshot(editor), before);
}

#[test]
fn foreign_and_deleted_handles() {
    let (mut function, other) = (parse(DIVISION), parse(DIVISION));
    let [entry, join] = blocks(&function);
    let x = function.params(entry)[0];
    let e = &mut Editor::new(&mut function).unwrap();
    let start = e.checkpoint();
    let deleted = e.split_edge(e.outgoing(entry)[1]).unwrap();
    let deleted = (deleted, e.outgoing(deleted)[0], first_inst(e, deleted), e.params(deleted)[0]);
    e.rollback(start).unwrap();
    let [top, bottom] = blocks(&other);
    let foreign = (bottom, other.outgoing(top)[0], first_inst(&other, top), other.params(top)[0]);

    let kind = ErrorKind::ForeignHandle;
    for (block, edge, inst, value) in [deleted, foreign] {
        refuse(e, kind, |e| e.insert(At::Start(block), Op::Print, []));
        refuse(e, kind, |e| e.insert(At::After(inst), Op::Print, []));
        refuse(e, kind, |e| e.insert(At::End(join), Op::Print, [value]));
        refuse(e, kind, |e| e.move_to(inst, At::End(join)));
        refuse(e, kind, |e| e.replace(inst, Op::Print, []));
        refuse(e, kind, |e| e.delete(inst));
        refuse(e, kind, |e| e.set_use(Use::Argument(edge, 0), x));
        refuse(e, kind, |e| e.replace_all_uses(x, value));
        refuse(e, kind, |e| e.set_type(value, Type::Bool));
        refuse(e, kind, |e| e.set_stated_type(inst, Type::Bool));
        refuse(e, kind, |e| e.add_param(block, "", Type::Int, |_, _| x));
        refuse(e, kind, |e| e.add_param(join, "", Type::Int, |_, _| value));
        refuse(e, kind, |e| e.remove_params([value]));
        refuse(e, kind, |e| e.set_jump(join, block));
        refuse(e, kind, |e| e.set_unreachable(block));
        refuse(e, kind, |e| e.add_edge(block, Label::CatchAll, join));
        refuse(e, kind, |e| e.redirect_edge(edge, join));
        refuse(e, kind, |e| e.split_edge(edge));
        refuse(e, kind, |e| e.delete_edge(edge));
        refuse(e, kind, |e| e.enable_handlers(inst));
        refuse(e, kind, |e| e.remove_handlers(inst));
        refuse(e, kind, |e| e.split_block(At::End(block)));
        refuse(e, kind, |e| e.merge_blocks(edge));
        refuse(e, kind, |e| e.clone_blocks([join, block]));
        refuse(e, kind, |e| e.delete_blocks([block]));
        refuse(e, kind, |e| e.set_merge(block, None));
        refuse(e, kind, |e| e.repair(value, []));
        refuse(e, kind, |e| e.repair(x, [(block, x)]));
    }
}

#[test]
fn copies_from_another_function_or_a_state_that_was_rolled_back() {
    let (mut function, mut other) = (parse(DIVISION), parse(DIVISION));
    let [_, join] = blocks(&other);
    let foreign = Editor::new(&mut other).unwrap().clone_blocks([join]).unwrap();
    let [_, join] = blocks(&function);
    let e = &mut Editor::new(&mut function).unwrap();
    e.split_block(At::End(join)).unwrap();
    let start = e.checkpoint();
    let undone = e.clone_blocks([join]).unwrap();
    e.rollback(start).unwrap();
    refuse(e, ErrorKind::ForeignHandle, |e| e.repair_copies(&foreign));
    refuse(e, ErrorKind::ForeignHandle, |e| e.repair_copies(&undone));
}

#[test]
fn edits_that_would_malform_the_function() {
    use ErrorKind::*;
    let mut function = parse(DIVISION);
    let [entry, join] = blocks(&function);
    let [x, quotient, exception] = defined_in(&function, entry)[..] else { unreachable!() };
    let (div, a) = (first_inst(&function, entry), function.params(join)[0]);
    let [normal, handler] = function.outgoing(entry)[..] else { unreachable!() };
    let e = &mut Editor::new(&mut function).unwrap();
    let callee = Signature::new("g", [Type::Bool], []);

    refuse(e, Dominance, |e| e.replace_all_uses(a, quotient));
    refuse(e, Dominance, |e| e.set_use(Use::Argument(normal, 0), exception));
    refuse(e, Dominance, |e| e.set_use(Use::Argument(handler, 0), quotient));
    refuse(e, AfterTerminator, |e| e.insert(At::After(div), Op::Print, []));
    refuse(e, SealedTarget, |e| e.set_jump(join, entry.with(&[x])));
    refuse(e, CountMismatch, |e| e.redirect_edge(normal, join));
    refuse(e, CountMismatch, |e| e.set_return(join, []));
    refuse(e, CountMismatch, |e| e.replace(div, Op::Print, []));
    refuse(e, CountMismatch, |e| e.insert_op(At::End(join), Op::Print, []));
    refuse(e, CountMismatch, |e| e.insert_call(At::End(join), &callee, []));
    refuse(e, TypeMismatch, |e| e.insert_call(At::End(join), &callee, [x]));
    refuse(e, TypeMismatch, |e| e.set_type(a, Type::Bool));
    refuse(e, InvalidOp, |e| e.insert(At::End(join), Op::Not, [x]));
    refuse(e, Malformed, |e| e.add_edge(entry, Label::Case(1), join));
    let target = [x, x];
    let target = join.with(&target);
    refuse(e, DuplicateDefinition, |e| e.set_switch(entry, x, target, [(1, target); 2]));
    refuse(e, Misuse, |e| e.delete(div));
    refuse(e, Misuse, |e| e.delete_edge(normal));
    refuse(e, Misuse, |e| e.merge_blocks(normal));
    refuse(e, Misuse, |e| e.delete_blocks([join]));
    refuse(e, Misuse, |e| e.delete_blocks([entry, join]));
    refuse(e, Misuse, |e| e.remove_params([a]));
    refuse(e, Misuse, |e| e.remove_params([x]));
    refuse(e, Misuse, |e| e.set_type(x, Type::Bool));
    refuse(e, Misuse, |e| e.set_use(Use::Operand(div, 2), x));
}

#[test]
fn a_declared_block_stays() {
    let mut function = parse(LOOP);
    let [_, _, head, exit] = blocks(&function);
    let e = &mut Editor::new(&mut function).unwrap();
    e.delete_edge(e.outgoing(head)[0]).unwrap();
    refuse(e, ErrorKind::Misuse, |e| e.merge_blocks(e.outgoing(head)[0]));
    e.set_jump(head, head).unwrap();
    refuse(e, ErrorKind::Misuse, |e| e.delete_blocks([exit]));
    e.set_merge(head, None).unwrap();
    e.delete_blocks([exit]).unwrap();
}

#[test]
fn stale_checkpoints() {
    let (mut function, mut other) = (parse(LOOP), parse(LOOP));
    let foreign = Editor::new(&mut other).unwrap().checkpoint();
    let e = &mut Editor::new(&mut function).unwrap();
    let (first, undone) = (e.checkpoint(), e.checkpoint());
    e.rollback(first).unwrap();
    let (current, inner) = (e.checkpoint(), e.transaction(|e| Ok(e.checkpoint())).unwrap());
    for checkpoint in [foreign, undone, inner] {
        refuse(e, ErrorKind::Misuse, |e| e.rollback(checkpoint));
    }
    refuse(e, ErrorKind::Misuse, |e| e.transaction(|e| e.rollback(current)));
    e.rollback(current).unwrap();
}

#[test]
fn a_transactions_error_names_the_edit_at_fault() {
    let mut function = parse(DIVISION);
    let [entry, join] = blocks(&function);
    let (a, mut line) = (function.params(join)[0], 0);
    let outcome = Editor::new(&mut function).unwrap().transaction(|e| {
        e.insert(At::Start(entry), Op::Print, [a])?;
        line = line!() - 1;
        e.split_block(At::End(join))
    });
    assert_eq!(outcome.unwrap_err().location().unwrap().line(), line);
}

#[test]
fn a_panic_undoes_the_open_transaction() {
    let mut function = parse(DIVISION);
    let ([_, join], before) = (blocks(&function), snapshot(&function));
    let mut editor = Editor::new(&mut function).unwrap();
    let interrupted = |e: &mut Editor| -> Result<(), Error> {
        e.remove_params([e.params(join)[0]])?;
        std::panic::resume_unwind(Box::new(()))
    };
    assert!(catch_unwind(AssertUnwindSafe(|| editor.transaction(interrupted))).is_err());
    assert_eq!(snapshot(&function), before);
}

#[test]
fn a_malformed_function_is_refused() {
    let mut function = parse("function @f() {\nentry.0:\n}");
    let error = Editor::new(&mut function).err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Unterminated);
}

#[test]
fn moving_an_op_with_handlers_names_the_remedy() {
    let mut function = parse(DIVISION);
    let [entry, join] = blocks(&function);
    let divide = function.terminator(entry).unwrap();
    let mut editor = Editor::new(&mut function).unwrap();
    let error = editor.move_to(divide, At::Start(join)).unwrap_err();
    assert!(error.message().contains("`remove_handlers`"), "{error}");
}

#[test]
fn entering_a_copy_without_repair_names_the_remedy() {
    let mut function = parse(
        "function @f() -> int {
         entry.0:
             jump middle.1
         middle.1:
             %0: int = const 1
             jump end.2
         end.2:
             return %0
         }",
    );
    let [entry, middle, _] = blocks(&function);
    let mut editor = Editor::new(&mut function).unwrap();
    let copy = editor.clone_blocks([middle]).unwrap().block(middle);
    let error = editor.set_jump(entry, copy).unwrap_err();
    assert!(error.to_string().contains("`repair_copies`"), "{error}");
}

#[test]
fn an_analysis_refuses_a_handle_from_another_function() {
    let (f, other) = (parse(DIVISION), parse(DIVISION));
    let (own, block) = (f.entry(), other.entry());
    let value = other.params(block)[0];
    let queries: [&dyn Fn(); 7] = [
        &|| _ = f.dominators().dominates(own, block),
        &|| _ = f.post_dominators().parent(block),
        &|| _ = f.loops().innermost(block),
        &|| _ = f.loops().contains(own, block),
        &|| _ = f.liveness().live_out(block),
        &|| _ = f.liveness().is_live_in(value, own),
        &|| _ = f.uses().of(value),
    ];
    for query in queries {
        let panic = catch_unwind(AssertUnwindSafe(query)).unwrap_err();
        let message = panic.downcast::<String>().unwrap();
        assert!(message.contains("belongs to another function"), "{message}");
    }
}
