//! The levels of detail at which code can rely on a type.

use core::fmt::Debug;

use super::Lattice;

/// A dialect whose guards can relax. It ranks what a use may need to know about a type.
///
/// The levels must obey three laws:
///
/// - The subtypes of a type that fits a level fit it too.
/// - A type that fits a level fits the lower ones, and higher levels relax less.
/// - Relaxing a type that fits one of [`levels`](Self::levels) gives its widest fitting supertype.
///
/// `examples/guards.rs` has a whole ladder.
pub trait Ladder: Lattice {
    /// Something that a use needs to know, such as "whether it is counted". Greater is stricter.
    type Level: Copy + Ord + Debug + Send + Sync + 'static;

    /// The levels in rising order, from one that anything fits.
    ///
    /// Leave out a highest level that relaxes nothing, such as one that names a class.
    fn levels(&self) -> &[Self::Level];

    /// Whether `ty` is precise enough for a use at `level`.
    fn fits(&self, ty: Self::Type, level: Self::Level) -> bool;

    /// The supertype of `ty` that keeps only what `level` needs.
    fn relax(&self, ty: Self::Type, level: Self::Level) -> Self::Type;

    /// The level that serves two uses of one value. Of two classes, it names the more derived.
    fn combine(&self, a: Self::Level, b: Self::Level) -> Self::Level {
        a.max(b)
    }

    /// Whether `op` yields its only operand, so that constraints pass through it unchanged.
    fn is_copy(&self, _op: &Self::Op) -> bool {
        false
    }
}

/// What a use relies on: a level of the dialect's [`Ladder`], or the whole type.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Constraint<Level> {
    /// The type must go on fitting this level.
    Level(Level),
    /// The type must not widen at all. Nothing fits this, and it relaxes nothing.
    Exact,
}

impl<Level> From<Level> for Constraint<Level> {
    fn from(level: Level) -> Self {
        Self::Level(level)
    }
}

impl<Level: Copy + Ord> Constraint<Level> {
    /// What is left of this constraint for a value of type `ty`, once it is `known` to have
    /// another type as well.
    ///
    /// That is the lowest level, up to this one, at which the meet of `known` and the relaxed `ty`
    /// fits this constraint. It is [`Exact`](Self::Exact) if there is none.
    pub fn weaken<D: Ladder<Level = Level>>(
        self,
        dialect: &D,
        known: D::Type,
        ty: D::Type,
    ) -> Self {
        let Self::Level(needed) = self else {
            return Self::Exact;
        };
        let suffices = |&level: &Level| {
            let both = dialect.meet(known, dialect.relax(ty, level));
            both.is_some_and(|both| dialect.fits(both, needed))
        };
        let lower = dialect.levels().iter().copied().filter(|&it| it < needed);
        let lowest = lower.chain([needed]).find(suffices);
        lowest.map_or(Self::Exact, Self::Level)
    }

    pub(super) fn combine<D: Ladder<Level = Level>>(
        self,
        dialect: &D,
        other: Option<Self>,
    ) -> Self {
        match (self, other) {
            (_, None) => self,
            (Self::Level(a), Some(Self::Level(b))) => Self::Level(dialect.combine(a, b)),
            _ => Self::Exact,
        }
    }

    pub(super) fn relax<D: Ladder<Level = Level>>(self, dialect: &D, ty: D::Type) -> D::Type {
        match self {
            Self::Level(level) => dialect.relax(ty, level),
            Self::Exact => ty,
        }
    }

    /// What this means for a value of type `ty`: a type that does not fit must stay as it is.
    pub(super) fn on<D: Ladder<Level = Level>>(self, dialect: &D, ty: D::Type) -> Self {
        match self {
            Self::Level(level) if dialect.fits(ty, level) => self,
            _ => Self::Exact,
        }
    }

    /// Whether a value whose type goes from `old` to `new` still meets this constraint.
    pub(super) fn allows<D: Ladder<Level = Level>>(
        self,
        dialect: &D,
        old: D::Type,
        new: D::Type,
    ) -> bool {
        match self.on(dialect, old) {
            Self::Level(level) => dialect.fits(new, level),
            Self::Exact => dialect.is_subtype(new, old),
        }
    }
}
