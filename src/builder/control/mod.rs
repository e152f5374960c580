//! Structured control flow: helpers that make, seal and declare their own blocks.
//!
//! The open constructs form a stack of frames, and a token names one frame. Each file adds one
//! family of constructs.

mod conditional;
mod exceptions;
mod exits;
mod finally;
mod loops;
mod switch;
pub mod tokens;

use alloc::{format, vec::Vec};

use super::{Builder, Caller, Cursor};
use crate::ir::error::{Error, ErrorKind, show_location};
use crate::ir::{Block, Dialect, Merge};
use tokens::Token;

pub(super) struct Control<D: Dialect> {
    frames: Vec<Frame>,
    /// How many constructs have been begun, which tells a frame from earlier ones at its depth.
    begun: u32,
    /// The latest loop header, which must end in a jump or a branch and declare nothing else.
    loop_header: Option<Block>,
    /// For each try region around this point, all the handlers that apply within it, in order.
    handlers: Vec<exceptions::Handlers<D::Type>>,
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

impl<D: Dialect> Control<D> {
    pub(super) fn new() -> Self {
        Self {
            frames: Vec::new(),
            begun: 0,
            loop_header: None,
            handlers: Vec::new(),
            protecting: Vec::new(),
            dispatches: Vec::new(),
            extents: Vec::new(),
        }
    }

    pub(super) fn reset(&mut self) {
        self.frames.clear();
        (self.begun, self.loop_header) = (0, None);
        self.handlers.clear();
        self.protecting.clear();
        self.dispatches.clear();
        self.extents.clear();
    }

    pub(super) fn check_all_ended(&self) -> Result<(), Error> {
        self.frames.last().map_or(Ok(()), |frame| {
            let message = format!("this {} is never ended", frame.noun());
            Err(Error::new(ErrorKind::Misuse, message).at(Some(frame.begun_at)))
        })
    }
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
    fn push_frame(&mut self, exit: Block, state: State, begun_at: Caller) -> Token {
        let control = &mut self.control;
        control.begun += 1;
        let (serial, depth) = (control.begun, control.frames.len() as u32);
        let finally_depth = control.protecting.len();
        control.frames.push(Frame {
            serial,
            begun_at,
            exit,
            finally_depth,
            state,
        });
        Token {
            owner: self.function.owner(),
            depth,
            serial,
        }
    }

    /// The open construct that `token` names.
    fn frame(&mut self, token: Token) -> Result<&mut Frame, Error> {
        if token.owner != self.function.owner() {
            return Err(self.foreign_token(token));
        }
        let frame = self.control.frames.get_mut(token.depth as usize);
        frame
            .filter(|frame| frame.serial == token.serial)
            .ok_or_else(|| {
                Error::new(
                    ErrorKind::Misuse,
                    "the construct that this token names has ended",
                )
            })
    }

    #[cold]
    fn foreign_token(&self, token: Token) -> Error {
        let outer = self.closures.enclosing_with(token.owner);
        let frame = outer.and_then(|outer| outer.control.frames.get(token.depth as usize));
        let message = match frame.filter(|frame| frame.serial == token.serial) {
            Some(frame) => {
                let (noun, closure) = (frame.noun(), self.function.name());
                format!("the {noun} lies outside the closure `{closure}`")
            }
            None => return self.foreign("token", token.depth, &token.serial),
        };
        Error::new(ErrorKind::ForeignHandle, message)
    }

    /// Like [`frame`](Self::frame), for a call that needs every inner construct to have ended.
    fn innermost(&mut self, token: Token) -> Result<&mut Frame, Error> {
        let noun = self.frame(token)?.noun();
        let frame = self.control.frames.last_mut().expect("the token names one");
        if frame.serial == token.serial {
            return Ok(frame);
        }
        Err(frame.misuse(&format!("must end first, since it is inside this {noun}")))
    }

    /// Ends the innermost construct, and goes on at its exit.
    fn pop_frame(&mut self, at: Caller) -> Result<(), Error> {
        let exit = self
            .control
            .frames
            .last()
            .expect("the token names one")
            .exit;
        self.fall_into(exit, at)?;
        self.control.frames.pop();
        Ok(())
    }

    /// Jumps to `block`, unless the current code has ended by itself.
    fn run_on_to(&mut self, block: Block, at: Caller) -> Result<(), Error> {
        match self.cursor {
            Cursor::Open => self.try_jump(block.into(), at),
            Cursor::Left | Cursor::Terminated => Ok(()),
        }
    }

    /// Goes on in `block`, whose last edge is the one from the current code.
    fn fall_into(&mut self, block: Block, at: Caller) -> Result<(), Error> {
        self.run_on_to(block, at)?;
        self.seal_and_enter(block, at);
        Ok(())
    }

    /// Sealing a block before it is begun lets look-ups skip the region that leads to it.
    fn seal_and_enter(&mut self, block: Block, at: Caller) {
        if !self.engine.is_sealed(block.index) {
            self.seal_unsealed(block, at);
        }
        self.enter(block);
    }

    /// Like [`open`](Self::open), for a terminator or a merge that a loop header cannot have.
    #[inline]
    pub(super) fn open_past_header(&mut self, at: Caller) -> Result<(), Error> {
        self.open(at)?;
        if self.control.loop_header == Some(self.current) {
            let body = self.make_block("body", at);
            self.fall_into(body, at)?;
        }
        Ok(())
    }

    /// Makes sure that the current block can begin a construct.
    fn open_header(&mut self, at: Caller) -> Result<(), Error> {
        self.open_past_header(at)?;
        self.check_undeclared()
    }

    fn declare(&mut self, header: Block, block: Block, continue_target: Option<Block>) {
        self.function.set_merge(
            header,
            Some(Merge {
                block,
                continue_target,
            }),
        );
    }
}
