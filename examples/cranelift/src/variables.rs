//! Mutable variables for a Cranelift function, in place of cranelift-frontend's.
//!
//! This file is the whole adapter, and knows nothing of Bril.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{Block, Function, Inst, InstBuilder, Type, Value, types};
use sealant::entity::{PrimaryMap, SecondaryMap, entity_impl};
use sealant::ssa::{self, Host, Phis, Ssa};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Variable(u32);
entity_impl!(Variable);

pub(crate) type Result<T> = std::result::Result<T, ssa::Error<Block, Variable>>;

/// A function under construction, with a current block.
pub(crate) struct Builder {
    ir: Ir,
    ssa: Ssa<Block, Variable, Value>,
    current: Block,
}

impl Builder {
    /// Begins the entry block of `function`, which must be empty. Gives its parameters too.
    pub(crate) fn new(mut function: Function) -> (Self, Vec<Value>) {
        let entry = function.dfg.make_block();
        function.layout.append_block(entry);
        let params = function.signature.params.clone().into_iter();
        let params = params.map(|it| function.dfg.append_block_param(entry, it.value_type));
        let params = params.collect();
        let ir = Ir {
            function,
            entry,
            types: PrimaryMap::new(),
            incoming: SecondaryMap::new(),
        };
        (
            Self {
                ir,
                ssa: Ssa::new(entry),
                current: entry,
            },
            params,
        )
    }

    pub(crate) fn function(&mut self) -> &mut Function {
        &mut self.ir.function
    }

    /// A cursor at the end of the current block.
    pub(crate) fn cursor(&mut self) -> FuncCursor<'_> {
        FuncCursor::new(&mut self.ir.function).at_bottom(self.current)
    }

    /// Declares a variable, which is zero until it is written.
    pub(crate) fn variable(&mut self, ty: Type) -> Result<Variable> {
        let variable = self.ir.types.push(ty);
        self.ssa.allow_unwritten(variable)?;
        Ok(variable)
    }

    pub(crate) fn read(&mut self, variable: Variable) -> Result<Value> {
        self.ssa.read(&mut self.ir, self.current, variable)
    }

    pub(crate) fn write(&mut self, variable: Variable, value: Value) -> Result<()> {
        self.ssa.write(self.current, variable, value)
    }

    /// Makes a block, which seals itself once `edge_count` edges enter it.
    pub(crate) fn block(&mut self, edge_count: usize) -> Result<Block> {
        let block = self.ir.function.dfg.make_block();
        self.ssa.seal_after(&mut self.ir, block, edge_count)?;
        Ok(block)
    }

    pub(crate) fn switch_to(&mut self, block: Block) {
        self.ir.function.layout.append_block(block);
        self.current = block;
    }

    pub(crate) fn jump(&mut self, target: Block) -> Result<()> {
        let inst = self.cursor().ins().jump(target, &[]);
        self.add_edges(inst, &[target])
    }

    pub(crate) fn branch(&mut self, condition: Value, yes: Block, no: Block) -> Result<()> {
        let inst = self.cursor().ins().brif(condition, yes, &[], no, &[]);
        self.add_edges(inst, &[yes, no])
    }

    fn add_edges(&mut self, inst: Inst, targets: &[Block]) -> Result<()> {
        for (position, &target) in targets.iter().enumerate() {
            self.ir.incoming[target].push((inst, position));
            self.ssa.add_edge(&mut self.ir, self.current, target)?;
        }
        Ok(())
    }

    pub(crate) fn finish(mut self) -> Result<Function> {
        self.ssa.finish(&mut self.ir)?;
        Ok(self.ir.function)
    }
}

struct Ir {
    function: Function,
    entry: Block,
    types: PrimaryMap<Variable, Type>,
    /// Each edge into a block, as a branch and a position among its targets.
    incoming: SecondaryMap<Block, Vec<(Inst, usize)>>,
}

impl Host for Ir {
    type Block = Block;
    type Variable = Variable;
    type Value = Value;

    fn new_phi(&mut self, block: Block, variable: Variable) -> Value {
        self.function
            .dfg
            .append_block_param(block, self.types[variable])
    }

    fn unwritten(&mut self, variable: Variable) -> Value {
        let mut top = FuncCursor::new(&mut self.function).at_first_insertion_point(self.entry);
        match self.types[variable] {
            types::F64 => top.ins().f64const(0.0),
            integer => top.ins().iconst(integer, 0),
        }
    }

    fn operands(&self) -> impl Iterator<Item = Value> {
        let (layout, dfg) = (&self.function.layout, &self.function.dfg);
        let insts = layout.blocks().flat_map(|block| layout.block_insts(block));
        insts.flat_map(|inst| dfg.inst_values(inst))
    }

    fn remove_phi(&mut self, phi: Value, replacement: Option<Value>) {
        self.function.dfg.swap_remove_block_param(phi);
        if let Some(replacement) = replacement {
            self.function.dfg.change_to_alias(phi, replacement);
        }
    }

    fn complete_phis(&mut self, block: Block, phis: Phis<'_, Block, Value>) {
        let dfg = &mut self.function.dfg;
        // Removing by swaps takes constant time, but has shuffled the parameters.
        dfg.detach_block_params(block);
        phis.values()
            .for_each(|phi| dfg.attach_block_param(block, phi));
        for (&(inst, position), (_, args)) in self.incoming[block].iter().zip(phis.by_edge()) {
            let targets = dfg.insts[inst]
                .branch_destination_mut(&mut dfg.jump_tables, &mut dfg.exception_tables);
            args.for_each(|arg| targets[position].append_argument(arg, &mut dfg.value_lists));
        }
    }
}
