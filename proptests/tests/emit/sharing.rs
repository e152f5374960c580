//! Values that are live together never share a slot, however many of them there are.

use std::collections::{BTreeSet, HashMap};

use sealant::basic::{Basic, Op, Type};
use sealant::emit::{Place, Slots};
use sealant::{Block, Builder, Value};
use sealant_proptests::emit::mixer::Mixer;

use crate::behaviour::parse;
use crate::random;

/// The values with slots that are live at the start of each block, by a search from each use.
fn live_at_starts(slots: &Slots<Mixer>) -> HashMap<Block, BTreeSet<Value>> {
    let (function, has_slot) = (slots.function(), |it| matches!(slots.place(it), Place::Slot(_)));
    let (mut homes, mut pending) = (HashMap::new(), Vec::new());
    for block in slots.blocks() {
        homes.extend(function.params(block).iter().map(|&it| (it, block)));
        for inst in function.insts(block) {
            homes.extend(function.results(inst).map(|it| (it, block)));
            pending.extend(function.operands(inst).iter().map(|&it| (it, block)));
        }
        for &edge in function.outgoing(block) {
            let pairs = function.params(function.target(edge)).iter().zip(function.args(edge));
            pending.extend(pairs.filter(|it| has_slot(*it.0)).map(|it| (*it.1, block)));
        }
    }
    let mut live: HashMap<_, _> = slots.blocks().map(|it| (it, BTreeSet::new())).collect();
    while let Some((value, block)) = pending.pop() {
        let is_inherited = has_slot(value) && homes[&value] != block;
        if is_inherited && live.get_mut(&block).is_some_and(|it| it.insert(value)) {
            pending.extend(function.predecessors(block).map(|it| (value, it)));
        }
    }
    live
}

#[test]
fn values_that_are_live_together_have_different_slots() {
    let mut most_far_values = 0;
    for seed in 0..30 {
        let function = parse(&random::function(seed, 200));
        let slots = Slots::new(&function).unwrap();
        let live = live_at_starts(&slots);
        for (&block, values) in &live {
            let places = values.iter().chain(function.params(block)).map(|&it| slots.place(it));
            let mut taken = BTreeSet::new();
            for place in places {
                if let Place::Slot(slot) = place {
                    assert!(taken.insert(slot), "seed {seed}: {slot} in {block:?}");
                }
            }
        }
        most_far_values = most_far_values.max(BTreeSet::from_iter(live.values().flatten()).len());
    }
    assert!(most_far_values > 2 * 64, "too few to walk in several batches: {most_far_values}");
}

#[test]
fn a_value_that_a_loops_header_reads_keeps_its_slot_to_the_far_end() {
    let mut b = Builder::new(Basic, "f");
    let (invariant, header) = (b.param("", Type::Int), b.block(""));
    b.jump(header);
    b.switch_to(header);
    b.emit(Op::Print, [invariant]);
    let local = |key| {
        let (value, next) = (b.op(Op::Int(key), []), b.block(""));
        b.emit(Op::Print, [value]);
        b.jump(next);
        b.switch_to(next);
        value
    };
    let locals: Vec<_> = (0..200).map(local).collect();
    b.jump(header);
    let function = b.finish().unwrap();
    let slots = Slots::new(&function).unwrap();
    assert!(locals.iter().all(|&it| slots.place(it) != slots.place(invariant)));
}

#[test]
fn a_slot_is_free_after_the_last_use_in_each_arm() {
    let mut b = Builder::new(Basic, "f");
    let flag = b.param("", Type::Bool);
    let (outer, arms) = (b.op(Op::Int(0), []), [(); 2].map(|()| b.block("")));
    b.branch(flag, arms[0], arms[1]);
    for arm in arms {
        b.switch_to(arm);
        let inner = b.op(Op::Add, [outer, outer]);
        b.ret([inner]);
    }
    let function = b.finish().unwrap();
    assert_eq!(Slots::new(&function).unwrap().types().len(), 2);
}
