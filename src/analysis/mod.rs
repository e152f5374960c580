//! Facts derived from a function.
//!
//! Each analysis is a value that borrows its function, so the function cannot change while the
//! analysis is in use, and there is nothing to refresh. Each takes near-linear time and memory.
//!
//! ```compile_fail,E0502
//! # fn f(editor: &mut sealant::edit::Editor<sealant::basic::Basic>, edge: sealant::Edge) {
//! let dominators = editor.dominators();
//! editor.split_edge(edge);
//! dominators.preorder(); // would be stale
//! # }
//! ```

mod depth_first;
mod dominators;
mod liveness;
mod loops;
mod shared_sets;
mod uses;

use crate::dominators::Graph;
use crate::ir::{Block, Dialect, Function};

pub use dominators::{Dominators, PostDominators};
pub use liveness::Liveness;
pub use loops::Loops;
pub use uses::Uses;

impl<D: Dialect> Graph for Function<D> {
    type Node = Block;

    fn entry(&self) -> Block {
        Function::entry(self)
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        Function::successors(self, block)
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
