//! Passes that [copy](crate::copy) a function through a builder. They use only the public API.
//!
//! Each takes a builder, whose memory it reuses and whose settings apply, and drops whatever that
//! was building. A function that changes is replaced by a new one, to which the old handles are
//! foreign. After an error it is as it was.
//!
//! A usual order is [`promote_slots`], [`inline`], and then [`simplify`]. While the builder's merges
//! are [on](crate::Builder::set_merges), each keeps a [structured](Function::verify_structured) function
//! structured.
//!
//! The passes that edit a function in place are in [`passes`](crate::passes):
//! - [`remove_dead_instructions`](crate::passes::remove_dead_instructions)
//! - [`remove_redundant_phis`](crate::passes::remove_redundant_phis)
//! - [`remove_unreachable_blocks`](crate::passes::remove_unreachable_blocks)
//! - [`resolve_throws`](crate::passes::resolve_throws)
//! - [`split_critical_edges`](crate::passes::split_critical_edges)

mod chains;
mod idle;
mod inline;
mod needs;
mod outline;
mod promote;
mod simplify;

use crate::{Dialect, Function};

pub use inline::{CallSite, inline};
pub use promote::{SlotOp, StackSlots, promote_slots};
pub use simplify::simplify;

fn declares_merge<D: Dialect>(function: &Function<D>) -> bool {
    function.blocks().any(|it| function.merge(it).is_some())
}
