//! The inner loops of pfp. Only `bindings` knows about Python.

pub mod cafa;
pub mod error;
pub mod learning;
pub mod matrix;
pub mod scores;
pub mod split;

#[cfg(feature = "python")]
mod bindings;
