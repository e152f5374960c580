//! Changing and removing a module's functions.

use sealant::basic::Basic;
use sealant::{Builder, Module, Signature};

use crate::Editor;

fn module(names: &[&str]) -> Module<Basic> {
    let mut module = Module::new(Basic);
    module.import(Signature::new("outside", [], [])).unwrap();
    for name in names {
        let mut b = Builder::new(Basic, name);
        b.ret([]);
        module.add(b.finish().unwrap()).unwrap();
    }
    module
}

#[track_caller]
fn assert_holds(module: &Module<Basic>, names: &[&str]) {
    assert!(module.functions().iter().map(|it| it.name()).eq(names.iter().copied()));
    for name in ["a", "b", "c", "d"] {
        let found = module.function(name).map(|it| it.name());
        assert_eq!(found, names.contains(&name).then_some(name));
    }
    assert!(module.signature("outside").is_some());
}

#[test]
fn removing_keeps_the_order_and_frees_the_name() {
    let mut module = module(&["a", "b", "c", "d"]);
    let b = module.remove("b").unwrap();
    assert_holds(&module, &["a", "c", "d"]);
    assert!(module.remove("b").is_none() && module.remove("outside").is_none());
    module.add(b).unwrap();
    module.retain(|it| !["a", "d"].contains(&it.name()));
    assert_holds(&module, &["c", "b"]);
}

#[test]
fn a_function_is_edited_by_name() {
    let mut module = module(&["a", "b"]);
    assert!(module.function_mut("outside").is_none());
    Editor::new(module.function_mut("b").unwrap()).unwrap().add_block("");
    assert!(module.functions().iter().map(|it| it.blocks().count()).eq([1, 2]));
}
