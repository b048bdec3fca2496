//! Tab-separated rows from cells whose texts are known beforehand.

use crate::error::{Result, check, check_indices, check_length};
use crate::sparse::check_starts;

/// Most cells are at most this long, and a copy of fixed size is far quicker.
const SHORT: usize = 16;
const BLOCK: usize = 32;

/// Each row's `code` picks one of the `lines`, which begin at `starts` and end in a line feed.
pub struct Column<'a> {
    pub lines: &'a [u8],
    pub starts: &'a [i32],
    pub codes: &'a [i32],
}

pub fn join(columns: &[Column]) -> Result<Vec<u8>> {
    let height = columns.first().map_or(0, |column| column.codes.len());
    for column in columns {
        check_starts(column.starts, column.lines.len())?;
        check(column.starts.is_sorted_by(|a, b| a < b), "every line needs its line feed")?;
        check_length("codes", column.codes.len(), height)?;
        check_indices("codes", column.codes, column.starts.len() - 1)?;
    }
    let (mut text, mut cells) = (Vec::with_capacity(height * columns.len() * 10), vec![]);
    for first in (0..height).step_by(BLOCK) {
        // Looked up before any is written, so that no look-up waits for the one before.
        let (rows, mut end) = (BLOCK.min(height - first), text.len());
        cells.resize(rows * columns.len(), (&[][..], 0));
        for (place, Column { lines, starts, codes }) in columns.iter().enumerate() {
            for (cell, &code) in cells[place..].iter_mut().step_by(columns.len()).zip(&codes[first..]) {
                let start = starts[code as usize] as usize;
                *cell = (&lines[start..], starts[code as usize + 1] as usize - start);
            }
        }
        text.resize(end + cells.iter().map(|cell| cell.1).sum::<usize>() + SHORT, 0);
        for row in cells.chunks(columns.len()) {
            for &(onward, length) in row {
                match onward.first_chunk::<SHORT>() {
                    Some(chunk) if length <= SHORT => text[end..][..SHORT].copy_from_slice(chunk),
                    _ => text[end..][..length].copy_from_slice(&onward[..length]),
                }
                end += length;
                text[end - 1] = b'\t';
            }
            text[end - 1] = b'\n';
        }
        text.truncate(end);
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_may_be_long_short_or_empty() {
        let column = |codes| Column { lines: b"a\n\nmore than sixteen bytes\n", starts: &[0, 2, 3, 27], codes };
        assert_eq!(join(&[column(&[0, 2]), column(&[1, 0])]).unwrap(), b"a\t\nmore than sixteen bytes\ta\n");
    }
}
