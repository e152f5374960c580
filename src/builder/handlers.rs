//! Where an instruction that throws goes.
//!
//! Handlers form a stack. A try region pushes its own, and so does a *stretch*: the code from one
//! call of `set_handlers` to the next.

use alloc::{format, vec::Vec};

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::Builder;
use crate::draft::{Detours, Draft, Handler, Purpose};
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{Block, Dialect, Label, StoredKind, Value, Values};
use crate::verify::rules;

/// Handlers in the order that they are tried.
pub(super) type HandlerList<Type> = SmallVec<[Handler<Type>; 2]>;

/// A try region copies this many outer handlers at most. Past that it catches all and throws again,
/// or else the edges of a deep nest would be quadratic in number.
const MOST_INHERITED: usize = 64;

pub(super) struct Handlers<Type> {
    levels: Vec<Level<Type>>,
    /// How many of the levels are stretches.
    stretch_count: usize,
    /// How often the stretches that have ended have named each block.
    mentions: SecondaryMap<Block, u32>,
    has_had_stretch: bool,
}

struct Level<Type> {
    /// All the handlers that apply within it.
    active: HandlerList<Type>,
    /// The blocks that a stretch was given. A try region has none.
    named: SmallVec<[Block; 2]>,
}

impl<D: Dialect> Builder<D> {
    /// Sends what the following code throws to your own blocks, as an exception table does. This
    /// holds in whichever blocks you fill, until the next call. An empty list ends it.
    ///
    /// Each call, [`throw`](Self::throw) and op that [may throw](Dialect::may_throw) gets an edge to
    /// each handler, in order, and then to those of any [try](Self::begin_try) around it. Handlers
    /// that are set inside a try's body end with that.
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
        let list = HandlerList::from_iter(handlers);
        self.attempt(|b| b.body.handlers.set(&mut b.body.draft, list));
    }
}

impl<Type: Copy + Eq> Handlers<Type> {
    pub(super) fn new() -> Self {
        Self {
            levels: Vec::new(),
            stretch_count: 0,
            mentions: SecondaryMap::new(),
            has_had_stretch: false,
        }
    }

    pub(super) fn reset(&mut self) {
        self.levels.clear();
        self.mentions.clear();
        (self.stretch_count, self.has_had_stretch) = (0, false);
    }

    #[inline]
    pub(super) fn are_active(&self) -> bool {
        !self.levels.is_empty()
    }

    fn active(&self) -> &[Handler<Type>] {
        self.levels.last().map_or(&[], |level| &level.active)
    }

    /// Whether a new try region should throw again what it does not catch. It cannot put off edges
    /// to the front-end's own blocks, since those may be rejected.
    pub(super) fn are_too_many_to_inherit(&self) -> bool {
        self.active().len() > MOST_INHERITED && self.stretch_count == 0
    }

    /// Puts `list`, which is not empty, before the handlers that are active already.
    pub(super) fn push<D: Dialect>(&mut self, draft: &mut Draft<D>, mut list: HandlerList<Type>) {
        list.iter().for_each(|it| draft.mark_handler(it.1));
        if let Some(last) = list.iter().position(|it| it.0 == Label::CatchAll) {
            list.truncate(last + 1);
        } else {
            let looked_at = list.len().min(MOST_INHERITED);
            for &outer in self.active() {
                if list[..looked_at].iter().all(|it| it.0 != outer.0) {
                    list.push(outer);
                }
            }
        }
        self.levels.push(Level { active: list, named: SmallVec::new() });
        draft.set_detour(Detours::OPS_WATCHED, true);
    }

    /// Ends the innermost try region, and any stretch inside it.
    pub(super) fn pop<D: Dialect>(&mut self, draft: &mut Draft<D>) {
        self.end_stretch(draft);
        self.levels.pop();
        draft.set_detour(Detours::OPS_WATCHED, self.are_active());
    }

    fn set<D: Dialect<Type = Type>>(
        &mut self,
        draft: &mut Draft<D>,
        list: HandlerList<Type>,
    ) -> Result<(), Error> {
        if list.is_empty() {
            self.end_stretch(draft);
            return Ok(());
        }
        for &(label, block) in &list {
            draft.check_block(block)?;
            if matches!(label, Label::Plain | Label::Case(_)) {
                let name = draft.function().show_block(block);
                let message =
                    format!("the handler {name} needs `Catch` or `CatchAll` as its label");
                return Err(Error::new(ErrorKind::Malformed, message));
            }
        }
        draft.check_handlers(&list, exception_type(draft)?)?;

        self.end_stretch(draft);
        let named = list.iter().map(|it| it.1).collect();
        self.push(draft, list);
        self.levels.last_mut().expect("it was just pushed").named = named;
        (self.stretch_count, self.has_had_stretch) = (self.stretch_count + 1, true);
        Ok(())
    }

    fn end_stretch<D: Dialect>(&mut self, draft: &mut Draft<D>) {
        if let Some(stretch) = self.levels.pop_if(|level| !level.named.is_empty()) {
            self.stretch_count -= 1;
            for block in stretch.named {
                self.mentions[block] += 1;
                draft.skip_edge(block);
            }
            draft.set_detour(Detours::OPS_WATCHED, self.are_active());
        }
    }

    /// Turns the front-end's count for `block`, in which each mention by a stretch is one edge, into
    /// the draft's, which starts from the edges that there are.
    #[inline]
    pub(super) fn adjust_count<D: Dialect>(
        &self,
        draft: &Draft<D>,
        block: Block,
        count: usize,
    ) -> Result<usize, Error> {
        if !self.has_had_stretch {
            return Ok(count);
        }
        let (function, mentions) = (draft.function(), self.mentions[block] as usize);
        let labels = function.incoming(block).map(|it| function.label(it));
        let (mut thrown, mut so_far) = (0, mentions);
        labels.for_each(|label| match label {
            Label::Catch(_) | Label::CatchAll => thrown += 1,
            Label::Plain | Label::Case(_) => so_far += 1,
        });
        match so_far <= count {
            true => Ok((count - mentions).saturating_add(thrown)),
            false => Err(draft.too_many_edges(block, count, so_far)),
        }
    }

    /// Checks that the active handlers take an exception. Their edges may still break a use.
    pub(super) fn check<D: Dialect<Type = Type>>(&self, draft: &Draft<D>) -> Result<(), Error> {
        draft.check_handlers(self.active(), exception_type(draft)?)
    }

    /// Checks that a throw will be accepted in a new block that only this one leads to.
    pub(super) fn check_later_throw<D: Dialect<Type = Type>>(
        &self,
        draft: &mut Draft<D>,
    ) -> Result<(), Error> {
        self.check(draft)?;
        draft.check_late_handlers(self.active())
    }

    /// Appends an instruction that may throw, after [`check`](Self::check). `kind` is called once
    /// nothing can fail.
    pub(super) fn append<D: Dialect<Type = Type>>(
        &self,
        draft: &mut Draft<D>,
        kind: impl FnOnce(&mut Draft<D>) -> StoredKind<D::Op, Type>,
        operands: &[Value],
    ) -> Result<Values, Error> {
        let ty = exception_type(draft)?;
        draft.accept_handlers(self.active())?;
        let kind = kind(draft);
        Ok(draft.append_with_handlers(kind, operands, ty, self.active()))
    }

    pub(super) fn throw<D: Dialect<Type = Type>>(
        &self,
        draft: &mut Draft<D>,
        exception: Value,
    ) -> Result<(), Error> {
        let expected = exception_type(draft)?;
        draft.check_open()?;
        draft.check_use(exception, Purpose::Operand)?;
        draft.check_stored(exception, expected, "a throw")?;
        self.check(draft)?;
        draft.accept_handlers(self.active())?;
        draft.throw(exception, self.active());
        Ok(())
    }
}

pub(super) fn exception_type<D: Dialect>(draft: &Draft<D>) -> Result<D::Type, Error> {
    let advice = "implement `Dialect::exception_type` to throw and catch";
    rules::exception_type(draft.dialect()).map_err(|error| error.note(advice))
}

/// Makes a block whose parameter is an exception of type `ty`.
pub(super) fn make_handler<D: Dialect>(draft: &mut Draft<D>, name: &str, ty: D::Type) -> Block {
    let block = draft.make_block(name);
    draft.add_unnamed_param(block, ty);
    block
}
