//! A host whose ids are not this crate's `EntityRef`s: plain integers for variables, and another
//! version of cranelift-entity for blocks and values.

use older_entity::{EntityRef, PrimaryMap, entity_impl};
use sealant::ssa::{Host, Index, Phis, Ssa};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
struct Block(u32);
entity_impl!(Block);

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
struct Value(u32);
entity_impl!(Value);

fn index(id: impl EntityRef) -> Index {
    Index(id.index() as u32)
}

fn id<Id: EntityRef>(index: Index) -> Id {
    Id::new(index.0 as usize)
}

type Inputs = Vec<(Block, Value)>;

#[derive(Default)]
struct Ir {
    values: PrimaryMap<Value, &'static str>,
    uses: Vec<Value>,
    phis: Vec<(Block, Value, Inputs)>,
}

impl Host for Ir {
    type Block = Index;
    type Variable = Index;
    type Value = Index;

    fn new_phi(&mut self, _: Index, _: Index) -> Index {
        index(self.values.push("phi"))
    }

    fn unwritten(&mut self, _: Index) -> Index {
        index(self.values.push("undefined"))
    }

    fn operands(&self) -> impl Iterator<Item = Index> {
        self.uses.iter().copied().map(index)
    }

    fn remove_phi(&mut self, phi: Index, replacement: Option<Index>) {
        for used in self.uses.iter_mut().filter(|it| **it == id(phi)) {
            *used = id(replacement.unwrap());
        }
    }

    fn complete_phis(&mut self, block: Index, phis: Phis<'_, Index, Index>) {
        for (phi, inputs) in phis.by_phi() {
            let inputs = inputs.map(|(from, value)| (id(from), id(value)));
            self.phis.push((id(block), id(phi), inputs.collect()));
        }
    }
}

#[test]
fn a_loop_gets_its_one_phi() -> Result<(), sealant::ssa::Error<Index, Index>> {
    let (entry, body) = (Block(0), Block(1));
    let (counter, step) = (Index(0), Index(1));
    let (mut ir, mut ssa) = (Ir::default(), Ssa::new(index(entry)));
    let [zero, one, sum] = ["zero", "one", "sum"].map(|name| ir.values.push(name));

    ssa.write(index(entry), counter, index(zero))?;
    ssa.write(index(entry), step, index(one))?;
    ssa.add_edge(&mut ir, index(entry), index(body))?;
    for variable in [counter, step] {
        let value = ssa.read(&mut ir, index(body), variable)?;
        ir.uses.push(id(value));
    }
    ssa.write(index(body), counter, index(sum))?;
    ssa.add_edge(&mut ir, index(body), index(body))?;
    ssa.finish(&mut ir)?;

    let phi = ir.uses[0];
    assert_eq!((ir.values[phi], ir.uses[1]), ("phi", one));
    assert_eq!(ir.phis, [(body, phi, vec![(entry, zero), (body, sum)])]);
    Ok(())
}
