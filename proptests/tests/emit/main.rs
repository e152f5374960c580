//! Leaving SSA and recovering structure.

mod behaviour;
mod examples;
mod mixer;
mod phi_nodes;
mod random;
mod scale;
mod shapes;
mod sharing;
mod target;
