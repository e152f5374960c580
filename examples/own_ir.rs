//! Puts a toy IR with phi nodes into SSA form, with Sealant's core alone.

use std::collections::HashMap;

use sealant::dominators::Graph;
use sealant::entity::{PrimaryMap, entity_impl};
use sealant::ssa::{Convert, Error, Host, Phis, Ssa};

/// The toy uses one type of id for blocks, variables and values. Each kind counts from 0.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Id(u32);
entity_impl!(Id);

/// An op, the id that it writes and those that it reads: variables at first, and then values.
type Inst = (&'static str, Option<Id>, Vec<Id>);

#[derive(Default)]
struct Block {
    phis: Vec<(Id, Vec<(Id, Id)>)>,
    insts: Vec<Inst>,
    targets: Vec<Id>,
}

#[derive(Default)]
struct Toy {
    blocks: PrimaryMap<Id, Block>,
    /// The variable that each value came from.
    values: PrimaryMap<Id, Id>,
    /// What stands for each removed phi. Use lists would let the toy rewrite its operands instead.
    aliases: HashMap<Id, Id>,
}

impl Host for Toy {
    type Block = Id;
    type Variable = Id;
    type Value = Id;
    fn new_phi(&mut self, _block: Id, variable: Id) -> Id {
        self.values.push(variable)
    }
    fn unwritten(&mut self, variable: Id) -> Id {
        self.values.push(variable)
    }
    fn operands(&self) -> impl Iterator<Item = Id> {
        let insts = self.blocks.values().flat_map(|block| &block.insts);
        insts.flat_map(|(_, _, args)| args.iter().copied())
    }
    fn remove_phi(&mut self, phi: Id, replacement: Option<Id>) {
        self.aliases.extend(replacement.map(|value| (phi, value)));
    }
    fn complete_phis(&mut self, block: Id, phis: Phis<'_, Id, Id>) {
        let phis = phis.by_phi().map(|(phi, inputs)| (phi, inputs.collect()));
        self.blocks[block].phis = phis.collect();
    }
}

impl Graph for Toy {
    type Node = Id;
    fn entry(&self) -> Id {
        Id(0)
    }
    fn successors(&self, block: Id) -> impl Iterator<Item = Id> {
        self.blocks[block].targets.iter().copied()
    }
}

impl Convert for Toy {
    type Inst = (Id, usize);
    fn blocks(&self) -> impl Iterator<Item = Id> {
        self.blocks.keys()
    }
    fn insts(&self, block: Id) -> impl Iterator<Item = (Id, usize)> {
        (0..self.blocks[block].insts.len()).map(move |at| (block, at))
    }
    fn reads(&self, (block, at): (Id, usize)) -> impl Iterator<Item = Id> {
        self.blocks[block].insts[at].2.iter().copied()
    }
    fn rename(&mut self, (block, at): (Id, usize), operands: &[Id], writes: &mut Vec<(Id, Id)>) {
        let (_, dest, args) = &mut self.blocks[block].insts[at];
        args.copy_from_slice(operands);
        writes.extend(dest.map(|variable| (variable, *dest.insert(self.values.push(variable)))));
    }
}

fn main() -> Result<(), Error<Id, Id>> {
    // i = 0; n = input(); while i < n { i += 1 }; return i
    let (names, [i, n]) = (["i", "n"], [Id(0), Id(1)]);
    let mut toy = Toy::default();
    let [entry, head, body, exit] = [(); 4].map(|()| toy.blocks.push(Block::default()));
    toy.blocks[entry].insts = vec![("zero", Some(i), vec![]), ("input", Some(n), vec![])];
    toy.blocks[entry].targets = vec![head];
    toy.blocks[head].insts = vec![("if_less", None, vec![i, n])];
    toy.blocks[head].targets = vec![body, exit];
    toy.blocks[body].insts = vec![("increment", Some(i), vec![i])];
    toy.blocks[body].targets = vec![head];
    toy.blocks[exit].insts = vec![("return", None, vec![i])];

    Ssa::new(entry).convert(&mut toy)?;

    let show = |value: &Id| {
        let value = *toy.aliases.get(value).unwrap_or(value);
        format!("{}{}", names[toy.values[value].0 as usize], value.0)
    };
    for (Id(number), block) in &toy.blocks {
        println!("block{number}:");
        for (phi, inputs) in &block.phis {
            let input = |(Id(from), value): &(Id, Id)| format!(" [block{from} {}]", show(value));
            let inputs: String = inputs.iter().map(input).collect();
            println!("  {} = phi{inputs}", show(phi));
        }
        for (op, dest, args) in &block.insts {
            let dest = dest.map(|it| show(&it) + " = ").unwrap_or_default();
            let args: String = args.iter().map(|it| format!(" {}", show(it))).collect();
            println!("  {dest}{op}{args}");
        }
    }
    Ok(())
}
