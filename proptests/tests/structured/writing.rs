//! Where `PhiNodes` adds blocks to a structured function, and where it may not.

use sealant::emit::{Node, PhiNodes};
use sealant::{Error, ErrorKind, basic::Basic, text};

use crate::modules::assert_phi_nodes_are_structured;

fn added_blocks(body: &str) -> Result<usize, Error> {
    let source =
        format!("function @f(%0: bool, %1: int, %2: int) {{\n{}\n}}", body.replace("; ", "\n"));
    let function = text::parse(Basic, &source).unwrap().remove("f").unwrap();
    function.verify_structured().unwrap();
    let phis = PhiNodes::new(&function)?;
    assert_phi_nodes_are_structured(&function);
    Ok(phis.nodes().iter().filter(|it| matches!(it, Node::Edge(_))).count())
}

#[test]
fn edges_share_an_input_where_no_block_may_stand() {
    let fallen_into = "a.0: merge z.3; switch %1, z.3, case 0: b.1, case 1: c.2(%1), case 2: c.2(%1); \
                       b.1:; jump c.2(%2); c.2(%3: int):; jump z.3; z.3:; return";
    assert_eq!(added_blocks(fallen_into).unwrap(), 0);
    let lone_loop = "a.0:; jump l.1(%1); l.1(%3: int): merge z.2, continue l.1; \
                     branch %0, l.1(%2), l.1(%2); z.2:; return";
    assert_eq!(added_blocks(lone_loop).unwrap(), 0);
}

#[test]
fn edges_with_different_values_get_the_blocks_that_the_rules_allow() {
    let to_merge = "a.0: merge z.1; switch %1, z.1(%1), case 0: z.1(%2), case 1: z.1(%2); z.1(%3: int):; return";
    assert_eq!(added_blocks(to_merge).unwrap(), 2);
    let breaks =
        "a.0: merge z.2; switch %1, b.1; b.1:; branch %0, z.2(%1), z.2(%2); z.2(%3: int):; return";
    assert_eq!(added_blocks(breaks).unwrap(), 1);
}

#[test]
fn edges_that_no_block_may_tell_apart_are_an_error() {
    let to_case = "a.0: merge z.2; switch %1, z.2, case 0: c.1(%1), case 1: c.1(%2); c.1(%3: int):; jump z.2; z.2:; return";
    let latch = "a.0:; jump l.1(%1); l.1(%3: int): merge z.2, continue l.1; branch %0, l.1(%1), l.1(%2); z.2:; return";
    for body in [to_case, latch] {
        assert_eq!(added_blocks(body).unwrap_err().kind(), ErrorKind::IllegalEntry);
    }
}

#[test]
fn an_unreachable_continue_target_is_written_and_gives_an_input() {
    let body = "a.0:; jump l.1(%1); l.1(%3: int): merge z.3, continue u.2; jump z.3; u.2:; jump l.1(%2); z.3:; return";
    assert_eq!(added_blocks(body).unwrap(), 0);
}
