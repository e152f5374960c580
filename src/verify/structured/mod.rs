//! The rules of structured control flow, after SPIR-V. `docs/structured-control-flow.md` numbers
//! them S1 to S9.
//!
//! A *header* declares a merge, and a loop's header a continue target too. *Structural* edges are
//! the real ones and those from a header to what it declares. Here, reachability and dominance
//! always follow structural edges.

mod cases;
mod constructs;
mod edges;
mod graph;
mod headers;
mod loops;

use alloc::{string::String, vec::Vec};
use core::fmt::Display;

use cranelift_entity::SecondaryMap;

use super::report::{Report, locate};
use super::whole::structure_errors;
use crate::graph::dominators::DominatorTree;
use crate::ir::error::{Error, ErrorKind};
use crate::ir::{AnyFunction, Block, Dialect, Function, Skeleton, StoredKind};
use constructs::ConstructTree;
use graph::Structural;

pub use constructs::{Construct, ConstructKind, Constructs};

impl<D: Dialect> Function<D> {
    /// Checks that control flow follows the declared merges, as shader formats demand.
    ///
    /// Reports each illegal exit, entry, back edge and fall-through with the construct that it
    /// breaks, in near-linear time. Constructs exist only if the function's structure and its
    /// merges are sound, so faults in those are reported first, and alone.
    ///
    /// ```
    /// use sealant::{ErrorKind, basic::Basic, text};
    ///
    /// let source = "
    /// function @f(%c.0: bool) {
    /// outer.0: merge end.3
    ///     branch %c.0, inner.1, end.3
    /// inner.1: merge join.2
    ///     branch %c.0, end.3, join.2
    /// join.2:
    ///     jump end.3
    /// end.3:
    ///     return
    /// }";
    /// let module = text::parse(Basic, source)?;
    /// let report = module.functions()[0].verify_structured().unwrap_err();
    /// assert_eq!(report.errors()[0].kind(), ErrorKind::IllegalExit);
    /// # Ok::<(), text::ParseError>(())
    /// ```
    pub fn verify_structured(&self) -> Result<(), Report> {
        Report::of_one(self.erased(), structure_errors(self))?;
        check_constructs(self.erased()).map(drop)
    }

    /// The constructs around each block, and the order in which SPIR-V wants the blocks.
    ///
    /// The error is the report of [`verify_structured`](Self::verify_structured).
    ///
    /// ```
    /// use sealant::basic::{Basic, Type};
    /// use sealant::{Builder, ConstructKind};
    ///
    /// // for (;;) { if (done) return; }
    /// let mut b = Builder::new(Basic, "f");
    /// let done = b.param("done", Type::Bool);
    /// let forever = b.begin_loop();
    /// let test = b.begin_if(done);
    /// let returning = b.current_block().unwrap();
    /// b.ret([]);
    /// b.end_if(test);
    /// b.end_loop(forever);
    /// let function = b.finish()?;
    ///
    /// let constructs = function.constructs()?;
    /// let around: Vec<_> = constructs.around(returning).collect();
    /// assert_eq!([around[0].kind, around[1].kind], [ConstructKind::Selection, ConstructKind::Loop]);
    /// assert_eq!(constructs.order().last(), Some(&around[1].merge), "though no edge leads there");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn constructs(&self) -> Result<Constructs<'_>, Report> {
        Constructs::find(self.erased())
    }
}

impl<'f> Constructs<'f> {
    fn find(function: AnyFunction<'f>) -> Result<Self, Report> {
        if !function.is_verified() {
            Report::of_one(function, structure_errors(&function))?;
        }
        Ok(Self::new(function.skeleton, check_constructs(function)?))
    }

    /// The constructs, if the function declares a merge and keeps to the rules.
    pub(crate) fn if_structured(function: AnyFunction<'f>) -> Option<Self> {
        let declares_merge =
            function.has_merges() && function.blocks().any(|it| function.merge(it).is_some());
        declares_merge.then(|| Self::find(function).ok())?
    }
}

fn check_constructs(function: AnyFunction<'_>) -> Result<ConstructTree, Report> {
    let tree = DominatorTree::new(&Structural(&function));
    let mut check = Check { function: &function, tree, errors: Vec::new() };
    check.declarations();
    let mut constructs = ConstructTree::default();
    if check.errors.is_empty() {
        constructs = ConstructTree::new(&function, &check.tree);
        check.forks();
        check.loops();
        check.case_entries();
        let falls = check.edges(&constructs);
        check.fall_throughs(&falls);
    }
    Report::of_one(function, check.into_errors()).map(|()| constructs)
}

struct Check<'a> {
    function: &'a Skeleton,
    tree: DominatorTree<Block>,
    errors: Vec<Error>,
}

impl<'a> Check<'a> {
    fn reachable_blocks(&self) -> Vec<Block> {
        let blocks = self.function.blocks();
        blocks.filter(|&it| self.tree.is_reachable(it)).collect()
    }

    fn strictly_dominates(&self, a: Block, b: Block) -> bool {
        a != b && self.tree.dominates(a, b)
    }

    /// What ends `block`.
    fn ending(&self, block: Block) -> StoredKind {
        let terminator = self.function.terminator(block);
        terminator.map_or(StoredKind::Unreachable, |it| self.function.stored_kind(it))
    }

    fn continue_target(&self, header: Block) -> Option<Block> {
        self.function.merge(header)?.continue_target
    }

    fn show(&self, block: Block) -> impl Display + use<'a> {
        self.function.show_block(block)
    }

    /// Reports a fault in what `header` declares.
    fn report_header(&mut self, header: Block, kind: ErrorKind, message: String) {
        self.errors.push(Error::new(kind, message).in_block(header));
    }

    /// Reports a fault in the edges that leave `block`.
    fn report_edge(&mut self, block: Block, kind: ErrorKind, message: String) {
        let terminator = self.function.terminator(block);
        let error = Error::new(kind, message);
        self.errors.extend(terminator.map(|it| locate(self.function, it, error)));
    }

    /// The errors, in the order of their lines.
    fn into_errors(mut self) -> Vec<Error> {
        let mut positions = SecondaryMap::<Block, usize>::new();
        for (position, block) in self.function.blocks().enumerate() {
            positions[block] = position;
        }
        self.errors.sort_by_key(|it| (it.block().map(|it| positions[it]), it.inst().is_some()));
        self.errors
    }
}
