//! Calls that `Ssa` refuses, in every build.

use sealant::ssa::{Error, Ssa};
use sealant_proptests::Exit::{Jump, Return};

use crate::conversion::ir;
use crate::host::{Def, Id};

#[track_caller]
fn refused<T>(result: Result<T, Error<Id, Id>>, message: &str) {
    let place = std::panic::Location::caller();
    let expected = format!("{message}\n  at {}:{}", place.file(), place.line());
    assert_eq!(result.err().map(|error| error.to_string()), Some(expected));
}

#[test]
#[rustfmt::skip]
fn each_misuse_is_refused_and_changes_nothing() -> Result<(), Error<Id, Id>> {
    let ir = &mut ir(&[(&[], Jump(1)), (&[], Return(0))]);
    let ([entry, next], x) = ([Id(0), Id(1)], Id(0));
    let [first, second] = [(); 2].map(|()| ir.defs.push(Def::Param));
    let mut ssa = Ssa::new(entry);
    ssa.write(entry, x, first)?;
    ssa.add_edge(ir, entry, next)?;

    refused(ssa.write(entry, x, second), "variable 0 is written in block 0, which has branched");
    refused(ssa.add_edge(ir, next, entry), "an edge enters block 0, which is sealed");
    refused(ssa.seal_after(ir, next, 0), "block 1 has more edges already than it is to expect");
    ssa.seal_after(ir, next, 1)?;
    refused(ssa.add_edge(ir, next, next), "an edge enters block 1, which is sealed");
    refused(ssa.seal(ir, next), "block 1 is sealed already");
    refused(ssa.read(ir, Id(1 << 31), x), "id 2147483648 is not below the limit of 1073741822");

    assert_eq!(ssa.read(ir, next, x)?, first);
    ssa.finish(ir)?;
    refused(ssa.read(ir, next, x), "the function is finished; call `restart` first");
    Ok(())
}
