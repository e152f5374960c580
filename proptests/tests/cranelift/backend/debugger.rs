//! A debugger for the random programs. At each probe it reads the variables from the places that
//! the labels and `variable_ranges` give. The interpreter, on a twin of the program whose probes read
//! every variable, says what they should hold.

use std::arch::naked_asm;
use std::cell::RefCell;

use cranelift_codegen::ir::{self, AbiParam, InstBuilder, types::I64};
use cranelift_codegen::{LabelValueLoc, isa::CallConv};
use sealant::cranelift::{self, Exceptions, Place, Site, VariableRange};
use sealant::{Builder, Function, InlinedCall, Module};

use super::dialect::{Op, Tagged, Type, interpret};
use super::lowering::{self, Compiled};
use super::programs::{self, Debugging};
use crate::{machine::Jit, seeds};

/// Where a range comes from.
const LABELS: usize = 0;
const VARIABLE_RANGES: usize = 1;

/// One part of a variable that is in a known place at some addresses.
#[derive(Clone, Debug)]
struct Watch {
    origin: usize,
    /// The variable's position among a probe's operands.
    position: usize,
    scope: Option<InlinedCall>,
    function: usize,
    range: VariableRange<Type>,
}

/// The words that one run of a probe has found, with each reference followed.
type Seen = Vec<(Watch, i64)>;

#[derive(Default)]
struct Debugger {
    watches: Vec<Watch>,
    /// The inlined call of each probe in the code, by the number that it passes.
    scopes: Vec<Option<InlinedCall>>,
    seen: Vec<Seen>,
}

thread_local! {
    static DEBUGGER: RefCell<Debugger> = RefCell::default();
}

/// Calls [`probe`] in a convention that lets values stay in any register.
pub(super) fn emit_probe(at: &mut Site<Tagged>) {
    let number = DEBUGGER.with_borrow_mut(|debugger| {
        debugger.scopes.push(at.source().inlined_at(at.inst()));
        debugger.scopes.len() - 1
    });
    let mut signature = ir::Signature::new(CallConv::PreserveAll);
    signature.params.push(AbiParam::new(I64));
    let signature = at.func.import_signature(signature);
    let [address, number] =
        [probe as *const () as usize, number].map(|it| at.ins().iconst(I64, it as i64));
    at.ins().call_indirect(signature, address, &[number]);
}

/// Saves the registers in the order of their encodings, and passes them to [`look`].
#[unsafe(naked)]
extern "C" fn probe() {
    naked_asm!(
        ".irp r, r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, rbp, rax, rbx, rdx, rcx, rax",
        "push \\r",
        ".endr",
        "mov rsi, rsp",
        "sub rsp, 8",
        "call {look}",
        "add rsp, 8",
        ".irp r, rax, rcx, rdx, rbx, rax, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15",
        "pop \\r",
        ".endr",
        "ret",
        look = sym look,
    )
}

/// `saved` has the 16 registers, then the return address, and then the caller's frame.
unsafe extern "C" fn look(number: usize, saved: *const i64) {
    // SAFETY: the places are those of the caller's frame, and no cell is ever freed.
    DEBUGGER.with_borrow_mut(|debugger| unsafe {
        let (address, stack) = (*saved.add(16) as usize - 1, saved.add(17));
        let canonical_frame_address = (*saved.add(5) as *const i64).add(2);
        let watches = debugger.watches.iter().filter(|watch| {
            let offset = u32::try_from(address.wrapping_sub(watch.function));
            watch.scope == debugger.scopes[number]
                && offset.is_ok_and(|offset| watch.range.code.contains(&offset))
        });
        let read = |watch: &Watch| {
            let word = *match watch.range.place {
                Place::Register(it) => saved.add(it.to_real_reg().unwrap().hw_enc().into()),
                Place::Spilled(offset) => canonical_frame_address.byte_offset(offset as isize),
                Place::Root(offset) => stack.byte_add(offset as usize),
            };
            match (watch.range.ty, watch.range.part) {
                (Type::Ref, 0) | (Type::Any, 2) if word != 0 => *(word as *const i64),
                (Type::Byte, _) => (word as i8).into(),
                _ => word,
            }
        };
        let seen = watches.map(|watch| (watch.clone(), read(watch))).collect();
        debugger.seen.push(seen);
    });
}

fn watches(function: &Function<Tagged>, compiled: &Compiled, address: usize) -> Vec<Watch> {
    let code = compiled.context.compiled_code().unwrap();
    let ranges = cranelift::variable_ranges(function, code);
    let mut ranges = Vec::from_iter(ranges.into_iter().map(|it| (VARIABLE_RANGES, it)));
    for (var, part) in function.source_vars().flat_map(|var| [0, 1, 2].map(|part| (var, part))) {
        let label = cranelift::value_label(function, var, part);
        for range in code.value_labels_ranges.get(&label).into_iter().flatten() {
            let place = match range.loc {
                LabelValueLoc::Reg(register) => Place::Register(register),
                LabelValueLoc::CFAOffset(offset) => Place::Spilled(offset),
            };
            let (ty, code) = (function.declaration(var).ty, range.start..range.end);
            ranges.push((LABELS, VariableRange { var, ty, part, code, place }));
        }
    }
    let watches = ranges.into_iter().map(|(origin, range)| {
        let declaration = function.declaration(range.var);
        let (position, scope) = (declaration.name.parse().unwrap(), declaration.inlined_at);
        Watch { origin, position, scope, function: address, range }
    });
    watches.collect()
}

/// Runs `module`, and gives its log and what each probe has seen.
fn debug(
    module: &Module<Tagged>,
    optimizes: bool,
    exceptions: Exceptions,
) -> (Vec<[i64; 2]>, Vec<Seen>) {
    let mut jit = Jit::new(optimizes);
    let compiled = lowering::compile(&mut jit, module, exceptions);
    jit.module.finalize_definitions().unwrap();
    for (function, compiled) in module.functions().iter().zip(&compiled) {
        let address = jit.module.get_finalized_function(compiled.id).addr();
        DEBUGGER.with_borrow_mut(|it| it.watches.extend(watches(function, compiled, address)));
    }
    let log = jit.run(compiled.last().unwrap().id).log;
    (log, DEBUGGER.take().seen)
}

/// The word that the lowering keeps in one part of a datum.
fn word(range: &VariableRange<Type>, (ty, bits): (Type, i64)) -> i64 {
    match (range.ty, range.part) {
        (Type::Any, 0) => ty as i64,
        (Type::Any, part) if (part == 2) != (ty == Type::Ref) => 0,
        _ => bits,
    }
}

/// Gives how many parts were seen through labels and through `variable_ranges`, and how many of the
/// latter were in the slots of references.
fn check_random_programs(optimizes: bool) -> [usize; 3] {
    let mut counts = [0; 3];
    for seed in seeds(30) {
        let expected = interpret(&programs::module(seed, Debugging::Reading));
        let module = programs::module(seed, Debugging::Tracked);
        let exceptions = [Exceptions::Unwind, Exceptions::Status][seed as usize % 2];
        let (log, seen) = debug(&module, optimizes, exceptions);
        assert_eq!(log, expected.log, "seed {seed}:\n{module}");
        // With a status, the callers go on after a side exit.
        assert!(seen.len() >= expected.probes.len());
        for (seen, data) in seen.into_iter().zip(expected.probes) {
            for (watch, found) in seen {
                let expected = word(&watch.range, data[watch.position]);
                assert_eq!(found, expected, "seed {seed}, {watch:?}:\n{module}");
                counts[watch.origin] += 1;
                counts[2] += usize::from(matches!(watch.range.place, Place::Root(_)));
            }
        }
    }
    counts
}

#[test]
fn every_place_holds_its_variable() {
    let [labels, ranges, roots] = check_random_programs(false);
    assert!(labels > 3000 && ranges > labels && roots > 2000, "{labels}, {ranges}, {roots}");
}

#[test]
fn every_place_holds_its_variable_in_optimized_code() {
    let [labels, ranges, roots] = check_random_programs(true);
    assert!(labels > 800 && ranges > 3 * labels && roots > 2000, "{labels}, {ranges}, {roots}");
}

#[test]
fn a_copy_shows_from_its_assignment_on_and_only_in_its_arm() {
    // x = first; and twice: if turn is odd { x = second; probe } else { probe }; x = first
    let mut b = Builder::new(Tagged, "root");
    let [first, second] = [(); 2].map(|()| b.op(Op::Tick, []));
    let x = b.var("0", Type::Int);
    b.track(x);
    b.write(x, first);
    for _ in 0..2 {
        let turn = b.op(Op::Tick, []);
        let is_odd = b.op(Op::Low(1), [turn]);
        let branch = b.begin_if(is_odd);
        b.write(x, second);
        b.emit(Op::Probe, []);
        b.begin_else(&branch);
        b.emit(Op::Probe, []);
        b.end_if(branch);
        b.write(x, first);
    }
    b.emit(Op::Print, [first]);
    b.emit(Op::Print, [second]);
    b.ret([]);
    let mut module = Module::new(Tagged);
    module.add(b.finish().unwrap()).unwrap();

    for optimizes in [false, true] {
        let (log, seen) = debug(&module, optimizes, Exceptions::Status);
        let (first, second) = (log[0][1], log[1][1]);
        assert_eq!(seen.len(), 2);
        for (seen, expected) in seen.iter().zip([second, first]) {
            assert!(seen.iter().all(|it| it.1 == expected), "{seen:?}");
            assert!(seen.iter().any(|it| it.0.origin == VARIABLE_RANGES), "{seen:?}");
        }
    }
}

#[test]
fn a_variable_may_hold_a_hooks_needless_phi_in_a_function_with_stack_maps() {
    // `Hide` passes its operand through a phi if the number of values so far is odd.
    for padding in 0..2 {
        let mut b = Builder::new(Tagged, "root");
        let x = b.var("0", Type::Int);
        b.track(x);
        let number = b.op(Op::Tick, []);
        // This makes three values.
        (0..padding).for_each(|_| _ = b.op(Op::Tick, []));
        let passed = b.op(Op::Hide, [number]);
        b.write(x, passed);
        b.op(Op::New, [passed]);
        b.emit(Op::Probe, []);
        b.emit(Op::Print, [passed]);
        b.ret([]);
        let mut module = Module::new(Tagged);
        module.add(b.finish().unwrap()).unwrap();
        for optimizes in [false, true] {
            let (log, seen) = debug(&module, optimizes, Exceptions::Status);
            assert!(!seen[0].is_empty() && seen[0].iter().all(|it| it.1 == log[0][1]), "{seen:?}");
        }
    }
}
