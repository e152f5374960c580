//! The parts of each value: recording them, fetching them, and converting them to another type.

use alloc::{format, string::String, vec, vec::Vec};
use core::{mem, slice};

use cranelift_codegen::ir;
use cranelift_entity::EntityRef;

use super::{Backend, Site, Step, Translator};
use crate::{Definition, Dialect, Value, Values};

/// The Cranelift values that hold each of the function's values.
pub(super) struct Parts {
    entries: Vec<Entry>,
    lists: Vec<ir::Value>,
}

#[derive(Clone, Copy)]
enum Entry {
    Undefined,
    One(ir::Value),
    /// The parts begin and end at these positions in `lists`.
    Other(u32, u32),
}

impl Parts {
    pub(super) fn new(value_bound: usize) -> Self {
        Self { entries: vec![Entry::Undefined; value_bound], lists: Vec::new() }
    }

    #[inline]
    pub(super) fn get(&self, value: Value) -> Option<&[ir::Value]> {
        match &self.entries[value.index()] {
            Entry::Undefined => None,
            Entry::One(part) => Some(slice::from_ref(part)),
            &Entry::Other(first, end) => Some(&self.lists[first as usize..end as usize]),
        }
    }

    pub(super) fn get_mut(&mut self, value: Value) -> Option<&mut [ir::Value]> {
        match &mut self.entries[value.index()] {
            Entry::Undefined => None,
            Entry::One(part) => Some(slice::from_mut(part)),
            &mut Entry::Other(first, end) => Some(&mut self.lists[first as usize..end as usize]),
        }
    }

    /// Whether `part` holds any value. This looks at them all.
    pub(super) fn contains(&self, part: ir::Value) -> bool {
        let is_it = |entry: &Entry| matches!(*entry, Entry::One(it) if it == part);
        self.lists.contains(&part) || self.entries.iter().any(is_it)
    }

    #[inline]
    fn only(&self, value: Value) -> Option<ir::Value> {
        match self.entries[value.index()] {
            Entry::One(part) => Some(part),
            _ => None,
        }
    }

    #[inline]
    fn set(&mut self, value: Value, mut parts: impl ExactSizeIterator<Item = ir::Value>) {
        self.entries[value.index()] = match parts.len() {
            1 => Entry::One(parts.next().expect("it has one")),
            _ => {
                let first = self.lists.len() as u32;
                self.lists.extend(parts);
                Entry::Other(first, self.lists.len() as u32)
            }
        };
    }
}

/// Recording.
impl<'a, D: Dialect, B: Backend<D>> Translator<'a, D, B> {
    /// Gives `param` its parts, each of them a block parameter that holds nothing else.
    pub(super) fn define_param(
        &mut self,
        param: Value,
        mut make: impl FnMut(&mut Site<'a, D>, ir::Type) -> ir::Value,
    ) {
        let ty = self.function.ty(param);
        let parts = self.backend.parts(ty).iter().enumerate().map(|(position, &part_type)| {
            let part = make(&mut self.site, part_type);
            if self.backend.is_collected(ty, position) {
                self.site.mark_reference(part);
            }
            part
        });
        self.parts.set(param, parts);
    }

    /// Shares out `results` among `values`. An error begins with the words `origin`.
    #[inline(always)]
    pub(super) fn define(&mut self, values: Values, origin: &str) -> Step {
        match (values.len(), &self.results[..]) {
            (0, []) => Ok(()),
            (1, &[part]) if self.is_plain(values.clone().first(), part) => {
                self.parts.set(values.first(), [part].into_iter());
                Ok(())
            }
            _ => self.define_any(values, origin),
        }
    }

    /// Whether `part` alone is right for `value`, in a function that has no references so far.
    #[inline(always)]
    fn is_plain(&self, value: Value, part: ir::Value) -> bool {
        let (ty, dfg) = (self.function.terms.ty(self.function.type_of(value)), &self.site.func.dfg);
        dfg.value_is_valid(part)
            && *self.backend.parts(ty) == [dfg.value_type(part)]
            && !self.backend.is_collected(ty, 0)
            && self.site.marked_values().is_empty()
    }

    #[inline(never)]
    fn define_any(&mut self, values: Values, origin: &str) -> Step {
        let (function, mut results) = (self.function, mem::take(&mut self.results));
        let types = values.clone().map(|it| function.ty(it));
        self.check_parts(&results, types.clone(), origin)?;
        self.separate_references(&mut results, types)?;
        let mut parts = results.iter().copied();
        for value in values {
            let count = self.backend.parts(function.ty(value)).len();
            self.parts.set(value, parts.by_ref().take(count));
        }
        self.results = results;
        Ok(())
    }

    pub(super) fn check_parts(
        &self,
        parts: &[ir::Value],
        types: impl Iterator<Item = D::Type> + Clone,
        origin: &str,
    ) -> Step {
        let expected = types.flat_map(|ty| self.backend.parts(ty)).copied();
        check_types(&self.site.func.dfg, parts, expected, origin)
    }
}

/// Fetching.
impl<D: Dialect, B: Backend<D>> Translator<'_, D, B> {
    /// Makes `operands` the parts of `values`.
    #[inline(always)]
    pub(super) fn fetch(&mut self, values: &[Value]) -> Step {
        self.operands.clear();
        for &value in values {
            match self.parts.only(value) {
                Some(part) => self.operands.push(part),
                _ => self.fetch_any(value, self.function.ty(value))?,
            }
        }
        Ok(())
    }

    /// Like [`fetch`](Self::fetch), with each value converted to its type among `types`.
    #[inline]
    pub(super) fn fetch_as(
        &mut self,
        values: &[Value],
        types: impl ExactSizeIterator<Item = D::Type>,
    ) -> Step {
        if values.len() != types.len() {
            let (given, expected) = (values.len(), types.len());
            return Err(format!("it passes {given} values in place of {expected}"));
        }
        self.operands.clear();
        for (&value, to) in values.iter().zip(types) {
            match self.parts.only(value) {
                Some(part) if self.function.ty(value) == to => self.operands.push(part),
                _ => self.fetch_any(value, to)?,
            }
        }
        Ok(())
    }

    /// Adds the parts of `value`, as a `to`, to `operands`.
    #[inline(never)]
    fn fetch_any(&mut self, value: Value, to: D::Type) -> Step {
        let from = self.function.ty(value);
        match self.parts.get(value) {
            Some(parts) if from == to => self.operands.extend(parts),
            Some(parts) => {
                let mut converted = Vec::new();
                self.site.begin_hook();
                self.backend.convert(&mut self.site, parts, from, to, &mut converted)?;
                self.require_open_block()?;
                self.check_parts(&converted, [to].into_iter(), "`Backend::convert` gives")?;
                // Converting the next value may allocate, so these are marked at once.
                self.separate_references(&mut converted, [to].into_iter())?;
                self.operands.extend(converted);
            }
            None if self.function.definition(value) == Some(Definition::Undefined) => {
                let zeros = self.backend.parts(to).iter().map(|&ty| self.site.zero(ty));
                self.operands.extend(zeros);
            }
            None => return Err(format!("{value:?} is used where it is not defined")),
        }
        Ok(())
    }
}

#[inline]
pub(super) fn check_types(
    dfg: &ir::DataFlowGraph,
    parts: &[ir::Value],
    expected: impl Iterator<Item = ir::Type> + Clone,
    origin: &str,
) -> Step {
    let given = parts.iter().map(|&part| dfg.value_is_valid(part).then(|| dfg.value_type(part)));
    if given.eq(expected.clone().map(Some)) {
        Ok(())
    } else {
        Err(mismatch(dfg, parts, expected.collect(), origin))
    }
}

#[cold]
fn mismatch(
    dfg: &ir::DataFlowGraph,
    parts: &[ir::Value],
    expected: Vec<ir::Type>,
    origin: &str,
) -> String {
    if let Some(foreign) = parts.iter().find(|&&part| !dfg.value_is_valid(part)) {
        return format!("{origin} {foreign}, of another function");
    }
    let given = parts.iter().map(|&part| dfg.value_type(part)).collect();
    let [given, expected] = [given, expected].map(|types: Vec<ir::Type>| {
        let names: Vec<_> = types.iter().map(|ty| format!("{ty}")).collect();
        names.join(", ")
    });
    format!("{origin} ({given}), where ({expected}) is needed")
}

pub(super) fn as_args(parts: &[ir::Value]) -> Vec<ir::BlockArg> {
    parts.iter().copied().map(ir::BlockArg::Value).collect()
}
