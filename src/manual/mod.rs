// The README and the pages in `docs`, as part of the rustdoc.
//
// A page's links are references, which it defines as paths to files. Markdown takes the first
// definition of a reference, so `links.md` goes in front and leads them to these modules instead.
// The manual's samples are run by `proptests`, which also keeps `links.md` current.

#![doc = include_str!("links.md")]
#![doc = include_str!("../../README.md")]
#![allow(
    rustdoc::invalid_rust_codeblocks,
    reason = "a page may show one function in several samples"
)]

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {$(
        #[doc = include_str!("links.md")]
        #[doc = include_str!(concat!("../../", $path))]
        pub mod $name {}
    )*};
}

macro_rules! sources {
    ($($name:ident,)*) => {$(
        #[doc = concat!("`cargo run --example ", stringify!($name), "`\n\n````rust")]
        #[doc = include_str!(concat!("../../examples/", stringify!($name), ".rs"))]
        #[doc = "````"]
        pub mod $name {}
    )*};
}

pages! {
    algorithm: "docs/algorithm.md",
    architecture: "docs/architecture.md",
    bytecode: "docs/bytecode.md",
    control_flow: "docs/control-flow.md",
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
    tutorial: "docs/tutorial.md",
    changelog: "CHANGELOG.md",
}

/// The examples that are one file each. The larger ones are crates in the repository.
pub mod examples {
    sources! {
        abs,
        check,
        guards,
        jump_threading,
        lower_ast,
        lowering,
        mistakes,
        one_loop,
        own_ir,
    }
}
