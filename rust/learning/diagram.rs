//! Scoring of trees and rule lists, a column at a time.

use crate::error::{Result, check, check_length};
use crate::matrix::rowset;
use crate::matrix::sparse::{Csr, offsets};
use multiversion::multiversion;

/// Trees or rule lists as one graph whose edges point forward.
///
/// A node with a negative column is a leaf. Any other sends a row `high` when its value exceeds the
/// threshold and `low` otherwise, missing values included. A node that no edge reaches is a root.
pub struct Diagram<'a> {
    pub columns: &'a [i32],
    pub thresholds: &'a [f32],
    pub low: &'a [i32],
    pub high: &'a [i32],
    pub values: &'a [f64],
}

/// The rows to score, stored by column.
pub struct QueryColumns {
    height: usize,
    width: usize,
    cells: Cells,
}

enum Cells {
    /// Where each column starts among the pairs of a row and its value.
    Sparse(Vec<usize>, Vec<(u32, f32)>),
    /// Sixty-four rows at a time, which is a word of a row set.
    Dense(Vec<[f32; 64]>),
}

impl Cells {
    fn dense(matrix: Csr, rows: &[i32]) -> Self {
        let words = rows.len().div_ceil(64);
        let mut cells = vec![[0.0; 64]; words * matrix.width];
        for (query, &row) in rows.iter().enumerate() {
            let (columns, values) = matrix.row(row);
            for (&column, &value) in columns.iter().zip(values) {
                cells[column as usize * words + query / 64][query % 64] = value;
            }
        }
        Self::Dense(cells)
    }

    fn sparse(matrix: Csr, rows: &[i32]) -> Self {
        let starts = offsets(matrix.column_counts(rows).into_iter());
        let mut next = starts.clone();
        let mut entries = vec![(0, 0.0); starts[matrix.width]];
        for (query, &row) in rows.iter().enumerate() {
            let (columns, values) = matrix.row(row);
            for (&column, &value) in columns.iter().zip(values) {
                entries[next[column as usize]] = (query as u32, value);
                next[column as usize] += 1;
            }
        }
        Self::Sparse(starts, entries)
    }

    /// Those of the `rows` whose value in a column exceeds the threshold.
    fn above(&self, rows: &[u64], column: usize, threshold: f32) -> Vec<u64> {
        match self {
            Self::Sparse(starts, entries) => {
                let zero_is_above = 0.0 > threshold;
                let mut above = vec![if zero_is_above { u64::MAX } else { 0 }; rows.len()];
                for &(row, value) in &entries[starts[column]..starts[column + 1]] {
                    above[row as usize / 64] ^= u64::from((value > threshold) != zero_is_above) << (row % 64);
                }
                above.iter_mut().zip(rows).for_each(|(word, own)| *word &= own);
                above
            }
            Self::Dense(cells) => dense_above(&cells[column * rows.len()..], rows, threshold),
        }
    }
}

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn dense_above(cells: &[[f32; 64]], rows: &[u64], threshold: f32) -> Vec<u64> {
    let mut above = rows.to_vec();
    for (word, values) in above.iter_mut().zip(cells) {
        *word &= rowset::word(values.iter().map(|&value| value > threshold));
    }
    above
}

impl QueryColumns {
    pub fn new(matrix: Csr, rows: &[i32]) -> Result<Self> {
        matrix.check_rows(rows)?;
        let is_dense = 2 * matrix.values.len() > matrix.height() * matrix.width;
        let cells = if is_dense { Cells::dense(matrix, rows) } else { Cells::sparse(matrix, rows) };
        Ok(Self { height: rows.len(), width: matrix.width, cells })
    }

    /// Each row's sum over the leaves that it reaches.
    pub fn score(&self, diagram: &Diagram) -> Result<Vec<f64>> {
        let roots = self.roots(diagram)?;
        let mut scores = vec![0.0; self.height];
        let mut arrived: Vec<Option<Vec<u64>>> = vec![None; roots.len()];
        let everyone = rowset::full(self.height);
        for (node, &is_root) in roots.iter().enumerate() {
            let Some(mut rows) = arrived[node].take().or_else(|| is_root.then(|| everyone.clone())) else {
                continue;
            };
            let Ok(column) = usize::try_from(diagram.columns[node]) else {
                if diagram.values[node] != 0.0 {
                    rowset::for_each(rows, |row| scores[row] += diagram.values[node]);
                }
                continue;
            };
            let high = self.cells.above(&rows, column, diagram.thresholds[node]);
            rows.iter_mut().zip(&high).for_each(|(word, leaving)| *word ^= leaving);
            for (child, rows) in [(diagram.low[node], rows), (diagram.high[node], high)] {
                match &mut arrived[child as usize] {
                    Some(earlier) => earlier.iter_mut().zip(rows).for_each(|(word, more)| *word |= more),
                    slot => *slot = rows.iter().any(|&word| word != 0).then_some(rows),
                }
            }
        }
        Ok(scores)
    }

    fn roots(&self, diagram: &Diagram) -> Result<Vec<bool>> {
        let nodes = diagram.columns.len();
        for length in [diagram.thresholds.len(), diagram.low.len(), diagram.high.len(), diagram.values.len()] {
            check_length("a node array", length, nodes)?;
        }
        let mut roots = vec![true; nodes];
        for node in (0..nodes).filter(|&node| diagram.columns[node] >= 0) {
            check((diagram.columns[node] as usize) < self.width, "a node tests an absent column")?;
            for child in [diagram.low[node] as usize, diagram.high[node] as usize] {
                check(node < child && child < nodes, "a node's children must come after it")?;
                roots[child] = false;
            }
        }
        Ok(roots)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::sparse::OwnedCsr;

    #[test]
    fn a_rule_of_two_conditions_shares_its_default() {
        let matrix = OwnedCsr::from_dense(&[&[1.0, 0.0], &[1.0, -2.0], &[0.0, 0.0], &[f32::NAN, 1.0]]);
        let queries = QueryColumns::new(matrix.view(), &[0, 1, 2, 3]).unwrap();
        let rule = Diagram {
            columns: &[0, 1, -1, -1],
            thresholds: &[0.5, -1.0, 0.0, 0.0],
            low: &[3, 3, 0, 0],
            high: &[1, 2, 0, 0],
            values: &[0.0, 0.0, 0.9, 0.1],
        };
        assert_eq!(queries.score(&rule).unwrap(), [0.9, 0.1, 0.1, 0.1]);
        assert!(queries.score(&Diagram { low: &[0, 3, 0, 0], ..rule }).is_err());
    }
}
