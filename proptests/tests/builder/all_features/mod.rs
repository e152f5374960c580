//! Every feature at once: in programs that must run right, and in calls of which many are wrong.

mod calls;
mod programs;
mod rejections;
