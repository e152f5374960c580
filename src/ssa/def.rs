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

/// Values are even and phis odd, so that one table serves both. The rest have the top bit set.
impl Def {
    const ABSENT: u32 = 1 << 31;
    pub(super) const DEAD: Self = Self(u32::MAX - 1);

    #[inline]
    pub(super) fn written(value: u32) -> Self {
        Self(value << 1)
    }

    #[inline]
    pub(super) fn phi(phi: u32) -> Self {
        Self(phi << 1 | 1)
    }

    #[inline]
    pub(super) fn unwritten(variable: u32) -> Self {
        Self(variable << 1 | Self::ABSENT)
    }

    /// The value or phi with this place in a table.
    #[inline]
    pub(super) fn from_slot(slot: usize) -> Self {
        Self(slot as u32)
    }

    /// Its place in a table of values and phis, which is past the end if it is neither.
    #[inline]
    pub(super) fn slot(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub(super) fn unpack(self) -> Found {
        if self.is_written() {
            Found::Written(self.index())
        } else if self.is_phi() {
            Found::Phi(self.index())
        } else if self == Self::DEAD {
            Found::Dead
        } else {
            Found::Unwritten((self.0 ^ Self::ABSENT) >> 1)
        }
    }

    /// The value or phi, whichever this holds.
    #[inline]
    pub(super) fn index(self) -> u32 {
        self.0 >> 1
    }

    #[inline]
    pub(super) fn is_phi(self) -> bool {
        self.0 & 1 == 1
    }

    #[inline]
    pub(super) fn is_written(self) -> bool {
        self.0 & (Self::ABSENT | 1) == 0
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
