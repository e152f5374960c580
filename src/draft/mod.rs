//! A function under construction, with every change checked.
//!
//! A [`Draft`] joins the IR, the SSA engine and the checks. It knows blocks, instructions and plain
//! variables. It holds no state of any feature, such as control helpers, handlers, merges, closures,
//! inference or folding. Those live in `builder`, and use the methods here.
//!
//! Methods come in two kinds. A `check_` method returns an error and changes nothing that shows. The
//! others make a change, and those among them that return a `Result` check it all first. A feature
//! that makes several changes in one call checks everything before the first.

mod blocks;
mod calls;
mod debug;
mod display;
mod dominance;
mod entry;
mod fast;
mod finish;
mod handlers;
mod insts;
mod late_edges;
mod limit;
mod terminators;
mod tree;
mod undefined;
mod unwritten;
mod uses;
mod variables;

use alloc::vec::Vec;
use core::panic::Location;

use cranelift_entity::{EntityRef, EntitySet};

use crate::ir::{
    AnyFunction, AnyTerms, Block, Dialect, Function, FunctionRef, Inst, Skeleton, Span, Terms, Ty,
    Value,
};
use crate::language::{AnyLanguage, Language};
use crate::ssa::{Engine, Finisher, ids};
use crate::table::Table;

pub(crate) use dominance::Purpose;
pub(crate) use fast::SlowFlags;
pub(crate) use handlers::Handler;
pub(crate) use terminators::NewEdge;
pub(crate) use undefined::{Incoming, Outline, Suspects};
pub(crate) use unwritten::{Known, Presence, Skipper};
pub use variables::Var;

use calls::Calls;
use dominance::Dominance;
use variables::Variables;

/// A line of the front-end.
pub(crate) type Caller = &'static Location<'static>;

/// The values whose types may still narrow. A check of types that involves one is put off.
pub(crate) type Provisional = EntitySet<Value>;

/// A draft in any dialect. Nearly all methods are on this type, and so are compiled once.
pub(crate) type Draft<'d> = DraftIn<dyn AnyLanguage + 'd>;

/// A draft with its language, which comes last so that a reference can forget the language's type.
pub(crate) struct DraftIn<L: ?Sized> {
    function: Skeleton,
    engine: Engine,
    finisher: Finisher,
    variables: Variables,
    dominance: Dominance,
    calls: Calls,
    returns: Returns,
    /// For each sealed block, the line that sealed it. The other entries mean nothing.
    seal_lines: Table<Block, Caller>,
    terminator_count: usize,

    /// The line of the call that is being made.
    line: Caller,
    flags: SlowFlags,
    settings: Settings,
    /// Whether all of this function's calls have been checked.
    is_checking: bool,
    /// The number of instructions at which the size is next added up.
    next_audit: usize,
    /// The size of the records that are kept beside the function and the engine.
    charged: usize,
    stage: Stage,
    /// Whether the function's tables have come from a finished one, and so are likely to come back.
    is_recycling: bool,

    operand_types: Vec<Ty>,
    /// The result types of the instruction that was checked last.
    result_types: Vec<Ty>,
    language: L,
}

/// What carries over from one function to the next.
#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub(crate) wants_checks: bool,
    pub(crate) size_limit: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self { wants_checks: true, size_limit: crate::ssa::DEFAULT_SIZE_LIMIT }
    }
}

#[derive(Clone, Copy)]
enum Returns {
    Unknown,
    Declared,
    /// The return at this line has settled the return types.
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

/// The methods that need the dialect's own types.
impl<D: Dialect> DraftIn<Language<D>> {
    /// Makes a draft, which must be [restarted](Draft::restart) before use.
    #[inline]
    pub(crate) fn new(language: Language<D>, settings: Settings, line: Caller) -> Self {
        Self {
            function: Skeleton::blank(),
            engine: Engine::new(),
            finisher: Finisher::default(),
            variables: Variables::new(),
            dominance: Dominance::new(),
            calls: Calls::new(),
            returns: Returns::Unknown,
            seal_lines: Table::default(),
            terminator_count: 0,
            line,
            flags: SlowFlags::NONE,
            settings,
            is_checking: true,
            next_audit: 0,
            charged: 0,
            stage: Stage::Taken,
            is_recycling: false,
            operand_types: Vec::new(),
            result_types: Vec::new(),
            language,
        }
    }

    #[inline(always)]
    pub(crate) fn erased(&mut self) -> &mut Draft<'_> {
        self
    }

    #[inline(always)]
    pub(crate) fn typed(&self) -> FunctionRef<'_, D> {
        FunctionRef { skeleton: &self.function, terms: &self.language.terms }
    }

    #[inline(always)]
    pub(crate) fn terms_mut(&mut self) -> &mut Terms<D> {
        &mut self.language.terms
    }

    pub(crate) fn take_function(&mut self) -> Function<D> {
        self.stage = Stage::Taken;
        let come_back = core::mem::take(&mut self.is_recycling);
        self.language.terms.set_returns(self.function.return_types());
        Function {
            skeleton: self.function.take(come_back),
            terms: self.language.terms.take(come_back),
        }
    }

    /// Takes back the memory of `function`, if this draft has handed over its own.
    pub(crate) fn recycle(&mut self, function: Function<D>) {
        // A clone, such as a relaxed function, has no spare capacity, so its tables would only grow
        // again.
        if self.stage == Stage::Taken && !function.ownership().is_of_clone() {
            self.function.adopt_memory(function.skeleton);
            self.language.terms.adopt_memory(function.terms);
            self.is_recycling = true;
        }
    }

    /// The function so far with its phis, unless it has been handed over.
    pub(crate) fn preview(&self) -> Option<Function<D>> {
        let (skeleton, mut terms) = (Draft::preview_skeleton(self)?, self.language.terms.clone());
        terms.set_returns(skeleton.return_types());
        Some(Function { skeleton, terms })
    }
}

/// The methods that both the generic and the erased form of a draft need.
impl<L: ?Sized> DraftIn<L> {
    /// The function so far. Its phis are not among their blocks' parameters until the end.
    #[inline(always)]
    pub(crate) fn function(&self) -> &Skeleton {
        &self.function
    }

    #[inline(always)]
    pub(crate) fn language(&self) -> &L {
        &self.language
    }

    #[inline(always)]
    pub(crate) fn language_mut(&mut self) -> &mut L {
        &mut self.language
    }

    pub(crate) fn settings(&self) -> Settings {
        self.settings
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

    /// Begins a public call at `line`. Whatever earlier calls have used stays used, even if this
    /// one is [rejected](Draft::forget_rejected_call).
    #[inline(always)]
    pub(crate) fn begin_call(&mut self, line: Caller) {
        self.line = line;
        self.dominance.accept_uses();
    }

    #[inline(always)]
    pub(crate) fn span(&self) -> Option<Span> {
        self.function.current_span()
    }

    #[inline(always)]
    pub(crate) fn set_span(&mut self, span: Option<Span>) {
        self.function.set_span(span);
    }

    /// The block that is being filled or, once control has left, the one that was.
    #[inline(always)]
    pub(crate) fn current(&self) -> Block {
        self.block(self.engine.current_block())
    }

    /// Like [`resolve`](Draft::resolve) before the end, without shortening the way for next time.
    #[inline]
    pub(crate) fn peek_resolved(&self, value: Value) -> Value {
        self.value(self.engine.peek_resolved(value.into()))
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

impl Draft<'_> {
    /// Begins the function `name` in its entry block, with the same settings and memory.
    pub(crate) fn restart(&mut self, name: &str) {
        self.function.reset(name);
        self.language.reset();
        let entry = self.function.make_block("entry");
        self.function.place_block(entry, None);
        self.function.set_tail(entry);
        self.engine.reset(entry.into());
        self.variables.reset();
        self.dominance.reset();
        self.calls.clear();
        self.returns = Returns::Unknown;
        self.terminator_count = 0;
        self.flags = SlowFlags::NONE;
        self.is_checking = self.settings.wants_checks;
        self.next_audit = limit::AUDIT_INTERVAL;
        self.charged = 0;
        self.stage = Stage::Building;
    }

    pub(crate) fn terms(&self) -> &dyn AnyTerms {
        self.language.terms()
    }

    /// The function so far with its terms, for checking types and wording errors.
    pub(crate) fn any_function(&self) -> AnyFunction<'_> {
        AnyFunction { skeleton: &self.function, terms: self.terms() }
    }

    /// If checks come back on in the middle of a function, all of it is verified at the end instead.
    pub(crate) fn set_checks(&mut self, on: bool) {
        let is_untouched = self.function.inst_bound() == 0 && self.function.block_bound() == 1;
        self.is_checking = on && (self.is_checking || is_untouched && self.variables.len() == 0);
        self.settings.wants_checks = on;
    }

    /// Whether every call has been checked, so that only changes of types can invalidate one.
    pub(crate) fn is_checking(&self) -> bool {
        self.is_checking
    }

    /// Lets later errors name `line` as the one that made `inst`.
    pub(crate) fn credit(&mut self, inst: Inst, line: Caller) {
        self.function.set_origin(inst, Some(line));
    }

    /// Whether the phis have been placed, so that nothing more can be built.
    pub(crate) fn is_finished(&self) -> bool {
        self.stage != Stage::Building
    }

    pub(crate) fn is_handed_over(&self) -> bool {
        self.stage == Stage::Taken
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
