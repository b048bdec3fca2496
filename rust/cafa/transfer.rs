//! Terms carried over to each query from the annotated proteins that resemble it.
//!
//! Of the thousands of scores that a query gets, few are used. So they are summed or sampled here, and never stored.

use super::{Lists, Scores};
use crate::error::{Error, Result, check, check_length};
use crate::matrix::rowset;
use crate::matrix::sparse::MAX_COLUMNS;
use multiversion::multiversion;
use std::hint::black_box;
use std::mem::take;

const BAD_LABELS: Error = Error::Invalid("labels must be lists of terms, with a grade for each or none");

/// Scores each term by the sum, or the `highest`, of the weights of the query's subjects that have it.
pub struct Votes<'a> {
    pub subjects: Lists<'a>,
    pub weights: &'a [f32],
    pub labels: Lists<'a>,
    /// Each label may have a grade, which scales the weight.
    pub grades: Option<&'a [f32]>,
    pub highest: bool,
}

impl Votes<'_> {
    #[inline(always)]
    fn count(&self, query: usize, scores: &mut [f32]) -> Result<()> {
        // This fetches the subjects' labels from memory all at once, where `visit` would wait for each in turn.
        let ends = self.subjects.of(query).map(|subject| self.labels.span(subject));
        let label = |place: usize| self.labels.terms.get(place).map_or(0, |&term| term);
        black_box(ends.fold(0, |sum, span| sum ^ label(span.start) ^ label(span.end.wrapping_sub(1))));
        if self.highest {
            self.visit(query, scores, |_, best, weight| *best = if weight > *best { weight } else { *best })
        } else {
            self.visit(query, scores, |_, sum, weight| *sum += weight)
        }
    }

    /// Labels are checked as they are used, since a few queries touch little of them.
    #[inline(always)]
    fn visit(&self, query: usize, scores: &mut [f32], mut vote: impl FnMut(usize, &mut f32, f32)) -> Result<()> {
        for (subject, &weight) in self.subjects.of(query).zip(&self.weights[self.subjects.span(query)]) {
            let span = self.labels.span(subject);
            let terms = self.labels.terms.get(span.clone()).ok_or(BAD_LABELS)?;
            if let Some(grades) = self.grades {
                for (&term, grade) in terms.iter().zip(&grades[span]) {
                    vote(term as usize, scores.get_mut(term as usize).ok_or(BAD_LABELS)?, weight * grade);
                }
            } else {
                for &term in terms {
                    vote(term as usize, scores.get_mut(term as usize).ok_or(BAD_LABELS)?, weight);
                }
            }
        }
        Ok(())
    }
}

/// Queries × terms. A score under `floor` counts as 0, and none exceeds `ceiling`.
pub struct View<'a> {
    pub parts: Vec<Votes<'a>>,
    pub floor: f32,
    pub ceiling: f32,
}

impl View<'_> {
    fn validate(&self, height: usize) -> Result<()> {
        self.parts.iter().try_for_each(|votes| {
            let labels = votes.labels.terms.len();
            votes.subjects.validate(votes.labels.starts.len().saturating_sub(1))?;
            check_length("queries", votes.subjects.count(), height)?;
            check_length("weights", votes.weights.len(), votes.subjects.terms.len())?;
            check_length("grades", votes.grades.map_or(labels, <[f32]>::len), labels)
        })
    }
}

/// By a mask, since a branch here could not be predicted.
#[inline(always)]
fn bounded(score: f32, floor: f32, ceiling: f32) -> f32 {
    let capped = if score < ceiling { score } else { ceiling };
    f32::from_bits(capped.to_bits() & u32::from(score >= floor).wrapping_neg())
}

/// The views' mean, where that is above zero and at least `least`.
#[multiversion(targets("x86_64+avx2"))]
pub fn mean(views: &[View], height: usize, width: usize, least: f32) -> Result<Scores> {
    check(width <= MAX_COLUMNS && !views.is_empty(), "a mean needs a view, and not too many terms")?;
    views.iter().try_for_each(|view| view.validate(height))?;
    check(views.iter().any(|view| !view.parts.is_empty()), "a mean needs some votes")?;
    let (mut scores, mut sums) = (vec![0.0; width], vec![0.0f32; width.next_multiple_of(32)]);
    let (count, mut result) = (views.len() as f32, Scores::default());
    let least_sum = (least * count).max(f32::MIN_POSITIVE);
    for query in 0..height {
        for view in views {
            let View { floor, ceiling, .. } = *view;
            for votes in &view.parts {
                // A lone subject's votes are the scores already.
                if votes.subjects.span(query).len() == 1 {
                    votes.visit(query, &mut sums[..width], |_, sum, weight| *sum += bounded(weight, floor, ceiling))?;
                } else {
                    votes.count(query, &mut scores)?;
                    let sums = &mut sums[..scores.len()];
                    votes.visit(query, &mut scores, |term, score, _| {
                        sums[term] += bounded(take(score), floor, ceiling)
                    })?;
                }
            }
        }
        for (block, sums) in sums.as_chunks_mut::<32>().0.iter_mut().enumerate() {
            let kept = (0..32).fold(0u32, |kept, lane| kept | u32::from(sums[lane] >= least_sum) << lane);
            rowset::for_each([u64::from(kept)], |lane| result.push(32 * block + lane, f64::from(sums[lane] / count)));
            *sums = [0.0; 32];
        }
        result.end_row();
    }
    Scores::stack(vec![result])
}

/// Each view's scores for the `wanted` terms; one view after another.
///
/// The lists of wanted terms are for each query in turn, and may go round again.
#[multiversion(targets("x86_64+avx2"))]
pub fn sample(views: &[View], height: usize, width: usize, wanted: Lists) -> Result<Vec<f32>> {
    wanted.validate(width)?;
    views.iter().try_for_each(|view| view.validate(height))?;
    check(wanted.count().is_multiple_of(height), "each query needs as many lists of terms")?;
    let (mut scores, mut found) = (vec![0.0; width], vec![0.0; views.len() * wanted.terms.len()]);
    for query in 0..height.min(wanted.count()) {
        let lists = (query..wanted.count()).step_by(height);
        for (number, view) in views.iter().enumerate() {
            // What earlier votes left at other terms is never read.
            lists.clone().for_each(|list| wanted.of(list).for_each(|term| scores[term] = 0.0));
            for votes in &view.parts {
                votes.count(query, &mut scores)?;
            }
            for list in lists.clone() {
                let own = &mut found[number * wanted.terms.len()..][wanted.span(list)];
                own.iter_mut().zip(wanted.of(list)).for_each(|(value, term)| *value = scores[term]);
                own.iter_mut().for_each(|value| *value = bounded(*value, view.floor, view.ceiling));
            }
        }
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn view(highest: bool, floor: f32) -> View<'static> {
        let (subjects, labels) =
            (Lists { starts: &[0, 0, 2], terms: &[0, 1] }, Lists { starts: &[0, 2, 4], terms: &[2, 0, 1, 2] });
        let votes = Votes { subjects, weights: &[0.75, -0.25], labels, grades: None, highest };
        View { parts: vec![votes], floor, ceiling: 1.0 }
    }

    #[test]
    fn weights_add_up_or_the_highest_wins() {
        let found = mean(&[view(false, 0.0)], 2, 3, 0.0);
        assert_eq!(found, Ok(Scores { starts: vec![0, 0, 2], terms: vec![0, 2], values: vec![0.75, 0.5] }));
        let wanted = Lists { starts: &[0, 1, 3], terms: &[2, 2, 1] };
        assert_eq!(
            sample(&[view(false, 0.0), view(true, 0.0)], 2, 3, wanted).unwrap(),
            [0.0, 0.5, 0.0, 0.0, 0.75, 0.0]
        );
    }

    #[test]
    fn each_view_has_its_own_floor() {
        assert_eq!(mean(&[view(false, 0.6), view(true, 0.0)], 2, 3, 0.0).unwrap().values, [0.75, 0.375]);
    }
}
