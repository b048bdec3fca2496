//! Terms carried over to each query from the annotated proteins that resemble it.

use super::{Lists, Scores};
use crate::error::{Error, Result, check, check_length};
use crate::rowset;
use crate::sparse::{MAX_COLUMNS, check_starts};

/// Score each term by the sum, or the `highest`, of the weights of the query's subjects that have it.
///
/// Each label may have a grade, which scales the weight. Only scores above zero are kept.
pub fn transfer(
    subjects: Lists,
    weights: &[f64],
    labels: Lists,
    grades: Option<&[f32]>,
    width: usize,
    highest: bool,
) -> Result<Scores> {
    check(width <= MAX_COLUMNS, "too many terms")?;
    check_starts(labels.starts, labels.terms.len())?;
    check_length("grades", grades.map_or(labels.terms.len(), <[f32]>::len), labels.terms.len())?;
    subjects.validate_with(weights, labels.count())?;
    let (mut scores, mut seen, mut result) = (vec![0.0f64; width], rowset::empty(width), Scores::default());
    for query in 0..subjects.count() {
        for (subject, &weight) in subjects.of(query).zip(&weights[subjects.span(query)]) {
            for (term, place) in labels.of(subject).zip(labels.span(subject)) {
                let weight = grades.map_or(weight, |grades| weight * f64::from(grades[place]));
                // Checked here, since a few queries touch little of the labels.
                let score = scores.get_mut(term).ok_or(Error::Index { name: "labels", limit: width })?;
                *score = if highest { score.max(weight) } else { *score + weight };
                seen[term / 64] |= 1 << (term % 64);
            }
        }
        rowset::for_each(seen.iter_mut().map(std::mem::take), |term| {
            let score = std::mem::take(&mut scores[term]);
            if score > 0.0 {
                result.push(term, score);
            }
        });
        result.end_row();
    }
    Scores::stack(vec![result])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weights_add_up_or_the_highest_wins() {
        let labels = Lists { starts: &[0, 2, 4], terms: &[2, 0, 1, 2] };
        let run =
            |highest| transfer(Lists { starts: &[0, 0, 2], terms: &[0, 1] }, &[0.75, -0.25], labels, None, 3, highest);
        assert_eq!(run(false), Ok(Scores { starts: vec![0, 0, 2], terms: vec![0, 2], values: vec![0.75, 0.5] }));
        assert_eq!(run(true).unwrap().values, [0.75, 0.75]);
    }
}
