//! Where each entry of a bag stands in a bitmap of all its columns.
//!
//! Eight entries of a column make a byte. Columns of like length stand side by side in a block, so that one
//! vector instruction takes the next byte of each.

use super::columns::SortedColumns;
use crate::matrix::rowset;
use crate::matrix::sparse::offsets;
use std::cmp::Reverse;
use std::ops::Range;

/// The columns of a block.
pub const LANES: usize = 16;

/// A byte of each column of a block.
pub type Stretch = [u8; LANES];

/// One column's bytes of at most eight stretches.
#[inline(always)]
pub fn word(stretches: &[Stretch], lane: usize) -> u64 {
    stretches.iter().rfold(0, |word, bytes| word << 8 | u64::from(bytes[lane]))
}

pub struct Layout {
    /// The columns of one block after another.
    pub order: Vec<usize>,
    /// Where each column stands in `order`.
    pub slots: Vec<usize>,
    block_starts: Vec<usize>,
    /// The bit of each of the bag's `places`.
    bits: Vec<u32>,
    pub all_entries: Vec<Stretch>,
    /// The entries after which their column's value falls.
    pub tie_ends: Vec<Stretch>,
    /// The entries of the rows whose label is true.
    pub true_entries: Vec<Stretch>,
}

impl Layout {
    pub fn new(sorted: &SortedColumns) -> Self {
        let mut order: Vec<usize> = (0..sorted.ids.len()).collect();
        order.sort_by_cached_key(|&column| Reverse(sorted.span(column).len()));
        let block_starts = offsets(order.chunks(LANES).map(|block| sorted.span(block[0]).len().div_ceil(8)));
        let mut tie_ends = vec![[0; LANES]; block_starts[block_starts.len() - 1]];
        let (mut all_entries, mut true_entries) = (tie_ends.clone(), tie_ends.clone());
        let (mut slots, mut first_bits) = (vec![0; order.len()], vec![0; order.len()]);
        for (slot, &column) in order.iter().enumerate() {
            let (first, lane) = (block_starts[slot / LANES], slot % LANES);
            (slots[column], first_bits[column]) = (slot, 8 * (LANES * first + lane) as u32);
            let values = &sorted.values[sorted.span(column)];
            for (byte, rows) in sorted.rows[sorted.span(column)].chunks(8).enumerate() {
                all_entries[first + byte][lane] = u8::MAX >> (8 - rows.len());
                let falls =
                    (8 * byte..8 * byte + rows.len()).map(|rank| *values.get(rank + 1).unwrap_or(&0.0) < values[rank]);
                tie_ends[first + byte][lane] = rowset::word(falls) as u8;
                let labels = rows.iter().map(|&row| sorted.labels[row as usize]);
                true_entries[first + byte][lane] = rowset::word(labels) as u8;
            }
        }
        let bit = |column: u32, rank: u32| first_bits[column as usize] + LANES as u32 * (rank & !7) + rank % 8;
        let bits = sorted.places.iter().map(|place| bit(place.column, place.rank)).collect();
        Self { order, slots, block_starts, bits, all_entries, tie_ends, true_entries }
    }

    #[inline(always)]
    pub fn stretches(&self, block: usize) -> Range<usize> {
        self.block_starts[block]..self.block_starts[block + 1]
    }

    /// One column's part of a bitmap, as words.
    pub fn column<'a>(&self, entries: &'a [Stretch], column: usize) -> impl Iterator<Item = u64> + 'a {
        let (block, lane) = (self.slots[column] / LANES, self.slots[column] % LANES);
        entries[self.stretches(block)].chunks(8).map(move |stretches| word(stretches, lane))
    }

    /// Flip the bits of these `places`.
    #[inline]
    pub fn toggle(&self, entries: &mut [Stretch], places: Range<usize>) {
        let bytes = entries.as_flattened_mut();
        self.bits[places].iter().for_each(|&bit| bytes[bit as usize / 8] ^= 1 << (bit % 8));
    }
}
