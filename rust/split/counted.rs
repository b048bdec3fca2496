//! The best split of a set of unweighted rows, by information gain or by FOIL's gain.

use super::columns::{Cuts, SortedColumns, between};
use super::corridor::Corridor;
use super::entropy::{Counts, Entropy, NEGLIGIBLE};
use crate::error::{Result, check, check_length};
use crate::matrix::rowset;
use crate::matrix::sparse::offsets;
use multiversion::multiversion;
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

trait Criterion {
    /// The gain of a prefix if it is for its positives, otherwise at most 0.
    fn rich(&self, above: Counts) -> f64;
    /// The gain of a prefix if it is for its negatives, otherwise at most 0.
    fn poor(&self, above: Counts) -> f64;
    fn gain(&self, above: Counts) -> f64;
    /// What a column pays for having had `cuts` thresholds to choose from.
    fn penalty(&self, cuts: u32) -> f64;
}

struct Information<'a> {
    entropy: &'a Entropy,
    whole: Counts,
    before: f64,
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
struct Foil<'a> {
    entropy: &'a Entropy,
    whole: Counts,
    before: f64,
}

fn log_precision(entropy: &Entropy, covered: Counts) -> f64 {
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
struct Node<C> {
    whole: Counts,
    criterion: C,
    smallest: u32,
}

/// A set of rows, and a bitmap of its entries in every column.
#[derive(Clone)]
struct View {
    rows: Vec<u64>,
    entries: Vec<u64>,
    /// The columns that did best last time: trying them first raises the bar early.
    favourites: Vec<usize>,
}

pub struct CountedSearch {
    sorted: Arc<SortedColumns>,
    word_starts: Vec<usize>,
    row_starts: Vec<usize>,
    bits: Vec<u32>,
    longest: u32,
    /// The entries after which their column's value falls.
    tie_ends: Vec<u64>,
    /// The rows of the class to cover.
    positives: View,
    /// Learners alternate between a large set that changes little and small offshoots; each keeps a view.
    views: [View; 2],
}

impl CountedSearch {
    pub fn new(sorted: Arc<SortedColumns>, target: bool) -> Result<Self> {
        let lengths = || (0..sorted.ids.len()).map(|column| sorted.span(column).len());
        let word_starts = offsets(lengths().map(|length| length.div_ceil(64)));
        let words = word_starts[sorted.ids.len()];
        check(words < 1 << 26, "the bag is too large")?;
        let bits = sorted.places.iter().map(|at| 64 * word_starts[at.column as usize] as u32 + at.rank).collect();
        let empty = View { rows: rowset::empty(sorted.height()), entries: vec![0; words], favourites: vec![] };
        let mut tie_ends = vec![0; words];
        for (column, &first) in word_starts[..sorted.ids.len()].iter().enumerate() {
            for (rank, pair) in sorted.values[sorted.span(column)].windows(2).enumerate() {
                tie_ends[first + rank / 64] |= u64::from(pair[1] < pair[0]) << (rank % 64);
            }
        }
        let mut search = Self {
            tie_ends,
            row_starts: sorted.row_starts(),
            longest: lengths().max().unwrap_or(0) as u32,
            positives: empty.clone(),
            views: [empty.clone(), empty],
            word_starts,
            bits,
            sorted,
        };
        let mut positives = rowset::empty(search.sorted.height());
        let targets = search.sorted.labels.iter().enumerate().filter(|(_, label)| **label == target);
        targets.for_each(|(row, _)| rowset::toggle(&mut positives, row));
        move_view(&mut search.positives, &positives, &search.bits, &search.row_starts);
        Ok(search)
    }

    /// C4.5's test for each of the `count` columns of highest gain, best first.
    ///
    /// Both sides keep `smallest` rows, and a column's gain is less log2 of its number of thresholds.
    pub fn by_information(&mut self, rows: &[u64], smallest: u32, count: usize) -> Result<Vec<Split>> {
        let (view, whole) = self.focus(rows)?;
        let sorted = Arc::clone(&self.sorted);
        let criterion = Information { entropy: &sorted.entropy, whole, before: sorted.entropy.of(whole) };
        Ok(self.search(view, Node { whole, criterion, smallest: smallest.max(1) }, count))
    }

    /// RIPPER's next condition: the side with the larger share of the target class is the one to keep.
    pub fn by_foil(&mut self, rows: &[u64]) -> Result<Option<Split>> {
        let (view, whole) = self.focus(rows)?;
        let sorted = Arc::clone(&self.sorted);
        let criterion = Foil { entropy: &sorted.entropy, whole, before: log_precision(&sorted.entropy, whole) };
        Ok(self.search(view, Node { whole, criterion, smallest: 1 }, 1).pop())
    }

    /// Bring the cheapest view to `rows`.
    fn focus(&mut self, rows: &[u64]) -> Result<(usize, Counts)> {
        let everyone = rowset::full(self.sorted.height());
        check_length("the row set", rows.len(), everyone.len())?;
        check(rows.last() <= everyone.last(), "the row set names a row outside the bag")?;
        let size = rowset::count(rows.iter().copied());
        let distances = self.views.each_ref().map(|view| rowset::count(view.rows.iter().zip(rows).map(|(a, b)| a ^ b)));
        let mut chosen = usize::from(distances[1] < distances[0]);
        if size < distances[chosen] {
            let sizes = self.views.each_ref().map(|view| rowset::count(view.rows.iter().copied()));
            chosen = usize::from(sizes[1] < sizes[0]);
            self.views[chosen].rows.fill(0);
            self.views[chosen].entries.fill(0);
        }
        move_view(&mut self.views[chosen], rows, &self.bits, &self.row_starts);
        let positives = rowset::count(rows.iter().zip(&self.positives.rows).map(|(a, b)| a & b)) as u32;
        Ok((chosen, Counts { positives, negatives: size as u32 - positives }))
    }

    fn search(&mut self, view: usize, node: Node<impl Criterion>, count: usize) -> Vec<Split> {
        let Node { whole, ref criterion, smallest } = node;
        if count == 0 || whole.classes() < 2 || smallest > whole.total() / 2 {
            return vec![];
        }
        let longest =
            Counts { positives: whole.positives.min(self.longest), negatives: whole.negatives.min(self.longest) };
        let corridor_at = |bar: f64| {
            let bar = bar - NEGLIGIBLE / 2.0;
            Corridor::new(longest, smallest, |c| criterion.rich(c) >= bar, |c| criterion.poor(c) >= bar)
        };
        let mut best: Vec<(usize, Split)> = vec![];
        let mut consider = |column: usize| {
            let found = self.scan(&self.views[view], column, &node);
            if let Some(split) = found.filter(|split| split.gain > NEGLIGIBLE) {
                // Ties go to the first column, so the order of the visits does not matter.
                let rank = best.partition_point(|(other, s)| (s.gain, column) > (split.gain, *other));
                if rank < count && best.get(rank).is_none_or(|(other, _)| *other != column) {
                    best.insert(rank, (column, split));
                    best.truncate(count);
                }
            }
            best.get(count - 1).map_or(NEGLIGIBLE, |(_, split)| split.gain)
        };
        let mut bar = self.views[view].favourites.iter().fold(NEGLIGIBLE, |_, &column| consider(column));
        let (mut corridor, mut next) = (corridor_at(bar), 0);
        let mut corridor_bar = bar;
        while let Some(column) = next_candidate(self, &self.views[view], &corridor, &node, bar, next) {
            bar = consider(column);
            if bar > 1.05 * corridor_bar {
                (corridor_bar, corridor) = (bar, corridor_at(bar));
            }
            next = column + 1;
        }
        self.views[view].favourites = best.iter().map(|(column, _)| *column).collect();
        best.into_iter().map(|(_, split)| split).collect()
    }

    fn scan(&self, view: &View, column: usize, node: &Node<impl Criterion>) -> Option<Split> {
        let Node { whole, ref criterion, smallest } = *node;
        let words = self.word_starts[column]..self.word_starts[column + 1];
        let (values, positive) =
            (&self.sorted.values[self.sorted.span(column)], &self.positives.entries[words.clone()]);
        let (mut best, mut gain, mut choices) = (None, 0.0, 0);
        let mut cut = |above: Counts, upper: f32, lower: f32| {
            if above.total() >= smallest && whole.total() - above.total() >= smallest {
                choices += 1;
                let candidate = criterion.gain(above);
                if candidate > gain {
                    (best, gain) = (Some((above, upper, lower)), candidate);
                }
            }
        };
        let mut cuts = Cuts::new();
        rowset::for_each(view.entries[words].iter().copied(), |rank| {
            cuts.step(values[rank], Counts::one(rowset::contains(positive, rank)), &mut cut);
        });
        cuts.finish(whole, &mut cut);
        best.map(|(above, upper, lower)| Split {
            column: self.sorted.ids[column],
            threshold: between(upper, lower),
            gain: gain - criterion.penalty(choices),
            rows_above: above.total(),
            above_is_richer: criterion.rich(above) >= criterion.poor(above),
        })
    }
}

fn move_view(view: &mut View, rows: &[u64], bits: &[u32], row_starts: &[usize]) {
    rowset::for_each(view.rows.iter().zip(rows).map(|(old, new)| old ^ new), |row| {
        for &bit in &bits[row_starts[row]..row_starts[row + 1]] {
            rowset::toggle(&mut view.entries, bit as usize);
        }
    });
    view.rows.copy_from_slice(rows);
}

/// The first column from `first` on that may gain `bar` or more.
#[multiversion(targets("x86_64+avx2+popcnt+bmi1+bmi2"))]
fn next_candidate<C: Criterion>(
    search: &CountedSearch,
    view: &View,
    corridor: &Corridor,
    node: &Node<C>,
    bar: f64,
    first: usize,
) -> Option<usize> {
    for (offset, span) in search.word_starts[first..].windows(2).enumerate() {
        let words = span[0]..span[1];
        let (present, mut needed) = (&view.entries[words.clone()], None);
        // The corridor knows nothing of the penalty, which the ends of ties bound from below.
        let confirm = |from: Counts, to: Counts| {
            let needed = *needed.get_or_insert_with(|| {
                let ends = rowset::count(present.iter().zip(&search.tie_ends[words.clone()]).map(|(a, b)| a & b));
                let entries = rowset::count(present.iter().copied()) as u32;
                let too_late = (entries + node.smallest).saturating_sub(node.whole.total());
                let cuts = (ends as u32).saturating_sub(node.smallest - 1 + too_late);
                bar - NEGLIGIBLE / 2.0 + node.criterion.penalty(cuts)
            });
            node.criterion.rich(Counts { negatives: from.negatives, ..to }) >= needed
                || node.criterion.poor(Counts { positives: from.positives, ..to }) >= needed
        };
        if corridor.may_leave(present, &search.positives.entries[words.clone()], confirm) {
            return Some(first + offset);
        }
    }
    None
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
        let mut search = CountedSearch::new(Arc::new(sorted), true).unwrap();
        for smallest in [1, 2, 25] {
            let rows: Vec<u64> =
                rowset::full(300).iter().map(|word| word & (random.u64(..) | random.u64(..))).collect();
            let all = search.by_information(&rows, smallest, 200).unwrap();
            assert_eq!(search.by_information(&rows, smallest, 3).unwrap(), all[..3]);
        }
        assert!(search.by_foil(&[u64::MAX; 5]).is_err());
    }
}
