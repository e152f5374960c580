//! Showing a function that is half built.
//!
//! Until the end, the engine keeps phis to itself and has not looked for their operands. So this
//! module asks a copy of it for them, and writes them into a copy of the function.

use alloc::{format, string::String, vec::Vec};
use core::fmt;

use cranelift_entity::{EntityRef, SecondaryMap};

use super::variables::PhiMaker;
use super::{Draft, Stage, Var};
use crate::ir::{AnyFunction, Block, Definition, Skeleton, Value};
use crate::ssa::Engine;
use crate::text::{Line, Printer, write_comment};

/// A draft's function with its phis in place.
struct Preview<'a, 'd> {
    function: Skeleton,
    engine: Engine,
    draft: &'a Draft<'d>,
    /// Each variable's value in the current block, if there is one.
    current_values: Vec<Value>,
}

/// A phi, with a value for each incoming edge once its block is sealed.
#[derive(Clone)]
struct Phi {
    value: Value,
    operands: Vec<Value>,
}

impl<'a, 'd> Preview<'a, 'd> {
    /// None if the draft has handed over its function.
    fn of(draft: &'a Draft<'d>) -> Option<Self> {
        let mut preview = (draft.stage != Stage::Taken).then(|| Self {
            function: draft.function.clone(),
            engine: draft.engine.clone(),
            draft,
            current_values: Vec::new(),
        })?;
        preview.function.part_from_twin();
        if draft.stage == Stage::Placed {
            return Some(preview);
        }
        if let Some(block) = draft.current_block() {
            let variables = (0..draft.variables.len()).map(Var::new);
            preview.current_values = variables.map(|var| preview.read(block, var)).collect();
        }
        let phis = preview.find_phis();
        for block in preview.function.all_blocks() {
            preview.place_phis(block, &phis[block]);
        }
        Some(preview)
    }

    fn read(&mut self, block: Block, var: Var) -> Value {
        self.engine.switch_to(block.into());
        let ir = PhiMaker::new(&mut self.function, &self.draft.variables);
        Value::new(self.engine.read(ir, var.into()).value.index())
    }

    /// Reading one phi's operands can bring more phis to light, which the loop then reaches.
    fn find_phis(&mut self) -> SecondaryMap<Block, Vec<Phi>> {
        let mut phis = SecondaryMap::<Block, Vec<Phi>>::new();
        for position in 0.. {
            let Some((id, block, var)) = self.engine.phi(position) else {
                break;
            };
            let (value, block) = (Value::new(id.index()), Block::new(block.index()));
            let replacement = self.engine.resolve(id);
            if replacement != id {
                self.function.alias(value, Value::new(replacement.index()));
                continue;
            }
            let sources: Vec<Block> = if self.draft.is_sealed(block) {
                self.function.predecessors(block).collect()
            } else {
                Vec::new()
            };
            let operands = sources.into_iter().map(|it| self.read(it, Var::new(var.index())));
            let operands = operands.collect();
            phis[block].push(Phi { value, operands });
        }
        phis
    }

    fn place_phis(&mut self, block: Block, phis: &[Phi]) {
        self.function.append_params(block, phis.iter().map(|phi| phi.value));
        if self.draft.is_sealed(block) {
            let operands = |edge: usize| phis.iter().map(move |phi| phi.operands[edge]);
            self.function.append_args_to_each(block, operands);
        }
    }
}

impl Draft<'_> {
    /// The block that is being filled. There is none once control has left, or at the end.
    pub(crate) fn current_block(&self) -> Option<Block> {
        (!self.has_left() && !self.is_finished()).then(|| self.current())
    }

    /// The function so far with its phis, unless it has been handed over.
    pub(super) fn preview_skeleton(&self) -> Option<Skeleton> {
        Preview::of(self).map(|preview| preview.function)
    }

    /// The ways in which `block` is not done, given the `preview` that has its phis.
    fn remarks(&self, preview: &Skeleton, block: Block) -> Vec<String> {
        let is_sealed = self.is_sealed(block) || self.is_finished();
        let states = [
            (self.current_block() == Some(block), "current"),
            (!self.function.contains(block), "not begun"),
            (!self.is_reachable(block), "unreachable"),
            (!is_sealed, "unsealed"),
        ];
        let states = states.into_iter().filter(|&(holds, _)| holds);
        let phis = preview.params(block)[self.function.params(block).len()..].iter();
        let incomplete = phis.filter(|_| !is_sealed);
        (states.map(|(_, state)| state.into()))
            .chain(incomplete.map(|&phi| format!("{} is incomplete", preview.show_value(phi))))
            .collect()
    }

    fn write_variables(
        &self,
        f: &mut fmt::Formatter<'_>,
        preview: &Preview<'_, '_>,
    ) -> fmt::Result {
        let function = &preview.function;
        if !preview.current_values.is_empty() {
            write!(f, "\n; variables in {}:", function.show_block(self.current()))?;
        }
        for (index, &value) in preview.current_values.iter().enumerate() {
            let (name, value) = (self.show_var(Var::new(index)), function.resolve(value));
            match function.definition(value) {
                Some(Definition::Undefined) => {
                    write_comment(f, "", format_args!("  {name} is undefined"))
                }
                _ => {
                    write_comment(f, "", format_args!("  {name} = {}", function.show_value(value)))
                }
            }?;
        }
        Ok(())
    }
}

impl fmt::Display for Draft<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(preview) = Preview::of(self) else {
            return f.write_str("; the function is finished");
        };
        let function = &preview.function;
        let not_begun = function.all_blocks().filter(|&it| !function.contains(it));
        let blocks: Vec<Block> = function.blocks().chain(not_begun).collect();
        let printer = Printer::new(AnyFunction { skeleton: function, terms: self.terms() }, f);
        printer.write(f, &blocks, &mut |f, line| match line {
            Line::Block(block) => match self.remarks(function, block).join(", ").as_str() {
                "" => Ok(()),
                remarks => write!(f, " ; {remarks}"),
            },
            Line::Function | Line::Inst(_) => Ok(()),
        })?;
        self.write_variables(f, &preview)
    }
}
