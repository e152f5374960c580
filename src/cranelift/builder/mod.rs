//! Variables on Cranelift's own IR. This folder knows nothing of Sealant's IR.

mod blocks;
mod errors;
mod finalize;
mod host;
mod insts;
mod stack_maps;
mod switch;
mod variables;

use alloc::vec::Vec;

use cranelift_codegen::ir::{Block, Function, JumpTable, SourceLoc, Value};
use cranelift_entity::{EntityRef, EntitySet};

use crate::ssa::Ssa;
use crate::{Error, ErrorKind};
use host::Tables;

pub(super) use host::zero;
pub use insts::Inserter;
pub use variables::Variable;

/// Builds a Cranelift function from instructions and mutable variables, with minimal, pruned phis.
///
/// The calls have the names that they have in cranelift-frontend. The first misuse of a block
/// or variable is kept, with the caller's line, and [`finalize`](Self::finalize) returns it.
///
/// ```
/// use sealant::cranelift::codegen::ir::{AbiParam, Function, InstBuilder, types::I64};
/// use sealant::cranelift::{FunctionBuilder, FunctionBuilderContext};
///
/// // x = n; do { x = x + x } while x != 0; return x
/// let (mut func, mut context) = (Function::new(), FunctionBuilderContext::new());
/// func.signature.params.push(AbiParam::new(I64));
/// func.signature.returns.push(AbiParam::new(I64));
/// let mut b = FunctionBuilder::new(&mut func, &mut context);
/// let (x, n) = (b.declare_var(I64), b.block_params(b.entry())[0]);
/// let (body, exit) = (b.create_block(), b.create_block());
/// b.def_var(x, n);
/// b.ins().jump(body, &[]);
///
/// b.switch_to_block(body);
/// let so_far = b.use_var(x);
/// let doubled = b.ins().iadd(so_far, so_far);
/// b.def_var(x, doubled);
/// b.ins().brif(doubled, body, &[], exit, &[]);
///
/// b.switch_to_block(exit);
/// let result = b.use_var(x);
/// b.ins().return_(&[result]);
/// b.finalize(I64)?;
/// assert_eq!(func.dfg.block_params(body), [so_far]);
/// assert_eq!(func.dfg.block_params(exit), []);
/// # Ok::<(), sealant::Error>(())
/// ```
pub struct FunctionBuilder<'a> {
    /// The function, for its signatures, stack slots, jump tables and other entities. Branches must
    /// come from [`ins`](Self::ins), and keep their targets until the function is finalized.
    pub func: &'a mut Function,
    context: &'a mut FunctionBuilderContext,
    current: Block,
    /// Whether the current block has its terminator.
    is_ended: bool,
    srcloc: SourceLoc,
    error: Option<Error>,
}

/// The memory that a [`FunctionBuilder`] works in. Keep it from one function to the next.
pub struct FunctionBuilderContext {
    ssa: Ssa<Block, Variable, Value>,
    tables: Tables,
    used_jump_tables: EntitySet<JumpTable>,
    /// The branches that the caller gave arguments.
    branches_with_args: Vec<cranelift_codegen::ir::Inst>,
}

impl FunctionBuilderContext {
    /// A context that has allocated next to nothing.
    pub fn new() -> Self {
        Self {
            ssa: Ssa::new(Block::new(0)),
            tables: Tables::default(),
            used_jump_tables: EntitySet::new(),
            branches_with_args: Vec::new(),
        }
    }

    /// Sets how large each function may grow, as [`Ssa::set_size_limit`] does.
    pub fn set_size_limit(&mut self, limit: usize) {
        self.ssa.set_size_limit(limit);
    }
}

impl Default for FunctionBuilderContext {
    fn default() -> Self {
        Self::new()
    }
}

impl<'a> FunctionBuilder<'a> {
    /// Begins `func`, which has its signature and no blocks yet. This makes the entry, with a
    /// parameter for each of the signature's, and switches to it.
    #[track_caller]
    pub fn new(func: &'a mut Function, context: &'a mut FunctionBuilderContext) -> Self {
        let was_empty = func.layout.entry_block().is_none();
        let entry = func.dfg.make_block();
        func.layout.append_block(entry);
        for param in &func.stencil.signature.params {
            func.stencil.dfg.append_block_param(entry, param.value_type);
        }
        context.ssa.restart(entry);
        context.tables.restart(entry);
        context.used_jump_tables.clear();
        context.branches_with_args.clear();
        let mut builder = Self {
            func,
            context,
            current: entry,
            is_ended: false,
            srcloc: SourceLoc::default(),
            error: None,
        };
        if !was_empty {
            let message = format_args!("the function has blocks already; clear it first");
            builder.fail(ErrorKind::Misuse, message);
        }
        builder
    }

    /// Gives the instructions that follow this source location.
    pub fn set_srcloc(&mut self, srcloc: SourceLoc) {
        // Locations are stored as offsets from a base, and an offset of -1 would mean none.
        self.func.params.ensure_base_srcloc(SourceLoc::new(0));
        self.srcloc = srcloc;
    }

    /// The first error so far.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }
}
