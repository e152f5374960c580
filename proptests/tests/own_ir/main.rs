//! The core on an IR that is not Sealant's.

mod conversion;
mod foreign_ids;
mod host;
mod lifetime;
mod misuse;
mod properties;
