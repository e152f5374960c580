//! Leaving SSA and recovering structure.

mod behaviour;
mod examples;
mod phi_nodes;
mod random;
mod scale;
mod sharing;
