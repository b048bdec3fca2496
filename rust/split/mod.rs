//! The question that all tree and rule learners ask: which threshold on which column is best for these rows?

pub mod columns;
mod corridor;
pub mod counted;
mod criteria;
mod entropy;
mod few_rows;
mod layout;
pub mod mdl;
pub mod random_tree;
pub mod stump;
