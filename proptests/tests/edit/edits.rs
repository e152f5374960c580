//! What single edits make of small functions.

use sealant::basic::{Op, Type};
use sealant::edit::At;
use sealant::{Label, Merge, Signature, Use};

use crate::{Editor, assert_prints, blocks, defined_in, first_inst, parse};

pub const DIVISION: &str = "
function @f(%x.0: int) -> int {
entry.0:
    %q.1: int, %e.2: int = div %x.0, %x.0 -> join.1(%q.1, %x.0), catch: join.1(%e.2, %e.2)

join.1(%a.3: int, %b.4: int):
    return %a.3
}";

pub const LOOP: &str = "
function @f(%flag.0: bool) {
entry.0: merge head.2
    branch %flag.0, then.1, head.2

then.1:
    jump head.2

head.2: merge exit.3, continue head.2
    print %flag.0
    branch %flag.0, head.2, exit.3

exit.3:
    return
}";

#[test]
fn a_split_edge_receives_its_terminators_exception() {
    let mut function = parse(DIVISION);
    let mut editor = Editor::new(&mut function).unwrap();
    for edge in editor.outgoing(editor.entry()).to_vec() {
        editor.split_edge(edge).unwrap();
    }
    let expected = "
function @f(%x.0: int) -> int {
entry.0:
    %q.1: int, %e.2: int = div %x.0, %x.0 -> block.2, catch: block.3(%e.2)

block.2:
    jump join.1(%q.1, %x.0)

block.3(%e.5: int):
    jump join.1(%e.5, %e.5)

join.1(%a.3: int, %b.4: int):
    return %a.3
}";
    assert_prints(&function, expected);
}

#[test]
fn an_op_without_its_handlers_can_merge_with_what_follows() {
    let mut function = parse(DIVISION);
    let [entry, _] = blocks(&function);
    let mut editor = Editor::new(&mut function).unwrap();
    editor.remove_handlers(first_inst(&editor, entry)).unwrap();
    editor.merge_blocks(editor.outgoing(entry)[0]).unwrap();
    let expected = "
function @f(%x.0: int) -> int {
entry.0:
    %q.5: int = div %x.0, %x.0
    return %q.5
}";
    assert_prints(&function, expected);
}

#[test]
fn calls_guards_and_assertions_are_inserted_and_retyped() {
    let mut function = parse("function @f(%x.0: int) {\nentry.0:\nreturn\n}");
    let [entry] = blocks(&function);
    let x = function.params(entry)[0];
    let mut editor = Editor::new(&mut function).unwrap();
    let callee = Signature::new("g", [Type::Int], [Type::Bool]);
    let call = editor.insert_call(At::End(entry), &callee, [x]).unwrap();
    let guard = editor.insert_guard(At::After(call), x, Type::Int, 7, [x]).unwrap();
    editor.insert_assert(At::Start(entry), x, Type::Int).unwrap();
    let test = editor.insts(entry).nth(2).unwrap();
    editor.set_stated_type(test, Type::Float).unwrap();
    editor.set_type(guard, Type::Float).unwrap();
    let expected = "
function @f(%x.0: int) {
entry.0:
    %3: int = assert %x.0 is int
    %1: bool = call @g(%x.0)
    %2: float = guard %x.0 is float, exit 7(%x.0)
    return
}";
    assert_prints(&function, expected);
}

#[test]
fn the_types_around_a_loop_change_only_together() {
    let mut function = parse(
        "function @f() {
        entry.0:
            %0: int = const 1
            jump head.1(%0)
        head.1(%1: int):
            %2: int = add %1, %1
            jump head.1(%2)
        }",
    );
    let [entry, head] = blocks(&function);
    let (one, values) = (first_inst(&function, entry), defined_in(&function, head));
    let mut editor = Editor::new(&mut function).unwrap();
    assert!(editor.replace(one, Op::Float(1.0), []).is_err());
    assert!(values.iter().all(|&it| editor.set_type(it, Type::Float).is_err()));
    let retype = |editor: &mut Editor| {
        editor.replace(one, Op::Float(1.0), [])?;
        values.iter().try_for_each(|&it| editor.set_type(it, Type::Float))
    };
    editor.transaction(retype).unwrap();
    editor.verify().unwrap();
}

#[test]
fn split_headers_stay_structured() {
    let mut function = parse(LOOP);
    let [entry, _, head, exit] = blocks(&function);
    let mut editor = Editor::new(&mut function).unwrap();
    let [fork, latch] = [entry, head].map(|it| editor.split_block(At::End(it)).unwrap());
    editor.verify_structured().unwrap();
    let (block, continue_target) = (exit, Some(latch));
    assert_eq!(editor.merge(head), Some(Merge { block, continue_target }));
    assert_eq!((editor.merge(entry), editor.merge(fork).unwrap().block), (None, head));

    editor.merge_blocks(editor.outgoing(entry)[0]).unwrap();
    assert_eq!(editor.merge(entry).unwrap().block, head);
    editor.delete_edge(editor.outgoing(entry)[1]).unwrap();
    assert_eq!(editor.merge(entry), None);
    editor.verify_structured().unwrap();
}

#[test]
fn a_cloned_header_declares_only_cloned_blocks() {
    let mut function = parse(LOOP);
    let [entry, _, head, exit] = blocks(&function);
    let mut editor = Editor::new(&mut function).unwrap();
    let copies = editor.clone_blocks([head, exit]).unwrap();
    let (block, continue_target) = (copies.block(exit), Some(copies.block(head)));
    assert_eq!(editor.merge(copies.block(head)), Some(Merge { block, continue_target }));
    let copy = editor.clone_blocks([entry]).unwrap().block(entry);
    assert_eq!(editor.merge(copy), None);
}

#[test]
fn a_structured_switch_keeps_the_order_of_its_cases() {
    for (declaration, expected) in [("", [3, 2]), ("merge exit.1", [2, 3])] {
        let mut function = parse(&format!(
            "function @f(%x.0: int) {{
            entry.0: {declaration}
                switch %x.0, exit.1, case 1: exit.1, case 2: exit.1, case 3: exit.1
            exit.1:
                return
            }}"
        ));
        let mut editor = Editor::new(&mut function).unwrap();
        editor.delete_edge(editor.outgoing(editor.entry())[1]).unwrap();
        let cases = editor.outgoing(editor.entry())[1..].iter().map(|&it| editor.label(it));
        assert!(cases.eq(expected.map(Label::Case)));
    }
}

#[test]
fn order_within_a_block_survives_crowded_insertions() {
    let mut function =
        parse("function @f(%x.0: int) {\nentry.0:\nprint %x.0\nprint %x.0\nreturn\n}");
    let [entry] = blocks(&function);
    let (first, x) = (first_inst(&function, entry), function.params(entry)[0]);
    let mut editor = Editor::new(&mut function).unwrap();
    let mut at = At::After(first);
    for count in 0..300 {
        let inst = editor.insert(at, Op::Add, [x, x]).unwrap();
        at = if count % 7 < 5 { At::Before(inst) } else { At::After(inst) };
    }
    let adds = Vec::from_iter(editor.insts(entry).filter(|&it| editor.results(it).len() == 1));
    for pair in adds.windows(2) {
        let [earlier, later] = [0, 1].map(|at| editor.results(pair[at]).next().unwrap());
        editor.set_use(Use::Operand(pair[1], 0), earlier).unwrap();
        assert!(editor.set_use(Use::Operand(pair[0], 1), later).is_err());
    }
}

#[test]
fn a_query_can_be_an_argument_of_an_edit() -> Result<(), sealant::Error> {
    let mut function = parse(
        "function @f(%x.0: int) {
         entry.0:
             print %x.0
             jump end.1
         end.1:
             return
         }",
    );
    let [entry, end] = blocks(&function);
    let x = function.params(entry)[0];
    let mut e = Editor::new(&mut function)?;
    e.set_use(e.uses_of(x).next().unwrap(), x)?;
    e.delete(e.insts(entry).next().unwrap())?;
    e.split_edge(e.incoming(end).next().unwrap())?;
    e.set_jump(e.blocks().next().unwrap(), end)?;
    e.set_unreachable(e.successors(entry).next().unwrap())?;
    e.delete_blocks([e.predecessors(end).find(|&it| it != entry).unwrap()])?;
    let expected = "
function @f(%x.0: int) {
entry.0:
    jump end.1

end.1:
    unreachable
}";
    assert_prints(&function, expected);
    Ok(())
}
