//! Making and changing the parts of a function. Nothing here is checked.

mod blocks;
mod edges;
mod insts;
mod values;
