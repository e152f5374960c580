//! The core on an IR that is not Sealant's: construction and dominators.

mod conversion;
mod dominators;
mod foreign_ids;
mod host;
mod lifetime;
mod misuse;
mod properties;
mod wrong_hosts;
