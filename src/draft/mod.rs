//! A function under construction, with every change checked.
//!
//! A [`Draft`] joins the IR, the SSA engine and the checks. It knows blocks, instructions and plain
//! variables, and no feature: not control helpers, exceptions, closures or inference. Those live in
//! `builder`, and use the methods here.
//!
//! Methods come in two kinds. A `check_` method returns an error and changes nothing that shows. The
//! others make a change, and those among them that return a `Result` check it all first. A feature
//! that makes several changes in one call checks everything before the first.

mod blocks;
mod constructs;
mod debug;
mod display;
mod dominance;
mod entry;
mod exceptions;
mod finish;
mod handlers;
mod insts;
mod limit;
mod names;
mod plain;
mod terminators;
mod tree;
mod types;
mod undefined;
mod uses;
mod variables;

use alloc::vec::Vec;
use core::panic::Location;

use cranelift_entity::EntityRef;

use crate::ir::{Block, Dialect, Function, Inst, Span, Value};
use crate::ssa::{Engine, Finisher, ids};
use crate::table::{LeanVec, Table};

pub(crate) use dominance::Purpose;
pub(crate) use handlers::Handler;
pub(crate) use terminators::NewEdge;
pub(crate) use undefined::{Outline, Suspects};
pub use variables::Var;

use dominance::Dominance;
use exceptions::Exceptions;
use variables::Variables;

/// A line of the front-end.
pub(crate) type Caller = &'static Location<'static>;

pub(crate) struct Draft<D: Dialect> {
    function: Function<D>,
    engine: Engine,
    variables: Variables<D>,
    dominance: Dominance,
    exceptions: Exceptions,

    /// The line of the call that is being made.
    line: Caller,
    detours: Detours,
    /// The latest loop header, which may end only in a jump or a branch.
    loop_header: Option<Block>,
    /// The latches that are [skipped](Self::skip_empty_latches) at the end.
    empty_latches: Vec<Block>,
    /// For each sealed block, the line that sealed it. The other entries mean nothing.
    seal_lines: Table<Block, Caller>,
    terminator_count: usize,
    /// The line and span of each read that the engine watches.
    read_sites: LeanVec<(Caller, Option<Span>)>,
    /// Each call, with where its callee's parameter types begin in `param_types`.
    calls: Vec<(Inst, u32)>,
    param_types: Vec<D::Type>,
    /// The values whose types are only upper bounds so far, so that a mismatch proves nothing.
    provisional: Table<Value, bool>,
    returns: Returns,

    /// Whether all of this function's calls have been checked.
    is_checking: bool,
    settings: Settings,
    /// The number of instructions at which the size is next added up.
    next_audit: usize,
    stage: Stage,
    /// Whether the function's tables have come from a finished one, and so are likely to come back.
    is_recycling: bool,

    operand_types: Vec<D::Type>,
    /// The result types of the instruction that was checked last.
    result_types: Vec<D::Type>,
    switch_keys: Vec<i64>,
    finisher: Finisher,
}

/// What carries over from one function to the next.
#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub(crate) wants_checks: bool,
    pub(crate) wants_merges: bool,
    pub(crate) size_limit: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self { wants_checks: true, wants_merges: true, size_limit: crate::ssa::DEFAULT_SIZE_LIMIT }
    }
}

/// The reasons why a call cannot take the plain path, all in one byte so that it tests them once.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Detours(u8);

impl Detours {
    /// The current block has ended, and another instruction is an error.
    const TERMINATED: Self = Self(1);
    /// Control has left, as after a return. Another instruction begins an unreachable block.
    const LEFT: Self = Self(2);
    const TOO_LARGE: Self = Self(4);
    /// The layers above want no call at all.
    pub(crate) const HALTED: Self = Self(8);
    /// They want to see every instruction, read and write.
    pub(crate) const WATCHED: Self = Self(16);
    /// They want to see every op and call.
    pub(crate) const OPS_WATCHED: Self = Self(32);
    /// They want to see every op and branch.
    pub(crate) const FOLDING: Self = Self(64);

    /// What stops any call.
    pub(crate) const OF_ANY_CALL: Self = Self(Self::TOO_LARGE.0 | Self::HALTED.0);
    pub(crate) const OF_READS: Self = Self(Self::OF_ANY_CALL.0 | Self::LEFT.0 | Self::WATCHED.0);
    pub(crate) const OF_CHANGES: Self = Self(Self::OF_READS.0 | Self::TERMINATED.0);
    pub(crate) const OF_BRANCHES: Self = Self(Self::OF_CHANGES.0 | Self::FOLDING.0);
    pub(crate) const OF_OPS: Self = Self(u8::MAX);
    const ENDED: Self = Self(Self::TERMINATED.0 | Self::LEFT.0);
}

#[derive(Clone, Copy)]
enum Returns {
    Unknown,
    Declared,
    /// The return at this line has settled them.
    SettledAt(Caller),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Building,
    /// The phis are in the function, and the engine can answer no more.
    Placed,
    /// The function has been handed over.
    Taken,
}

impl<D: Dialect> Draft<D> {
    /// It must be [restarted](Self::restart) before use.
    #[inline]
    pub(crate) fn new(dialect: D, settings: Settings, line: Caller) -> Self {
        Self {
            function: Function::blank(dialect),
            engine: Engine::new(),
            variables: Variables::new(),
            dominance: Dominance::default(),
            exceptions: Exceptions::default(),
            line,
            detours: Detours(0),
            loop_header: None,
            empty_latches: Vec::new(),
            seal_lines: Table::default(),
            terminator_count: 0,
            read_sites: LeanVec::new(),
            calls: Vec::new(),
            param_types: Vec::new(),
            provisional: Table::default(),
            returns: Returns::Unknown,
            is_checking: true,
            settings,
            next_audit: 0,
            stage: Stage::Taken,
            is_recycling: false,
            operand_types: Vec::new(),
            result_types: Vec::new(),
            switch_keys: Vec::new(),
            finisher: Finisher::default(),
        }
    }

    /// Begins the function `name` in its entry block, with the same settings and memory.
    pub(crate) fn restart(&mut self, name: &str) {
        self.function.reset(name);
        let entry = self.function.make_block("entry");
        self.function.place_block(entry, None);
        self.function.set_tail(entry);
        self.engine.reset(entry.into());
        self.variables.reset();
        self.dominance.reset();
        self.exceptions.reset();
        (self.detours, self.loop_header) = (Detours(0), None);
        self.empty_latches.clear();
        self.read_sites.clear();
        self.calls.clear();
        self.param_types.clear();
        self.provisional.clear();
        (self.terminator_count, self.next_audit) = (0, limit::AUDIT_INTERVAL);
        (self.returns, self.stage) = (Returns::Unknown, Stage::Building);
        self.is_checking = self.settings.wants_checks;
    }

    /// Takes back the memory of `function`, if this draft has handed over its own.
    pub(crate) fn recycle(&mut self, function: Function<D>) {
        // A clone, such as a relaxed function, has no spare room, so its tables would only grow again.
        if self.stage == Stage::Taken && !function.ownership().is_of_clone() {
            self.function.adopt_memory(function);
            self.is_recycling = true;
        }
    }

    /// The function so far. Its phis are not among their blocks' parameters until the end.
    #[inline(always)]
    pub(crate) fn function(&self) -> &Function<D> {
        &self.function
    }

    #[inline(always)]
    pub(crate) fn dialect(&self) -> &D {
        self.function.dialect()
    }

    pub(crate) fn settings(&self) -> Settings {
        self.settings
    }

    /// If checks come back on in the middle of a function, all of it is verified at the end instead.
    pub(crate) fn set_checks(&mut self, on: bool) {
        let is_untouched = self.function.inst_bound() == 0 && self.function.block_bound() == 1;
        self.is_checking = on && (self.is_checking || is_untouched && self.variables.len() == 0);
        self.settings.wants_checks = on;
    }

    #[inline(always)]
    pub(crate) fn line(&self) -> Caller {
        self.line
    }

    /// Makes `line` the origin of what follows.
    #[inline(always)]
    pub(crate) fn set_line(&mut self, line: Caller) {
        self.line = line;
    }

    /// Lets later errors name `line` as the one that made `inst`.
    pub(crate) fn credit(&mut self, inst: Inst, line: Caller) {
        self.function.set_origin(inst, Some(line));
    }

    #[inline(always)]
    pub(crate) fn span(&self) -> Option<Span> {
        self.function.current_span()
    }

    #[inline(always)]
    pub(crate) fn set_span(&mut self, span: Option<Span>) {
        self.function.set_span(span);
    }

    #[inline(always)]
    pub(crate) fn has_detour(&self, any_of: Detours) -> bool {
        self.detours.0 & any_of.0 != 0
    }

    #[inline(always)]
    pub(crate) fn set_detour(&mut self, detours: Detours, on: bool) {
        self.detours.0 = self.detours.0 & !detours.0 | if on { detours.0 } else { 0 };
    }

    /// Whether the phis have been placed, so that nothing more can be built.
    pub(crate) fn is_finished(&self) -> bool {
        self.stage != Stage::Building
    }

    pub(crate) fn is_handed_over(&self) -> bool {
        self.stage == Stage::Taken
    }

    #[inline(always)]
    fn value(&self, id: ids::Value) -> Value {
        Value::of(id.0, self.function.owner())
    }

    #[inline(always)]
    fn block(&self, id: ids::Block) -> Block {
        Block::of(id.0, self.function.owner())
    }
}

macro_rules! engine_ids {
    ($($handle:ident => $id:ident),*) => {$(
        impl From<$handle> for ids::$id {
            #[inline(always)]
            fn from(handle: $handle) -> Self {
                Self::new(handle.index())
            }
        }
    )*};
}
engine_ids!(Block => Block, Value => Value, Var => Variable);
