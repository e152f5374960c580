//! Both libraries must really pay for all that [`Usage::Kept`] promises.

use std::collections::HashSet;

use super::run::{self, Runs};
use crate::engines::cranelift::Cranelift;
use crate::engines::ours::{Sealant, Then};
use crate::engines::{Engine, EngineName, Usage};
use crate::inputs::random;
use crate::measure;

#[test]
fn both_sides_get_the_same_names_and_spans() {
    let trace = random::structured(5, 200);
    let mut sealant: Sealant = Sealant::new(true, Then::Verify, Usage::Kept);
    let mut cranelift: Cranelift = Cranelift::new(true, Usage::Kept);
    for _ in 0..2 {
        sealant.build(&trace).unwrap();
        cranelift.build(&trace).unwrap();
    }
    let (ours, theirs) = (sealant.function().unwrap(), &cranelift.function);
    assert_eq!(ours.run(1), run::directly(&trace, 1));

    let our_insts = ours.blocks().flat_map(|block| ours.insts(block));
    let spans: Vec<_> = our_insts.map(|it| ours.inst_span(it).unwrap().start).collect();
    let layout = &theirs.layout;
    let their_insts = layout.blocks().flat_map(|block| layout.block_insts(block));
    assert!(their_insts.map(|it| theirs.srcloc(it).bits()).eq(spans.iter().copied()));
    assert!(spans.is_sorted_by(|a, b| a < b));

    let names = &cranelift.names;
    assert_eq!(names.block_ends.len() as u32, trace.blocks - 1);
    assert_eq!(names.var_ends.len() as u32, trace.vars);
    let ends = [&[ours.name().len() as u32], &*names.block_ends, &names.var_ends].concat();
    let name = |&[start, end]: &[u32; 2]| &names.text[start as usize..end as usize];
    let their_names: HashSet<_> = ends.array_windows().map(name).collect();
    assert!(ours.phi_count() > 0 && !their_names.contains(""));
    for block in ours.blocks().skip(1) {
        assert!(their_names.contains(ours.block_name(block).unwrap()));
        for &phi in ours.params(block) {
            assert!(their_names.contains(ours.value_name(phi).unwrap()));
        }
    }
}

#[test]
fn the_heap_grows_with_the_functions_only_if_they_are_kept() {
    let traces = vec![random::structured(5, 200); 40];
    for &name in EngineName::LIBRARIES {
        let growth = |usage| {
            let peak = |traces| measure::start("", traces, name, usage).unwrap().1.peak_bytes;
            peak(&traces[..]) / peak(&traces[..4])
        };
        assert!(growth(Usage::Kept) >= 4, "{name}");
        assert_eq!(growth(Usage::Reused), 1, "{name}");
    }
}
