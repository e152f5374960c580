//! What the passes keep.

use sealant::{Builder, Dialect, passes};
use sealant_proptests::Steps;

use crate::{Editor, assert_prints, parse};

#[test]
fn a_phi_stays_if_a_terminators_result_has_no_other_way_in() {
    let mut function = parse(
        "function @f(%x.0: int) -> int {
        entry.0:
            %q.1: int, %e.2: int = div %x.0, %x.0 -> next.1(%q.1, %x.0)
        next.1(%a.3: int, %b.4: int):
            %r.5: int, %e.6: int = div %a.3, %b.4 -> loop.2(%r.5), catch: handler.3(%e.6)
        loop.2(%c.7: int):
            jump loop.2(%c.7)
        handler.3(%caught.8: int):
            return %caught.8
        }",
    );
    passes::remove_redundant_phis(&mut Editor::new(&mut function).unwrap()).unwrap();
    let expected = "
function @f(%x.0: int) -> int {
entry.0:
    %q.1: int, %e.2: int = div %x.0, %x.0 -> next.1

next.1:
    %r.5: int, %e.6: int = div %q.1, %x.0 -> loop.2(%r.5), catch: handler.3(%e.6)

loop.2(%c.7: int):
    jump loop.2(%c.7)

handler.3(%caught.8: int):
    return %caught.8
}";
    assert_prints(&function, expected);
}

#[test]
fn a_phi_stays_if_its_uses_need_its_type() {
    for (returned, removed) in [(1, 1), (2, 0)] {
        let mut b = Builder::new(Steps::default(), "f");
        let (x, next) = (b.param("x", 0), b.block("next"));
        let phi = b.block_param(next, "phi", 1);
        b.returns([returned]);
        b.jump(next.with(&[x]));
        b.switch_to(next);
        b.ret([phi]);
        let mut function = b.finish().unwrap();
        let mut editor = sealant::edit::Editor::new(&mut function).unwrap();
        assert_eq!(passes::remove_redundant_phis(&mut editor).unwrap(), removed);
        function.verify().unwrap();
    }
}

#[test]
fn effects_guards_and_ops_that_may_throw_stay() {
    let mut function = parse(
        "function @f(%x.0: int) {
        entry.0:
            %1: int = add %x.0, %x.0
            %2: int = div %x.0, %1
            %3: int = guard %x.0 is int, exit 0
            %4: int = assert %3 is int
            %5: int = mul %4, %2
            return
        }",
    );
    passes::remove_dead_instructions(&mut Editor::new(&mut function).unwrap()).unwrap();
    let expected = "
function @f(%x.0: int) {
entry.0:
    %1: int = add %x.0, %x.0
    %2: int = div %x.0, %1
    %3: int = guard %x.0 is int, exit 0
    return
}";
    assert_prints(&function, expected);
}

#[test]
fn unreachable_blocks_that_are_declared_are_emptied() {
    let mut function = parse(
        "function @f(%x.0: int) {
        entry.0:
            jump head.1(%x.0)
        head.1(%i.1: int): merge exit.5, continue latch.4
            jump body.2
        body.2:
            return
        dead.3:
            jump latch.4(%i.1)
        latch.4(%j.2: int):
            %3: bool = lt %j.2, %x.0
            branch %3, head.1(%j.2), exit.5
        exit.5:
            print %j.2
            return
        }",
    );
    passes::remove_unreachable_blocks(&mut Editor::new(&mut function).unwrap()).unwrap();
    let expected = "
function @f(%x.0: int) {
    %4: int = undefined
entry.0:
    jump head.1(%x.0)

head.1(%i.1: int): merge exit.5, continue latch.4
    jump body.2

body.2:
    return

latch.4:
    jump head.1(%4)

exit.5:
    unreachable
}";
    assert_prints(&function, expected);
    function.verify_structured().unwrap();
}

#[test]
fn a_removable_op_goes_only_when_unused() {
    #[derive(Clone)]
    struct Memory;
    impl Dialect for Memory {
        type Op = &'static str;
        type Type = ();
        fn check(&self, _: &&str, _: &[()], results: &mut Vec<()>) -> Result<(), String> {
            results.push(());
            Ok(())
        }
        fn is_pure(&self, op: &&str) -> bool {
            *op == "offset"
        }
        fn is_removable(&self, op: &&str) -> bool {
            ["allocate", "load"].contains(op)
        }
    }
    let mut b = Builder::new(Memory, "f");
    let [used, unused] = [(); 2].map(|()| b.op("allocate", []));
    let field = b.op("offset", [unused]);
    b.op("load", [field]);
    b.op("store", [used]);
    b.ret([]);
    let mut function = b.finish().unwrap();
    let mut editor = sealant::edit::Editor::new(&mut function).unwrap();
    assert_eq!(passes::remove_dead_instructions(&mut editor).unwrap(), 3);
    assert!(editor.contains(used) && !editor.contains(unused));
}
