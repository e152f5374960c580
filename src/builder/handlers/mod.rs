//! Where an instruction that throws goes.
//!
//! Handlers form a stack. A try region pushes its own, and so does a *handler range*: the code from one
//! call of `set_handlers` to the next.

mod params;

use alloc::{format, vec::Vec};

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::{Body, Builder};
use crate::budgets::INHERITED_HANDLERS;
use crate::draft::{Draft, Handler, Purpose, SlowFlags};
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{Block, Dialect, Label, StoredKind, Ty, Value, Values};
use crate::verify::rules;

/// Handlers in the order that they are tried.
pub(super) type HandlerList = SmallVec<[Handler; 2]>;

pub(super) struct Handlers {
    levels: Vec<Level>,
    /// How many of the levels are handler ranges.
    range_count: usize,
    /// How often the handler ranges that have ended have named each block.
    mentions: SecondaryMap<Block, u32>,
    has_had_range: bool,
    /// The blocks that have been named as handlers, with repeats.
    named_so_far: Vec<Block>,
    /// The named blocks whose parameter must not be replaced by a value of another type.
    typed: Vec<Block>,
}

struct Level {
    /// All the handlers that apply within this level.
    active: HandlerList,
    /// The handlers that a handler range was given. A try region has none.
    given: HandlerList,
    /// Whether `set_handlers` has been called directly within this level, even with an empty list.
    has_seen_set: bool,
}

impl<D: Dialect> Builder<D> {
    /// Sends what the following code throws to your own blocks, as an exception table does. This
    /// holds in whichever blocks you fill, until the next call. An empty list ends it.
    ///
    /// Each call, [`throw`](Self::throw) and op that [may throw](Dialect::may_throw) gets an edge to
    /// each handler, in order, and then to those of any [try](Self::begin_try) around it. Handlers
    /// that are set inside a try's body are in force only until that body ends. Those that are set in
    /// a catch clause or a `finally` stay in force after the try.
    /// A `finally` throws again at [`end_try`](Self::end_try), to the handlers that hold there.
    ///
    /// A handler is any unsealed block, begun or not. If it has a [parameter](Self::block_param),
    /// that receives the exception, and may have the type that the label catches. Like a phi, the
    /// parameter is dropped if it is unused or always gets one value.
    ///
    /// For [`seal_after`](Self::seal_after), each entry of the list counts as one edge, however many
    /// instructions throw. It is counted when these handlers end.
    ///
    /// ```
    /// use sealant::basic::{self, Basic, Datum::Int, Op, Type};
    /// use sealant::{Builder, Label};
    ///
    /// let mut b = Builder::new(Basic, "divide_twice");
    /// let (n, d) = (b.param("n", Type::Int), b.param("d", Type::Int));
    /// let failed = b.block("failed");
    /// b.seal_after(failed, 1);
    ///
    /// b.set_handlers([(Label::CatchAll, failed)]);
    /// let once = b.op(Op::Div, [n, d]);
    /// let twice = b.op(Op::Div, [once, d]);
    /// b.set_handlers([]);
    /// b.ret([twice]);
    ///
    /// b.switch_to(failed);
    /// b.ret([n]);
    /// assert_eq!(basic::run(&b.finish()?, &[Int(7), Int(0)])?, [Int(7)]);
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn set_handlers(&mut self, handlers: impl IntoIterator<Item = (Label<D::Type>, Block)>) {
        let mut intern = |label: Label<_>| label.map(|ty| self.terms().intern(ty));
        let list = handlers.into_iter().map(|(label, block)| (intern(label), block)).collect();
        self.attempt(|b| b.body.handlers.set(&mut b.body.draft, list));
    }
}

impl Handlers {
    pub(super) fn new() -> Self {
        Self {
            levels: Vec::new(),
            range_count: 0,
            mentions: SecondaryMap::new(),
            has_had_range: false,
            named_so_far: Vec::new(),
            typed: Vec::new(),
        }
    }

    pub(super) fn reset(&mut self) {
        self.levels.clear();
        self.mentions.clear();
        self.range_count = 0;
        self.has_had_range = false;
        self.named_so_far.clear();
        self.typed.clear();
    }

    #[inline]
    pub(super) fn are_active(&self) -> bool {
        !self.levels.is_empty()
    }

    fn active(&self) -> &[Handler] {
        self.levels.last().map_or(&[], |level| &level.active)
    }

    /// Whether a new try region should catch everything and throw it again, rather than copy the
    /// outer handlers. It never does so inside a handler range. An edge to one of the front-end's
    /// own blocks can be rejected, as when it bypasses a definition that the block uses. The error
    /// must then come from the call that throws, so that call makes the edge, and no later rethrow.
    pub(super) fn are_too_many_to_inherit(&self) -> bool {
        self.active().len() > INHERITED_HANDLERS.get() && self.range_count == 0
    }

    /// Puts `list`, which is not empty, before the handlers that are active already.
    pub(super) fn push(&mut self, draft: &mut Draft<'_>, mut list: HandlerList) {
        self.named_so_far.extend(list.iter().map(|it| it.1));
        draft.charge(list.len());
        if let Some(last) = list.iter().position(|it| it.0 == Label::CatchAll) {
            list.truncate(last + 1);
        } else {
            let looked_at = list.len().min(INHERITED_HANDLERS.get());
            for &outer in self.active() {
                if list[..looked_at].iter().all(|it| it.0 != outer.0) {
                    list.push(outer);
                }
            }
        }
        draft.charge(list.len());
        self.levels.push(Level { active: list, given: HandlerList::new(), has_seen_set: false });
        draft.set_flag(SlowFlags::WATCH_THROWS, true);
    }

    /// Ends the innermost try region, and any handler range inside it.
    pub(super) fn pop(&mut self, draft: &mut Draft<'_>) {
        self.end_range(draft);
        self.pop_level(draft);
    }

    /// Ends the innermost try region as if it had not been there: the last call of `set_handlers`
    /// inside it takes effect outside it.
    pub(super) fn pop_keeping_range(&mut self, draft: &mut Draft<'_>) {
        let given = self.pop_range(draft);
        if self.pop_level(draft).has_seen_set {
            self.replace_range(draft, given);
        }
    }

    fn pop_level(&mut self, draft: &mut Draft<'_>) -> Level {
        let level = self.levels.pop().expect("each pop follows a push");
        draft.refund(level.active.len());
        draft.set_flag(SlowFlags::WATCH_THROWS, self.are_active());
        level
    }

    fn set(&mut self, draft: &mut Draft<'_>, list: HandlerList) -> Result<(), Error> {
        for &(label, block) in &list {
            draft.check_block(block)?;
            if matches!(label, Label::Plain | Label::Case(_)) {
                let name = draft.function().show_block(block);
                let message =
                    format!("the handler {name} needs `Catch` or `CatchAll` as its label");
                return Err(Error::new(ErrorKind::Malformed, message));
            }
        }
        if !list.is_empty() {
            draft.check_handlers(&list, exception_type(draft)?)?;
        }
        self.replace_range(draft, list);
        Ok(())
    }

    /// Ends the innermost region's handler range, and begins another unless `list` is empty.
    fn replace_range(&mut self, draft: &mut Draft<'_>, list: HandlerList) {
        self.end_range(draft);
        if let Some(region) = self.levels.last_mut() {
            region.has_seen_set = true;
        }
        if !list.is_empty() {
            self.push(draft, list.clone());
            self.levels.last_mut().expect("it was just pushed").given = list;
            self.range_count += 1;
            self.has_had_range = true;
        }
    }

    fn end_range(&mut self, draft: &mut Draft<'_>) {
        for (_, block) in self.pop_range(draft) {
            self.mentions[block] += 1;
            draft.skip_edge(block);
        }
    }

    /// Takes the innermost region's handler range off the stack, and returns what it was given.
    fn pop_range(&mut self, draft: &mut Draft<'_>) -> HandlerList {
        if self.levels.last().is_none_or(|level| level.given.is_empty()) {
            return HandlerList::new();
        }
        self.range_count -= 1;
        self.pop_level(draft).given
    }

    /// Turns the front-end's count for `block`, in which each mention by a handler range is one edge, into
    /// the draft's, which starts from the edges that there are.
    #[inline]
    pub(super) fn adjust_count(
        &self,
        draft: &Draft<'_>,
        block: Block,
        count: usize,
    ) -> Result<usize, Error> {
        if !self.has_had_range {
            return Ok(count);
        }
        let (function, mentions) = (draft.function(), self.mentions[block] as usize);
        let labels = function.incoming(block).map(|it| function.label(it));
        let (mut thrown, mut so_far) = (0, mentions);
        labels.for_each(|label| match label {
            Label::Catch(_) | Label::CatchAll => thrown += 1,
            Label::Plain | Label::Case(_) => so_far += 1,
        });
        if so_far > count {
            return Err(draft.too_many_edges(block, count, so_far));
        }
        Ok((count - mentions).saturating_add(thrown))
    }

    /// Checks that the active handlers take an exception. Their edges may still break a use.
    pub(super) fn check(&self, draft: &Draft<'_>) -> Result<(), Error> {
        draft.check_handlers(self.active(), exception_type(draft)?)
    }

    /// Checks that a throw will be accepted in a new block that only this one leads to.
    pub(super) fn check_later_throw(&self, draft: &mut Draft<'_>) -> Result<(), Error> {
        self.check(draft)?;
        draft.check_late_handlers(self.active())
    }
}

impl Body<'_> {
    /// Appends an instruction that may throw, after [`Handlers::check`]. `kind` is called once
    /// nothing can fail.
    pub(super) fn append_throwing(
        &mut self,
        kind: impl FnOnce(&mut Draft<'_>) -> StoredKind,
        operands: &[Value],
    ) -> Result<Values, Error> {
        let ty = exception_type(&self.draft)?;
        self.accept_handlers()?;
        let kind = kind(&mut self.draft);
        Ok(self.draft.append_with_handlers(kind, operands, ty, self.handlers.active()))
    }

    pub(super) fn throw(&mut self, exception: Value) -> Result<(), Error> {
        let expected = exception_type(&self.draft)?;
        self.draft.check_open()?;
        self.draft.check_use(exception, Purpose::Operand)?;
        self.check_stored(exception, expected, &"a throw")?;
        self.handlers.check(&self.draft)?;
        self.accept_handlers()?;
        self.draft.throw(exception, self.handlers.active());
        Ok(())
    }

    fn accept_handlers(&mut self) -> Result<(), Error> {
        if self.is_at_loop_header() {
            // A loop's header cannot end in an op with handlers, so the op goes in a new block. The
            // edges are checked first, so that a rejected call does not leave that block behind.
            self.draft.check_late_handlers(self.handlers.active())?;
            self.open_past_header();
        }
        self.draft.accept_handlers(self.handlers.active())
    }
}

pub(super) fn exception_type(draft: &Draft<'_>) -> Result<Ty, Error> {
    let advice = "implement `Dialect::exception_type` to throw and catch";
    rules::exception_type(draft.terms()).map_err(|error| error.note(advice))
}

/// Makes a block whose parameter is an exception of type `ty`.
pub(super) fn make_handler(draft: &mut Draft<'_>, name: &str, ty: Ty) -> Block {
    let block = draft.make_block(name);
    draft.add_unnamed_param(block, ty);
    block
}
