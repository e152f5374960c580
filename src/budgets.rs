//! Every budget: how much work a search or a short cut may do before it gives way to a fall-back.
//!
//! Budgets keep odd functions from taking quadratic time. Real programs seldom exhaust one, and
//! small random programs never would, so with the feature `internals` a test can shrink them all.
//! Without that feature, each is a plain constant.
//!
//! Each budget says which shape it bounds. Its constructor says what happens when it runs out:
//! - [`Budget::same_answer`]: another method takes over, and finds the same result.
//! - [`Budget::coarser_answer`]: the result is less precise, in the way that the budget describes.
//!
//! Limits that refuse a function, and the sizes of buffers and messages, are not budgets.

// The engine.

/// The nodes of snapshots that may be compared where predecessors meet, for each edge and write.
///
/// It bounds many joins of paths that differ in many variables. Past it, the variables that were not
/// compared get a phi when they are read, and `finish` removes that phi if it is redundant.
pub(crate) const MEET_STEPS: Budget = Budget::same_answer(4, 0);

/// The nodes and blocks that may be corrected after late seals, for each edge.
///
/// It bounds a deep nest of loops, where sealing each header would revisit all the loops inside.
/// Past it, reads hop over the header instead.
pub(crate) const PATCH_STEPS: Budget = Budget::same_answer(8, 0);

/// The blocks, each sealed after it was begun, that one read may hop over before it makes a phi.
///
/// It bounds a long chain of such blocks, which the read of each variable would walk again.
pub(crate) const HOPS: Budget = Budget::same_answer(8, 0);

/// The operands of phis that may be found by looking at each predecessor, for each edge.
///
/// It bounds many variables that are read after many joins which do not write them. Past it,
/// look-ups skip whole regions, and seals make no more phis.
pub(crate) const GATHER_STEPS: Budget = Budget::same_answer(16, 0);

/// What a function of any size may spend in addition to [`GATHER_STEPS`].
pub(crate) const FREE_GATHER_STEPS: Budget = Budget::same_answer(1 << 16, 0);

/// An amount of work.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    usual: usize,
    #[cfg(feature = "internals")]
    shrinking: shrinking::Rule,
}

#[cfg_attr(not(feature = "internals"), allow(unused_variables, reason = "only tests shrink"))]
impl Budget {
    /// A budget whose size changes no result. Tests shrink it as far as `least`.
    #[track_caller]
    const fn same_answer(usual: usize, least: usize) -> Self {
        Self {
            usual,
            #[cfg(feature = "internals")]
            shrinking: shrinking::Rule::new(least, false),
        }
    }

    /// A budget whose size can show in a result. Tests shrink it as far as `least`.
    #[track_caller]
    #[allow(dead_code)]
    const fn coarser_answer(usual: usize, least: usize) -> Self {
        Self {
            usual,
            #[cfg(feature = "internals")]
            shrinking: shrinking::Rule::new(least, true),
        }
    }

    #[inline(always)]
    pub(crate) fn get(self) -> usize {
        #[cfg(feature = "internals")]
        if !shrinking::is_off() {
            return self.shrinking.apply_to(self.usual);
        }
        self.usual
    }
}

#[cfg(feature = "internals")]
pub(crate) mod shrinking {
    //! The switch that tests use. Each thread has its own, since each test has its own thread.

    extern crate std;

    use core::cell::Cell;
    use core::panic::Location;

    /// How large the budgets are.
    ///
    /// A thread starts with what the environment variable `SEALANT_BUDGETS` says: `usual`, `tiny`,
    /// `coarse`, or a seed for [`Mixed`](Self::Mixed).
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub enum Budgets {
        /// They are as users have them.
        Usual,
        /// Those that change no answer are as small as they can be.
        Tiny,
        /// Each of those that change no answer has a size that this seed picks.
        Mixed(u32),
        /// All are as small as they can be, so results may be less precise.
        Coarse,
    }

    std::thread_local! {
        static CURRENT: Cell<Option<Budgets>> = const { Cell::new(None) };
    }

    impl Budgets {
        /// Makes these the budgets of this thread from now on.
        pub fn set(self) {
            CURRENT.set(Some(self));
        }

        /// The budgets of this thread.
        ///
        /// # Panics
        /// If `SEALANT_BUDGETS` is misspelt, since a suite would otherwise pass without shrinking.
        pub fn current() -> Self {
            let budgets = CURRENT.get().unwrap_or_else(Self::from_environment);
            budgets.set();
            budgets
        }

        fn from_environment() -> Self {
            match std::env::var("SEALANT_BUDGETS").as_deref() {
                Err(_) | Ok("usual") => Self::Usual,
                Ok("tiny") => Self::Tiny,
                Ok("coarse") => Self::Coarse,
                Ok(seed) => Self::Mixed(
                    seed.parse().expect("SEALANT_BUDGETS must be usual, tiny, coarse or a number"),
                ),
            }
        }
    }

    #[inline(always)]
    pub(super) fn is_off() -> bool {
        matches!(CURRENT.get(), Some(Budgets::Usual))
    }

    /// How one budget shrinks.
    #[derive(Clone, Copy)]
    pub(super) struct Rule {
        least: u16,
        changes_answer: bool,
        /// The line that defines the budget, so that one seed picks a different size for each.
        line: u32,
    }

    impl Rule {
        #[track_caller]
        pub(super) const fn new(least: usize, changes_answer: bool) -> Self {
            Self { least: least as u16, changes_answer, line: Location::caller().line() }
        }

        #[cold]
        #[inline(never)]
        pub(super) fn apply_to(self, usual: usize) -> usize {
            let least = usize::from(self.least);
            match Budgets::current() {
                Budgets::Coarse => least,
                _ if self.changes_answer => usual,
                Budgets::Usual => usual,
                Budgets::Tiny => least,
                Budgets::Mixed(seed) => {
                    let key = u64::from(seed) << 32 | u64::from(self.line);
                    let hash = key.wrapping_mul(0x9e37_79b9_7f4a_7c15);
                    let hash = (hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
                    let extra = [0, 0, 0, 1, 1, 5, 30, usual][(hash >> 61) as usize];
                    usual.min(least + extra)
                }
            }
        }
    }
}
