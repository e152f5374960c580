//! Adding and removing phis.

use alloc::{format, vec::Vec};

use super::Editor;
use super::change::Change;
use super::handles::misuse;
use crate::budgets::MOST_TO_REMOVE_SINGLY;
use crate::ir::error::Error;
use crate::ir::{Block, Definition, Dialect, Edge, Function, Value};

/// Block parameters.
impl<D: Dialect> Editor<'_, D> {
    /// Gives `block` a last parameter, and each incoming edge the argument that `arg` chooses.
    ///
    /// ```
    #[doc = super::example!()]
    /// # let mut editor = sealant::edit::Editor::new(&mut function)?;
    /// let twin = editor.add_param(join, "twin", Type::Int, |f, edge| f.args(edge)[0])?;
    /// editor.replace_all_uses(result, twin)?;
    /// editor.remove_params([result])?;
    /// assert_eq!(editor.params(join), [twin]);
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn add_param(
        &mut self,
        block: Block,
        name: &str,
        ty: D::Type,
        mut arg: impl FnMut(&Function<D>, Edge) -> Value,
    ) -> Result<Value, Error> {
        self.edit(|editor| {
            editor.check_has_phis(editor.own(block)?)?;
            let edges = editor.incoming(block);
            let args = edges.map(|edge| editor.own_value(arg(editor, edge)));
            let args = args.collect::<Result<_, _>>()?;
            let name = editor.function.skeleton.add_symbol(name, None);
            let ty = editor.intern(ty);
            let param = editor.function.skeleton.make_value(ty, name);
            editor.push_param(block, param, args);
            Ok(param)
        })
    }

    /// Removes phis of any blocks, with their arguments. No other uses of them may remain.
    ///
    /// The rest keep their order. Removing one costs its distance from the nearer end, so remove
    /// many from the middle in one call.
    #[track_caller]
    pub fn remove_params(&mut self, params: impl AsRef<[Value]>) -> Result<(), Error> {
        self.edit(|editor| {
            let places = params.as_ref().iter().map(|&it| editor.place_of_phi(it));
            let mut places = places.collect::<Result<Vec<_>, _>>()?;
            places.sort_unstable();
            places.dedup();
            for removed in places.chunk_by(|a, b| a.0 == b.0) {
                editor.remove_positions(removed);
            }
            Ok(())
        })
    }

    /// Removes the parameters at these places, which must be sorted and lie in one block.
    fn remove_positions(&mut self, removed: &[(Block, usize)]) {
        let (block, first) = removed[0];
        if removed.len() <= MOST_TO_REMOVE_SINGLY.get() {
            for &(_, position) in removed.iter().rev() {
                self.change(Change::RemoveParam(block, position));
            }
            return;
        }
        let kept: Vec<(Value, Vec<Value>)> = (first..self.params(block).len())
            .filter(|&position| removed.binary_search(&(block, position)).is_err())
            .map(|position| {
                let args = self.incoming(block).map(|edge| self.args(edge)[position]);
                (self.params(block)[position], args.collect())
            })
            .collect();
        self.truncate_params(block, first);
        for (param, args) in kept {
            self.push_param(block, param, args);
        }
    }

    pub(super) fn push_param(&mut self, block: Block, param: Value, args: Vec<Value>) {
        self.change(Change::InsertParam(block, self.params(block).len(), param, args));
    }

    pub(super) fn truncate_params(&mut self, block: Block, count: usize) {
        for position in (count..self.params(block).len()).rev() {
            self.change(Change::RemoveParam(block, position));
        }
    }

    /// Gives a block without incoming edges a parameter with the type and name of `model`.
    pub(super) fn add_param_like(&mut self, block: Block, model: Value) -> Value {
        let param = self.make_value_like(model);
        self.push_param(block, param, Vec::new());
        param
    }

    pub(super) fn make_value_like(&mut self, model: Value) -> Value {
        let ty = self.type_of(model);
        let name = self.value_symbol(model);
        self.function.skeleton.make_value(ty, name)
    }

    fn place_of_phi(&self, value: Value) -> Result<(Block, usize), Error> {
        // This does not resolve the handle. If the builder has removed the phi, that would give its
        // replacement, which is not the parameter that the caller means to remove.
        let Some(Definition::Param(block, position)) = self.definition(self.own(value)?) else {
            return Err(misuse(format!("{} is not a block's parameter", self.show_value(value))));
        };
        self.check_has_phis(block)?;
        Ok((block, position))
    }

    fn check_has_phis(&self, block: Block) -> Result<(), Error> {
        if block == self.entry() {
            Err(misuse("the entry's parameters are the function's, and cannot change"))
        } else {
            Ok(())
        }
    }
}
