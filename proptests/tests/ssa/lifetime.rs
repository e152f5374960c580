//! One `Ssa` from start to restart: its queries, its size limit and its reports.

use sealant::ssa::{Convert, Error, ErrorKind, Ssa};
use sealant_proptests::Exit::Return;

use crate::conversion::ir;
use crate::host::{Def, Id, Ir};

type Outcome = Result<(), Error<Id, Id>>;

const ENTRY: Id = Id(0);
const X: Id = Id(0);

fn empty_blocks(count: usize) -> Ir {
    ir(&vec![(&[][..], Return(0)); count])
}

#[test]
fn a_block_is_dead_once_it_and_all_that_leads_to_it_are_sealed() -> Outcome {
    let (ir, mut ssa) = (&mut empty_blocks(5), Ssa::new(ENTRY));
    let [live, orphan, child, grandchild, unknown] = [1, 2, 3, 4, 5].map(Id);
    ssa.add_edge(ir, ENTRY, live)?;
    ssa.seal(ir, live)?;
    ssa.add_edge(ir, orphan, child)?;
    assert!(!ssa.is_dead(orphan));
    ssa.seal(ir, orphan)?;
    assert!(ssa.is_dead(orphan) && !ssa.is_dead(child));
    ssa.seal(ir, child)?;
    ssa.add_edge(ir, child, grandchild)?;
    ssa.seal(ir, grandchild)?;
    assert!(ssa.is_dead(child) && ssa.is_dead(grandchild));
    assert_eq!([ENTRY, live, unknown].map(|it| ssa.is_dead(it)), [false; 3]);
    Ok(())
}

#[test]
fn a_restart_forgets_the_ids_of_the_last_function() -> Outcome {
    let mut ssa = Ssa::new(ENTRY);
    for param_count in [0, 0, 2] {
        let ir = &mut empty_blocks(2);
        (0..param_count).for_each(|_| _ = ir.defs.push(Def::Param));
        ssa.restart(ENTRY);
        let values = [ssa.read(ir, ENTRY, X)?, ssa.read(ir, Id(1), X)?];
        assert_eq!(values, [Id(param_count), Id(param_count + 1)]);
    }
    Ok(())
}

#[test]
fn an_id_must_be_below_the_size_limit() {
    let mut ssa = Ssa::new(ENTRY);
    ssa.set_size_limit(100);
    let error = ssa.write(ENTRY, X, Id(100)).unwrap_err();
    assert!(matches!(error.kind, ErrorKind::Limit(100)));
    ssa.write(ENTRY, X, Id(99)).unwrap();
}

#[test]
fn writes_reads_edges_blocks_and_values_each_count_towards_the_limit() {
    const LIMIT: u32 = 2000;
    type Call = fn(&mut Ssa<Id, Id, Id>, &mut Ir, u32) -> Outcome;
    // Each call, with how much it adds.
    let calls: [(Call, u32); 6] = [
        (|ssa, _, _| ssa.write(ENTRY, X, Id(0)), 1),
        (|ssa, ir, _| ssa.read(ir, ENTRY, X).map(drop), 1),
        (|ssa, ir, _| ssa.add_edge(ir, ENTRY, Id(1)), 1),
        (|ssa, ir, at| ssa.add_edge(ir, ENTRY, Id(at + 1)), 2),
        (|ssa, _, at| ssa.write(ENTRY, X, Id(at)), 2),
        (|ssa, _, at| ssa.write(ENTRY, Id(at), Id(0)), 2),
    ];
    for (position, (call, growth)) in calls.into_iter().enumerate() {
        let (ir, mut ssa) = (&mut empty_blocks(1), Ssa::new(ENTRY));
        ssa.set_size_limit(LIMIT as usize);
        let refusal = (0..2 * LIMIT).find_map(|at| Some((at, call(&mut ssa, ir, at).err()?)));
        let (accepted, error) = refusal.expect("the limit is reached");
        assert!(matches!(error.kind, ErrorKind::Limit(_)));
        // The size is added up only now and then.
        let off_by = accepted.abs_diff(LIMIT / growth);
        assert!(off_by < 300, "call {position} was accepted {accepted} times");
    }
}

#[test]
fn an_error_lists_each_undefined_read_with_its_line() -> Outcome {
    let (ir, mut ssa) = (&mut empty_blocks(1), Ssa::new(ENTRY));
    let line = line!();
    ssa.read(ir, ENTRY, Id(3))?;
    ssa.read(ir, ENTRY, Id(1))?;
    let describe = |variable: u32, line: u32| {
        let read = format!("variable {variable} may be read in block 0 before it is written");
        format!("{read}\n  read at {}:{line}", file!())
    };
    let expected = format!("{}\nand {}", describe(3, line + 1), describe(1, line + 2));
    let error = ssa.finish(ir).unwrap_err();
    assert_eq!(error.to_string(), expected);
    assert_eq!(format!("{error:?}"), expected);
    Ok(())
}

#[test]
fn a_variable_may_be_allowed_unwritten_after_its_read() -> Outcome {
    let (ir, mut ssa) = (&mut empty_blocks(1), Ssa::new(ENTRY));
    let unwritten = ssa.read(ir, ENTRY, X)?;
    ssa.allow_unwritten(X)?;
    ssa.write(ENTRY, X, unwritten)?;
    ssa.finish(ir)
}

#[test]
fn a_used_phi_resolves_to_its_replacement_after_the_end() -> Outcome {
    let (ir, mut ssa) = (&mut empty_blocks(2), Ssa::new(ENTRY));
    let (param, next) = (ir.defs.push(Def::Param), Id(1));
    ssa.write(ENTRY, X, param)?;
    ssa.add_edge(ir, ENTRY, next)?;
    let phi = ssa.read(ir, next, X)?;
    ir.rename((1, 0), &[phi], &mut Vec::new());
    assert_ne!(ssa.resolve(phi), param);
    ssa.finish(ir)?;
    assert_eq!([phi, param].map(|it| ssa.resolve(it)), [param; 2]);
    Ok(())
}

#[test]
fn earlier_functions_do_not_count_towards_the_limit() -> Outcome {
    let mut ssa = Ssa::new(ENTRY);
    ssa.set_size_limit(50);
    for _ in 0..100 {
        ssa.restart(ENTRY);
        ssa.write(ENTRY, X, Id(0))?;
    }
    Ok(())
}
