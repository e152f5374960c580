//! Running a function on its slots, to see what they hold.

use sealant::basic::{Basic, Datum, Machine};
use sealant::emit::{Place, Slots, Source};
use sealant::entity::SecondaryMap;
use sealant::interpret::Semantics;
use sealant::{Function, Kind, Label, Value};

use crate::probes::{Claim, statement};

/// Reads the slot that is given for each variable, at each instruction of a short run.
pub(crate) fn claims(function: &Function<Basic>) -> Vec<Claim> {
    let slots = Slots::new(function).unwrap();
    let slot = |value: Value| match slots.place(value) {
        Place::Slot(slot) => Some(slot),
        _ => None,
    };
    let int = |datum: Option<Datum>| match datum {
        Some(Datum::Int(int)) => int,
        other => panic!("a slot holds {other:?} in\n{function}"),
    };
    let (variables, mut claims) = (slots.variables(), Vec::new());
    let (mut frame, mut block) = (SecondaryMap::<_, Option<Datum>>::new(), function.entry());
    for _ in 0..40 {
        let mut taken = None;
        for inst in function.insts(block) {
            let held = variables.at(inst).map(|(var, slot)| {
                assert_eq!(variables.slot(var, inst), Some(slot));
                (var.as_u32() as usize, int(frame[slot]))
            });
            claims.extend(statement(function, inst).map(|span| (span, held.collect())));

            let operands = function.operands(inst).iter();
            let operands = Vec::from_iter(operands.map(|&it| frame[slot(it).unwrap()].unwrap()));
            let edges = function.outgoing(block);
            taken = match function.kind(inst) {
                Kind::Op(op) => {
                    let mut results = Vec::new();
                    Machine::default().eval(op, &operands, &mut results).unwrap();
                    for (result, datum) in function.results(inst).zip(results) {
                        slot(result).into_iter().for_each(|it| frame[it] = Some(datum));
                    }
                    edges.first()
                }
                Kind::Branch => edges.get(usize::from(operands[0] == Datum::Bool(false))),
                Kind::Switch => {
                    let case = Label::Case(int(Some(operands[0])));
                    (edges.iter().find(|&&it| function.label(it) == case)).or(edges.first())
                }
                _ => edges.first(),
            };
        }
        let Some(&edge) = taken else { break };
        for copy in slots.copies(edge) {
            let Source::Slot(from) = copy.from else { unreachable!("nothing is inline") };
            frame[copy.to] = frame[from];
        }
        block = function.target(edge);
    }
    claims
}
