//! Unpruned trees that choose each split among a few random columns.

use super::columns::{Cuts, SortedColumns, between};
use super::entropy::{Counts, NEGLIGIBLE};
use crate::matrix::rowset;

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
    let mut drawn_rows = rowset::empty(sorted.height());
    (0..weights.len()).filter(|&row| weights[row].total() > 0).for_each(|row| rowset::toggle(&mut drawn_rows, row));
    let everyone = weights.iter().fold(Counts::default(), |sum, &weight| sum + weight);
    let mut tree = Tree::default();
    let mut pending = vec![(tree.add_leaf(everyone), drawn_rows, everyone)];
    let mut deck: Vec<usize> = (0..sorted.ids.len()).collect();
    let mut entries = vec![];
    while let Some((node, mut members, whole)) = pending.pop() {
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
            sorted.entries_of(&members, whole.total(), deck[drawn], &mut entries);
            let mut cut = |above, upper: f32, lower: f32| {
                let left = sorted.entropy.after(above, whole);
                if (left < lowest) & (upper > lower) {
                    (best, lowest) = (Some((deck[drawn], between(upper, lower), above)), left);
                }
            };
            let mut cuts = Cuts::new();
            rowset::for_each(entries.iter().copied(), |rank| {
                cuts.step(values[rank], weights[rows[rank] as usize], &mut cut)
            });
            cuts.finish(whole, &mut cut);
        }
        let Some((column, threshold, above)) = best else { continue };
        let (low, high) = (tree.add_leaf(whole - above), tree.add_leaf(above));
        let mut leaving = sorted.rows_above(sorted.ids[column], threshold);
        for (staying, leaving) in members.iter_mut().zip(&mut leaving) {
            *leaving &= *staying;
            *staying ^= *leaving;
        }
        (tree.columns[node], tree.thresholds[node]) = (sorted.ids[column], threshold);
        (tree.low[node], tree.high[node]) = (low as i32, high as i32);
        pending.extend([(low, members, whole - above), (high, leaving, above)]);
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
