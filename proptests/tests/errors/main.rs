//! What authors are told: by the whole-function check, and by the builder at a mistake.

mod corruption;
mod half_built;
mod handles;
mod mistakes;
mod rejected_edges;
mod rules;
mod unions;
