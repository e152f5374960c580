//! What the inliner knows of each function of a module as a callee.

use alloc::{vec, vec::Vec};
use core::cell::OnceCell;

use hashbrown::HashMap;

use super::slots::{kept_values, slot};
use super::structure::Fit;
use crate::entity::EntitySet;
use crate::transform::declares_merge;
use crate::{Dialect, Function, Inst, Kind, Value};

/// The position of each of the module's functions, by its name.
pub(super) type Positions<'a> = HashMap<&'a str, usize>;

/// How many operands, edges, arguments and debug records count as much as one instruction.
///
/// Ordinary code has far fewer for each instruction, so debug information does not change what is
/// inlined. The count matters for a callee that brings many records and little code.
const ITEMS_PER_INST: usize = 16;

pub(super) struct Callee {
    /// The number of its instructions.
    pub(super) size: usize,
    /// What a copy takes from the budget.
    pub(super) cost: usize,
    pub(super) has_side_exit: bool,
    pub(super) declares_merge: bool,
    fit: OnceCell<Fit>,
    slots: OnceCell<EntitySet<Inst>>,
    kept: OnceCell<EntitySet<Value>>,
}

impl Callee {
    pub(super) fn new<D: Dialect>(function: &Function<D>) -> Self {
        let (mut size, mut items, mut has_side_exit) = (0, function.debug_record_count(), false);
        for block in function.blocks() {
            for inst in function.insts(block) {
                size += 1;
                items += function.operands(inst).len();
                has_side_exit |= matches!(
                    function.kind(inst),
                    Kind::Guard { .. } | Kind::ExitUnless { .. } | Kind::Exit { .. }
                );
            }
            items += function
                .outgoing(block)
                .iter()
                .map(|&it| 1 + function.args(it).len())
                .sum::<usize>();
        }
        let cost = size.max(items / ITEMS_PER_INST);
        Self {
            size,
            cost,
            has_side_exit,
            declares_merge: declares_merge(function),
            fit: OnceCell::new(),
            slots: OnceCell::new(),
            kept: OnceCell::new(),
        }
    }

    pub(super) fn fit<D: Dialect>(&self, function: &Function<D>, has_flag: bool) -> Fit {
        *self.fit.get_or_init(|| Fit::of(function, has_flag))
    }
}

/// The functions of a module, with what is known of each.
pub(super) struct Callees<'a, D: Dialect> {
    pub(super) functions: &'a [Function<D>],
    pub(super) known: &'a [Callee],
    pub(super) positions: &'a Positions<'a>,
}

impl<'a, D: Dialect> Callees<'a, D> {
    /// The instructions in the entry of the function at `position` that make a slot which ends with
    /// its frame.
    pub(super) fn slots(&self, position: usize) -> &'a EntitySet<Inst> {
        let function = &self.functions[position];
        self.known[position].slots.get_or_init(|| {
            let (mut slots, mut kept) = (EntitySet::new(), None);
            for inst in function.insts(function.entry()) {
                let Some(slot) = slot(function, inst) else { continue };
                let outlives = slot.outlives_through.is_some_and(|op_keeps| {
                    let call_keeps = |name: &str, at| self.keeps_argument(name, at, op_keeps);
                    let kept =
                        kept.get_or_insert_with(|| kept_values(function, op_keeps, &call_keeps));
                    function.results(inst).any(|it| kept.contains(it))
                });
                slots.extend((!outlives).then_some(inst));
            }
            slots
        })
    }

    /// An import only borrows an address. One of the module's functions is taken to keep every
    /// address that it hands to another.
    fn keeps_argument(&self, name: &str, at: usize, op_keeps: fn(&D::Op, usize) -> bool) -> bool {
        let Some(&position) = self.positions.get(name) else { return false };
        let (function, is_own) =
            (&self.functions[position], |name: &str, _| self.positions.contains_key(name));
        let kept =
            self.known[position].kept.get_or_init(|| kept_values(function, op_keeps, &is_own));
        function.params(function.entry()).get(at).is_none_or(|&it| kept.contains(it))
    }
}

/// Each call of one of the module's own functions, with the position of that.
pub(super) fn calls<D: Dialect>(
    function: &Function<D>,
    positions: &Positions<'_>,
) -> impl Iterator<Item = (Inst, usize)> {
    let insts = function.blocks().flat_map(|block| function.insts(block));
    insts.filter_map(|inst| match function.kind(inst) {
        Kind::Call(name) => Some((inst, *positions.get(name)?)),
        _ => None,
    })
}

/// A postorder of the call graph.
pub(super) fn callees_first<D: Dialect>(
    functions: &[Function<D>],
    positions: &Positions<'_>,
) -> Vec<usize> {
    let (mut order, mut is_seen) = (Vec::new(), vec![false; functions.len()]);
    let mut stack: Vec<_> = (0..functions.len()).rev().map(|it| (it, false)).collect();
    while let Some((position, is_done)) = stack.pop() {
        if is_done {
            order.push(position);
        } else if !core::mem::replace(&mut is_seen[position], true) {
            stack.push((position, true));
            stack.extend(calls(&functions[position], positions).map(|it| (it.1, false)));
        }
    }
    order
}
