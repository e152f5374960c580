//! The engine's own ids. A host's ids are converted to these at the door.

/// Every id is below this, which leaves the top bits of a word for the tables' own use.
pub(crate) const MAX_IDS: usize = (1 << 30) - 2;

macro_rules! id {
    ($(#[$doc:meta])* $visibility:vis $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
        $visibility struct $name($visibility u32);

        impl cranelift_entity::EntityRef for $name {
            #[inline(always)]
            fn new(index: usize) -> Self {
                Self(index as u32)
            }
            #[inline(always)]
            fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

id!(pub(crate) Block);
id!(pub(crate) Variable);
id!(pub(crate) Value);
id!(pub(super) Edge);
id!(
    /// A phi, by the order in which the engine made it.
    pub(super) PhiId
);

// Lists end in an id past the end of its table, so the bounds check is the test for the end.
impl Edge {
    pub(super) const END: Self = Self(u32::MAX);
}

impl PhiId {
    pub(super) const END: Self = Self(u32::MAX);
}
