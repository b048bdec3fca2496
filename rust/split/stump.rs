//! Weighted least-squares stumps. With targets of 0 and 1 this is the Gini criterion.

use super::columns::{SortedColumns, between};
use crate::error::{Result, check, check_length};
use multiversion::multiversion;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stump {
    pub column: i32,
    pub threshold: f32,
    /// The fall in weighted squared error.
    pub gain: f64,
}

const FLOOR: f64 = 1e-12;
/// Entries that are passed over together when none of them can end the best prefix.
const STRETCH: usize = 16;

/// Of weights and of weighted targets. `higher` and `lower` are the parts of `sum` on either side of the mean.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
struct Sums {
    weight: f64,
    sum: f64,
    higher: f64,
    lower: f64,
}

impl Sums {
    fn of_row(weight: f64, target: f64) -> Self {
        let sum = weight * target;
        Self { weight, sum, higher: sum.max(0.0), lower: sum.min(0.0) }
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self {
            weight: self.weight + other.weight,
            sum: self.sum + other.sum,
            higher: self.higher + other.higher,
            lower: self.lower + other.lower,
        }
    }

    #[inline(always)]
    fn of_rows(rows: &[Self], members: &[u32]) -> Self {
        let add = |total: Self, &row: &u32| total.plus(rows[row as usize]);
        match <&[u32; STRETCH]>::try_from(members) {
            Ok(whole) => whole.iter().fold(Self::default(), add),
            Err(_) => members.iter().fold(Self::default(), add),
        }
    }
}

#[inline(always)]
fn spread(weight: f64) -> f64 {
    weight * (1.0 - weight)
}

/// Each column's best stump, or with `records_only` just those that beat all before them.
#[multiversion(targets("x86_64+avx2"))]
pub fn search(sorted: &SortedColumns, weights: &[f64], targets: &[f64], records_only: bool) -> Result<Vec<Stump>> {
    check_length("weights", weights.len(), sorted.height())?;
    check_length("targets", targets.len(), sorted.height())?;
    check(weights.iter().all(|&weight| weight >= 0.0), "weights must not be negative")?;
    let total: f64 = weights.iter().sum();
    let mean = weights.iter().zip(targets).map(|(weight, target)| weight * target).sum::<f64>() / total;
    // With weights that sum to 1 and centred targets, a prefix gains sum² / (weight × (1 − weight)).
    let shares = weights.iter().zip(targets).map(|(weight, target)| Sums::of_row(weight / total, target - mean));
    let rows: Vec<Sums> = shares.collect();
    let weight_per_sum = 1.0 / targets.iter().fold(FLOOR, |most, target| most.max((target - mean).abs()));
    let (mut stumps, mut bar) = (vec![], FLOOR);
    for column in 0..sorted.ids.len() {
        let (members, values) = (&sorted.rows[sorted.span(column)], &sorted.values[sorted.span(column)]);
        let (mut weight, mut sum, mut best) = (0.0, 0.0, None);
        if !records_only {
            bar = FLOOR;
        }
        for (first, stretch) in (0..).step_by(STRETCH).zip(members.chunks(STRETCH)) {
            let more = Sums::of_rows(&rows, stretch);
            // At best, all the rows on one side of the mean come first, and weigh as little as they can.
            let may_gain = |added: f64| {
                let (lightest, heaviest) = (weight + added.abs() * weight_per_sum, weight + more.weight);
                (sum + added).powi(2) > bar * spread(lightest).min(spread(heaviest))
            };
            if !(may_gain(more.higher) | may_gain(more.lower)) {
                (weight, sum) = (weight + more.weight, sum + more.sum);
                continue;
            }
            for (rank, &row) in (first..).zip(stretch) {
                (weight, sum) = (weight + rows[row as usize].weight, sum + rows[row as usize].sum);
                if sum * sum > bar * spread(weight) {
                    let next = values.get(rank + 1).copied().unwrap_or(0.0);
                    if next < values[rank] && spread(weight) > FLOOR {
                        // The margin keeps rounding from choosing between equal stumps.
                        (bar, best) = (sum * sum / spread(weight) * (1.0 + 1e-9), Some((values[rank], next)));
                    }
                }
            }
        }
        stumps.extend(best.map(|(upper, lower)| Stump {
            column: sorted.ids[column],
            threshold: between(upper, lower),
            gain: bar * total,
        }));
    }
    Ok(stumps)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::sparse::OwnedCsr;

    #[test]
    fn weights_move_the_threshold() {
        let matrix = OwnedCsr::from_dense(&[&[0.0], &[1.0], &[2.0], &[3.0]]);
        let sorted = SortedColumns::new(matrix.view(), &[0, 1, 2, 3], &[true; 4]).unwrap();
        let threshold = |weights: &[f64]| search(&sorted, weights, &[0.0, 1.0, 0.0, 1.0], true).unwrap()[0].threshold;
        assert_eq!(threshold(&[5.0, 5.0, 1.0, 1.0]), 0.5);
        assert_eq!(threshold(&[1.0, 1.0, 5.0, 5.0]), 2.5);
    }
}
