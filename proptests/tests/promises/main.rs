//! What holds across all features: warnings, rejected calls, handles and limits.

mod warnings;
mod warnings_in_constructs;
