//! Mutable variables: declaring, writing and reading them.

use alloc::{format, vec::Vec};
use core::fmt;

use cranelift_entity::EntityRef;

use super::{Caller, Draft, Provisional, Purpose, SlowFlags};
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{Block, OpId, Origin, Skeleton, Span, StoredKind, Symbol, Ty, Value, handle};
use crate::language::AnyLanguage;
use crate::ssa::{Ir, ids};
use crate::table::{LeanVec, Table};

handle!(
    /// A mutable variable of the function that is being built.
    Var,
    "var."
);

pub(super) struct Variables {
    variables: Table<Var, Variable>,
    defaults: Vec<DefaultValue>,
    /// The line and span of each read that the engine watches.
    pub(super) read_sites: LeanVec<(Caller, Option<Span>)>,
}

struct Variable {
    ty: Ty,
    name: Symbol,
    first_write: Origin,
    /// An index into `defaults`, past their end if the variable has none.
    default: u32,
    has_policy: bool,
    /// Whether its undefined reads are only warnings.
    warns: bool,
    /// Whether the layers above want to see its reads and writes.
    is_diverted: bool,
}

struct DefaultValue {
    op: OpId,
    ty: Ty,
    set_at: Caller,
}

impl Variables {
    pub(super) fn new() -> Self {
        Self { variables: Table::default(), defaults: Vec::new(), read_sites: LeanVec::new() }
    }

    pub(super) fn reset(&mut self) {
        self.variables.clear();
        self.defaults.clear();
        self.read_sites.clear();
    }

    pub(super) fn len(&self) -> usize {
        self.variables.len()
    }
}

/// Declaring variables.
impl Draft<'_> {
    pub(crate) fn make_var(&mut self, name: &str, ty: Ty) -> Var {
        let name = self.function.add_symbol(name, self.span());
        self.make_named_var(name, ty)
    }

    /// Makes a variable that only carries values along edges, and so is never reported as unwritten.
    pub(crate) fn make_relay_var(&mut self, name: Symbol, ty: Ty) -> Var {
        let var = self.make_named_var(name, ty);
        self.set_policy(var, true);
        var
    }

    pub(crate) fn add_symbol(&mut self, name: &str, span: Option<Span>) -> Symbol {
        self.function.add_symbol(name, span)
    }

    /// Names `value`, unless it has a name already.
    #[inline]
    pub(crate) fn offer_name(&mut self, value: Value, name: Symbol) {
        self.function.offer_name(value, name);
    }

    #[inline(always)]
    fn make_named_var(&mut self, name: Symbol, ty: Ty) -> Var {
        self.variables.variables.push(Variable {
            ty,
            name,
            first_write: None,
            default: u32::MAX,
            has_policy: false,
            warns: false,
            is_diverted: false,
        });
        let variable = self.engine.add_variable();
        self.audit_at(variable.0);
        Var::of(variable.0, self.function.owner())
    }

    #[inline(always)]
    fn variable(&self, var: Var) -> Option<&Variable> {
        let variable = self.variables.variables.get(var)?;
        self.function.owner().admits(var.owner).then_some(variable)
    }

    pub(crate) fn owns(&self, var: Var) -> bool {
        self.variable(var).is_some()
    }

    /// Whether `var` is this function's, and its reads and writes are nobody else's business.
    #[inline(always)]
    pub(crate) fn is_plain(&self, var: Var) -> bool {
        self.variable(var).is_some_and(|it| !it.is_diverted)
    }

    pub(crate) fn set_diverted(&mut self, var: Var, is_diverted: bool) {
        self.variables.variables[var].is_diverted = is_diverted;
    }

    pub(crate) fn check_var(&self, var: Var) -> Result<(), Error> {
        if self.owns(var) { Ok(()) } else { Err(self.foreign("variable", var.index, &{ var })) }
    }

    #[inline]
    pub(crate) fn var_type(&self, var: Var) -> Ty {
        self.variables.variables[var].ty
    }

    pub(crate) fn var_name(&self, var: Var) -> Option<&str> {
        self.function.symbol_name(self.variables.variables[var].name)
    }

    pub(super) fn var_span(&self, var: Var) -> Option<Span> {
        self.function.symbol_span(self.variables.variables[var].name)
    }

    pub(crate) fn first_write(&self, var: Var) -> Origin {
        self.variables.variables[var].first_write
    }

    /// The variable's name or, if it has none, its number.
    pub(crate) fn show_var(&self, var: Var) -> impl fmt::Display + '_ {
        let name = self.var_name(var);
        fmt::from_fn(move |f| match name {
            Some(name) => f.write_str(name),
            None => write!(f, "{var:?}"),
        })
    }
}

/// What a variable holds before it is written.
impl Draft<'_> {
    /// Checks that the rule for unwritten reads of `var` may still be chosen.
    pub(crate) fn check_no_policy(&self, var: Var) -> Result<(), Error> {
        self.check_var(var)?;
        if !self.variables.variables[var].has_policy && !self.engine.has_been_unwritten(var.into())
        {
            return Ok(());
        }
        let name = self.show_var(var);
        let message = format!("what `{name}` holds when unwritten is settled already");
        let advice = "call `set_unwritten` once, before the first read";
        Err(Error::new(ErrorKind::Misuse, message).note(advice))
    }

    /// Checks that the result of `op` can stand in for `var`, and returns its type.
    pub(crate) fn check_stand_in(&mut self, var: Var, op: OpId) -> Result<Ty, Error> {
        let (ty, expected) = (self.check_constant(op)?, self.var_type(var));
        if self.terms().fits(ty, expected) {
            return Ok(ty);
        }
        let (f, name) = (self.terms(), self.show_var(var));
        let (op, ty, expected) = (f.show_op(op), f.show_type(ty), f.show_type(expected));
        let message = format!("`{op}` has type {ty}, but variable `{name}` needs {expected}");
        Err(Error::new(ErrorKind::TypeMismatch, message))
    }

    /// Settles the choice. Reads that may precede every write are reported unless `is_allowed`.
    pub(crate) fn set_policy(&mut self, var: Var, is_allowed: bool) {
        self.variables.variables[var].has_policy = true;
        if is_allowed {
            self.engine.allow_unwritten(var.into());
        }
    }

    /// Makes the reports of `var`'s reads warnings.
    pub(crate) fn set_warns(&mut self, var: Var) {
        // Every read is recorded from now on, because the list of warnings must also hold the reads
        // that come before the first `unwrite`.
        self.keep_watching(var);
        self.variables.variables[var].warns = true;
    }

    pub(super) fn warns(&self, var: Var) -> bool {
        self.variables.variables[var].warns
    }

    /// Makes `var` start as the result of `op`, which has type `ty`, and not as the undefined value.
    pub(crate) fn set_default(&mut self, var: Var, op: OpId, ty: Ty) {
        let Variables { variables, defaults, .. } = &mut self.variables;
        variables[var].default = defaults.len() as u32;
        let set_at = self.line;
        defaults.push(DefaultValue { op, ty, set_at });
    }

    /// Makes a new variable start with a value that the entry defines. That value becomes a
    /// parameter only later.
    pub(crate) fn start_as_late_param(&mut self, var: Var) -> Value {
        let Variable { ty, name, .. } = self.variables.variables[var];
        let param = self.function.make_pending_phi(self.function.entry(), ty, name);
        self.engine.set_initial(var.into(), param.into());
        self.function.mark_top(self.function.entry(), var.index(), param);
        param
    }

    /// Makes such values the entry's last parameters.
    pub(crate) fn add_late_params(&mut self, params: impl ExactSizeIterator<Item = Value>) {
        self.function.append_params(self.function.entry(), params);
    }
}

/// Writing and reading.
impl Draft<'_> {
    /// Checks a write, as far as that depends on where it is.
    pub(crate) fn check_write_is_open(&self, var: Var) -> Result<(), Error> {
        if self.has_flag(SlowFlags::TERMINATED) {
            Err(self.after_terminator(&format!("`{}` is written", self.show_var(var))))
        } else {
            Ok(())
        }
    }

    /// Checks that `value` is available here, and fits `var`.
    #[inline]
    pub(crate) fn check_write(
        &mut self,
        var: Var,
        value: Value,
        provisional: &Provisional,
    ) -> Result<(), Error> {
        if self.check_value(value)? != self.var_type(var) {
            self.check_assignable(var, value, provisional)?;
        }
        self.check_use(value, Purpose::Write(var.into())).map(|_| ())
    }

    #[inline(never)]
    fn check_assignable(
        &self,
        var: Var,
        value: Value,
        provisional: &Provisional,
    ) -> Result<(), Error> {
        let destination = fmt::from_fn(|f| write!(f, "variable `{}`", self.show_var(var)));
        self.check_stored(value, self.var_type(var), &destination, provisional)
    }

    /// Makes a checked write in the open block.
    pub(crate) fn write(&mut self, var: Var, value: Value) {
        self.dominance.accept_uses();
        if self.engine.are_writes_full() {
            self.audit();
        }
        self.store_in(var, value, self.line);
    }

    #[inline(always)]
    pub(super) fn store_in(&mut self, var: Var, value: Value, line: Caller) {
        let variable = &mut self.variables.variables[var];
        variable.first_write = variable.first_write.or(Some(line));
        self.function.offer_name(value, variable.name);
        self.engine.write(var.into(), value.into());
        if self.function.has_debug_info() {
            self.note_write(var, value);
        }
    }

    /// Reads in the current block, which control must not have left.
    #[inline]
    pub(crate) fn read(&mut self, var: Var) -> Value {
        self.read_at(var, self.line)
    }

    #[cold]
    #[inline(never)]
    fn grow_read_sites(&mut self, line: Caller) {
        self.variables.read_sites.push((line, self.span()));
        self.audit();
    }

    #[inline(always)]
    pub(super) fn read_at(&mut self, var: Var, line: Caller) -> Value {
        let ir = PhiMaker::new(&mut self.function, &self.variables);
        let read = self.engine.read(ir, var.into());
        if read.is_watched {
            let (span, sites) = (self.span(), &mut self.variables.read_sites);
            if sites.len() == sites.capacity() {
                self.grow_read_sites(line);
            } else {
                sites.push((line, span));
            }
        }
        // The value comes from valid writes through sealed blocks, so no later edge can break its
        // uses in this block. Marking it as seen here spares those uses the check.
        let value = self.value(read.value);
        self.function.set_seen_in(value, self.current());
        value
    }

    /// The value that stands for `value`, which differs if that is a phi that has been removed.
    #[inline]
    pub(crate) fn resolve(&mut self, value: Value) -> Value {
        if self.is_finished() {
            return self.function.resolve(value);
        }
        let resolved = self.engine.resolve(value.into());
        self.value(resolved)
    }

    /// Lends the language, with the function and a way to [resolve](Self::peek_resolved) its values.
    #[inline(always)]
    pub(crate) fn consult<T>(
        &mut self,
        ask: impl FnOnce(&mut dyn AnyLanguage, &Skeleton, &dyn Fn(Value) -> Value) -> T,
    ) -> T {
        let (engine, owner) = (&self.engine, self.function.owner());
        let resolve = |value: Value| Value::of(engine.peek_resolved(value.into()).0, owner);
        ask(&mut self.language, &self.function, &resolve)
    }

    /// The variable that `value` is a phi of, unless it is none or has been removed.
    pub(crate) fn variable_of(&self, value: Value) -> Option<Var> {
        let variable = self.engine.variable_of(value.into())?;
        Some(Var::of(variable.0, self.function.owner()))
    }

    /// Visits the operands of a variable's phi, if they can be known yet. Returns whether they can.
    pub(crate) fn visit_operands(&mut self, phi: Value, mut visit: impl FnMut(Value)) -> bool {
        let owner = self.function.owner();
        let ir = &mut PhiMaker::new(&mut self.function, &self.variables);
        let visit = &mut |operand: ids::Value| visit(Value::of(operand.0, owner));
        self.engine.preview_operands(ir, phi.into(), visit)
    }
}

/// The function as the engine sees it.
pub(super) struct PhiMaker<'a> {
    function: &'a mut Skeleton,
    variables: &'a Variables,
}

impl<'a> PhiMaker<'a> {
    #[inline(always)]
    pub(super) fn new(function: &'a mut Skeleton, variables: &'a Variables) -> Self {
        Self { function, variables }
    }
}

impl Ir for PhiMaker<'_> {
    fn new_phi(&mut self, block: ids::Block, variable: ids::Variable) -> ids::Value {
        let Variable { ty, name, .. } = self.variables.variables[Var::new(variable.index())];
        let block = Block::new(block.index());
        self.function.make_pending_phi(block, ty, name).into()
    }

    fn unwritten(&mut self, variable: ids::Variable) -> ids::Value {
        let (function, variables) = (&mut *self.function, self.variables);
        let index = variable.index();
        let variable = &variables.variables[Var::new(index)];
        let Some(default) = variables.defaults.get(variable.default as usize) else {
            return function.undefined(variable.ty).into();
        };
        let (kind, entry) = (StoredKind::Op(default.op), function.entry());
        let value = Value::new(function.value_bound());
        let inst = function.make_inst(None, kind, &[], &[default.ty], false, Some(default.set_at));
        function.place_inst(inst, entry, function.insts(entry).next());
        function.offer_name(value, variable.name);
        function.note_default(inst);
        function.mark_top(entry, index, value);
        value.into()
    }
}
