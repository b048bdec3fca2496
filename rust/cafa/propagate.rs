//! Scores passed up the ontology.

use super::{Lists, Scores, in_blocks};
use crate::error::{Result, check};
use crate::matrix::rowset;

/// Give each term the highest score of its children; with `fill`, only if it has none of its own.
///
/// Terms are numbered parents first.
pub fn propagate(scored: Lists, scores: &[f64], parents: Lists, fill: bool, threads: usize) -> Result<Scores> {
    let width = parents.starts.len().saturating_sub(1);
    parents.validate(width)?;
    scored.validate_with(scores, width)?;
    check((0..width).all(|term| parents.of(term).all(|parent| parent < term)), "parents must come first")?;
    Scores::stack(in_blocks(scored.count(), threads, |block| {
        // A term's own score, and the best of its children.
        let (mut best, mut pending) = (vec![[0.0f64; 2]; width], rowset::empty(width));
        let mut result = Scores::default();
        for protein in block {
            for (term, &score) in scored.of(protein).zip(&scores[scored.span(protein)]) {
                best[term][0] = score;
                pending[term / 64] |= u64::from(score > 0.0) << (term % 64);
            }
            let first = result.terms.len();
            for word in (0..pending.len()).rev() {
                while let Some(bit) = pending[word].checked_ilog2() {
                    pending[word] ^= 1 << bit;
                    let term = 64 * word + bit as usize;
                    let [own, inherited] = std::mem::take(&mut best[term]);
                    let score = if fill && own > 0.0 { own } else { own.max(inherited) };
                    result.push(term, score);
                    for parent in parents.of(term) {
                        best[parent][1] = best[parent][1].max(score);
                        pending[parent / 64] |= 1 << (parent % 64);
                    }
                }
            }
            result.terms[first..].reverse();
            result.values[first..].reverse();
            result.end_row();
        }
        result
    })?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fill_leaves_scored_terms_alone() {
        let chain = Lists { starts: &[0, 0, 1, 2], terms: &[0, 1] };
        let run = |fill| propagate(Lists { starts: &[0, 2], terms: &[1, 2] }, &[0.2, 0.9], chain, fill, 1).unwrap();
        assert_eq!(run(false).values, [0.9, 0.9, 0.9]);
        assert_eq!(run(true).values, [0.2, 0.2, 0.9]);
    }
}
