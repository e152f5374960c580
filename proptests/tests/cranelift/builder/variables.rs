//! The same calls give code that does the same with Sealant's builder as with cranelift-frontend's.

use cranelift_codegen::ir::types::*;
use cranelift_codegen::ir::{
    self, BlockArg, ExceptionTableData, ExceptionTableItem, InstBuilder, JumpTableData,
    MemFlagsData, StackSlotData, StackSlotKind, Value,
};
use cranelift_codegen::isa::CallConv;
use cranelift_module::Module;
use fastrand::Rng;

use crate::machine::{self, Jit, Service};
use crate::seeds;

const TYPES: [Type; 15] =
    [I8, I16, I32, I64, I128, F16, F32, F64, F128, I8X16, I16X8, I32X4, I64X2, F32X4, F64X2];

/// Fills a function with the random program for `$seed`. Both builders have these calls.
///
/// Every block but the entry has one parameter of its own, which it prints. Variables of `TYPES` may
/// be unwritten, and two more hold references.
macro_rules! build {
    ($b:ident, $entry:ident, $jit:ident, $seed:ident, $declared:expr) => {{
        let mut rng = Rng::with_seed($seed);
        let service = $jit.module.declare_func_in_func($jit.service, $b.func);
        let context = $b.block_params($entry)[0];
        let slot = StackSlotData::new(StackSlotKind::ExplicitSlot, 16, 4);
        let slot = $b.func.create_sized_stack_slot(slot);
        macro_rules! int {
            ($int:expr) => {
                $b.ins().iconst(I64, $int)
            };
        }
        macro_rules! serve {
            ($service:ident, $x:expr, $y:expr) => {{
                let args = [context, int!(Service::$service as i64), $x, $y];
                let call = $b.ins().call(service, &args);
                $b.inst_results(call)[0]
            }};
        }
        macro_rules! fill_slot {
            ($words:expr) => {
                for (word, offset) in $words.into_iter().zip([0, 8]) {
                    let word = int!(word);
                    $b.ins().stack_store(I64, word, slot, offset);
                }
            };
        }

        let types: Vec<_> = (0..3).map(|_| TYPES[rng.usize(..TYPES.len())]).collect();
        let vars: Vec<_> = types.iter().map(|&ty| [(); 2].map(|()| $b.declare_var(ty))).collect();
        for &var in vars.iter().flatten() {
            $declared(&mut $b, var);
        }
        let cells = [(); 2].map(|()| $b.declare_var(I64));
        for var in cells {
            $b.declare_var_needs_stack_map(var);
            let content = int!(rng.i64(..));
            let cell = serve!(New, content, content);
            $b.def_var(var, cell);
        }
        let blocks: Vec<_> = (0..rng.usize(2..7)).map(|_| $b.create_block()).collect();
        let params = Vec::from_iter(blocks.iter().map(|&it| $b.append_block_param(it, I64)));
        let end = $b.create_block();
        $b.ins().jump(blocks[0], &[context.into()]);

        let mut order: Vec<_> = (0..blocks.len()).collect();
        rng.shuffle(&mut order);
        for position in order {
            $b.switch_to_block(blocks[position]);
            let (param, body) = (params[position], $b.create_block());
            let fuel = serve!(Tick, param, param);
            $b.ins().brif(fuel, body, &[], end, &[]);
            $b.seal_block(body);
            $b.switch_to_block(body);
            // The context's address differs from run to run.
            let is_first = $b.ins().icmp(ir::condcodes::IntCC::Equal, param, context);
            let param = $b.ins().select(is_first, fuel, param);
            serve!(Print, param, fuel);

            for _ in 0..rng.usize(..8) {
                let (kind, which) = (rng.usize(..types.len()), rng.usize(..2));
                let var = vars[kind][which];
                match rng.u8(..7) {
                    0 => {
                        fill_slot!([rng.i64(..), rng.i64(..)]);
                        let value = $b.ins().stack_load(I64, types[kind], slot, 0);
                        $b.def_var(var, value);
                    }
                    1 => {
                        let pair = if rng.bool() { vars[kind] } else { cells };
                        let value = $b.use_var(pair[1 - which]);
                        $b.def_var(pair[which], value);
                    }
                    2 => {
                        let cell = serve!(New, fuel, fuel);
                        $b.def_var(cells[which], cell);
                    }
                    3 => {
                        let cell = $b.use_var(cells[which]);
                        let content = $b.ins().load(I64, MemFlagsData::trusted(), cell, 0);
                        serve!(Print, content, content);
                    }
                    _ => {
                        let value = $b.use_var(var);
                        fill_slot!([0, 0]);
                        $b.ins().stack_store(I64, value, slot, 0);
                        let [low, high] = [0, 8].map(|at| $b.ins().stack_load(I64, I64, slot, at));
                        serve!(Print, low, high);
                    }
                }
            }

            let own: [Value; 2] = [fuel, int!(rng.i64(..))];
            let [a, b, c, d] = [(); 4].map(|()| {
                (blocks[rng.usize(..blocks.len())], [BlockArg::from(own[rng.usize(..2)])])
            });
            let mask = int!(3);
            let low = $b.ins().band(fuel, mask);
            match rng.u8(..5) {
                0 => _ = $b.ins().jump(a.0, &a.1),
                1 => _ = $b.ins().brif(low, a.0, &a.1, b.0, &b.1),
                2 => {
                    let calls = [a, b, c, d].map(|(to, args)| $b.func.dfg.block_call(to, &args));
                    let table =
                        $b.func.create_jump_table(JumpTableData::new(calls[0], &calls[1..]));
                    let index = $b.ins().ireduce(I32, low);
                    $b.ins().br_table(index, table);
                }
                _ => {
                    let (throw, new) = (int!(Service::Throw as i64), int!(Service::New as i64));
                    let request = $b.ins().select(low, new, throw);
                    let dfg = &mut $b.func.dfg;
                    let handler = dfg.block_call(b.0, &[BlockArg::TryCallExn(1)]);
                    let handler = [ExceptionTableItem::Default(handler)];
                    let (signature, next) =
                        (dfg.ext_funcs[service].signature, dfg.block_call(a.0, &a.1));
                    let table = dfg
                        .exception_tables
                        .push(ExceptionTableData::new(signature, next, handler));
                    $b.ins().try_call(service, &[context, request, fuel, param], table);
                }
            }
        }
        $b.switch_to_block(end);
        $b.ins().return_(&[]);
    }};
}

fn ours(func: &mut ir::Function, jit: &mut Jit, seed: u64) {
    use sealant::cranelift::{FunctionBuilder, FunctionBuilderContext};
    let mut context = FunctionBuilderContext::new();
    let mut b = FunctionBuilder::new(func, &mut context);
    let entry = b.entry();
    build!(b, entry, jit, seed, FunctionBuilder::allow_unwritten);
    b.finalize(I64).unwrap();
}

fn theirs(func: &mut ir::Function, jit: &mut Jit, seed: u64) {
    use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
    let mut context = FunctionBuilderContext::new();
    let mut b = FunctionBuilder::new(func, &mut context);
    let entry = b.create_block();
    b.append_block_params_for_function_params(entry);
    b.switch_to_block(entry);
    b.seal_block(entry);
    build!(b, entry, jit, seed, |_: &mut FunctionBuilder, _| ());
    b.seal_all_blocks();
    b.finalize(jit.module.target_config());
}

#[test]
fn random_functions_print_the_same_with_both_builders() {
    let (mut moves, mut unwinds) = (0, 0);
    for seed in seeds(100) {
        let [(text, ours), (_, theirs)] = [ours, theirs].map(|build| {
            let (mut jit, mut func) = (Jit::new(seed % 2 == 0), ir::Function::new());
            func.signature = machine::signature(CallConv::SystemV, 0, 0);
            build(&mut func, &mut jit, seed);
            let id = jit.module.declare_anonymous_function(&func.signature);
            let id = id.unwrap();
            jit.define(id, func.clone());
            (func, jit.run(id))
        });
        assert_eq!(ours.log, theirs.log, "seed {seed}:\n{text}");
        moves += ours.moves;
        unwinds += ours.unwinds;
    }
    assert!(moves >= 5 && unwinds >= 5, "{moves}, {unwinds}");
}
