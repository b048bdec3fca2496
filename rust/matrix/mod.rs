//! Feature matrices: counting them, and multiplying and comparing their rows.

pub mod kmers;
pub mod neighbours;
pub mod products;
pub mod rowset;
pub mod sparse;
