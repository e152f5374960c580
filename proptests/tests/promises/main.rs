//! What holds across all features: warnings, rejected calls, handles and limits.

mod captures;
mod handles;
mod hosts;
mod last_checks;
mod limits;
mod warnings;
mod warnings_in_constructs;
