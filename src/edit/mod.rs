//! Changing a finished function, with a check after every edit.
//!
//! An edit is a few primitive changes, each of which logs its inverse and notes what it may have
//! broken. Only those notes are checked, and a failure replays the log.

mod baseline;
mod blocks;
mod change;
mod check;
mod copies;
mod dead_phis;
mod debug;
mod edges;
mod handlers;
mod handles;
mod insts;
mod merges;
mod params;
mod positions;
mod repair;
mod terminators;
mod transaction;
mod tree;
mod use_lists;
mod values;

use alloc::boxed::Box;
use core::ops::Deref;

use cranelift_entity::SecondaryMap;
use hashbrown::HashSet;

use crate::ir::error::Error;
use crate::ir::{Dialect, Edge, Function, Inst, Value};

pub use copies::Copies;
pub use insts::At;
pub use transaction::Checkpoint;
pub use use_lists::UsesOf;

/// Edits a function and keeps it valid. It dereferences to the function, for queries.
///
/// A rejected edit returns its error and changes nothing. Edits that are valid only together go in
/// a [`transaction`](Self::transaction).
///
/// ```
#[doc = example!()]
/// use sealant::edit::{At, Editor};
///
/// let mut editor = Editor::new(&mut function)?;
/// let square = editor.insert_op(At::End(then), Op::Mul, [sum, sum])?;
/// let error = editor.replace_all_uses(result, square).unwrap_err();
/// assert_eq!(error.kind(), sealant::ErrorKind::Dominance);
/// assert_eq!(error.path(), [entry, join]);
/// # Ok::<(), sealant::Error>(())
/// ```
pub struct Editor<'f, D: Dialect> {
    function: &'f mut Function<D>,
    history: transaction::History<D>,
    pending: check::Pending,

    // Each table is made when an edit first needs it, and kept current from then on.
    tree: Option<tree::Tree>,
    uses: use_lists::UseLists,
    positions: positions::Positions,
    /// Where each edge was last seen among its terminator's.
    edge_positions: SecondaryMap<Edge, u32>,
    cases: Option<HashSet<(Inst, i64)>>,
    /// The headers that name each block as their merge or continue target.
    declared_by: Option<merges::Declarers>,
    marks: Option<debug::MarksByValue>,
    baseline: Option<Box<baseline::Baseline>>,
}

impl<'f, D: Dialect> Editor<'f, D> {
    /// Starts editing. Fails if the function does not verify.
    ///
    /// A function from a builder with checks on, or from an earlier editor, is not verified again.
    #[track_caller]
    pub fn new(function: &'f mut Function<D>) -> Result<Self, Error> {
        if !function.is_verified()
            && let Err(report) = function.verify()
        {
            let error = report.errors()[0].clone().at_caller();
            return Err(error.note("only a function that verifies can be edited"));
        }
        function.skeleton.set_verified(true);
        Ok(Self {
            function,
            history: transaction::History::default(),
            pending: check::Pending::default(),
            tree: None,
            uses: use_lists::UseLists::default(),
            positions: positions::Positions::default(),
            edge_positions: SecondaryMap::new(),
            cases: None,
            declared_by: None,
            marks: None,
            baseline: None,
        })
    }

    /// The uses of `value`, in no particular order. Only the first call scans the function.
    #[track_caller]
    pub fn uses_of(&self, value: Value) -> UsesOf<'_, D> {
        self.uses.of(self.function, self.resolve(value))
    }

    /// The undefined value of this type, which is available everywhere.
    pub fn undefined(&mut self, ty: D::Type) -> Value {
        let ty = self.intern(ty);
        self.function.skeleton.undefined(ty)
    }

    /// The function's number for `ty`.
    fn intern(&mut self, ty: D::Type) -> crate::ir::Ty {
        self.function.terms.intern(ty)
    }

    fn tree(&mut self) -> (&mut tree::Tree, tree::EditorView<'_>) {
        let function = &*self.function;
        let uses = &self.uses;
        let view = tree::EditorView { function, uses };
        (self.tree.get_or_insert_with(|| tree::Tree::new(&view)), view)
    }
}

impl<D: Dialect> Deref for Editor<'_, D> {
    type Target = Function<D>;

    fn deref(&self) -> &Function<D> {
        self.function
    }
}

/// The function of the examples.
macro_rules! example {
    () => {
        "# use sealant::basic::{Basic, Op, Type};
# let mut b = sealant::Builder::new(Basic, \"f\");
# let (x, flag) = (b.param(\"x\", Type::Int), b.param(\"flag\", Type::Bool));
# let (then, join) = (b.block(\"then\"), b.block(\"join\"));
# let result = b.block_param(join, \"result\", Type::Int);
# b.branch(flag, then, join.with(&[x]));
# b.switch_to(then);
# let sum = b.op(Op::Add, [x, x]);
# b.jump(join.with(&[sum]));
# b.switch_to(join);
# b.ret([result]);
# let mut function = b.finish()?;
# let entry = function.entry();
// entry(x, flag): branch flag, then, join(x)
// then:           sum = x + x; jump join(sum)
// join(result):   return result"
    };
}
pub(crate) use example;
