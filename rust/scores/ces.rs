//! Caruana's ensemble selection.

use crate::error::{Result, check, check_length};
use crate::scores::ranking;

/// From empty, add with replacement the learner that most raises the Fmax of the mean, until none does.
///
/// `scores` holds one learner after another. Returns the picks in order; ties go to the first learner.
pub fn select(labels: &[bool], scores: &[f64], learners: usize) -> Result<Vec<usize>> {
    check(learners > 0 && labels.contains(&true), "selection needs a learner and a positive")?;
    check_length("scores", scores.len(), labels.len().saturating_mul(learners))?;
    check(scores.iter().all(|score| score.is_finite()), "scores must be finite")?;
    let positives = labels.iter().filter(|&&label| label).count();
    let mut order: Vec<usize> = (0..labels.len()).collect();
    order.sort_by_key(|&row| !labels[row]);
    let candidates: Vec<Vec<f64>> =
        scores.chunks(labels.len()).map(|learner| order.iter().map(|&row| learner[row]).collect()).collect();

    // The sum ranks as the mean does.
    let mut sum = vec![0.0; labels.len()];
    let (mut picks, mut best) = (vec![], 0.0);
    loop {
        let mut pick = None;
        for (learner, candidate) in candidates.iter().enumerate() {
            let mut trial = sum.iter().zip(candidate).map(|(total, score)| total + score);
            let mut relevant: Vec<f64> = trial.by_ref().take(positives).collect();
            let fmax = ranking::measure(&mut relevant, trial).fmax;
            if fmax > best {
                (best, pick) = (fmax, Some(learner));
            }
        }
        let Some(learner) = pick else { return Ok(picks) };
        sum.iter_mut().zip(&candidates[learner]).for_each(|(total, score)| *total += score);
        picks.push(learner);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn complementary_learners_are_both_picked() {
        let scores = [[0.0, 0.0, 1.0, 1.0], [1.0, 0.4, 0.5, 0.0], [0.4, 1.0, 0.0, 0.5]].concat();
        assert_eq!(super::select(&[true, true, false, false], &scores, 3).unwrap(), [1, 2]);
    }
}
