//! The tests of `sealant-wasm`, in one binary so that wasmi is linked once.

mod cases;
mod command;
mod programs;
mod sections;
mod shapes;
mod spec;

use sealant_wasm::Module;
use wasmi::{Engine, Instance, Store};

/// Rewrites a module, after verifying each of its functions as a whole.
fn rewrite(bytes: &[u8]) -> Vec<u8> {
    let module = Module::parse(bytes).unwrap();
    for function in module.functions() {
        function.unwrap().verify().unwrap();
    }
    module.rewrite().unwrap()
}

fn rewrite_inlined(bytes: &[u8]) -> Vec<u8> {
    Module::parse(bytes).unwrap().rewrite_inlined().unwrap()
}

/// Calls each exported function in order, and lists `name=value` or `name=trap`.
fn run_exports(bytes: &[u8]) -> String {
    let mut store = Store::new(&Engine::default(), ());
    let module = wasmi::Module::new(store.engine(), bytes).unwrap();
    let instance = Instance::new(&mut store, &module, &[]).unwrap();
    let mut output = String::new();
    for payload in wasmparser::Parser::new(0).parse_all(bytes) {
        let wasmparser::Payload::ExportSection(exports) = payload.unwrap() else {
            continue;
        };
        for name in exports.into_iter().map(|export| export.unwrap().name) {
            let mut results = [wasmi::Val::I32(0)];
            let outcome =
                instance.get_func(&store, name).unwrap().call(&mut store, &[], &mut results);
            output += &match (outcome, results) {
                (Err(error), _) if error.as_trap_code().is_some() => format!("{name}=trap\n"),
                (Ok(()), [wasmi::Val::I32(value)]) => format!("{name}={value}\n"),
                (Ok(()), [wasmi::Val::I64(value)]) => format!("{name}={value}\n"),
                other => panic!("{name} gave {other:?}"),
            };
        }
    }
    output
}
