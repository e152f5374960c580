//! Types that are ordered by inclusion.

use crate::ir::Dialect;

/// A dialect whose types form a lattice. It unlocks untyped variables and assertions.
///
/// Two laws tie it to [`Dialect`]:
///
/// - [`assignable`](Dialect::assignable) holds from each type to its supertypes.
/// - If [`check`](Dialect::check) accepts some operand types, it accepts their subtypes too, and
///   gives results that are no wider.
///
/// ```
/// use sealant::types::Lattice;
///
/// /// Each bit of a type is one kind of value.
/// #[derive(Clone)]
/// struct Sets;
/// # impl sealant::Dialect for Sets {
/// #     type Op = u8;
/// #     type Type = u8;
/// #     fn check(&self, op: &u8, _: &[u8], results: &mut Vec<u8>) -> Result<(), String> {
/// #         Ok(results.push(*op))
/// #     }
/// #     fn assignable(&self, from: u8, to: u8) -> bool { self.is_subtype(from, to) }
/// # }
///
/// impl Lattice for Sets {
///     fn top(&self) -> u8 { u8::MAX }
///     fn join(&self, a: u8, b: u8) -> u8 { a | b }
///     fn meet(&self, a: u8, b: u8) -> Option<u8> { Some(a & b).filter(|&both| both != 0) }
///     fn result_count(&self, _op: &u8) -> usize { 1 }
/// }
/// assert!(Sets.is_subtype(0b01, 0b11));
/// ```
pub trait Lattice: Dialect {
    /// The type of all values.
    fn top(&self) -> Self::Type;

    /// The narrowest type that includes both.
    fn join(&self, a: Self::Type, b: Self::Type) -> Self::Type;

    /// The type of the values that have both types, or `None` if there are no such values.
    fn meet(&self, a: Self::Type, b: Self::Type) -> Option<Self::Type>;

    /// How many results `op` has. The builder asks while the operands' types are still unknown.
    fn result_count(&self, op: &Self::Op) -> usize;

    /// Whether every value of type `a` has type `b`.
    fn is_subtype(&self, a: Self::Type, b: Self::Type) -> bool {
        self.join(a, b) == b
    }

    /// A supertype of `ty` for a phi that is still growing after 64 trips around its loop.
    ///
    /// A dialect with integer ranges would give all integers here. A phi that grows on 64 more
    /// trips becomes [`top`](Self::top), so inference ends on a lattice of any height.
    ///
    /// In either case, the phi gets the [meet](Self::meet) of that wide type and the provisional type
    /// that [`Builder::ty`](crate::Builder::ty) gave for the phi. So the earlier answer stays true.
    ///
    /// Relaxing guards infers types again. If this method then gives a type that is too wide for a
    /// constraint on the phi, relaxing fails with an error.
    fn widen(&self, _ty: Self::Type) -> Self::Type {
        self.top()
    }
}
