//! Both routes to Cranelift's IR pass its verifier, on any graph and in any order.

use cranelift_codegen::settings::{self, Flags};

use crate::engines::native::{Route, Translated, Variables};
use crate::engines::{Engine, Sealant};
use crate::inputs::{random, shapes::SHAPES};
use crate::trace::UnwrittenReads;

#[test]
fn both_routes_verify_and_keep_no_needless_phi() {
    let flags = Flags::new(settings::builder());
    let (mut sealant, mut variables) = (Sealant::default(), Variables::default());
    let mut translated = Translated::default();
    let tangled = (0..300).map(|seed| random::tangled(seed, 1 + seed as u32 % 23));
    let traces = tangled.chain(SHAPES.iter().map(|shape| shape.trace(20)));
    let sound = traces.filter(|trace| trace.unwritten != UnwrittenReads::Reported);
    for (number, trace) in sound.enumerate() {
        sealant.build(&trace).unwrap();
        for route in [&mut variables as &mut dyn Route, &mut translated] {
            route.build(&trace).unwrap();
            let verdict = cranelift_codegen::verify_function(route.function(), &flags);
            assert_eq!(verdict, Ok(()), "trace {number}");
        }
        assert_eq!(translated.phi_count(), sealant.phi_count(), "trace {number}");
        assert_eq!(variables.phi_count(), sealant.phi_count(), "trace {number}");
    }
}
