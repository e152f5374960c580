//! A switch on sparse keys: a binary search among runs of keys, with a jump table for each dense run.

use alloc::{vec, vec::Vec};
use core::panic::Location;
use std::collections::HashMap;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64, I128};
use cranelift_codegen::ir::{Block, InstBuilder, JumpTableData, Type, Value};

use super::FunctionBuilder;
use super::errors::Caller;
use crate::ErrorKind;

/// A key is the selector's bits, as an unsigned number.
type Case = (u128, Block);

/// Fewer cases are faster to compare than to look up.
const FEWEST_IN_TABLE: usize = 4;
const MOST_ENTRIES_PER_CASE: u128 = 3;

/// A branch on an unsigned integer of any width, whose keys may be sparse.
///
/// ```
/// use sealant::cranelift::codegen::ir::{Block, Value};
/// use sealant::cranelift::{FunctionBuilder, Switch};
///
/// fn classify(b: &mut FunctionBuilder, byte: Value, [space, digit, other]: [Block; 3]) {
///     let mut switch = Switch::new();
///     switch.set_entry(b' '.into(), space);
///     (b'0'..=b'9').for_each(|key| switch.set_entry(key.into(), digit));
///     switch.emit(b, byte, other);
/// }
/// ```
#[derive(Debug, Default)]
pub struct Switch {
    cases: HashMap<u128, Block>,
    /// The first key that was set twice, which is an error once there is a builder to keep it.
    repeated: Option<(u128, Caller)>,
}

impl Switch {
    /// A switch without cases.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the case that leads the key `index` to `block`. Each key may have only one.
    #[track_caller]
    pub fn set_entry(&mut self, index: u128, block: Block) {
        if self.cases.insert(index, block).is_some() {
            self.repeated.get_or_insert((index, Location::caller()));
        }
    }

    /// The cases so far.
    pub fn entries(&self) -> &HashMap<u128, Block> {
        &self.cases
    }

    /// Ends the current block with a jump to the case whose key is `val`, or else to `otherwise`.
    ///
    /// Each key must fit the type of `val`. The targets take no arguments, and several instructions
    /// may branch to each of them.
    #[track_caller]
    pub fn emit(self, bx: &mut FunctionBuilder, val: Value, otherwise: Block) {
        if let Some((key, at)) = self.repeated {
            return bx.refuse_repeated_key(at, key);
        }
        let Some(ty) = bx.selector_type(val, I128) else { return };
        let mut cases: Vec<Case> = self.cases.into_iter().collect();
        cases.sort_unstable();
        match cases.last() {
            Some((key, _)) if *key > largest_key(ty) => {
                let message = format_args!("an unsigned {ty} is never {key}");
                bx.fail(ErrorKind::TypeMismatch, message);
            }
            _ => bx.search(val, otherwise, &cases),
        }
    }
}

impl FunctionBuilder<'_> {
    /// Does what a [`Switch`] does, for a signed `selector` of up to 64 bits.
    #[track_caller]
    pub fn switch(
        &mut self,
        selector: Value,
        default: Block,
        cases: impl IntoIterator<Item = (i64, Block)>,
    ) {
        let Some(ty) = self.selector_type(selector, I64) else { return };
        let mut cases: Vec<_> = cases.into_iter().collect();
        // This is the order of their bits, in a type of any width.
        cases.sort_unstable_by_key(|case| case.0 as u64);
        let is_in_range = |key: i64| matches!(key >> (ty.bits() - 1), 0 | -1);
        if let Some((key, _)) = cases.iter().find(|case| !is_in_range(case.0)) {
            let message = format_args!("a signed {ty} is never {key}; widen the selector first");
            self.fail(ErrorKind::TypeMismatch, message);
        } else if let Some(pair) = cases.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            self.refuse_repeated_key(Location::caller(), pair[0].0);
        } else {
            let bits = |(key, target)| (key as u128 & largest_key(ty), target);
            self.search(selector, default, &Vec::from_iter(cases.into_iter().map(bits)));
        }
    }

    #[track_caller]
    fn selector_type(&mut self, selector: Value, widest: Type) -> Option<Type> {
        let ty = self.check_value(selector).then(|| self.func.dfg.value_type(selector))?;
        if ty.is_int() && ty.bits() <= widest.bits() {
            return Some(ty);
        }
        let message = format_args!("a switch cannot select on a value of type {ty}");
        self.fail(ErrorKind::TypeMismatch, message);
        None
    }

    fn refuse_repeated_key(&mut self, at: Caller, key: impl core::fmt::Display) {
        let message = format_args!("the switch has two cases for {key}");
        self.fail_at(at, ErrorKind::DuplicateDefinition, message);
    }

    #[track_caller]
    fn search(&mut self, selector: Value, default: Block, sorted: &[Case]) {
        let runs = runs(sorted);
        let mut pending = vec![(self.require_block(Location::caller()), &runs[..])];
        while let Some((block, runs)) = pending.pop() {
            self.switch_to_block(block);
            match *runs {
                [] => _ = self.ins().jump(default, &[]),
                [&[(key, target)]] => {
                    let is_equal = self.compare(IntCC::Equal, selector, key);
                    self.ins().brif(is_equal, target, &[], default, &[]);
                }
                [run] => self.look_up(selector, run, default),
                _ => {
                    let (low, high) = runs.split_at(runs.len() / 2);
                    let (below, above) = (self.create_block(), self.create_block());
                    let is_below = self.compare(IntCC::UnsignedLessThan, selector, high[0][0].0);
                    self.ins().brif(is_below, below, &[], above, &[]);
                    self.seal_block(below);
                    self.seal_block(above);
                    pending.extend([(above, high), (below, low)]);
                }
            }
        }
    }

    #[track_caller]
    fn look_up(&mut self, selector: Value, run: &[Case], default: Block) {
        let (first, mut targets) = (run[0].0, Vec::new());
        for &(key, target) in run {
            targets.resize((key - first) as usize, default);
            targets.push(target);
        }
        // A selector below the first key wraps round to an offset past the table.
        let (ty, mut offset) = (self.func.dfg.value_type(selector), selector);
        if first != 0 {
            let first = self.constant(ty, first);
            offset = self.ins().isub(selector, first);
        }
        let index = match ty.bits() {
            ..32 => self.ins().uextend(I32, offset),
            32 => offset,
            // `br_table` takes 32 bits, so an offset past the table is brought down to its end.
            _ => {
                let is_within =
                    self.compare(IntCC::UnsignedLessThan, offset, targets.len() as u128);
                let low = self.ins().ireduce(I32, offset);
                let end = self.constant(I32, targets.len() as u128);
                self.ins().select(is_within, low, end)
            }
        };
        let dfg = &mut self.func.dfg;
        let calls: Vec<_> = targets.iter().map(|&it| dfg.block_call(it, &[])).collect();
        let table = JumpTableData::new(dfg.block_call(default, &[]), &calls);
        let table = self.create_jump_table(table);
        self.ins().br_table(index, table);
    }

    #[track_caller]
    fn compare(&mut self, test: IntCC, value: Value, key: u128) -> Value {
        let key = self.constant(self.func.dfg.value_type(value), key);
        self.ins().icmp(test, value, key)
    }

    #[track_caller]
    fn constant(&mut self, ty: Type, bits: u128) -> Value {
        if ty != I128 {
            return self.ins().iconst(ty, bits as i64);
        }
        let low = self.ins().iconst(I64, bits as i64);
        let high = self.ins().iconst(I64, (bits >> 64) as i64);
        self.ins().iconcat(low, high)
    }
}

fn largest_key(ty: Type) -> u128 {
    u128::MAX >> (128 - ty.bits())
}

/// Splits sorted cases into dense runs and single cases.
fn runs(mut cases: &[Case]) -> Vec<&[Case]> {
    let mut runs = Vec::new();
    while let Some(&(first, _)) = cases.first() {
        let is_dense =
            |&(case, count): &(&Case, u128)| case.0 - first < count * MOST_ENTRIES_PER_CASE;
        let dense = cases.iter().zip(1..).take_while(is_dense).count();
        let (run, rest) = cases.split_at(if dense < FEWEST_IN_TABLE { 1 } else { dense });
        runs.push(run);
        cases = rest;
    }
    runs
}
