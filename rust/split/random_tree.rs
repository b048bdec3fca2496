//! Unpruned trees that choose each split among a few random columns.

use super::columns::{Cuts, SortedColumns, between};
use super::entropy::{Counts, NEGLIGIBLE};

/// The arrays of a [`crate::learning::diagram::Diagram`]; a leaf's value is its share of positives, with Laplace's correction.
#[derive(Default)]
pub struct Tree {
    pub columns: Vec<i32>,
    pub thresholds: Vec<f32>,
    pub low: Vec<i32>,
    pub high: Vec<i32>,
    pub values: Vec<f64>,
}

impl Tree {
    fn add_leaf(&mut self, counts: Counts) -> usize {
        self.columns.push(-1);
        self.thresholds.push(0.0);
        self.low.push(-1);
        self.high.push(-1);
        self.values.push(f64::from(counts.positives + 1) / f64::from(counts.total() + 2));
        self.values.len() - 1
    }
}

/// Grow a tree on the bag, or on a resample of it. Each node tries `tries` columns, and more until one gains.
pub fn grow(sorted: &SortedColumns, tries: usize, bootstrap: bool, seed: u64) -> Tree {
    let mut random = fastrand::Rng::with_seed(seed);
    let height = sorted.height() as u32;
    let mut weights = vec![Counts::default(); sorted.height()];
    for row in (0..height).map(|row| if bootstrap { random.u32(..height) } else { row } as usize) {
        weights[row] = weights[row] + Counts::one(sorted.labels[row]);
    }
    // Rows on the low side keep their group, so a split touches only the rows above it.
    let mut groups: Vec<u32> = weights.iter().map(|weight| if weight.total() > 0 { 0 } else { u32::MAX }).collect();
    let everyone = weights.iter().fold(Counts::default(), |sum, &weight| sum + weight);
    let mut tree = Tree::default();
    let mut pending = vec![(tree.add_leaf(everyone), 0, everyone)];
    let mut deck: Vec<usize> = (0..sorted.ids.len()).collect();
    let mut ranks = vec![0; sorted.height() + 1];
    while let Some((node, group, whole)) = pending.pop() {
        if whole.classes() < 2 {
            continue;
        }
        let (mut best, mut lowest) = (None, sorted.entropy.of(whole) - NEGLIGIBLE);
        for drawn in 0..deck.len() {
            if drawn >= tries && best.is_some() {
                break;
            }
            let pick = random.u32(drawn as u32..deck.len() as u32) as usize;
            deck.swap(drawn, pick);
            let span = sorted.span(deck[drawn]);
            let (rows, values) = (&sorted.rows[span.clone()], &sorted.values[span]);
            // Listing the node's entries first avoids a branch that no processor can predict.
            let mut found = 0;
            for (rank, &row) in rows.iter().enumerate() {
                ranks[found] = rank;
                found += usize::from(groups[row as usize] == group);
            }
            let mut cut = |above, upper: f32, lower: f32| {
                let left = if upper > lower { sorted.entropy.after(above, whole) } else { f64::INFINITY };
                if left < lowest {
                    (best, lowest) = (Some((deck[drawn], between(upper, lower), above)), left);
                }
            };
            let mut cuts = Cuts::new();
            ranks[..found].iter().for_each(|&rank| cuts.step(values[rank], weights[rows[rank] as usize], &mut cut));
            cuts.finish(whole, &mut cut);
        }
        let Some((column, threshold, above)) = best else { continue };
        let (low, high) = (tree.add_leaf(whole - above), tree.add_leaf(above));
        for &row in sorted.prefix(column, threshold) {
            if groups[row as usize] == group {
                groups[row as usize] = high as u32;
            }
        }
        (tree.columns[node], tree.thresholds[node]) = (sorted.ids[column], threshold);
        (tree.low[node], tree.high[node]) = (low as i32, high as i32);
        pending.extend([(low, group, whole - above), (high, high as u32, above)]);
    }
    tree
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::sparse::OwnedCsr;

    #[test]
    fn a_node_keeps_drawing_until_a_column_gains() {
        let matrix = OwnedCsr::from_dense(&[&[1.0, 1.0, 1.0], &[1.0, 0.0, 1.0]]);
        let sorted = SortedColumns::new(matrix.view(), &[0, 1], &[true, false]).unwrap();
        for seed in 0..10 {
            let tree = grow(&sorted, 1, false, seed);
            assert_eq!((tree.columns, tree.values), (vec![1, -1, -1], vec![0.5, 1.0 / 3.0, 2.0 / 3.0]));
        }
    }
}
