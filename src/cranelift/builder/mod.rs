//! cranelift-frontend's API on Sealant's engine. This folder knows nothing of Sealant's IR.
//!
//! The function is the caller's to change at any time, so the work is in two parts. While it is
//! built, the engine answers reads from the edges into sealed blocks, which are not meant to move.
//! [`finalize`] then trusts nothing but the function as it is.
//!
//! | Step of `finalize` | Does |
//! |---|---|
//! | [`survey`] | Walks the layout once, for its faults, its operands and any change made by hand |
//! | [`replay`] | After such a change, answers every read again on the graph as it is |
//! | [`phis`] | Turns the phis that are needed into block parameters |
//! | [`dominance`] | Checks every use, if the survey could not prove them all right |
//! | [`debug`], [`stack_maps`] | Attach the labels, and spill the references |

mod blocks;
mod debug;
mod dominance;
mod entities;
mod errors;
mod finalize;
mod flow;
mod insts;
mod layout_tree;
mod lines;
mod memory;
mod phis;
mod replay;
mod stack_maps;
mod survey;
mod switch;
mod variables;
mod verified;
mod zero;

use cranelift_codegen::ir::{Block, Function, SourceLoc};

use crate::Error;
use crate::ssa::{Index, Ssa};
use flow::Flow;
use lines::Lines;
use stack_maps::MakeRegion;
use survey::Survey;
use variables::Variables;

pub(super) use debug::attach_label;
pub use errors::{DefVariableError, UseVariableError};
pub use insts::FuncInstBuilder;
pub(super) use stack_maps::Root;
pub use switch::Switch;
pub use variables::Variable;
pub(super) use zero::zero;

/// Builds a Cranelift function from instructions and mutable variables, with minimal, pruned phis.
///
/// It has the calls of cranelift-frontend's builder. The first misuse is kept with the caller's
/// line. [`finalize`](Self::finalize) panics with it, and [`try_finalize`](Self::try_finalize)
/// returns it. Both also check that each value's definition dominates its uses.
///
/// ```
/// use sealant::cranelift::codegen::ir::{AbiParam, Function, InstBuilder, types::I64};
/// use sealant::cranelift::{FunctionBuilder, FunctionBuilderContext};
/// # use sealant::cranelift::codegen::{isa, settings};
/// # let flags = settings::Flags::new(settings::builder());
/// # let isa = isa::lookup_by_name(std::env::consts::ARCH).unwrap().finish(flags).unwrap();
///
/// // x = n; do { x = x + x } while x != 0; return x
/// let (mut func, mut context) = (Function::new(), FunctionBuilderContext::new());
/// func.signature.params.push(AbiParam::new(I64));
/// func.signature.returns.push(AbiParam::new(I64));
/// let mut b = FunctionBuilder::new(&mut func, &mut context);
/// let (entry, body, exit) = (b.create_block(), b.create_block(), b.create_block());
/// b.append_block_params_for_function_params(entry);
/// b.switch_to_block(entry);
/// let (x, n) = (b.declare_var(I64), b.block_params(entry)[0]);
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
/// b.try_finalize(isa.frontend_config())?;
/// assert_eq!(func.dfg.block_params(body), [so_far]);
/// assert_eq!(func.dfg.block_params(exit), []);
/// # Ok::<(), sealant::Error>(())
/// ```
pub struct FunctionBuilder<'a> {
    /// The function so far. You may change its instructions, edges and layout directly:
    /// [`finalize`](Self::finalize) works from the function as it then is.
    pub func: &'a mut Function,
    context: &'a mut FunctionBuilderContext,
    current: Option<Block>,
    /// The current block, if that is known to be in the layout and to lack its terminator.
    open: Option<Block>,
    srcloc: SourceLoc,
    /// The block that the engine takes for the entry, once it has been started.
    entry: Option<Block>,
    /// Whether the engine has been told something that no longer holds. It is then left alone
    /// until the [`replay`].
    is_stale: bool,
    /// The tables of instructions have been extended to this length.
    inst_capacity: usize,
    make_region: Option<MakeRegion>,
    error: Option<Error>,
}

/// The memory that a [`FunctionBuilder`] works in. Keep it from one function to the next.
pub struct FunctionBuilderContext {
    /// Its ids are bare indices, because Cranelift's may be of another cranelift-entity than ours.
    ssa: Ssa<Index, Index, Index>,
    flow: Flow,
    variables: Variables,
    lines: Lines,
    survey: Survey,
    allows_unwritten: bool,
}

impl FunctionBuilderContext {
    /// A context that has allocated next to nothing.
    pub fn new() -> Self {
        Self {
            ssa: Ssa::new(Index(0)),
            flow: Flow::default(),
            variables: Variables::default(),
            lines: Lines::default(),
            survey: Survey::default(),
            allows_unwritten: false,
        }
    }

    /// Makes every variable zero until it is written, as cranelift-frontend does. Without this, a
    /// read that may precede every write is an error.
    pub fn allow_unwritten(&mut self) {
        self.allows_unwritten = true;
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
    /// Begins to build in `func`. The first block that gets an instruction is its entry.
    pub fn new(func: &'a mut Function, func_ctx: &'a mut FunctionBuilderContext) -> Self {
        func_ctx.flow.clear();
        func_ctx.variables.clear();
        func_ctx.lines.clear();
        Self {
            func,
            context: func_ctx,
            current: None,
            open: None,
            srcloc: SourceLoc::default(),
            entry: None,
            is_stale: false,
            inst_capacity: 0,
            make_region: None,
            error: None,
        }
    }

    /// The first error so far. Faults of dominance are known only at the end, as edges may move.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }
}
