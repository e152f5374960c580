//! Native code does what the interpreter does. Compiling it runs Cranelift's verifier.

use sealant_bril_testing as testing;

use crate::RUN;

#[test]
#[ignore = "needs the Bril benchmarks in BRIL_DIR"]
fn benchmarks_print_their_output() {
    for program in testing::benchmarks() {
        RUN.check_output(&program);
    }
}

#[test]
fn the_type_any_is_refused() {
    let cause = "the type any, which native code does not support";
    let in_variable = format!(":1:9: `x` has several types or {cause}");
    RUN.fails("@main { x: any = const 1; }", &[], &in_variable);
    let two_types = "@main { x: int = const 1; x: bool = const true; }";
    RUN.fails(two_types, &[], &in_variable);
    let in_signature = format!(": `@f` takes or returns {cause}");
    RUN.fails("@f(x: any) {} @main {}", &[], &in_signature);
}

#[test]
fn a_name_that_nothing_sets_fails_only_if_it_is_read() {
    let program = "@main(c: bool) { br c .read .end; .read:\nbr never .read .end; .end: print c; }";
    RUN.prints(program, &["false"], "false\n");
    RUN.fails(program, &["true"], ":2:1: `never` is read before it is set");
}
