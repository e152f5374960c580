//! The instructions and phis that no effect depends on.

use alloc::{vec, vec::Vec};

use cranelift_entity::{EntityRef, EntitySet};

use crate::ir::{Block, Definition, Dialect, Function, Inst, Kind, Skeleton, Value};

/// What [`Function::dead_code`] has found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeadCode {
    /// The dead instructions, from the end of the function to its start.
    pub insts: Vec<Inst>,
    /// The dead phis.
    pub phis: Vec<Value>,
}

impl<D: Dialect> Function<D> {
    /// The [pure](Dialect::is_pure) and [removable](Dialect::is_removable) ops, assertions and phis
    /// that nothing else depends on, even if they use each other in a cycle.
    ///
    /// ```
    /// use sealant::Builder;
    /// use sealant::basic::{Basic, Op};
    ///
    /// let mut b = Builder::new(Basic, "f");
    /// let one = b.op(Op::Int(1), []);
    /// b.op(Op::Add, [one, one]);
    /// b.ret([]);
    /// assert_eq!(b.finish()?.dead_code().insts.len(), 2);
    /// # Ok::<(), sealant::Error>(())
    /// ```
    pub fn dead_code(&self) -> DeadCode {
        find_dead(self, &EntitySet::new(), Some(&|inst| is_removable(self, inst)))
    }
}

/// Like [`Function::dead_code`], where the `kept` values count as used. Without
/// `is_removable`, only phis can be dead.
///
/// One sweep backwards meets most uses before their definitions. A use around a loop comes too late
/// for the sweep, so what it needs is followed afterwards.
pub(crate) fn find_dead(
    function: &Skeleton,
    kept: &EntitySet<Value>,
    is_removable: Option<&dyn Fn(Inst) -> bool>,
) -> DeadCode {
    let mut needs = Needs::new(function.value_bound(), kept);
    let mut insts = Vec::new();
    let mut phis = Vec::new();
    let blocks: Vec<Block> = function.blocks().collect();
    for &block in blocks.iter().rev() {
        if let Some(is_removable) = is_removable {
            for inst in function.insts(block).rev() {
                if is_removable(inst) && needs.pass(function.results(inst)) {
                    insts.push(inst);
                } else {
                    needs.add_operands(function, inst);
                }
            }
        } else {
            function.for_each_operand(block, |operand| needs.add(operand));
        }
        if block != function.entry() {
            for (position, &phi) in function.params(block).iter().enumerate() {
                if needs.pass([phi].into_iter()) {
                    phis.push(phi);
                } else {
                    needs.add_inputs(function, block, position);
                }
            }
        }
    }
    needs.catch_up(function);
    insts.retain(|&inst| needs.pass(function.results(inst)));
    phis.retain(|&phi| needs.pass([phi].into_iter()));
    DeadCode { insts, phis }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Need {
    /// The sweep has met neither a need for the value nor its definition.
    Ahead,
    Passed,
    Needed,
}

struct Needs {
    by_value: Vec<Need>,
    /// Values that were needed after the sweep had passed their definitions.
    missed: Vec<Value>,
}

impl Needs {
    fn new(value_bound: usize, kept: &EntitySet<Value>) -> Self {
        let mut by_value = vec![Need::Ahead; value_bound];
        kept.iter().for_each(|it| by_value[it.index()] = Need::Needed);
        Self { by_value, missed: Vec::new() }
    }

    /// Passes a definition by, if none of its values is needed so far.
    fn pass(&mut self, values: impl Iterator<Item = Value> + Clone) -> bool {
        let is_unneeded = values.clone().all(|it| self.by_value[it.index()] != Need::Needed);
        if is_unneeded {
            values.for_each(|it| self.by_value[it.index()] = Need::Passed);
        }
        is_unneeded
    }

    #[inline]
    fn add(&mut self, value: Value) {
        if core::mem::replace(&mut self.by_value[value.index()], Need::Needed) == Need::Passed {
            self.missed.push(value);
        }
    }

    fn add_operands(&mut self, function: &Skeleton, inst: Inst) {
        function.operands(inst).iter().for_each(|&it| self.add(it));
    }

    fn add_inputs(&mut self, function: &Skeleton, block: Block, position: usize) {
        function.incoming(block).for_each(|it| self.add(function.args(it)[position]));
    }

    fn catch_up(&mut self, function: &Skeleton) {
        let mut followed = EntitySet::new();
        while let Some(value) = self.missed.pop() {
            match function.definition(value) {
                Some(Definition::Result(inst, _)) if followed.insert(inst) => {
                    self.add_operands(function, inst);
                }
                Some(Definition::Param(block, position)) => {
                    self.add_inputs(function, block, position)
                }
                _ => {}
            }
        }
    }
}

pub(crate) fn is_removable<D: Dialect>(function: &Function<D>, inst: Inst) -> bool {
    match function.kind(inst) {
        Kind::Op(op) => {
            let dialect = function.dialect();
            (dialect.is_pure(op) || dialect.is_removable(op)) && !function.is_terminator(inst)
        }
        Kind::Assert(_) => true,
        _ => false,
    }
}
