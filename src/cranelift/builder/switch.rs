//! A switch on sparse keys: a binary search among runs of keys, with a jump table for each dense run.

use alloc::{vec, vec::Vec};

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, JumpTableData, Value};

use super::FunctionBuilder;
use crate::ErrorKind;

type Case = (i64, Block);

/// Fewer cases are faster to compare than to look up.
const FEWEST_IN_TABLE: usize = 4;
const MOST_ENTRIES_PER_CASE: u64 = 3;

impl FunctionBuilder<'_> {
    /// Ends the block with a jump to the case whose key equals `selector`, or else to `default`.
    ///
    /// The selector is a signed integer of up to 64 bits, and each key must be in its range. The
    /// targets take no arguments. Several instructions may branch to each of them.
    #[track_caller]
    pub fn switch(
        &mut self,
        selector: Value,
        default: Block,
        cases: impl IntoIterator<Item = (i64, Block)>,
    ) {
        let mut cases: Vec<Case> = cases.into_iter().collect();
        cases.sort_unstable();
        if !self.check_value(selector) || !self.check_keys(selector, &cases) {
            return;
        }
        let selector = match self.func.dfg.value_type(selector) {
            I64 => selector,
            _ => self.ins().sextend(I64, selector),
        };
        let runs = runs(&cases);
        let mut pending = vec![(self.current, &runs[..])];
        while let Some((block, runs)) = pending.pop() {
            self.switch_to_block(block);
            match *runs {
                [] => drop(self.ins().jump(default, &[])),
                [&[(key, target)]] => self.compare(IntCC::Equal, selector, key, target, default),
                [run] => self.look_up(selector, run, default),
                _ => {
                    let (low, high) = runs.split_at(runs.len() / 2);
                    let (below, above) = (self.create_block(), self.create_block());
                    self.compare(IntCC::SignedLessThan, selector, high[0][0].0, below, above);
                    self.seal_block(below);
                    self.seal_block(above);
                    pending.extend([(above, high), (below, low)]);
                }
            }
        }
    }

    #[track_caller]
    fn check_keys(&mut self, selector: Value, sorted: &[Case]) -> bool {
        let ty = self.func.dfg.value_type(selector);
        let is_in_range = |key: i64| matches!(key >> (ty.bits() - 1), 0 | -1);
        if !ty.is_int() || ty.bits() > 64 {
            let message = format_args!("a switch cannot select on a value of type {ty}");
            self.fail(ErrorKind::TypeMismatch, message);
        } else if let Some((key, _)) = sorted.iter().find(|case| !is_in_range(case.0)) {
            let message = format_args!("a signed {ty} is never {key}; widen the selector first");
            self.fail(ErrorKind::TypeMismatch, message);
        } else if let Some(pair) = sorted.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            let message = format_args!("the switch has two cases for {}", pair[0].0);
            self.fail(ErrorKind::DuplicateDefinition, message);
        }
        self.error.is_none()
    }

    #[track_caller]
    fn compare(&mut self, test: IntCC, value: Value, key: i64, yes: Block, no: Block) {
        let key = self.ins().iconst(I64, key);
        let holds = self.ins().icmp(test, value, key);
        self.ins().brif(holds, yes, &[], no, &[]);
    }

    #[track_caller]
    fn look_up(&mut self, selector: Value, run: &[Case], default: Block) {
        let mut targets = Vec::new();
        for &(key, target) in run {
            targets.resize(key.abs_diff(run[0].0) as usize, default);
            targets.push(target);
        }
        // `br_table` takes 32 bits, so an offset past the table is first brought down to its end.
        let first = self.ins().iconst(I64, run[0].0);
        let offset = self.ins().isub(selector, first);
        let end = self.ins().iconst(I64, targets.len() as i64);
        let offset = self.ins().umin(offset, end);
        let index = self.ins().ireduce(I32, offset);

        let dfg = &mut self.func.dfg;
        let calls: Vec<_> = targets.iter().map(|&it| dfg.block_call(it, &[])).collect();
        let table = JumpTableData::new(dfg.block_call(default, &[]), &calls);
        let table = self.func.create_jump_table(table);
        self.ins().br_table(index, table);
    }
}

/// Splits sorted cases into dense runs and single cases.
fn runs(mut cases: &[Case]) -> Vec<&[Case]> {
    let mut runs = Vec::new();
    while let Some(&(first, _)) = cases.first() {
        let is_dense =
            |&(case, count): &(&Case, u64)| case.0.abs_diff(first) < count * MOST_ENTRIES_PER_CASE;
        let dense = cases.iter().zip(1..).take_while(is_dense).count();
        let (run, rest) = cases.split_at(if dense < FEWEST_IN_TABLE { 1 } else { dense });
        runs.push(run);
        cases = rest;
    }
    runs
}
