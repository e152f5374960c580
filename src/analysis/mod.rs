//! Facts derived from a function.
//!
//! Each analysis is a value that borrows its function, so the function cannot change while the
//! analysis is in use, and there is nothing to refresh. Each takes near-linear time and memory.
//! Like the function's own queries, an analysis panics on a handle from another function.
//!
//! [`Function::dead_code`](crate::Function::dead_code) and [`Function::redundant_phis`](crate::Function::redundant_phis) return plain lists instead, and
//! [`Origins`] answers between edits, since their callers are about to change the function.
//!
//! ```compile_fail,E0502
//! # fn f(editor: &mut sealant::edit::Editor<sealant::basic::Basic>, edge: sealant::Edge) {
//! let dominators = editor.dominators();
//! editor.split_edge(edge);
//! dominators.preorder(); // would be stale
//! # }
//! ```

pub(crate) mod dead_code;
mod dominators;
pub(crate) mod holdings;
mod liveness;
mod locations;
mod loops;
mod order;
pub(crate) mod origins;
mod shared_maps;
mod shared_sets;
mod trie;
mod uses;

use crate::ir::{Block, Handle, Ownership, Skeleton, Value};

pub use dead_code::DeadCode;
pub use dominators::{Dominators, PostDominators};
pub use liveness::Liveness;
pub use locations::Locations;
pub use loops::Loops;
pub use origins::Origins;
pub use uses::Uses;

/// The function that an analysis borrows and describes.
struct Subject<'f> {
    name: &'f str,
    ownership: &'f Ownership,
}

impl<'f> Subject<'f> {
    fn of(function: &'f Skeleton) -> Self {
        Self { name: function.name(), ownership: function.ownership() }
    }

    #[track_caller]
    fn block(&self, block: Block) -> Block {
        self.check(block);
        block
    }

    #[track_caller]
    fn value(&self, value: Value) -> Value {
        self.check(value);
        value
    }

    /// A foreign handle would get the answer for the one that has its index here.
    #[track_caller]
    fn check(&self, handle: impl Handle) {
        let name = self.name;
        assert!(
            self.ownership.admits(handle),
            "{handle:?} belongs to another function, not to `{name}`"
        );
    }
}

/// The function of the examples: `entry → head ⇄ body`, and `head → exit`, which returns `n`.
macro_rules! example {
    () => {
        "# use sealant::basic::{Basic, Op, Type};
# let mut b = sealant::Builder::new(Basic, \"f\");
# let (n, more) = (b.param(\"n\", Type::Int), b.param(\"more\", Type::Bool));
# let [head, body, exit] = [\"head\", \"body\", \"exit\"].map(|name| b.block(name));
# b.jump(head);
# b.switch_to(head);
# b.branch(more, body, exit);
# b.switch_to(body);
# b.jump(head);
# b.switch_to(exit);
# b.ret([n]);
# let function = b.finish().unwrap();
# let entry = function.entry();
// entry → head, head → body, body → head, head → exit. The exit returns the parameter `n`."
    };
}
use example;
