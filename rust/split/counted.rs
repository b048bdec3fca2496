//! The best split of a set of unweighted rows, by information gain or by FOIL's gain.

use super::columns::{Cuts, SortedColumns, between};
use super::criteria::{Criterion, Foil, Information, Node};
use super::entropy::{Counts, NEGLIGIBLE};
use super::few_rows;
use super::layout::Stretch;
use super::screen;
use super::views::Views;
use crate::error::{Result, check, check_length};
use crate::matrix::rowset;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Split {
    pub column: i32,
    pub threshold: f32,
    /// In bits times rows.
    pub gain: f64,
    pub rows_above: u32,
    /// Whether the rows above have more than their share of positives.
    pub above_is_richer: bool,
}

pub struct CountedSearch {
    sorted: Arc<SortedColumns>,
    /// The class to cover, and its rows and entries.
    target: bool,
    positive_rows: Vec<u64>,
    positive_entries: Vec<Stretch>,
    views: Views,
}

impl CountedSearch {
    pub fn new(sorted: Arc<SortedColumns>, target: bool) -> Self {
        let of_target = |labels: &[bool]| rowset::word(labels.iter().map(|&label| label == target));
        let positive_rows = sorted.labels.chunks(64).map(of_target).collect();
        let true_entries = sorted.layout().true_entries.iter();
        let positive_entries = true_entries.map(|bytes| bytes.map(|byte| if target { byte } else { !byte })).collect();
        Self { views: Views::new(sorted.height()), sorted, target, positive_rows, positive_entries }
    }

    /// C4.5's test for each of the `count` columns of highest gain, best first.
    ///
    /// Both sides keep `smallest` rows, and a column's gain is less log2 of its number of thresholds.
    pub fn by_information(&mut self, rows: &[u64], smallest: u32, count: usize) -> Result<Vec<Split>> {
        let whole = self.counts(rows)?;
        let sorted = Arc::clone(&self.sorted);
        let criterion = Information::new(&sorted.entropy, whole);
        Ok(self.search(rows, Node { whole, criterion, smallest: smallest.max(1) }, count))
    }

    /// RIPPER's next condition: the side with the larger share of the target class is the one to keep.
    pub fn by_foil(&mut self, rows: &[u64]) -> Result<Option<Split>> {
        let whole = self.counts(rows)?;
        let sorted = Arc::clone(&self.sorted);
        let criterion = Foil::new(&sorted.entropy, whole);
        Ok(self.search(rows, Node { whole, criterion, smallest: 1 }, 1).pop())
    }

    fn counts(&self, rows: &[u64]) -> Result<Counts> {
        let everyone = rowset::full(self.sorted.height());
        check_length("the row set", rows.len(), everyone.len())?;
        check(rows.last() <= everyone.last(), "the row set names a row outside the bag")?;
        let positives = rowset::count(rows.iter().zip(&self.positive_rows).map(|(a, b)| a & b)) as u32;
        Ok(Counts { positives, negatives: rowset::count(rows.iter().copied()) as u32 - positives })
    }

    fn search(&mut self, rows: &[u64], node: Node<impl Criterion>, count: usize) -> Vec<Split> {
        if count == 0 || node.whole.classes() < 2 || node.smallest > node.whole.total() / 2 {
            return vec![];
        }
        let (sorted, target) = (&*self.sorted, self.target);
        let gains = |split: &Split| split.gain > NEGLIGIBLE;
        if few_rows::is_quicker(sorted, node.whole, count) {
            let columns = few_rows::best_columns(sorted, rows, target, &node, count).into_iter();
            let splits =
                columns.filter_map(|column| scan(sorted, target, sorted.entries_of(rows, column), column, &node));
            return splits.filter(gains).collect();
        }
        let view = self.views.of(sorted, rows);
        let mut best: Vec<(usize, Split)> = vec![];
        let consider = |column: usize| {
            let entries = sorted.layout().column(&view.entries, column);
            if let Some(split) = scan(sorted, target, entries, column, &node).filter(gains) {
                // Ties go to the first column, so the order of the visits does not matter.
                let rank = best.partition_point(|(other, s)| (s.gain, column) > (split.gain, *other));
                if rank < count {
                    best.insert(rank, (column, split));
                    best.truncate(count);
                }
            }
            best.get(count - 1).map_or(NEGLIGIBLE, |(_, split)| split.gain)
        };
        let bitmaps = [&view.entries[..], &self.positive_entries];
        screen::visit(sorted, bitmaps, &node, NEGLIGIBLE, &view.favourites, consider);
        view.favourites = best.iter().map(|(column, _)| *column).collect();
        best.into_iter().map(|(_, split)| split).collect()
    }
}

/// The best split of a column, given the bitmap of its `entries` in the node.
fn scan(
    sorted: &SortedColumns,
    target: bool,
    entries: impl IntoIterator<Item = u64>,
    column: usize,
    node: &Node<impl Criterion>,
) -> Option<Split> {
    let Node { whole, ref criterion, .. } = *node;
    let (values, rows) = (&sorted.values[sorted.span(column)], &sorted.rows[sorted.span(column)]);
    let (mut best, mut gain, mut choices) = (None, 0.0, 0);
    let mut cut = |above: Counts, upper: f32, lower: f32| {
        let (is_choice, candidate) = ((upper > lower) & node.admits(above), criterion.gain(above));
        choices += u32::from(is_choice);
        if is_choice & (candidate > gain) {
            (best, gain) = (Some((above, upper, lower)), candidate);
        }
    };
    let mut cuts = Cuts::new();
    rowset::for_each(entries, |rank| {
        cuts.step(values[rank], Counts::one(sorted.labels[rows[rank] as usize] == target), &mut cut);
    });
    cuts.finish(whole, &mut cut);
    best.map(|(above, upper, lower)| Split {
        column: sorted.ids[column],
        threshold: between(upper, lower),
        gain: gain - criterion.penalty(choices),
        rows_above: above.total(),
        above_is_richer: criterion.favours(above),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::sparse::OwnedCsr;

    #[test]
    fn a_shortlist_is_the_head_of_the_full_ranking() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut cell = || if random.u8(..3) == 0 { f32::from(random.u8(1..20)) } else { 0.0 };
        let dense: Vec<Vec<f32>> = (0..300).map(|_| (0..200).map(|_| cell()).collect()).collect();
        let matrix = OwnedCsr::from_dense(&dense.iter().map(Vec::as_slice).collect::<Vec<_>>());
        let labels: Vec<bool> = dense.iter().map(|row| row[..8].iter().sum::<f32>() > 25.0).collect();
        let sorted = SortedColumns::new(matrix.view(), &(0..300).collect::<Vec<_>>(), &labels).unwrap();
        let mut search = CountedSearch::new(Arc::new(sorted), true);
        for smallest in [1, 2, 25] {
            let rows: Vec<u64> =
                rowset::full(300).iter().map(|word| word & (random.u64(..) | random.u64(..))).collect();
            let all = search.by_information(&rows, smallest, 200).unwrap();
            assert_eq!(search.by_information(&rows, smallest, 3).unwrap(), all[..3]);
        }
        assert!(search.by_foil(&[u64::MAX; 5]).is_err());
    }
}
