//! Types that flow: inference, assertions, guards that relax, and folding while building.
//!
//! Each part is optional, and has a trait of its own for the dialect to implement.
//!
//! | Trait | Unlocks |
//! |---|---|
//! | [`Lattice`] | [`untyped_var`], [`assert`], [`guard`] |
//! | [`Ladder`] | [`constrain`], [`would_tighten`], [`finish_guarded`], [`Guarded::relax`] |
//! | [`Fold`] | [`set_folding`] |
//!
//! [`untyped_var`]: crate::Builder::untyped_var
//! [`assert`]: crate::Builder::assert
//! [`guard`]: crate::Builder::guard
//! [`constrain`]: crate::Builder::constrain
//! [`would_tighten`]: crate::Builder::would_tighten
//! [`finish_guarded`]: crate::Builder::finish_guarded
//! [`set_folding`]: crate::Builder::set_folding

pub(crate) mod fold;
pub(crate) mod infer;
mod ladder;
mod lattice;
pub(crate) mod needs;
mod relax;
pub(crate) mod repeated;
pub(crate) mod results;

pub use fold::{Fold, Folded, Operand};
pub use ladder::{Constraint, Ladder};
pub use lattice::Lattice;
pub use relax::Guarded;

/// The dialect of the examples, and a builder `b` for it. An op is a constant of its own type.
macro_rules! example {
    () => {
        "# use sealant::types::{Ladder, Lattice};
# const INT: u8 = 1; const FLOAT: u8 = 2; const STRING: u8 = 4; const ANY: u8 = 7;
# #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
# enum Level { Anything, IsNumber }
# #[derive(Clone)]
# struct Sets;
# impl sealant::Dialect for Sets {
#     type Op = u8;
#     type Type = u8;
#     fn check(&self, op: &u8, _: &[u8], results: &mut Vec<u8>) -> Result<(), String> { Ok(results.push(*op)) }
#     fn assignable(&self, from: u8, to: u8) -> bool { self.is_subtype(from, to) }
# }
# impl Lattice for Sets {
#     fn top(&self) -> u8 { ANY }
#     fn join(&self, a: u8, b: u8) -> u8 { a | b }
#     fn meet(&self, a: u8, b: u8) -> Option<u8> { Some(a & b).filter(|&both| both != 0) }
#     fn result_count(&self, _: &u8) -> usize { 1 }
# }
# impl Ladder for Sets {
#     type Level = Level;
#     fn levels(&self) -> &[Level] { &[Level::Anything, Level::IsNumber] }
#     fn fits(&self, ty: u8, level: Level) -> bool { level == Level::Anything || ty <= STRING }
#     fn relax(&self, ty: u8, level: Level) -> u8 {
#         if level == Level::Anything { ANY } else if ty < STRING { INT | FLOAT } else { ty }
#     }
# }
# let mut b = sealant::Builder::new(Sets, \"f\");"
    };
}
pub(crate) use example;
