//! From a row to its rank in each column, so that a small node need not read whole columns.

use super::columns::SortedColumns;
use crate::matrix::rowset;
use multiversion::multiversion;

pub struct RowIndex {
    /// Each column's rows, as a row set.
    members: Vec<u64>,
    /// For each word of those, where its rows begin among the `ranks`.
    starts: Vec<u32>,
    ranks: Vec<u32>,
}

impl RowIndex {
    /// None for a bag so sparse that its row sets would be larger than its columns.
    pub fn new(sorted: &SortedColumns) -> Option<Self> {
        let size = sorted.ids.len() * sorted.height().div_ceil(64);
        (size <= sorted.rows.len()).then(|| build(sorted, size))
    }

    /// Set the bit at the rank of each of the `rows` that the column holds.
    pub fn mark(&self, rows: &[u64], column: usize, entries: &mut [u64]) {
        mark(self, rows, column * rows.len(), entries);
    }

    #[inline(always)]
    fn place(&self, word: usize, bit: u32) -> usize {
        (self.starts[word] + (self.members[word] & ((1 << bit) - 1)).count_ones()) as usize
    }
}

#[multiversion(targets("x86_64+avx2+popcnt+bmi1+bmi2"))]
fn build(sorted: &SortedColumns, size: usize) -> RowIndex {
    let mut index = RowIndex { members: vec![0; size], starts: vec![0; size], ranks: vec![0; sorted.rows.len()] };
    let (words, mut start) = (sorted.height().div_ceil(64), 0);
    for column in 0..sorted.ids.len() {
        let (rows, first) = (&sorted.rows[sorted.span(column)], column * words);
        rows.iter().for_each(|&row| rowset::toggle(&mut index.members[first..], row as usize));
        for word in first..first + words {
            index.starts[word] = start;
            start += index.members[word].count_ones();
        }
        for (rank, &row) in rows.iter().enumerate() {
            let place = index.place(first + row as usize / 64, row % 64);
            index.ranks[place] = rank as u32;
        }
    }
    index
}

#[multiversion(targets("x86_64+avx2+popcnt+bmi1+bmi2"))]
fn mark(index: &RowIndex, rows: &[u64], first: usize, entries: &mut [u64]) {
    for (word, (own, members)) in (first..).zip(rows.iter().zip(&index.members[first..])) {
        let mut shared = own & members;
        while shared != 0 {
            rowset::toggle(entries, index.ranks[index.place(word, shared.trailing_zeros())] as usize);
            shared &= shared - 1;
        }
    }
}
