//! Sealant's two routes to Cranelift's IR, and the way on from any route to machine code.

mod backend;
mod variables;

use std::mem;

use anyhow::{Result, anyhow, ensure};
use cranelift_codegen::settings::{self, Configurable, Flags};
use cranelift_codegen::{Context, ir::Function, isa};

use super::{Engine, cranelift::Cranelift};
use crate::trace::Trace;

pub(super) use backend::Translated;
pub(super) use variables::Variables;

/// An engine that makes Cranelift's IR.
pub(super) trait Route<I = Trace>: Engine<I> {
    /// The function that was built last.
    fn function(&mut self) -> &mut Function;
}

impl Route for Cranelift {
    fn function(&mut self) -> &mut Function {
        &mut self.function
    }
}

pub(super) fn phi_count(function: &Function) -> usize {
    let blocks = function.layout.blocks().skip(1);
    blocks.map(|it| function.dfg.num_block_params(it)).sum()
}

/// A route, and then Cranelift's optimiser and code generator for this machine, with no verifier.
pub(super) struct Compiled<R> {
    route: R,
    isa: isa::OwnedTargetIsa,
    context: Context,
    /// As the route left them.
    phi_count: usize,
}

impl<R> Compiled<R> {
    pub(super) fn new(route: R) -> Result<Self> {
        // Without this, every release build would optimise all of Cranelift when it links.
        ensure!(cfg!(any(feature = "compile", debug_assertions)), "it needs `--features compile`");
        let mut flags = settings::builder();
        flags.set("opt_level", "speed")?;
        flags.set("enable_verifier", "false")?;
        flags.enable("enable_multi_ret_implicit_sret")?;
        Ok(Self {
            route,
            isa: isa::lookup(target_lexicon::HOST)?.finish(Flags::new(flags))?,
            context: Context::new(),
            phi_count: 0,
        })
    }
}

impl<I, R: Route<I>> Engine<I> for Compiled<R> {
    fn build(&mut self, input: &I) -> Result<()> {
        self.route.build(input)?;
        self.phi_count = self.route.phi_count();
        self.context.clear();
        mem::swap(&mut self.context.func, self.route.function());
        let code = self.context.compile(&*self.isa, &mut Default::default());
        code.map_err(|error| anyhow!(error.inner))?;
        mem::swap(&mut self.context.func, self.route.function());
        Ok(())
    }

    fn phi_count(&self) -> usize {
        self.phi_count
    }
}
