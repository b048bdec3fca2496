//! Exact nearest neighbours by cosine similarity. Ties go to the first reference.

use crate::error::{Result, check, check_indices, check_length};
use crate::matrix::products::{self, LANES, Lanes};
use crate::matrix::sparse::Csr;
use crate::scores::highest::highest;

/// The search waits on cache lines, and so many queries fill one when their values are bytes.
const BLOCK: usize = 64;

/// For each query the `count` nearest of `references`, nearest first, and its product with each of their unit rows.
///
/// `scales` holds every row's inverse length.
pub fn search(
    queries: Csr,
    query_rows: &[i32],
    matrix: Csr,
    references: &[i32],
    scales: &[f32],
    count: usize,
) -> Result<(Vec<i32>, Vec<f32>)> {
    queries.check_rows(query_rows)?;
    matrix.check_rows(references)?;
    check_length("a query", queries.width, matrix.width)?;
    check_length("scales", scales.len(), matrix.height())?;
    check((1..=references.len()).contains(&count), "count must be from 1 to the number of references")?;
    let (mut bytes, mut floats) = (Table::<u8, BLOCK>::default(), Table::<f32, LANES>::default());
    let (mut by_query, mut nearest, mut nearness) = (vec![], vec![], vec![]);
    for rows in query_rows.chunks(BLOCK) {
        let block: Vec<Query> = rows.iter().map(|&row| Query::new(queries.row(row))).collect();
        by_query.resize(block.len() * references.len(), 0.0);
        if block.iter().all(Query::fits_bytes) {
            bytes.products(&block, |count| count as u8, matrix, references, &mut by_query);
        } else {
            for (part, results) in block.chunks(LANES).zip(by_query.chunks_mut(LANES * references.len())) {
                floats.products(part, |count| count, matrix, references, results);
            }
        }
        for (query, own) in block.iter().zip(by_query.chunks_mut(references.len())) {
            own.iter_mut().zip(references).for_each(|(product, &reference)| *product *= scales[reference as usize]);
            for place in highest(own, count) {
                nearest.push(references[place]);
                nearness.push(own[place] * query.unit);
            }
        }
    }
    Ok((nearest, nearness))
}

/// A row's values as `counts` of a `unit`. Those of k-mers and domains are small whole numbers.
struct Query<'a> {
    columns: &'a [i32],
    counts: Vec<f32>,
    unit: f32,
}

impl<'a> Query<'a> {
    fn new((columns, values): (&'a [i32], &[f32])) -> Self {
        let unit = values.iter().copied().reduce(f32::min).unwrap_or(1.0);
        let whole = |value: &f32| {
            let count = f32::from((value / unit + 0.5) as u8);
            ((count * unit - value).abs() < 4.0 * f32::EPSILON * value).then_some(count)
        };
        match values.iter().map(whole).collect() {
            Some(counts) => Self { columns, counts, unit },
            None => Self { columns, counts: values.to_vec(), unit: 1.0 },
        }
    }

    fn fits_bytes(&self) -> bool {
        self.counts.iter().all(|&count| count == f32::from(count as u8))
    }
}

/// Room for `N` queries by column. Either kind of table gives the same sums.
#[derive(Default)]
struct Table<T, const N: usize> {
    by_column: Vec<Lanes<T, N>>,
    products: Vec<Lanes<f32, N>>,
}

impl<T: Copy + Default + Into<f32>, const N: usize> Table<T, N> {
    /// Fill `results` with one query's products after another's.
    fn products(&mut self, block: &[Query], store: fn(f32) -> T, matrix: Csr, references: &[i32], results: &mut [f32]) {
        self.by_column.resize(matrix.width, Lanes::default());
        for (lane, query) in block.iter().enumerate() {
            for (&column, &count) in query.columns.iter().zip(&query.counts) {
                self.by_column[column as usize].0[lane] = store(count);
            }
        }
        // A part's products stay in the processor's cache until they are turned round.
        for (first, part) in (0..).step_by(128).zip(references.chunks(128)) {
            products::multiply(matrix, part, &self.by_column, &mut self.products);
            for (lane, own) in results.chunks_mut(references.len()).enumerate() {
                own[first..].iter_mut().zip(&self.products).for_each(|(result, dots)| *result = dots.0[lane]);
            }
        }
        for &column in block.iter().flat_map(|query| query.columns) {
            self.by_column[column as usize] = Lanes::default();
        }
    }
}

/// Each bag's first member in each query's neighbour list, or -1; one bag after another.
///
/// `lists` holds `length` neighbours for every row of a matrix of `height` rows.
pub fn first_members(lists: &[i32], height: usize, query_rows: &[i32], bags: &[&[i32]]) -> Result<Vec<i32>> {
    check(height > 0 && lists.len().is_multiple_of(height), "every row needs a list")?;
    check_indices("rows", query_rows, height)?;
    let length = lists.len() / height;
    let mut found = vec![-1; bags.len() * query_rows.len()];
    for (group, members) in bags.chunks(16).enumerate() {
        let mut membership = vec![0u16; height];
        for (bag, rows) in members.iter().enumerate() {
            check_indices("a bag", rows, height)?;
            rows.iter().for_each(|&row| membership[row as usize] |= 1 << bag);
        }
        for (query, &row) in query_rows.iter().enumerate() {
            let mut waiting = u16::MAX >> (16 - members.len());
            for &neighbour in &lists[row as usize * length..][..length] {
                let served = membership.get(neighbour as usize).map_or(0, |bags| bags & waiting);
                if served != 0 {
                    crate::matrix::rowset::for_each([u64::from(served)], |bag| {
                        found[(16 * group + bag) * query_rows.len() + query] = neighbour;
                    });
                    waiting ^= served;
                    if waiting == 0 {
                        break;
                    }
                }
            }
        }
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::sparse::OwnedCsr;

    #[test]
    fn a_query_finds_the_same_beside_one_that_does_not_fit_bytes() {
        let mut random = fastrand::Rng::with_seed(0);
        let mut dense: Vec<Vec<f32>> =
            (3..200).map(|length| (0..30).map(|_| f32::from(random.u8(..4)) / length as f32).collect()).collect();
        dense[0][..2].copy_from_slice(&[-0.7, 1e4]);
        let owned = OwnedCsr::from_dense(&dense.iter().map(Vec::as_slice).collect::<Vec<_>>());
        let (matrix, all): (_, Vec<i32>) = (owned.view(), (0..197).collect());
        let fits = |row| Query::new(matrix.row(row)).fits_bytes();
        assert!(!fits(0) && (1..197).all(fits));
        let (mixed, alone) = (&all[..40], &all[1..40]);
        let [mixed, alone] = [mixed, alone].map(|rows| search(matrix, rows, matrix, &all, &[1.0; 197], 5).unwrap());
        assert_eq!((&mixed.0[5..], &mixed.1[5..]), (&alone.0[..], &alone.1[..]));
    }

    #[test]
    fn lists_agree_with_a_search_of_the_bag() {
        let owned = OwnedCsr::from_dense(&[&[1.0, 0.0], &[0.6, 0.8], &[0.0, 1.0], &[-1.0, 0.0]]);
        let (matrix, all) = (owned.view(), [0, 1, 2, 3]);
        let lists = search(matrix, &all, matrix, &all, &[1.0; 4], 3).unwrap().0;
        assert_eq!(lists[..3], [0, 1, 2]);
        assert_eq!(first_members(&lists, 4, &[0], &[&[2, 3], &[3]]).unwrap(), [2, -1]);
        assert_eq!(search(matrix, &[0], matrix, &[2, 3], &[1.0; 4], 1).unwrap().0, [2]);
    }
}
