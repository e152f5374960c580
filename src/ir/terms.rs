//! The ops and types of one function, by number.

use alloc::vec::Vec;
use core::hash::{Hash, Hasher};

use hashbrown::HashTable;

use super::{Dialect, Signature, Types};
use crate::table::LeanVec;

/// A type, as its position among a function's [`Terms`]. Equal types have equal numbers.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Ty(pub(super) u32);

impl Ty {
    #[inline(always)]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// An op, as its position among a function's [`Terms`]. Equal ops may have different numbers.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct OpId(pub(super) u32);

/// A [`Signature`] with the numbers of its types.
pub(crate) struct Callee<'a> {
    pub(crate) name: &'a str,
    pub(crate) params: Types,
    pub(crate) returns: Types,
}

/// A type is first looked for in one of this many slots, which its hash selects.
const RECENT_SLOTS: usize = 32;

/// The part of a function that depends on its dialect: what the numbers in its
/// [skeleton](super::Skeleton) stand for.
#[derive(Clone)]
pub(crate) struct Terms<D: Dialect> {
    dialect: D,
    ops: LeanVec<D::Op>,
    types: Vec<D::Type>,
    /// For each slot, the number of the type that was last found there. It is only a guess, and is
    /// checked before use, so it needs no clearing.
    recent: [u16; RECENT_SLOTS],
    index: TypeIndex,
    exception_type: Option<Ty>,
    /// The skeleton's return types again, since the public query lends a slice of them.
    returns: Vec<D::Type>,
}

impl<D: Dialect> Terms<D> {
    /// Makes the terms, which must be [reset](Self::reset) before use.
    pub(crate) fn new(dialect: D) -> Self {
        Self {
            dialect,
            ops: LeanVec::new(),
            types: Vec::new(),
            recent: [0; RECENT_SLOTS],
            index: TypeIndex::default(),
            exception_type: None,
            returns: Vec::new(),
        }
    }

    pub(crate) fn reset(&mut self) {
        self.ops.clear();
        self.types.clear();
        self.index.clear();
        self.exception_type = self.dialect.exception_type().map(|ty| self.intern_anew(ty));
    }

    /// Moves the terms out, and leaves some that must be reset. Unless the tables are going to
    /// `come_back`, the ops move into one of exactly their size.
    pub(crate) fn take(&mut self, come_back: bool) -> Self {
        let mut taken = core::mem::replace(self, Self::new(self.dialect.clone()));
        if !come_back {
            core::mem::swap(&mut self.ops, &mut taken.ops);
            taken.ops = self.ops.take_exact();
        }
        taken
    }

    /// Takes the memory of `other`, but not its dialect. The terms must be reset before use.
    pub(crate) fn adopt_memory(&mut self, mut other: Self) {
        core::mem::swap(&mut self.dialect, &mut other.dialect);
        *self = other;
    }

    #[inline(always)]
    pub(crate) fn dialect(&self) -> &D {
        &self.dialect
    }

    #[inline(always)]
    pub(crate) fn op(&self, op: OpId) -> &D::Op {
        &self.ops[op.0 as usize]
    }

    #[inline(always)]
    pub(crate) fn add_op(&mut self, op: D::Op) -> OpId {
        let id = OpId(self.ops.len() as u32);
        self.ops.push(op);
        id
    }

    /// How many ops and how many types there are.
    pub(crate) fn counts(&self) -> (usize, usize) {
        (self.ops.len(), self.types.len())
    }

    /// Drops `first` and the ops that were added after it. Nothing may refer to them.
    pub(crate) fn drop_ops_from(&mut self, first: OpId) {
        self.ops.truncate(first.0 as usize);
    }

    #[inline(always)]
    pub(crate) fn ty(&self, ty: Ty) -> D::Type {
        self.types[ty.index()]
    }

    /// The number of `ty`, which it gets now if it has none yet.
    #[inline(always)]
    pub(crate) fn intern(&mut self, ty: D::Type) -> Ty {
        let guess = self.recent[slot_of(hash_of(&ty))];
        if self.types.get(usize::from(guess)) == Some(&ty) {
            return Ty(guess.into());
        }
        self.intern_anew(ty)
    }

    /// Like [`intern`](Self::intern), without a guess, and so with less code at the call.
    #[cold]
    #[inline(never)]
    pub(crate) fn intern_anew(&mut self, ty: D::Type) -> Ty {
        let (types, hash) = (&self.types, hash_of(&ty));
        let number = self.index.find_or_add(hash, types.len(), &|number| types[number] == ty);
        if number == self.types.len() {
            self.types.push(ty);
        }
        self.recent[slot_of(hash)] = number as u16;
        Ty(number as u32)
    }

    #[inline(never)]
    pub(crate) fn intern_all(&mut self, types: &[D::Type]) -> Types {
        let mut numbers = Types::new();
        for &ty in types {
            numbers.push(self.intern(ty));
        }
        numbers
    }

    pub(crate) fn intern_callee<'a>(&mut self, callee: &'a Signature<D::Type>) -> Callee<'a> {
        let (params, returns) = (self.intern_all(&callee.params), self.intern_all(&callee.returns));
        Callee { name: &callee.name, params, returns }
    }

    #[inline]
    pub(crate) fn exception_type(&self) -> Option<Ty> {
        self.exception_type
    }

    #[inline]
    pub(super) fn returns(&self) -> &[D::Type] {
        &self.returns
    }

    pub(crate) fn set_returns(&mut self, types: &[Ty]) {
        self.returns.clear();
        self.returns.reserve_exact(types.len());
        for &ty in types {
            self.returns.push(self.ty(ty));
        }
    }
}

/// A hash table of the types after the first few. The first few are not in it, since a linear
/// search finds them.
#[derive(Clone, Default)]
struct TypeIndex(HashTable<(u64, u32)>);

impl TypeIndex {
    const SEARCHED: usize = 16;

    fn clear(&mut self) {
        if !self.0.is_empty() {
            *self = Self::default();
        }
    }

    /// The number for which `is_wanted` holds. If there is none, `count` is added to the table and
    /// returned.
    fn find_or_add(&mut self, hash: u64, count: usize, is_wanted: &dyn Fn(usize) -> bool) -> usize {
        if let Some(number) = (0..count.min(Self::SEARCHED)).find(|&it| is_wanted(it)) {
            return number;
        }
        if count < Self::SEARCHED {
            return count;
        }
        // The table picks a bucket by the low bits, but a multiplicative hash mixes its high bits
        // best. So the high bits are rotated down.
        let hash = hash.rotate_left(26);
        let entry = self.0.entry(hash, |it| is_wanted(it.1 as usize), |it| it.0);
        entry.or_insert((hash, count as u32)).get().1 as usize
    }
}

#[inline(always)]
fn slot_of(hash: u64) -> usize {
    (hash >> (u64::BITS - RECENT_SLOTS.ilog2())) as usize
}

#[inline(always)]
fn hash_of(ty: &impl Hash) -> u64 {
    let mut hasher = Fibonacci(0);
    ty.hash(&mut hasher);
    hasher.finish()
}

/// One multiplication for each word. Small consecutive numbers, such as an enum's variants, differ
/// in the high bits of their hashes.
struct Fibonacci(u64);

macro_rules! write_as_words {
    ($($method:ident: $ty:ty),*) => {$(
        #[inline(always)]
        fn $method(&mut self, word: $ty) {
            self.0 = (self.0.rotate_left(23) ^ word as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        }
    )*};
}

impl Hasher for Fibonacci {
    write_as_words!(write_u8: u8, write_u16: u16, write_u32: u32, write_u64: u64, write_usize: usize);

    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u8(byte));
    }

    #[inline(always)]
    fn finish(&self) -> u64 {
        self.0
    }
}
