//! The dominance check: what its errors say, and that it agrees with Cranelift's verifier.

use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use fastrand::Rng;
use sealant::ErrorKind::{Dominance, UseBeforeDefinition};
use sealant::cranelift::FunctionBuilder;

use super::{blank, build, enter, is_valid, refused, target};

/// A line of this file, as an error shows it.
fn place(line: u32) -> String {
    format!("{}:{line}", file!())
}

#[test]
fn an_error_names_the_use_the_definition_and_the_path() {
    let mut lines = [0; 3];
    let error = build(|b, n| {
        let [arm, join] = [(); 2].map(|()| b.create_block());
        (_, lines[0]) = (b.ins().brif(n, arm, &[], join, &[]), line!());
        b.switch_to_block(arm);
        let negated;
        (negated, lines[1]) = (b.cursor().ins().ineg(n), line!());
        b.ins().jump(join, &[]);
        b.switch_to_block(join);
        (_, lines[2]) = (b.ins().return_(&[negated]), line!());
    });
    let [branch, definition, usage] = lines.map(place);
    let expected = format!(
        "v1 is used in block2, but a path there avoids its definition in block1
  at {usage}
  v1 is defined at {definition}
  on the path block0 → block2
  the branch on that path that was built last is at {branch}"
    );
    assert_eq!(error.unwrap_err().to_string(), expected);
}

#[test]
fn an_error_names_the_call_that_moved_an_edge_onto_the_path() {
    let mut line = 0;
    let error = build(|b, n| {
        let [arm, other, join] = [(); 3].map(|()| b.create_block());
        let branch = b.ins().brif(n, arm, &[], other, &[]);
        b.switch_to_block(arm);
        let negated = b.ins().ineg(n);
        b.ins().jump(join, &[]);
        b.switch_to_block(join);
        b.ins().return_(&[negated]);
        (_, line) = (b.change_jump_destination(branch, other, join), line!());
    });
    let text = error.unwrap_err().to_string();
    assert!(text.ends_with(&format!("was moved onto that path at {}", place(line))), "{text}");
}

/// Ends the entry with an `if` that has one arm, whose parameter is returned with the join.
fn one_arm(b: &mut FunctionBuilder, n: Value) -> (Value, Block) {
    let [arm, join] = [(); 2].map(|()| b.create_block());
    let param = b.append_block_param(arm, I32);
    b.ins().brif(n, arm, &[n.into()], join, &[]);
    b.switch_to_block(arm);
    b.ins().jump(join, &[]);
    b.switch_to_block(join);
    (param, join)
}

#[test]
fn a_wrong_write_is_a_fault_only_if_it_is_read() {
    let mut line = 0;
    let mut program = |is_read: bool| {
        build(|b, n| {
            let (x, (param, _), exit) = (b.declare_var(I32), one_arm(b, n), b.create_block());
            (_, line) = (b.def_var(x, param), line!());
            b.ins().jump(exit, &[]);
            b.switch_to_block(exit);
            let result = if is_read { b.use_var(x) } else { n };
            let last = b.create_block();
            b.def_var(x, n);
            b.ins().brif(result, exit, &[], last, &[]);
            b.switch_to_block(last);
            b.ins().return_(&[n]);
        })
    };
    program(false).unwrap();
    let text = program(true).unwrap_err().to_string();
    assert!(text.starts_with("v1 is used in block2, but a path there avoids"), "{text}");
    assert!(text.contains(&format!("written to var0 in block2, at {}", place(line))), "{text}");
    assert!(text.contains("v1 is defined at"), "{text}");
}

#[test]
fn a_fault_that_a_moved_edge_mends_is_no_error() {
    let func = build(|b, n| {
        let (entry, (param, join)) = (b.current_block().unwrap(), one_arm(b, n));
        b.ins().return_(&[param]);
        let (branch, otherwise) = (b.func.layout.last_inst(entry).unwrap(), b.create_block());
        b.change_jump_destination(branch, join, otherwise);
        b.switch_to_block(otherwise);
        b.ins().return_(&[n]);
    });
    func.unwrap();
}

#[test]
fn instructions_that_are_changed_by_hand_are_checked_too() {
    refused(UseBeforeDefinition, "v2 is used in block0 before its definition", |b, n| {
        let (first, second) = (b.ins().ineg(n), b.ins().ineg(n));
        b.ins().return_(&[first]);
        let inst = b.func.dfg.value_def(first).unwrap_inst();
        b.func.dfg.inst_args_mut(inst)[0] = second;
    });
    refused(Dominance, "v1 is used in block0, but its definition is not in the layout", |b, n| {
        let value = b.ins().ineg(n);
        b.ins().return_(&[value]);
        let inst = b.func.dfg.value_def(value).unwrap_inst();
        b.func.layout.remove_inst(inst);
    });
}

/// Fills blocks in a random order with code that now and then uses a value from anywhere.
macro_rules! careless_program {
    ($b:ident, $seed:ident) => {{
        let (mut rng, n) = (Rng::with_seed($seed), enter!($b));
        let vars = [(); 2].map(|()| $b.declare_var(I32));
        let blocks: Vec<_> = (0..rng.usize(2..10)).map(|_| $b.create_block()).collect();
        $b.ins().jump(blocks[0], &[]);
        let mut order = Vec::from_iter(0..blocks.len());
        let (mut all, mut results) = (vec![n], vec![n]);
        let is_forward = rng.bool();
        if rng.bool() {
            rng.shuffle(&mut order);
        }
        for position in order {
            if is_forward && position == 0 {
                $b.seal_block(blocks[0]);
            }
            $b.switch_to_block(blocks[position]);
            let mut own = vec![n];
            for _ in 0..rng.usize(..5) {
                // A stray read is never written, since a phi could then be defined by itself alone.
                let step = rng.u8(..3);
                let strays = if step == 0 { &results } else { &all };
                let pool = if rng.u8(..3) == 0 { strays } else { &own };
                let (value, var) = (pool[rng.usize(..pool.len())], vars[rng.usize(..2)]);
                match step {
                    0 => $b.def_var(var, value),
                    1 => own.push($b.use_var(var)),
                    _ => {
                        results.push($b.ins().ineg(value));
                        own.extend(results.last());
                    }
                }
            }
            let (last, first) = (own[own.len() - 1], if is_forward { position + 1 } else { 0 });
            all.extend(own);
            let mut target = || rng.choice(&blocks[first..]).copied();
            match (target(), target()) {
                (Some(a), Some(b)) if a == b => $b.ins().jump(a, &[]),
                (Some(a), Some(b)) => $b.ins().brif(last, a, &[], b, &[]),
                _ => $b.ins().return_(&[last]),
            };
        }
        $b.seal_all_blocks();
    }};
}

#[test]
fn a_function_is_refused_only_if_it_is_wrong_with_cranelift_frontend_too() {
    let (config, mut refusals, mut total) = (target(), 0, 0);
    let mut context = sealant::cranelift::FunctionBuilderContext::new();
    context.allow_unwritten();
    for seed in crate::seeds(1500) {
        let (mut ours, mut theirs) = (blank(), blank());
        let mut their_context = cranelift_frontend::FunctionBuilderContext::new();
        let mut b = cranelift_frontend::FunctionBuilder::new(&mut theirs, &mut their_context);
        careless_program!(b, seed);
        b.finalize(config);

        let mut b = FunctionBuilder::new(&mut ours, &mut context);
        careless_program!(b, seed);
        let outcome = b.try_finalize(config);
        assert_eq!(outcome.is_ok(), is_valid(&ours), "seed {seed}: {outcome:?}\n{ours}");
        if let Err(error) = outcome {
            assert!(
                matches!(error.kind(), Dominance | UseBeforeDefinition),
                "seed {seed}: {error}"
            );
            assert!(!is_valid(&theirs), "seed {seed}: {error}\n{ours}\n{theirs}");
            refusals += 1;
        }
        total += 1;
    }
    assert!((total / 20..total * 9 / 10).contains(&refusals), "{refusals} of {total}");
}
