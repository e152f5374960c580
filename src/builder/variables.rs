//! Mutable variables: declaring, writing and reading them.

use alloc::{format, vec::Vec};
use core::{fmt, ops::Index};

use cranelift_entity::EntityRef;

use super::{Builder, Caller, Cursor};
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{Dialect, Origin, Symbol, Value, handle};
use crate::verify::incremental::Purpose;
use crate::verify::types;

handle!(
    /// A mutable variable of the function that is being built.
    Var,
    "var."
);

/// What a read gives on a path with no write.
#[derive(Clone, Debug)]
pub enum Unwritten<Op> {
    /// [`finish`](Builder::finish) reports the read. Every variable begins like this.
    Error,
    /// The undefined value, which may be passed around but not computed with.
    Undefined,
    /// The result of this op, which takes no operands. It joins the entry if it is needed.
    Default(Op),
    /// The variable is a name from outside the program, unless a write is made before its first
    /// read. Each read then runs this op, which takes no operands, and a later write is an error.
    External(Op),
}

pub(super) struct Variables<D: Dialect> {
    variables: Vec<Variable<D::Type>>,
    defaults: Vec<DefaultValue<D>>,
}

pub(super) struct Variable<Type> {
    pub(super) ty: Type,
    pub(super) name: Symbol,
    pub(super) first_write: Origin,
    /// An index into `defaults`, past their end if the variable has none.
    default: u32,
    has_policy: bool,
    /// Whether its reads and writes are ops, as those of a shared or external variable are.
    is_indirect: bool,
}

pub(super) struct DefaultValue<D: Dialect> {
    pub(super) op: D::Op,
    pub(super) ty: D::Type,
    pub(super) set_at: Caller,
}

impl<D: Dialect> Variables<D> {
    pub(super) fn new() -> Self {
        Self {
            variables: Vec::new(),
            defaults: Vec::new(),
        }
    }

    pub(super) fn reset(&mut self) {
        self.variables.clear();
        self.defaults.clear();
    }

    pub(super) fn len(&self) -> usize {
        self.variables.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.variables.is_empty()
    }

    pub(super) fn set_indirect(&mut self, var: Var, is_indirect: bool) {
        self.variables[var.index()].is_indirect = is_indirect;
    }

    pub(super) fn default_of(&self, var: Var) -> Option<&DefaultValue<D>> {
        self.defaults.get(self[var].default as usize)
    }
}

impl<D: Dialect> Index<Var> for Variables<D> {
    type Output = Variable<D::Type>;

    #[inline]
    fn index(&self, var: Var) -> &Self::Output {
        &self.variables[var.index()]
    }
}

impl<D: Dialect> Builder<D> {
    /// Declares a variable. The name may be empty, and need not be unique.
    ///
    /// Its name passes to the values that it holds.
    #[inline]
    #[track_caller]
    pub fn var(&mut self, name: &str, ty: D::Type) -> Var {
        self.attempt(|b, _| Ok(b.make_var(name, ty)))
            .unwrap_or(Var::PLACEHOLDER)
    }

    #[inline]
    pub(super) fn make_var(&mut self, name: &str, ty: D::Type) -> Var {
        let var = Var::of(self.variables.len() as u32, self.function.owner());
        let name = self.function.add_symbol(name, self.function.current_span());
        self.variables.variables.push(Variable {
            ty,
            name,
            first_write: None,
            default: u32::MAX,
            has_policy: false,
            is_indirect: false,
        });
        self.engine.include_variable(var.index);
        var
    }

    /// Chooses what `var` holds before it is written. Choose once, before its first read.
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
        self.attempt(|b, at| {
            b.check_var(var)?;
            if b.variables[var].has_policy || b.engine.has_been_unwritten(var.index) {
                let name = b.show_var(var);
                let message = format!("what `{name}` holds when unwritten is settled already");
                let advice = "call `set_unwritten` once, before the first read";
                return Err(Error::new(ErrorKind::Misuse, message).note(advice));
            }
            match policy {
                Unwritten::Error => {}
                Unwritten::Undefined => b.engine.allow_unwritten(var.index),
                Unwritten::Default(op) => b.set_default(var, op, at)?,
                Unwritten::External(op) => {
                    b.check_stand_in(var, &op)?;
                    b.set_external(var, op);
                }
            }
            b.variables.variables[var.index()].has_policy = true;
            Ok(())
        });
    }

    /// Checks that the result of `op` can stand in for `var`, and returns its type.
    fn check_stand_in(&mut self, var: Var, op: &D::Op) -> Result<D::Type, Error> {
        self.scratch.operand_types.clear();
        self.check_op(op, &[])?;
        self.expect_results(op, 1)?;
        let (ty, expected) = (self.scratch.result_types[0], self.variables[var].ty);
        if !types::fits(self.dialect(), ty, expected) {
            let (f, name) = (&self.function, self.show_var(var));
            let (op, ty, expected) = (f.show_op(op), f.show_type(ty), f.show_type(expected));
            let message = format!("`{op}` has type {ty}, but variable `{name}` needs {expected}");
            return Err(Error::new(ErrorKind::TypeMismatch, message));
        }
        Ok(ty)
    }

    fn set_default(&mut self, var: Var, op: D::Op, set_at: Caller) -> Result<(), Error> {
        let ty = self.check_stand_in(var, &op)?;
        self.variables.variables[var.index()].default = self.variables.defaults.len() as u32;
        self.variables
            .defaults
            .push(DefaultValue { op, ty, set_at });
        self.engine.allow_unwritten(var.index);
        Ok(())
    }

    /// Sets `var`. This is a use of `value`, whose definition must dominate it.
    #[inline]
    #[track_caller]
    pub fn write(&mut self, var: Var, value: Value) {
        self.attempt(|b, at| b.try_write(var, value, at));
    }

    #[inline]
    pub(super) fn try_write(&mut self, var: Var, value: Value, at: Caller) -> Result<(), Error> {
        if self.is_direct(var) {
            self.write_directly(var, value, at)
        } else {
            self.write_indirectly(var, value, at)
        }
    }

    #[inline]
    pub(super) fn write_directly(
        &mut self,
        var: Var,
        value: Value,
        at: Caller,
    ) -> Result<(), Error> {
        if self.cursor != Cursor::Open {
            self.open_for(at, &|b| format!("`{}` is written", b.show_var(var)))?;
        }
        let (ty, home) = self.locate(value)?;
        if self.is_checking {
            if ty != self.variables[var].ty && !self.any_provisional(&[value]) {
                let destination = fmt::from_fn(|f| write!(f, "variable `{}`", self.show_var(var)));
                types::check_assignment(
                    &self.function,
                    value,
                    self.variables[var].ty,
                    destination,
                )?;
            }
            let purpose = Purpose::Write(var.index);
            self.check_dominance(value, home, purpose, at)?;
            if (home != self.current.into()) & (home != self.function.entry().into()) {
                self.dominance
                    .remember_write(self.usage(value, purpose, at));
            }
        }
        if self.typed.is_some() {
            self.note_write(var, self.variables[var].ty, value, at);
        }
        let variable = &mut self.variables.variables[var.index()];
        variable.first_write.get_or_insert(at);
        self.function.offer_name(value, variable.name);
        self.engine
            .write(self.current.index, var.index, value.index);
        Ok(())
    }

    /// The value of `var` at this point.
    ///
    /// It stays valid here, and wherever this point dominates, whatever edges are added later. It
    /// may be a phi that folds afterwards; such a handle keeps working.
    #[inline]
    #[track_caller]
    pub fn read(&mut self, var: Var) -> Value {
        self.attempt(|b, at| b.try_read(var, at))
            .unwrap_or(Value::PLACEHOLDER)
    }

    #[inline]
    pub(super) fn try_read(&mut self, var: Var, at: Caller) -> Result<Value, Error> {
        if self.is_direct(var) {
            self.read_directly(var, at)
        } else {
            self.read_indirectly(var, at)
        }
    }

    #[inline]
    pub(super) fn read_directly(&mut self, var: Var, at: Caller) -> Result<Value, Error> {
        if self.cursor == Cursor::Left {
            self.begin_dead_block(at);
        }
        let span = self.spans.len() as u32 - 1;
        let (engine, mut host) = self.engine_and_host();
        let value = engine.read(&mut host, var.index, at, span);
        let value = Value::of(value, self.function.owner());
        Ok(match self.typed {
            Some(_) => self.typed_read(value),
            None => value,
        })
    }

    /// The value that stands for `value`, which differs if that is a phi and has folded.
    ///
    /// Two handles are known to be the same value if they resolve alike.
    pub fn resolve(&mut self, value: Value) -> Value {
        match self.function.made(value) {
            true => Value::of(self.engine.resolve(value.index), self.function.owner()),
            false => value,
        }
    }

    #[inline]
    pub(super) fn owns(&self, var: Var) -> bool {
        self.function.owner().admits(var.owner) && var.index() < self.variables.len()
    }

    /// Whether `var` is this function's, and held in SSA values.
    #[inline]
    fn is_direct(&self, var: Var) -> bool {
        self.owns(var) && !self.variables[var].is_indirect
    }

    fn check_var(&self, var: Var) -> Result<(), Error> {
        if self.owns(var) {
            return Ok(());
        }
        Err(self.foreign("variable", var.index, &{ var }))
    }

    /// The variable's name or, if it has none, its number.
    pub(super) fn show_var(&self, var: Var) -> impl fmt::Display + '_ {
        let name = self.function.symbol_name(self.variables[var].name);
        fmt::from_fn(move |f| match name {
            Some(name) => f.write_str(name),
            None => write!(f, "{var:?}"),
        })
    }
}
