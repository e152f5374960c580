//! Making values, and changing what they stand for.

use cranelift_entity::EntityRef;

use crate::ir::function::{Source, ValueData};
use crate::ir::{Block, Dialect, Function, Link, Symbol, Value};

impl<D: Dialect> Function<D> {
    /// Makes a value that is defined nowhere yet.
    pub(crate) fn make_value(&mut self, ty: D::Type, name: Symbol) -> Value {
        self.push_value(ValueData {
            ty,
            source: Source::Nowhere,
            detail: 0,
            block: Link::NONE,
            name,
            seen_in: Link::NONE,
        })
    }

    /// Makes a phi that counts as defined in `block`, but is not among its parameters yet.
    #[inline]
    pub(crate) fn make_pending_phi(&mut self, block: Block, ty: D::Type, name: Symbol) -> Value {
        let block = block.into();
        self.push_value(ValueData {
            ty,
            source: Source::Pending,
            detail: 0,
            block,
            name,
            seen_in: Link::NONE,
        })
    }

    /// The undefined value of this type.
    pub(crate) fn undefined(&mut self, ty: D::Type) -> Value {
        if let Some(&value) = self.undefined.get(&ty) {
            return value;
        }
        let value = self.make_undefined(ty);
        self.undefined.insert(ty, value);
        value
    }

    /// Makes an undefined value of its own, as parsed text may ask for.
    pub(crate) fn make_undefined(&mut self, ty: D::Type) -> Value {
        let (block, name) = (self.entry().into(), Symbol::NONE);
        self.push_value(ValueData {
            ty,
            source: Source::Undefined,
            detail: 0,
            block,
            name,
            seen_in: Link::NONE,
        })
    }

    #[inline]
    fn push_value(&mut self, data: ValueData<D::Type>) -> Value {
        let value = self.values.push(data);
        self.handle(value.index())
    }

    /// Makes [`resolve`](Self::resolve) lead from `phi` to `replacement`, which must never fold.
    #[inline]
    pub(crate) fn alias(&mut self, phi: Value, replacement: Value) {
        let data = &mut self.values[phi];
        (data.source, data.detail) = (Source::Alias, replacement.index);
    }

    /// Leaves `value` defined nowhere.
    pub(crate) fn detach_value(&mut self, value: Value) {
        let data = &mut self.values[value];
        (data.source, data.block) = (Source::Nowhere, Link::NONE);
    }

    #[inline(always)]
    pub(crate) fn set_seen_in(&mut self, value: Value, block: Block) {
        self.values[value].seen_in = block.into();
    }

    pub(crate) fn set_type(&mut self, value: Value, ty: D::Type) {
        self.values[value].ty = ty;
    }

    /// Names `value`, unless it has a name already or is shared by all unwritten variables.
    #[inline]
    pub(crate) fn offer_name(&mut self, value: Value, name: Symbol) {
        if name != Symbol::NONE {
            let data = &mut self.values[value];
            let is_free = (data.name == Symbol::NONE) & (data.source != Source::Undefined);
            data.name = core::hint::select_unpredictable(is_free, name, data.name);
        }
    }
}
