//! The core on an IR that is not Sealant's.

mod conversion;
mod host;
mod misuse;
mod properties;
