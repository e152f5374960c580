//! Every feature at once: in programs that must run right, and in calls of which many are wrong.

mod calls;
mod dialect;
mod lower;
mod programs;
mod rejections;
#[path = "../../emit/target.rs"]
mod target;
