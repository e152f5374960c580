//! Which value holds each source variable at each instruction, from the function's marks.

use alloc::vec::Vec;

use cranelift_entity::{EntityRef, EntitySet};

use super::holdings::{Holdings, Moment};
use crate::budgets::ADDED_MARKS;
use crate::graph::Groups;
use crate::graph::dominators::DominatorTree;
use crate::ir::{Block, Definition, Dialect, Function, Inst, Mark, Skeleton, SourceVar, Value};

impl<D: Dialect> Function<D> {
    /// Where the [tracked](crate::Builder::track) variables are at each instruction.
    ///
    /// To keep time and memory near-linear, a variable may lose its location in three large shapes:
    ///
    /// - Loops nest more than about a dozen deep, and one of them changes the variable and restores
    ///   its old value before the next turn. The variable then has no location at that loop's header.
    /// - Joins nest thousands deep. An editor's first edit of an edge adds marks at the joins. If it
    ///   would add over 256 times as many as the function has instructions and marks, it drops all
    ///   locations instead.
    /// - [Repair](crate::edit::Editor::repair) adds a phi, and would have to look at more than 4,096
    ///   instructions and marks to show that the phi holds the variable. The variable then has no
    ///   location after that phi.
    ///
    /// ```
    /// use sealant::Builder;
    /// use sealant::basic::{Basic, Op, Type};
    ///
    /// // x = n; if flag { x = 1 }; return n
    /// let mut b = Builder::new(Basic, "f");
    /// let (n, flag) = (b.param("n", Type::Int), b.param("flag", Type::Bool));
    /// let var = b.var("x", Type::Int);
    /// let x = b.track(var);
    /// b.write(var, n);
    /// let test = b.begin_if(flag);
    /// let one = b.op(Op::Int(1), []);
    /// b.write(var, one);
    /// b.end_if(test);
    /// b.ret([n]);
    /// let function = b.finish()?;
    ///
    /// let locations = function.locations();
    /// let ends = function.blocks().flat_map(|block| function.terminator(block));
    /// let held: Vec<_> = ends.map(|inst| locations.value(x, inst)).collect();
    /// // The entry, both arms and the join. Nothing reads `x` there, so no phi holds it.
    /// assert_eq!(held, [Some(n), Some(one), Some(n), None]);
    /// # Ok::<(), sealant::Error>(())
    /// ```
    pub fn locations(&self) -> Locations<'_, D> {
        Locations { function: self, holdings: self.holdings() }
    }
}

/// The result of [`Function::locations`].
///
/// Each answer is for the moment at which an instruction begins, and its value is available there.
/// A variable is in no value if some path leaves it unwritten, if its value has been deleted, if
/// paths with different values have joined and it needed no phi, or if an edit has skipped a write.
pub struct Locations<'f, D: Dialect> {
    function: &'f Function<D>,
    holdings: Holdings,
}

impl<D: Dialect> Locations<'_, D> {
    /// The value that holds `var` at `inst`, in logarithmic time.
    #[track_caller]
    pub fn value(&self, var: SourceVar, inst: Inst) -> Option<Value> {
        let function = self.function;
        function.declaration(var);
        let value = self.holdings.get(function.own(inst), var.index())?;
        Some(function.handle(value.index()))
    }

    /// The variables that some value holds at `inst`, by number.
    #[track_caller]
    pub fn at(&self, inst: Inst) -> impl Iterator<Item = (SourceVar, Value)> {
        let changes = self.changes(None, inst);
        changes.filter_map(|(var, value)| Some((var, value?)))
    }

    /// The variables whose locations at `inst` differ from those at `previous`, with the new ones.
    ///
    /// A back-end passes the instruction that it wrote last. The cost is that of the differences.
    #[track_caller]
    pub fn changes(
        &self,
        previous: Option<Inst>,
        inst: Inst,
    ) -> impl Iterator<Item = (SourceVar, Option<Value>)> {
        let function = self.function;
        if let Some(previous) = previous {
            function.own(previous);
        }
        let changes = self.holdings.changes(previous, function.own(inst));
        changes.map(|(var, value)| (SourceVar::new(var), value.map(|it| function.handle(it))))
    }
}

impl Skeleton {
    /// The value that holds each source variable at each instruction.
    pub(crate) fn holdings(&self) -> Holdings {
        let usable = match self.source_vars().len() {
            0 => EntitySet::new(),
            _ => usable_marks(self),
        };
        self.follow_marks(&|mark| self.marked_value(mark).filter(|_| usable.contains(mark)))
    }

    /// Like [`holdings`](Self::holdings), but with values that are deleted or not available too.
    pub(crate) fn holdings_as_marked(&self) -> Holdings {
        self.follow_marks(&|mark| self.named_value(mark))
    }

    /// Makes the marks of phis that may be undefined say "none", in a function without dead blocks.
    ///
    /// The search ignores such marks anyway. But a pass may put one of these phis in the place of a
    /// later one, and a mark outside its phi's block is believed.
    pub(crate) fn forget_undefined_phis(&mut self) {
        if self.source_vars().len() == 0 || !self.has_undefined() {
            return;
        }
        let blocks = Vec::from_iter(self.blocks());
        let doubtful = phis_of_undefined(self, &blocks);
        if doubtful.is_empty() {
            return;
        }
        let mut marks = Vec::new();
        for block in blocks {
            let own = self.insts(block).flat_map(|inst| self.mark_ids(inst));
            marks.extend(own.filter(|&mark| names_own_phi(self, block, mark, &doubtful)));
        }
        marks.into_iter().for_each(|mark| _ = self.replace_marked(mark, None));
    }

    /// How many marks one step may add, to keep locations as they are.
    pub(crate) fn most_added_marks(&self) -> usize {
        ADDED_MARKS.get().saturating_mul(self.inst_bound() + self.all_marks().count())
    }

    fn follow_marks(&self, value_of: &dyn Fn(Mark) -> Option<Value>) -> Holdings {
        Holdings::new(self, self.source_vars().len(), |moment, assignments| {
            if let Moment::Before(inst) = moment {
                let marks = self.mark_ids(inst);
                assignments.extend(marks.map(|it| (self.marked_var(it).as_u32(), value_of(it))));
            }
        })
    }
}

/// The marks whose values are available where they stand, which edits need not keep so, and are not
/// the doubtful phis of their blocks.
fn usable_marks(function: &Skeleton) -> EntitySet<Mark> {
    let dominators = DominatorTree::new(function);
    let blocks = Vec::from_iter(dominators.preorder());
    let doubtful = phis_of_undefined(function, &blocks);
    let mut usable = EntitySet::new();
    let mut defined = EntitySet::<Value>::new();
    for block in blocks {
        defined.extend(function.params(block).iter().copied());
        for inst in function.insts(block) {
            usable.extend(function.mark_ids(inst).filter(|&mark| {
                let value = function.marked_value(mark);
                let home = value.filter(|&it| defined.contains(it));
                let home = home.and_then(|it| function.home(it));
                home.is_some_and(|home| dominators.dominates(home, block))
                    && !names_own_phi(function, block, mark, &doubtful)
            }));
            defined.extend(function.results(inst));
        }
    }
    usable
}

/// Whether `mark`, which stands in `block`, names one of that block's phis among `phis`.
///
/// Only such a mark is sure to be passed by the runs on which a phi is undefined. One in a later
/// block says that the variable has been written there, as it has after the dispatch of a `finally`.
fn names_own_phi(function: &Skeleton, block: Block, mark: Mark, phis: &EntitySet<Value>) -> bool {
    let value = function.named_value(mark).filter(|&it| phis.contains(it));
    value.is_some_and(|it| function.home(it) == Some(block))
}

/// The phis into which an undefined value flows from `blocks`. On some runs they hold garbage.
fn phis_of_undefined(function: &Skeleton, blocks: &[Block]) -> EntitySet<Value> {
    let (mut pending, mut flows) = (Vec::new(), Vec::new());
    for &edge in blocks.iter().flat_map(|&block| function.outgoing(block)) {
        for (&arg, &phi) in function.args(edge).iter().zip(function.params(function.target(edge))) {
            match function.definition(arg) {
                Some(Definition::Undefined) => pending.push(phi),
                Some(Definition::Param(..)) => flows.push((arg.index, phi)),
                _ => {}
            }
        }
    }
    let mut reached = EntitySet::new();
    if !pending.is_empty() {
        let onward = Groups::new(function.value_bound(), &flows);
        while let Some(phi) = pending.pop() {
            if !reached.contains(phi) {
                reached.insert(phi);
                pending.extend(&onward[phi.index()]);
            }
        }
    }
    reached
}
