//! Leaving SSA and recovering structure.

mod behaviour;
mod examples;
mod mixer;
mod random;
mod scale;
mod shapes;
mod target;
