//! Treating the parameters that receive exceptions as phis, once those are placed.
//!
//! To the engine such a parameter is a value like any other. But it may be unused, or get the same
//! value from every `throw`, and the phis around it may then be dead or redundant in their turn.

use alloc::vec::Vec;

use cranelift_entity::{EntityRef, EntitySet};
use smallvec::SmallVec;

use super::Draft;
use crate::ir::{Block, Definition, Dialect, Edge, Function, Kind, Label, Value};
use crate::ssa::ValueFlow;
use crate::verify::types::fits;

#[derive(Default)]
pub(super) struct Exceptions {
    /// The blocks that have been named as handlers, with repeats.
    handlers: Vec<Block>,
    /// The values that count as used, whatever the instructions say.
    kept: Vec<Value>,
}

/// The parameters that were there before the phis.
pub(super) struct Declared {
    exceptions: Vec<Value>,
    /// The others, which stay as they are.
    fixed: EntitySet<Value>,
    /// Whether phis may be redundant even if no exception is.
    may_be_stale: bool,
}

impl Exceptions {
    pub(super) fn reset(&mut self) {
        self.handlers.clear();
    }

    #[inline]
    pub(super) fn keep(&mut self, kept: &[Value]) {
        self.kept.clear();
        if !kept.is_empty() {
            self.kept.extend_from_slice(kept);
        }
    }
}

impl<D: Dialect> Draft<D> {
    /// Lets the parameter of `block` go at the end, if a phi in its place would.
    pub(crate) fn mark_handler(&mut self, block: Block) {
        self.exceptions.handlers.push(block);
    }

    #[inline]
    pub(super) fn declared_params(&self) -> Option<Declared> {
        (!self.exceptions.handlers.is_empty()).then(|| self.params_but(&[]))
    }

    /// Removes those of the placed `phis` that the removal of instructions has made dead or redundant.
    pub(crate) fn simplify_phis(&mut self, phis: &[Value]) {
        self.simplify_exceptions(&self.params_but(phis));
    }

    fn params_but(&self, phis: &[Value]) -> Declared {
        let (function, handlers) = (&self.function, &self.exceptions.handlers);
        let mut fixed = EntitySet::with_capacity(function.value_bound());
        fixed.extend(function.blocks().flat_map(|it| function.params(it)).copied());
        phis.iter().for_each(|&it| _ = fixed.remove(it));
        let firsts = handlers.iter().filter_map(|&it| function.params(it).first());
        let exceptions = firsts.copied().filter(|&it| fixed.remove(it)).collect();
        Declared { exceptions, fixed, may_be_stale: !phis.is_empty() }
    }

    #[inline(never)]
    pub(super) fn simplify_exceptions(&mut self, declared: &Declared) {
        let function = &mut self.function;
        let replacements = find_redundant(function, declared);
        if !replacements.is_empty() {
            let mut redundant = EntitySet::new();
            redundant.extend(replacements.iter().map(|it| it.0));
            remove_params(function, |it| redundant.contains(it));
            for (phi, replacement) in replacements {
                let replacement = function.resolve(replacement);
                if function.ty(phi) != function.ty(replacement) {
                    function.set_verified(false);
                }
                function.alias(phi, replacement);
            }
            function.resolve_uses();
        }
        let needed = find_needed(function, declared, &self.exceptions.kept);
        remove_params(function, |it| !needed.contains(it));
    }
}

/// Whether only the parameter that `edge` fills can stand for what it passes: an op's exception
/// exists nowhere else, and a typed handler knows more of a thrown value than its type says.
fn is_opaque<D: Dialect>(function: &Function<D>, edge: Edge, param: Value) -> bool {
    let dialect = function.dialect();
    let takes_any = |ty| fits(dialect, ty, function.ty(param));
    function.label(edge) != Label::Plain
        && match function.kind(function.edge_inst(edge)) {
            Kind::Throw => !dialect.exception_type().is_some_and(takes_any),
            kind => matches!(kind, Kind::Op(_) | Kind::Call(_)),
        }
}

/// Each redundant phi with its replacement, which comes earlier if it is redundant too.
fn find_redundant<D: Dialect>(function: &Function<D>, declared: &Declared) -> Vec<(Value, Value)> {
    let (mut opaque, mut has_candidate) = (declared.fixed.clone(), declared.may_be_stale);
    for &param in &declared.exceptions {
        if let Some(Definition::Param(block, _)) = function.definition(param) {
            match (function.incoming(block)).any(|it| is_opaque(function, it, param)) {
                true => _ = opaque.insert(param),
                false => has_candidate = true,
            }
        }
    }
    if !has_candidate {
        return Vec::new();
    }
    let is_phi = |value| {
        matches!(function.definition(value), Some(Definition::Param(..))) && !opaque.contains(value)
    };
    let mut flow = ValueFlow::default();
    flow.reset(function.value_bound());
    for &edge in function.blocks().flat_map(|it| function.outgoing(it)) {
        let params = function.params(function.target(edge));
        let pairs = function.args(edge).iter().zip(params);
        for (&arg, phi) in pairs.filter(|it| !opaque.contains(*it.1)) {
            if !is_phi(arg) {
                flow.add_source(arg.index);
            }
            flow.add_flow(arg.index, phi.index);
        }
    }
    let value = |index: u32| Value::new(index as usize);
    let redundant = (flow.solve()).filter_map(|(phi, same)| Some((value(phi), value(same?))));
    redundant.collect()
}

/// The values that an operand, a fixed parameter or a `kept` value depends on.
fn find_needed<D: Dialect>(
    function: &Function<D>,
    declared: &Declared,
    kept: &[Value],
) -> EntitySet<Value> {
    let mut needed = declared.fixed.clone();
    needed.extend(kept.iter().map(|&it| function.resolve(it)));
    for inst in function.blocks().flat_map(|it| function.insts(it)) {
        needed.extend(function.operands(inst).iter().copied());
    }
    let params = function.blocks().flat_map(|it| function.params(it));
    let mut to_follow: Vec<_> = params.copied().filter(|&it| needed.contains(it)).collect();
    while let Some(value) = to_follow.pop() {
        if let Some(Definition::Param(block, position)) = function.definition(value) {
            let inputs = (function.incoming(block)).map(|it| function.args(it)[position]);
            to_follow.extend(inputs.filter(|&it| needed.insert(it)));
        }
    }
    needed
}

fn remove_params<D: Dialect>(function: &mut Function<D>, is_removed: impl Fn(Value) -> bool) {
    let mut next = function.next_block(function.entry());
    while let Some(block) = next {
        next = function.next_block(block);
        for position in (0..function.params(block).len()).rev() {
            if is_removed(function.params(block)[position]) {
                function.remove_param(block, position);
                for edge in SmallVec::<[Edge; 8]>::from_iter(function.incoming(block)) {
                    function.remove_arg(edge, position);
                }
            }
        }
    }
}
