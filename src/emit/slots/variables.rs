//! Which slot holds each source variable: that of its value, until another value takes the slot.

use cranelift_entity::EntityRef;

use super::{Place, Slot, Slots};
use crate::analysis::Locations;
use crate::analysis::holdings::{Assignments, Holdings, Moment};
use crate::ir::{Dialect, Edge, Inst, Label, SourceVar, Value};

impl<'a, D: Dialect> Slots<'a, D> {
    /// Which slots hold the [tracked](crate::Builder::track) variables at each instruction.
    ///
    /// ```
    /// use sealant::basic::{Basic, Op, Type};
    /// use sealant::{Builder, emit::Slots};
    ///
    /// let mut b = Builder::new(Basic, "square");
    /// let (n, var) = (b.param("n", Type::Int), b.var("n", Type::Int));
    /// let tracked = b.track(var);
    /// b.write(var, n);
    /// let square = b.op(Op::Mul, [n, n]);
    /// b.ret([square]);
    /// let function = b.finish()?;
    ///
    /// let slots = Slots::new(&function)?;
    /// let variables = slots.variables();
    /// let held = function.insts(function.entry()).map(|inst| variables.slot(tracked, inst));
    /// // The square takes the slot of `n`.
    /// assert!(held.map(|slot| slot.map(|it| it.as_u32())).eq([Some(0), None]));
    /// # Ok::<(), sealant::Error>(())
    /// ```
    pub fn variables(&self) -> VariableSlots<'_, D> {
        let function = self.function;
        let contents = Holdings::new(function, self.types().len(), |moment, writes| match moment {
            Moment::Before(inst) => match function.previous_inst(inst) {
                Some(previous) => self.write(function.results(previous), writes),
                None => {
                    let params = function.params(function.inst_block(inst));
                    self.write(params.iter().copied(), writes);
                }
            },
            Moment::Along(edge) => self.write_along(edge, writes),
        });
        VariableSlots { slots: self, locations: function.locations(), contents }
    }

    fn write_along(&self, edge: Edge, writes: &mut Assignments) {
        let mut results = self.function.results(self.function.edge_inst(edge));
        let exception = results.next_back();
        match self.function.label(edge) {
            Label::Plain | Label::Case(_) => self.write(results, writes),
            Label::Catch(_) | Label::CatchAll => self.write(exception.into_iter(), writes),
        }
        writes.extend(self.copies(edge).iter().map(|it| (it.to.as_u32(), None)));
    }

    fn write(&self, values: impl Iterator<Item = Value>, writes: &mut Assignments) {
        writes.extend(values.filter_map(|it| Some((self.slot_of(it)?.as_u32(), Some(it)))));
    }

    fn slot_of(&self, value: Value) -> Option<Slot> {
        match self.place(value) {
            Place::Slot(slot) => Some(slot),
            _ => None,
        }
    }
}

/// The result of [`Slots::variables`].
///
/// Each answer is for the moment at which an instruction that is not inline begins. A variable is
/// in no slot if it is [in no value](Locations), if that value has no slot, or if the slot may have
/// been written since.
pub struct VariableSlots<'a, D: Dialect> {
    slots: &'a Slots<'a, D>,
    locations: Locations<'a, D>,
    contents: Holdings,
}

impl<D: Dialect> VariableSlots<'_, D> {
    /// The slot that holds `var` at `inst`, in logarithmic time.
    #[track_caller]
    pub fn slot(&self, var: SourceVar, inst: Inst) -> Option<Slot> {
        self.holding(self.locations.value(var, inst)?, inst)
    }

    /// The variables that some slot holds at `inst`, by number.
    #[track_caller]
    pub fn at(&self, inst: Inst) -> impl Iterator<Item = (SourceVar, Slot)> {
        let located = self.locations.at(inst);
        located.filter_map(move |(var, value)| Some((var, self.holding(value, inst)?)))
    }

    fn holding(&self, value: Value, inst: Inst) -> Option<Slot> {
        let slot = self.slots.slot_of(value)?;
        (self.contents.get(inst, slot.index()) == Some(value)).then_some(slot)
    }
}
