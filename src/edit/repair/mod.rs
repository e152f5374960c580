//! SSA repair: a value with several definitions is a variable again, and gets its phis anew.

mod marks;
mod region;

use alloc::vec::Vec;

use super::Editor;
use super::change::Change;
use super::copies::Copies;
use crate::budgets::MOST_WRITES_TO_SKIP;
use crate::ir::error::Error;
use crate::ir::{Block, Dialect, Inst, Use, Value};
use region::{Region, Solution, ValueSource};

/// One of a variable's definitions, which holds behind `position` in `block`.
#[derive(Clone, Copy)]
struct Write {
    block: Block,
    position: u64,
    value: Value,
}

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
            editor.give_home(value);
            let mut writes = editor.writes_of(&[value]);
            for (block, other) in others {
                writes.push(editor.write(editor.own(block)?, editor.own_value(other)?));
            }
            editor.repair_uses(&[value], &writes);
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
                if pair.iter().all(|&it| editor.made(it) && editor.is_local(it)) {
                    if editor.has_debug_info() {
                        editor.repair_only_marks(pair);
                    }
                    continue;
                }
                let pair = editor.own_values(&pair)?;
                pair.iter().for_each(|&it| editor.give_home(it));
                let writes = editor.writes_of(&pair);
                editor.repair_uses(&pair, &writes);
            }
            Ok(())
        })
    }

    fn write(&mut self, block: Block, value: Value) -> Write {
        let position = if self.home(value) == Some(block) {
            self.positions.of_definition(self.function, value)
        } else {
            0
        };
        Write { block, position, value }
    }

    /// Whether no other block uses `value`.
    fn is_local(&self, value: Value) -> bool {
        let home = self.home(value);
        self.uses_to_repair(value).all(|place| Some(self.use_block(place)) == home)
    }

    fn uses_to_repair(&self, value: Value) -> impl Iterator<Item = Use> {
        // An exception exists only on the edges of its own terminator, so it has no use to repair.
        let can_leave = self.home(value).is_some() || self.normal_edge(value).is_some();
        self.uses_past_edges(value).filter(move |_| can_leave)
    }

    fn writes_of(&mut self, values: &[Value]) -> Vec<Write> {
        let writes = values.iter();
        (writes.flat_map(|&it| Some(self.write(self.home(it)?, it)))).collect()
    }

    /// A use that no write reaches gets the first of the `repaired` values. If a path really
    /// avoids that value, the check after the edit finds the path and reports it.
    fn repair_uses(&mut self, repaired: &[Value], writes: &[Write]) {
        let uses = repaired.iter().flat_map(|&it| self.uses_to_repair(it));
        let (uses, model): (Vec<Use>, _) = (uses.collect(), repaired[0]);
        let users: Vec<Inst> = uses.iter().map(|&it| self.use_inst(it)).collect();
        let solution = self.look_up(model, writes, &users, |it| it.make_value_like(model));
        let mut phis = Vec::new();
        for (block, phi, args) in solution.phis {
            self.push_param(block, phi, args);
            phis.push((block, phi));
        }
        for (place, value) in uses.into_iter().zip(solution.values) {
            if let Some(value) = value {
                self.replace_use(place, value);
            }
        }
        if self.has_debug_info() {
            self.repair_marks(repaired, writes, &phis);
        }
    }

    /// Finds the definition that comes last on the way to each of the reachable `users`.
    fn look_up(
        &mut self,
        model: Value,
        writes: &[Write],
        users: &[Inst],
        mut make_phi: impl FnMut(&mut Self) -> Value,
    ) -> Solution<Option<Value>> {
        let (tree, view) = self.tree();
        let mut writes = writes.to_vec();
        tree.drop_unreachable(view.function);
        writes.retain(|it| tree.contains(it.block));
        writes.sort_by_key(|it| (it.block, it.position));
        let mut region = Region::new(model, writes.iter().map(|it| (it.block, it.value)));
        let written: Vec<Block> = writes.iter().map(|it| it.block).collect();

        let (mut values, mut reads) = (alloc::vec![None; users.len()], Vec::new());
        for (index, &user) in users.iter().enumerate() {
            let block = self.inst_block(user);
            let position = self.positions.of(self.function, user);
            if self.tree().0.contains(block) {
                let after =
                    writes.partition_point(|it| (it.block, it.position) < (block, position));
                match writes[..after].last().filter(|it| it.block == block) {
                    Some(write) => values[index] = Some(write.value),
                    None => reads.push((index, region.start_of(self.same_start(block, &written)))),
                }
            }
        }
        while let Some(block) = region.next_unconnected() {
            let predecessors: Vec<Block> = self.predecessors(block).collect();
            let sources = predecessors.into_iter().map(|it| match it {
                _ if !self.tree().0.contains(it) => ValueSource::Unreachable,
                _ if written.binary_search(&it).is_ok() => ValueSource::EndOf(it),
                _ => ValueSource::StartOf(self.same_start(it, &written)),
            });
            region.connect(block, sources);
        }

        let starts = reads.iter().map(|&(_, start)| start);
        let solution = region.solve(starts, || make_phi(self));
        for ((index, _), value) in reads.into_iter().zip(solution.values) {
            values[index] = Some(value);
        }
        let phis = solution.phis;
        Solution { phis, values }
    }

    /// The highest dominator of `block` at whose start the variable is sure to have the same value.
    /// The paths between them stay in its subtree, which holds no write.
    fn same_start(&mut self, block: Block, written: &[Block]) -> Block {
        let (tree, view) = self.tree();
        if written.len() <= MOST_WRITES_TO_SKIP.get() {
            tree.highest_without(view.function, block, written)
        } else {
            block
        }
    }

    fn replace_use(&mut self, place: Use, value: Value) {
        if self.value_at(place) != Some(value) {
            self.change(Change::SetUse(place, value));
        }
    }
}
