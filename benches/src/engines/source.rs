//! The names and spans that a front-end takes from its source text. Every builder gets the same.

use std::ops::Range;

pub(super) const FUNCTION_NAME: &str = "lower_statement";

const BLOCK_NAMES: [&str; 8] = ["then", "else", "join", "loop", "body", "exit", "case", "continue"];

#[rustfmt::skip]
const VAR_NAMES: [&str; 64] = [
    "i", "j", "n", "x", "y", "len", "ptr", "end", "key", "sum", "row", "top", "low", "high",
    "left", "right", "next", "node", "size", "mask", "hash", "kind", "base", "step", "index",
    "count", "value", "first", "flags", "depth", "state", "limit", "width", "total", "start",
    "entry", "offset", "result", "buffer", "cursor", "height", "parent", "source", "target",
    "column", "status", "current", "context", "operand", "pending", "capacity", "previous",
    "position", "is_ready", "remaining", "old_value", "new_length", "page_count", "byte_offset",
    "error_code", "line_number", "stack_pointer", "return_address", "bytes_written",
];

/// Hands out one function's names and spans in turn. Unless `ANNOTATED`, it has none, at no cost.
#[derive(Default)]
pub(super) struct Source<const ANNOTATED: bool> {
    blocks: usize,
    vars: usize,
    position: u32,
}

impl<const ANNOTATED: bool> Source<ANNOTATED> {
    pub(super) fn block_name(&mut self) -> &'static str {
        Self::next_of(&BLOCK_NAMES, &mut self.blocks)
    }

    pub(super) fn var_name(&mut self) -> &'static str {
        Self::next_of(&VAR_NAMES, &mut self.vars)
    }

    /// A span that no earlier instruction has.
    pub(super) fn span(&mut self) -> Option<Range<u32>> {
        ANNOTATED.then(|| {
            self.position += 8;
            self.position..self.position + 5
        })
    }

    fn next_of<const N: usize>(names: &[&'static str; N], taken: &mut usize) -> &'static str {
        if !ANNOTATED {
            return "";
        }
        *taken += 1;
        names[(*taken - 1) % N]
    }
}
