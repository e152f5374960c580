//! Compiles and runs the manual's Rust samples, each on its own. A few pages are whole
//! programs, which tests/project runs.

macro_rules! pages {
    ($($(#[$condition:meta])? $name:ident: $path:literal,)*) => {
        $(
            $(#[$condition])?
            #[doc = include_str!(concat!("../../", $path))]
            mod $name {}
        )*
    };
}

pages! {
    architecture: "docs/architecture.md",
    bytecode: "docs/bytecode.md",
    control_flow: "docs/control-flow.md",
    #[cfg(feature = "cranelift")]
    cranelift: "docs/cranelift.md",
    debug_information: "docs/debug-information.md",
    dialects: "docs/dialects.md",
    dynamic_languages: "docs/dynamic-languages.md",
    editing: "docs/editing.md",
    errors: "docs/errors.md",
    folding: "docs/folding.md",
    from_cranelift_frontend: "docs/from-cranelift-frontend.md",
    guards: "docs/guards.md",
    leaving_ssa: "docs/leaving-ssa.md",
    own_ir: "docs/own-ir.md",
    passes: "docs/passes.md",
    performance: "docs/performance.md",
    structured_control_flow: "docs/structured-control-flow.md",
    text_form: "docs/text-form.md",
}
