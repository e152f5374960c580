//! Building a function one call at a time, with each call checked as it is made.
//!
//! [`Builder`] is a thin face. It keeps the first error, and sends each call either straight to the
//! checked [`Draft`] or, if a feature has asked to see it, through the layers in between:
//!
//! | Feature | Job | Works on |
//! |---|---|---|
//! | `copy` | finished functions, copied in | `Builder` |
//! | `closures` | nested functions, and variables that are shared or external | `Body` |
//! | `control` | structured constructs, which make and seal their own blocks | `Body` |
//! | `body` | instructions, reads and writes, with what the next four add to them | `Draft` |
//! | `handlers` | where an instruction that throws goes | `Draft` |
//! | `merges` | the declarations that structured targets need | `Draft` |
//! | `folding` | ops and branches that need not be built | `Draft` |
//! | `typing` | inference and guards | `Draft` |
//!
//! Only the face is generic over the dialect. Each of its methods turns the caller's ops and types
//! into numbers, and passes them to code that is compiled once.

mod blocks;
mod body;
mod closures;
mod control;
pub mod copy;
mod debug;
mod failure;
mod finish;
mod folding;
mod handlers;
mod insts;
mod merges;
mod terminators;
mod typing;
mod variables;

use alloc::vec::Vec;
use core::{fmt, panic::Location};

use crate::draft::{Draft, DraftIn, Settings};
use crate::ir::error::UndefinedRead;
use crate::ir::{Dialect, Function, Span, Terms};
use crate::language::Language;

pub use crate::draft::Var;
pub use closures::Closure;
pub use control::tokens;
pub use typing::ExitState;
pub use variables::Unwritten;

use body::{Body, BodyIn};
use closures::Closures;
use control::Control;
use failure::Status;
use folding::FastFolds;

/// A hash table keeps no more capacity than this between functions, since clearing it would cost
/// each small function as much as the largest.
const LARGEST_REUSED_TABLE: usize = 448;

/// Builds a [`Function`] in minimal, pruned SSA form from reads and writes of variables.
///
/// Calls return plain handles. The first call that is rejected changes nothing, the builder keeps
/// its error for [`finish`](Self::finish), and later calls do nothing.
///
/// ```
/// use sealant::Builder;
/// use sealant::basic::{Basic, Op, Type};
///
/// // max = a; if a < b { max = b }; return max
/// let mut b = Builder::new(Basic, "max");
/// let (x, y) = (b.param("x", Type::Int), b.param("y", Type::Int));
/// let (larger, join) = (b.block("larger"), b.block("join"));
/// let max = b.var("max", Type::Int);
/// b.write(max, x);
/// let is_less = b.op(Op::Lt, [x, y]);
/// b.branch(is_less, larger, join);
///
/// b.switch_to(larger);
/// b.write(max, y);
/// b.jump(join);
///
/// b.switch_to(join);
/// let result = b.read(max);
/// b.ret([result]);
///
/// assert_eq!(b.finish()?.phi_count(), 1);
/// # Ok::<(), sealant::Error>(())
/// ```
pub struct Builder<D: Dialect> {
    body: BodyIn<Language<D>>,
    /// The bodies of the functions around the closure that is being built, from the outermost.
    enclosing: Vec<BodyIn<Language<D>>>,
    /// The functions of folding's fast path. Only `set_folding` names them, so a program that never
    /// folds does not compile them.
    fast_folds: Option<FastFolds<D>>,
    control: Control,
    closures: Closures,
    status: Status,
    warnings: Vec<UndefinedRead>,
}

impl<D: Dialect> Builder<D> {
    /// Begins the function `name`, in its entry block.
    #[track_caller]
    pub fn new(dialect: D, name: &str) -> Self {
        let draft = DraftIn::new(Language::new(dialect), Settings::default(), Location::caller());
        let mut builder = Self {
            body: BodyIn::new(draft),
            enclosing: Vec::new(),
            fast_folds: None,
            control: Control::new(),
            closures: Closures::new(),
            status: Status::new(),
            warnings: Vec::new(),
        };
        builder.body().restart(name);
        builder
    }

    /// Begins another function, with the same settings and the same memory. Whatever was being
    /// built is dropped, and its handles become foreign.
    ///
    /// With [`recycle`](Self::recycle), a builder that has seen functions as large allocates nothing
    /// for blocks, ops, variables and jumps, as long as it fills one block at a time.
    ///
    /// ```
    /// use sealant::{Builder, basic::Basic};
    ///
    /// let mut b = Builder::new(Basic, "");
    /// for name in ["first", "second"] {
    ///     b.restart(name);
    ///     b.ret([]);
    ///     let function = b.finish()?;
    ///     println!("{function}");
    ///     b.recycle(function);
    /// }
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn restart(&mut self, name: &str) {
        self.body.draft.set_line(Location::caller());
        self.body().restart(name);
        self.enclosing.clear();
        self.control.reset();
        self.closures.reset();
        self.warnings.clear();
        self.status.reset();
    }

    /// Takes back the memory of a function that is no longer needed, for the next
    /// [`restart`](Self::restart). While another function is being built, this just drops it.
    pub fn recycle(&mut self, function: Function<D>) {
        self.body.draft.recycle(function);
    }

    /// Turns the checks of dominance and of assignability on or off. They are on at first.
    ///
    /// Handles, the order of calls, counts of arguments and ops are always checked. If checks come
    /// back on in the middle of a function, [`finish`](Self::finish) verifies all of it instead.
    pub fn set_checks(&mut self, on: bool) {
        self.draft_mut().set_checks(on);
    }

    /// Sets how large a function may grow, for this one and later ones. It is
    /// [`DEFAULT_SIZE_LIMIT`](crate::ssa::DEFAULT_SIZE_LIMIT) at first, and at most 2²⁹.
    ///
    /// Soon after a function has passed it, a call fails with
    /// [`ErrorKind::Limit`](crate::ErrorKind::Limit). [`finish`](Self::finish) may too, since minimal
    /// SSA can be quadratic in the size of its program.
    ///
    /// Each of these adds 1 to the size:
    ///
    /// - A block, edge, instruction, value, operand, argument, variable or write, or a byte of a name.
    /// - A use of a value from another block, unless that block is the entry or a read gave the value.
    /// - A read that the builder records because it may prove undefined.
    /// - A constraint, and a mark, variable or inlined call in the debug information.
    /// - An edge that folding leaves out. If the function infers types, an op that folds counts too,
    ///   and so does each of its operands.
    /// - A handler that a try or [`set_handlers`](Self::set_handlers) names. While a try is open or
    ///   such a list is in force, it also counts the handlers that apply inside it, outer ones included.
    /// - A distinct type that was passed to the builder, and an op that was passed but got no
    ///   instruction. The builder keeps these even from a call that it rejects.
    ///
    /// The builder also remembers the variables' values in each block, in trees that the blocks share.
    /// Each node of those trees adds 2.
    ///
    /// A closure starts with the size of the functions around it. Once it has ended, its code no longer
    /// counts. Closures also add to the size of the outermost function:
    ///
    /// | What counts | How much |
    /// |---|---|
    /// | A captured variable, for each closure that captures it or passes it on | 16, plus the length of its name |
    /// | A closure that has been begun and not yet ended | 256 |
    /// | A closure that has ended with undefined reads to report | 16, plus the number of its blocks |
    /// | Each of those reads | 4, plus the length of the variable's name |
    ///
    /// ```
    /// use sealant::basic::{Basic, Op};
    /// use sealant::{Builder, ErrorKind};
    ///
    /// let mut b = Builder::new(Basic, "endless");
    /// b.set_size_limit(10_000);
    /// while b.error().is_none() {
    ///     b.op(Op::Int(0), []);
    /// }
    /// assert_eq!(b.error().unwrap().kind(), ErrorKind::Limit);
    /// ```
    pub fn set_size_limit(&mut self, limit: usize) {
        self.draft_mut().set_size_limit(limit);
    }

    /// The dialect that the builder was made with.
    pub fn dialect(&self) -> &D {
        self.body.draft.language().terms.dialect()
    }

    /// Gives `span` to the instructions, variables, reads and errors that follow.
    #[inline]
    pub fn set_span(&mut self, span: impl Into<Span>) {
        self.body.draft.set_span(Some(span.into()));
    }

    /// The body, for the methods that are compiled once.
    #[inline(always)]
    fn body(&mut self) -> &mut Body<'_> {
        &mut self.body
    }

    #[inline(always)]
    fn draft(&self) -> &Draft<'_> {
        &self.body.draft
    }

    #[inline(always)]
    fn draft_mut(&mut self) -> &mut Draft<'_> {
        &mut self.body.draft
    }

    #[inline(always)]
    fn terms(&mut self) -> &mut Terms<D> {
        self.body.draft.terms_mut()
    }

    /// The function so far with its phis, unless `finish` has returned it.
    pub(crate) fn snapshot(&self) -> Option<Function<D>> {
        self.body.draft.preview()
    }
}

/// The function so far in the [text form](crate::text), then each variable's current value.
///
/// Comments mark unsealed blocks and their incomplete phis, for which edges have no arguments yet.
/// Printing changes nothing, and works after an error too.
///
/// ```
/// use sealant::Builder;
/// use sealant::basic::{Basic, Type};
///
/// let mut b = Builder::new(Basic, "f");
/// let (n, i) = (b.param("n", Type::Int), b.var("i", Type::Int));
/// b.write(i, n);
/// let header = b.block("loop");
/// b.jump(header);
/// b.switch_to(header);
/// b.read(i);
/// let expected = "\
/// function @f(%n.0: int) {
/// entry.0:
///     jump loop.1
///
/// loop.1(%i.1: int): ; current, unsealed, %i.1 is incomplete
/// }
/// ; variables in loop.1:
/// ;   i = %i.1";
/// assert_eq!(b.to_string(), expected);
/// ```
impl<D: Dialect> fmt::Display for Builder<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.draft().fmt(f)
    }
}

impl<D: Dialect> fmt::Debug for Builder<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
