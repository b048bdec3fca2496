//! Ranking scores, and choosing among them.

pub mod ces;
pub mod highest;
pub mod ranking;
