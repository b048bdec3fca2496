//! Unpruned trees that choose each split among a few random columns.

use super::columns::{Cuts, SortedColumns, between};
use super::entropy::{Counts, NEGLIGIBLE};

/// The arrays of a [`crate::learning::diagram::Diagram`], with each node's class counts in place of its value.
#[derive(Default)]
pub struct Tree {
    pub columns: Vec<i32>,
    pub thresholds: Vec<f32>,
    pub low: Vec<i32>,
    pub high: Vec<i32>,
    pub counts: Vec<Counts>,
}

impl Tree {
    fn add_leaf(&mut self, counts: Counts) -> usize {
        self.columns.push(-1);
        self.thresholds.push(0.0);
        self.low.push(-1);
        self.high.push(-1);
        self.counts.push(counts);
        self.counts.len() - 1
    }
}

/// A node that is yet to be split.
struct Pending {
    node: usize,
    group: u32,
    whole: Counts,
    /// Its rows. Until they are sifted, those that have left its group stand among them.
    members: Vec<u32>,
    is_sifted: bool,
}

impl Pending {
    fn rows(&mut self, groups: &[u32]) -> &[u32] {
        if !self.is_sifted {
            self.members.retain(|&row| groups[row as usize] == self.group);
            self.is_sifted = true;
        }
        &self.members
    }

    /// The ranks of its entries in a column, in order, at the start of `ranks`. Returns how many.
    #[inline(always)]
    fn find(&mut self, sorted: &SortedColumns, groups: &[u32], column: usize, ranks: &mut [u32]) -> usize {
        let (rows, size, mut found) = (&sorted.rows[sorted.span(column)], self.whole.total() as usize, 0);
        // A row costs a look into the index and, if it is in the column, a place in the sort.
        let is_small = size * (4 * groups.len() + 24 * rows.len()) < rows.len() * groups.len();
        if is_small && let Some(index) = sorted.row_index() {
            for rank in self.rows(groups).iter().filter_map(|&row| index.rank(row, column)) {
                ranks[found] = rank;
                found += 1;
            }
            ranks[..found].sort_unstable();
            return found;
        }
        // Writing every rank avoids a branch that no processor can predict.
        for (rank, &row) in rows.iter().enumerate() {
            ranks[found] = rank as u32;
            found += usize::from(groups[row as usize] == self.group);
        }
        found
    }
}

/// Grow a tree on the bag, or on a resample of it. Each node tries `tries` columns, and more until one gains.
///
/// The gain is in entropy, or with `gini` in Gini impurity.
pub fn grow(sorted: &SortedColumns, tries: usize, bootstrap: bool, gini: bool, seed: u64) -> Tree {
    if gini {
        grow_by(sorted, tries, bootstrap, seed, Counts::gini)
    } else {
        grow_by(sorted, tries, bootstrap, seed, |counts| sorted.entropy.of(counts))
    }
}

fn grow_by(sorted: &SortedColumns, tries: usize, bootstrap: bool, seed: u64, impurity: impl Fn(Counts) -> f64) -> Tree {
    let mut random = fastrand::Rng::with_seed(seed);
    let height = sorted.height() as u32;
    let mut weights = vec![Counts::default(); sorted.height()];
    for row in (0..height).map(|row| if bootstrap { random.u32(..height) } else { row } as usize) {
        weights[row] = weights[row] + Counts::one(sorted.labels[row]);
    }
    // Rows on the low side keep their group, so a split touches only the rows above it.
    let mut groups: Vec<u32> = weights.iter().map(|weight| if weight.total() > 0 { 0 } else { u32::MAX }).collect();
    let whole = weights.iter().fold(Counts::default(), |sum, &weight| sum + weight);
    let mut tree = Tree::default();
    let mut waiting =
        vec![Pending { node: tree.add_leaf(whole), group: 0, whole, members: (0..height).collect(), is_sifted: false }];
    let mut deck: Vec<usize> = (0..sorted.ids.len()).collect();
    let mut ranks = vec![0; sorted.height() + 1];
    while let Some(mut pending) = waiting.pop() {
        let Pending { node, group, whole, .. } = pending;
        if whole.classes() < 2 {
            continue;
        }
        let (mut best, mut lowest) = (None, impurity(whole) - NEGLIGIBLE);
        for drawn in 0..deck.len() {
            if drawn >= tries && best.is_some() {
                break;
            }
            // No column parts identical proteins that differ in their labels.
            if drawn == tries && pending.rows(&groups).windows(2).all(|pair| sorted.are_equal(pair[0], pair[1])) {
                break;
            }
            let pick = random.u32(drawn as u32..deck.len() as u32) as usize;
            deck.swap(drawn, pick);
            let span = sorted.span(deck[drawn]);
            let (rows, values) = (&sorted.rows[span.clone()], &sorted.values[span]);
            let found = pending.find(sorted, &groups, deck[drawn], &mut ranks);
            let mut cut = |above, upper: f32, lower: f32| {
                let left = if upper > lower { impurity(above) + impurity(whole - above) } else { f64::INFINITY };
                if left < lowest {
                    (best, lowest) = (Some((deck[drawn], between(upper, lower), above)), left);
                }
            };
            let mut cuts = Cuts::new();
            for &rank in &ranks[..found] {
                cuts.step(values[rank as usize], weights[rows[rank as usize] as usize], &mut cut);
            }
            cuts.finish(whole, &mut cut);
        }
        let Some((column, threshold, above)) = best else { continue };
        let (low, high) = (tree.add_leaf(whole - above), tree.add_leaf(above));
        let prefix = sorted.prefix(column, threshold).iter().copied();
        let members: Vec<u32> = prefix.filter(|&row| groups[row as usize] == group).collect();
        members.iter().for_each(|&row| groups[row as usize] = high as u32);
        (tree.columns[node], tree.thresholds[node]) = (sorted.ids[column], threshold);
        (tree.low[node], tree.high[node]) = (low as i32, high as i32);
        waiting.push(Pending { node: low, whole: whole - above, is_sifted: false, ..pending });
        waiting.push(Pending { node: high, group: high as u32, whole: above, members, is_sifted: true });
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
            let tree = grow(&sorted, 1, false, false, seed);
            let positives: Vec<u32> = tree.counts.iter().map(|counts| counts.positives).collect();
            assert_eq!((tree.columns, positives), (vec![1, -1, -1], vec![1, 0, 1]));
        }
    }
}
