//! Copying a finished function through the builder, with a hook that may replace each op and call.
//!
//! The copy is made of ordinary calls, so it is checked, folded and given handlers like any other
//! code, and its phis are placed anew. To inline, promote stack slots or simplify, see
//! [`transform`](crate::transform). For anything else, begin with [`Builder::rebuild`].

mod blocks;
mod copier;
mod debug;
mod handlers;
mod insts;
mod nested_returns;
mod order;
mod returns;
mod site;
mod source;
mod wrapper;

use alloc::vec::Vec;

use super::Builder;
use crate::ir::{Dialect, Value, Values};
use copier::Copier;

pub use site::{Copied, Site};
pub use source::Source;

impl<D: Dialect> Builder<D> {
    /// Copies a finished function in at this point, as if it were called with `args`. Building
    /// goes on where it returns.
    ///
    /// `hook` sees each op and call, and may [replace](Site::replace) it. What the copy throws and
    /// does not catch goes to the handlers around this point. Its side exits leave this function.
    /// Names, spans and [variable locations](crate::Function::locations) carry over, and code without
    /// a span gets the current one. The rest is [inlined at](crate::Function::inlined_at) that span.
    ///
    /// Arguments and phis keep the types that `source` declares, since an op need not accept all that
    /// is assignable to those. Only a builder that [infers types](Self::enable_inference) lets
    /// narrower ones through.
    ///
    /// While merges are [on](Self::set_merges), the copy of a [structured](crate::Function::verify_structured)
    /// function is structured too. A return from inside a construct becomes a break. One from inside
    /// a loop also sets a flag, for which the dialect must have a [`selector`](Dialect::selector).
    ///
    /// A fault in the arguments changes nothing. A later one leaves the copy half made.
    ///
    /// ```
    /// use sealant::Builder;
    /// use sealant::basic::{self, Basic, Datum::Int, Op, Type};
    ///
    /// let mut b = Builder::new(Basic, "square");
    /// let x = b.param("x", Type::Int);
    /// let product = b.op(Op::Mul, [x, x]);
    /// b.ret([product]);
    /// let square = b.finish()?;
    ///
    /// b.restart("fourth_power");
    /// let x = b.param("x", Type::Int);
    /// let once = b.copy(&square, [x], |_, _| {});
    /// let twice = b.copy(&square, &once.results, |_, _| {});
    /// assert_eq!(twice.value(product), Some(twice.results[0]));
    /// b.ret(twice.results);
    /// assert_eq!(basic::run(&b.finish()?, &[Int(3)])?, [Int(81)]);
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn copy<'f, S: Dialect + 'f>(
        &mut self,
        source: impl Into<Source<'f, S, D>>,
        args: impl AsRef<[Value]>,
        mut hook: impl FnMut(&mut Self, &mut Site<'_, S>),
    ) -> Copied<'f, S> {
        let mut copier = Copier::new(self, source.into(), &mut hook);
        let results = copier.copy_as_call(args.as_ref());
        let count = copier.function.return_types().len();
        copier.into_copied(results.unwrap_or_else(|| Values::placeholders(count).collect()))
    }

    /// [Restarts](Self::restart) as a [copy](Self::copy) of a whole function, with its name,
    /// parameters and returns. Call [`finish`](Self::finish) next.
    ///
    /// ```
    /// use sealant::basic::{self, Basic, Datum::Int, Op, Type};
    /// use sealant::{Builder, Kind};
    ///
    /// let mut b = Builder::new(Basic, "ratio");
    /// let operands = [b.param("n", Type::Int), b.param("d", Type::Int)];
    /// let quotient = b.op(Op::Div, operands);
    /// b.ret([quotient]);
    /// let ratio = b.finish()?;
    ///
    /// // Make each division by zero yield zero.
    /// b.rebuild(&ratio, |b, site| {
    ///     if let (Kind::Op(Op::Div), &[n, d]) = (site.kind(), site.operands()) {
    ///         let zero = b.op(Op::Int(0), []);
    ///         let is_zero = b.op(Op::Eq, [d, zero]);
    ///         let choice = b.begin_conditional(is_zero, Type::Int);
    ///         b.begin_otherwise(&choice, zero);
    ///         let quotient = b.op(Op::Div, [n, d]);
    ///         site.replace([b.end_conditional(choice, quotient)]);
    ///     }
    /// });
    /// assert_eq!(basic::run(&b.finish()?, &[Int(7), Int(0)])?, [Int(0)]);
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn rebuild<'f, S: Dialect + 'f>(
        &mut self,
        source: impl Into<Source<'f, S, D>>,
        mut hook: impl FnMut(&mut Self, &mut Site<'_, S>),
    ) -> Copied<'f, S> {
        let source = source.into();
        self.restart(source.function.name());
        let mut copier = Copier::new(self, source, &mut hook);
        copier.copy_as_body();
        copier.into_copied(Vec::new())
    }
}
