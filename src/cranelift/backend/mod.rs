//! A back-end for any dialect: the caller maps types and single ops, and this does the rest.

mod debug;
mod edges;
mod exceptions;
mod hooks;
mod insts;
mod references;
mod signature;
mod site;
mod values;

use alloc::{format, string::String, vec::Vec};

use cranelift_codegen::ir::{self, ArgumentPurpose, SourceLoc};
use cranelift_codegen::packed_option::PackedOption;
use cranelift_entity::SecondaryMap;

use super::{FunctionBuilder, FunctionBuilderContext};
use crate::{Block, Dialect, Edge, Error, ErrorKind, Function, Inst};
use debug::Labeller;
use values::Parts;

pub use debug::{Place, VariableRange, value_label, variable_ranges};
pub use hooks::Backend;
pub use signature::{Exceptions, signature};
pub use site::Site;

/// Writes `function` into `target`, which has its [`signature`] and no blocks yet.
///
/// Unreachable blocks are left out, an undefined value is zero, and the start of each span becomes
/// a source location. Once `target` is compiled, [`variable_ranges`] finds the tracked variables.
/// A function that was parsed or built without checks is verified first. See [`Backend`] for an
/// example.
#[track_caller]
pub fn translate<D: Dialect>(
    function: &Function<D>,
    backend: &mut impl Backend<D>,
    target: &mut ir::Function,
    pointer_type: ir::Type,
) -> Result<(), Error> {
    function.require_valid()?;
    if target.layout.entry_block().is_some() {
        let message = "the function has blocks already; clear it first";
        return Err(Error::new(ErrorKind::Misuse, message).at_caller());
    }
    if function.has_debug_info() {
        target.dfg.collect_debug_info();
    }
    let mut context = FunctionBuilderContext::new();
    // The function has passed a limit of its own, which may have been raised.
    context.set_size_limit(usize::MAX);
    let builder = FunctionBuilder::new(target, &mut context);
    let mut translator = Translator {
        function,
        site: Site::new(builder, function, pointer_type, backend.exceptions()),
        backend,
        blocks: SecondaryMap::new(),
        parts: Parts::new(function.value_bound()),
        edge_blocks: Vec::new(),
        operands: Vec::new(),
        results: Vec::new(),
        args: Vec::new(),
    };
    let mut labeller = Labeller::new(function);
    translator.body(labeller.as_mut())?;
    if let Some(labeller) = &mut labeller {
        labeller.end(translator.site.func);
    }
    let roots = translator.site.finalize()?;
    if let Some(labeller) = labeller {
        labeller.finish(target, &roots);
    }
    Ok(())
}

/// A step fails with the reason that a hook gave, or one like it.
type Step<T = ()> = Result<T, String>;

struct Translator<'a, D: Dialect, B> {
    function: &'a Function<D>,
    backend: &'a mut B,
    site: Site<'a, D>,
    blocks: SecondaryMap<Block, PackedOption<ir::Block>>,
    parts: Parts,
    /// The current instruction's edges that have a block of their own, which is still empty.
    edge_blocks: Vec<(Edge, ir::Block)>,

    // These lists are kept for their memory.
    operands: Vec<ir::Value>,
    results: Vec<ir::Value>,
    args: Vec<ir::BlockArg>,
}

impl<D: Dialect, B: Backend<D>> Translator<'_, D, B> {
    #[track_caller]
    fn body(&mut self, mut labeller: Option<&mut Labeller<'_, D>>) -> Result<(), Error> {
        let function = self.function;
        if let Err(reason) = self.enter() {
            return Err(Error::new(ErrorKind::TypeMismatch, reason).at_caller());
        }
        let (order, has_spans) = (function.reverse_postorder(), function.has_spans());
        if has_spans {
            // Locations are stored as offsets from the first one. A cursor that has none would
            // otherwise come first, and make them all unknown.
            self.site.func.params.ensure_base_srcloc(SourceLoc::new(0));
        }
        for &block in &order[1..] {
            self.declare(block);
        }
        for block in order {
            let begun = self.block(block);
            self.site.switch_to_block(begun);
            for inst in function.insts(block) {
                self.site.begin(inst);
                if let Some(labeller) = &mut labeller {
                    labeller.before(&mut self.site, &mut self.parts);
                }
                if has_spans {
                    let start = function.inst_span(inst).map(|span| SourceLoc::new(span.start));
                    self.site.set_srcloc(start.unwrap_or_default());
                }
                let done = self.inst(inst);
                if done.is_err() || self.site.error().is_some() {
                    return Err(self.failure(inst, done));
                }
            }
        }
        Ok(())
    }

    /// Takes the function's parameters from those of Cranelift's entry.
    fn enter(&mut self) -> Step {
        let entry = self.site.create_block();
        self.site.append_block_params_for_function_params(entry);
        self.site.switch_to_block(entry);
        self.site.ensure_inserted_block();
        let sizes =
            [self.function.block_bound(), self.function.edge_bound(), self.function.inst_bound()];
        self.site.begin_verified(sizes);
        let signature = &self.site.func.signature;
        self.blocks.resize(self.function.block_bound());
        self.blocks[self.function.entry()] = entry.into();
        let params = self.site.block_params(entry).iter().zip(&signature.params);
        let ordinary = params.filter(|(_, param)| param.purpose == ArgumentPurpose::Normal);
        let parts: Vec<_> = ordinary.map(|(&value, _)| value).collect();
        let params = self.function.params(self.function.entry());
        let types = params.iter().map(|&param| self.function.ty(param));
        self.check_parts(&parts, types, "the signature has the parameters")?;
        let mut parts = parts.into_iter();
        for &param in params {
            self.define_param(param, |_, _| parts.next().expect("they have been counted"));
        }
        Ok(())
    }

    fn declare(&mut self, block: Block) {
        let made = self.site.create_block();
        self.blocks[block] = made.into();
        for &param in self.function.params(block) {
            self.define_param(param, |site, ty| site.append_block_param(made, ty));
        }
    }

    #[inline]
    fn block(&self, block: Block) -> ir::Block {
        self.blocks[block].expect("every reachable block is declared")
    }

    /// A misuse of the builder is the likelier cause, so it comes ahead of the step's own reason.
    #[cold]
    #[track_caller]
    fn failure(&self, inst: Inst, done: Step) -> Error {
        let (function, block) = (self.function, self.function.inst_block(inst));
        let error = self.site.error().cloned().unwrap_or_else(|| {
            let reason = done.err().unwrap_or_default();
            let message = format!("cannot translate {:?}: {reason}", function.kind(inst));
            Error::new(ErrorKind::InvalidOp, message)
        });
        let place = format!("in {} of `{}`", function.show_block(block), function.name());
        let error = error.with_span(function.inst_span(inst)).on_inst(inst);
        error.in_block(block).at_caller().note(place)
    }
}
