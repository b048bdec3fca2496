//! The best split of a set of unweighted rows, by information gain or by FOIL's gain.

use super::columns::{Cuts, SortedColumns, between};
use super::corridor::Corridor;
use super::criteria::{Criterion, Foil, Information, Node, log_precision};
use super::entropy::{Counts, NEGLIGIBLE};
use super::few_rows;
use crate::error::{Result, check, check_length};
use crate::matrix::rowset;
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
    /// The class to cover, and its rows and entries.
    target: bool,
    positives: View,
    /// Learners alternate between a large set that changes little and small offshoots; each keeps a view.
    views: [View; 2],
}

/// The corridor of all columns, and the wider one of those whose penalty is at least `usual_penalty`.
struct Corridors {
    narrow: Corridor,
    wide: Option<Corridor>,
    usual_penalty: f64,
}

impl CountedSearch {
    pub fn new(sorted: Arc<SortedColumns>, target: bool) -> Result<Self> {
        check(sorted.rows.len() / 64 + sorted.ids.len() < 1 << 26, "the bag is too large")?;
        let true_entries = &sorted.layout().true_entries;
        let positives = View {
            rows: sorted
                .labels
                .chunks(64)
                .map(|labels| rowset::word(labels.iter().map(|&label| label == target)))
                .collect(),
            entries: true_entries.iter().map(|&word| if target { word } else { !word }).collect(),
            favourites: vec![],
        };
        let empty =
            View { rows: rowset::empty(sorted.height()), entries: vec![0; true_entries.len()], favourites: vec![] };
        Ok(Self { sorted, target, positives, views: [empty.clone(), empty] })
    }

    /// C4.5's test for each of the `count` columns of highest gain, best first.
    ///
    /// Both sides keep `smallest` rows, and a column's gain is less log2 of its number of thresholds.
    pub fn by_information(&mut self, rows: &[u64], smallest: u32, count: usize) -> Result<Vec<Split>> {
        let whole = self.counts(rows)?;
        let sorted = Arc::clone(&self.sorted);
        let criterion = Information { entropy: &sorted.entropy, whole, before: sorted.entropy.of(whole) };
        Ok(self.search(rows, Node { whole, criterion, smallest: smallest.max(1) }, count))
    }

    /// RIPPER's next condition: the side with the larger share of the target class is the one to keep.
    pub fn by_foil(&mut self, rows: &[u64]) -> Result<Option<Split>> {
        let whole = self.counts(rows)?;
        let sorted = Arc::clone(&self.sorted);
        let criterion = Foil { entropy: &sorted.entropy, whole, before: log_precision(&sorted.entropy, whole) };
        Ok(self.search(rows, Node { whole, criterion, smallest: 1 }, 1).pop())
    }

    fn counts(&self, rows: &[u64]) -> Result<Counts> {
        let everyone = rowset::full(self.sorted.height());
        check_length("the row set", rows.len(), everyone.len())?;
        check(rows.last() <= everyone.last(), "the row set names a row outside the bag")?;
        let positives = rowset::count(rows.iter().zip(&self.positives.rows).map(|(a, b)| a & b)) as u32;
        Ok(Counts { positives, negatives: rowset::count(rows.iter().copied()) as u32 - positives })
    }

    /// Bring the cheapest view to `rows`.
    fn focus(&mut self, rows: &[u64]) -> usize {
        let size = rowset::count(rows.iter().copied());
        let distances = self.views.each_ref().map(|view| rowset::count(view.rows.iter().zip(rows).map(|(a, b)| a ^ b)));
        let mut chosen = usize::from(distances[1] < distances[0]);
        if size < distances[chosen] {
            let sizes = self.views.each_ref().map(|view| rowset::count(view.rows.iter().copied()));
            chosen = usize::from(sizes[1] < sizes[0]);
            self.views[chosen].rows.fill(0);
            self.views[chosen].entries.fill(0);
        }
        let (view, layout, starts) = (&mut self.views[chosen], self.sorted.layout(), &self.sorted.row_starts);
        let changed = view.rows.iter().zip(rows).map(|(old, new)| old ^ new);
        rowset::for_each(changed, |row| layout.toggle(&mut view.entries, starts[row]..starts[row + 1]));
        view.rows.copy_from_slice(rows);
        chosen
    }

    fn search(&mut self, rows: &[u64], node: Node<impl Criterion>, count: usize) -> Vec<Split> {
        if count == 0 || node.whole.classes() < 2 || node.smallest > node.whole.total() / 2 {
            return vec![];
        }
        if !few_rows::is_quicker(&self.sorted, node.whole, count) {
            let view = self.focus(rows);
            return self.search_view(view, node, count);
        }
        let columns = few_rows::best_columns(&self.sorted, rows, self.target, &node, count);
        let splits =
            columns.into_iter().filter_map(|column| self.scan(&self.sorted.entries_of(rows, column), column, &node));
        splits.filter(|split| split.gain > NEGLIGIBLE).collect()
    }

    fn search_view(&mut self, view: usize, node: Node<impl Criterion>, count: usize) -> Vec<Split> {
        let Node { whole, ref criterion, smallest } = node;
        let layout = self.sorted.layout();
        let longest =
            Counts { positives: whole.positives.min(layout.longest), negatives: whole.negatives.min(layout.longest) };
        let usual_entries =
            self.sorted.rows.len() / self.sorted.ids.len().max(1) * whole.total() as usize / self.sorted.height();
        let usual_penalty = criterion.penalty((usual_entries as u32).saturating_sub(smallest) / 2);
        let corridor =
            |bar: f64| Corridor::new(longest, smallest, |c| criterion.rich(c) >= bar, |c| criterion.poor(c) >= bar);
        let corridor_at = |bar: f64| Corridors {
            narrow: corridor(bar - NEGLIGIBLE / 2.0),
            wide: (usual_penalty > 0.0).then(|| corridor(bar - NEGLIGIBLE / 2.0 + usual_penalty)),
            usual_penalty,
        };
        let mut best: Vec<(usize, Split)> = vec![];
        let mut consider = |column: usize| {
            let entries = &self.views[view].entries[layout.words(column)];
            let found = self.scan(entries, column, &node);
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

    /// The best split of a column, given the bitmap of its `entries` in the node.
    fn scan(&self, entries: &[u64], column: usize, node: &Node<impl Criterion>) -> Option<Split> {
        let Node { whole, ref criterion, .. } = *node;
        let words = self.sorted.layout().words(column);
        let (values, positive) = (&self.sorted.values[self.sorted.span(column)], &self.positives.entries[words]);
        let (mut best, mut gain, mut choices) = (None, 0.0, 0);
        let mut cut = |above: Counts, upper: f32, lower: f32| {
            let (is_choice, candidate) = ((upper > lower) & node.admits(above), criterion.gain(above));
            choices += u32::from(is_choice);
            if is_choice & (candidate > gain) {
                (best, gain) = (Some((above, upper, lower)), candidate);
            }
        };
        let mut cuts = Cuts::new();
        rowset::for_each(entries.iter().copied(), |rank| {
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

/// The ends of ties bound a column's penalty from below.
#[inline(always)]
fn least_penalty(present: &[u64], tie_ends: &[u64], node: &Node<impl Criterion>) -> f64 {
    let (mut ends, mut entries) = (0, 0);
    for (present, tie_ends) in present.iter().zip(tie_ends) {
        ends += (present & tie_ends).count_ones();
        entries += present.count_ones();
    }
    let too_late = (entries + node.smallest).saturating_sub(node.whole.total());
    node.criterion.penalty(ends.saturating_sub(node.smallest - 1 + too_late))
}

/// The first column from `first` on that may gain `bar` or more.
#[multiversion(targets("x86_64+avx2+popcnt+bmi1+bmi2"))]
fn next_candidate<C: Criterion>(
    search: &CountedSearch,
    view: &View,
    corridors: &Corridors,
    node: &Node<C>,
    bar: f64,
    first: usize,
) -> Option<usize> {
    let layout = search.sorted.layout();
    for column in first..search.sorted.ids.len() {
        let present = &view.entries[layout.words(column)];
        let penalty = least_penalty(present, &layout.tie_ends[layout.words(column)], node);
        let corridor =
            corridors.wide.as_ref().filter(|_| penalty >= corridors.usual_penalty).unwrap_or(&corridors.narrow);
        let needed = bar - NEGLIGIBLE / 2.0 + penalty;
        let confirm = |from: Counts, to: Counts| {
            node.criterion.rich(Counts { negatives: from.negatives, ..to }) >= needed
                || node.criterion.poor(Counts { positives: from.positives, ..to }) >= needed
        };
        if corridor.may_leave(present, &search.positives.entries[layout.words(column)], confirm) {
            return Some(column);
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
