//! SSA repair: a value with several definitions is a variable again, and gets its phis anew.

mod region;

use alloc::vec::Vec;

use super::Editor;
use super::change::Change;
use super::copies::Copies;
use crate::ir::error::Error;
use crate::ir::{Block, Dialect, Use, Value};
use region::{Region, Source};

/// One of a variable's definitions, which holds behind `position` in `block`.
#[derive(Clone, Copy)]
struct Write {
    block: Block,
    position: u64,
    value: Value,
}

/// The most definitions for which repair skips the parts of the dominator tree that hold none.
/// Each skip costs a query for each definition.
const MOST_WRITES_TO_SKIP: usize = 16;

/// Repair. It looks only at reachable code, so put the edges in place first.
impl<D: Dialect> Editor<'_, D> {
    /// Gives `value` further definitions, and each of its uses the one that comes last on the way
    /// there, through new phis where ways join.
    ///
    /// Each of `others` holds from the start of its block, or from its own instruction if that is in
    /// the block. A use that some path reaches without any definition is a dominance error.
    ///
    /// ```
    #[doc = super::example!()]
    /// # use sealant::edit::{At, Editor};
    /// # let mut editor = Editor::new(&mut function)?;
    /// editor.transaction(|editor| {
    ///     editor.insert(At::End(join), Op::Print, [sum])?; // the edge from the entry avoids `sum`
    ///     editor.repair(sum, [(entry, x)])
    /// })?;
    /// assert_eq!(editor.params(join).len(), 2);
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn repair(
        &mut self,
        value: Value,
        others: impl IntoIterator<Item = (Block, Value)>,
    ) -> Result<(), Error> {
        self.edit(|editor| {
            let value = editor.own_value(value)?;
            let mut writes = Vec::from_iter(editor.home(value).map(|it| editor.write(it, value)));
            for (block, other) in others {
                writes.push(editor.write(editor.own(block)?, editor.own_value(other)?));
            }
            let uses = editor.uses_to_repair(value).collect();
            editor.repair_uses(value, writes, uses);
            Ok(())
        })
    }

    /// Repairs each cloned value together with its copy: the uses of both get whichever comes last.
    /// See [`clone_blocks`](Self::clone_blocks).
    #[track_caller]
    pub fn repair_copies(&mut self, copies: &Copies) -> Result<(), Error> {
        self.edit(|editor| {
            for &original in copies.originals() {
                let pair = [original, copies.value(original)];
                if pair
                    .iter()
                    .all(|&it| editor.made(it) && editor.is_local(it))
                {
                    continue;
                }
                let pair = editor.own_values(&pair)?;
                let writes = pair
                    .iter()
                    .flat_map(|&it| Some(editor.write(editor.home(it)?, it)));
                let writes = writes.collect();
                let uses = pair.iter().flat_map(|&it| editor.uses_to_repair(it));
                editor.repair_uses(original, writes, uses.collect());
            }
            Ok(())
        })
    }

    fn write(&mut self, block: Block, value: Value) -> Write {
        let position = match self.home(value) == Some(block) {
            true => self.positions.of_definition(self.function, value),
            false => 0,
        };
        Write {
            block,
            position,
            value,
        }
    }

    /// Whether no other block uses `value`. A terminator's result never leaves its own edges.
    fn is_local(&self, value: Value) -> bool {
        let home = self.home(value);
        self.uses_to_repair(value)
            .all(|place| Some(self.use_block(place)) == home)
    }

    fn uses_to_repair(&self, value: Value) -> impl Iterator<Item = Use> {
        self.uses_of(value)
            .filter(move |_| self.home(value).is_some())
    }

    /// Where no write reaches, `model` stays. The check then finds the path, if there is one.
    fn repair_uses(&mut self, model: Value, mut writes: Vec<Write>, uses: Vec<Use>) {
        let (tree, view) = self.tree();
        tree.drop_unreachable(view.function);
        writes.retain(|it| tree.contains(it.block));
        writes.sort_by_key(|it| (it.block, it.position));
        let mut region = Region::new(model, writes.iter().map(|it| (it.block, it.value)));
        let written: Vec<Block> = writes.iter().map(|it| it.block).collect();

        let mut reads = Vec::new();
        for place in uses {
            let user = self.use_inst(place);
            let (block, position) = (
                self.inst_block(user),
                self.positions.of(self.function, user),
            );
            if self.tree().0.contains(block) {
                let after =
                    writes.partition_point(|it| (it.block, it.position) < (block, position));
                match writes[..after].last().filter(|it| it.block == block) {
                    Some(write) => self.replace_use(place, write.value),
                    None => reads.push((place, region.start_of(self.same_start(block, &written)))),
                }
            }
        }
        while let Some(block) = region.next_unconnected() {
            let predecessors: Vec<Block> = self.predecessors(block).collect();
            let sources = predecessors.into_iter().map(|it| match it {
                _ if !self.tree().0.contains(it) => Source::Unreachable,
                _ if written.binary_search(&it).is_ok() => Source::EndOf(it),
                _ => Source::StartOf(self.same_start(it, &written)),
            });
            region.connect(block, sources);
        }

        let starts = reads.iter().map(|&(_, start)| start);
        let solution = region.solve(starts, || self.make_value_like(model));
        for (block, phi, args) in solution.phis {
            self.push_param(block, phi, args);
        }
        for ((place, _), value) in reads.into_iter().zip(solution.values) {
            self.replace_use(place, value);
        }
    }

    /// The highest dominator of `block` at whose start the variable is sure to have the same value.
    /// The paths between them stay in its subtree, which holds no write.
    fn same_start(&mut self, block: Block, written: &[Block]) -> Block {
        let (tree, view) = self.tree();
        match written.len() <= MOST_WRITES_TO_SKIP {
            true => tree.highest_without(view.function, block, written),
            false => block,
        }
    }

    fn replace_use(&mut self, place: Use, value: Value) {
        if self.value_at(place) != Some(value) {
            self.change(Change::SetUse(place, value));
        }
    }
}
