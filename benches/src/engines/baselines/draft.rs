//! A function under construction, whose instructions go straight into the IR.

use cranelift_entity::EntityRef;
use sealant::internals::{RawFunction, StoredKind};
use sealant::{Block, Dialect, Label, Value};

use super::graph::Graph;
use super::phis::{Name, Phis};
use crate::dialect::{Arithmetic, Op, Type};
use crate::trace::BlockId;

pub(in crate::engines) struct Draft {
    pub(super) function: RawFunction<Arithmetic>,
    pub(super) graph: Graph,
    pub(super) phis: Phis,
    pub(super) current: BlockId,
    operands: Vec<Value>,
    results: Vec<Type>,
}

impl Default for Draft {
    fn default() -> Self {
        Self {
            function: RawFunction::new(Arithmetic),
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
        self.function.set_return_types((0..results).map(|_| Type::I32));
        self.function.make_block("");
        self.phis.clear();
        let undefined = self.function.make_undefined(Type::I32);
        debug_assert!(Name::of_value(undefined) == Name::UNDEFINED);
    }

    pub(super) fn block(&mut self) -> BlockId {
        self.function.make_block("").index() as BlockId
    }

    pub(super) fn param(&mut self) -> Name {
        Name::of_value(self.function.add_param(Type::I32))
    }

    #[inline]
    pub(super) fn switch_to(&mut self, id: BlockId) {
        self.current = id;
        if !self.function.contains(self.current_block()) {
            self.function.place_block(self.current_block(), None);
        }
        self.function.set_tail(self.current_block());
    }

    /// Appends an op. Like any builder of this IR, it must ask the dialect for the result's type.
    #[inline(always)]
    pub(super) fn op<const N: usize>(&mut self, op: Op, operands: [Name; N]) -> Name {
        let operands = operands.map(|name| self.phis.value(name, &mut self.function));
        self.results.clear();
        Arithmetic
            .check(&op, &operands.map(|it| self.function.ty(it)), &mut self.results)
            .expect("traces are well typed");
        let result = self.function.push_op(op, &operands, self.results[0]);
        Name::of_value(Value::new(result as usize))
    }

    #[inline(always)]
    pub(super) fn terminate(
        &mut self,
        kind: StoredKind,
        operands: &[Name],
        targets: impl Iterator<Item = (Label<Type>, BlockId)>,
        extends_graph: bool,
    ) {
        let values = operands.iter().map(|&name| self.phis.value(name, &mut self.function));
        self.operands.clear();
        self.operands.extend(values);
        self.function.push_terminator(kind, &self.operands);
        targets.for_each(|(label, target)| {
            if extends_graph {
                self.graph.add_edge(self.current, target);
            }
            (self.function).push_edge(label, Block::new(target as usize), &[]);
        });
    }

    fn current_block(&self) -> Block {
        Block::new(self.current as usize)
    }
}
