//! Mutable variables: declaring, writing and reading them.

use core::panic::Location;

use super::{Builder, Closures, Var};
use crate::draft::Draft;
use crate::ir::error::Error;
use crate::ir::{Dialect, OpId, Value};

/// What a read gives on a path with no write.
#[derive(Clone, Debug)]
pub enum Unwritten<Op> {
    /// [`finish`](Builder::finish) reports the read. Every variable begins like this.
    Error,
    /// The undefined value, which may be passed around but not computed with.
    Undefined,
    /// The undefined value too, and the read is among the builder's [`warnings`](Builder::warnings).
    Warn,
    /// The result of this op, which takes no operands. The op is added to the entry block if a read
    /// needs it.
    Default(Op),
    /// The variable is a name from outside the program, unless a write is made before its first
    /// read. Each read then runs this op, which takes no operands, and a later write is an error.
    External(Op),
}

impl<D: Dialect> Builder<D> {
    /// Declares a variable. The name may be empty, and need not be unique.
    ///
    /// Its name passes to the values that it holds.
    #[inline(never)]
    #[track_caller]
    pub fn var(&mut self, name: &str, ty: D::Type) -> Var {
        let var = self.attempt(|b| {
            let ty = b.terms().intern(ty);
            Ok(b.draft_mut().make_var(name, ty))
        });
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
            let policy = match policy {
                Unwritten::Error => Unwritten::Error,
                Unwritten::Undefined => Unwritten::Undefined,
                Unwritten::Warn => Unwritten::Warn,
                Unwritten::Default(op) => Unwritten::Default(b.terms().add_op(op)),
                Unwritten::External(op) => Unwritten::External(b.terms().add_op(op)),
            };
            let set = set_policy(&mut b.body.draft, &mut b.closures, var, &policy);
            if let (Err(_), Unwritten::Default(op) | Unwritten::External(op)) = (&set, policy) {
                b.terms().drop_ops_from(op);
            }
            set
        });
    }

    /// Sets `var`. This is a use of `value`, whose definition must dominate it.
    #[inline(never)]
    #[track_caller]
    pub fn write(&mut self, var: Var, value: Value) {
        if !self.draft_mut().fast_write(var, value, Location::caller()) {
            self.write_in_general(var, value);
        }
    }

    #[cold]
    #[inline(never)]
    #[track_caller]
    fn write_in_general(&mut self, var: Var, value: Value) {
        self.attempt(|b| b.with_bodies(|closures, bodies| closures.write(bodies, var, value)));
    }

    /// The value of `var` at this point.
    ///
    /// It stays valid here, and wherever this point dominates, whatever edges are added later. It
    /// may be a phi that is removed afterwards; such a handle keeps working.
    #[inline(never)]
    #[track_caller]
    pub fn read(&mut self, var: Var) -> Value {
        match self.draft_mut().fast_read(var, Location::caller()) {
            Some(value) => value,
            None => self.read_in_general(var),
        }
    }

    #[inline(never)]
    #[track_caller]
    fn read_in_general(&mut self, var: Var) -> Value {
        let value = self.attempt(|b| b.with_bodies(|closures, bodies| closures.read(bodies, var)));
        value.unwrap_or(Value::PLACEHOLDER)
    }

    /// The value that stands for `value`, which differs if that is a phi and has been removed.
    ///
    /// Two handles are known to be the same value if they resolve alike.
    pub fn resolve(&mut self, value: Value) -> Value {
        if self.draft().function().made(value) { self.draft_mut().resolve(value) } else { value }
    }
}

fn set_policy(
    draft: &mut Draft<'_>,
    closures: &mut Closures,
    var: Var,
    policy: &Unwritten<OpId>,
) -> Result<(), Error> {
    draft.check_no_policy(var)?;
    if !matches!(policy, Unwritten::Error) {
        closures.check_not_shared(draft, var)?;
    }
    match *policy {
        Unwritten::Error | Unwritten::Undefined => {}
        Unwritten::Warn => draft.set_warns(var),
        Unwritten::Default(op) => {
            let ty = draft.check_stand_in(var, op)?;
            draft.set_default(var, op, ty);
        }
        Unwritten::External(op) => {
            draft.check_stand_in(var, op)?;
            closures.set_external(draft, var, op);
        }
    }
    draft.set_policy(var, matches!(policy, Unwritten::Undefined | Unwritten::Default(_)));
    Ok(())
}
