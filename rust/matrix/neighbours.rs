//! Exact nearest neighbours by cosine similarity. Ties go to the first reference.

use crate::error::{Result, check, check_indices, check_length};
use crate::matrix::products::{self, LANES, Lanes};
use crate::matrix::sparse::Csr;
use crate::scores::highest::highest;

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
    let mut by_column = vec![Lanes::default(); matrix.width];
    let (mut products, mut nearest, mut nearness) = (vec![], vec![], vec![]);
    let mut by_query = vec![0.0; LANES * references.len()];
    for block in query_rows.chunks(LANES) {
        for (lane, &row) in block.iter().enumerate() {
            let (columns, values) = queries.row(row);
            columns.iter().zip(values).for_each(|(&column, &value)| by_column[column as usize].0[lane] = value);
        }
        products::multiply(matrix, references, &by_column, &mut products);
        for (place, (dots, &reference)) in products.iter().zip(references).enumerate() {
            (0..LANES)
                .for_each(|lane| by_query[lane * references.len() + place] = dots.0[lane] * scales[reference as usize]);
        }
        for (&row, own) in block.iter().zip(by_query.chunks(references.len())) {
            queries.row(row).0.iter().for_each(|&column| by_column[column as usize] = Lanes::default());
            for place in highest(own, count) {
                nearest.push(references[place]);
                nearness.push(own[place]);
            }
        }
    }
    Ok((nearest, nearness))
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
    fn lists_agree_with_a_search_of_the_bag() {
        let owned = OwnedCsr::from_dense(&[&[1.0, 0.0], &[0.6, 0.8], &[0.0, 1.0], &[-1.0, 0.0]]);
        let (matrix, all) = (owned.view(), [0, 1, 2, 3]);
        let lists = search(matrix, &all, matrix, &all, &[1.0; 4], 3).unwrap().0;
        assert_eq!(lists[..3], [0, 1, 2]);
        assert_eq!(first_members(&lists, 4, &[0], &[&[2, 3], &[3]]).unwrap(), [2, -1]);
        assert_eq!(search(matrix, &[0], matrix, &[2, 3], &[1.0; 4], 1).unwrap().0, [2]);
    }
}
