//! What the caller sees of a copy: one instruction while it is made, and all the handles afterwards.

use alloc::{vec, vec::Vec};
use core::panic::Location;

use cranelift_entity::EntityRef;

use super::debug::Renumbering;
use crate::draft::Caller;
use crate::ir::{Block, Dialect, Function, Handle, Inst, Kind, Link, Owner, SourceVar, Value};

/// An op or call that is about to be copied. It is kept, after whatever the hook has built, unless
/// the hook [replaces](Self::replace) it.
///
/// What the hook builds has the instruction's span and handlers. If that returns or throws, the
/// rest of the block is left out. See [`Builder::rebuild`](crate::Builder::rebuild) for an example.
pub struct Site<'a, S: Dialect> {
    pub(super) function: &'a Function<S>,
    pub(super) inst: Inst,
    pub(super) operands: &'a [Value],
    pub(super) replacements: &'a mut Vec<Value>,
    pub(super) replaced_at: Option<Caller>,
}

impl<'a, S: Dialect> Site<'a, S> {
    /// The instruction, in the function that is being copied.
    pub fn inst(&self) -> Inst {
        self.inst
    }

    /// A [`Kind::Op`] or a [`Kind::Call`].
    #[inline]
    pub fn kind(&self) -> Kind<'a, S> {
        self.function.kind(self.inst)
    }

    /// The operands, as values of the function that is being built.
    pub fn operands(&self) -> &'a [Value] {
        self.operands
    }

    /// Leaves the instruction out, and lets `results` stand for its own.
    ///
    /// They must be as many, have fitting types, and be available where the hook ends. Otherwise the
    /// builder fails with an error at this line. If it is called again, the last call counts.
    #[track_caller]
    pub fn replace(&mut self, results: impl IntoIterator<Item = Value>) {
        self.replacements.clear();
        self.replacements.extend(results);
        self.replaced_at = Some(Location::caller());
    }
}

/// The results of a [copy](crate::Builder::copy), and what has become of the original's handles.
///
/// Code that the copy could not reach has none. [`finish`](crate::Builder::finish) may drop more,
/// and fold phis, so ask the new function whether it [contains](Function::contains) a handle, and
/// [resolve](Function::resolve) values.
///
/// Cloning blocks within one function gives [`Copies`](crate::edit::Copies) instead.
pub struct Copied<'f, S: Dialect> {
    /// What the copy returns. After [`rebuild`](crate::Builder::rebuild) there is nothing.
    pub results: Vec<Value>,
    pub(super) function: &'f Function<S>,
    pub(super) values: Twins<Value>,
    pub(super) insts: Twins<Inst>,
    pub(super) blocks: Twins<Block>,
    pub(super) renumbering: Renumbering,
}

impl<S: Dialect> Copied<'_, S> {
    /// The value that stands for `original`.
    #[track_caller]
    pub fn value(&self, original: Value) -> Option<Value> {
        self.values.get(self.function.resolve(original))
    }

    /// The copy of `original`, unless that was replaced, or needed no instruction.
    #[track_caller]
    pub fn inst(&self, original: Inst) -> Option<Inst> {
        self.insts.get(self.function.own(original))
    }

    /// The copy of a source variable. After [`rebuild`](crate::Builder::rebuild), it is the same.
    #[track_caller]
    pub fn source_var(&self, original: SourceVar) -> SourceVar {
        self.function.declaration(original);
        self.renumbering.var(original)
    }

    /// The block in which the copy of `original` begins.
    #[track_caller]
    pub fn block(&self, original: Block) -> Option<Block> {
        self.blocks.get(self.function.own(original))
    }
}

/// For each handle of the original, one of the function that is being built.
pub(super) struct Twins<H> {
    links: Vec<Link<H>>,
    owner: Owner,
}

impl<H: Handle> Twins<H> {
    pub(super) fn new(bound: usize, owner: Owner) -> Self {
        Self { links: vec![Link::NONE; bound], owner }
    }

    #[inline]
    pub(super) fn set(&mut self, original: H, twin: H) {
        self.links[original.index()] = twin.into();
    }
}

macro_rules! twins_of {
    ($($handle:ident),*) => {$(
        impl Twins<$handle> {
            #[inline]
            pub(super) fn get(&self, original: $handle) -> Option<$handle> {
                let link = self.links[original.index()];
                link.is_some().then(|| $handle::of(link.raw(), self.owner))
            }
        }
    )*};
}
twins_of!(Value, Inst, Block);
