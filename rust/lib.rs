//! The inner loops of pfp. Only `bindings` knows about Python.

pub mod bags;
pub mod cafa;
pub mod cells;
pub mod ces;
pub mod diagram;
pub mod directions;
pub mod error;
pub mod hashes;
pub mod highest;
pub mod kmers;
pub mod neighbours;
pub mod network;
pub mod panel;
pub mod ranking;
pub mod rowset;
pub mod sparse;
pub mod split;

#[cfg(feature = "python")]
mod bindings;
