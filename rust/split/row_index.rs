//! From a row and a column to the entry's rank, so that a small node need not walk a long column.

use super::columns::SortedColumns;

/// Which of 32 columns a row is in, and where their ranks begin.
#[derive(Clone, Copy, Default)]
struct Word {
    columns: u32,
    first: u32,
}

pub struct RowIndex {
    words_a_row: usize,
    words: Vec<Word>,
    /// By row, then by column.
    ranks: Vec<u32>,
}

impl Word {
    #[inline]
    fn place(self, column: usize) -> usize {
        (self.first + (self.columns & ((1 << (column % 32)) - 1)).count_ones()) as usize
    }
}

impl RowIndex {
    /// Short columns do not repay an index, and a very sparse bag's would be too large.
    pub fn pays(sorted: &SortedColumns) -> bool {
        let usual_length = sorted.rows.len() / sorted.ids.len().max(1);
        usual_length >= (sorted.height() / 50).max(256)
    }

    pub fn new(sorted: &SortedColumns) -> Self {
        let words_a_row = sorted.ids.len().div_ceil(32);
        let (mut words, mut ranks) = (vec![Word::default(); words_a_row * sorted.height()], vec![0; sorted.rows.len()]);
        for (span, own) in sorted.row_starts.windows(2).zip(words.chunks_mut(words_a_row)) {
            let places = &sorted.places[span[0]..span[1]];
            places.iter().for_each(|place| own[place.column as usize / 32].columns |= 1 << (place.column % 32));
            let mut first = span[0] as u32;
            for word in own.iter_mut() {
                word.first = first;
                first += word.columns.count_ones();
            }
            for place in places {
                ranks[own[place.column as usize / 32].place(place.column as usize)] = place.rank;
            }
        }
        Self { words_a_row, words, ranks }
    }

    #[inline]
    pub fn rank(&self, row: u32, column: usize) -> Option<u32> {
        let word = self.words[row as usize * self.words_a_row + column / 32];
        (word.columns >> (column % 32) & 1 == 1).then(|| self.ranks[word.place(column)])
    }
}
