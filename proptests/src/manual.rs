//! Compiles and runs every Rust sample in the manual.

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {
        $(
            #[doc = include_str!(concat!("../../", $path))]
            mod $name {}
        )*
    };
}

pages! {
    control_flow: "docs/control-flow.md",
    editing: "docs/editing.md",
    errors: "docs/errors.md",
    leaving_ssa: "docs/leaving-ssa.md",
    structured_control_flow: "docs/structured-control-flow.md",
    text_form: "docs/text-form.md",
    dialects: "docs/dialects.md",
    from_cranelift_frontend: "docs/from-cranelift-frontend.md",
    own_ir: "docs/own-ir.md",
    guards: "docs/guards.md",
    folding: "docs/folding.md",
}
