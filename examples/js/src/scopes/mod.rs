//! Which binding each name refers to, and which bindings need more than an SSA variable.
//!
//! oxc's symbols merge bindings that the language keeps apart, such as a block-level function and
//! the `var` that it implies, so names are resolved here.

mod collect;

use std::collections::{HashMap, HashSet};

use oxc::ast::ast::{Function, Program, Span};
use sealant::entity::{PrimaryMap, entity_impl};

pub(crate) use collect::identifier;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct BindingId(u32);
entity_impl!(BindingId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct ScopeId(u32);
entity_impl!(ScopeId);

pub(crate) const SCRIPT: ScopeId = ScopeId(0);

/// Each function between a variable's declaration and its use captures it, so a script's captures
/// can be quadratic in its length while every function stays under the builder's size limit. A
/// script may have this many, and one more for each byte.
const SPARE_CAPTURES: usize = 1_000_000;

#[derive(Default)]
pub(crate) struct Scopes<'a> {
    pub(crate) scopes: PrimaryMap<ScopeId, Scope<'a>>,
    pub(crate) bindings: PrimaryMap<BindingId, Binding<'a>>,
    /// The scope that a node opens. A function's goes by the span of its parameters.
    pub(crate) opened_by: HashMap<Span, ScopeId>,
    /// What the name or `this` at a span refers to, unless it is global.
    pub(crate) references: HashMap<Span, Reference>,
    /// For a sloppy function in a block, the `var` that it is copied to, unless that is global.
    pub(crate) copied_to: HashMap<Span, Option<Reference>>,
    /// The first name that is declared where it may not be again.
    pub(crate) redeclared: Option<Span>,
    /// Each function with each binding that it captures, until there are too many.
    captures: HashSet<(ScopeId, BindingId)>,
    pub(crate) capture_limit: usize,
    /// The name whose captures pass the limit.
    pub(crate) past_capture_limit: Option<Span>,
}

#[derive(Default)]
pub(crate) struct Scope<'a> {
    parent: Option<ScopeId>,
    kind: ScopeKind,
    /// For a block, the scope that holds its `var`s.
    function: Option<ScopeId>,
    /// Where the scope's code can first run. A declared function can at the start of its block.
    start: u32,
    names: HashMap<&'a str, BindingId>,
    /// The `var`s that are declared within this block.
    hoisted_out: HashSet<&'a str>,
    /// The name of a function expression, which any other binding of the scope hides.
    own_name: Option<&'a str>,
    pub(crate) bindings: Vec<BindingId>,
    /// The functions that are declared here, and so created on entry.
    pub(crate) functions: Vec<&'a Function<'a>>,
    pub(crate) is_strict: bool,
    /// Whether code could tell that the parameters and `arguments` are the same places.
    pub(crate) aliases_arguments: bool,
}

#[derive(Clone, Copy, PartialEq, Default)]
enum ScopeKind {
    #[default]
    Block,
    Switch,
    Arrow,
    /// A function with a `this` of its own, or the script.
    Function,
}

pub(crate) struct Binding<'a> {
    pub(crate) name: &'a str,
    pub(crate) kind: BindingKind,
    scope: ScopeId,
    /// Where the dead zone of a `let` or `const` ends.
    ready_at: u32,
    is_captured: bool,
    is_assigned: bool,
    /// Whether some reference may run in the dead zone.
    pub(crate) is_checked: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum BindingKind {
    Var,
    Function,
    /// A function's parameter at this position, or a `catch` clause's.
    Parameter(usize),
    Let,
    Const,
    /// A function expression's own name.
    Callee,
    This,
    Arguments,
}

#[derive(Clone, Copy)]
pub(crate) struct Reference {
    pub(crate) binding: BindingId,
    pub(crate) may_be_uninitialized: bool,
}

/// A name in the source, before it is resolved.
struct Mention<'a> {
    name: &'a str,
    span: Span,
    scope: ScopeId,
    access: Access,
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
    /// Reads the `length` property and nothing else.
    ReadLength,
    Assign,
    /// Ends the dead zone of a `let` or `const`.
    Initialize,
}

impl Scope<'_> {
    fn is_block(&self) -> bool {
        self.function.is_some()
    }
}

impl Binding<'_> {
    /// Whether a closure must see later writes. Otherwise it can capture the value itself.
    pub(crate) fn is_shared(&self) -> bool {
        self.is_captured && (self.is_assigned || self.is_checked)
    }

    pub(crate) fn is_lexical(&self) -> bool {
        matches!(self.kind, BindingKind::Let | BindingKind::Const)
    }
}

impl<'a> Scopes<'a> {
    pub(crate) fn new(program: &'a Program<'a>) -> Self {
        let (mut this, mentions, block_functions) = collect::collect(program);
        this.capture_limit = SPARE_CAPTURES + program.source_text.len();
        for function in &block_functions {
            this.hoist_block_function(function);
        }
        for mention in &mentions {
            if let Some(reference) = this.resolve(mention) {
                this.references.insert(mention.span, reference);
            }
        }
        for function in &block_functions {
            if this.copied_to.contains_key(&function.span) {
                let scope = this.function_of(function.scope);
                let target = this.resolve(&Mention { scope, ..*function });
                this.copied_to.insert(function.span, target);
            }
        }
        this
    }

    fn function_of(&self, scope: ScopeId) -> ScopeId {
        self.scopes[scope].function.unwrap_or(scope)
    }

    fn ancestors(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&it| self.scopes[it].parent)
    }

    /// Adds a binding, unless the scope has one of this name.
    fn declare(&mut self, scope: ScopeId, name: &'a str, kind: BindingKind) -> &mut Binding<'a> {
        let Scope { names, bindings, .. } = &mut self.scopes[scope];
        let id = *names.entry(name).or_insert_with(|| {
            bindings.push(self.bindings.next_key());
            self.bindings.push(Binding {
                name,
                kind,
                scope,
                ready_at: 0,
                is_captured: false,
                is_assigned: false,
                is_checked: false,
            })
        });
        &mut self.bindings[id]
    }

    /// In sloppy code, a function in a block is also a `var`, unless a `let`, a `const` or one of
    /// the enclosing function's parameters has its name (Annex B of the standard).
    fn hoist_block_function(&mut self, function: &Mention<'a>) {
        let home = self.function_of(function.scope);
        let is_blocked = (self.ancestors(function.scope))
            .take_while(|&scope| self.function_of(scope) == home)
            .filter_map(|scope| self.scopes[scope].names.get(function.name))
            .map(|&id| &self.bindings[id])
            .any(|it| {
                it.is_lexical() || it.scope == home && matches!(it.kind, BindingKind::Parameter(_))
            });
        if !is_blocked {
            self.declare(home, function.name, BindingKind::Var);
            self.copied_to.insert(function.span, None);
        }
    }

    fn resolve(&mut self, mention: &Mention<'a>) -> Option<Reference> {
        let id = self.find(mention.scope, mention.name)?;
        let Binding { scope, kind, ready_at, .. } = self.bindings[id];
        if scope == SCRIPT && kind != BindingKind::This {
            return None;
        }
        let home = self.function_of(scope);
        let closure =
            (self.ancestors(mention.scope)).take_while(|&it| self.function_of(it) != home).last();
        self.count_captures(mention, id, home);
        let runs_from = closure.map_or(mention.span.start, |it| self.scopes[it].start);
        // A switch can jump past a declaration.
        let may_be_early = runs_from < ready_at || self.scopes[scope].kind == ScopeKind::Switch;

        let binding = &mut self.bindings[id];
        let may_be_uninitialized =
            binding.is_lexical() && may_be_early && mention.access != Access::Initialize;
        binding.is_checked |= may_be_uninitialized;
        binding.is_captured |= closure.is_some();
        binding.is_assigned |= mention.access == Access::Assign;
        if kind == BindingKind::Arguments && mention.access != Access::ReadLength {
            self.scopes[scope].aliases_arguments = !self.scopes[scope].is_strict;
        }
        Some(Reference { binding: id, may_be_uninitialized })
    }

    fn count_captures(&mut self, mention: &Mention<'a>, binding: BindingId, home: ScopeId) {
        if self.past_capture_limit.is_some() {
            return;
        }
        let mut function = self.function_of(mention.scope);
        while function != home && self.captures.insert((function, binding)) {
            function = self.function_of(self.scopes[function].parent.expect("it lies in `home`"));
        }
        if self.captures.len() > self.capture_limit {
            self.past_capture_limit = Some(mention.span);
        }
    }

    /// Finds a binding. Those that a function implies are declared when they are first sought.
    fn find(&mut self, from: ScopeId, name: &'a str) -> Option<BindingId> {
        let scope = self.ancestors(from).find(|&it| {
            self.scopes[it].names.contains_key(name) || self.implied(it, name).is_some()
        })?;
        if let Some(kind) = self.implied(scope, name) {
            let binding = self.declare(scope, name, kind);
            // `var arguments` starts out as the arguments object too.
            if (binding.kind, kind) == (BindingKind::Var, BindingKind::Arguments) {
                binding.kind = kind;
            }
        }
        Some(self.scopes[scope].names[name])
    }

    fn implied(&self, scope: ScopeId, name: &str) -> Option<BindingKind> {
        match name {
            _ if self.scopes[scope].kind != ScopeKind::Function => None,
            "this" => Some(BindingKind::This),
            "arguments" if scope != SCRIPT => Some(BindingKind::Arguments),
            _ => (self.scopes[scope].own_name == Some(name)).then_some(BindingKind::Callee),
        }
    }
}
