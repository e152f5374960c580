//! Keeping the first error, and wording those of the construction in Cranelift's names.

use alloc::format;
use alloc::string::ToString;
use core::{fmt, panic::Location};

use cranelift_codegen::ir::{Block, Value};

use super::{FunctionBuilder, Variable};
use crate::ir::error::{show_location, show_path};
use crate::ssa::{self, Index};
use crate::{Error, ErrorKind};

pub(super) type Caller = &'static Location<'static>;

/// Why [`FunctionBuilder::try_use_var`] has failed.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum UseVariableError {
    /// The variable is not declared in this function.
    UsedBeforeDeclared(Variable),
}

/// Why [`FunctionBuilder::try_def_var`] has failed.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum DefVariableError {
    /// The value does not have the variable's type.
    TypeMismatch(Variable, Value),
    /// The variable is not declared in this function.
    DefinedBeforeDeclared(Variable),
}

impl fmt::Display for UseVariableError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::UsedBeforeDeclared(variable) = self;
        write!(f, "{variable} is not declared in this function")
    }
}

impl fmt::Display for DefVariableError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::TypeMismatch(variable, value) => {
                write!(f, "{value} lacks the type of {variable}")
            }
            Self::DefinedBeforeDeclared(it) => UseVariableError::UsedBeforeDeclared(it).fmt(f),
        }
    }
}

impl core::error::Error for UseVariableError {}

impl core::error::Error for DefVariableError {}

impl FunctionBuilder<'_> {
    #[cold]
    #[track_caller]
    pub(in crate::cranelift) fn fail(&mut self, kind: ErrorKind, message: fmt::Arguments<'_>) {
        self.fail_at(Location::caller(), kind, message);
    }

    #[cold]
    pub(super) fn fail_at(&mut self, at: Caller, kind: ErrorKind, message: fmt::Arguments<'_>) {
        self.error.get_or_insert_with(|| Error::new(kind, message.to_string()).at(Some(at)));
    }

    #[cold]
    #[track_caller]
    pub(super) fn refuse_undeclared(&mut self, variable: Variable) {
        let error = UseVariableError::UsedBeforeDeclared(variable);
        self.fail(ErrorKind::ForeignHandle, format_args!("{error}"));
    }

    #[cold]
    #[track_caller]
    pub(super) fn refuse_write(&mut self, error: DefVariableError) {
        match error {
            DefVariableError::DefinedBeforeDeclared(variable) => self.refuse_undeclared(variable),
            DefVariableError::TypeMismatch(variable, value) => {
                let given = self.func.dfg.value_type(value);
                let ty = self.context.variables.declarations[variable].ty;
                let message = format_args!("{variable} has type {ty}, but {value} has {given}");
                self.fail(ErrorKind::TypeMismatch, message);
            }
        }
    }

    /// Keeps an error in the engine's words. The builder applies the rules of sealing itself, as the
    /// engine hears of edges late.
    #[cold]
    pub(super) fn refuse(&mut self, at: Caller, refusal: ssa::ErrorKind<Index, Index>) {
        if self.error.is_some() {
            return;
        }
        self.error = Some(match &refusal {
            ssa::ErrorKind::UndefinedReads(reads) => self.undefined_reads(reads),
            _ => {
                let (kind, message) = refusal.explain(&|it| Block::from_u32(it.0).to_string());
                Error::new(kind, message).at(Some(at))
            }
        });
    }

    fn undefined_reads(&self, reads: &[ssa::UndefinedRead<Index, Index>]) -> Error {
        // The engine reports the first reads of a variable in a block, up to its first write there.
        // Their lines come from the builder's own list, which also holds after a replay.
        let mut counts = hashbrown::HashMap::<_, usize>::new();
        reads
            .iter()
            .for_each(|read| *counts.entry((read.block.0, read.variable.0)).or_default() += 1);
        let mut reported = self.context.variables.reads.iter().filter(|read| {
            let count = counts.get_mut(&(read.block.as_u32(), read.variable.as_u32()));
            count.filter(|count| **count > 0).map(|count| *count -= 1).is_some()
        });
        let describe = |variable: Variable, block: Block| {
            format!("{variable} may be read in {block} before it is written")
        };
        let first = reported.next().expect("the engine reports reads that were made");
        let error = Error::new(ErrorKind::UndefinedRead, describe(first.variable, first.block))
            .at(Some(first.at))
            .note(format!("on the path {}", show_blocks(&reads[0].path())))
            .note("`allow_unwritten` makes a variable zero until it is written");
        reported.fold(error, |error, read| {
            let (text, line) = (describe(read.variable, read.block), show_location(read.at));
            error.note(format!("and {text}, at {line}"))
        })
    }
}

pub(super) fn show_blocks(path: &[Index]) -> impl fmt::Display {
    show_path(path, |block| Block::from_u32(block.0))
}
