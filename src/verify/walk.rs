//! One walk over a whole function, which finds its faults of structure and dominance.

use alloc::{format, vec, vec::Vec};
use core::cell::OnceCell;
use core::fmt::Display;

use cranelift_entity::EntityRef;
use hashbrown::HashSet;

use super::dominance::{BrokenUse, Role};
use super::inst::InstChecker;
use crate::graph::dominators::DominatorTree;
use crate::ir::error::{ERRORS_WITH_PATHS, Error, ErrorKind};
use crate::ir::{Block, Definition, Inst, Skeleton, Use, Value, View};

const NOT_PASSED: u32 = u32::MAX;
/// The home of a value that has been passed, but whose uses need a closer look.
const UNUSUAL: u32 = u32::MAX - 1;

/// The faults of structure and dominance, in the order of the function's text.
///
/// Until the first, `on_sound` gets each instruction, so that other checks need no walk of their own.
pub(super) fn walk(function: &Skeleton, mut on_sound: impl FnMut(&View<'_>)) -> Vec<Error> {
    let mut walk = Walk {
        function,
        tree: OnceCell::new(),
        checker: InstChecker::new(function),
        homes: vec![NOT_PASSED; function.value_bound()],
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
        let mut insts = function.insts(block);
        while let Some(inst) = insts.next() {
            let view = function.view(inst);
            if view.is_terminator && !insts.is_done() {
                walk.report_early_end(block);
            }
            walk.check_inst(block, &view);
            walk.checker.move_errors(inst, &mut errors);
            if errors.is_empty() {
                on_sound(&view);
            }
        }
    }
    errors
}

struct Walk<'a> {
    function: &'a Skeleton,
    /// The dominator tree. It is built on first use, since many small functions never need it.
    tree: OnceCell<DominatorTree<Block>>,
    checker: InstChecker<'a>,
    /// For each value, the index of its home if the walk has passed its definition.
    homes: Vec<u32>,
    /// The numbers that have been seen. Only a parsed function has this, since only text can give
    /// one number to two blocks or values.
    numbers: Option<Numbers>,
    paths_left: usize,
}

/// The numbers that the walk has seen defined.
struct Numbers {
    blocks: HashSet<u64>,
    values: HashSet<u64>,
}

impl Numbers {
    fn for_all_of(function: &Skeleton) -> Self {
        Self {
            blocks: HashSet::with_capacity(function.block_bound()),
            values: HashSet::with_capacity(function.value_bound()),
        }
    }
}

impl Walk<'_> {
    /// Defines the undefined values, which stand in no block but have numbers like other values.
    fn define_undefined_values(&mut self) {
        let function = self.function;
        (0..function.value_bound())
            .map(|index| function.handle(index))
            .filter(|&value| is_undefined(function, value) && function.contains(value))
            .for_each(|value| self.define(value, function.entry().index));
    }

    fn check_block(&mut self, block: Block) {
        let function = self.function;
        if let Some(numbers) = &mut self.numbers
            && !numbers.blocks.insert(function.block_number(block))
        {
            self.report_duplicate(&function.show_block(block));
        }
        for &param in function.params(block) {
            self.define(param, block.index);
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

    #[cold]
    fn report_early_end(&mut self, block: Block) {
        let block = self.function.show_block(block);
        let message = format!("{block} goes on after this terminator");
        self.checker.report(ErrorKind::AfterTerminator, message);
    }

    #[inline(always)]
    fn check_inst(&mut self, block: Block, view: &View<'_>) {
        let function = self.function;
        let are_defined =
            |values: &[Value]| values.iter().all(|&it| self.is_defined_above(it, block));
        if are_defined(view.operands) && view.edges.iter().all(|&it| are_defined(function.args(it)))
        {
            self.checker.check_shape_and_targets(view);
        } else {
            self.check_with_each_use(block, view.inst);
        }
        for result in view.results.clone() {
            let home = if view.is_terminator {
                function.home(result).map_or(UNUSUAL, |it| it.index)
            } else {
                block.index
            };
            self.define(result, home);
        }
    }

    /// Whether the walk has passed a definition of `value` that dominates `block`. That settles
    /// nearly all uses.
    #[inline(always)]
    fn is_defined_above(&self, value: Value, block: Block) -> bool {
        let home = self.homes.get(value.index()).copied().unwrap_or(NOT_PASSED);
        home < UNUSUAL && self.dominates(Block::new(home as usize), block)
    }

    #[inline(always)]
    fn dominates(&self, above: Block, below: Block) -> bool {
        (above.index == below.index) | (above.index == 0) || self.tree().dominates(above, below)
    }

    #[inline(always)]
    fn tree(&self) -> &DominatorTree<Block> {
        let function = self.function;
        self.tree.get_or_init(|| DominatorTree::of_indices(function, function.block_bound()))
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
            // A value without a block is either missing, or a result that exists only on its
            // terminator's edges. The checks of the instruction report a wrong use of either.
            None => true,
            Some(home) if home != block => self.dominates(home, block),
            Some(_) => {
                self.homes[value.index()] != NOT_PASSED
                    || is_undefined(function, value)
                    || function.normal_edge(value).is_some()
                    || !self.tree().is_reachable(block)
            }
        }
    }

    #[inline(always)]
    fn define(&mut self, value: Value, home: u32) {
        let mut is_new = core::mem::replace(&mut self.homes[value.index()], home) == NOT_PASSED;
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
        let broken = BrokenUse { value, block, role, made_at: None };
        self.checker.errors.push(match self.paths_left {
            0 => broken.error_without_path(self.function),
            _ => broken.error(self.function, None),
        });
        self.paths_left = self.paths_left.saturating_sub(1);
    }
}

fn is_undefined(function: &Skeleton, value: Value) -> bool {
    function.definition(value) == Some(Definition::Undefined)
}
