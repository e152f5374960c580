//! A JIT with the least runtime that exceptions and stack maps need: an unwinder and a collector that
//! moves every cell at every allocation. Both walk the chain of frame pointers.

use std::collections::HashMap;
use std::{arch::asm, mem};

use cranelift_codegen::ir::{self, AbiParam, ArgumentPurpose, InstBuilder, types::I64};
use cranelift_codegen::{Context, FinalizedMachExceptionHandler, isa::CallConv};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Linkage, Module, default_libcall_names};
use sealant::cranelift::{FunctionBuilder, FunctionBuilderContext};

/// What a cell holds once the collector has left it behind.
pub(super) const STALE: i64 = 0x57A1_E57A_1E57;
/// How many ticks a run has.
pub(super) const FUEL: i64 = 40;

/// What native code asks for, with two words.
#[derive(Clone, Copy)]
#[repr(i64)]
pub(super) enum Service {
    /// Adds the words to the log.
    Print,
    /// Gives the fuel that is left, and uses some.
    Tick,
    /// Collects, and gives a new cell that holds the first word.
    New,
    /// Unwinds to the nearest `try_call`, with the words as the payload.
    Throw,
    /// Adds the words to the log, closes it, and unwinds to the outermost `try_call`.
    Leave,
    /// Adds the words to the log, and closes it.
    Close,
}

/// What Cranelift says of the frame at a call. Sizes lead from its frame pointer to its stack pointer.
#[derive(Clone, Default)]
pub(super) struct CallSite {
    size: usize,
    /// Offsets from the stack pointer.
    pub(super) references: Vec<usize>,
    handler_distance: Option<isize>,
}

pub(super) struct Jit {
    pub(super) module: JITModule,
    /// Takes the context, a [`Service`] and two words, and gives a word.
    pub(super) service: FuncId,
    /// By function and the offset of the return address.
    pub(super) sites: Vec<(FuncId, u32, CallSite)>,
}

impl Jit {
    pub(super) fn new(optimizes: bool) -> Self {
        let level = if optimizes { "speed" } else { "none" };
        let flags = [("opt_level", level), ("preserve_frame_pointers", "true")];
        let mut builder = JITBuilder::with_flags(&flags, default_libcall_names()).unwrap();
        builder.symbol("serve", Runtime::serve as *const u8);
        let mut module = JITModule::new(builder);
        let own = signature(CallConv::Tail, 3, 1);
        let service = module.declare_anonymous_function(&own).unwrap();
        let serve = signature(CallConv::SystemV, 4, 1);
        let serve = module.declare_function("serve", Linkage::Import, &serve);

        // Rust cannot name its own frame, so this function adds one that it can walk from.
        let mut func = ir::Function::with_name_signature(Default::default(), own);
        let mut context = FunctionBuilderContext::new();
        let mut b = FunctionBuilder::new(&mut func, &mut context);
        let entry = b.create_block();
        b.append_block_params_for_function_params(entry);
        b.switch_to_block(entry);
        let mut args = b.block_params(entry).to_vec();
        args.push(b.ins().get_frame_pointer(I64));
        let serve = module.declare_func_in_func(serve.unwrap(), b.func);
        let call = b.ins().call(serve, &args);
        let result = b.inst_results(call)[0];
        b.ins().return_(&[result]);
        b.finalize(module.target_config());
        let sites = Vec::new();
        let mut jit = Self { module, service, sites };
        jit.define(service, func);
        jit
    }

    /// Verifies and compiles a function, and gives the context that holds its code.
    pub(super) fn define(&mut self, id: FuncId, func: ir::Function) -> Context {
        let mut context = Context::for_function(func);
        if let Err(error) = self.module.define_function(id, &mut context) {
            panic!("{error:?}\n{}", context.func);
        }
        let code = &context.compiled_code().unwrap().buffer;
        for call in code.call_sites() {
            let mut site = CallSite::default();
            if let [FinalizedMachExceptionHandler::Default(handler)] = *call.exception_handlers {
                site.size = call.frame_offset.unwrap() as usize;
                site.handler_distance = Some(handler as isize - call.ret_addr as isize);
            }
            let mut maps = code.user_stack_maps().iter();
            if let Some((_, size, map)) = maps.find(|map| map.0 == call.ret_addr) {
                site.size = *size as usize;
                site.references = map.entries().map(|(_, at)| at as usize).collect();
            }
            self.sites.push((id, call.ret_addr, site));
        }
        context
    }

    /// Runs a function that takes the context alone and lets no exception out.
    pub(super) fn run(&mut self, root: FuncId) -> Runtime {
        self.module.finalize_definitions().unwrap();
        let address = |id| self.module.get_finalized_function(id);
        let sites = self.sites.iter().cloned();
        let sites = sites.map(|(id, offset, site)| (address(id).addr() + offset as usize, site));
        let mut runtime = Runtime { sites: sites.collect(), fuel: FUEL, ..Runtime::default() };
        // SAFETY: the root has this signature, and the module outlives the call.
        let root =
            unsafe { mem::transmute::<*const u8, extern "C" fn(&mut Runtime)>(address(root)) };
        root(&mut runtime);
        runtime
    }
}

/// Takes the context and some words, and returns some.
pub(super) fn signature(convention: CallConv, params: usize, returns: usize) -> ir::Signature {
    let mut signature = ir::Signature::new(convention);
    signature.params = vec![AbiParam::new(I64); 1 + params];
    signature.params[0].purpose = ArgumentPurpose::VMContext;
    signature.returns = vec![AbiParam::new(I64); returns];
    signature
}

#[derive(Default)]
pub(super) struct Runtime {
    pub(super) log: Vec<[i64; 2]>,
    pub(super) moves: usize,
    pub(super) unwinds: usize,
    sites: HashMap<usize, CallSite>,
    fuel: i64,
    has_left: bool,
    /// No cell is ever freed, so a stale reference reads [`STALE`] and does no harm.
    live_cells: Vec<*mut i64>,
}

struct Frame<'a> {
    site: &'a CallSite,
    return_address: usize,
    pointer: *mut usize,
}

impl Runtime {
    /// # Safety
    ///
    /// `frame` must be that of [`Jit::service`], and each listed reference zero or from `New`.
    unsafe extern "C" fn serve(
        &mut self,
        service: Service,
        a: i64,
        b: i64,
        frame: *mut usize,
    ) -> i64 {
        if matches!(service, Service::Print | Service::Leave | Service::Close) && !self.has_left {
            self.log.push([a, b]);
        }
        self.has_left |= matches!(service, Service::Leave | Service::Close);
        match service {
            Service::Print | Service::Close => 0,
            Service::Tick => {
                self.fuel = (self.fuel - 1).max(0);
                self.fuel
            }
            Service::New => {
                // SAFETY: passed on from the caller.
                unsafe { self.collect(frame) };
                self.allocate(a) as i64
            }
            Service::Throw | Service::Leave => {
                // SAFETY: passed on from the caller.
                unsafe { self.unwind(frame, [a, b]) }
            }
        }
    }

    fn allocate(&mut self, content: i64) -> *mut i64 {
        let cell = Box::into_raw(Box::new(content));
        self.live_cells.push(cell);
        cell
    }

    /// The frames of compiled code above `callee`, from the innermost.
    unsafe fn frames(&self, mut callee: *mut usize) -> impl Iterator<Item = Frame<'_>> {
        std::iter::from_fn(move || {
            // SAFETY: a compiled frame begins with its caller's pointer and the return address.
            let (pointer, return_address) = unsafe { (*callee as *mut usize, *callee.add(1)) };
            let site = self.sites.get(&return_address)?;
            callee = pointer;
            Some(Frame { site, return_address, pointer })
        })
    }

    unsafe fn collect(&mut self, frame: *mut usize) {
        let mut roots = Vec::new();
        // SAFETY: the stack maps name words within their frames, which hold cells or zero.
        unsafe {
            for Frame { site, pointer, .. } in self.frames(frame) {
                let stack = pointer.byte_sub(site.size).cast::<*mut i64>();
                roots.extend(site.references.iter().map(|&at| stack.byte_add(at)));
            }
            let (old_cells, mut moved) = (mem::take(&mut self.live_cells), HashMap::new());
            for root in roots.into_iter().filter(|&root| !(*root).is_null()) {
                *root = *moved.entry(*root).or_insert_with(|| self.allocate(**root));
            }
            self.moves += moved.len();
            old_cells.into_iter().for_each(|cell| *cell = STALE);
        }
    }

    unsafe fn unwind(&mut self, frame: *mut usize, payload: [i64; 2]) -> ! {
        self.unwinds += 1;
        // SAFETY: passed on from the caller.
        let frames = unsafe { self.frames(frame) };
        let mut covered = frames.filter(|frame| frame.site.handler_distance.is_some());
        let found = match self.has_left {
            true => covered.last(),
            false => covered.next(),
        };
        let frame = found.expect("the root catches everything");
        let distance = frame.site.handler_distance.unwrap();
        // SAFETY: a handler expects only these four registers, and no frame that is skipped owns
        // anything.
        unsafe {
            asm!(
                "mov rsp, rsi", "mov rbp, rdi", "jmp rcx",
                in("rsi") frame.pointer.byte_sub(frame.site.size),
                in("rdi") frame.pointer,
                in("rcx") frame.return_address.wrapping_add_signed(distance),
                in("rax") payload[0],
                in("rdx") payload[1],
                options(noreturn),
            )
        }
    }
}
