//! Deep functions on a small stack.

use sealant::basic::{Basic, Op, Type};
use sealant::edit::At;
use sealant::{Builder, passes};
use sealant_proptests::on_stack_of;

use crate::Editor;

const DEPTH: usize = 30_000;

/// Each loop's header defines a value that its latch uses, so all of them are live in the middle.
fn edit_nested_loops() {
    let mut b = Builder::new(Basic, "nest");
    let (x, flag) = (b.param("x", Type::Int), b.param("flag", Type::Bool));
    let mut nest = Vec::new();
    for _ in 0..DEPTH {
        let header = b.block("");
        b.jump(header);
        b.switch_to(header);
        nest.push((header, b.op(Op::Add, [x, x])));
    }
    for &(header, value) in nest.iter().rev() {
        let next = b.block("");
        b.emit(Op::Print, [value]);
        b.branch(flag, header, next);
        b.switch_to(next);
    }
    b.ret([]);
    let mut function = b.finish().unwrap();

    let (entry, (outermost, _), (innermost, _)) = (function.entry(), nest[0], nest[DEPTH - 1]);
    assert_eq!(function.loops().depth(innermost), DEPTH);
    assert_eq!(function.liveness().live_in(innermost).count(), DEPTH + 1);
    assert!(function.post_dominators().post_dominates(innermost, entry));

    let mut editor = Editor::new(&mut function).unwrap();
    assert!(editor.set_branch(entry, flag, outermost, innermost).is_err());
    let other = editor.insert_op(At::End(innermost), Op::Int(1), []).unwrap();
    editor.repair(x, [(innermost, other)]).unwrap();
    assert_eq!(editor.phi_count(), DEPTH);
    editor.set_return(entry, []).unwrap();
    assert_eq!(passes::remove_unreachable_blocks(&mut editor).unwrap(), 2 * DEPTH);
}

#[test]
fn nothing_recurses() {
    on_stack_of(256 << 10, edit_nested_loops);
}
