//! Declaring, reading and writing variables.

use alloc::vec::Vec;
use core::panic::Location;

use cranelift_codegen::entity::{PrimaryMap, entity_impl};
use cranelift_codegen::ir::{Block, SourceLoc, Type, Value, ValueLabel, types};

use super::errors::Caller;
use super::phis::{Ir, loose_value};
use super::{DefVariableError, FunctionBuilder, UseVariableError};
use crate::ErrorKind;
use crate::ssa::{self, Index};

/// A mutable variable of a [`FunctionBuilder`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Variable(u32);
entity_impl!(Variable, "var");

/// The variables, all that has been done with them, and what follows their values.
#[derive(Default)]
pub(super) struct Variables {
    pub(super) declarations: PrimaryMap<Variable, Declaration>,
    pub(super) reads: Vec<Access>,
    pub(super) writes: Vec<Access>,
    /// The [loose values](loose_value) that stand for phis, and those that stand for zero.
    pub(super) phis: Vec<(Value, Block)>,
    pub(super) zeros: Vec<Value>,
    /// The values that need stack maps, with repeats.
    pub(super) references: Vec<Value>,
    pub(super) labels: Vec<(Value, ValueLabel, SourceLoc)>,
}

#[derive(Clone, Copy)]
pub(super) struct Declaration {
    pub(super) ty: Type,
    may_be_unwritten: bool,
    has_values: bool,
    pub(super) is_reference: bool,
    pub(super) label: Option<ValueLabel>,
}

/// A read or a write.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub(super) at: Caller,
    pub(super) block: Block,
    pub(super) variable: Variable,
    pub(super) value: Value,
    /// How many writes the function had before this.
    pub(super) time: u32,
}

impl Variables {
    pub(super) fn clear(&mut self) {
        self.declarations.clear();
        self.reads.clear();
        self.writes.clear();
        self.phis.clear();
        self.zeros.clear();
        self.references.clear();
        self.labels.clear();
    }

    pub(super) fn loose_values(&self) -> impl Iterator<Item = Value> {
        self.phis.iter().map(|it| it.0).chain(self.zeros.iter().copied())
    }

    /// Notes that `variable` holds `value`.
    #[inline]
    pub(super) fn follow(&mut self, variable: Variable, value: Value, from: SourceLoc) {
        let declaration = &mut self.declarations[variable];
        declaration.has_values = true;
        if declaration.is_reference {
            self.references.push(value);
        }
        if let Some(label) = declaration.label {
            self.labels.push((value, label, from));
        }
    }

    #[inline]
    fn access(&self, at: Caller, block: Block, variable: Variable, value: Value) -> Access {
        Access { at, block, variable, value, time: self.writes.len() as u32 }
    }
}

/// Variables.
impl FunctionBuilder<'_> {
    /// Declares a variable. A read that may come before every write is an error, unless
    /// [`allow_unwritten`](Self::allow_unwritten) or the context says otherwise.
    #[inline]
    #[track_caller]
    pub fn declare_var(&mut self, mut ty: Type) -> Variable {
        if !(ty.is_lane() || ty.is_vector() || ty.is_dynamic_vector()) {
            let message = format_args!("a variable cannot have the type {ty:?}");
            self.fail(ErrorKind::TypeMismatch, message);
            ty = types::I8;
        }
        let variable = self.context.variables.declarations.push(Declaration {
            ty,
            may_be_unwritten: false,
            has_values: false,
            is_reference: false,
            label: None,
        });
        if self.context.allows_unwritten {
            self.allow_unwritten(variable);
        }
        variable
    }

    /// Lets `var` be read before it is written. All its bits are then zero.
    #[inline]
    #[track_caller]
    pub fn allow_unwritten(&mut self, var: Variable) {
        let Some(declaration) = self.context.variables.declarations.get_mut(var) else {
            return self.refuse_undeclared(var);
        };
        declaration.may_be_unwritten = true;
        if self.entry.is_some()
            && let Err(error) = self.context.ssa.allow_unwritten(Index(var.0))
        {
            self.refuse(Location::caller(), error.kind);
        }
    }

    /// Sets `var` to `val`, which must have its type.
    #[inline]
    #[track_caller]
    pub fn def_var(&mut self, var: Variable, val: Value) {
        if let Err(error) = self.try_def_var(var, val) {
            self.refuse_write(error);
        }
    }

    /// Like [`def_var`](Self::def_var), but it returns these two errors and does not keep them.
    #[inline]
    #[track_caller]
    pub fn try_def_var(&mut self, var: Variable, val: Value) -> Result<(), DefVariableError> {
        let at = Location::caller();
        let Some(&Declaration { ty, .. }) = self.context.variables.declarations.get(var) else {
            return Err(DefVariableError::DefinedBeforeDeclared(var));
        };
        if !self.check_value(val) {
            return Ok(());
        }
        if self.func.dfg.value_type(val) != ty {
            return Err(DefVariableError::TypeMismatch(var, val));
        }
        let block = match self.open {
            Some(block) => block,
            None => self.block_for_write(at, var),
        };
        let variables = &mut self.context.variables;
        variables.follow(var, val, self.srcloc);
        variables.writes.push(variables.access(at, block, var, val));
        self.tell_write(at, block, var, val);
        Ok(())
    }

    /// The block of a write that comes before any instruction there, or after the terminator.
    #[inline(never)]
    fn block_for_write(&mut self, at: Caller, variable: Variable) -> Block {
        let block = self.require_block(at);
        self.require_engine(block);
        // A read may have looked through a sealed block, unless that has not even been begun.
        let (flow, layout) = (&self.context.flow, &self.func.layout);
        let is_settled = |&it: &Block| flow[it].is_sealed && layout.is_block_inserted(it);
        let settled = flow.targets(block).find(is_settled);
        if let Some(sealed) = settled.filter(|_| self.has_terminator(block)) {
            let message = format_args!(
                "{variable} is written after {block} has branched to {sealed}, which is sealed and \
                 has been begun"
            );
            self.fail_at(at, ErrorKind::AfterTerminator, message);
        }
        block
    }

    #[inline]
    pub(super) fn tell_write(&mut self, at: Caller, block: Block, var: Variable, value: Value) {
        let (block, value) = (Index(block.as_u32()), Index(value.as_u32()));
        match self.context.ssa.write(block, Index(var.0), value) {
            Ok(()) => {}
            Err(ssa::Error { kind: ssa::ErrorKind::WriteAfterBranch(..), .. }) => {
                self.is_stale = true;
            }
            Err(error) => self.refuse(at, error.kind),
        }
    }

    /// The value of `var` here. If that is a phi which proves needless, it becomes an alias.
    #[inline]
    #[track_caller]
    pub fn use_var(&mut self, var: Variable) -> Value {
        match self.try_use_var(var) {
            Ok(value) => value,
            Err(UseVariableError::UsedBeforeDeclared(_)) => {
                self.refuse_undeclared(var);
                self.placeholder(types::I8)
            }
        }
    }

    /// Like [`use_var`](Self::use_var), but it returns this error and does not keep it.
    #[inline]
    #[track_caller]
    pub fn try_use_var(&mut self, var: Variable) -> Result<Value, UseVariableError> {
        let at = Location::caller();
        let block = self.inserted_block(at);
        if !self.context.variables.declarations.is_valid(var) {
            return Err(UseVariableError::UsedBeforeDeclared(var));
        }
        let value = self.ask_engine(block, var);
        let variables = &mut self.context.variables;
        variables.reads.push(variables.access(at, block, var, value));
        Ok(value)
    }

    /// What `variable` holds in `block` so far. A stale engine cannot say, so a phi stands in.
    #[inline]
    #[track_caller]
    pub(super) fn ask_engine(&mut self, block: Block, variable: Variable) -> Value {
        if !self.is_stale {
            let mut ir = Ir::new(self.func, &mut self.context.variables);
            match self.context.ssa.read(&mut ir, Index(block.as_u32()), Index(variable.0)) {
                Ok(value) => return Value::from_u32(value.0),
                Err(error) => self.refuse(Location::caller(), error.kind),
            }
        }
        core::hint::cold_path();
        Ir::new(self.func, &mut self.context.variables).add_phi(block, variable)
    }

    /// Starts the engine, if this is the first call to need it. If the layout is still empty, then
    /// `current` is the likely entry.
    #[inline]
    pub(super) fn require_engine(&mut self, current: Block) {
        if self.entry.is_none() {
            self.start_engine(self.func.layout.entry_block().unwrap_or(current));
        }
    }

    #[inline(never)]
    pub(super) fn start_engine(&mut self, entry: Block) {
        (self.entry, self.is_stale) = (Some(entry), false);
        self.context.ssa.restart(Index(entry.as_u32()));
        for variable in self.context.variables.declarations.keys() {
            if self.context.variables.declarations[variable].may_be_unwritten {
                self.allow_unwritten(variable);
            }
        }
    }

    /// The declaration of a variable that has had no value yet, so that all its values get a mark.
    #[track_caller]
    pub(super) fn unused_declaration(&mut self, variable: Variable) -> Option<&mut Declaration> {
        match self.context.variables.declarations.get(variable) {
            None => self.refuse_undeclared(variable),
            Some(Declaration { has_values: true, .. }) => {
                let message =
                    format_args!("{variable} has had a value already; mark it before that");
                self.fail(ErrorKind::Misuse, message);
            }
            Some(_) => return Some(&mut self.context.variables.declarations[variable]),
        }
        None
    }

    #[inline]
    #[track_caller]
    pub(super) fn check_value(&mut self, value: Value) -> bool {
        let is_known = self.func.dfg.value_is_valid(value);
        if !is_known {
            let message = format_args!("{value} is not part of this function");
            self.fail(ErrorKind::ForeignHandle, message);
        }
        is_known
    }

    /// A value for a failed call to return, so that the caller can go on until the error shows.
    #[cold]
    pub(super) fn placeholder(&mut self, ty: Type) -> Value {
        let block = self.create_block();
        loose_value(&mut self.func.dfg, block, ty)
    }
}
