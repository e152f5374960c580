//! The tests of `sealant::cranelift`. They stand here so that a plain `cargo test` does not compile
//! Cranelift.

mod builder;
mod hooks;

// These run native code under an unwinder and a collector, which know one architecture.
#[cfg(all(target_arch = "x86_64", unix))]
mod native {
    mod collector;
    mod dialect;
    mod lowering;
    mod machine;
    mod programs;
    mod properties;
    mod variables;

    /// The seeds to try: `usual` many, unless `PROPTEST_CASES` asks for others.
    fn seeds(usual: u64) -> std::ops::Range<u64> {
        0..std::env::var("PROPTEST_CASES").map_or(usual, |cases| cases.parse().unwrap())
    }
}
