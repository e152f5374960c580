//! Passes that [edit](crate::edit) a function in place. They use only the public API, as your own
//! passes would.
//!
//! The passes that copy a function are in [`transform`](crate::transform). They are
//! [`inline`](crate::transform::inline), [`promote_slots`](crate::transform::promote_slots) and
//! [`simplify`](crate::transform::simplify).
//!
//! Each pass here returns how much it removed or added, and takes near-linear time. A function that
//! declares a merge and passes [`verify_structured`](crate::Function::verify_structured) still does
//! afterwards.
//!
//! ```
#![doc = crate::edit::example!()]
//! use sealant::{edit::Editor, passes};
//!
//! let mut editor = Editor::new(&mut function)?;
//! assert_eq!(passes::split_critical_edges(&mut editor)?, 1);
//! editor.delete_edge(editor.outgoing(entry)[1])?;
//! assert_eq!(passes::remove_unreachable_blocks(&mut editor)?, 1);
//! assert_eq!(passes::remove_redundant_phis(&mut editor)?, 1);
//! editor.set_return(join, [x])?;
//! assert_eq!(passes::remove_dead_instructions(&mut editor)?, 1);
//! # Ok::<(), sealant::Error>(())
//! ```

mod critical_edges;
mod dead_instructions;
mod redundant_phis;
mod structure;
mod throws;
mod unreachable_blocks;

pub use critical_edges::split_critical_edges;
pub use dead_instructions::remove_dead_instructions;
pub use redundant_phis::remove_redundant_phis;
pub use throws::{Catches, Throws, resolve_throws};
pub use unreachable_blocks::remove_unreachable_blocks;
