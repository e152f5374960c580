//! Structure recovery: any graph as nested blocks, loops and ifs.
//!
//! `flow` turns the function into a graph of small nodes, and `dispatch` gives each of its loops
//! a single entry. The nodes are put in order, `spans` finds the scopes that their jumps need, and
//! `write` lists the steps.

mod dispatch;
mod flow;
mod spans;
mod step;
mod write;

use alloc::vec::Vec;

pub use step::{Scope, Step, Test};

use super::Slots;
use super::slots::Assignment;
use crate::emit::order::Order;
use crate::graph::Nest;
use crate::ir::{Dialect, Ty};
use flow::Flow;

/// A function as a flat list of [`Step`]s that open, leave and close nested scopes.
///
/// Each reachable block appears at most once, and the list is linear in the function's size. A
/// loop with several entries picks among them by a *label*: one integer variable, which the
/// back-end declares if [`uses_label`](Self::uses_label) says so.
///
/// ```
/// use sealant::Builder;
/// use sealant::basic::{Basic, Op, Type};
/// use sealant::emit::{Slots, Step, Structure};
///
/// let mut b = Builder::new(Basic, "report");
/// let verbose = b.param("verbose", Type::Bool);
/// let (then, after) = (b.block("then"), b.block("after"));
/// b.branch(verbose, then, after);
/// b.switch_to(then);
/// b.emit(Op::Print, [verbose]);
/// b.jump(after);
/// b.switch_to(after);
/// b.ret([]);
/// let function = b.finish()?;
///
/// let structure = Structure::new(&Slots::new(&function)?);
/// assert!(matches!(
///     structure.steps(),
///     [Step::Code(_), Step::If { .. }, Step::Code(_), Step::End(_), Step::Code(_), Step::Exit(_)]
/// ));
/// # Ok::<(), sealant::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Structure<Type> {
    steps: Vec<Step<Type>>,
    depth: usize,
    uses_label: bool,
}

impl<Type: Copy> Structure<Type> {
    /// Arranges the blocks of the function that `slots` describes, and the copies between them.
    pub fn new<D: Dialect<Type = Type>>(slots: &Slots<'_, D>) -> Self {
        let Structure { steps, depth, uses_label } = recover(&slots.assignment);
        let terms = &slots.function().terms;
        let steps = steps.into_iter().map(|step| step.map(|ty| terms.ty(ty))).collect();
        Self { steps, depth, uses_label }
    }

    /// The steps in order. Control never runs past the last, though that may be an
    /// [`End`](Step::End).
    pub fn steps(&self) -> &[Step<Type>] {
        &self.steps
    }

    /// The most scopes that are open at once.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// Whether any step sets or tests the label, as only those of an irreducible graph do.
    pub fn uses_label(&self) -> bool {
        self.uses_label
    }
}

fn recover(slots: &Assignment<'_>) -> Structure<Ty> {
    let mut flow = Flow::new(slots);
    let mut nest = Nest::new(&flow.graph);
    let uses_label = dispatch::route_side_entries(&mut flow, &nest);
    if uses_label {
        nest = Nest::new(&flow.graph);
    }
    let order = Order::new(&flow.graph, &nest);
    let spans = spans::find(&flow, &order);
    let (steps, depth) = write::steps(slots.function, &flow, &order, spans);
    Structure { steps, depth, uses_label }
}
