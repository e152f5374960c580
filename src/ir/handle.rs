//! Handles: dense indices that remember which function made them.

use core::marker::PhantomData;
use core::sync::atomic::{AtomicU32, Ordering};

use cranelift_entity::EntityRef;

use super::{Dialect, Function};

/// Tells one function's handles from another's. A clone of a function shares its owner.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Owner(u32);

impl Owner {
    /// The owner of a handle made from a bare index, as entity maps make their keys.
    pub(crate) const ANY: Self = Self(0);

    pub(crate) fn fresh() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed) % u32::MAX + 1)
    }

    #[inline]
    pub(crate) fn admits(self, other: Self) -> bool {
        if self == other {
            return true;
        }
        core::hint::cold_path();
        other == Self::ANY
    }
}

macro_rules! handle {
    ($(#[$doc:meta])* $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name {
            pub(crate) index: u32,
            pub(crate) owner: $crate::ir::Owner,
        }

        impl $name {
            /// What a call returns once the builder has failed. No function contains it.
            #[allow(dead_code, reason = "not every kind of handle is returned after a failure")]
            pub(crate) const PLACEHOLDER: Self = Self::of(u32::MAX, $crate::ir::Owner::ANY);

            #[inline]
            pub(crate) const fn of(index: u32, owner: $crate::ir::Owner) -> Self {
                Self { index, owner }
            }
        }

        impl cranelift_entity::EntityRef for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self::of(index as u32, $crate::ir::Owner::ANY)
            }
            #[inline]
            fn index(self) -> usize {
                self.index as usize
            }
        }

        // The owner takes no part in comparisons, so that an entity map's keys equal the
        // handles that filled it.
        impl PartialEq for $name {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                self.index == other.index
            }
        }
        impl Eq for $name {}
        impl PartialOrd for $name {
            fn partial_cmp(&self, other: &Self) -> Option<core::cmp::Ordering> {
                Some(self.cmp(other))
            }
        }
        impl Ord for $name {
            fn cmp(&self, other: &Self) -> core::cmp::Ordering {
                self.index.cmp(&other.index)
            }
        }
        impl core::hash::Hash for $name {
            fn hash<H: core::hash::Hasher>(&self, state: &mut H) {
                self.index.hash(state);
            }
        }
        impl core::fmt::Debug for $name {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                write!(f, "{}{}", $prefix, self.index)
            }
        }
    };
}
pub(crate) use handle;

handle!(
    /// A basic block: parameters, then instructions that end in a terminator.
    Block,
    "block."
);
handle!(
    /// An edge between blocks. Two edges between the same blocks are distinct.
    Edge,
    "edge."
);
handle!(
    /// An instruction, terminators included.
    Inst,
    "inst."
);
handle!(
    /// A value, which has exactly one definition.
    Value,
    "%"
);

/// A [`Block`], [`Edge`], [`Inst`] or [`Value`].
pub trait Handle: EntityRef + core::fmt::Debug + sealed::Sealed {}

pub(super) mod sealed {
    use super::{Dialect, Function};

    #[allow(unreachable_pub, reason = "a supertrait that callers cannot name")]
    pub trait Sealed: Sized {
        /// Whether `function` made this handle, even if it has since been deleted.
        fn belongs_to<D: Dialect>(self, function: &Function<D>) -> bool;
        /// Whether a handle that belongs to `function` is still part of it.
        fn remains_in<D: Dialect>(self, function: &Function<D>) -> bool;
        fn owned_by<D: Dialect>(index: u32, function: &Function<D>) -> Self;
    }
}

macro_rules! stored_in {
    ($name:ident, $table:ident) => {
        impl Handle for $name {}
        impl sealed::Sealed for $name {
            #[inline]
            fn belongs_to<D: Dialect>(self, function: &Function<D>) -> bool {
                function.owner.admits(self.owner) && self.index() < function.$table.len()
            }
            fn remains_in<D: Dialect>(self, function: &Function<D>) -> bool {
                function.$table[self].is_placed(function)
            }
            #[inline]
            fn owned_by<D: Dialect>(index: u32, function: &Function<D>) -> Self {
                Self::of(index, function.owner)
            }
        }
    };
}
stored_in!(Block, blocks);
stored_in!(Edge, edges);
stored_in!(Inst, insts);
stored_in!(Value, values);

/// An optional handle in four bytes, for tables that know their owner.
#[derive(PartialEq, Eq, Debug)]
pub(crate) struct Link<H>(u32, PhantomData<H>);

impl<H> Clone for Link<H> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<H> Copy for Link<H> {}

impl<H> Default for Link<H> {
    fn default() -> Self {
        Self::NONE
    }
}

impl<H> Link<H> {
    pub(crate) const NONE: Self = Self(u32::MAX, PhantomData);

    #[inline]
    pub(crate) fn is_some(self) -> bool {
        self.0 != u32::MAX
    }

    #[inline]
    pub(crate) fn raw(self) -> u32 {
        self.0
    }
}

impl<H: EntityRef> Link<H> {
    /// The handle, without an owner. [`Function::follow`] gives one fit to hand out.
    #[inline]
    pub(crate) fn get(self) -> Option<H> {
        self.is_some().then(|| H::new(self.0 as usize))
    }
}

impl<H: EntityRef> From<H> for Link<H> {
    #[inline]
    fn from(handle: H) -> Self {
        Self(handle.index() as u32, PhantomData)
    }
}

impl<H: EntityRef> From<Option<H>> for Link<H> {
    #[inline]
    fn from(handle: Option<H>) -> Self {
        handle.map_or(Self::NONE, Self::from)
    }
}

/// An instruction's results, in order.
#[derive(Clone, Debug)]
pub struct Values {
    indices: core::ops::Range<u32>,
    owner: Owner,
}

impl Values {
    #[inline]
    pub(crate) fn new(first: u32, count: u32, owner: Owner) -> Self {
        Self {
            indices: first..first + count,
            owner,
        }
    }

    /// Stands in for the results of a failed call.
    pub(crate) fn placeholders(count: usize) -> Self {
        Self::new(u32::MAX - count as u32, count as u32, Owner::ANY)
    }
}

impl Iterator for Values {
    type Item = Value;

    #[inline]
    fn next(&mut self) -> Option<Value> {
        self.indices
            .next()
            .map(|index| Value::of(index, self.owner))
    }

    fn nth(&mut self, n: usize) -> Option<Value> {
        self.indices
            .nth(n)
            .map(|index| Value::of(index, self.owner))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.indices.size_hint()
    }
}

impl DoubleEndedIterator for Values {
    fn next_back(&mut self) -> Option<Value> {
        self.indices
            .next_back()
            .map(|index| Value::of(index, self.owner))
    }
}

impl ExactSizeIterator for Values {}
