//! Every budget: how much work a search or a short cut may do before it gives way to a fall-back.
//!
//! Budgets keep odd functions from taking quadratic time. Real programs seldom exhaust one, and
//! small random programs never would, so with the feature `internals` a test can shrink them all.
//! Without that feature, each is a plain constant.
//!
//! Each budget says which shape it bounds. Its constructor says what happens when it runs out:
//! - [`Budget::same_answer`]: another method takes over, and finds the same result. Only the
//!   phis that a builder hands out before `finish` can differ, since `finish` removes the extra ones.
//! - [`Budget::coarser_answer`]: the result is less precise, in the way that the budget describes.
//!
//! Limits that refuse a function, and the sizes of buffers and messages, are not budgets.

// Dominators.

/// The single steps that a search for a common ancestor takes before it uses jump pointers.
///
/// It bounds two blocks that are far apart in a deep dominator tree.
pub(crate) const SINGLE_ANCESTOR_STEPS: Budget = Budget::same_answer(8, 0);

/// The steps that each of the two searches after a new edge gets in its first turn.
///
/// It bounds an edge with much code on one side and little on the other. Each turn doubles it.
pub(crate) const FIRST_TURN_STEPS: Budget = Budget::same_answer(4, 1);

// Analyses.

/// The height in the trie from which the unions of live sets are remembered.
///
/// It bounds many blocks that unite the same two large sets. Below it, a union is cheaper to repeat
/// than to remember.
pub(crate) const REMEMBERED_HEIGHT: Budget = Budget::same_answer(3, 1);

/// The sweeps over all blocks that the search for what variables hold may make.
///
/// It bounds a deep nest of loops, since each level can take one more sweep. Past it, a variable
/// that needs no phi has no location in and after a loop that changes it and then restores it.
pub(crate) const MOST_SWEEPS: Budget = Budget::coarser_answer(16, 0);

/// The marks that may be added at once to keep locations as they are, for each instruction and mark.
///
/// It bounds a nest of joins, thousands deep, in which each level changes a variable of its own.
/// Past it, the builder loses locations in folded loops, and an edit of an edge loses them all.
pub(crate) const ADDED_MARKS: Budget = Budget::coarser_answer(256, 1);

// The editor.

/// How often a scan of the function may show that deleted values are unused.
///
/// It bounds many small deletions. Past it, the editor makes use lists, which costs about as much
/// as these scans.
pub(crate) const MOST_SCANS: Budget = Budget::same_answer(4, 0);

/// The parameters of one block that one call removes one by one.
///
/// It bounds removing many from the middle of a long list, where each removal shifts the rest. Past
/// it, the list is cut short and those that stay are put back.
pub(crate) const MOST_TO_REMOVE_SINGLY: Budget = Budget::same_answer(8, 0);

/// The gap between the numbers that order the instructions of a block.
///
/// It bounds many insertions at one place. When a gap is used up, the neighbours are renumbered.
pub(crate) const POSITION_GAP: Budget = Budget::same_answer(1 << 28, 1);

/// The most definitions for which repair skips the parts of the dominator tree that hold none.
///
/// It bounds a value with many definitions, since each skip costs a query for each of them. Past it,
/// repair walks back block by block.
pub(crate) const MOST_WRITES_TO_SKIP: Budget = Budget::same_answer(16, 0);

/// The most children in the dominator tree that are moved one by one when code is revived.
///
/// It bounds copying the joins of a row of ifs from the last to the first. A block with more
/// children hands them all to its parent at once.
pub(crate) const CROWD: Budget = Budget::same_answer(8, 0);

/// The steps that may go into finding such blocks, for each block, instruction and use revived.
///
/// It bounds a small copy that bypasses a long chain of dominators. Past it, children move one by one.
pub(crate) const CROWD_STEPS_PER_ITEM: Budget = Budget::same_answer(8, 1);

/// The edges that may be followed to find dominance that a deleted edge hides, for each edge.
///
/// It bounds a use that is far from its definition after many deletions. Past it, rebuilding the
/// tree is cheaper than searching on.
pub(crate) const TIGHTEN_STEPS: Budget = Budget::same_answer(2, 0);

/// The edges that may be followed to show that the tree holds only reachable blocks, for each edge.
///
/// It bounds many blocks that have each lost an edge. Past it, the tree is rebuilt.
pub(crate) const REACHABILITY_STEPS: Budget = Budget::same_answer(1, 0);

/// The edges that one such search may follow before the blocks that it has passed are nested anew.
///
/// It bounds many rejected edges, which flatten the tree and so lengthen each later search.
pub(crate) const LONG_SEARCH: Budget = Budget::same_answer(16, 0);

/// The instructions, marks and edges that may be looked at to show that a new phi holds a variable.
///
/// It bounds many repairs, each of which could walk the whole function. Past it, the phi gets no
/// mark, so the debug information lacks that location.
pub(crate) const MARK_REPAIR_STEPS: Budget = Budget::coarser_answer(4096, 0);

// Passes.

/// The values that `resolve_throws` asks the dialect about, going back through assertions.
///
/// It bounds a long chain of handlers that each throw again. Past it, the throw stays.
pub(crate) const MOST_VIEWS: Budget = Budget::coarser_answer(8, 1);

// Slots.

/// The steps that the walks for live ranges share, for each point and use of the function.
///
/// It bounds many values that are live through many blocks. Past it, a value gets one range without
/// gaps, which may cost a copy or a slot.
pub(crate) const SHARED_WALK_STEPS: Budget = Budget::coarser_answer(32, 0);

/// The steps that a walk may take for each use, before it draws on [`SHARED_WALK_STEPS`].
pub(crate) const WALK_STEPS_PER_USE: Budget = Budget::coarser_answer(16, 0);

/// The recently given slots into whose gaps a value tries to fit.
///
/// It bounds many values with gaps, where each could try every slot. Past it, the value gets a new slot.
pub(crate) const RECENT_SLOTS: Budget = Budget::coarser_answer(16, 1);

/// The live ranges of one set that stand in a sorted list.
///
/// It bounds a phi that joins very many values, since each insertion shifts the list. Further ranges
/// go into a tree.
pub(crate) const LISTED_RANGES: Budget = Budget::same_answer(64, 1);

// Types.

/// How often a phi's type may grow around a loop before each step of widening.
///
/// It bounds a lattice with long chains, such as ranges of integers. Past it, the phi gets a wider
/// type than it needs.
pub(crate) const TRIPS_BEFORE_WIDENING: Budget = Budget::coarser_answer(64, 1);

/// The groups in which an op's operands are tried with looser types.
///
/// It bounds an op with very many operands, since each try checks them all. The operands of one
/// group get the same level, so a guard may stay tighter than it needs to be.
pub(crate) const OPERAND_GROUPS: Budget = Budget::coarser_answer(8, 1);

/// The definitions that are visited to see whether a constraint would tighten a guard.
///
/// It bounds many such questions about a long chain of definitions. Past it, the answer is that it might.
pub(crate) const LOOKAHEAD: Budget = Budget::coarser_answer(1000, 0);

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

/// The operands of phis that may be looked up before the function is finished, for each edge.
///
/// It bounds asking for the types of many phis that each depend on many others. Past it, a phi is
/// treated as if it were incomplete: until `finish`, its type is the widest, and a constraint on it
/// is taken to tighten a guard.
pub(crate) const PREVIEW_STEPS: Budget = Budget::coarser_answer(16, 0);

/// What a function of any size may spend in addition to [`PREVIEW_STEPS`].
pub(crate) const FREE_PREVIEW_STEPS: Budget = Budget::coarser_answer(1 << 16, 0);

// The builder.

/// The rounds in which equal guards are removed, and then the phis that this makes redundant.
///
/// It bounds a chain in which each removal shows one more pair of guards to be equal. Past it, the
/// remaining guards stay, which is safe.
pub(crate) const GUARD_ROUNDS: Budget = Budget::coarser_answer(8, 1);

/// The latest equal ops that folding tries to share, besides the first.
///
/// It bounds many sibling blocks that each make the same op, none of which dominates another. Past
/// it, an op may be made again although an equal one dominates it.
pub(crate) const SHARING_CANDIDATES: Budget = Budget::coarser_answer(3, 1);

/// The handlers that a try copies from the tries around it.
///
/// It bounds a deep nest of tries, whose edges would be quadratic in number. Past it, a try catches
/// everything and throws again, which behaves alike but takes one more block.
pub(crate) const INHERITED_HANDLERS: Budget = Budget::coarser_answer(64, 1);

/// The blocks that a function may have, for every rejected call to show a path.
///
/// It bounds many rejected calls in a large function, since each path costs a search. Past it, only
/// the first few errors have a path.
pub(crate) const BLOCKS_FOR_EVERY_PATH: Budget = Budget::coarser_answer(256, 0);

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
