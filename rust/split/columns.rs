//! A bag's columns, each sorted once from its highest value down.
//!
//! A split is a prefix of a column: the rows whose value exceeds the threshold. Zeros are left out,
//! unless something sorts below them: a negative value, or a missing one, which counts as lowest.

use super::entropy::{Counts, Entropy};
use super::layout::Layout;
use super::row_index::RowIndex;
use crate::error::{Result, check, check_length};
use crate::matrix::rowset;
use crate::matrix::sparse::{Csr, offsets};
use crate::scores::highest::key;
use std::ops::Range;
use std::sync::OnceLock;

pub struct SortedColumns {
    /// The matrix column behind each sorted column; empty ones are dropped.
    pub ids: Vec<i32>,
    starts: Vec<usize>,
    pub rows: Vec<u32>,
    pub values: Vec<f32>,
    pub labels: Vec<bool>,
    pub(super) entropy: Entropy,
    /// The columns that each row is in, and its place in each.
    pub(super) places: Vec<Place>,
    /// Where each row's `places` begin.
    pub(super) row_starts: Vec<usize>,
    /// By row. A bag that is sorted a column at a time has none.
    pub(super) runs: Vec<Run>,
    layout: OnceLock<Layout>,
    row_index: OnceLock<Option<RowIndex>>,
}

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub column: u32,
    pub rank: u32,
}

/// The entries of one row that share a value. k-mer frequencies have only a few a row, so sorting
/// runs costs far less than sorting entries.
pub(super) struct Run {
    pub value: f32,
    pub row: u32,
    pub places: Range<usize>,
}

/// A threshold that `above` exceeds and `below` does not.
pub fn between(above: f32, below: f32) -> f32 {
    let middle = above / 2.0 + below / 2.0;
    if middle < above { middle } else { below }
}

impl SortedColumns {
    pub fn new(matrix: Csr, rows: &[i32], labels: &[bool]) -> Result<Self> {
        matrix.check_rows(rows)?;
        check_length("labels", labels.len(), rows.len())?;
        check(rows.len() <= 1 << 24, "a bag may hold at most 16,777,216 rows")?;
        let mut counts = matrix.column_counts(rows);
        let signed = signed_columns(matrix, rows);
        signed.iter().for_each(|&column| counts[column as usize] = rows.len());
        let ids: Vec<i32> = (0..matrix.width as i32).filter(|&column| counts[column as usize] > 0).collect();
        let starts = offsets(ids.iter().map(|&column| counts[column as usize]));
        let entries = starts[ids.len()];
        check(entries < 1 << 30, "a bag may hold at most a billion values")?;
        let mut renumbered = vec![0; matrix.width];
        ids.iter().enumerate().for_each(|(index, &column)| renumbered[column as usize] = index as u32);

        let mut sorted = Self {
            ids,
            starts,
            rows: vec![0; entries],
            values: vec![0.0; entries],
            labels: labels.to_vec(),
            entropy: Entropy::new(rows.len()),
            places: Vec::with_capacity(entries),
            row_starts: vec![0],
            runs: vec![],
            layout: OnceLock::new(),
            row_index: OnceLock::new(),
        };
        if 3 * entries > rows.len() * matrix.width {
            sorted.sort_columns(matrix, rows, &signed, &renumbered);
        } else {
            sorted.list_runs(matrix, rows, &signed, &renumbered);
            sorted.sort_runs();
        }
        Ok(sorted)
    }

    /// For dense rows, whose values seldom repeat.
    fn sort_columns(&mut self, matrix: Csr, rows: &[i32], signed: &[i32], renumbered: &[u32]) {
        let (mut keys, mut next) = (vec![0; self.rows.len()], self.starts.clone());
        let (mut owners, mut unsorted) = (Vec::with_capacity(keys.len()), Vec::with_capacity(keys.len()));
        for (row, &source) in rows.iter().enumerate() {
            let (columns, values) = matrix.row(source);
            let stored = columns.iter().zip(values).map(|(&column, &value)| (ordered(value), column));
            for (value, column) in stored.chain(unstored_zeros(signed, columns, matrix.width)) {
                let column = renumbered[column as usize];
                keys[next[column as usize]] = key(value, self.places.len() as i32);
                next[column as usize] += 1;
                self.places.push(Place { column, rank: 0 });
                owners.push(row as u32);
                unsorted.push(value);
            }
            self.row_starts.push(self.places.len());
        }
        for span in self.starts.windows(2) {
            keys[span[0]..span[1]].sort_unstable();
            for (rank, entry) in (span[0]..span[1]).enumerate() {
                let place = keys[entry] as u32 as usize;
                self.places[place].rank = rank as u32;
                (self.rows[entry], self.values[entry]) = (owners[place], unsorted[place]);
            }
        }
    }

    fn list_runs(&mut self, matrix: Csr, rows: &[i32], signed: &[i32], renumbered: &[u32]) {
        let Self { runs, places, row_starts, .. } = self;
        let mut others: Vec<(f32, i32)> = vec![];
        let place = |column: i32| Place { column: renumbered[column as usize], rank: 0 };
        for (row, &source) in rows.iter().enumerate() {
            let (columns, values) = matrix.row(source);
            let mut end_run = |value: f32, places: Range<usize>| runs.push(Run { value, row: row as u32, places });
            // Any value would do. Among k-mer frequencies the lowest is the commonest.
            let lowest =
                values.iter().map(|value| value.to_bits() as i32).min().map_or(0.0, |bits| f32::from_bits(bits as u32));
            let (first, mut commons) = (places.len(), 0);
            places.resize(first + columns.len(), Place { column: 0, rank: 0 });
            others.resize(columns.len(), (0.0, 0));
            // Writing each entry to both lists avoids a branch that no processor can predict.
            for (seen, (&column, &value)) in columns.iter().zip(values).enumerate() {
                (places[first + commons], others[seen - commons]) = (place(column), (ordered(value), column));
                commons += usize::from(value == lowest);
            }
            places.truncate(first + commons);
            others.truncate(columns.len() - commons);
            end_run(ordered(lowest), first..places.len());
            others.extend(unstored_zeros(signed, columns, matrix.width));
            others.sort_unstable_by_key(|(value, _)| value.to_bits());
            for run in others.chunk_by(|a, b| a.0 == b.0) {
                places.extend(run.iter().map(|&(_, column)| place(column)));
                end_run(run[0].0, places.len() - run.len()..places.len());
            }
            row_starts.push(places.len());
        }
    }

    fn sort_runs(&mut self) {
        let mut order: Vec<&Run> = self.runs.iter().collect();
        order.sort_by(|a, b| b.value.total_cmp(&a.value));
        // Each column's first entry and its next.
        let mut cursors: Vec<[u32; 2]> = self.starts.iter().map(|&start| [start as u32; 2]).collect();
        // One array is quicker to scatter into than two, so `rows` holds the runs' numbers at first.
        for (number, run) in order.iter().enumerate() {
            for place in &mut self.places[run.places.clone()] {
                let [first, next] = &mut cursors[place.column as usize];
                (place.rank, self.rows[*next as usize]) = (*next - *first, number as u32);
                *next += 1;
            }
        }
        let entries: Vec<(u32, f32)> = order.iter().map(|run| (run.row, run.value)).collect();
        for (row, value) in self.rows.iter_mut().zip(&mut self.values) {
            (*row, *value) = entries[*row as usize];
        }
    }

    pub fn height(&self) -> usize {
        self.labels.len()
    }

    #[inline]
    pub fn span(&self, column: usize) -> Range<usize> {
        self.starts[column]..self.starts[column + 1]
    }

    pub(super) fn layout(&self) -> &Layout {
        self.layout.get_or_init(|| Layout::new(self))
    }

    pub(super) fn row_index(&self) -> Option<&RowIndex> {
        self.row_index.get_or_init(|| RowIndex::pays(self).then(|| RowIndex::new(self))).as_ref()
    }

    /// The bitmap of a column's entries that belong to a set of rows.
    pub(super) fn entries_of(&self, rows: &[u64], column: usize) -> Vec<u64> {
        let is_in = |&row: &u32| rowset::contains(rows, row as usize);
        self.rows[self.span(column)].chunks(64).map(|chunk| rowset::word(chunk.iter().map(is_in))).collect()
    }

    /// The rows above `threshold` in a sorted column.
    #[inline]
    pub fn prefix(&self, column: usize, threshold: f32) -> &[u32] {
        let span = self.span(column);
        &self.rows[span.clone()][..self.values[span].partition_point(|&value| value > threshold)]
    }

    /// The set of rows above `threshold` in a column of the matrix.
    pub fn rows_above(&self, id: i32, threshold: f32) -> Vec<u64> {
        let mut set = rowset::empty(self.height());
        if let Ok(column) = self.ids.binary_search(&id) {
            self.prefix(column, threshold).iter().for_each(|&row| rowset::toggle(&mut set, row as usize));
        }
        set
    }

    /// Whether two rows have the same values.
    pub(super) fn are_equal(&self, first: u32, second: u32) -> bool {
        let entries = |row: usize| {
            let places = self.places[self.row_starts[row]..self.row_starts[row + 1]].iter();
            places.map(|place| (place.column, self.values[self.starts[place.column as usize] + place.rank as usize]))
        };
        entries(first as usize).eq(entries(second as usize))
    }

    pub(super) fn class_counts(&self) -> Counts {
        self.labels.iter().fold(Counts::default(), |sum, &label| sum + Counts::one(label))
    }
}

/// A missing value counts as the lowest.
fn ordered(value: f32) -> f32 {
    if value.is_nan() { f32::NEG_INFINITY } else { value }
}

/// Those of the `signed` columns in which a row has no entry, with their value.
fn unstored_zeros<'a>(signed: &'a [i32], columns: &'a [i32], width: usize) -> impl Iterator<Item = (f32, i32)> + 'a {
    let signed = if columns.len() == width { &[] } else { signed };
    signed.iter().filter(|id| columns.binary_search(id).is_err()).map(|&id| (0.0, id))
}

fn signed_columns(matrix: Csr, rows: &[i32]) -> Vec<i32> {
    let is_low = |value: &f32| value.is_nan() | (*value < 0.0);
    let mut signed = vec![false; matrix.width];
    for (columns, values) in rows.iter().map(|&row| matrix.row(row)) {
        if values.iter().fold(false, |seen, value| seen | is_low(value)) {
            columns.iter().zip(values).for_each(|(&column, value)| signed[column as usize] |= is_low(value));
        }
    }
    (0..matrix.width as i32).filter(|&column| signed[column as usize]).collect()
}

/// Walks down a column and reports each place where it can be cut.
pub(super) struct Cuts {
    above: Counts,
    value: f32,
}

impl Cuts {
    pub fn new() -> Self {
        Self { above: Counts::default(), value: f32::NEG_INFINITY }
    }

    /// Take the next entry; `cut` gets the rows above it, their lowest value and this one.
    ///
    /// There is a cut only if the first value is the higher. `cut` can test that last, and spare a branch on ties.
    #[inline(always)]
    pub fn step(&mut self, value: f32, rows: Counts, cut: &mut impl FnMut(Counts, f32, f32)) {
        cut(self.above, self.value, value);
        (self.above, self.value) = (self.above + rows, value);
    }

    /// The last cut parts the entries from the zeros that are not stored.
    #[inline(always)]
    pub fn finish(mut self, whole: Counts, cut: &mut impl FnMut(Counts, f32, f32)) {
        if self.above != whole {
            self.step(0.0, Counts::default(), cut);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::sparse::OwnedCsr;

    #[test]
    fn zeros_are_stored_only_above_negative_or_missing_values() {
        let matrix = OwnedCsr::from_dense(&[&[0.0, 1.0, -1.0], &[0.0, 0.0, 0.0], &[0.0, 2.0, f32::NAN]]);
        let sorted = SortedColumns::new(matrix.view(), &[0, 1, 2], &[true, false, true]).unwrap();
        assert_eq!(sorted.ids, [1, 2]);
        assert_eq!(sorted.rows, [2, 0, 1, 0, 2]);
        assert_eq!(sorted.rows_above(2, -0.5), [0b010]);
        assert_eq!(sorted.row_starts, [0, 2, 3, 5]);
    }
}
