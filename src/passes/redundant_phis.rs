//! Removing the phis that can yield only one value.
//!
//! Draw an edge from each value to the phis that it flows into, and from a root to every other kind
//! of value. A phi is redundant exactly if some value dominates it in that graph.

use alloc::{vec, vec::Vec};

use crate::dominators::{DominatorTree, Graph};
use crate::edit::Editor;
use crate::entity::{EntityRef, SecondaryMap, entity_impl};
use crate::{Definition, Dialect, Error, ErrorKind, Function, Value};

/// Replaces each phi, or cycle of phis, that only one value flows into by that value.
///
/// Unreachable blocks and their edges do not count. A phi stays if it receives a terminator's
/// result, which has no other way in, or if its uses need its own type.
///
/// Returns the number of phis removed. See the [module](super) for an example.
#[track_caller]
pub fn remove_redundant_phis<D: Dialect>(editor: &mut Editor<'_, D>) -> Result<usize, Error> {
    let mut removed = Vec::new();
    for (phi, value) in Flow::new(editor).replacements() {
        match editor.replace_all_uses(phi, value) {
            Ok(()) => removed.push(phi),
            Err(error)
                if matches!(error.kind(), ErrorKind::TypeMismatch | ErrorKind::InvalidOp) => {}
            Err(error) => return Err(error),
        }
    }
    editor.remove_params(&removed)?;
    Ok(removed.len())
}

/// The root, or one more than a value's index.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Node(u32);
entity_impl!(Node);

const ROOT: Node = Node(0);

#[derive(Default)]
struct Flow {
    values: SecondaryMap<Node, Option<Value>>,
    successors: SecondaryMap<Node, Vec<Node>>,
}

impl Flow {
    fn new<D: Dialect>(function: &Function<D>) -> Self {
        let (mut flow, dominators) = (Self::default(), function.dominators());
        for &edge in dominators.preorder().flat_map(|it| function.outgoing(it)) {
            for (&arg, &phi) in function
                .args(edge)
                .iter()
                .zip(function.params(function.target(edge)))
            {
                let (from, to) = (flow.node(arg), flow.node(phi));
                match function.definition(arg) {
                    Some(Definition::Result(inst, _)) if function.is_terminator(inst) => {
                        flow.successors[ROOT].push(to);
                        continue;
                    }
                    Some(Definition::Param(block, _)) if block != function.entry() => {}
                    _ => flow.successors[ROOT].push(from),
                }
                flow.successors[from].push(to);
            }
        }
        flow
    }

    fn node(&mut self, value: Value) -> Node {
        let node = Node::new(value.index() + 1);
        self.values[node] = Some(value);
        node
    }

    /// Each redundant phi, with the highest value above it, which is not redundant itself.
    fn replacements(&self) -> Vec<(Value, Value)> {
        let (tree, mut replacements) = (DominatorTree::new(self), vec![]);
        let mut highest = None;
        for node in tree.preorder().skip(1) {
            if tree.parent(node) == Some(ROOT) {
                highest = self.values[node];
            } else {
                replacements.extend(self.values[node].zip(highest));
            }
        }
        replacements
    }
}

impl Graph for Flow {
    type Node = Node;

    fn entry(&self) -> Node {
        ROOT
    }

    fn successors(&self, node: Node) -> impl Iterator<Item = Node> {
        self.successors[node].iter().copied()
    }
}
