//! What makes a split good: information gain for C4.5 and PART, and FOIL's gain for RIPPER.

use super::entropy::{Counts, Entropy};

pub trait Criterion {
    /// The gain of a prefix if it is for its positives, otherwise at most 0.
    fn rich(&self, above: Counts) -> f64;
    /// The gain of a prefix if it is for its negatives, otherwise at most 0.
    fn poor(&self, above: Counts) -> f64;
    fn gain(&self, above: Counts) -> f64;
    /// What a column pays for having had `cuts` thresholds to choose from.
    fn penalty(&self, cuts: u32) -> f64;
}

pub struct Information<'a> {
    pub entropy: &'a Entropy,
    pub whole: Counts,
    pub before: f64,
}

impl Criterion for Information<'_> {
    fn rich(&self, above: Counts) -> f64 {
        if above.is_richer_than(self.whole) { self.gain(above) } else { 0.0 }
    }

    fn poor(&self, above: Counts) -> f64 {
        if above.is_richer_than(self.whole) { 0.0 } else { self.gain(above) }
    }

    #[inline]
    fn gain(&self, above: Counts) -> f64 {
        self.before - self.entropy.after(above, self.whole)
    }

    fn penalty(&self, cuts: u32) -> f64 {
        self.entropy.log2(cuts)
    }
}

/// Covered positives times the rise in log precision, with one positive added as smoothing.
pub struct Foil<'a> {
    pub entropy: &'a Entropy,
    pub whole: Counts,
    pub before: f64,
}

pub fn log_precision(entropy: &Entropy, covered: Counts) -> f64 {
    entropy.log2(covered.positives + 1) - entropy.log2(covered.total() + 1)
}

impl Criterion for Foil<'_> {
    #[inline]
    fn rich(&self, above: Counts) -> f64 {
        f64::from(above.positives) * (log_precision(self.entropy, above) - self.before)
    }

    #[inline]
    fn poor(&self, above: Counts) -> f64 {
        self.rich(self.whole - above)
    }

    #[inline]
    fn gain(&self, above: Counts) -> f64 {
        self.rich(above).max(self.poor(above))
    }

    fn penalty(&self, _: u32) -> f64 {
        0.0
    }
}

/// What is asked of a set of rows: both sides of a split must keep `smallest` of them.
pub struct Node<C> {
    pub whole: Counts,
    pub criterion: C,
    pub smallest: u32,
}

impl<C: Criterion> Node<C> {
    #[inline]
    pub fn admits(&self, above: Counts) -> bool {
        (above.total() >= self.smallest) & (self.whole.total() - above.total() >= self.smallest)
    }
}
