//! Sparse rows times many dense vectors at once.
//!
//! Every sum runs in one fixed order and without fused operations, so all processors give the same bits.

use crate::error::{Result, check_length};
use crate::matrix::sparse::Csr;
use multiversion::multiversion;

/// So many floats fill a cache line.
pub const LANES: usize = 16;

/// One column's values in each of `N` vectors.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Lanes<T, const N: usize>(pub [T; N]);

impl<T: Copy + Default, const N: usize> Default for Lanes<T, N> {
    fn default() -> Self {
        Self([T::default(); N])
    }
}

#[inline(always)]
fn accumulate<T: Copy + Into<f32>, const N: usize>(sum: &mut Lanes<f32, N>, lanes: &Lanes<T, N>, value: f32) {
    for lane in 0..N {
        sum.0[lane] += lanes.0[lane].into() * value;
    }
}

/// The product of each of `rows` with each vector of `by_column`.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub fn multiply<T: Copy + Into<f32>, const N: usize>(
    matrix: Csr,
    rows: &[i32],
    by_column: &[Lanes<T, N>],
    products: &mut Vec<Lanes<f32, N>>,
) {
    products.clear();
    for &row in rows {
        let (columns, values) = matrix.row(row);
        let ((column_pairs, last_column), (value_pairs, last_value)) =
            (columns.as_chunks::<2>(), values.as_chunks::<2>());
        // Two sums hide the latency of addition.
        let (mut even, mut odd) = (Lanes::default(), Lanes::default());
        for (columns, values) in column_pairs.iter().zip(value_pairs) {
            accumulate(&mut even, &by_column[columns[0] as usize], values[0]);
            accumulate(&mut odd, &by_column[columns[1] as usize], values[1]);
        }
        for (&column, &value) in last_column.iter().zip(last_value) {
            accumulate(&mut even, &by_column[column as usize], value);
        }
        accumulate(&mut even, &odd, 1.0);
        products.push(even);
    }
}

/// Products of `rows` with `count` vectors, which lie one after another, as does the result.
pub fn products(matrix: Csr, rows: &[i32], vectors: &[f32], count: usize) -> Result<Vec<f32>> {
    matrix.check_rows(rows)?;
    check_length("vectors", vectors.len(), count.saturating_mul(matrix.width))?;
    let mut by_column = vec![Lanes::<f32, LANES>::default(); matrix.width];
    let (mut block, mut result) = (vec![], vec![]);
    for first in (0..count).step_by(LANES) {
        let used = LANES.min(count - first);
        for (column, lanes) in by_column.iter_mut().enumerate() {
            (0..used).for_each(|lane| lanes.0[lane] = vectors[(first + lane) * matrix.width + column]);
        }
        multiply(matrix, rows, &by_column, &mut block);
        (0..used).for_each(|lane| result.extend(block.iter().map(|product| product.0[lane])));
    }
    Ok(result)
}

#[cfg(test)]
mod tests {
    use crate::matrix::sparse::OwnedCsr;

    #[test]
    fn more_vectors_than_lanes() {
        let matrix = OwnedCsr::from_dense(&[&[1.0, 2.0, 3.0], &[0.0, 0.0, 1.0]]);
        let vectors: Vec<f32> = (0..20).flat_map(|scale| [scale as f32; 3]).collect();
        let expected: Vec<f32> = (0..20).flat_map(|scale| [scale as f32, 6.0 * scale as f32]).collect();
        assert_eq!(super::products(matrix.view(), &[1, 0], &vectors, 20).unwrap(), expected);
    }
}
