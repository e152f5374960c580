//! The least that a dialect can be, with types that catch any reliance on transitivity.

use sealant::Dialect;

/// A value fits its own type and the next, but not the one after. The only op yields nothing, and
/// there are no selectors or cells.
#[derive(Clone, Default)]
pub struct Steps {
    pub exception_type: Option<u8>,
}

impl Dialect for Steps {
    type Op = ();
    type Type = u8;

    fn check(&self, _: &(), _: &[u8], _: &mut Vec<u8>) -> Result<(), String> {
        Ok(())
    }

    fn assignable(&self, from: u8, to: u8) -> bool {
        from + 1 == to
    }

    fn exception_type(&self) -> Option<u8> {
        self.exception_type
    }
}
