//! Making values, and changing what they stand for.

use cranelift_entity::EntityRef;

use crate::ir::skeleton::{Class, Source, ValueData};
use crate::ir::{Block, Link, Skeleton, Symbol, Ty, Value};

impl Skeleton {
    /// Makes a value that is defined nowhere yet.
    pub(crate) fn make_value(&mut self, ty: Ty, name: Symbol) -> Value {
        self.push_value(ValueData {
            class: Class::new(ty, Source::Nowhere),
            detail: 0,
            block: Link::NONE,
            name,
            seen_in: Link::NONE,
        })
    }

    /// Makes a phi that counts as defined in `block`, but is not among its parameters yet.
    #[inline]
    pub(crate) fn make_pending_phi(&mut self, block: Block, ty: Ty, name: Symbol) -> Value {
        let block = block.into();
        self.push_value(ValueData {
            class: Class::new(ty, Source::Pending),
            detail: 0,
            block,
            name,
            seen_in: Link::NONE,
        })
    }

    /// The undefined value of this type.
    pub(crate) fn undefined(&mut self, ty: Ty) -> Value {
        if let Some(value) = self.undefined.get(ty.index()).and_then(|&it| self.follow(it)) {
            return value;
        }
        let value = self.make_undefined(ty);
        self.undefined.resize(self.undefined.len().max(ty.index() + 1), Link::NONE);
        self.undefined[ty.index()] = value.into();
        value
    }

    /// Whether any type has been given its [undefined](Self::undefined) value.
    pub(crate) fn has_undefined(&self) -> bool {
        !self.undefined.is_empty()
    }

    /// Whether a type other than `ty` has been given its [undefined](Self::undefined) value.
    pub(crate) fn has_undefined_besides(&self, ty: Ty) -> bool {
        self.undefined.iter().enumerate().any(|(index, it)| index != ty.index() && it.is_some())
    }

    /// Makes an undefined value of its own, as parsed text may ask for.
    pub(crate) fn make_undefined(&mut self, ty: Ty) -> Value {
        let (block, name) = (self.entry().into(), Symbol::NONE);
        self.push_value(ValueData {
            class: Class::new(ty, Source::Undefined),
            detail: 0,
            block,
            name,
            seen_in: Link::NONE,
        })
    }

    #[inline]
    fn push_value(&mut self, data: ValueData) -> Value {
        let value = self.values.push(data);
        self.handle(value.index())
    }

    /// Makes [`resolve`](Self::resolve) lead from `phi` to `replacement`.
    #[inline]
    pub(crate) fn alias(&mut self, phi: Value, replacement: Value) {
        // Assignability need not be transitive, so a replacement of another type may not fit the
        // phi's uses. The function then no longer counts as verified.
        self.is_verified &= self.type_of(phi) == self.type_of(replacement);
        let data = &mut self.values[phi];
        data.set_source(Source::Alias);
        data.detail = replacement.index;
    }

    /// Leaves `value` defined nowhere.
    pub(crate) fn detach_value(&mut self, value: Value) {
        let data = &mut self.values[value];
        data.set_source(Source::Nowhere);
        data.block = Link::NONE;
    }

    #[inline(always)]
    pub(crate) fn set_seen_in(&mut self, value: Value, block: Block) {
        self.values[value].seen_in = block.into();
    }

    /// For a variable's phi, the last block in which a read gave it.
    pub(crate) fn seen_in(&self, value: Value) -> Option<Block> {
        self.follow(self.values[value].seen_in)
    }

    pub(crate) fn set_type(&mut self, value: Value, ty: Ty) {
        let data = &mut self.values[value];
        data.class = Class::new(ty, data.source());
    }

    /// Names `value`, unless it has a name already or is shared by all unwritten variables.
    #[inline]
    pub(crate) fn offer_name(&mut self, value: Value, name: Symbol) {
        if name != Symbol::NONE {
            let data = &mut self.values[value];
            let is_free = (data.name == Symbol::NONE) & (!data.is(Source::Undefined));
            data.name = core::hint::select_unpredictable(is_free, name, data.name);
        }
    }
}
