//! The question that all tree and rule learners ask: which threshold on which column is best for these rows?

pub mod columns;
pub mod counted;
mod criteria;
mod entropy;
mod few_rows;
mod layout;
pub mod mdl;
pub mod random_tree;
mod row_index;
mod screen;
pub mod stump;
mod views;
