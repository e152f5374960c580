//! Which constructs of a structured function its effects depend on.
//!
//! This is aggressive dead-code elimination, with constructs in place of control dependence. An
//! instruction that is needed needs its operands and the constructs around it. A construct that is
//! needed needs the terminators that choose the way through it. So a value that only decides whether
//! to change itself is not needed, and nor is the selection that changes it.

use alloc::vec::Vec;

use super::outline::Outline;
use crate::entity::EntitySet;
use crate::types::Fold;
use crate::{Block, Definition, Dialect, Function, Inst, Kind, Merge, Value};

pub(super) struct Needs {
    headers: EntitySet<Block>,
    values: EntitySet<Value>,
    insts: EntitySet<Inst>,
    /// What is needed, and has not had its own needs added yet.
    pending: Vec<Need>,
}

enum Need {
    Construct(Block),
    Value(Value),
}

impl Needs {
    pub(super) fn find<D: Fold>(function: &Function<D>, outline: &Outline) -> Self {
        let mut needs = Self {
            headers: EntitySet::new(),
            values: EntitySet::new(),
            insts: EntitySet::new(),
            pending: Vec::new(),
        };
        for &block in &outline.blocks {
            let is_sure_to_end = |merge: Merge| {
                function.dialect().assumes_loops_end() && outline.is_reachable.contains(merge.block)
            };
            if outline.repeating.contains(block)
                && !function.merge(block).is_some_and(is_sure_to_end)
            {
                needs.add_construct(Some(block));
            }
            let is_in_construct = outline.innermost[block].is_some();
            for inst in function.insts(block) {
                let has_effect = match function.kind(inst) {
                    Kind::Op(op) => {
                        !function.dialect().is_pure(op) && !function.dialect().is_removable(op)
                    }
                    Kind::Assert(_) => false,
                    Kind::Jump | Kind::Branch | Kind::Switch => !is_in_construct,
                    _ => true,
                };
                if has_effect {
                    needs.add_inst(function, outline, inst);
                }
            }
        }
        while let Some(need) = needs.pending.pop() {
            needs.follow(function, outline, need);
        }
        needs
    }

    /// Whether the construct of `header` is needed.
    pub(super) fn construct(&self, header: Block) -> bool {
        self.headers.contains(header)
    }

    fn follow<D: Dialect>(&mut self, function: &Function<D>, outline: &Outline, need: Need) {
        match need {
            Need::Construct(header) => {
                self.add_construct(outline.outer[header]);
                for &chooser in &outline.choosers[header] {
                    self.add_terminator(function, outline, chooser);
                }
            }
            Need::Value(value) => match function.definition(value) {
                Some(Definition::Result(inst, _)) => self.add_inst(function, outline, inst),
                Some(Definition::Param(block, position)) => {
                    for edge in function.incoming(block) {
                        if outline.is_reachable.contains(function.source(edge)) {
                            self.add_value(function.args(edge)[position]);
                            self.add_terminator(function, outline, function.source(edge));
                        }
                    }
                }
                _ => {}
            },
        }
    }

    fn add_terminator<D: Dialect>(
        &mut self,
        function: &Function<D>,
        outline: &Outline,
        block: Block,
    ) {
        self.add_construct(outline.innermost[block]);
        function.terminator(block).into_iter().for_each(|it| self.add_inst(function, outline, it));
    }

    fn add_inst<D: Dialect>(&mut self, function: &Function<D>, outline: &Outline, inst: Inst) {
        if self.insts.insert(inst) {
            // A header's instructions run before its construct, unless that repeats them.
            let block = function.inst_block(inst);
            let is_repeated = outline.repeating.contains(block);
            self.add_construct(if is_repeated { Some(block) } else { outline.outer[block] });
            function.operands(inst).iter().for_each(|&it| self.add_value(it));
        }
    }

    fn add_construct(&mut self, header: Option<Block>) {
        self.pending.extend(header.filter(|&it| self.headers.insert(it)).map(Need::Construct));
    }

    fn add_value(&mut self, value: Value) {
        if self.values.insert(value) {
            self.pending.push(Need::Value(value));
        }
    }
}
