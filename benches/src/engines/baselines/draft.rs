//! A function under construction, whose instructions go straight into the IR.

use std::panic::Location;

use cranelift_entity::EntityRef;

use super::graph::Graph;
use super::phis::{Name, Phis};
use crate::dialect::{Arithmetic, Op, Type};
use crate::ir::{Block, Dialect, Function, Label, StoredKind, Symbol, Value};
use crate::trace::BlockId;

impl Dialect for Arithmetic {
    type Op = Op;
    type Type = Type;

    #[inline]
    fn check(&self, op: &Op, operands: &[Type], results: &mut Vec<Type>) -> Result<(), String> {
        sealant::Dialect::check(self, op, operands, results)
    }
}

pub(in crate::engines) struct Draft {
    pub(super) function: Function<Arithmetic>,
    pub(super) graph: Graph,
    pub(super) phis: Phis,
    pub(super) current: BlockId,
    operands: Vec<Value>,
    results: Vec<Type>,
}

impl Default for Draft {
    fn default() -> Self {
        Self {
            function: Function::new(Arithmetic, ""),
            graph: Graph::default(),
            phis: Phis::default(),
            current: 0,
            operands: Vec::new(),
            results: Vec::new(),
        }
    }
}

impl Draft {
    pub(super) fn restart(&mut self, results: u32) {
        self.function.reset("");
        self.function
            .set_return_types((0..results).map(|_| Type::I32));
        self.function.make_block("");
        self.phis.clear();
        let undefined = self.function.make_undefined(Type::I32);
        debug_assert!(Name::of_value(undefined) == Name::UNDEFINED);
    }

    pub(super) fn block(&mut self) -> BlockId {
        self.function.make_block("").index() as BlockId
    }

    pub(super) fn param(&mut self) -> Name {
        let (entry, param) = (
            self.function.entry(),
            self.function.make_value(Type::I32, Symbol::NONE),
        );
        self.function
            .insert_param(entry, self.function.params(entry).len(), param);
        Name::of_value(param)
    }

    #[inline]
    pub(super) fn switch_to(&mut self, id: BlockId) {
        self.current = id;
        if !self.function.contains(self.current_block()) {
            self.function.place_block(self.current_block(), None);
        }
    }

    /// Appends an op. Like any builder of this IR, it must ask the dialect for the result's type.
    #[inline(always)]
    pub(super) fn op<const N: usize>(&mut self, op: Op, operands: [Name; N]) -> Name {
        let operands = operands.map(|name| self.phis.value(name, &mut self.function));
        self.results.clear();
        Arithmetic
            .check(
                &op,
                &operands.map(|it| self.function.ty(it)),
                &mut self.results,
            )
            .expect("traces are well typed");
        let result = Value::new(self.function.value_bound());
        let (block, origin) = (Some(self.current_block()), Some(Location::caller()));
        self.function.make_inst(
            block,
            StoredKind::Op(op),
            &operands,
            &self.results,
            false,
            origin,
        );
        Name::of_value(result)
    }

    #[inline]
    pub(super) fn terminate(
        &mut self,
        kind: StoredKind<Op, Type>,
        operands: &[Name],
        targets: impl Iterator<Item = (Label<Type>, BlockId)>,
        extends_graph: bool,
    ) {
        let values = operands
            .iter()
            .map(|&name| self.phis.value(name, &mut self.function));
        self.operands.clear();
        self.operands.extend(values);
        let (block, origin) = (Some(self.current_block()), Some(Location::caller()));
        let inst = self
            .function
            .make_inst(block, kind, &self.operands, &[], false, origin);
        let edges = targets.map(|(label, target)| {
            if extends_graph {
                self.graph.add_edge(self.current, target);
            }
            (label, Block::new(target as usize), &[][..])
        });
        self.function.make_edges(inst, edges);
    }

    fn current_block(&self) -> Block {
        Block::new(self.current as usize)
    }
}
