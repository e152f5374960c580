//! What authors are told: by the whole-function check, and by the builder at a mistake.

mod rules;
mod unions;
