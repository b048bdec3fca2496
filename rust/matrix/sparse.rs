//! Compressed sparse rows, laid out as scipy does.

use crate::error::{Result, check, check_indices, check_length};

/// The most columns a matrix may have: several kernels keep a few bytes for each.
pub const MAX_COLUMNS: usize = 1 << 24;

#[derive(Clone, Copy)]
pub struct Csr<'a> {
    pub starts: &'a [i32],
    pub columns: &'a [i32],
    pub values: &'a [f32],
    pub width: usize,
}

pub fn check_starts(starts: &[i32], entries: usize) -> Result<()> {
    check(starts.first() == Some(&0) && starts.is_sorted(), "row starts must rise from 0")?;
    check_length("the matrix", entries, starts[starts.len() - 1] as usize)
}

impl<'a> Csr<'a> {
    pub fn validate(&self) -> Result<()> {
        check(self.width <= MAX_COLUMNS, "a matrix may have at most 16,777,216 columns")?;
        check_starts(self.starts, self.columns.len())?;
        check_length("values", self.values.len(), self.columns.len())?;
        check_indices("columns", self.columns, self.width)?;
        let ordered = (0..self.height()).all(|row| self.row(row as i32).0.is_sorted_by(|a, b| a < b));
        check(ordered, "each row's columns must rise")
    }

    pub fn height(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn check_rows(&self, rows: &[i32]) -> Result<()> {
        check_indices("rows", rows, self.height())
    }

    #[inline]
    pub fn row(&self, row: i32) -> (&'a [i32], &'a [f32]) {
        let span = self.starts[row as usize] as usize..self.starts[row as usize + 1] as usize;
        (&self.columns[span.clone()], &self.values[span])
    }

    /// How many of `rows` have an entry in each column.
    pub fn column_counts(&self, rows: &[i32]) -> Vec<usize> {
        let mut counts = vec![0; self.width];
        for &row in rows {
            self.row(row).0.iter().for_each(|&column| counts[column as usize] += 1);
        }
        counts
    }
}

/// Offsets at which runs of the given lengths begin, and the total last.
pub fn offsets(lengths: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut total = 0;
    let ends = lengths.map(|length| {
        total += length;
        total
    });
    std::iter::once(0).chain(ends).collect()
}

#[derive(Debug, Default, PartialEq)]
pub struct OwnedCsr {
    pub starts: Vec<i32>,
    pub columns: Vec<i32>,
    pub values: Vec<f32>,
    pub width: usize,
}

impl OwnedCsr {
    pub fn new(width: usize) -> Self {
        Self { starts: vec![0], width, ..Self::default() }
    }

    pub fn end_row(&mut self) -> Result<()> {
        check(self.columns.len() <= i32::MAX as usize, "a matrix may hold at most 2,147,483,647 values")?;
        self.starts.push(self.columns.len() as i32);
        Ok(())
    }

    pub fn view(&self) -> Csr<'_> {
        Csr { starts: &self.starts, columns: &self.columns, values: &self.values, width: self.width }
    }

    #[cfg(test)]
    pub fn from_dense(rows: &[&[f32]]) -> Self {
        let mut matrix = Self::new(rows[0].len());
        for row in rows {
            for (column, &value) in row.iter().enumerate().filter(|(_, value)| **value != 0.0) {
                matrix.columns.push(column as i32);
                matrix.values.push(value);
            }
            matrix.end_row().unwrap();
        }
        matrix
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn broken_layouts_are_refused() {
        let good = Csr { starts: &[0, 2], columns: &[0, 1], values: &[1.0, 1.0], width: 2 };
        assert!(good.validate().is_ok());
        assert!(Csr { starts: &[], ..good }.validate().is_err());
        assert!(Csr { starts: &[0, 3], ..good }.validate().is_err());
        assert!(Csr { columns: &[-1, 1], ..good }.validate().is_err());
        assert!(Csr { columns: &[1, 1], ..good }.validate().is_err());
    }
}
