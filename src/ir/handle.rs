//! Handles: dense indices that remember which function made them.

use core::marker::PhantomData;

use cranelift_entity::EntityRef;

use super::{Owner, Skeleton};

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

        // An entity map's keys have no owner, and must equal the handles that filled it. That is
        // also why the owner takes no part in the hash.
        impl PartialEq for $name {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                self.index == other.index && self.owner.agrees_with(other.owner)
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
                if self == other {
                    core::cmp::Ordering::Equal
                } else {
                    (self.index, self.owner).cmp(&(other.index, other.owner))
                }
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
///
/// A handle is a dense index and the id of the function that made it. Handles of different functions
/// are never equal, and a function rejects those of another. A clone of a function shares the
/// handles that existed at that time, and none that either makes later. Ids repeat only after
/// 2³² − 1 functions and clones in one process.
///
/// The keys that an [entity map](crate::entity) gives back are bare indices. Such a key equals the
/// handle with its index in any function, so give each function its own maps.
///
/// For the same reason, one set or sorted list must not mix bare keys with the handles of several
/// functions. A key can equal two handles that differ from each other, so what such a set holds
/// would depend on the order of insertion.
pub trait Handle: EntityRef + core::fmt::Debug + sealed::Sealed {}

pub(super) mod sealed {
    use super::{Owner, Skeleton};

    #[allow(unreachable_pub, reason = "a supertrait that callers cannot name")]
    #[allow(private_interfaces, reason = "nor can they call its methods")]
    pub trait Sealed: Sized {
        /// The position of this kind of handle among the four.
        const KIND: usize;
        fn owner(self) -> Owner;
        /// Whether `function` made this handle, even if it has since been deleted.
        fn belongs_to(self, function: &Skeleton) -> bool;
        /// Whether a handle that belongs to `function` is still part of it.
        fn remains_in(self, function: &Skeleton) -> bool;
        fn owned_by(index: u32, function: &Skeleton) -> Self;
    }
}

macro_rules! stored_in {
    ($name:ident, $table:ident, $kind:literal) => {
        impl Handle for $name {}
        #[allow(private_interfaces, reason = "callers cannot name the trait")]
        impl sealed::Sealed for $name {
            const KIND: usize = $kind;
            #[inline]
            fn owner(self) -> Owner {
                self.owner
            }
            #[inline]
            fn belongs_to(self, function: &Skeleton) -> bool {
                function.ownership.admits(self) && self.index() < function.$table.len()
            }
            fn remains_in(self, function: &Skeleton) -> bool {
                function.$table[self].is_placed(function)
            }
            #[inline]
            fn owned_by(index: u32, function: &Skeleton) -> Self {
                Self::of(index, function.ownership.of::<Self>(index))
            }
        }
    };
}
stored_in!(Block, blocks, 0);
stored_in!(Edge, edges, 1);
stored_in!(Inst, insts, 2);
stored_in!(Value, values, 3);

/// An optional handle in four bytes, for tables that know their owner.
#[derive(Debug)]
pub(crate) struct Link<H>(u32, PhantomData<H>);

impl<H> PartialEq for Link<H> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}
impl<H> Eq for Link<H> {}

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
        Self { indices: first..first + count, owner }
    }

    /// The first value, of results that are known to have one.
    #[inline(always)]
    pub(crate) fn first(self) -> Value {
        Value::of(self.indices.start, self.owner)
    }

    /// Leaves out the last result, if it is a terminator's.
    #[inline]
    pub(super) fn less_exception(mut self, is_terminator: bool) -> Self {
        if is_terminator {
            self.next_back();
        }
        self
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
        self.indices.next().map(|index| Value::of(index, self.owner))
    }

    fn nth(&mut self, n: usize) -> Option<Value> {
        self.indices.nth(n).map(|index| Value::of(index, self.owner))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.indices.size_hint()
    }
}

impl DoubleEndedIterator for Values {
    fn next_back(&mut self) -> Option<Value> {
        self.indices.next_back().map(|index| Value::of(index, self.owner))
    }
}

impl ExactSizeIterator for Values {}
