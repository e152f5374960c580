//! What a variable holds, in one word.

/// The largest number of blocks, variables, values or phis in one function.
pub(crate) const MAX_IDS: usize = (1 << 30) - 2;

/// What a look-up finds.
///
/// A write always stores a `Written`, even if the value is a phi. So a `Phi` is one of the same
/// variable, and reaching `Unwritten` through them means that no write came between.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(super) struct Def(u32);

#[derive(Clone, Copy)]
pub(super) enum Found {
    /// One of the host's values.
    Written(u32),
    Phi(u32),
    /// This variable, at the entry.
    Unwritten(u32),
    /// Nothing: no path from the entry will ever lead here.
    Dead,
}

impl Def {
    const TAG_BITS: u32 = 2;
    pub(super) const DEAD: Self = Self(3);

    #[inline]
    pub(super) fn written(value: u32) -> Self {
        Self(value << Self::TAG_BITS)
    }

    #[inline]
    pub(super) fn phi(phi: u32) -> Self {
        Self(phi << Self::TAG_BITS | 1)
    }

    #[inline]
    pub(super) fn unwritten(variable: u32) -> Self {
        Self(variable << Self::TAG_BITS | 2)
    }

    #[inline]
    pub(super) fn unpack(self) -> Found {
        let index = self.0 >> Self::TAG_BITS;
        match self.0 & 3 {
            0 => Found::Written(index),
            1 => Found::Phi(index),
            2 => Found::Unwritten(index),
            _ => Found::Dead,
        }
    }

    /// The value, phi or variable, whichever this holds.
    #[inline]
    pub(super) fn index(self) -> u32 {
        self.0 >> Self::TAG_BITS
    }

    #[inline]
    pub(super) fn is_phi(self) -> bool {
        self.0 & 3 == 1
    }

    #[inline]
    pub(super) fn is_written(self) -> bool {
        self.0 & 3 == 0
    }

    #[inline]
    pub(super) fn as_phi(self) -> Option<u32> {
        self.is_phi().then_some(self.index())
    }

    #[inline]
    pub(super) fn as_written(self) -> Option<u32> {
        self.is_written().then_some(self.index())
    }
}
