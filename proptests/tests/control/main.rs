//! Control helpers, exceptions, `finally` and closures.

mod assigned;
mod captures;
mod closures;
mod exceptions;
mod handlers;
mod misuse;
mod mixing;
mod properties;
mod scale;
mod tables;
mod unwritten;
