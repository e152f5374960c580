//! Leaving SSA and recovering structure.

mod behaviour;
mod mixer;
mod random;
mod target;
