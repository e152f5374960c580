//! Fall-backs for rare graphs. The algorithm is in [`engine`](super::engine) and
//! [`finish`](super::finish), and can be read without these.
//!
//! Each module opens with the shape that needs it. [`budgets`](crate::budgets) says when it takes over.
//!
//! | Module | Is needed when | Without it |
//! |---|---|---|
//! | [`hops`] | a block is sealed long after it was begun | reads would make phis that `finish` has to remove |
//! | [`origin`] | a phi that is still to be removed is used outside the blocks that it dominates | a valid use would be rejected |
//! | [`regions`], with [`numbering`] | many variables are read across many blocks that are sealed late | `finish` would take quadratic time |
//!
//! Building and copying the 9,368 functions of SQLite, Lua, resvg and esbuild reaches none of
//! `origin`, `regions` and `numbering`.

mod hops;
mod numbering;
mod origin;
mod regions;

pub(crate) use origin::Origin;
pub(super) use origin::Verdicts;
pub(super) use regions::RegionSkipper;
