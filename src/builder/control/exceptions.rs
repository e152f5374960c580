//! Try regions and their clauses.

use alloc::{boxed::Box, format, vec::Vec};

use super::finally::{Cleanup, selector_type};
use super::tokens::{Clause, If, Token, Try};
use super::{Construct, Control, check_header, run_on_to, state};
use crate::builder::handlers::{HandlerList, exception_type, make_handler};
use crate::builder::{Body, Builder};
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{Block, Dialect, Label, Ty, Value};

pub(super) struct TryState {
    /// The handlers that are not begun yet, the next one last.
    catches: Vec<Block>,
    /// Whether the body is still being built, with these handlers active.
    is_catching: bool,
    /// The handler that throws again, if the outer ones are too many to copy.
    relay: Option<Block>,
    finally: FinallyState,
}

enum FinallyState {
    Absent,
    Awaited { follows_catch: bool },
    Begun(Box<Cleanup>),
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
    #[inline(never)]
    #[track_caller]
    pub fn begin_try(&mut self, clauses: impl IntoIterator<Item = Clause<D::Type>>) -> Try {
        let mut numbered = Vec::new();
        for clause in clauses {
            numbered.push(match clause {
                Clause::Catch(ty) => Clause::Catch(self.terms().intern_anew(ty)),
                Clause::CatchAll => Clause::CatchAll,
                Clause::Finally => Clause::Finally,
            });
        }
        Try(self.begin(|control, body| control.begin_try(body, numbered)))
    }

    /// Begins a try's next handler, and returns the exception, which has the type that the clause
    /// names, or else the dialect's [exception type](Dialect::exception_type).
    #[inline(never)]
    #[track_caller]
    pub fn begin_catch(&mut self, region: &Try) -> Value {
        let exception = self.within(region.0, |control, body| control.begin_catch(body, region.0));
        exception.unwrap_or(Value::PLACEHOLDER)
    }

    /// Begins one handler for a try's next `count` clauses, as `except (A, B)` needs, and returns
    /// the exception.
    ///
    /// The exception has the dialect's [exception type](Dialect::exception_type), to which each
    /// clause's type must be assignable. If the clauses name only one type, it has that one, and if
    /// types are [inferred](Self::enable_inference), it has their join.
    ///
    /// ```
    /// use sealant::basic::{self, Basic, Datum::Int, Op, Type};
    /// use sealant::{Builder, control::Clause};
    ///
    /// let mut b = Builder::new(Basic, "f");
    /// let region = b.begin_try([Clause::Catch(Type::Int), Clause::CatchAll]);
    /// let code = b.op(Op::Int(404), []);
    /// b.throw(code);
    /// let caught = b.begin_catch_several(&region, 2);
    /// b.ret([caught]);
    /// b.end_try(region);
    /// assert_eq!(basic::run(&b.finish()?, &[])?, [Int(404)]);
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[inline(never)]
    #[track_caller]
    pub fn begin_catch_several(&mut self, region: &Try, count: usize) -> Value {
        let token = region.0;
        let exception =
            self.within(token, |control, body| control.begin_catch_several(body, token, count));
        exception.unwrap_or(Value::PLACEHOLDER)
    }

    /// Begins the code that runs when a try's body or a handler is left in any way.
    ///
    /// The code is built once, and ends by going on with whatever left the try. That takes a
    /// [selector](Dialect::selector). Only variables can carry values from the try to what follows.
    ///
    /// A plain [`jump`](Self::jump) out of the try would skip the code, so it is an error at
    /// [`finish`](Self::finish). So is one into the code.
    ///
    /// Before this call, [seal](Self::seal) each block of your own in the try that nothing will enter:
    ///
    /// ```text
    /// try { return; unused: f() } finally { … }
    /// ```
    ///
    /// While `unused` is unsealed, a later `goto` could enter it, so the builder assumes that it can
    /// run. The code after the try then counts as reachable, and needs a terminator. If `unused` ended
    /// in a break, the target of that break would count as reachable in the same way.
    #[inline(never)]
    #[track_caller]
    pub fn begin_finally(&mut self, region: &Try) {
        self.within(region.0, |control, body| control.begin_finally(body, region.0));
    }

    /// Inside the `finally` of `region`, begins code that runs if an exception has led there, and
    /// returns that exception. It is an `if` like any other, which [`end_if`](Self::end_if) ends.
    ///
    /// The exception has a value only in that arm. It is still thrown again at the end of the
    /// clause, unless the arm leaves by a break, a return or another throw.
    ///
    /// ```
    /// use sealant::basic::{self, Basic, Datum::Int, Op, Type};
    /// use sealant::{Builder, control::Clause};
    ///
    /// // try { n / d } finally { if an exception is pending { return n } }; return d
    /// let mut b = Builder::new(Basic, "f");
    /// let (n, d) = (b.param("n", Type::Int), b.param("d", Type::Int));
    /// let region = b.begin_try([Clause::Finally]);
    /// b.op(Op::Div, [n, d]);
    /// b.begin_finally(&region);
    /// let (thrown, _exception) = b.begin_if_thrown(&region);
    /// b.ret([n]);
    /// b.end_if(thrown);
    /// b.end_try(region);
    /// b.ret([d]);
    ///
    /// let function = b.finish()?;
    /// assert_eq!(basic::run(&function, &[Int(7), Int(0)])?, [Int(7)]);
    /// assert_eq!(basic::run(&function, &[Int(7), Int(2)])?, [Int(2)]);
    /// # Ok::<(), sealant::Error>(())
    /// ```
    #[inline(never)]
    #[track_caller]
    pub fn begin_if_thrown(&mut self, region: &Try) -> (If, Value) {
        let begun = self.within(region.0, |control, body| control.begin_if_thrown(body, region.0));
        let (token, exception) = begun.unwrap_or((Token::PLACEHOLDER, Value::PLACEHOLDER));
        (If(token), exception)
    }

    /// Ends a try, all of whose clauses must have been begun.
    #[inline(never)]
    #[track_caller]
    pub fn end_try(&mut self, region: Try) {
        self.within(region.0, |control, body| control.end_try(body, region.0));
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
    #[inline(never)]
    #[track_caller]
    pub fn throw(&mut self, exception: Value) {
        self.attempt(|b| b.body().throw(exception));
    }
}

impl Control {
    fn begin_try(
        &mut self,
        body: &mut Body<'_>,
        mut clauses: Vec<Clause<Ty>>,
    ) -> Result<Token, Error> {
        let has_finally = clauses.pop_if(|last| *last == Clause::Finally).is_some();
        body.draft.check_open()?;
        let labels = clauses.iter().map(|clause| match *clause {
            Clause::Catch(ty) => exception_type(&body.draft).map(|_| Label::Catch(ty)),
            Clause::CatchAll => exception_type(&body.draft).map(|_| Label::CatchAll),
            Clause::Finally => {
                Err(Error::new(ErrorKind::Misuse, "`Finally` must be a try's last clause"))
            }
        });
        let labels = labels.collect::<Result<Vec<_>, _>>()?;
        let selector =
            has_finally.then(|| selector_type(&mut body.draft, 0, "finally")).transpose()?;

        body.draft.open();
        let exit = body.draft.make_block("tried");
        if let Some(ty) = selector {
            self.protect(body, exit, ty);
        }
        let mut state = activate_handlers(body, &labels);
        if has_finally {
            state.finally = FinallyState::Awaited { follows_catch: !labels.is_empty() };
        }
        Ok(self.push_frame(&body.draft, exit, Construct::Try(state)))
    }

    fn begin_catch(&mut self, body: &mut Body<'_>, token: Token) -> Result<Value, Error> {
        let frame = self.innermost(token)?;
        let next = state!(frame, Try).catches.last().copied();
        let handler = next.ok_or_else(|| frame.misuse("has no handler left to begin"))?;
        run_on_to(body, frame.exit)?;

        let (state, draft) = (state!(frame, Try), &mut body.draft);
        state.catches.pop();
        if core::mem::take(&mut state.is_catching) {
            body.handlers.pop(draft);
        }
        if let Some(relay) = state.relay.take() {
            draft.seal_and_enter(relay);
            let exception = draft.function().params(relay)[0];
            body.throw(exception)?;
        }
        body.draft.seal_and_enter(handler);
        Ok(body.draft.function().params(handler)[0])
    }

    /// Each clause keeps a block of its own, which only hands its exception to the shared code.
    fn begin_catch_several(
        &mut self,
        body: &mut Body<'_>,
        token: Token,
        count: usize,
    ) -> Result<Value, Error> {
        let frame = self.innermost(token)?;
        let left = state!(frame, Try).catches.len();
        if !(1..=left).contains(&count) {
            let complaint = format!("cannot begin a handler for {count} clauses, with {left} left");
            return Err(frame.misuse(&complaint));
        }
        if count == 1 {
            return self.begin_catch(body, token);
        }
        let ty = common_type(body, &state!(frame, Try).catches[left - count..])?;

        let mut exception = self.begin_catch(body, token)?;
        let (caught, shared) = (body.make_inferred_var("", ty), body.draft.make_block("catch"));
        for remaining in (0..count).rev() {
            body.write(caught, exception)?;
            body.draft.jump_to_new(shared);
            if remaining > 0 {
                exception = self.begin_catch(body, token)?;
            }
        }
        body.draft.seal_and_enter(shared);
        Ok(body.read(caught))
    }

    fn begin_if_thrown(
        &mut self,
        body: &mut Body<'_>,
        token: Token,
    ) -> Result<(Token, Value), Error> {
        let frame = self.frame(token)?;
        let FinallyState::Begun(cleanup) = &state!(frame, Try).finally else {
            return Err(frame.misuse("is not in its `finally`; call `begin_finally` first"));
        };
        exception_type(&body.draft)?;
        check_header(body)?;

        body.open_past_header();
        let pending = cleanup.exception().expect("the dialect has exceptions");
        let choice = cleanup.is_throwing(body);
        let (branch, _) = self.begin_keyed_if(body, choice)?;
        Ok((branch, body.read(pending)))
    }

    fn begin_finally(&mut self, body: &mut Body<'_>, token: Token) -> Result<(), Error> {
        let frame = self.innermost(token)?;
        let state = state!(frame, Try);
        if !state.catches.is_empty() {
            return Err(frame.misuse("has a handler to begin before its `finally`"));
        }
        let FinallyState::Awaited { follows_catch } = state.finally else {
            return Err(frame.misuse("has no `Finally` clause left to begin"));
        };
        let exit = frame.exit;
        self.check_keys(&mut body.draft)?;
        run_on_to(body, exit)?;
        let cleanup = Box::new(self.begin_cleanup(body, follows_catch)?);
        state!(self.innermost(token)?, Try).finally = FinallyState::Begun(cleanup);
        self.in_cleanup.push(token.depth);
        Ok(())
    }

    fn end_try(&mut self, body: &mut Body<'_>, token: Token) -> Result<(), Error> {
        let frame = self.innermost(token)?;
        let state = state!(frame, Try);
        if !state.catches.is_empty() {
            return Err(frame.misuse("ends before a handler is begun; call `begin_catch`"));
        }
        if matches!(state.finally, FinallyState::Awaited { .. }) {
            return Err(frame.misuse("ends before its `finally` is begun; call `begin_finally`"));
        }
        if let FinallyState::Begun(cleanup) = &state.finally {
            cleanup.check_end(body)?;
        }
        match core::mem::replace(&mut state.finally, FinallyState::Absent) {
            FinallyState::Begun(cleanup) => {
                self.frames.pop();
                self.in_cleanup.pop();
                self.end_cleanup(body, *cleanup)
            }
            _ => self.pop_frame(body),
        }
    }
}

/// A type that holds the exceptions of all these handlers.
fn common_type(body: &Body<'_>, handlers: &[Block]) -> Result<Ty, Error> {
    let function = body.draft.function();
    let mut exceptions = handlers.iter().map(|&it| function.params(it)[0]);
    let first = function.ty(function.params(handlers[0])[0]);
    if body.typing.infers_types() || exceptions.clone().all(|it| function.ty(it) == first) {
        return Ok(first);
    }
    let ty = exception_type(&body.draft)?;
    exceptions.try_for_each(|it| body.check_stored(it, ty, &"a handler for several types"))?;
    Ok(ty)
}

/// Makes a block for each label, and puts those before the handlers that are active already.
fn activate_handlers(body: &mut Body<'_>, labels: &[Label<Ty>]) -> TryState {
    let mut state = TryState {
        catches: Vec::new(),
        is_catching: !labels.is_empty(),
        relay: None,
        finally: FinallyState::Absent,
    };
    let draft = &mut body.draft;
    let Some(ty) = draft.terms().exception_type().filter(|_| state.is_catching) else {
        return state;
    };
    let handlers = labels.iter().map(|&label| match label {
        Label::Catch(caught) => (label, make_handler(draft, "catch", caught)),
        _ => (label, make_handler(draft, "catch", ty)),
    });
    let mut handlers: HandlerList = handlers.collect();
    state.catches.extend(handlers.iter().rev().map(|it| it.1));
    if body.handlers.are_too_many_to_inherit() && !labels.contains(&Label::CatchAll) {
        let relay = state.relay.insert(make_handler(draft, "rethrow", ty));
        handlers.push((Label::CatchAll, *relay));
    }
    body.handlers.push(draft, handlers);
    state
}
