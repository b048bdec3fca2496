//! Where a sparse matrix stores given entries.

use super::Lists;
use crate::error::{Result, check_indices, check_length};
use crate::matrix::sparse::check_starts;

/// The place of each pair of a row and a term among the sorted lists' entries, or -1.
pub fn locate(lists: Lists, rows: &[i32], terms: &[i32]) -> Result<Vec<i32>> {
    check_starts(lists.starts, lists.terms.len())?;
    check_indices("rows", rows, lists.count())?;
    check_length("terms", terms.len(), rows.len())?;
    let (mut last, mut at) = ((-1, 0), 0);
    let place = |(&row, &term): (&i32, &i32)| {
        let span = lists.span(row as usize);
        // Pairs mostly come in order, and the next is then a few steps on.
        if row != last.0 || term < last.1 {
            at = span.start + lists.terms[span.clone()].partition_point(|&stored| stored < term);
        }
        last = (row, term);
        while at < span.end && lists.terms[at] < term {
            at += 1;
        }
        if at < span.end && lists.terms[at] == term { at as i32 } else { -1 }
    };
    Ok(rows.iter().zip(terms).map(place).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_absent_entry_has_no_place() {
        let lists = Lists { starts: &[0, 1, 3], terms: &[4, 2, 4] };
        assert_eq!(locate(lists, &[1, 0, 0], &[4, 2, 4]).unwrap(), [2, -1, 0]);
    }
}
