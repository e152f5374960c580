//! Control helpers, exceptions, `finally` and closures.

mod assigned;
mod closures;
mod exceptions;
mod misuse;
mod mixing;
mod properties;
mod scale;
