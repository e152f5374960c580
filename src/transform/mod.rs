//! Passes that [copy](crate::copy) a function through a builder. They use only the public API.
//!
//! Each takes a builder, whose memory it reuses and whose settings apply, and drops whatever that
//! was building. A function that changes is replaced by a new one, to which the old handles are
//! foreign. After an error it is as it was.
//!
//! A usual order is [`promote_slots`], [`inline`], and then [`simplify`].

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
