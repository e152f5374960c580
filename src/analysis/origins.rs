//! Which phis can yield only one value.
//!
//! That value is the phi's *origin*, and any other value is its own. The search walks back from the
//! phis that it is asked about, and hands what it sees to [`ValueFlow`].

use alloc::{collections::BTreeMap, vec::Vec};

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::graph::ValueFlow;
use crate::ir::{
    AnyFunction, Block, Definition, Dialect, Edge, Function, Label, Skeleton, StoredKind, Value,
};

impl<D: Dialect> Function<D> {
    /// Each phi that only one value flows into, with that value. A cycle of phis counts too.
    ///
    /// The value is available wherever the phi is, and is not redundant itself. Edges from
    /// unreachable blocks do not count. A phi is not redundant if it receives a terminator's result
    /// that has no other way in, or if a typed handler narrows an exception to it.
    ///
    /// ```
    #[doc = example!()]
    /// assert_eq!(function.redundant_phis(), [(phi, n)]);
    /// ```
    pub fn redundant_phis(&self) -> Vec<(Value, Value)> {
        let mut phis = Vec::new();
        for block in self.blocks().skip(1) {
            phis.extend_from_slice(self.params(block));
        }
        find_redundant(self.erased(), &phis, EntitySet::new())
    }
}

/// Like [`Function::redundant_phis`], but only among `phis`. A `fixed` parameter counts as no phi.
pub(crate) fn find_redundant(
    function: AnyFunction<'_>,
    phis: &[Value],
    fixed: EntitySet<Value>,
) -> Vec<(Value, Value)> {
    if phis.is_empty() {
        return Vec::new();
    }
    let mut origins =
        Origins { must_replace: true, settled: fixed, ..Origins::of_skeleton(&function) };
    origins.settle(function, phis);
    phis.iter().filter_map(|phi| Some((*phi, *origins.redundant.get(phi)?))).collect()
}

/// Finds on request which value a phi always equals, and looks at each phi once.
///
/// It sees through more than [`Function::redundant_phis`], since the value need not be able to take
/// the phi's place: it may have a wider type, or be a result that exists only on an edge.
///
/// Unlike the other analyses it does not borrow its function, so that a pass can ask between edits.
/// Its answers stay true as long as those edits add no path and change no argument of an edge.
///
/// ```
#[doc = example!()]
/// let mut origins = sealant::analysis::Origins::new(function);
/// assert_eq!(origins.of(function, phi), n);
/// assert_eq!(origins.of(function, n), n);
/// ```
pub struct Origins {
    /// The function's entry, by which `of` tells that it has been given the same function.
    entry: Block,
    /// A block that an edit adds later is not among these, since it may lie on an old path.
    unreachable: EntitySet<Block>,
    /// Whether an origin must be able to take its phi's place.
    must_replace: bool,
    settled: EntitySet<Value>,
    redundant: BTreeMap<Value, Value>,
    /// The values that the current search has met. Each one's node in `flow` is its position.
    values: Vec<Value>,
    /// An entry holds only if `values` agrees with it, so that no search has to clear this.
    positions: SecondaryMap<Value, u32>,
    flow: ValueFlow,
}

impl Origins {
    /// Prepares for questions about `function`.
    pub fn new<D: Dialect>(function: &Function<D>) -> Self {
        Self::of_skeleton(function)
    }

    fn of_skeleton(function: &Skeleton) -> Self {
        let (reachable, mut unreachable) = (function.reachable_blocks(), EntitySet::new());
        unreachable.extend(function.blocks().filter(|&it| !reachable.contains(it)));
        Self {
            entry: function.entry(),
            unreachable,
            must_replace: false,
            settled: EntitySet::new(),
            redundant: BTreeMap::new(),
            values: Vec::new(),
            positions: SecondaryMap::new(),
            flow: ValueFlow::default(),
        }
    }

    /// The value that `value` always equals, which is itself unless it is a phi of only one value.
    ///
    /// It panics unless `function` is the one that was given to [`new`](Self::new).
    #[track_caller]
    pub fn of<D: Dialect>(&mut self, function: &Function<D>, value: Value) -> Value {
        let subject = super::Subject::of(function);
        subject.block(self.entry);
        self.settle(function.erased(), &[subject.value(value)]);
        self.known(value)
    }

    fn known(&self, value: Value) -> Value {
        self.redundant.get(&value).copied().unwrap_or(value)
    }

    /// Finds the origins of `values`, and of all that flows into them.
    fn settle(&mut self, function: AnyFunction<'_>, values: &[Value]) {
        self.values.clear();
        self.values.reserve(2 * values.len());
        for &value in values {
            self.node(self.known(value));
        }
        let mut sources = Vec::new();
        let mut flows = Vec::new();
        let mut inputs = Vec::new();
        let mut node = 0;
        while let Some(&value) = self.values.get(node as usize) {
            match function.definition(value) {
                Some(Definition::Param(block, position))
                    if block != function.entry()
                        && self.settled.insert(value)
                        && self.list_inputs(function, block, position, &mut inputs) =>
                {
                    flows.extend(inputs.iter().map(|&input| (self.node(input), node)));
                }
                // An origin that an earlier search has found is a source like any other value.
                _ => sources.push(node),
            }
            node += 1;
        }
        if !flows.is_empty() {
            self.solve(&sources, &flows);
        }
    }

    fn solve(&mut self, sources: &[u32], flows: &[(u32, u32)]) {
        self.flow.reset(self.values.len());
        sources.iter().for_each(|&node| self.flow.add_source(node));
        flows.iter().for_each(|&(input, phi)| self.flow.add_flow(input, phi));
        for (node, replacement) in self.flow.solve() {
            if let Some(replacement) = replacement {
                let above = self.values[replacement as usize];
                let origin = self.redundant.get(&above).copied().unwrap_or(above);
                self.redundant.insert(self.values[node as usize], origin);
            }
        }
    }

    /// Lists a phi's inputs, unless they plainly show that it is its own origin, as most do.
    fn list_inputs(
        &self,
        function: AnyFunction<'_>,
        block: Block,
        position: usize,
        inputs: &mut Vec<Value>,
    ) -> bool {
        let mut only_result = None;
        inputs.clear();
        for edge in function.incoming(block) {
            if self.unreachable.contains(function.source(edge)) {
                continue;
            }
            match passing(function, edge, position) {
                Passing::Exception => return false,
                Passing::Irreplaceable if self.must_replace => return false,
                Passing::Irreplaceable | Passing::Plain => {}
            }
            let input = self.known(function.args(edge)[position]);
            if let Some(Definition::Result(..)) = function.definition(input)
                && *only_result.get_or_insert(input) != input
            {
                return false;
            }
            inputs.push(input);
        }
        true
    }

    fn node(&mut self, value: Value) -> u32 {
        let position = &mut self.positions[value];
        if self.values.get(*position as usize) != Some(&value) {
            *position = self.values.len() as u32;
            self.values.push(value);
        }
        *position
    }
}

/// How an edge's argument relates to the parameter that receives it.
enum Passing {
    /// The parameter equals the argument, which could take its place.
    Plain,
    /// The parameter equals the argument, but only the parameter can be used: the argument is a
    /// result that exists on this edge alone, or a typed handler gives it a narrower type.
    Irreplaceable,
    /// The argument is what the edge's own op or call throws, which has no name but the parameter.
    Exception,
}

/// The rule for the edges of instructions that may throw.
fn passing(function: AnyFunction<'_>, edge: Edge, position: usize) -> Passing {
    let end = function.edge_inst(edge);
    let target = function.target(edge);
    let arg = function.args(edge)[position];
    let is_irreplaceable = match function.stored_kind(end) {
        StoredKind::Op(_) | StoredKind::Call(_) => {
            match function.results(end).rev().position(|it| it == arg) {
                Some(0) => return Passing::Exception,
                // The other results are defined at the top of a target that no other edge enters.
                Some(_) => function.incoming(target).nth(1).is_some(),
                None => false,
            }
        }
        StoredKind::Throw if matches!(function.label(edge), Label::Catch(_)) => {
            let ty = function.ty(function.params(target)[position]);
            let fits = |from| function.terms.fits(from, ty);
            // A builder's handler receives the exception first. A later parameter may be the phi of
            // a variable that holds the thrown value too, and that is narrowed only if it has to be.
            let is_caught = position == 0 || !fits(function.ty(arg));
            function.operands(end) == [arg]
                && is_caught
                && !function.terms.exception_type().is_some_and(fits)
        }
        _ => false,
    };
    if is_irreplaceable { Passing::Irreplaceable } else { Passing::Plain }
}

/// The function of the examples.
macro_rules! example {
    () => {
        "let module = sealant::text::parse(
    sealant::basic::Basic,
    \"function @f(%n.0: int) -> int {
     entry.0:
         jump next.1(%n.0)
     next.1(%phi.1: int):
         return %phi.1
     }\",
).unwrap();
let function = &module.functions()[0];
let [n, phi] = [0, 1].map(|it| function.params(function.blocks().nth(it).unwrap())[0]);"
    };
}
use example;
