//! What makes a split good: information gain for C4.5 and PART, and FOIL's gain for RIPPER.

use super::entropy::{Counts, Entropy};
use std::f64::consts::LOG2_E;

/// The bounds are in single precision. Moving their constants by this share keeps them bounds.
const SLACK: f32 = 1e-6;

pub trait Criterion {
    /// Of a prefix, in bits times rows.
    fn gain(&self, above: Counts) -> f64;
    /// Whether the rows of a prefix are the ones to keep for their positives.
    fn favours(&self, above: Counts) -> bool;
    /// What a column pays for having had `cuts` thresholds to choose from.
    fn penalty(&self, cuts: u32) -> f64;

    // These three are bounds without tables, logarithms or branches, so that they run on many columns at once.

    /// True at least if the prefix gains more than `needed` through having many positives.
    fn rich_may_gain(&self, positives: f32, negatives: f32, needed: f32) -> bool;
    /// The same through having few.
    fn poor_may_gain(&self, positives: f32, negatives: f32, needed: f32) -> bool;
    fn least_penalty(cuts: u32) -> f32;
}

pub struct Information<'a> {
    entropy: &'a Entropy,
    whole: Counts,
    before: f64,
    rows: f32,
    positives: Divergence,
    negatives: Divergence,
}

/// A bound on the gain of rows in which a class's share is `u` above its `share` of the node.
///
/// Each gains its Kullback-Leibler divergence, which is u² g(u). Since g is convex, it lies under its chord.
#[derive(Clone, Copy)]
struct Divergence {
    share: f32,
    intercept: f32,
    slope: f32,
}

impl Divergence {
    fn new(members: u32, rows: u32) -> Self {
        let share = f64::from(members) / f64::from(rows);
        let (at_none, at_most) = (LOG2_E / (2.0 * share * (1.0 - share)), -share.log2() / (1.0 - share).powi(2));
        let slope = (at_most - at_none) / (1.0 - share);
        Self { share: share as f32 * (1.0 - SLACK), intercept: at_none as f32 * (1.0 + SLACK), slope: slope as f32 }
    }
}

impl<'a> Information<'a> {
    pub fn new(entropy: &'a Entropy, whole: Counts) -> Self {
        let [positives, negatives] = [whole.positives, whole.negatives].map(|n| Divergence::new(n, whole.total()));
        Self { entropy, whole, before: entropy.of(whole), rows: whole.total() as f32, positives, negatives }
    }

    /// The prefix has a surplus of its `own` class, and the rest as large a surplus of the `other`.
    #[inline(always)]
    fn may_gain(&self, members: f32, above: f32, own: Divergence, other: Divergence, needed: f32) -> bool {
        let (surplus, below) = (members - own.share * above, self.rows - above);
        let (above_squared, below_squared) = (above * above, below * below);
        let upper = (own.intercept * above + own.slope * surplus) * below_squared;
        let lower = (other.intercept * below + other.slope * surplus) * above_squared;
        surplus * surplus.abs() * (upper + lower) > needed * above_squared * below_squared
    }
}

impl Criterion for Information<'_> {
    #[inline]
    fn gain(&self, above: Counts) -> f64 {
        self.before - self.entropy.after(above, self.whole)
    }

    fn favours(&self, above: Counts) -> bool {
        above.is_richer_than(self.whole)
    }

    fn penalty(&self, cuts: u32) -> f64 {
        self.entropy.log2(cuts)
    }

    #[inline(always)]
    fn rich_may_gain(&self, positives: f32, negatives: f32, needed: f32) -> bool {
        self.may_gain(positives, positives + negatives, self.positives, self.negatives, needed)
    }

    #[inline(always)]
    fn poor_may_gain(&self, positives: f32, negatives: f32, needed: f32) -> bool {
        self.may_gain(negatives, positives + negatives, self.negatives, self.positives, needed)
    }

    /// A float's bits follow the logarithm's chords between powers of two.
    #[inline(always)]
    fn least_penalty(cuts: u32) -> f32 {
        ((cuts.max(1) as f32).to_bits() - 1f32.to_bits()) as f32 / (1 << 23) as f32
    }
}

/// Covered positives times the rise in log precision, with one positive added as smoothing.
pub struct Foil<'a> {
    entropy: &'a Entropy,
    whole: Counts,
    before: f64,
    precision: f32,
}

fn log_precision(entropy: &Entropy, covered: Counts) -> f64 {
    entropy.log2(covered.positives + 1) - entropy.log2(covered.total() + 1)
}

impl<'a> Foil<'a> {
    pub fn new(entropy: &'a Entropy, whole: Counts) -> Self {
        let before = log_precision(entropy, whole);
        Self { entropy, whole, before, precision: before.exp2() as f32 * (1.0 - SLACK) }
    }

    #[inline]
    fn of_covering(&self, covered: Counts) -> f64 {
        f64::from(covered.positives) * (log_precision(self.entropy, covered) - self.before)
    }
}

impl Criterion for Foil<'_> {
    #[inline]
    fn gain(&self, above: Counts) -> f64 {
        self.of_covering(above).max(self.of_covering(self.whole - above))
    }

    fn favours(&self, above: Counts) -> bool {
        self.of_covering(above) >= self.of_covering(self.whole - above)
    }

    fn penalty(&self, _: u32) -> f64 {
        0.0
    }

    /// By Padé's approximant: ln(1 + y) is at most y (6 + y) / (6 + 4 y).
    #[inline(always)]
    fn rich_may_gain(&self, positives: f32, negatives: f32, needed: f32) -> bool {
        let expected = self.precision * (positives + negatives + 1.0);
        let (surplus, sixfold) = (positives + 1.0 - expected, 6.0 * expected);
        positives * surplus * (sixfold + surplus) > needed / LOG2_E as f32 * expected * (sixfold + 4.0 * surplus)
    }

    #[inline(always)]
    fn poor_may_gain(&self, positives: f32, negatives: f32, needed: f32) -> bool {
        self.rich_may_gain(self.whole.positives as f32 - positives, self.whole.negatives as f32 - negatives, needed)
    }

    #[inline(always)]
    fn least_penalty(_: u32) -> f32 {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_bounded(criterion: &impl Criterion, above: Counts) {
        let (positives, negatives, gain) =
            (above.positives as f32, above.negatives as f32, criterion.gain(above) as f32);
        let may_gain = |needed| {
            criterion.rich_may_gain(positives, negatives, needed)
                || criterion.poor_may_gain(positives, negatives, needed)
        };
        assert!(gain < 1e-6 || may_gain(0.9999 * gain), "{above:?} gains {gain}");
    }

    #[test]
    fn no_prefix_gains_more_than_its_bound() {
        let (entropy, mut random) = (Entropy::new(1 << 21), fastrand::Rng::with_seed(0));
        let mut up_to = |most: u32| f64::from(most + 1).powf(random.f64()) as u32;
        for _ in 0..200_000 {
            let whole = Counts { positives: up_to(1_000_000), negatives: up_to(1_000_000) };
            let part = Counts { positives: up_to(whole.positives + 1) - 1, negatives: up_to(whole.negatives + 1) - 1 };
            for above in [part, whole - part, Counts { positives: whole.positives - part.positives, ..part }] {
                assert_bounded(&Information::new(&entropy, whole), above);
                assert_bounded(&Foil::new(&entropy, whole), above);
            }
        }
        assert!((0..100_000).all(|cuts| f64::from(Information::least_penalty(cuts)) <= entropy.log2(cuts) + 1e-6));
    }
}
