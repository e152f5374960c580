//! Finding the returns that lie inside the constructs of a structured callee.
//!
//! Such a return cannot simply jump to the code behind the call. This module only surveys the
//! callee. `wrapper.rs` builds the way out.

use alloc::vec::Vec;
use core::ops::Range;

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::ir::{AnyFunction, Block, Skeleton, StoredKind, Value};
use crate::verify::Constructs;

pub(super) struct NestedReturns {
    /// The callee's reachable blocks, with each construct ahead of its merge.
    pub(super) order: Vec<Block>,
    /// Each block's position in `order`. An unreachable merge has that of the next reachable block.
    pub(super) positions: SecondaryMap<Block, usize>,
    pub(super) form: Form,
    /// The loops that hold a return, in the order in which they end.
    pub(super) loops: Vec<ReturningLoop>,
    /// The index of the innermost of those loops around each block.
    pub(super) innermost: SecondaryMap<Block, Option<usize>>,
}

/// The construct that the returns break from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// A switch with only a default, if no return lies in a loop or a switch.
    Switch,
    /// The switch on the flag that follows a loop. It can serve as the wrapper if the loop lies in
    /// no construct, no return precedes the loop, and no later return lies in a loop or a switch.
    SwitchBehindLoop,
    /// A loop that never repeats, since only a loop can be left from inside a switch.
    Loop,
}

pub(super) struct ReturningLoop {
    pub(super) header: Block,
    pub(super) merge: Block,
    /// The positions of its blocks.
    pub(super) span: Range<usize>,
    /// The index of the next loop out.
    pub(super) parent: Option<usize>,
    /// The values that the loop defines, and that are used after it. Once a return leads to the
    /// merge, their definitions may no longer dominate those uses.
    pub(super) outputs: Vec<Value>,
}

/// A loop or switch whose merge the survey has not reached yet.
struct Open {
    header: Block,
    merge: Block,
    is_loop: bool,
    holds_return: bool,
}

impl NestedReturns {
    /// Surveys `function`, of which `reachable` lists the reachable blocks. There is nothing to find
    /// if it is not structured, if it returns only outside its constructs, or if there is no
    /// flag with which a return could be passed on from a loop.
    pub(super) fn find(
        function: AnyFunction<'_>,
        reachable: &[Block],
        has_flag: bool,
    ) -> Option<Self> {
        let last = last_outside_constructs(&function)?;
        let mut is_reachable = EntitySet::new();
        is_reachable.extend(reachable.iter().copied());
        let ending = |block| function.terminator(block).map(|it| function.stored_kind(it));
        let returns = |block| {
            is_reachable.contains(block) && matches!(ending(block), Some(StoredKind::Return))
        };
        if !reachable.iter().any(|&it| it != last && returns(it)) {
            return None;
        }
        let constructs = Constructs::if_structured(function)?;

        let mut survey = Self {
            order: Vec::with_capacity(reachable.len()),
            positions: SecondaryMap::new(),
            form: Form::Switch,
            loops: Vec::new(),
            innermost: SecondaryMap::new(),
        };
        let (mut open, mut has_met_return) = (Vec::<Open>::new(), false);
        for &block in constructs.order() {
            survey.positions[block] = survey.order.len();
            if let Some(ended) = open.pop_if(|it| it.merge == block)
                && ended.holds_return
            {
                survey.note_end(&ended);
                match open.last_mut() {
                    Some(outer) => outer.holds_return = true,
                    None if ended.is_loop
                        && !has_met_return
                        && constructs.around(block).all(|it| it.header == block) =>
                    {
                        survey.form = Form::SwitchBehindLoop;
                    }
                    None => survey.form = Form::Loop,
                }
                has_met_return |= open.is_empty();
            }
            if let Some(merge) = function.merge(block) {
                let is_loop = merge.continue_target.is_some();
                if is_loop || matches!(ending(block), Some(StoredKind::Switch)) {
                    open.push(Open {
                        header: block,
                        merge: merge.block,
                        is_loop,
                        holds_return: false,
                    });
                }
            }
            match open.last_mut() {
                Some(innermost) => innermost.holds_return |= returns(block),
                None => has_met_return |= returns(block),
            }
            survey.order.extend(is_reachable.contains(block).then_some(block));
        }
        if !survey.loops.is_empty() && !has_flag {
            return None;
        }
        survey.nest_loops();
        survey.find_outputs(&function);
        Some(survey)
    }

    /// Whether the switch behind the loop with this index is the construct that returns break from.
    pub(super) fn wrapper_begins_behind(&self, index: usize) -> bool {
        self.form == Form::SwitchBehindLoop && self.loops[index].parent.is_none()
    }

    /// Notes that a loop or switch which holds a return ends here.
    fn note_end(&mut self, ended: &Open) {
        if ended.is_loop {
            self.loops.push(ReturningLoop {
                header: ended.header,
                merge: ended.merge,
                span: self.positions[ended.header]..self.order.len(),
                parent: None,
                outputs: Vec::new(),
            });
        }
    }

    /// Walks backwards, so that it meets each loop at its end, and an outer one first.
    fn nest_loops(&mut self) {
        let (mut unmet, mut current) = (self.loops.len(), None::<usize>);
        for (position, &block) in self.order.iter().enumerate().rev() {
            while unmet > 0 && self.loops[unmet - 1].span.contains(&position) {
                unmet -= 1;
                self.loops[unmet].parent = current.replace(unmet);
            }
            self.innermost[block] = current;
            if let Some(left) = current.map(|it| &self.loops[it]).filter(|it| it.header == block) {
                current = left.parent;
            }
        }
    }

    fn find_outputs(&mut self, function: &Skeleton) {
        if self.loops.is_empty() {
            return;
        }
        // This holds, for each value, the outermost loop that has it as an output so far.
        let mut outermost = SecondaryMap::<Value, Option<usize>>::new();
        for (position, &block) in self.order.iter().enumerate() {
            for (_, value) in function.uses_in(block) {
                let mut next = match outermost[value] {
                    Some(index) => self.loops[index].parent,
                    None => function.home(value).and_then(|home| self.innermost[home]),
                };
                while let Some(index) = next.filter(|&it| self.loops[it].span.end <= position) {
                    self.loops[index].outputs.push(value);
                    outermost[value] = Some(index);
                    next = self.loops[index].parent;
                }
            }
        }
    }
}

/// The block in which a structured function ends if it never leaves a construct early. This is far
/// cheaper than finding the constructs. A function with a cycle here is not structured.
fn last_outside_constructs(function: &Skeleton) -> Option<Block> {
    let mut block = function.entry();
    for _ in 0..function.block_bound() {
        match function.merge(block).map(|it| it.block).or(function.successors(block).next()) {
            Some(next) => block = next,
            None => return Some(block),
        }
    }
    None
}
