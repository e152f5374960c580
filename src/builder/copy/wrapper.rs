//! Copying a structured callee that returns from inside its constructs.
//!
//! The copy goes into a *wrapper*: a switch, or a loop that never repeats. A return then becomes a
//! break from the wrapper. But a break may leave only the innermost loop. So a return in one of the
//! callee's loops sets a flag and breaks from that loop, whose merge *passes the return on*:
//!
//! ```text
//! loop_merge(%flag): merge rest
//!     switch %flag, rest, case 1: returning
//! returning:
//!     jump outer_merge
//! ```
//!
//! Whatever crosses such a merge does so in a variable, so the builder places the phis.

use alloc::{vec, vec::Vec};

use cranelift_entity::{EntityRef, SecondaryMap};

use super::blocks::{BlockState, Phi};
use super::debug::Renumbering;
use super::nested_returns::{Form, NestedReturns};
use super::returns::Exit;
use super::site::Twins;
use crate::analysis::holdings::Holdings;
use crate::builder::{Body, Var};
use crate::ir::error::Error;
use crate::ir::{Block, Label, Provenance, Skeleton, Value};

/// What the copier knows of the callee and of its copy.
pub(super) struct Progress<'a> {
    pub(super) function: &'a Skeleton,
    pub(super) values: &'a mut Twins<Value>,
    pub(super) blocks: &'a mut Twins<Block>,
    pub(super) states: &'a mut [BlockState],
    pub(super) phis: &'a [Phi],
    pub(super) exit: &'a Exit,
    /// The span and the chain of inlined calls of the call that the copy replaces.
    pub(super) outer: Provenance,
    pub(super) renumbering: Renumbering,
}

pub(super) struct Wrapper {
    callee: NestedReturns,
    /// The flag, which is made only if one of the callee's loops holds a return.
    flag: Option<Flag>,
    /// For each of the callee's returning loops, how many edges lead to its merge for a return.
    break_counts: Vec<usize>,
    /// How many of those loops have been copied whole.
    ended_count: usize,
    /// The variable that carries each output of a loop.
    carriers: SecondaryMap<Value, Option<Var>>,
    /// The outputs that each block defines.
    defined: SecondaryMap<Block, Vec<Value>>,
    /// Where the callee's source variables are, once that is needed.
    holdings: Option<Holdings>,
}

/// Says at a loop's merge whether the callee is returning.
#[derive(Clone, Copy)]
struct Flag {
    var: Var,
    no: Value,
    yes: Value,
}

const RETURNING: i64 = 1;

impl Wrapper {
    /// Takes a variable for each output of the callee's loops.
    pub(super) fn new(
        function: &Skeleton,
        callee: NestedReturns,
        carriers: SecondaryMap<Value, Option<Var>>,
    ) -> Self {
        let mut defined = SecondaryMap::<Block, Vec<Value>>::new();
        for (output, _) in carriers.iter().filter(|it| it.1.is_some()) {
            let output = function.handle(output.index());
            function.home(output).into_iter().for_each(|home| defined[home].push(output));
        }
        let break_counts = vec![0; callee.loops.len()];
        Self { callee, flag: None, break_counts, ended_count: 0, carriers, defined, holdings: None }
    }

    pub(super) fn begin(&mut self, body: &mut Body<'_>, copy: Progress<'_>) -> Result<(), Error> {
        for the_loop in &self.callee.loops {
            // The returns in the loop will add edges to its merge, which the original does not
            // have. Counting one more edge keeps the merge unsealed until then.
            let edges_left = &mut copy.states[the_loop.merge.index()].edges_left;
            *edges_left += u32::from(*edges_left > 0);
        }
        if !self.callee.loops.is_empty() {
            let (no, yes) = (key(body, 0)?, key(body, RETURNING)?);
            let var = body.make_inferred_var("returning", body.draft.function().type_of(no));
            self.flag = Some(Flag { var, no, yes });
        }
        let key = match self.callee.form {
            Form::Switch => body.draft.language_mut().selector(0),
            Form::SwitchBehindLoop => return Ok(()),
            Form::Loop => None,
        };
        if key.is_some() {
            body.check_undeclared()?;
            body.open_past_header();
        }
        let start = body.draft.make_block(copy.function.name());
        body.begin_breakable(key, start, copy.exit.block)
    }

    /// Writes the variables that cross the merges of returning loops, just before `block` ends.
    pub(super) fn write_carriers(
        &self,
        body: &mut Body<'_>,
        copy: Progress<'_>,
        block: Block,
    ) -> Result<(), Error> {
        let innermost = self.callee.innermost[block].map(|it| &self.callee.loops[it]);
        if let (Some(the_loop), Some(flag)) = (innermost.filter(|it| it.header == block), self.flag)
        {
            // The flag and the carriers are reset at the top of each turn. Otherwise the values
            // that an earlier turn has left in them would need phis at the header.
            body.write(flag.var, flag.no)?;
            let carriers = the_loop.outputs.iter().flat_map(|&it| self.carriers[it]);
            let phis = copy.phis_of(the_loop.merge).filter_map(|(_, phi)| match phi {
                Phi::Variable(var) => Some(var),
                Phi::Planned | Phi::Explicit => None,
            });
            for var in carriers.chain(phis).chain(copy.exit.results.iter().copied()) {
                let undefined = body.draft.undefined(body.draft.var_type(var));
                body.write(var, undefined)?;
            }
        }
        for &output in &self.defined[block] {
            if let (Some(var), Some(value)) = (self.carriers[output], copy.values.get(output)) {
                body.write(var, value)?;
            }
        }
        Ok(())
    }

    /// Builds the way out for the return that ends `block`, whose results have been written.
    pub(super) fn leave(
        &mut self,
        body: &mut Body<'_>,
        copy: Progress<'_>,
        block: Block,
    ) -> Result<(), Error> {
        let innermost = self.callee.innermost[block];
        if let (Some(_), Some(flag)) = (innermost, self.flag) {
            body.write(flag.var, flag.yes)?;
        }
        self.break_from(body, &copy, innermost)
    }

    /// Breaks from the returning loop with this index, or else from the wrapper.
    fn break_from(
        &mut self,
        body: &mut Body<'_>,
        copy: &Progress<'_>,
        index: Option<usize>,
    ) -> Result<(), Error> {
        let Some(index) = index else {
            return copy.exit.jump(body);
        };
        let merge = copy
            .blocks
            .get(self.callee.loops[index].merge)
            .expect("the loop's header has declared it");
        let function = body.draft.function();
        let types: Vec<_> = function.params(merge).iter().map(|&it| function.type_of(it)).collect();
        let args: Vec<_> = types.into_iter().map(|ty| body.draft.undefined(ty)).collect();
        self.break_counts[index] += 1;
        body.jump(merge.with(&args))
    }

    /// Ends the returning loops that come before the block `next`, or all that are left.
    pub(super) fn end_loops(
        &mut self,
        body: &mut Body<'_>,
        mut copy: Progress<'_>,
        next: Option<Block>,
    ) -> Result<(), Error> {
        let position = next.map_or(usize::MAX, |it| self.callee.positions[it]);
        while let index = self.ended_count
            && let Some(the_loop) =
                self.callee.loops.get(index).filter(|it| it.span.end <= position)
        {
            let merge = the_loop.merge;
            self.ended_count += 1;
            // If the wrapper's switch begins after this loop, the later returns need it even when
            // folding has left no return inside the loop.
            let is_needed =
                self.break_counts[index] > 0 || self.callee.wrapper_begins_behind(index);
            let is_entered = |&join: &Block| body.draft.function().incoming(join).next().is_some();
            if let Some(join) = copy.blocks.get(merge).filter(is_entered).filter(|_| is_needed) {
                self.pass_return_on(body, &mut copy, index, join)?;
            }
            let state = &mut copy.states[merge.index()];
            if state.edges_left > 0 {
                state.count_edge(&mut body.draft, copy.blocks.get(merge));
            }
        }
        Ok(())
    }

    /// Fills `join`, at which the returning loop with this index merges.
    fn pass_return_on(
        &mut self,
        body: &mut Body<'_>,
        copy: &mut Progress<'_>,
        index: usize,
        join: Block,
    ) -> Result<(), Error> {
        let (the_loop, flag) = (&self.callee.loops[index], self.flag.expect("a loop returns"));
        body.draft.set_provenance(copy.outer);
        body.draft.seal_and_enter(join);
        let rest = copy.replace_twin(body, the_loop.merge);
        let function = body.draft.function();
        if function.incoming(join).nth(self.break_counts[index]).is_some() {
            let args = function.params(join).to_vec();
            for (output, var) in
                the_loop.outputs.iter().filter_map(|&it| Some((it, self.carriers[it]?)))
            {
                copy.values.set(output, body.read(var));
            }
            let selector = body.read(flag.var);
            let ends_wrapper = self.callee.wrapper_begins_behind(index);
            let (target, results, merge) = if ends_wrapper {
                (copy.exit.block, copy.exit.args(body), copy.exit.block)
            } else {
                (body.draft.make_block("returning"), Vec::new(), rest)
            };
            body.declare(join, merge, None);
            body.switch_edges.begin(rest.with(&args));
            body.switch_edges.push(Label::Case(RETURNING), target.with(&results));
            body.switch_on_listed_edges(selector)?;
            if ends_wrapper {
                return Ok(());
            }
            body.draft.seal_and_enter(target);
        }
        self.break_from(body, copy, the_loop.parent)
    }

    /// If `block` is the merge of a returning loop, marks again the location of each variable that
    /// the loop assigns. The paths that return have joined the others here, and would otherwise
    /// hide those locations by disagreeing.
    pub(super) fn restate_marks(&mut self, body: &mut Body<'_>, copy: Progress<'_>, block: Block) {
        let function = copy.function;
        let ended = self.callee.loops[..self.ended_count].last();
        let ended = ended.filter(|it| it.merge == block && function.has_debug_info());
        let (Some(the_loop), Some(first)) = (ended, function.insts(block).next()) else {
            return;
        };
        let insts =
            self.callee.order[the_loop.span.clone()].iter().flat_map(|&it| function.insts(it));
        let mut vars: Vec<_> = insts.flat_map(|it| function.marks(it)).map(|it| it.0).collect();
        vars.sort_unstable();
        vars.dedup();
        let holdings = self.holdings.get_or_insert_with(|| function.holdings());
        for var in vars {
            let twin = holdings.get(first, var.index()).and_then(|it| copy.values.get(it));
            body.draft.mark(copy.renumbering.var(var), twin);
        }
    }
}

impl Progress<'_> {
    /// Each parameter of `block` with the way that it is copied, while edges are left to enter it.
    fn phis_of(&self, block: Block) -> impl Iterator<Item = (Value, Phi)> {
        let state = self.states[block.index()];
        let params = self.function.params(block).iter().filter(move |_| state.edges_left > 0);
        params.copied().zip(self.phis[state.first_phi as usize..].iter().copied())
    }

    /// Makes a new block the twin of `block`, with parameters like those of the old twin.
    fn replace_twin(&mut self, body: &mut Body<'_>, block: Block) -> Block {
        let twin = body.draft.make_block(self.function.block_name(block).unwrap_or(""));
        self.blocks.set(block, twin);
        for (param, phi) in Vec::from_iter(self.phis_of(block)) {
            if let (Phi::Explicit, Some(old)) = (phi, self.values.get(param)) {
                let function = body.draft.function();
                let (ty, name) = (function.type_of(old), function.value_symbol(old));
                let new = body.draft.add_unnamed_param(twin, ty);
                body.draft.offer_name(new, name);
                self.values.set(param, new);
            }
        }
        twin
    }
}

/// Whether the dialect has both values of the flag, and one variable can hold them.
pub(super) fn has_flag(body: &mut Body<'_>) -> bool {
    let [no, yes] = [0, RETURNING].map(|key| {
        let op = body.draft.language_mut().selector(key)?;
        let ty = body.draft.check_constant(op).ok();
        body.draft.language_mut().drop_ops_from(op);
        ty
    });
    no.zip(yes)
        .is_some_and(|(no, yes)| body.typing.infers_types() || body.draft.terms().fits(yes, no))
}

fn key(body: &mut Body<'_>, key: i64) -> Result<Value, Error> {
    let op = body.draft.language_mut().selector(key).expect("the survey has asked for this key");
    Ok(body.new_op(op, &[], Some(1))?.first())
}
