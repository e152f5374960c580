//! Which value holds each source variable at each instruction, from the function's marks.

use cranelift_entity::{EntityRef, EntitySet};

use super::holdings::{Holdings, Moment};
use crate::graph::dominators::DominatorTree;
use crate::ir::{Dialect, Function, Inst, Mark, Skeleton, SourceVar, Value};

impl<D: Dialect> Function<D> {
    /// Where the [tracked](crate::Builder::track) variables are at each instruction.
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
/// A variable is in no value if it is unwritten, if its value has been deleted, or if paths with
/// different values have joined and it needed no phi.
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
        let count = self.source_vars().len();
        let available = match count {
            0 => EntitySet::new(),
            _ => available_marks(self),
        };
        Holdings::new(self, count, |moment, assignments| {
            if let Moment::Before(inst) = moment {
                assignments.extend(self.mark_ids(inst).map(|mark| {
                    let value = self.marked_value(mark).filter(|_| available.contains(mark));
                    (self.marked_var(mark).as_u32(), value)
                }));
            }
        })
    }
}

/// The marks whose values are available where they stand. Edits need not keep that so.
fn available_marks(function: &Skeleton) -> EntitySet<Mark> {
    let dominators = DominatorTree::new(function);
    let mut available = EntitySet::new();
    let mut defined = EntitySet::<Value>::new();
    for block in dominators.preorder() {
        defined.extend(function.params(block).iter().copied());
        for inst in function.insts(block) {
            available.extend(function.mark_ids(inst).filter(|&mark| {
                let value = function.marked_value(mark);
                let home = value.filter(|&it| defined.contains(it));
                let home = home.and_then(|it| function.home(it));
                home.is_some_and(|home| dominators.dominates(home, block))
            }));
            defined.extend(function.results(inst));
        }
    }
    available
}
