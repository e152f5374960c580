//! Structured control flow: helpers that make, seal and declare their own blocks.
//!
//! The open constructs form a stack of frames, and a token names one frame. Each file adds one
//! family of constructs: first the builder's methods, then what they do.

mod condition;
mod conditional;
mod exceptions;
mod exits;
mod finally;
mod loops;
mod switch;
pub mod tokens;
mod unwritten;

use alloc::{format, vec::Vec};

use super::{Body, Builder, Closures};
use crate::draft::{Caller, Draft};
use crate::ir::error::{Error, ErrorKind, show_location};
use crate::ir::{Block, Dialect};
use crate::table::LeanVec;
use tokens::Token;
pub(super) use unwritten::LastSteps;

#[derive(Default)]
pub(super) struct Control {
    frames: LeanVec<Frame>,
    /// How many constructs have been begun, which tells a frame from earlier ones at its depth.
    begun: u32,
    cases: switch::Cases,
    /// The `finally` clauses that an exit from this point would cross, the outermost first.
    protecting: Vec<finally::Finally>,
    dispatches: Vec<finally::Dispatch>,
    /// Where each ended try with a `finally` lies, inner ones first.
    extents: Vec<finally::Extent>,
    /// The depths of the tries whose `finally` is being built, the innermost last.
    in_cleanup: Vec<u32>,
}

struct Frame {
    serial: u32,
    begun_at: Caller,
    /// Where control goes on after the construct, unless that is part of a condition.
    exit: Block,
    /// How many of the `finally` clauses in `protecting` lie outside the construct.
    finally_depth: usize,
    state: Construct,
}

enum Construct {
    If(conditional::IfState),
    Test(condition::TestState),
    /// Where a finished test is true, and where it is false.
    Outcomes([Block; 2]),
    Loop(loops::LoopState),
    Labelled,
    Switch(switch::SwitchState),
    Try(exceptions::TryState),
}

impl Frame {
    fn noun(&self) -> &'static str {
        match &self.state {
            Construct::If(state) => state.noun,
            Construct::Test(state) => state.noun,
            Construct::Outcomes(_) => "condition",
            Construct::Loop(_) => "loop",
            Construct::Labelled => "labelled block",
            Construct::Switch(_) => "switch",
            Construct::Try(_) => "try",
        }
    }

    /// An error that says what is wrong with a call on this construct, and where that was begun.
    #[cold]
    fn misuse(&self, complaint: &str) -> Error {
        let noun = self.noun();
        let note = format!("the {noun} was begun at {}", show_location(self.begun_at));
        Error::new(ErrorKind::Misuse, format!("the {noun} {complaint}")).note(note)
    }
}

/// The state of a frame whose kind its token's type has settled.
macro_rules! state {
    ($frame:expr, $kind:ident) => {
        match &mut $frame.state {
            $crate::builder::control::Construct::$kind(state) => state,
            _ => unreachable!("a token names a frame of its own kind"),
        }
    };
}
use state;

impl<D: Dialect> Builder<D> {
    /// Runs a call that begins a construct.
    #[inline(always)]
    #[track_caller]
    fn begin(
        &mut self,
        call: impl FnOnce(&mut Control, &mut Body<'_>) -> Result<Token, Error>,
    ) -> Token {
        let token = self.attempt(|b| call(&mut b.control, &mut b.body));
        token.unwrap_or(Token::PLACEHOLDER)
    }

    /// Runs a call on the construct that `token` names, which must be one of this function's.
    #[inline(always)]
    #[track_caller]
    fn within<T>(
        &mut self,
        token: Token,
        call: impl FnOnce(&mut Control, &mut Body<'_>) -> Result<T, Error>,
    ) -> Option<T> {
        self.attempt(|b| {
            if token.owner != b.draft().function().owner() {
                return Err(foreign_token(b.draft(), &b.closures, token));
            }
            call(&mut b.control, &mut b.body)
        })
    }
}

impl Control {
    pub(super) fn new() -> Self {
        Self::default()
    }

    pub(super) fn reset(&mut self) {
        self.frames.clear();
        self.begun = 0;
        self.cases.reset();
        self.protecting.clear();
        self.dispatches.clear();
        self.extents.clear();
        self.in_cleanup.clear();
    }

    /// After `end_test` the block has ended, but the fault is that the condition is still waiting.
    pub(super) fn explain(&self, error: Error) -> Error {
        match (self.frames.last(), error.kind()) {
            (Some(frame), ErrorKind::AfterTerminator)
                if matches!(frame.state, Construct::Outcomes(_)) =>
            {
                let advice =
                    "hand it to `begin_if`, `break_unless` or the like, right after `end_test`";
                frame.misuse("must be used first").note(advice)
            }
            _ => error,
        }
    }

    #[inline]
    pub(super) fn check_all_ended(&self) -> Result<(), Error> {
        self.frames.last().map_or(Ok(()), |frame| {
            let message = match frame.state {
                Construct::Outcomes(_) => "this condition is never used".into(),
                _ => format!("this {} is never ended", frame.noun()),
            };
            Err(Error::new(ErrorKind::Misuse, message).at(Some(frame.begun_at)))
        })
    }

    #[inline]
    fn push_frame(&mut self, draft: &Draft<'_>, exit: Block, state: Construct) -> Token {
        self.begun += 1;
        let (serial, depth) = (self.begun, self.frames.len() as u32);
        self.frames.push(Frame {
            serial,
            begun_at: draft.line(),
            exit,
            finally_depth: self.protecting.len(),
            state,
        });
        let owner = draft.function().owner();
        Token { owner, depth, serial }
    }

    /// The open construct that `token` names.
    #[inline]
    fn frame(&mut self, token: Token) -> Result<&mut Frame, Error> {
        let frame = self.frames.get_mut(token.depth as usize);
        let ended =
            || Error::new(ErrorKind::Misuse, "the construct that this token names has ended");
        frame.filter(|it| it.serial == token.serial).ok_or_else(ended)
    }

    /// Like [`frame`](Self::frame), for a call that needs every inner construct to have ended.
    #[inline]
    fn innermost(&mut self, token: Token) -> Result<&mut Frame, Error> {
        self.innermost_but(token, 0)
    }

    /// Like [`innermost`](Self::innermost), for a call that takes the last `taken` frames too.
    #[inline]
    fn innermost_but(&mut self, token: Token, taken: usize) -> Result<&mut Frame, Error> {
        if token.depth as usize + 1 + taken == self.frames.len() {
            return self.frame(token);
        }
        let noun = self.frame(token)?.noun();
        let inner = &self.frames[self.frames.len() - 1 - taken];
        let duty = match inner.state {
            Construct::Outcomes(_) => "be used",
            _ => "end",
        };
        Err(inner.misuse(&format!("must {duty} first, since it is inside this {noun}")))
    }

    /// Ends the innermost construct, and goes on at its exit.
    fn pop_frame(&mut self, body: &mut Body<'_>) -> Result<(), Error> {
        fall_into(body, self.frames.last().expect("the token names one").exit)?;
        self.frames.pop();
        Ok(())
    }
}

/// Jumps to `block`, unless the current code has ended by itself.
#[inline]
fn run_on_to(body: &mut Body<'_>, block: Block) -> Result<(), Error> {
    if body.draft.is_open() { body.draft.jump(block) } else { Ok(()) }
}

/// Goes on in `block`, whose last edge is the one from the current code.
fn fall_into(body: &mut Body<'_>, block: Block) -> Result<(), Error> {
    run_on_to(body, block)?;
    body.draft.seal_and_enter(block);
    Ok(())
}

/// Checks that a construct can begin here.
#[inline]
fn check_header(body: &Body<'_>) -> Result<(), Error> {
    body.draft.check_open()?;
    body.check_undeclared()
}

#[cold]
fn foreign_token(draft: &Draft<'_>, closures: &Closures, token: Token) -> Error {
    let outer = closures.control_of(token.owner);
    let frame = outer.and_then(|outer| outer.frames.get(token.depth as usize));
    let Some(frame) = frame.filter(|frame| frame.serial == token.serial) else {
        return draft.foreign("token", token.depth, &token.serial);
    };
    let (noun, closure) = (frame.noun(), draft.function().name());
    let message = format!("the {noun} lies outside the closure `{closure}`");
    Error::new(ErrorKind::ForeignHandle, message)
}
