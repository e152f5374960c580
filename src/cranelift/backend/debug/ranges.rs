//! From compiled code back to the source variables: which is where, at each address.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::ops::Range;

use cranelift_codegen::{CompiledCode, LabelValueLoc, Reg, ValueLocRange};
use cranelift_entity::EntityRef;

use super::points::{Encoding, Part};
use crate::{Dialect, Function, Inst, SourceVar, Value};

/// Where one [part](crate::cranelift::Backend::parts) of a variable is, in one stretch of code.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct VariableRange<Type> {
    /// The variable.
    pub var: SourceVar,
    /// The type of the value that it holds, which may be narrower than the declared one.
    pub ty: Type,
    /// The position among the parts of `ty`.
    pub part: usize,
    /// Offsets into the function's code. For a frame that waits at a call, look up the return
    /// address less one.
    pub code: Range<u32>,
    /// What holds the part there.
    pub place: Place,
}

/// What holds a part of a variable.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Place {
    /// A register, which Cranelift's `TargetIsa::map_regalloc_reg_to_dwarf` can number.
    Register(Reg),
    /// The register allocator's slot at this offset from DWARF's canonical frame address.
    Spilled(i64),
    /// A collected reference's slot during a call, at this offset from the stack pointer. The
    /// call's stack map has the same offset.
    Root(u32),
}

/// Where the [tracked](crate::Builder::track) variables of `function` are in `code`, which was
/// compiled from its [translation](crate::cranelift::translate).
///
/// Each range is true. A variable has none where [`locations`](Function::locations) gives it no
/// value, where that value is dead, and where Cranelift has optimised the value away. The ranges
/// are sorted by variable, part and start. The [manual](crate::manual::cranelift#variables) has an
/// example.
pub fn variable_ranges<D: Dialect>(
    function: &Function<D>,
    code: &CompiledCode,
) -> Vec<VariableRange<D::Type>> {
    let encoding = Encoding::new(function);
    let labels = code.value_labels_ranges.iter();
    let places = labels.filter_map(|(label, it)| Some((encoding.part(label.as_u32())?, &it[..])));
    let mut sweep = Sweep {
        function,
        places: places.collect(),
        values: BTreeMap::new(),
        holders: BTreeMap::new(),
        found: Vec::new(),
    };
    // Traps and constants follow the last block, and belong to no instruction.
    let end = code.buffer.get_srclocs_sorted().last().map_or(0, |it| it.end);
    let points = code.buffer.debug_tags();
    let mut points = points.filter_map(|it| Some((it.offset, encoding.point(it.tags)?))).peekable();
    let (locations, mut previous) = (function.locations(), None);
    while let Some((offset, point)) = points.next() {
        let inst = point.inst.map(|index| function.handle::<Inst>(index));
        match inst {
            Some(inst) => locations.changes(previous, inst).for_each(|it| sweep.assign(it, offset)),
            None => sweep.clear(offset),
        }
        previous = inst;
        let next = points.peek().map_or(end, |it| it.0);
        for (part, slot) in point.slots {
            let frame = code.buffer.frame_layout().expect("a function has a frame");
            sweep.add_root(part, offset..next, frame.stackslots[slot].offset);
        }
    }
    sweep.clear(end);
    sweep.found.sort_by_key(|it| (it.var, it.part, it.code.start));
    sweep.found
}

/// A walk over the code, in the order of its addresses.
struct Sweep<'a, D: Dialect> {
    function: &'a Function<D>,
    /// Where Cranelift says that each part of each value is, by address.
    places: BTreeMap<Part, &'a [ValueLocRange]>,
    /// What each variable holds.
    values: BTreeMap<SourceVar, Value>,
    /// The same by the value's index, with the address from which it does.
    holders: BTreeMap<(usize, SourceVar), u32>,
    found: Vec<VariableRange<D::Type>>,
}

impl<D: Dialect> Sweep<'_, D> {
    fn assign(&mut self, (var, value): (SourceVar, Option<Value>), offset: u32) {
        if let Some(old) = self.values.remove(&var)
            && let Some(since) = self.holders.remove(&(old.index(), var))
        {
            self.add_places(var, old, since..offset);
        }
        if let Some(value) = value {
            self.values.insert(var, value);
            self.holders.insert((value.index(), var), offset);
        }
    }

    fn clear(&mut self, offset: u32) {
        while let Some((&var, _)) = self.values.first_key_value() {
            self.assign((var, None), offset);
        }
    }

    /// Adds the places of `value` within `held`, where it is in `var`.
    fn add_places(&mut self, var: SourceVar, value: Value, held: Range<u32>) {
        let ty = self.function.ty(value);
        for (&(_, part), ranges) in self.places.range((value.index(), 0)..(value.index() + 1, 0)) {
            let later = &ranges[ranges.partition_point(|it| it.end <= held.start)..];
            for range in later.iter().take_while(|it| it.start < held.end) {
                let code = range.start.max(held.start)..range.end.min(held.end);
                let place = match range.loc {
                    LabelValueLoc::Reg(register) => Place::Register(register),
                    LabelValueLoc::CFAOffset(offset) => Place::Spilled(offset),
                };
                if !code.is_empty() {
                    self.found.push(VariableRange { var, ty, part, code, place });
                }
            }
        }
    }

    fn add_root(&mut self, (value, part): Part, code: Range<u32>, offset: u32) {
        let first = SourceVar::new(0);
        for (&(_, var), _) in self.holders.range((value, first)..(value + 1, first)) {
            let (ty, place) = (self.function.ty(self.values[&var]), Place::Root(offset));
            self.found.push(VariableRange { var, ty, part, code: code.clone(), place });
        }
    }
}
