//! Where each entry of a bag stands in a bitmap of all its columns. Each column begins a word.

use super::columns::SortedColumns;
use crate::matrix::rowset;
use crate::matrix::sparse::offsets;
use std::ops::Range;

pub struct Layout {
    pub word_starts: Vec<usize>,
    /// The bit of each of the bag's `places`.
    bits: Vec<u32>,
    /// The entries after which their column's value falls.
    pub tie_ends: Vec<u64>,
    /// The entries of the rows whose label is true.
    pub true_entries: Vec<u64>,
    pub longest: u32,
}

impl Layout {
    pub fn new(sorted: &SortedColumns) -> Self {
        let lengths = || (0..sorted.ids.len()).map(|column| sorted.span(column).len());
        let word_starts = offsets(lengths().map(|length| length.div_ceil(64)));
        let bits = sorted.places.iter().map(|at| 64 * word_starts[at.column as usize] as u32 + at.rank).collect();
        let (mut tie_ends, mut true_entries) = (vec![], vec![]);
        for span in (0..sorted.ids.len()).map(|column| sorted.span(column)) {
            let values = &sorted.values[span.clone()];
            for (word, rows) in sorted.rows[span].chunks(64).enumerate() {
                tie_ends.push(rowset::word(values[64 * word..].windows(2).take(64).map(|pair| pair[1] < pair[0])));
                true_entries.push(rowset::word(rows.iter().map(|&row| sorted.labels[row as usize])));
            }
        }
        Self { word_starts, bits, tie_ends, true_entries, longest: lengths().max().unwrap_or(0) as u32 }
    }

    #[inline(always)]
    pub fn words(&self, column: usize) -> Range<usize> {
        self.word_starts[column]..self.word_starts[column + 1]
    }

    /// Flip the bits of these `places`.
    #[inline]
    pub fn toggle(&self, entries: &mut [u64], places: Range<usize>) {
        self.bits[places].iter().for_each(|&bit| rowset::toggle(entries, bit as usize));
    }
}
