//! Small graphs over one variable `x` and a condition `c`, converted in one call.

use sealant::ssa::{Error, ErrorKind, Ssa};
use sealant_proptests::Exit::{self, Branch, Jump, Return};
use sealant_proptests::Statement::{self, Mix, Print, Set};
use sealant_proptests::{BasicBlock, Program};

use crate::host::{Def, Id, Ir};

const X: usize = 0;
const C: usize = 1;

pub(crate) fn ir(blocks: &[(&[Statement], Exit)]) -> Ir {
    let blocks = blocks.iter().map(|(statements, exit)| BasicBlock {
        statements: statements.to_vec(),
        exit: exit.clone(),
    });
    Ir::new(&Program { variable_count: 2, blocks: blocks.collect() })
}

/// Converts with `c` as a parameter.
fn convert(ir: &mut Ir) -> Result<(), Error<Id, Id>> {
    let mut ssa = Ssa::new(Id(0));
    ssa.write(Id(0), Id(C as u32), ir.defs.push(Def::Param))?;
    ssa.convert(ir)
}

fn converted(blocks: &[(&[Statement], Exit)]) -> Ir {
    let mut ir = ir(blocks);
    convert(&mut ir).unwrap();
    ir
}

#[test]
fn an_instruction_reads_before_it_writes() {
    let ir = converted(&[(&[Set(X, 1), Mix(X, X, X)], Return(X))]);
    assert_eq!(ir.operand((0, 1)), Def::Write(Id(0), (0, 0)));
    assert_eq!(ir.operand((0, 2)), Def::Write(Id(0), (0, 1)));
}

#[test]
fn a_write_in_one_arm_needs_one_phi() {
    let ir =
        converted(&[(&[Set(X, 1)], Branch(C, [1, 2])), (&[Set(X, 2)], Jump(2)), (&[], Return(X))]);
    assert_eq!((ir.phi_count(), ir.operand((2, 0))), (1, Def::Phi(Id(0))));
}

#[test]
fn a_loop_that_only_reads_needs_no_phi() {
    let ir = converted(&[
        (&[Set(X, 1)], Jump(1)),
        (&[], Branch(C, [2, 3])),
        (&[Print(X)], Jump(1)),
        (&[], Return(C)),
    ]);
    assert_eq!((ir.phi_count(), ir.operand((2, 0))), (0, Def::Write(Id(0), (0, 0))));
    assert_eq!(ir.operand((3, 0)), Def::Param);
}

#[test]
fn both_edges_of_a_branch_count_toward_the_seal() {
    let ir = converted(&[(&[Set(X, 1)], Branch(C, [1, 1])), (&[], Return(X))]);
    assert_eq!((ir.phi_count(), ir.operand((1, 0))), (0, Def::Write(Id(0), (0, 0))));
}

#[test]
fn a_read_that_one_arm_leaves_unwritten_is_an_error() {
    let mut ir = ir(&[(&[], Branch(C, [1, 2])), (&[Set(X, 1)], Jump(2)), (&[], Return(X))]);
    let error = convert(&mut ir).unwrap_err();
    assert_eq!(error.location.file(), file!());
    let ErrorKind::UndefinedReads(reads) = error.kind else { panic!("{error}") };
    let reads: Vec<_> = reads.iter().map(|it| (it.variable, it.path())).collect();
    assert_eq!(reads, [(Id(0), vec![Id(0), Id(2)])]);
}

#[test]
fn an_edge_into_the_entry_is_refused_before_any_change() {
    let mut ir = ir(&[(&[Set(X, 1)], Jump(1)), (&[Print(X)], Jump(0))]);
    let error = convert(&mut ir).unwrap_err();
    assert!(matches!(error.kind, ErrorKind::SealedTarget(Id(0))), "{error}");
    assert_eq!(Vec::from_iter(ir.defs.values()), [&Def::Param]);
}

#[test]
fn a_wrong_list_of_blocks_is_refused_before_any_change() {
    for (order, message) in [
        (&[0][..], "`blocks` does not list block 1"),
        (&[1], "`blocks` does not list block 0"),
        (&[0, 1, 1], "`blocks` lists block 1 twice"),
        (&[0, 1, 1 << 31], "id 2147483648 is not below the limit"),
    ] {
        let mut ir = ir(&[(&[Set(X, 1)], Jump(1)), (&[], Return(X))]);
        ir.order = order.into();
        let error = convert(&mut ir).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
        assert_eq!(Vec::from_iter(ir.defs.values()), [&Def::Param]);
    }
}
