//! The classic traps of leaving SSA, and the code that common shapes should give.

use std::panic::{AssertUnwindSafe, catch_unwind};

use sealant::emit::{Place, Slots, Step, Structure};
use sealant::{Function, Value};
use sealant_proptests::emit::mixer::Mixer;

use crate::behaviour::{check_runs, is_pure, parse};

fn function(blocks: &str) -> Function<Mixer> {
    let header = "function @f(%p.0: Word, %q.1: Word) -> Word {";
    parse(&format!("{header}\n{}\n}}", blocks.replace(';', "\n")))
}

/// Runs the function, and gives the number of its copies and of its slots.
fn cost(slots: &Slots<Mixer>) -> (usize, usize) {
    check_runs(slots, 20, 40);
    let edges = slots.blocks().flat_map(|it| slots.function().outgoing(it));
    let copies = edges.map(|&edge| slots.copies(edge).len()).sum();
    (copies, slots.types().len())
}

fn copies(blocks: &str) -> usize {
    cost(&Slots::new(&function(blocks)).unwrap()).0
}

/// Runs the function, and names its steps. Code goes by its block's name.
fn outline(blocks: &str) -> String {
    let function = function(blocks);
    let slots = Slots::new(&function).unwrap();
    check_runs(&slots, 20, 40);
    let name = |step: &Step<_>| match step {
        Step::Code(block) => function.block_name(*block).unwrap().to_string(),
        _ => format!("{step:?}").split(['(', ' ']).next().unwrap().into(),
    };
    let names: Vec<_> = Structure::new(&slots).steps().iter().map(name).collect();
    names.join(" ")
}

fn result(function: &Function<Mixer>, position: usize) -> Value {
    let inst = function.insts(function.entry()).nth(position).unwrap();
    function.results(inst).next().unwrap()
}

#[test]
fn a_counter_needs_no_copy() {
    let blocks = "a.0:; jump b.1(%p.0)
        b.1(%2: Word):; %3: Word = Log %2; branch %3, b.1(%3), c.2
        c.2:; return %3";
    assert_eq!(copies(blocks), 0);
}

#[test]
fn a_phi_read_after_its_loop_is_not_lost() {
    let blocks = "a.0:; jump b.1(%p.0)
        b.1(%2: Word):; %3: Word = Log %2; branch %3, b.1(%3), c.2
        c.2:; return %2";
    assert_eq!(copies(blocks), 1);
}

#[test]
fn a_swap_takes_three_copies() {
    let blocks = "a.0:; jump b.1(%p.0, %q.1)
        b.1(%2: Word, %3: Word):; %4: Word = Log %2; branch %4, b.1(%3, %2), c.2
        c.2:; return %3";
    assert_eq!(copies(blocks), 3);
}

#[test]
fn sharing_a_slot_does_not_turn_a_shift_into_a_swap() {
    let blocks = "a.0:; jump b.1(%p.0, %q.1)
        b.1(%2: Word, %3: Word):; %4: Word = Log %2, %3; branch %4, b.1(%3, %4), c.2
        c.2:; return %3";
    assert_eq!(copies(blocks), 2);
}

#[test]
fn two_edges_to_one_block_have_their_own_copies() {
    let blocks = "a.0:; branch %p.0, b.1(%p.0), b.1(%q.1); b.1(%2: Word):; return %2";
    assert_eq!(copies(blocks), 1);
}

#[test]
fn a_value_passed_on_one_arm_shares_a_slot_with_its_update_on_the_other() {
    let blocks = "a.0:; branch %q.1, b.1, c.2(%p.0)
        b.1:; %2: Word = Log %p.0; jump c.2(%2)
        c.2(%3: Word):; return %3";
    assert_eq!(copies(blocks), 0);
}

#[test]
fn undefined_inputs_and_unread_phis_need_no_copy() {
    let blocks = "%2: Word = undefined
        a.0:; branch %p.0, b.1(%2, %p.0), b.1(%q.1, %q.1)
        b.1(%3: Word, %4: Word):; branch %p.0, b.1(%3, %4), c.2
        c.2:; return %3";
    assert_eq!(copies(blocks), 0);
}

#[test]
fn a_handler_sees_the_value_from_before_the_call() {
    let blocks = "a.0:; %2: Word, %3: Word = Risky %p.0 -> b.1(%2), catch: b.1(%p.0)
        b.1(%4: Word):; return %4";
    assert_eq!(copies(blocks), 1);
}

#[test]
fn values_that_are_never_live_together_share_a_slot() {
    let function = function("a.0:; %2: Word = Log %q.1; %3: Word = Log %2; return %3");
    assert_eq!(cost(&Slots::new(&function).unwrap()), (0, 2));
}

#[test]
fn the_operand_of_an_inline_value_keeps_its_slot() {
    let blocks =
        "a.0:; %2: Word = Mix %p.0, %q.1; %3: Word = Log; %4: Word = Log %2, %3; return %4";
    let function = function(blocks);
    let slots = Slots::with_inline(&function, |value| is_pure(&function, value)).unwrap();
    assert!(matches!(slots.place(result(&function, 0)), Place::Inline(_)));
    assert_eq!(cost(&slots), (0, 3));
}

#[test]
fn the_most_used_slot_follows_the_parameters() {
    let blocks = "a.0:; %2: Word = Log; %3: Word = Log; %4: Word = Log %p.0, %q.1, %2, %3, %3
        return %4";
    let function = function(blocks);
    let slots = Slots::new(&function).unwrap();
    let (third, _) = slots.types().nth(2).unwrap();
    assert_eq!(slots.place(result(&function, 1)), Place::Slot(third));
}

#[test]
fn a_diamond_is_an_if_with_an_else() {
    let blocks = "a.0:; branch %p.0, b.1, c.2
        b.1:; %2: Word = Log %p.0; jump d.3(%2)
        c.2:; %3: Word = Log %q.1; jump d.3(%3)
        d.3(%4: Word):; return %4";
    assert_eq!(outline(blocks), "a If b Else c End d Exit");
}

#[test]
fn a_loop_tested_at_its_end_has_one_jump() {
    let blocks = "a.0:; jump b.1; b.1:; %2: Word = Log; branch %2, c.2, b.1; c.2:; return %2";
    assert_eq!(outline(blocks), "a Loop b JumpIf End c Exit");
}

#[test]
fn empty_blocks_are_bypassed_unless_they_loop_forever() {
    let blocks = "a.0:; branch %p.0, b.1, c.2
        b.1:; jump e.4; c.2:; jump d.3; d.3:; jump c.2; e.4:; return %q.1";
    assert_eq!(outline(blocks), "a If Loop c Jump End End e Exit");
}

#[test]
fn cases_with_the_same_copies_share_them() {
    let blocks = "a.0:; switch %q.1, b.1(%p.0), case 1: b.1(%q.1), case 2: b.1(%q.1)
        b.1(%2: Word):; %3: Word = Log %2, %q.1; return %3";
    assert_eq!(outline(blocks), "Block Block a Switch End Copies End b Exit");
}

#[test]
fn exits_in_a_row_share_their_copies() {
    let blocks = "a.0:; branch %p.0, d.3(%q.1), b.1
        b.1:; %2: Word = Log %p.0; branch %2, d.3(%q.1), c.2
        c.2:; %3: Word = Log; jump d.3(%3)
        d.3(%4: Word):; %5: Word = Log %4, %q.1; return %5";
    assert_eq!(outline(blocks).matches("Copies").count(), 1);
}

#[test]
fn a_short_handler_stands_in_its_catch() {
    let blocks = "a.0:; %2: Word, %3: Word = Risky -> c.2, catch: b.1(%3)
        b.1(%4: Word):; %5: Word = Log %4; jump c.2
        c.2:; return %p.0";
    assert_eq!(outline(blocks), "a Try Catch b End c Exit");
}

#[test]
fn a_malformed_function_gets_the_verifiers_error() {
    for blocks in [
        "entry.0:",
        "entry.0:; jump nowhere.1",
        "entry.0:; return %7",
        "entry.0:; jump end.1; end.1(%2: Word):; return %2",
    ] {
        let source = format!("function @f(%p.0: Word) -> Word {{;{blocks};}}").replace(';', "\n");
        let module = sealant::text::parse(Mixer, &source).unwrap();
        let function = &module.functions()[0];
        let (report, error) = (function.verify().unwrap_err(), Slots::new(function).err().unwrap());
        assert_eq!(error.message(), report.errors()[0].message());
    }
}

#[test]
fn no_table_answers_for_a_handle_of_another_function() {
    let [own, other] = [(); 2].map(|()| function("entry.0:; jump exit.1; exit.1:; return %p.0"));
    let (slots, entry) = (Slots::new(&own).unwrap(), other.entry());
    let questions: [&dyn Fn(); 3] = [
        &|| _ = slots.copies(other.outgoing(entry)[0]),
        &|| _ = slots.place(other.params(entry)[0]),
        &|| _ = slots.is_inline(other.terminator(entry).unwrap()),
    ];
    for question in questions {
        let panic = catch_unwind(AssertUnwindSafe(question)).unwrap_err();
        let message = panic.downcast_ref::<String>().unwrap();
        assert!(message.contains("belongs to another function"), "{message}");
    }
}
