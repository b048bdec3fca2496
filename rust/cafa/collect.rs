//! Rows of a predictions file into a matrix.

use super::{Scores, in_blocks};
use crate::error::{Result, check, check_indices, check_length};
use crate::matrix::rowset;
use crate::matrix::sparse::{MAX_COLUMNS, offsets};

pub struct Policy {
    /// Merge repeated rows by their mean, not their maximum.
    pub mean: bool,
    /// Keep only the first so many terms of a protein that score above zero.
    pub limit: usize,
}

pub fn collect(
    proteins: &[i32],
    terms: &[i32],
    scores: &[f64],
    (height, width): (usize, usize),
    policy: &Policy,
    threads: usize,
) -> Result<Scores> {
    check(height.max(width) <= MAX_COLUMNS && scores.len() <= i32::MAX as usize, "too many proteins, terms or rows")?;
    check_length("proteins", proteins.len(), scores.len())?;
    check_length("terms", terms.len(), scores.len())?;
    check_indices("proteins", proteins, height)?;
    check_indices("terms", terms, width)?;
    let mut counts = vec![0; height];
    proteins.iter().for_each(|&protein| counts[protein as usize] += 1);
    let starts = offsets(counts.into_iter());
    let (mut next, mut order) = (starts.clone(), vec![0u32; scores.len()]);
    for (row, &protein) in proteins.iter().enumerate() {
        order[next[protein as usize]] = row as u32;
        next[protein as usize] += 1;
    }
    Scores::stack(in_blocks(height, threads, |block| {
        let (mut merged, mut seen) = (vec![(0.0f64, 0.0); width], rowset::empty(width));
        let mut result = Scores::default();
        for protein in block {
            let mut scored = 0;
            for &row in &order[starts[protein]..starts[protein + 1]] {
                let (term, score) = (terms[row as usize] as usize, scores[row as usize]);
                let (value, repeats) = merged[term];
                if value == 0.0 && score > 0.0 {
                    if scored == policy.limit {
                        continue;
                    }
                    scored += 1;
                }
                merged[term] = if policy.mean { (value + score, repeats + 1.0) } else { (value.max(score), 1.0) };
                seen[term / 64] |= 1 << (term % 64);
            }
            rowset::for_each(seen.iter_mut().map(std::mem::take), |term| {
                let (value, repeats) = std::mem::take(&mut merged[term]);
                if value > 0.0 {
                    // Rounding keeps the mean of 0.1 and 0.7 from falling just under the threshold 0.4.
                    result.push(term, if repeats > 1.0 { (value / repeats * 1e12).round() / 1e12 } else { value });
                }
            });
            result.end_row();
        }
        result
    })?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeats_merge_and_late_terms_are_cut() {
        let run = |mean, limit| {
            collect(&[1, 1, 1, 1], &[2, 0, 1, 2], &[0.1, 0.0, 0.3, 0.7], (2, 3), &Policy { mean, limit }, 1).unwrap()
        };
        assert_eq!(run(false, 9), Scores { starts: vec![0, 0, 2], terms: vec![1, 2], values: vec![0.3, 0.7] });
        assert_eq!(run(true, 1), Scores { starts: vec![0, 0, 1], terms: vec![2], values: vec![0.4] });
    }
}
