//! Try regions, their handlers, and the edges that lead to those.

use alloc::{boxed::Box, vec::Vec};
use core::iter::once;

use smallvec::SmallVec;

use super::finally::Cleanup;
use super::tokens::{Clause, Token, Try};
use super::{Control, State, state};
use crate::builder::{Builder, Caller, Cursor};
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{Block, Dialect, Label, StoredKind, Symbol, Value, Values};
use crate::verify::incremental::Purpose;

pub(super) type Handlers<Type> = SmallVec<[(Label<Type>, Block); 2]>;

/// A region copies this many outer handlers at most. Past that it catches all and throws again,
/// or else the edges of a deep nest would be quadratic in number.
const MOST_INHERITED: usize = 64;

pub(super) struct TryState {
    /// The handlers that are not begun yet, the next one last.
    catches: Vec<Block>,
    /// Whether the body is still being built, with these handlers active.
    is_catching: bool,
    /// The handler that throws again; see [`MOST_INHERITED`].
    relay: Option<Block>,
    finally: FinallyState,
}

enum FinallyState {
    Absent,
    Awaited,
    Begun(Box<Cleanup>),
}

impl<D: Dialect> Control<D> {
    #[inline]
    pub(in crate::builder) fn has_handlers(&self) -> bool {
        !self.handlers.is_empty()
    }

    fn active_handlers(&self) -> Handlers<D::Type> {
        self.handlers.last().cloned().unwrap_or_default()
    }
}

impl<D: Dialect> Builder<D> {
    /// Begins the body of a try, whose `clauses` must then be begun in this order.
    ///
    /// In the body, each call and each op that [may throw](Dialect::may_throw) gets edges to the
    /// handlers around it, the innermost first. A handler sees the variables as they were there.
    ///
    /// ```
    /// use sealant::basic::{self, Basic, Datum::Int, Op, Type};
    /// use sealant::{Builder, control::Clause};
    ///
    /// // try { return n / d } catch { return n } finally { print(d) }
    /// let mut b = Builder::new(Basic, "divide_if_possible");
    /// let (n, d) = (b.param("n", Type::Int), b.param("d", Type::Int));
    /// let region = b.begin_try([Clause::CatchAll, Clause::Finally]);
    /// let quotient = b.op(Op::Div, [n, d]);
    /// b.ret([quotient]);
    /// b.begin_catch(&region);
    /// b.ret([n]);
    /// b.begin_finally(&region);
    /// b.emit(Op::Print, [d]);
    /// b.end_try(region);
    /// assert_eq!(basic::run(&b.finish()?, &[Int(7), Int(0)])?, [Int(7)]);
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn begin_try(&mut self, clauses: impl IntoIterator<Item = Clause<D::Type>>) -> Try {
        let mut clauses: Vec<_> = clauses.into_iter().collect();
        let has_finally = clauses.pop_if(|last| *last == Clause::Finally).is_some();
        let token = self.attempt(|b, at| {
            b.open(at)?;
            let labels = clauses.iter().map(|clause| match *clause {
                Clause::Catch(ty) => b.exception_type().map(|_| Label::Catch(ty)),
                Clause::CatchAll => b.exception_type().map(|_| Label::CatchAll),
                Clause::Finally => Err(Error::new(
                    ErrorKind::Misuse,
                    "`Finally` must be a try's last clause",
                )),
            });
            let labels = labels.collect::<Result<Vec<_>, _>>()?;
            let exit = b.make_block("tried", at);
            if has_finally {
                b.protect(exit, at)?;
            }
            let mut state = b.activate_handlers(&labels, at)?;
            state.finally = if has_finally {
                FinallyState::Awaited
            } else {
                FinallyState::Absent
            };
            Ok(b.push_frame(exit, State::Try(state), at))
        });
        Try(token.unwrap_or(Token::PLACEHOLDER))
    }

    /// Begins a try's next handler, and returns the exception, which has the dialect's
    /// [exception type](Dialect::exception_type).
    #[track_caller]
    pub fn begin_catch(&mut self, region: &Try) -> Value {
        let exception = self.attempt(|b, at| {
            let frame = b.innermost(region.0)?;
            let next = state!(frame, Try).catches.last().copied();
            let handler = next.ok_or_else(|| frame.misuse("has no handler left to begin"))?;
            let exit = frame.exit;
            b.run_on_to(exit, at)?;

            let state = state!(b.innermost(region.0)?, Try);
            state.catches.pop();
            let relay = state.relay.take();
            if core::mem::take(&mut state.is_catching) {
                b.control.handlers.pop();
            }
            if let Some(relay) = relay {
                b.seal_and_enter(relay, at);
                b.try_throw(b.function.params(relay)[0], at)?;
            }
            b.seal_and_enter(handler, at);
            Ok(b.function.params(handler)[0])
        });
        exception.unwrap_or(Value::PLACEHOLDER)
    }

    /// Begins the code that runs when a try's body or a handler is left in any way.
    ///
    /// The code is built once, and ends by going on with whatever left the try. That takes a
    /// [selector](Dialect::selector). Only variables can carry values from the try to what follows.
    ///
    /// A plain [`jump`](Self::jump) out of the try would skip the code, so it is an error at
    /// [`finish`](Self::finish). So is one into the code.
    #[track_caller]
    pub fn begin_finally(&mut self, region: &Try) {
        self.attempt(|b, at| {
            let frame = b.innermost(region.0)?;
            let exit = frame.exit;
            match state!(frame, Try) {
                state if !state.catches.is_empty() => {
                    return Err(frame.misuse("has a handler to begin before its `finally`"));
                }
                TryState {
                    finally: FinallyState::Awaited,
                    ..
                } => b.run_on_to(exit, at)?,
                _ => return Err(frame.misuse("has no `Finally` clause left to begin")),
            }
            let cleanup = Box::new(b.begin_cleanup(at)?);
            state!(b.innermost(region.0)?, Try).finally = FinallyState::Begun(cleanup);
            Ok(())
        });
    }

    /// Ends a try, all of whose clauses must have been begun.
    #[track_caller]
    pub fn end_try(&mut self, region: Try) {
        self.attempt(|b, at| {
            let frame = b.innermost(region.0)?;
            let state = state!(frame, Try);
            if !state.catches.is_empty() {
                return Err(frame.misuse("ends before a handler is begun; call `begin_catch`"));
            }
            if matches!(state.finally, FinallyState::Awaited) {
                return Err(
                    frame.misuse("ends before its `finally` is begun; call `begin_finally`")
                );
            }
            match core::mem::replace(&mut state.finally, FinallyState::Absent) {
                FinallyState::Begun(cleanup) => {
                    b.control.frames.pop();
                    b.end_cleanup(*cleanup, at)
                }
                _ => b.pop_frame(at),
            }
        });
    }

    /// Throws `exception` to the handlers around this point, or else out of the function. Code that
    /// follows is dropped, as after a return.
    ///
    /// ```
    /// use sealant::basic::{self, Basic, Datum::Int, Op};
    /// use sealant::{Builder, control::Clause};
    ///
    /// let mut b = Builder::new(Basic, "f");
    /// let region = b.begin_try([Clause::CatchAll]);
    /// let code = b.op(Op::Int(404), []);
    /// b.throw(code);
    /// let caught = b.begin_catch(&region);
    /// b.ret([caught]);
    /// b.end_try(region);
    /// assert_eq!(basic::run(&b.finish()?, &[])?, [Int(404)]);
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[track_caller]
    pub fn throw(&mut self, exception: Value) {
        self.attempt(|b, at| b.try_throw(exception, at));
    }

    pub(super) fn try_throw(&mut self, exception: Value, at: Caller) -> Result<(), Error> {
        let expected = self.exception_type()?;
        self.open_past_header(at)?;
        self.check_use(exception, Purpose::Operand, at)?;
        self.check_stored(exception, expected, "a throw")?;
        let (handlers, args) = (self.control.active_handlers(), [exception]);
        let targets = handlers
            .iter()
            .map(|&(label, block)| (label, block.with(&args)));
        self.terminate(StoredKind::Throw, &args, targets, at)?;
        self.cursor = Cursor::Left;
        Ok(())
    }

    /// Like [`append`](Self::append), for an instruction that may throw to the active handlers.
    /// It ends its block, and its results become the parameters of the next.
    #[inline(never)]
    pub(in crate::builder) fn append_with_handlers(
        &mut self,
        kind: StoredKind<D::Op, D::Type>,
        operands: &[Value],
        at: Caller,
    ) -> Result<Values, Error> {
        let exception_type = self.exception_type()?;
        self.open_past_header(at)?;
        let (handlers, normal) = (self.control.active_handlers(), self.make_block("", at));
        let blocks = once(normal).chain(handlers.iter().map(|&(_, block)| block));
        self.check_edges(blocks.clone())?;

        let (function, types) = (&mut self.function, &mut self.scratch.result_types);
        let count = types.len();
        types.push(exception_type);
        let inst = function.make_inst(Some(self.current), kind, operands, types, true, Some(at));
        let defined: SmallVec<[Value; 4]> = function.results(inst).collect();
        let (results, exception) = defined.split_at(count);
        let thrown = handlers
            .iter()
            .map(|&(label, block)| (label, block, exception));
        function.make_edges(inst, once((Label::Plain, normal, results)).chain(thrown));

        let params = Values::new(
            function.value_bound() as u32,
            count as u32,
            function.owner(),
        );
        for &ty in &types[..count] {
            function.make_value(ty, Symbol::NONE);
        }
        function.append_params(normal, params.clone());
        self.record_edges(blocks);
        self.seal_and_enter(normal, at);
        Ok(params)
    }

    /// Makes a block for each label, and puts those before the handlers that are active already.
    fn activate_handlers(
        &mut self,
        labels: &[Label<D::Type>],
        at: Caller,
    ) -> Result<TryState, Error> {
        let catches = labels.iter().map(|_| self.make_handler("catch", at));
        let mut catches = catches.collect::<Result<Vec<_>, _>>()?;
        let mut handlers: Handlers<_> = labels.iter().copied().zip(catches.clone()).collect();
        let outer = self.control.handlers.last().map_or(&[][..], |it| it);
        let mut relay = None;
        if let Some(last) = labels.iter().position(|&label| label == Label::CatchAll) {
            handlers.truncate(last + 1);
        } else if outer.len() <= MOST_INHERITED {
            handlers.extend(
                outer
                    .iter()
                    .copied()
                    .filter(|(label, _)| !labels.contains(label)),
            );
        } else if !labels.is_empty() {
            handlers.push((
                Label::CatchAll,
                *relay.insert(self.make_handler("rethrow", at)?),
            ));
        }
        let is_catching = !labels.is_empty();
        if is_catching {
            self.control.handlers.push(handlers);
        }
        catches.reverse();
        Ok(TryState {
            catches,
            is_catching,
            relay,
            finally: FinallyState::Absent,
        })
    }

    /// Makes a block whose parameter is an exception.
    pub(super) fn make_handler(&mut self, name: &str, at: Caller) -> Result<Block, Error> {
        let (ty, block) = (self.exception_type()?, self.make_block(name, at));
        let exception = self.function.make_value(ty, Symbol::NONE);
        self.function.append_params(block, once(exception));
        Ok(block)
    }

    fn exception_type(&self) -> Result<D::Type, Error> {
        self.dialect().exception_type().ok_or_else(|| {
            let error = Error::new(ErrorKind::Misuse, "the dialect has no exceptions");
            error.note("implement `Dialect::exception_type` to throw and catch")
        })
    }
}
