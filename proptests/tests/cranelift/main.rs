//! The tests of `sealant::cranelift`. They need the feature `cranelift`, so that a plain
//! `cargo test` does not compile Cranelift:
//!
//! ```sh
//! cargo test -p sealant-proptests --features cranelift --test cranelift
//! ```

mod backend;
mod builder;
// Native code runs under an unwinder and a collector, which know one architecture.
#[cfg(all(target_arch = "x86_64", unix))]
mod machine;

/// The seeds to try: `usual` many, unless `PROPTEST_CASES` asks for others.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("PROPTEST_CASES").map_or(usual, |cases| cases.parse().unwrap())
}
