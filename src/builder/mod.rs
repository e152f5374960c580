//! Building a function one call at a time, with each call checked as it is made.

mod blocks;
mod checks;
mod closures;
mod control;
mod display;
mod failure;
mod finish;
mod host;
mod insts;
mod terminators;
mod typed;
mod variables;

use alloc::{boxed::Box, vec::Vec};
use core::panic::Location;

use crate::ir::error::Error;
use crate::ir::{Block, Dialect, Function, Label, Span, Value};
use crate::ssa::{Budget, Engine};
use crate::verify::incremental::Incremental;

pub use closures::Closure;
pub use control::tokens;
pub use variables::{Unwritten, Var};

use blocks::BlockInfo;
use closures::Closures;
use control::Control;
use variables::Variables;

/// A line of the front-end.
type Caller = &'static Location<'static>;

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
    function: Function<D>,
    engine: Engine,
    variables: Variables<D>,
    blocks: Vec<BlockInfo>,
    current: Block,
    cursor: Cursor,
    has_return_types: bool,
    /// The return that settled the return types, unless they were declared.
    first_return: Option<Caller>,
    /// Whether any block seals itself after a count of edges.
    counts_edges: bool,
    /// Every span that has been set. A read is tagged with the position of the latest.
    spans: Vec<Option<Span>>,
    control: Control<D>,
    closures: Closures<D>,

    dominance: Incremental,
    /// Whether this function's calls are being checked.
    is_checking: bool,
    wants_checks: bool,

    error: Option<Error>,
    /// Whether calls do nothing, because of an error or because the function is finished.
    is_halted: bool,
    is_finished: bool,
    panics_on_error: bool,

    /// Present once the front-end has asked for inference, constraints or folding.
    typed: Option<Box<typed::Typed<D>>>,
    scratch: Scratch<D::Type>,
}

/// What the next instruction does.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Cursor {
    /// It joins the current block.
    Open,
    /// It begins an unreachable block, as code after a return does.
    Left,
    /// It is an error, because the current block has its terminator.
    Terminated,
}

/// Buffers that single calls use.
struct Scratch<Type> {
    operand_types: Vec<Type>,
    result_types: Vec<Type>,
    /// A switch's edges, each with the place of its arguments in `args`.
    cases: Vec<(Label<Type>, Block, core::ops::Range<usize>)>,
    args: Vec<Value>,
    keys: Vec<i64>,
}

impl<D: Dialect> Builder<D> {
    /// Begins the function `name`, in its entry block.
    #[track_caller]
    pub fn new(dialect: D, name: &str) -> Self {
        let mut builder = Self {
            function: Function::new(dialect, ""),
            engine: Engine::default(),
            variables: Variables::new(),
            blocks: Vec::new(),
            current: Block::PLACEHOLDER,
            cursor: Cursor::Open,
            has_return_types: false,
            first_return: None,
            counts_edges: false,
            spans: Vec::new(),
            control: Control::new(),
            closures: Closures::new(),
            dominance: Incremental::default(),
            is_checking: true,
            wants_checks: true,
            error: None,
            is_halted: false,
            is_finished: false,
            panics_on_error: false,
            typed: None,
            scratch: Scratch {
                operand_types: Vec::new(),
                result_types: Vec::new(),
                cases: Vec::new(),
                args: Vec::new(),
                keys: Vec::new(),
            },
        };
        builder.restart(name);
        builder
    }

    /// Begins another function, with the same settings and the same memory. Whatever was being
    /// built is dropped, and its handles become foreign.
    ///
    /// With [`recycle`](Self::recycle), a builder that has seen functions as large allocates nothing,
    /// unless hundreds of blocks are begun in one order and filled in another.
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
        self.function.reset(name);
        self.engine.reset(0);
        self.dominance.reset();
        self.variables.reset();
        self.control.reset();
        self.closures.reset();
        self.typed.iter_mut().for_each(|typed| typed.reset());
        self.blocks.clear();
        self.spans.clear();
        self.spans.push(None);
        (self.has_return_types, self.counts_edges) = (false, false);
        self.first_return = None;
        (self.error, self.is_halted, self.is_finished) = (None, false, false);
        self.is_checking = self.wants_checks;

        self.current = self.function.make_block("entry");
        self.function.place_block(self.current, None);
        self.blocks.push(BlockInfo::new(Location::caller()));
        self.cursor = Cursor::Open;
    }

    /// Takes back the memory of a function that is no longer needed, for the next
    /// [`restart`](Self::restart). While another function is being built, this just drops it.
    pub fn recycle(&mut self, function: Function<D>) {
        if self.is_finished && self.error.is_none() {
            self.function.adopt_memory(function);
        }
    }

    /// Turns the checks of dominance and of assignability on or off. They are on at first.
    ///
    /// Handles, the order of calls, counts of arguments and ops are always checked. If checks come
    /// back on in the middle of a function, [`finish`](Self::finish) verifies all of it instead.
    pub fn set_checks(&mut self, on: bool) {
        let is_untouched = self.function.inst_bound() == 0 && self.function.block_bound() == 1;
        self.is_checking = on && (self.is_checking || is_untouched && self.variables.is_empty());
        self.wants_checks = on;
    }

    /// The dialect that the builder was made with.
    pub fn dialect(&self) -> &D {
        self.function.dialect()
    }

    /// Gives `span` to the instructions, variables, reads and errors that follow.
    pub fn set_span(&mut self, span: impl Into<Span>) {
        self.replace_span(Some(span.into()));
    }

    fn replace_span(&mut self, span: Option<Span>) {
        if self.function.current_span() != span {
            self.function.set_span(span);
            self.spans.push(span);
        }
    }

    /// Puts off look-ups after `steps` in each function, so that tests reach that path.
    #[doc(hidden)]
    pub fn set_lookup_budget(&mut self, steps: u32) {
        self.engine.set_budget(Budget::fixed(steps));
    }
}
