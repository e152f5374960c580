//! Repairing the marks of source variables, with only the phis that the code has needed.

use alloc::{vec, vec::Vec};

use cranelift_entity::EntityRef;
use hashbrown::{HashMap, HashSet};

use super::Write;
use crate::budgets::MARK_REPAIR_STEPS;
use crate::edit::Editor;
use crate::edit::change::Change;
use crate::edit::tree::Tree;
use crate::ir::{Block, Definition, Dialect, Skeleton, SourceVar, Value};

impl<D: Dialect> Editor<'_, D> {
    /// Repairs the marks of a value and its copy, whose uses need no repair.
    pub(super) fn repair_only_marks(&mut self, pair: [Value; 2]) {
        let writes = self.writes_of(&pair);
        if writes.len() == pair.iter().filter(|&&it| self.contains(it)).count() {
            return self.repair_marks(&pair, &writes, &[]);
        }
        // One of the values is a terminator's result that has no block of its own. Giving it one
        // would change the code for the sake of debug information, so the marks say "none" instead.
        pair.into_iter().for_each(|it| self.move_marks(it, None));
    }

    /// Treats the marks that name the `repaired` values as uses, where `phis` are all that there are.
    /// Then marks each of those phis for the variables that arrive in its arguments.
    pub(super) fn repair_marks(
        &mut self,
        repaired: &[Value],
        writes: &[Write],
        phis: &[(Block, Value)],
    ) {
        let mut marks = Vec::new();
        let mut users = Vec::new();
        for &value in repaired.iter().filter(|&&it| writes.iter().any(|write| write.value == it)) {
            for mark in self.marks_naming(value) {
                if let Some(inst) = self.marked_inst(mark) {
                    marks.push(mark);
                    users.push(inst);
                }
            }
        }
        let mut vars: Vec<SourceVar> = marks.iter().map(|&it| self.marked_var(it)).collect();
        if vars.is_empty() {
            return;
        }
        // Making real values would change the numbers of later ones, and debug information must not
        // change the code. So these phis get made-up numbers, and are never added.
        let bound = self.value_bound();
        let mut count = 0;
        let solution = self.look_up(repaired[0], writes, &users, |_| {
            count += 1;
            Value::new(bound + count)
        });
        let by_block: HashMap<Block, Value> = phis.iter().copied().collect();
        let imagined = solution.phis.iter();
        let real: HashMap<_, _> = imagined.map(|it| (it.1, by_block.get(&it.0))).collect();
        for (mark, found) in marks.into_iter().zip(solution.values) {
            let value = found.and_then(|it| real.get(&it).map_or(Some(it), |phi| phi.copied()));
            self.change(Change::SetMarked(mark, value));
        }

        vars.sort_unstable();
        vars.dedup();
        for &(block, phi) in phis {
            let (tree, view) = self.tree();
            let held = vars.iter().filter(|&&var| arrives_in(view.function, tree, var, block, phi));
            let held: Vec<_> = held.map(|&var| (var, Some(phi))).collect();
            self.add_marks(self.top_of(block), held);
        }
    }
}

/// Whether the last mark of `var` on every path to `block` names what that path passes to `phi`.
fn arrives_in(function: &Skeleton, tree: &Tree, var: SourceVar, block: Block, phi: Value) -> bool {
    let mut tops = vec![(block, phi)];
    let mut seen = HashSet::new();
    let mut steps = 0;
    while let Some((block, value)) = tops.pop() {
        if block == function.entry() {
            return false;
        }
        let definition = function.definition(value);
        for edge in function.incoming(block) {
            let passed = match definition {
                Some(Definition::Param(home, at)) if home == block => function.args(edge)[at],
                _ => value,
            };
            let source = function.source(edge);
            let mut last = None;
            if !tree.contains(source) {
                continue;
            }
            for inst in function.insts(source).rev() {
                steps += 1 + function.mark_ids(inst).count();
                if steps > MARK_REPAIR_STEPS.get() || function.results(inst).any(|it| it == passed)
                {
                    return false;
                }
                last = function.marks(inst).filter(|it| it.0 == var).last();
                if last.is_some() {
                    break;
                }
            }
            match last {
                Some((_, marked)) if marked != Some(passed) => return false,
                None if seen.insert((source, passed)) => tops.push((source, passed)),
                _ => {}
            }
        }
    }
    true
}
