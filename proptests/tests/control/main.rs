//! Control helpers, exceptions, `finally` and closures.

mod assigned;
mod closures;
mod dialect;
mod evaluate;
mod exceptions;
mod lower;
mod misuse;
mod mixing;
mod properties;
mod scale;
mod syntax;
