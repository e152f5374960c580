//! Where each value is used.

use alloc::vec::Vec;

use cranelift_entity::EntityRef;

use super::Subject;
use crate::graph::Groups;
use crate::ir::{Dialect, Function, Skeleton, Use, Value};

impl<D: Dialect> Function<D> {
    /// The uses of every value, those in unreachable blocks included.
    ///
    /// ```
    #[doc = super::example!()]
    /// let ret = function.terminator(exit).unwrap();
    /// assert_eq!(function.uses().of(n), [sealant::Use::Operand(ret, 0)]);
    /// ```
    pub fn uses(&self) -> Uses<'_> {
        Uses::new(self)
    }
}

/// The result of [`Function::uses`].
pub struct Uses<'f> {
    places: Groups<Use>,
    subject: Subject<'f>,
}

impl<'f> Uses<'f> {
    fn new(function: &'f Skeleton) -> Self {
        let uses = function.blocks().flat_map(|block| function.uses_in(block));
        let keyed: Vec<_> = uses.map(|(place, value)| (value.index, place)).collect();
        Self { places: Groups::new(function.value_bound(), &keyed), subject: Subject::of(function) }
    }

    /// The uses of `value`, in the order in which the function prints them.
    #[track_caller]
    pub fn of(&self, value: Value) -> &[Use] {
        &self.places[self.subject.value(value).index()]
    }
}
