//! Where the values of an instruction with handlers exist, and what its edges say about them.

use super::skeleton::Source;
use super::{AnyFunction, Block, Definition, Edge, Inst, Label, Skeleton, Ty, Value, Values};

impl Skeleton {
    /// The results that an instruction yields if it does not throw.
    #[inline]
    pub(crate) fn normal_results(&self, inst: Inst) -> Values {
        self.results_of(inst).less_exception(self.edge_list(inst).is_some())
    }

    /// The exception that `inst` offers to handlers, if it has any edges.
    #[inline]
    pub(crate) fn exception(&self, inst: Inst) -> Option<Value> {
        self.view(inst).exception()
    }

    /// The first block in which the results of `inst` can be used, if there is one. For an op with
    /// handlers, that is the target of its normal edge, since the results do not exist if it
    /// throws.
    #[inline(always)]
    pub(crate) fn home_of_results(&self, inst: Inst) -> Option<Block> {
        let block = self.insts.get(inst)?.block;
        match self.edges_of(inst) {
            [] => self.block_in(block),
            [normal, ..] => Some(self.target(*normal)),
        }
    }

    /// The first edge of the placed terminator that yields `value` if it does not throw.
    pub(crate) fn normal_edge(&self, value: Value) -> Option<Edge> {
        let data = &self.values[value];
        if !data.is(Source::Result) || !data.is_placed(self) {
            return None;
        }
        let inst = self.handle(data.detail as usize);
        let edge = *self.edges_of(inst).first()?;
        (self.exception(inst)?.index != value.index).then_some(edge)
    }

    /// The [home](Self::home) of a terminator's result. It follows from the edges, so no edit has
    /// to keep it current.
    #[inline(never)]
    pub(super) fn home_past_edge(&self, value: Value) -> Option<Block> {
        let target = self.target(self.normal_edge(value)?);
        (target != self.entry() && self.incoming(target).nth(1).is_none()).then_some(target)
    }

    /// The results that have `block` as their home, though its predecessor defines them.
    pub(crate) fn arriving_results(&self, block: Block) -> impl Iterator<Item = Value> {
        let first = self.incoming(block).next().map(|it| self.edge_inst(it));
        let results = first.into_iter().flat_map(|it| self.normal_results(it));
        results.filter(move |&it| self.home(it) == Some(block))
    }

    /// Whether `user` is a terminator and `value` is one of its own results. A terminator's edges
    /// may pass such a value, wherever they lead.
    #[inline]
    pub(crate) fn is_own_result(&self, user: Inst, value: Value) -> bool {
        let data = &self.values[value];
        data.is(Source::Result) && data.detail == user.index && self.is_terminator(user)
    }

    /// The block in which `value` is written. It differs from the home for a terminator's result.
    #[inline]
    pub(crate) fn defining_block(&self, value: Value) -> Option<Block> {
        match self.definition(value)? {
            Definition::Result(inst, _) => Some(self.inst_block(inst)),
            Definition::Param(block, _) => Some(block),
            Definition::Undefined => None,
        }
    }
}

impl AnyFunction<'_> {
    /// The type that `value` is sure to have on `edge`, if that leads it to a handler.
    pub(crate) fn caught_type(self, edge: Edge, value: Value) -> Option<Ty> {
        let ty = match self.label(edge) {
            Label::Catch(ty) => ty,
            Label::CatchAll => self.terms.exception_type()?,
            Label::Plain | Label::Case(_) => return None,
        };
        (self.exception(self.edge_inst(edge)) == Some(value)).then_some(ty)
    }
}
