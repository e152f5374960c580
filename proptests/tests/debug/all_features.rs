//! Every location that is given is true, with all the features together and whatever the budgets.
//!
//! A program's syntax says what its variables hold at each print. The module is run on its values
//! and on its slots at once, and both are compared with that.

use std::collections::HashMap;

use proptest::prelude::*;
use sealant::edit::Editor;
use sealant::emit::{Place, Slot, Slots, Source};
use sealant::internals::Budgets;
use sealant::{Edge, Function, Inst, Kind, Label, Module, Value};
use sealant_proptests::all_features::{Sample, Sets, like, run_random_passes};
use sealant_proptests::lang::{Op, VARIABLES, World, variables_at_prints};
use sealant_proptests::{Rng, config, random_budgets};

use crate::rewiring::rewire;

/// How a call ends, if it does not return.
enum Abrupt {
    Threw(i64),
    SideExit,
}

/// How many locations have been compared.
#[derive(Default, Debug)]
struct Tally {
    prints: usize,
    in_values: usize,
    in_slots: usize,
}

struct Run<'a> {
    module: &'a Module<Sets>,
    world: World,
    expected: Vec<[i64; VARIABLES]>,
    tally: &'a mut Tally,
}

/// What is undefined or not yet written has no entry.
struct Frame<'a> {
    slots: &'a Slots<'a, Sets>,
    values: HashMap<Value, Option<i64>>,
    memory: HashMap<Slot, Option<i64>>,
}

impl Frame<'_> {
    fn get(&self, value: Value) -> Option<i64> {
        *self.values.get(&value)?
    }

    fn in_slot(&self, slot: Slot) -> Option<i64> {
        *self.memory.get(&slot)?
    }

    fn define(&mut self, value: Value, datum: Option<i64>) {
        self.values.insert(value, datum);
        if let Place::Slot(slot) = self.slots.place(value) {
            self.memory.insert(slot, datum);
        }
    }

    /// The slots get only what the edge's copies give them.
    fn follow(&mut self, edge: Edge) {
        let function = self.slots.function();
        let args = Vec::from_iter(function.args(edge).iter().map(|&it| self.get(it)));
        self.values.extend(function.params(function.target(edge)).iter().copied().zip(args));
        for copy in self.slots.copies(edge) {
            let Source::Slot(from) = copy.from else { unreachable!("nothing is inline") };
            self.memory.insert(copy.to, self.in_slot(from));
        }
    }
}

impl Run<'_> {
    fn call(&mut self, name: &str, args: &[Option<i64>]) -> Result<Option<i64>, Abrupt> {
        let function = self.module.function(name).unwrap();
        let slots = Slots::new(function).unwrap();
        let (locations, variables) = (function.locations(), slots.variables());
        let mut frame = Frame { slots: &slots, values: HashMap::new(), memory: HashMap::new() };
        for (&param, &arg) in function.params(function.entry()).iter().zip(args) {
            frame.define(param, arg);
        }
        let mut inst = function.insts(function.entry()).next().unwrap();
        loop {
            if let Kind::Op(Op::Print) = function.kind(inst) {
                self.tally.prints += 1;
                let values = locations.at(inst).map(|(var, it)| (var, frame.get(it)));
                self.tally.in_values += self.compare(function, inst, values);
                let slots = variables.at(inst).map(|(var, it)| (var, frame.in_slot(it)));
                self.tally.in_slots += self.compare(function, inst, slots);
            }
            let operands = Vec::from_iter(function.operands(inst).iter().map(|&it| frame.get(it)));
            if let Kind::Return = function.kind(inst) {
                return Ok(operands[0]);
            }
            let edges = function.outgoing(function.inst_block(inst));
            let edges = if function.is_terminator(inst) { edges } else { &[] };
            let taken = match self.execute(function, inst, &operands) {
                Ok(result) => {
                    let count = function.results(inst).len().saturating_sub(edges.len().min(1));
                    function.results(inst).take(count).for_each(|it| frame.define(it, result));
                    normal_edge(function, inst, edges, &operands)
                }
                Err(Abrupt::Threw(exception)) => {
                    let handler = edges.iter().find(|&&edge| match function.label(edge) {
                        Label::Catch(ty) => like(exception) & ty != 0,
                        label => label == Label::CatchAll,
                    });
                    let caught = function.results(inst).next_back();
                    caught.into_iter().for_each(|it| frame.define(it, Some(exception)));
                    Some(*handler.ok_or(Abrupt::Threw(exception))?)
                }
                Err(exit) => return Err(exit),
            };
            inst = match taken {
                Some(edge) => {
                    frame.follow(edge);
                    function.insts(function.target(edge)).next().unwrap()
                }
                None => function
                    .insts(function.inst_block(inst))
                    .skip_while(|&it| it != inst)
                    .nth(1)
                    .unwrap(),
            };
        }
    }

    fn execute(
        &mut self,
        function: &Function<Sets>,
        inst: Inst,
        operands: &[Option<i64>],
    ) -> Result<Option<i64>, Abrupt> {
        let first = operands.first().copied().flatten();
        match function.kind(inst) {
            Kind::Op(&op) => {
                let operands = Vec::from_iter(operands.iter().map(|it| it.unwrap()));
                self.world.apply(op, &operands).map(Some).map_err(Abrupt::Threw)
            }
            Kind::Call(callee) => self.call(callee, operands),
            Kind::Throw => Err(Abrupt::Threw(first.unwrap())),
            Kind::Guard { ty, .. } if like(first.unwrap()) & ty == 0 => Err(Abrupt::SideExit),
            Kind::ExitUnless { .. } if first == Some(0) => Err(Abrupt::SideExit),
            Kind::Exit { .. } => Err(Abrupt::SideExit),
            _ => Ok(first),
        }
    }

    /// Compares the variables of the call that `inst` belongs to, and returns their number.
    fn compare(
        &self,
        function: &Function<Sets>,
        inst: Inst,
        claims: impl Iterator<Item = (sealant::SourceVar, Option<i64>)>,
    ) -> usize {
        let expected = self.expected[self.world.printed.len()];
        let claims = claims.map(|(var, claim)| (function.declaration(var), claim));
        let own = claims.filter(|it| it.0.inlined_at == function.inlined_at(inst));
        own.inspect(|&(declared, claim)| {
            let (name, number) = (declared.name, declared.name[1..].parse::<usize>().unwrap());
            assert_eq!(claim, Some(expected[number]), "{name} at {inst:?} in\n{function}");
        })
        .count()
    }
}

fn normal_edge(
    function: &Function<Sets>,
    inst: Inst,
    edges: &[Edge],
    operands: &[Option<i64>],
) -> Option<Edge> {
    let case = |key| edges.iter().position(|&it| function.label(it) == Label::Case(key));
    let position = match function.kind(inst) {
        Kind::Branch => usize::from(operands[0].unwrap() == 0),
        Kind::Switch => case(operands[0].unwrap()).unwrap_or(0),
        _ => 0,
    };
    edges.get(position).copied()
}

fn assert_true(sample: &Sample, module: &Module<Sets>, tally: &mut Tally) {
    for input in 0..2 {
        let expected = variables_at_prints(&sample.program, input);
        let mut run = Run { module, world: World::with_seed(input), expected, tally };
        let has_left = matches!(run.call("main", &[]), Err(Abrupt::SideExit));
        assert!(has_left || run.world.printed.len() == run.expected.len());
    }
}

/// Builds a program, and then lets passes and edits take turns.
fn check_through_changes(seed: u64, tally: &mut Tally) -> Result<(), TestCaseError> {
    let (sample, mut rng) = (Sample::random(seed), Rng::new(seed));
    let mut module = sample.lower_tracked()?;
    assert_true(&sample, &module, tally);
    for _ in 0..3 {
        if rng.one_in(3) {
            run_random_passes(&mut module, rng.below(1 << 30) as u64)?;
        } else {
            for function in module.functions_mut() {
                rewire(&mut Editor::new(function)?, &mut rng);
            }
        }
        assert_true(&sample, &module, tally);
    }
    sample.check(&module, "after edits")
}

#[test]
fn most_variables_still_have_a_location() {
    Budgets::Usual.set();
    let mut tally = Tally::default();
    (0..30).for_each(|seed| check_through_changes(seed, &mut tally).unwrap());
    // Three variables are tracked, and a closure has only those that it captures.
    assert!(tally.in_values > tally.prints && 3 * tally.in_slots > tally.prints, "{tally:?}");
}

proptest! {
    #![proptest_config(config(150))]

    #[test]
    fn every_location_is_true(seed: u64, is_coarse in prop::bool::weighted(0.25)) {
        let budgets = random_budgets(&mut Rng::new(seed));
        if is_coarse { Budgets::Coarse } else { budgets }.set();
        check_through_changes(seed, &mut Tally::default())?;
    }
}
