//! Mutable variables: declaring, writing and reading them.

use core::panic::Location;

use super::{Builder, Var};
use crate::ir::{Dialect, Value};

/// What a read gives on a path with no write.
#[derive(Clone, Debug)]
pub enum Unwritten<Op> {
    /// [`finish`](Builder::finish) reports the read. Every variable begins like this.
    Error,
    /// The undefined value, which may be passed around but not computed with.
    Undefined,
    /// The undefined value too, and the read is among the builder's [`warnings`](Builder::warnings).
    Warn,
    /// The result of this op, which takes no operands. It joins the entry if it is needed.
    Default(Op),
    /// The variable is a name from outside the program, unless a write is made before its first
    /// read. Each read then runs this op, which takes no operands, and a later write is an error.
    External(Op),
}

impl<D: Dialect> Builder<D> {
    /// Declares a variable. The name may be empty, and need not be unique.
    ///
    /// Its name passes to the values that it holds.
    #[inline]
    #[track_caller]
    pub fn var(&mut self, name: &str, ty: D::Type) -> Var {
        let var = self.attempt(
            #[inline(always)]
            |b| Ok(b.body.draft.make_var(name, ty)),
        );
        var.unwrap_or(Var::PLACEHOLDER)
    }

    /// Chooses what `var` holds before it is written. Choose once, before its first read.
    /// A [shared](Self::shared_var) variable leaves no choice.
    ///
    /// ```
    /// use sealant::basic::{Basic, Op, Type};
    /// use sealant::{Builder, Unwritten};
    ///
    /// let mut b = Builder::new(Basic, "zero");
    /// let count = b.var("count", Type::Int);
    /// b.set_unwritten(count, Unwritten::Default(Op::Int(0)));
    /// let zero = b.read(count);
    /// b.ret([zero]);
    /// assert!(b.finish().is_ok());
    /// ```
    #[track_caller]
    pub fn set_unwritten(&mut self, var: Var, policy: Unwritten<D::Op>) {
        self.attempt(|b| {
            let draft = &mut b.body.draft;
            draft.check_no_policy(var)?;
            if !matches!(policy, Unwritten::Error) {
                b.closures.check_not_shared(draft, var)?;
            }
            let is_allowed = matches!(policy, Unwritten::Undefined | Unwritten::Default(_));
            match policy {
                Unwritten::Error | Unwritten::Undefined => {}
                Unwritten::Warn => draft.set_warns(var),
                Unwritten::Default(op) => {
                    let ty = draft.check_stand_in(var, &op)?;
                    draft.set_default(var, op, ty);
                }
                Unwritten::External(op) => {
                    draft.check_stand_in(var, &op)?;
                    b.closures.set_external(draft, var, op);
                }
            }
            draft.set_policy(var, is_allowed);
            Ok(())
        });
    }

    /// Sets `var`. This is a use of `value`, whose definition must dominate it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn write(&mut self, var: Var, value: Value) {
        if !self.body.draft.plain_write(var, value, Location::caller()) {
            self.write_in_general(var, value);
        }
    }

    #[cold]
    #[inline(never)]
    #[track_caller]
    fn write_in_general(&mut self, var: Var, value: Value) {
        self.attempt(|b| b.closures.write(&mut b.body, var, value));
    }

    /// The value of `var` at this point.
    ///
    /// It stays valid here, and wherever this point dominates, whatever edges are added later. It
    /// may be a phi that folds afterwards; such a handle keeps working.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn read(&mut self, var: Var) -> Value {
        match self.body.draft.plain_read(var, Location::caller()) {
            Some(value) => value,
            None => self.read_in_general(var),
        }
    }

    #[inline(never)]
    #[track_caller]
    fn read_in_general(&mut self, var: Var) -> Value {
        let value = self.attempt(|b| b.closures.read(&mut b.body, var));
        value.unwrap_or(Value::PLACEHOLDER)
    }

    /// The value that stands for `value`, which differs if that is a phi and has folded.
    ///
    /// Two handles are known to be the same value if they resolve alike.
    pub fn resolve(&mut self, value: Value) -> Value {
        match self.body.draft.function().made(value) {
            true => self.body.draft.resolve(value),
            false => value,
        }
    }
}
