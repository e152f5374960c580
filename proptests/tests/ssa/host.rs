//! An IR with phi nodes, which shares no code with the builder's `Host`.

use std::collections::HashMap;

use sealant::dominators::Graph;
use sealant::entity::{EntityRef, PrimaryMap, entity_impl};
use sealant::ssa::{Convert, Host, Phis, Ssa};
use sealant_proptests::{Program, Rng, Statement};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Id(pub(crate) u32);
entity_impl!(Id);

/// A block's index and a position in it. The exit follows the statements.
pub(crate) type Place = (usize, usize);

#[derive(Clone, Copy, PartialEq, Debug)]
pub(crate) enum Def {
    Param,
    Unwritten(Id),
    Phi(Id),
    Write(Id, Place),
}

pub(crate) struct Ir {
    program: Program,
    pub(crate) order: Vec<usize>,
    pub(crate) defs: PrimaryMap<Id, Def>,
    operands: HashMap<Place, Vec<Id>>,
    results: HashMap<Place, Id>,
    /// Each block's phis, with their predecessors and inputs.
    phis: Vec<HashMap<Id, Vec<(Id, Id)>>>,
}

impl Ir {
    pub(crate) fn new(program: &Program) -> Self {
        Self {
            program: program.clone(),
            order: (0..program.blocks.len()).collect(),
            defs: PrimaryMap::new(),
            operands: HashMap::new(),
            results: HashMap::new(),
            phis: vec![HashMap::new(); program.blocks.len()],
        }
    }

    /// A construction in which every variable may be unwritten.
    pub(crate) fn lenient_ssa(&self) -> Ssa<Id, Id, Id> {
        let mut ssa = Ssa::new(Id(0));
        (0..self.program.variable_count).for_each(|it| ssa.allow_unwritten(Id::new(it)).unwrap());
        ssa
    }

    pub(crate) fn phi_count(&self) -> usize {
        self.phis.iter().map(HashMap::len).sum()
    }

    /// Where the first operand at `place` is defined.
    pub(crate) fn operand(&self, place: Place) -> Def {
        self.defs[self.operands[&place][0]]
    }

    fn statement(&self, (block, position): Place) -> Option<Statement> {
        self.program.blocks[block].statements.get(position).copied()
    }

    /// Follows a random path with both variables and values. Each write stores a fresh number,
    /// and each operand must hold the number that its variable does.
    pub(crate) fn assert_operands_match_variables(&self, rng: &mut Rng) {
        let mut variables: Vec<usize> = (0..self.program.variable_count).collect();
        let unwritten = self.defs.iter().filter_map(|(value, def)| match def {
            Def::Unwritten(variable) => Some((value, variable.index())),
            _ => None,
        });
        let mut values: HashMap<Id, usize> = unwritten.collect();
        let (mut block, mut fresh) = (Id(0), variables.len()..);
        for _ in 0..100 {
            for place in self.insts(block) {
                let operands = self.operands.get(&place).into_iter().flatten();
                for (operand, variable) in operands.zip(self.reads(place)) {
                    assert_eq!(values[operand], variables[variable.index()], "at {place:?}");
                }
                match self.statement(place) {
                    Some(Statement::Copy(to, from)) => variables[to] = variables[from],
                    Some(Statement::Set(to, _) | Statement::Mix(to, ..)) => {
                        variables[to] = fresh.next().unwrap();
                        values.insert(self.results[&place], variables[to]);
                    }
                    _ => {}
                }
            }
            let targets: Vec<Id> = self.successors(block).collect();
            if targets.is_empty() {
                return;
            }
            let source = std::mem::replace(&mut block, rng.pick(&targets));
            let taken = self.phis[block.index()].iter().map(|(&phi, inputs)| {
                let (_, input) = inputs.iter().find(|(from, _)| *from == source).unwrap();
                (phi, values[input])
            });
            let taken: Vec<_> = taken.collect();
            values.extend(taken);
        }
    }
}

impl Host for Ir {
    type Block = Id;
    type Variable = Id;
    type Value = Id;

    fn new_phi(&mut self, block: Id, variable: Id) -> Id {
        let phi = self.defs.push(Def::Phi(variable));
        self.phis[block.index()].insert(phi, Vec::new());
        phi
    }

    fn unwritten(&mut self, variable: Id) -> Id {
        assert!(!self.defs.values().any(|&it| it == Def::Unwritten(variable)), "asked twice");
        self.defs.push(Def::Unwritten(variable))
    }

    fn operands(&self) -> impl Iterator<Item = Id> {
        self.operands.values().flatten().copied()
    }

    fn remove_phi(&mut self, phi: Id, replacement: Option<Id>) {
        assert!(self.phis.iter_mut().any(|phis| phis.remove(&phi).is_some()));
        let uses = self.operands.values_mut().flatten().filter(|it| **it == phi);
        uses.for_each(|it| *it = replacement.expect("the phi has a use"));
    }

    fn complete_phis(&mut self, block: Id, phis: Phis<'_, Id, Id>) {
        let predecessors = self.program.predecessors(block.index());
        assert_eq!(phis.values().len(), self.phis[block.index()].len());
        for (phi, inputs) in phis.by_phi() {
            assert_eq!(inputs.len(), predecessors.len());
            self.phis[block.index()].get_mut(&phi).unwrap().extend(inputs);
        }
        for (edge, (from, args)) in phis.by_edge().enumerate() {
            for (phi, arg) in phis.values().zip(args) {
                assert_eq!(self.phis[block.index()][&phi][edge], (from, arg));
            }
        }
    }
}

impl Graph for Ir {
    type Node = Id;

    fn entry(&self) -> Id {
        Id(0)
    }

    fn successors(&self, block: Id) -> impl Iterator<Item = Id> {
        let targets = self.program.blocks[block.index()].exit.targets();
        targets.iter().copied().map(Id::new)
    }
}

impl Convert for Ir {
    type Inst = Place;

    fn blocks(&self) -> impl Iterator<Item = Id> {
        self.order.iter().copied().map(Id::new)
    }

    fn insts(&self, block: Id) -> impl Iterator<Item = Place> {
        let count = self.program.blocks[block.index()].statements.len();
        (0..=count).map(move |position| (block.index(), position))
    }

    fn reads(&self, place: Place) -> impl Iterator<Item = Id> {
        let of_exit = || Vec::from_iter(self.program.blocks[place.0].exit.read());
        let reads = self.statement(place).map_or_else(of_exit, Statement::reads);
        reads.into_iter().map(Id::new)
    }

    fn rename(&mut self, place: Place, operands: &[Id], writes: &mut Vec<(Id, Id)>) {
        match self.statement(place) {
            Some(Statement::Copy(to, _)) => writes.push((Id::new(to), operands[0])),
            Some(Statement::Touch(_)) => {}
            statement => {
                self.operands.insert(place, operands.to_vec());
                if let Some(variable) = statement.and_then(Statement::written).map(Id::new) {
                    let result = self.defs.push(Def::Write(variable, place));
                    self.results.insert(place, result);
                    writes.push((variable, result));
                }
            }
        }
    }
}
