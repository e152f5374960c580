//! A back-end for any dialect: the caller maps types and single ops, and this does the rest.

mod exceptions;
mod hooks;
mod insts;
mod labels;
mod site;
mod values;

use alloc::{format, string::String, vec::Vec};

use cranelift_codegen::ir::{self, AbiParam, ArgumentPurpose, SourceLoc};
use cranelift_codegen::isa::CallConv;
use cranelift_entity::SecondaryMap;

use super::{FunctionBuilder, FunctionBuilderContext};
use crate::analysis::Locations;
use crate::{Block, Dialect, Edge, Error, ErrorKind, Function, Inst, Signature, Value};

pub use hooks::Backend;
pub use labels::value_label;
pub use site::Site;

/// The Cranelift signature that passes the [parts](Backend::parts) of each parameter and result.
///
/// You may add a parameter with the purpose [`VMContext`](ArgumentPurpose::VMContext). Calls then
/// pass the caller's on, and [`Site::context`] gives it.
pub fn signature<D: Dialect>(
    backend: &impl Backend<D>,
    of: &Signature<D::Type>,
    call_conv: CallConv,
) -> ir::Signature {
    let flatten = |types: &[D::Type]| {
        let parts = types.iter().flat_map(|&ty| backend.parts(ty));
        parts.copied().map(AbiParam::new).collect()
    };
    ir::Signature { params: flatten(&of.params), returns: flatten(&of.returns), call_conv }
}

/// Writes `function` into `target`, which has its [`signature`] and no blocks yet.
///
/// Unreachable blocks are left out, an undefined value is zero, and the start of each span becomes
/// a source location. The values that hold source variables get [labels](value_label). A function
/// that was parsed or built without checks is verified first. See [`Backend`] for an example.
#[track_caller]
pub fn translate<D: Dialect>(
    function: &Function<D>,
    backend: &mut impl Backend<D>,
    target: &mut ir::Function,
    pointer_type: ir::Type,
) -> Result<(), Error> {
    function.require_valid()?;
    let mut context = FunctionBuilderContext::new();
    // The function has passed a limit of its own, which may have been raised.
    context.set_size_limit(usize::MAX);
    if target.layout.entry_block().is_some() {
        let message = "the function has blocks already; clear it first";
        return Err(Error::new(ErrorKind::Misuse, message).at_caller());
    }
    if function.has_debug_info() {
        target.dfg.collect_debug_info();
    }
    let builder = FunctionBuilder::new(target, &mut context);
    let mut translator = Translator {
        function,
        backend,
        site: Site::new(builder, function, pointer_type),
        blocks: SecondaryMap::new(),
        places: SecondaryMap::new(),
        parts: Vec::new(),
        detours: Vec::new(),
        spare: Vec::new(),
    };
    let order = function.reverse_postorder();
    if let Err(reason) = translator.enter() {
        return Err(Error::new(ErrorKind::TypeMismatch, reason).at_caller());
    }
    for &block in &order[1..] {
        translator.declare(block);
    }
    let locations = function.has_debug_info().then(|| function.locations());
    for block in order {
        let begun = translator.block(block);
        translator.site.switch_to_block(begun);
        for inst in function.insts(block) {
            if let Err(error) = translator.checked_inst(inst, locations.as_ref()) {
                let error = error.with_span(function.inst_span(inst)).on_inst(inst);
                return Err(error.in_block(block).at_caller().note(format!(
                    "in {} of `{}`",
                    function.show_block(block),
                    function.name()
                )));
            }
        }
    }
    translator.site.finalize(pointer_type)
}

/// A step fails with the reason that a hook gave, or one like it.
type Step<T = ()> = Result<T, String>;

struct Translator<'a, D: Dialect, B> {
    function: &'a Function<D>,
    backend: &'a mut B,
    site: Site<'a, D>,
    blocks: SecondaryMap<Block, Option<ir::Block>>,
    /// Where each value's parts begin and end in `parts`.
    places: SecondaryMap<Value, Option<(u32, u32)>>,
    parts: Vec<ir::Value>,
    /// The current instruction's edges that have a block of their own, which is still empty.
    detours: Vec<(Edge, ir::Block)>,
    /// Empty lists, kept for their memory.
    spare: Vec<Vec<ir::Value>>,
}

impl<D: Dialect, B: Backend<D>> Translator<'_, D, B> {
    /// Takes the function's parameters from those of Cranelift's entry.
    fn enter(&mut self) -> Step {
        let entry = self.site.create_block();
        self.site.append_block_params_for_function_params(entry);
        self.site.switch_to_block(entry);
        self.site.ensure_inserted_block();
        let signature = &self.site.func.signature;
        self.blocks[self.function.entry()] = Some(entry);
        let params = self.site.block_params(entry).iter().zip(&signature.params);
        let ordinary = params.filter(|(_, param)| param.purpose == ArgumentPurpose::Normal);
        let parts: Vec<_> = ordinary.map(|(&value, _)| value).collect();
        let params = self.function.params(self.function.entry()).iter().copied();
        self.define(params, &parts, "the signature has the parameters")
    }

    fn declare(&mut self, block: Block) {
        let made = self.site.create_block();
        self.blocks[block] = Some(made);
        for &param in self.function.params(block) {
            let first = self.parts.len();
            for &ty in self.backend.parts(self.function.ty(param)) {
                self.parts.push(self.site.append_block_param(made, ty));
            }
            self.place(param, first);
        }
    }

    fn block(&self, block: Block) -> ir::Block {
        self.blocks[block].expect("every reachable block is declared")
    }

    fn checked_inst(&mut self, inst: Inst, locations: Option<&Locations<D>>) -> Result<(), Error> {
        let span = self.function.inst_span(inst);
        let srcloc = span.map_or(SourceLoc::default(), |span| SourceLoc::new(span.start));
        self.site.set_srcloc(srcloc);
        if let Some(locations) = locations {
            self.label_values(locations, inst);
        }
        self.site.begin(inst);
        let done = self.inst(inst);
        match self.site.error() {
            Some(error) => Err(error.clone()),
            None => done.map_err(|reason| {
                let message = format!("cannot translate {:?}: {reason}", self.function.kind(inst));
                Error::new(ErrorKind::InvalidOp, message)
            }),
        }
    }
}
