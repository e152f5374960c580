//! The same calls give code that does the same with Sealant's builder as with cranelift-frontend's.

use cranelift_codegen::ir::types::*;
use cranelift_codegen::ir::{
    self, BlockArg, ExceptionTableData, ExceptionTableItem, InstBuilder, JumpTableData,
    MemFlagsData, StackSlotData, StackSlotKind, Value,
};
use cranelift_codegen::isa::CallConv;
use cranelift_module::Module;
use fastrand::Rng;
use sealant::ErrorKind;

use super::{enter, move_by_hand};
use crate::machine::{self, Jit, Service};
use crate::seeds;

const TYPES: [Type; 15] =
    [I8, I16, I32, I64, I128, F16, F32, F64, F128, I8X16, I16X8, I32X4, I64X2, F32X4, F64X2];

/// What a front-end has seen as it built.
#[derive(Default, PartialEq, Debug)]
struct Seen {
    /// What `is_unreachable` said of each block.
    unreachable: Vec<bool>,
    moved_edges: usize,
}

fn seals_early(seed: u64) -> bool {
    !seed.is_multiple_of(3)
}

/// Fills a function with the random program for `$seed`. Both builders have these calls.
///
/// Every block but the entry has one parameter of its own, which it prints. Variables of `TYPES` may
/// be unwritten, and two more hold references.
macro_rules! build {
    ($b:ident, $switch:ty, $jit:ident, $seed:ident, $redirect:expr) => {{
        let (context, mut seen) = (enter!($b), Seen::default());
        let mut rng = Rng::with_seed($seed);
        let service = $jit.module.declare_func_in_func($jit.service, $b.func);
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
        let cells = [(); 2].map(|()| $b.declare_var(I64));
        for var in cells {
            $b.declare_var_needs_stack_map(var);
            let content = int!(rng.i64(..));
            let cell = serve!(New, content, content);
            $b.def_var(var, cell);
        }
        let blocks: Vec<_> = (0..rng.usize(3..8)).map(|_| $b.create_block()).collect();
        let params = Vec::from_iter(blocks.iter().map(|&it| $b.append_block_param(it, I64)));
        let end = $b.create_block();
        $b.ins().jump(blocks[0], &[context.into()]);

        let (mut unsealed, mut branches) = (blocks.clone(), Vec::new());
        let mut order: Vec<_> = (0..blocks.len()).collect();
        rng.shuffle(&mut order);
        for position in order {
            $b.switch_to_block(blocks[position]);
            seen.unreachable.push($b.is_unreachable());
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
                (unsealed[rng.usize(..unsealed.len())], [BlockArg::from(own[rng.usize(..2)])])
            });
            let mask = int!(3);
            let low = $b.ins().band(fuel, mask);
            match rng.u8(..6) {
                0 => _ = $b.ins().jump(a.0, &a.1),
                1 => _ = $b.ins().brif(low, a.0, &a.1, b.0, &b.1),
                2 => {
                    let calls = [a, b, c, d].map(|(to, args)| $b.func.dfg.block_call(to, &args));
                    let table =
                        $b.func.create_jump_table(JumpTableData::new(calls[0], &calls[1..]));
                    let index = $b.ins().ireduce(I32, low);
                    $b.ins().br_table(index, table);
                }
                3 => {
                    // Most keys lie near the selector, which may wrap round, and some lie far off.
                    let ty = TYPES[rng.usize(..5)];
                    let largest = u128::MAX >> (128 - ty.bits());
                    let first = [0, largest / 2 - 5, largest - 9, rng.u128(..)][rng.usize(..4)];
                    fill_slot!([first as i64, (first >> 64) as i64]);
                    let (start, mask) = ($b.ins().stack_load(I64, ty, slot, 0), int!(15));
                    let step = $b.ins().band(fuel, mask);
                    let step = $b.ins().ireduce(I8, step);
                    let step = if ty == I8 { step } else { $b.ins().uextend(ty, step) };
                    let selector = $b.ins().iadd(start, step);
                    let (arms, mut switch) =
                        ([(); 4].map(|()| $b.create_block()), <$switch>::new());
                    for _ in 0..rng.usize(..16) {
                        let distance = [0, 0, 0, 1 << 32, 1 << 64][rng.usize(..5)] + rng.u128(..16);
                        let key = first.wrapping_add(distance) & largest;
                        // cranelift-frontend extends the sign of such a key, in a run of several.
                        let is_mishandled = ty == I128 && key >> 63 == 1;
                        if !switch.entries().contains_key(&key) && !is_mishandled {
                            switch.set_entry(key, arms[rng.usize(1..4)]);
                        }
                    }
                    switch.emit(&mut $b, selector, arms[0]);
                    for (number, (to, args)) in [a, b, c, d].into_iter().enumerate() {
                        $b.seal_block(arms[number]);
                        $b.switch_to_block(arms[number]);
                        let number = int!(number as i64);
                        serve!(Print, number, fuel);
                        $b.ins().jump(to, &args);
                    }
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

            branches.extend($b.func.layout.last_inst($b.current_block().unwrap()));
            for _ in 0..3 {
                let (branch, dfg) = (branches[rng.usize(..branches.len())], &$b.func.dfg);
                let [old, new] = [(); 2].map(|()| unsealed[rng.usize(..unsealed.len())]);
                let calls =
                    dfg.insts[branch].branch_destination(&dfg.jump_tables, &dfg.exception_tables);
                let count = |to| calls.iter().filter(|it| it.block(&dfg.value_lists) == to).count();
                // cranelift-frontend loses count if a branch names either block twice.
                if (count(old), count(new)) == (1, 0) {
                    $redirect(&mut $b, branch, old, new);
                    seen.moved_edges += 1;
                }
            }
            if seals_early($seed) && unsealed.len() > 2 && rng.bool() {
                $b.seal_block(unsealed.swap_remove(rng.usize(..unsealed.len())));
            }
        }
        $b.switch_to_block(end);
        $b.ins().return_(&[]);
        $b.seal_all_blocks();
        seen
    }};
}

fn ours(func: &mut ir::Function, jit: &mut Jit, seed: u64, by_hand: bool) -> Option<Seen> {
    use sealant::cranelift::{FunctionBuilder, FunctionBuilderContext, Switch};
    let mut context = FunctionBuilderContext::new();
    context.allow_unwritten();
    let mut b = FunctionBuilder::new(func, &mut context);
    let redirect = if by_hand {
        move_by_hand
    } else {
        |b: &mut FunctionBuilder, inst, old, new| b.change_jump_destination(inst, old, new)
    };
    let seen = build!(b, Switch, jit, seed, redirect);
    match b.try_finalize(jit.module.target_config()) {
        Ok(()) => Some(seen),
        // A read in a sealed block may have missed an edge that was led there by hand.
        Err(error) if by_hand && seals_early(seed) && error.kind() == ErrorKind::SealedTarget => {
            None
        }
        Err(error) => panic!("seed {seed}: {error}\n{func}"),
    }
}

fn theirs(func: &mut ir::Function, jit: &mut Jit, seed: u64) -> Option<Seen> {
    use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Switch};
    let mut context = FunctionBuilderContext::new();
    let mut b = FunctionBuilder::new(func, &mut context);
    let seen = build!(b, Switch, jit, seed, FunctionBuilder::change_jump_destination);
    b.finalize(jit.module.target_config());
    Some(seen)
}

fn run(
    seed: u64,
    build: impl FnOnce(&mut ir::Function, &mut Jit) -> Option<Seen>,
) -> Option<(ir::Function, Seen, machine::Runtime)> {
    let (mut jit, mut func) = (Jit::new(seed.is_multiple_of(2)), ir::Function::new());
    func.signature = machine::signature(CallConv::SystemV, 0, 0);
    let seen = build(&mut func, &mut jit)?;
    let id = jit.module.declare_anonymous_function(&func.signature).unwrap();
    jit.define(id, func.clone());
    Some((func, seen, jit.run(id)))
}

#[test]
fn random_functions_print_the_same_with_both_builders() {
    let (mut moves, mut unwinds, mut moved_edges, mut moved_by_hand) = (0, 0, 0, 0);
    for seed in seeds(80) {
        let (_, expected, reference) = run(seed, |func, jit| theirs(func, jit, seed)).unwrap();
        let (text, seen, result) = run(seed, |func, jit| ours(func, jit, seed, false)).unwrap();
        assert_eq!((&seen, &result.log), (&expected, &reference.log), "seed {seed}:\n{text}");
        (moves, unwinds) = (moves + result.moves, unwinds + result.unwinds);
        moved_edges += seen.moved_edges;
        if seen.moved_edges > 0
            && let Some((text, _, result)) = run(seed, |func, jit| ours(func, jit, seed, true))
        {
            assert_eq!(result.log, reference.log, "seed {seed}, by hand:\n{text}");
            moved_by_hand += seen.moved_edges;
        }
    }
    let counts = [moves, unwinds, moved_edges, moved_by_hand];
    assert!(counts.iter().all(|&count| count >= 5), "{counts:?}");
}
