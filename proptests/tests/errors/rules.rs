//! Each rule of the whole-function check, as a function with the errors that it must get.

use sealant::ErrorKind::{self, *};
use sealant::basic::Basic;
use sealant::text::{self, Parse};
use sealant_proptests::on_small_stack;

use crate::unions::Unions;

/// Verifies `annotated`, which must come back with the same errors below the same lines.
#[track_caller]
fn check(dialect: impl Parse, kinds: &[ErrorKind], annotated: &str) {
    let report = text::parse(dialect, annotated).unwrap().verify().unwrap_err();
    let printout = report.to_string();
    let is_shown =
        |line: &&str| !line.is_empty() && !line.starts_with(['`']) && !line.starts_with("import");
    let lines =
        |text: &'_ str| text.lines().map(str::trim).filter(is_shown).collect::<Vec<_>>().join("\n");
    assert_eq!(lines(&printout), lines(annotated), "\n{printout}");
    assert_eq!(report.errors().iter().map(|it| it.kind()).collect::<Vec<_>>(), kinds);
}

#[test]
fn an_empty_block_is_unterminated() {
    let source = "
        function @f() {
        entry.0:
        ; ^ error: entry.0 does not end in a terminator
        }";
    check(Basic, &[Unterminated], source);
}

#[test]
fn the_first_of_two_returns_is_early() {
    let source = "
        function @f() {
        entry.0:
            return
            ; ^ error: entry.0 goes on after this terminator
            return
        }";
    check(Basic, &[AfterTerminator], source);
}

#[test]
fn a_foreign_operand_hides_a_mistyped_return() {
    let source = "
        function @f(%flag.0: bool) -> int {
        entry.0:
            print %outer.9
            ; ^ error: %outer.9 is not defined in `f`
            return %flag.0
        }";
    check(Basic, &[ForeignHandle], source);
}

#[test]
fn a_value_from_one_arm_is_not_available_after_the_join() {
    let source = "
        function @f(%c.0: bool) -> int {
        entry.0:
            branch %c.0, then.1, join.2(%x.1)
            ; ^ error: %x.1 is passed from entry.0 to join.2, but a path there avoids its definition in then.1
            ;   on the path entry.0
        then.1:
            %x.1: int = const 1
            jump join.2(%x.1)
        join.2(%2: int):
            return %x.1
            ; ^ error: %x.1 is used in join.2, but a path there avoids its definition in then.1
            ;   on the path entry.0 → join.2
        }";
    check(Basic, &[Dominance, Dominance], source);
}

#[test]
fn a_use_follows_its_definition_unless_no_path_reaches_it() {
    let source = "
        function @f() {
        entry.0:
            %0: int = add %0, %1 #4..9
            ; ^ error: %0 is used in entry.0 before its definition
            ;   for source 4..9
            ;   on the path entry.0
            ; ^ error: %1 is used in entry.0, but a path there avoids its definition in dead.1
            ;   for source 4..9
            ;   on the path entry.0
            return
        dead.1:
            %1: int = add %1, %0
            jump dead.1
        }";
    check(Basic, &[Dominance, Dominance], source);
}

#[test]
fn two_mistyped_arguments_are_two_errors() {
    let source = "
        import @g(int, str)
        function @f(%n.0: int, %s.1: str) {
        entry.0:
            call @g(%s.1, %n.0)
            ; ^ error: %s.1 has type str, but argument 1 of `g` needs int
            ; ^ error: %n.0 has type int, but argument 2 of `g` needs str
            return
        }";
    check(Unions, &[TypeMismatch, TypeMismatch], source);
}

#[test]
fn a_method_counts_its_receiver() {
    let source = r#"
        import @"str.repeat"(str, int) -> str
        function @f(%n.0: int) {
        entry.0:
            %1: str = call @"str.repeat"(%n.0)
            ; ^ error: `str.repeat` takes 2 arguments, but the call passes 1
            return
        }"#;
    check(Unions, &[CountMismatch], source);
}

#[test]
fn a_call_needs_a_callee_and_takes_its_results() {
    let source = "
        function @f(%n.0: int) -> int {
        entry.0:
            call @g()
            ; ^ error: the module neither defines nor imports `g`
            call @f(%n.0)
            ; ^ error: `f` yields 1 result, but this one has 0
            %1: bool = call @f(%n.0)
            ; ^ error: %1 has type bool, but `f` yields int
            return
            ; ^ error: `f` returns 1 value, but this return has 0
        }";
    check(Basic, &[UnknownCallee, CountMismatch, TypeMismatch, CountMismatch], source);
}

#[test]
fn subtypes_and_unions_go_one_way() {
    let source = "
        function @f(%flag.0: bool, %maybe.1: int|none) -> int, bool, int|none {
        entry.0:
            branch %flag.0, next.1(%flag.0), next.1(%maybe.1)
            ; ^ error: %maybe.1 has type int|none, but argument 1 of next.1 needs int
        next.1(%n.2: int):
            return %flag.0, %n.2, %flag.0
            ; ^ error: %n.2 has type int, but result 2 of `f` needs bool
        }";
    check(Unions, &[TypeMismatch, TypeMismatch], source);
}

#[test]
fn the_dialect_checks_literals_and_the_elements_of_aggregates() {
    let source = "
        function @f() {
        entry.0:
            %0: int = literal int True
            %1: bool = literal bool 1
            ; ^ error: `literal bool 1` is invalid: the literal does not fit its type
            %2: none|pair = literal pair (1 'a')
            %3: pair = literal pair (1 None)
            ; ^ error: `literal pair (1 None)` is invalid: the literal does not fit its type
            %4: pair = pair %1, %0
            ; ^ error: `pair` cannot take (%1: bool, %0: int): a pair holds an int and a str
            %5: str = literal str|none None
            ; ^ error: %5 has type str, but `literal str|none None` yields str|none
            throw %5
            ; ^ error: the dialect has no exceptions
        }";
    check(Unions, &[InvalidOp, InvalidOp, InvalidOp, TypeMismatch, InvalidOp], source);
}

#[test]
fn terminators_take_the_types_that_the_dialect_allows() {
    let source = "
        function @f(%x.0: float) {
        entry.0:
            branch %x.0, a.1, a.1
            ; ^ error: a branch cannot test %x.0: float
        a.1:
            switch %x.0, b.2(%x.0)
            ; ^ error: a switch cannot select on %x.0: float
            ; ^ error: b.2 takes 0 arguments, but the edge passes 1
        b.2:
            %1: bool = print -> c.3, catch: c.3
            ; ^ error: %1 has type bool, but an exception has type int
        c.3:
            throw %x.0
            ; ^ error: %x.0 has type float, but a throw needs int
        }";
    check(Basic, &[TypeMismatch, TypeMismatch, CountMismatch, TypeMismatch, TypeMismatch], source);
}

#[test]
fn the_results_of_a_throwing_op_exist_only_on_their_edges() {
    let source = "
        function @f(%n.0: int) -> int {
        entry.0:
            %q.1: int, %e.2: int = div %n.0, %n.0 -> next.1(%e.2), catch: next.1(%q.1)
            ; ^ error: %e.2 exists only as an argument of the handler edges out of entry.0
            ; ^ error: %q.1 exists only as an argument of the normal edge out of entry.0
        next.1(%3: int):
            return %q.1
            ; ^ error: %q.1 exists only as an argument of the normal edge out of entry.0
            ;   it could be used in next.1 if no other edge entered that
        }";
    check(Basic, &[Dominance; 3], source);
}

#[test]
fn instructions_have_their_shapes() {
    let source = "
        function @f(%n.0: int) {
        entry.0:
            assert %n.0, %n.0 is int
            ; ^ error: an assertion has 1 operand, but this one has 2
            ; ^ error: an assertion has 1 result, but this one has 0
            jump a.1, b.2
            ; ^ error: a jump has 1 edge, but this one has 2
        a.1:
            switch %n.0, case 0: a.1, a.1
            ; ^ error: edge 1 of a switch takes no label
            ; ^ error: edge 2 of a switch needs a `case` label
        b.2:
            call @f(%n.0) -> a.1, a.1
            ; ^ error: a call with handlers has at least 1 result, but this one has 0
            ; ^ error: edge 2 of a call with handlers needs a `catch` label
        }";
    check(Basic, &[Malformed; 7], source);
}

#[test]
fn blocks_values_and_cases_are_defined_once() {
    let source = "
        function @f(%n.0: int) {
        entry.0:
            %n.0: int = const 1
            ; ^ error: %n.0 is defined twice
            switch %n.0, a.1, case 1: a.1, case 1: a.1
            ; ^ error: the switch has two cases for 1
        a.1:
            return
        a.1:
        ; ^ error: a.1 is defined twice
            return
        }";
    check(Basic, &[DuplicateDefinition; 3], source);
}

#[test]
fn targets_are_blocks_of_the_function_but_not_its_entry() {
    let source = "
        function @f(%c.0: bool) {
        entry.0: merge gone.1
        ; ^ error: gone.1 is not a block of `f`
            branch %c.0, entry.0, gone.1
            ; ^ error: no edge may enter entry.0, since it is the entry
            ; ^ error: gone.1 is not a block of `f`
        }";
    check(Basic, &[ForeignHandle, SealedTarget, ForeignHandle], source);
}

#[test]
fn errors_name_their_function_block_and_instruction() {
    let source = "function @empty() {\ne.0:\n}\nfunction @sound() {\ne.0:\nreturn\n}\nfunction @early() {\ne.0:\nreturn\nreturn\n}";
    let module = text::parse(Basic, source).unwrap();
    let report = module.verify().unwrap_err();
    let names: Vec<&str> = report.by_function().map(|(name, _)| name).collect();
    assert_eq!(names, ["empty", "early"]);
    for (name, errors) in report.by_function() {
        let function = module.function(name).unwrap();
        let places: Vec<_> = errors.iter().map(|it| (it.block(), it.inst())).collect();
        assert_eq!(places, [(Some(function.entry()), function.insts(function.entry()).next())]);
    }
}

#[test]
fn a_long_chain_reports_every_error_on_a_small_stack() {
    const BLOCKS: usize = 50_000;
    let chain: String =
        (0..BLOCKS).map(|it| format!("b.{it}:\nprint %0\njump b.{}\n", it + 1)).collect();
    let source = format!("function @f() {{\n{chain}b.{BLOCKS}:\n%0: int = const 1\nreturn\n}}");
    let verify = move || text::parse(Basic, &source).unwrap().verify().unwrap_err();
    assert_eq!(on_small_stack(verify).errors().len(), BLOCKS);
}

#[test]
fn a_fault_that_two_operands_share_is_reported_once() {
    let source = "function @f() {\nentry.0:\n%0: int = add %9, %9\nreturn\n}";
    let module = sealant::text::parse(sealant::basic::Basic, source).unwrap();
    assert_eq!(module.verify().unwrap_err().errors().len(), 1);
}
