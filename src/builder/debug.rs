//! Asking for variable locations.

use cranelift_entity::packed_option::ReservedValue;

use super::{Builder, Var};
use crate::ir::{Dialect, SourceVar};

impl<D: Dialect> Builder<D> {
    /// Makes the function keep the [locations](crate::Function::locations) of `var`, for a debugger.
    /// That changes no code. Call it before the variable is written or read.
    ///
    /// A closure that captures the variable tracks it too. A [shared](Self::shared_var) variable
    /// lives in a cell and not in a value, so it cannot be tracked.
    ///
    /// ```
    /// use sealant::Builder;
    /// use sealant::basic::{Basic, Op, Type};
    ///
    /// let mut b = Builder::new(Basic, "f");
    /// let count = b.var("count", Type::Int);
    /// let tracked = b.track(count);
    /// let one = b.op(Op::Int(1), []);
    /// b.write(count, one);
    /// b.ret([]);
    /// let function = b.finish()?;
    ///
    /// let locations = function.locations();
    /// let held = function.insts(function.entry()).map(|inst| locations.value(tracked, inst));
    /// assert!(held.eq([None, Some(one)]));
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn track(&mut self, var: Var) -> SourceVar {
        let tracked = self.attempt(|b| {
            b.draft_mut().check_trackable(var)?;
            Ok(b.draft_mut().track(var))
        });
        tracked.unwrap_or(SourceVar::reserved_value())
    }
}
