//! The algorithm of Braun et al. (CC 2013) at its plainest, with the paper's names for its steps.
//!
//! It is here to be read, and a property test compares the library with it. Unlike the library it
//! recurses, checks nothing, keeps unused phis, and can leave redundant cycles of them.

use std::collections::BTreeMap;

pub type Variable = &'static str;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Block(pub usize);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Value {
    /// What a variable holds before its first write.
    Undefined,
    /// The result of an instruction, which the algorithm never looks into.
    Inst(usize),
    Phi(usize),
}

pub struct Phi {
    pub block: Block,
    /// One for each predecessor of the block. They are unknown while the phi is incomplete.
    operands: Option<Vec<Value>>,
    /// What stands for the phi, once it has been found trivial.
    replacement: Option<Value>,
}

#[derive(Default)]
pub struct BlockData {
    pub predecessors: Vec<Block>,
    /// A sealed block will gain no more predecessors.
    is_sealed: bool,
    /// What each variable holds at the end of the block, as far as that is filled.
    current_def: BTreeMap<Variable, Value>,
    incomplete_phis: Vec<(Variable, usize)>,
}

#[derive(Default)]
pub struct Textbook {
    pub blocks: Vec<BlockData>,
    pub phis: Vec<Phi>,
}

impl Textbook {
    pub fn new_block(&mut self) -> Block {
        self.blocks.push(BlockData::default());
        Block(self.blocks.len() - 1)
    }

    /// `from` must be filled, and `to` not yet sealed.
    pub fn add_edge(&mut self, from: Block, to: Block) {
        self.blocks[to.0].predecessors.push(from);
    }

    pub fn write_variable(&mut self, variable: Variable, block: Block, value: Value) {
        self.blocks[block.0].current_def.insert(variable, value);
    }

    pub fn read_variable(&mut self, variable: Variable, block: Block) -> Value {
        match self.blocks[block.0].current_def.get(variable) {
            Some(&value) => self.resolve(value),
            None => self.read_variable_recursive(variable, block),
        }
    }

    /// The block does not write the variable, so its value comes from the predecessors.
    ///
    /// The paper makes no phi if there is only one. Here that phi is made and found trivial, which
    /// gives the same result, and also ends a search round a cycle that nothing enters.
    fn read_variable_recursive(&mut self, variable: Variable, block: Block) -> Value {
        let phi = self.phis.len();
        self.phis.push(Phi { block, operands: None, replacement: None });
        // Written first, so that a search that comes round a loop stops at this phi.
        self.write_variable(variable, block, Value::Phi(phi));
        if self.blocks[block.0].is_sealed {
            self.add_phi_operands(variable, phi);
        } else {
            // A predecessor may be missing, so the phi has to wait for the seal.
            self.blocks[block.0].incomplete_phis.push((variable, phi));
        }
        self.resolve(Value::Phi(phi))
    }

    fn add_phi_operands(&mut self, variable: Variable, phi: usize) {
        let predecessors = self.blocks[self.phis[phi].block.0].predecessors.clone();
        let operands = predecessors.iter().map(|&from| self.read_variable(variable, from));
        self.phis[phi].operands = Some(operands.collect());
        self.try_remove_trivial_phi(phi);
    }

    /// A phi is trivial if it chooses only between itself and one other value.
    fn try_remove_trivial_phi(&mut self, phi: usize) {
        let Some(operands) = self.operands(phi) else {
            return;
        };
        let mut others = operands.into_iter().filter(|&it| it != Value::Phi(phi));
        // With no other value, the phi is in the entry or in a block that nothing reaches.
        let same = others.next().unwrap_or(Value::Undefined);
        if others.any(|other| other != same) {
            return;
        }
        let uses_phi =
            |&user: &usize| self.operands(user).is_some_and(|it| it.contains(&Value::Phi(phi)));
        let users: Vec<usize> = (0..self.phis.len()).filter(uses_phi).collect();
        self.phis[phi].replacement = Some(same);
        // A phi that chose between this one and `same` has just become trivial too.
        for user in users {
            self.try_remove_trivial_phi(user);
        }
    }

    /// Declares that `block` has all its predecessors, and completes the phis that waited for them.
    pub fn seal_block(&mut self, block: Block) {
        self.blocks[block.0].is_sealed = true;
        for (variable, phi) in std::mem::take(&mut self.blocks[block.0].incomplete_phis) {
            self.add_phi_operands(variable, phi);
        }
    }

    /// What stands for `value` now. The paper rewrites a trivial phi's uses instead.
    pub fn resolve(&self, mut value: Value) -> Value {
        while let Value::Phi(phi) = value
            && let Some(replacement) = self.phis[phi].replacement
        {
            value = replacement;
        }
        value
    }

    /// The operands of a phi that is complete and has not been removed.
    pub fn operands(&self, phi: usize) -> Option<Vec<Value>> {
        let phi = Some(&self.phis[phi]).filter(|it| it.replacement.is_none())?;
        Some(phi.operands.as_ref()?.iter().map(|&it| self.resolve(it)).collect())
    }
}
