//! Structured control flow: helpers that make, seal and declare their own blocks.
//!
//! The open constructs form a stack of frames, and a token names one frame. Each file adds one
//! family of constructs: first the builder's methods, then what they do.

mod conditional;
mod exceptions;
mod exits;
mod finally;
mod loops;
mod switch;
pub mod tokens;

use alloc::{format, vec::Vec};

use super::{Body, Builder};
use crate::draft::{Caller, Draft};
use crate::ir::error::{Error, ErrorKind, show_location};
use crate::ir::{Block, Dialect, Merge};
use crate::table::Gently;
use tokens::Token;

#[derive(Default)]
pub(super) struct Control {
    frames: Vec<Frame>,
    /// How many constructs have been begun, which tells a frame from earlier ones at its depth.
    begun: u32,
    /// The `finally` clauses that an exit from this point would cross, the outermost first.
    protecting: Vec<finally::Finally>,
    dispatches: Vec<finally::Dispatch>,
    /// Where each ended try with a `finally` lies, inner ones first.
    extents: Vec<finally::Extent>,
}

struct Frame {
    serial: u32,
    begun_at: Caller,
    /// Where control goes on after the construct.
    exit: Block,
    /// How many of the `finally` clauses in `protecting` lie outside the construct.
    finally_depth: usize,
    state: State,
}

enum State {
    If(conditional::IfState),
    Loop(loops::LoopState),
    Labelled,
    Switch(switch::SwitchState),
    Try(exceptions::TryState),
}

impl Frame {
    fn noun(&self) -> &'static str {
        match &self.state {
            State::If(state) => state.noun,
            State::Loop(_) => "loop",
            State::Labelled => "labelled block",
            State::Switch(_) => "switch",
            State::Try(_) => "try",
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
            $crate::builder::control::State::$kind(state) => state,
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
        call: impl FnOnce(&mut Control, &mut Body<D>) -> Result<Token, Error>,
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
        call: impl FnOnce(&mut Control, &mut Body<D>) -> Result<T, Error>,
    ) -> Option<T> {
        self.attempt(|b| match token.owner == b.body.draft.function().owner() {
            true => call(&mut b.control, &mut b.body),
            false => Err(b.foreign_token(token)),
        })
    }

    #[cold]
    fn foreign_token(&self, token: Token) -> Error {
        let outer = self.closures.control_of(token.owner);
        let frame = outer.and_then(|outer| outer.frames.get(token.depth as usize));
        let Some(frame) = frame.filter(|frame| frame.serial == token.serial) else {
            return self.body.draft.foreign("token", token.depth, &token.serial);
        };
        let (noun, closure) = (frame.noun(), self.body.draft.function().name());
        let message = format!("the {noun} lies outside the closure `{closure}`");
        Error::new(ErrorKind::ForeignHandle, message)
    }
}

impl Control {
    pub(super) fn reset(&mut self) {
        self.frames.clear();
        self.begun = 0;
        self.protecting.clear();
        self.dispatches.clear();
        self.extents.clear();
    }

    #[inline]
    pub(super) fn check_all_ended(&self) -> Result<(), Error> {
        self.frames.last().map_or(Ok(()), |frame| {
            let message = format!("this {} is never ended", frame.noun());
            Err(Error::new(ErrorKind::Misuse, message).at(Some(frame.begun_at)))
        })
    }

    #[inline]
    fn push_frame<D: Dialect>(&mut self, draft: &Draft<D>, exit: Block, state: State) -> Token {
        self.begun += 1;
        let (serial, depth) = (self.begun, self.frames.len() as u32);
        self.frames.push_gently(Frame {
            serial,
            begun_at: draft.line(),
            exit,
            finally_depth: self.protecting.len(),
            state,
        });
        let owner = draft.function().owner();
        Token {
            owner,
            depth,
            serial,
        }
    }

    /// The open construct that `token` names.
    #[inline]
    fn frame(&mut self, token: Token) -> Result<&mut Frame, Error> {
        let frame = self.frames.get_mut(token.depth as usize);
        let ended = || {
            Error::new(
                ErrorKind::Misuse,
                "the construct that this token names has ended",
            )
        };
        frame
            .filter(|it| it.serial == token.serial)
            .ok_or_else(ended)
    }

    /// Like [`frame`](Self::frame), for a call that needs every inner construct to have ended.
    #[inline]
    fn innermost(&mut self, token: Token) -> Result<&mut Frame, Error> {
        if token.depth as usize + 1 == self.frames.len() {
            return self.frame(token);
        }
        let noun = self.frame(token)?.noun();
        let inner = self.frames.last().expect("the token names one");
        Err(inner.misuse(&format!("must end first, since it is inside this {noun}")))
    }

    /// Ends the innermost construct, and goes on at its exit.
    fn pop_frame<D: Dialect>(&mut self, body: &mut Body<D>) -> Result<(), Error> {
        fall_into(body, self.frames.last().expect("the token names one").exit)?;
        self.frames.pop();
        Ok(())
    }
}

/// Jumps to `block`, unless the current code has ended by itself.
#[inline]
fn run_on_to<D: Dialect>(body: &mut Body<D>, block: Block) -> Result<(), Error> {
    match body.draft.is_open() {
        true => body.jump(block.into()),
        false => Ok(()),
    }
}

/// Goes on in `block`, whose last edge is the one from the current code.
fn fall_into<D: Dialect>(body: &mut Body<D>, block: Block) -> Result<(), Error> {
    run_on_to(body, block)?;
    body.draft.seal_and_enter(block);
    Ok(())
}

/// Checks that a construct can begin here.
#[inline]
fn check_header<D: Dialect>(draft: &Draft<D>) -> Result<(), Error> {
    draft.check_open()?;
    draft.check_undeclared()
}

fn declare<D: Dialect>(
    draft: &mut Draft<D>,
    header: Block,
    block: Block,
    continue_target: Option<Block>,
) {
    draft.declare_merge(
        header,
        Merge {
            block,
            continue_target,
        },
    );
}
