//! Checks that the handles given to an edit are part of the function.

use alloc::{format, string::String, vec::Vec};

use hashbrown::HashSet;

use super::Editor;
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{Block, Dialect, Handle, Value};
use crate::verify::rules;

impl<D: Dialect> Editor<'_, D> {
    pub(super) fn own<H: Handle>(&self, handle: H) -> Result<H, Error> {
        rules::check_made(self, handle)?;
        if self.contains(handle) {
            return Ok(self.handle(handle.index()));
        }
        let message = format!("{handle:?} has been deleted from `{}`", self.name());
        Err(Error::new(ErrorKind::ForeignHandle, message))
    }

    /// Like [`own`](Self::own), but a phi that was removed while building stands for its value.
    pub(super) fn own_value(&self, value: Value) -> Result<Value, Error> {
        let is_made = self.made(value);
        self.own(if is_made { self.resolve(value) } else { value })
    }

    pub(super) fn own_values(&self, values: &[Value]) -> Result<Vec<Value>, Error> {
        values.iter().map(|&it| self.own_value(it)).collect()
    }

    /// Checks that `blocks` are this function's, and lists each once, where it first appears.
    pub(super) fn own_distinct(&self, blocks: &[Block]) -> Result<Vec<Block>, Error> {
        let mut seen = HashSet::new();
        let owned = blocks.iter().map(|&it| self.own(it));
        owned.filter(|it| it.as_ref().map_or(true, |&block| seen.insert(block))).collect()
    }
}

pub(super) fn misuse(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Misuse, message)
}
