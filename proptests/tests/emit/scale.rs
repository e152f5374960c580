//! Output stays small and shallow, and nothing recurses, on large functions.

use sealant::emit::{Slots, Structure};
use sealant_proptests::emit::shapes::{DEEP, FLAT, Shape};
use sealant_proptests::emit::target::ends_of_arms;
use sealant_proptests::on_stack_of;

use crate::behaviour::{check_runs, parse};

/// The structure's length and depth.
fn measure(shape: &Shape, n: usize) -> (usize, usize) {
    let structure = Structure::new(&Slots::new(&parse(&(shape.text)(n))).unwrap());
    ends_of_arms(structure.steps());
    (structure.steps().len(), structure.depth())
}

#[test]
fn shapes_keep_their_behaviour() {
    for shape in FLAT.iter().chain(DEEP) {
        for n in [2, 3, 7, 400] {
            check_runs(&Slots::new(&parse(&(shape.text)(n))).unwrap(), 10, 100);
        }
    }
}

#[test]
fn sequences_stay_flat() {
    for shape in FLAT {
        let (_, depth) = measure(shape, 300);
        assert!(depth <= 5, "{} is {depth} deep", shape.name);
    }
}

#[test]
fn shapes_with_few_live_values_need_few_slots() {
    let is_crowded = |name| matches!(name, "rotation" | "many_live_values");
    for shape in FLAT.iter().chain(DEEP).filter(|it| !is_crowded(it.name)) {
        let count = Slots::new(&parse(&(shape.text)(300))).unwrap().types().len();
        assert!(count <= 4, "{} has {count} slots", shape.name);
    }
}

#[test]
fn steps_grow_linearly_on_a_small_stack() {
    let test = || {
        for shape in FLAT.iter().chain(DEEP) {
            let ((small, _), (large, _)) = (measure(shape, 200), measure(shape, 2000));
            assert!(large <= 11 * small, "{}: {small}, {large}", shape.name);
        }
    };
    on_stack_of(64 << 10, test);
}
