//! One walk over a whole function, which finds its faults of structure and dominance.

use alloc::{format, vec, vec::Vec};
use core::cell::OnceCell;
use core::fmt::Display;

use cranelift_entity::EntityRef;
use hashbrown::HashSet;

use super::dominance::{BrokenUse, Role};
use super::inst::InstChecker;
use super::report::ERRORS_WITH_PATHS;
use crate::graph::dominators::DominatorTree;
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{Block, Definition, Dialect, Function, Inst, Use, Value};

/// The faults of structure and dominance, in the order of the function's text.
///
/// Until the first, `on_sound` gets each instruction, so that other checks need no walk of their own.
pub(super) fn walk<D: Dialect>(
    function: &Function<D>,
    mut on_sound: impl FnMut(Inst),
) -> Vec<Error> {
    let mut walk = Walk {
        function,
        tree: OnceCell::new(),
        checker: InstChecker::new(function),
        is_passed: vec![false; function.value_bound()],
        numbers: function.is_parsed().then(|| Numbers::for_all_of(function)),
        paths_left: ERRORS_WITH_PATHS,
    };
    if function.is_parsed() {
        walk.define_undefined_values();
    }
    let mut errors = Vec::new();
    for block in function.blocks() {
        walk.check_block(block);
        if !walk.checker.errors.is_empty() {
            errors.extend(walk.checker.errors.drain(..).map(|it| it.in_block(block)));
        }
        for inst in function.insts(block) {
            walk.check_inst(block, inst);
            walk.checker.move_errors(inst, &mut errors);
            if errors.is_empty() {
                on_sound(inst);
            }
        }
    }
    errors
}

struct Walk<'a, D: Dialect> {
    function: &'a Function<D>,
    /// Many small functions never need it.
    tree: OnceCell<DominatorTree<Block>>,
    checker: InstChecker<'a, D>,
    /// Whether the walk has passed each value's definition.
    is_passed: Vec<bool>,
    /// Only parsed text can give one number to two blocks or values.
    numbers: Option<Numbers>,
    paths_left: usize,
}

/// The numbers that the walk has seen defined.
struct Numbers {
    blocks: HashSet<u64>,
    values: HashSet<u64>,
}

impl Numbers {
    fn for_all_of<D: Dialect>(function: &Function<D>) -> Self {
        Self {
            blocks: HashSet::with_capacity(function.block_bound()),
            values: HashSet::with_capacity(function.value_bound()),
        }
    }
}

impl<D: Dialect> Walk<'_, D> {
    /// They stand in no block, but take a number.
    fn define_undefined_values(&mut self) {
        let function = self.function;
        (0..function.value_bound())
            .map(|index| function.handle(index))
            .filter(|&value| is_undefined(function, value) && function.contains(value))
            .for_each(|value| self.define(value));
    }

    fn check_block(&mut self, block: Block) {
        let function = self.function;
        if let Some(numbers) = &mut self.numbers
            && !numbers.blocks.insert(function.block_number(block))
        {
            self.report_duplicate(&function.show_block(block));
        }
        for &param in function.params(block) {
            self.define(param);
        }
        if let Some(merge) = function.merge(block) {
            for declared in [merge.block].into_iter().chain(merge.continue_target) {
                self.checker.check_is_placed(declared);
            }
        }
        if function.terminator(block).is_none() {
            let block = function.show_block(block);
            let message = format!("{block} does not end in a terminator");
            self.checker.report(ErrorKind::Unterminated, message);
        }
    }

    #[inline(always)]
    fn check_inst(&mut self, block: Block, inst: Inst) {
        let function = self.function;
        if function.is_terminator(inst) && function.next_inst(inst).is_some() {
            let block = function.show_block(block);
            let message = format!("{block} goes on after this terminator");
            self.checker.report(ErrorKind::AfterTerminator, message);
        }
        if function.all_uses(inst, |value| self.is_defined_above(value, block)) {
            self.checker.check_shape_and_targets(inst);
        } else {
            self.check_with_each_use(block, inst);
        }
        for result in function.results(inst) {
            self.define(result);
        }
    }

    /// Whether the walk has passed a definition of `value` that dominates `block`. That settles
    /// nearly all uses.
    #[inline(always)]
    fn is_defined_above(&self, value: Value, block: Block) -> bool {
        self.is_passed.get(value.index()) == Some(&true)
            && (self.function.home(value)).is_some_and(|home| self.dominates(home, block))
    }

    #[inline]
    fn dominates(&self, above: Block, below: Block) -> bool {
        above == below || above == self.function.entry() || self.tree().dominates(above, below)
    }

    fn tree(&self) -> &DominatorTree<Block> {
        self.tree.get_or_init(|| DominatorTree::new(self.function))
    }

    #[inline(never)]
    fn check_with_each_use(&mut self, block: Block, inst: Inst) {
        let function = self.function;
        self.checker.check_structure(inst);
        for (place, value) in function.uses_by(inst) {
            let is_passed_on =
                matches!(place, Use::Argument(..)) && function.is_own_result(inst, value);
            if !is_passed_on && !self.is_available(value, block) {
                self.report_use(value, block, Role::of(function, place));
            }
        }
    }

    fn is_available(&self, value: Value, block: Block) -> bool {
        let function = self.function;
        match function.home(value).filter(|_| function.contains(value)) {
            // The instruction's own checks cover missing values, and results that stay on their edges.
            None => true,
            Some(home) if home != block => self.dominates(home, block),
            Some(_) => {
                self.is_passed[value.index()]
                    || is_undefined(function, value)
                    || function.normal_edge(value).is_some()
                    || !self.tree().is_reachable(block)
            }
        }
    }

    #[inline(always)]
    fn define(&mut self, value: Value) {
        let mut is_new = !core::mem::replace(&mut self.is_passed[value.index()], true);
        if let Some(numbers) = &mut self.numbers {
            is_new &= numbers.values.insert(self.function.value_number(value));
        }
        if !is_new {
            self.report_duplicate(&self.function.show_value(value));
        }
    }

    #[cold]
    fn report_duplicate(&mut self, shown: &dyn Display) {
        let message = format!("{shown} is defined twice");
        self.checker.report(ErrorKind::DuplicateDefinition, message);
    }

    #[cold]
    fn report_use(&mut self, value: Value, block: Block, role: Role<'_>) {
        let broken = BrokenUse {
            value,
            block,
            role,
            made_at: None,
        };
        self.checker.errors.push(match self.paths_left {
            0 => broken.error_without_path(self.function),
            _ => broken.error(self.function, self.function),
        });
        self.paths_left = self.paths_left.saturating_sub(1);
    }
}

fn is_undefined<D: Dialect>(function: &Function<D>, value: Value) -> bool {
    function.definition(value) == Some(Definition::Undefined)
}
