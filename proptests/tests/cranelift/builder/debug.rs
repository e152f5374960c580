//! Source locations and value labels.

use cranelift_codegen::Context;
use cranelift_codegen::ir::{
    InstBuilder, JumpTableData, SourceLoc, UserExternalName, Value, ValueLabel, types::I32,
};
use cranelift_module::Module;
use sealant::cranelift::FunctionBuilder;

use super::{build, jit};

/// A loop that changes `x` and only reads `y`, and whose table repeats one `BlockCall`.
fn counting_loop(b: &mut FunctionBuilder, n: Value) {
    b.func.dfg.collect_debug_info();
    let [x, y] = [0, 1].map(|label| {
        let var = b.declare_var(I32);
        b.set_var_label(var, ValueLabel::from_u32(label));
        b.def_var(var, n);
        var
    });
    let (body, exit) = (b.create_block(), b.create_block());
    b.ins().jump(body, &[n.into()]);
    b.switch_to_block(body);
    b.set_srcloc(SourceLoc::new(8));
    let (left, right) = (b.use_var(x), b.use_var(y));
    b.set_val_label(right, ValueLabel::from_u32(2));
    let own = b.append_block_param(body, I32);
    let difference = b.ins().isub(left, right);
    b.def_var(x, difference);
    b.set_srcloc(SourceLoc::new(7));
    let again = b.func.dfg.block_call(body, &[own.into()]);
    let table = JumpTableData::new(b.func.dfg.block_call(exit, &[]), &[again; 3]);
    let table = b.func.create_jump_table(table);
    b.ins().br_table(difference, table);
    b.switch_to_block(exit);
    b.ins().return_(&[difference]);
}

#[test]
fn phis_follow_the_callers_parameters() {
    let text = build(counting_loop).unwrap().to_string();
    assert!(text.contains("block1(v3: i32, v1: i32):"), "{text}");
    assert_eq!(text.matches("block1(v3, v4)").count(), 3, "{text}");
}

#[test]
fn labels_and_locations_reach_the_machine_code() {
    let mut jit = jit();
    let mut context = Context::for_function(build(counting_loop).unwrap());
    let id = jit.declare_anonymous_function(&context.func.signature);
    jit.define_function(id.unwrap(), &mut context).unwrap();
    let code = context.compiled_code().unwrap();
    // The last label was put on a phi that is gone.
    for label in (0..3).map(ValueLabel::from_u32) {
        assert!(!code.value_labels_ranges[&label].is_empty(), "{label}");
    }
    let locations = code.buffer.get_srclocs_sorted();
    for bits in [7, 8] {
        assert!(locations.iter().any(|it| it.loc.bits() == bits), "{bits}");
    }
}

#[test]
fn labels_are_kept_only_if_debug_information_is_asked_for() {
    let func = build(|b, n| {
        let x = b.declare_var(I32);
        b.set_var_label(x, ValueLabel::from_u32(0));
        b.set_val_label(n, ValueLabel::from_u32(1));
        b.def_var(x, n);
        b.ins().return_(&[n]);
    });
    assert_eq!(func.unwrap().dfg.values_labels, None);
}

#[test]
fn a_function_that_has_moved_keeps_its_stencil_and_all_its_locations() {
    let names = [5, 3].map(|index| UserExternalName::new(0, index));
    for offsets in [[1, 2, 3], [1, 2, 0]] {
        let [here, there] = [100, 200].map(|start| {
            let locations = offsets.map(|offset| SourceLoc::new(start + offset));
            let func = build(|b, n| {
                names
                    .iter()
                    .for_each(|name| _ = b.func.declare_imported_user_function(name.clone()));
                for location in locations {
                    b.set_srcloc(location);
                    assert_eq!(b.srcloc(), location);
                    b.cursor().ins().ineg(n);
                }
                b.ins().return_(&[n]);
            });
            let func = func.unwrap();
            let insts = func.layout.block_insts(func.layout.entry_block().unwrap());
            assert!(insts.take(3).map(|inst| func.srcloc(inst)).eq(locations));
            assert!(func.params.user_named_funcs().values().eq(&names));
            func.stencil
        });
        assert!(here == there);
    }
}

#[test]
fn a_cursor_without_a_location_loses_no_later_one() {
    let func = build(|b, n| {
        let negated = b.cursor().ins().ineg(n);
        b.set_srcloc(SourceLoc::new(7));
        b.ins().return_(&[negated]);
    });
    let func = func.unwrap();
    let insts = func.layout.block_insts(func.layout.entry_block().unwrap());
    assert!(insts.map(|inst| func.srcloc(inst)).eq([SourceLoc::default(), SourceLoc::new(7)]));
}
