//! The parts of each value: recording them, fetching them, and converting them to another type.

use alloc::{format, vec::Vec};

use cranelift_codegen::ir;

use super::{Backend, Step, Translator};
use crate::cranelift::builder::zero;
use crate::{Definition, Dialect, Value};

impl<D: Dialect, B: Backend<D>> Translator<'_, D, B> {
    /// Shares out `parts` among `values`. An error begins with the words `origin`.
    pub(super) fn define(
        &mut self,
        values: impl Iterator<Item = Value> + Clone,
        mut parts: &[ir::Value],
        origin: &str,
    ) -> Step {
        let function = self.function;
        self.check_parts(parts, values.clone().map(|it| function.ty(it)), origin)?;
        for value in values {
            let first = self.parts.len();
            let (own, rest) = parts.split_at(self.backend.parts(function.ty(value)).len());
            self.parts.extend(own);
            self.place(value, first);
            parts = rest;
        }
        Ok(())
    }

    /// Gives `value` all the parts from `first` on.
    pub(super) fn place(&mut self, value: Value, first: usize) {
        self.places[value] = Some((first as u32, self.parts.len() as u32));
        let (ty, parts) = (self.function.ty(value), &self.parts[first..]);
        mark_references(self.backend, &mut self.site, parts, ty);
    }

    pub(super) fn check_parts(
        &self,
        parts: &[ir::Value],
        types: impl Iterator<Item = D::Type> + Clone,
        origin: &str,
    ) -> Step {
        let expected = types.flat_map(|ty| self.backend.parts(ty)).copied();
        self.check_types(parts, expected, origin)
    }

    pub(super) fn check_types(
        &self,
        parts: &[ir::Value],
        expected: impl Iterator<Item = ir::Type> + Clone,
        origin: &str,
    ) -> Step {
        let dfg = &self.site.func.dfg;
        if let Some(foreign) = parts.iter().find(|&&part| !dfg.value_is_valid(part)) {
            return Err(format!("{origin} {foreign}, of another function"));
        }
        let given = parts.iter().map(|&part| dfg.value_type(part));
        if given.clone().eq(expected.clone()) {
            return Ok(());
        }
        let list = |types: Vec<ir::Type>| {
            let names: Vec<_> = types.iter().map(|ty| format!("{ty}")).collect();
            names.join(", ")
        };
        let (given, expected) = (list(given.collect()), list(expected.collect()));
        Err(format!("{origin} ({given}), where ({expected}) is needed"))
    }

    /// The parts of `values`, in a list to [give back](Self::give_back).
    pub(super) fn fetch(&mut self, values: &[Value]) -> Step<Vec<ir::Value>> {
        let function = self.function;
        self.fetch_as(values, values.iter().map(|&value| function.ty(value)))
    }

    /// Like [`fetch`](Self::fetch), with each value converted to its type among `types`.
    pub(super) fn fetch_as(
        &mut self,
        values: &[Value],
        types: impl ExactSizeIterator<Item = D::Type>,
    ) -> Step<Vec<ir::Value>> {
        if values.len() != types.len() {
            let (given, expected) = (values.len(), types.len());
            return Err(format!("it passes {given} values in place of {expected}"));
        }
        let mut list = self.list();
        for (&value, to) in values.iter().zip(types) {
            let from = self.function.ty(value);
            match self.places[value] {
                Some((first, end)) if from == to => {
                    list.extend(&self.parts[first as usize..end as usize]);
                }
                Some((first, end)) => {
                    let parts = self.parts[first as usize..end as usize].to_vec();
                    list.extend(self.convert(&parts, from, to)?);
                }
                None if self.function.definition(value) == Some(Definition::Undefined) => {
                    let mut at = self.site.cursor();
                    list.extend(self.backend.parts(to).iter().map(|&ty| zero(&mut at, ty)));
                }
                None => return Err(format!("{value:?} is used where it is not defined")),
            }
        }
        Ok(list)
    }

    fn convert(&mut self, value: &[ir::Value], from: D::Type, to: D::Type) -> Step<Vec<ir::Value>> {
        let mut converted = Vec::new();
        self.backend.convert(&mut self.site, value, from, to, &mut converted)?;
        self.check_parts(&converted, [to].into_iter(), "`Backend::convert` gives")?;
        // Converting the next value may allocate too.
        mark_references(self.backend, &mut self.site, &converted, to);
        Ok(converted)
    }

    pub(super) fn list(&mut self) -> Vec<ir::Value> {
        self.spare.pop().unwrap_or_default()
    }

    pub(super) fn give_back(&mut self, mut list: Vec<ir::Value>) {
        list.clear();
        self.spare.push(list);
    }
}

pub(super) fn mark_references<D: Dialect>(
    backend: &impl Backend<D>,
    site: &mut super::Site<'_, D>,
    parts: &[ir::Value],
    ty: D::Type,
) {
    for (position, &part) in parts.iter().enumerate() {
        if backend.is_collected(ty, position) {
            site.declare_value_needs_stack_map(part);
        }
    }
}

pub(super) fn as_args(parts: &[ir::Value]) -> smallvec::SmallVec<[ir::BlockArg; 8]> {
    parts.iter().copied().map(ir::BlockArg::Value).collect()
}
