//! Weighted least-squares stumps. With targets of 0 and 1 this is the Gini criterion.

use super::columns::{SortedColumns, between};
use crate::error::{Result, check, check_length};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stump {
    pub column: i32,
    pub threshold: f32,
    /// The fall in weighted squared error.
    pub gain: f64,
}

/// Each column's best stump, or with `records_only` just those that beat all before them.
pub fn search(sorted: &SortedColumns, weights: &[f64], targets: &[f64], records_only: bool) -> Result<Vec<Stump>> {
    check_length("weights", weights.len(), sorted.height())?;
    check_length("targets", targets.len(), sorted.height())?;
    check(weights.iter().all(|&weight| weight >= 0.0), "weights must not be negative")?;
    let total: f64 = weights.iter().sum();
    let mean = weights.iter().zip(targets).map(|(weight, target)| weight * target).sum::<f64>() / total;
    // With weights that sum to 1 and centred targets, a prefix gains sum² / (weight × (1 − weight)).
    let rows: Vec<[f64; 2]> = weights.iter().zip(targets).map(|(w, z)| [w / total, w / total * (z - mean)]).collect();
    const FLOOR: f64 = 1e-12;
    let (mut stumps, mut bar) = (vec![], FLOOR);
    for column in 0..sorted.ids.len() {
        let (members, values) = (&sorted.rows[sorted.span(column)], &sorted.values[sorted.span(column)]);
        let (mut weight, mut sum, mut best) = (0.0, 0.0, None);
        if !records_only {
            bar = FLOOR;
        }
        for (rank, &row) in members.iter().enumerate() {
            let [row_weight, row_sum] = rows[row as usize];
            weight += row_weight;
            sum += row_sum;
            let spread = weight * (1.0 - weight);
            if sum * sum > bar * spread {
                let next = values.get(rank + 1).copied().unwrap_or(0.0);
                if next < values[rank] && spread > FLOOR {
                    // The margin keeps rounding from choosing between equal stumps.
                    (bar, best) = (sum * sum / spread * (1.0 + 1e-9), Some((values[rank], next)));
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
