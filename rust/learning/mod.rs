//! What the learners share beside the split search: their bags, and the scoring of what they learnt.

pub mod bags;
pub mod diagram;
