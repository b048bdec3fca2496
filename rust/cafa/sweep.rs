//! The threshold sweep. Each score is visited once, however many thresholds there are.

use super::{Lists, in_blocks};
use crate::error::{Result, check, check_length};
use crate::matrix::rowset;

/// What one protein adds as the threshold falls to one of its scores: being covered, precision, recall,
/// true positives and false positives; first by count, then by weight.
pub type Change = [[f64; 5]; 2];

#[derive(Default)]
pub struct Steps {
    pub proteins: Vec<i32>,
    pub thresholds: Vec<i32>,
    pub changes: Vec<Change>,
}

pub struct Benchmark<'a> {
    pub truth: Lists<'a>,
    /// Terms that count for nothing, in the truth or the predictions.
    pub known: Lists<'a>,
    /// Each term's count, 1 or 0, and its weight.
    pub weights: &'a [[f64; 2]],
}

const TRUE: u8 = 1;
const KNOWN: u8 = 2;

/// The highest threshold that a score reaches. A guess from even spacing is rarely off by more than one.
#[inline]
fn highest_reached(thresholds: &[f64], score: f64) -> Option<usize> {
    let mut count = ((score * thresholds.len() as f64) as usize).min(thresholds.len());
    while count > 0 && thresholds[count - 1] > score {
        count -= 1;
    }
    while count < thresholds.len() && thresholds[count] <= score {
        count += 1;
    }
    count.checked_sub(1)
}

pub fn sweep(
    scored: Lists,
    scores: &[f64],
    benchmark: &Benchmark,
    thresholds: &[f64],
    threads: usize,
) -> Result<Steps> {
    let Benchmark { truth, known, weights } = *benchmark;
    scored.validate_with(scores, weights.len())?;
    for lists in [truth, known] {
        lists.validate(weights.len())?;
        check_length("the benchmark", lists.count(), scored.count())?;
    }
    check(thresholds.is_sorted(), "thresholds must rise")?;
    let blocks = in_blocks(scored.count(), threads, |block| {
        let mut status = vec![0; weights.len()];
        // Per threshold: false and true predictions, each by count and by weight.
        let (mut arrivals, mut reached) = (vec![[[0.0; 2]; 2]; thresholds.len()], rowset::empty(thresholds.len()));
        let (mut steps, mut used) = (Steps::default(), vec![]);
        for protein in block {
            truth.of(protein).for_each(|term| status[term] = TRUE);
            known.of(protein).for_each(|term| status[term] = KNOWN);
            let relevant = truth.of(protein).filter(|&term| status[term] == TRUE);
            let relevant = relevant.fold([0.0; 2], |sum, term| [0, 1].map(|kind| sum[kind] + weights[term][kind]));
            for (term, &score) in scored.of(protein).zip(&scores[scored.span(protein)]) {
                if let Some(threshold) = highest_reached(thresholds, score).filter(|_| status[term] != KNOWN) {
                    let sums = &mut arrivals[threshold][status[term] as usize];
                    *sums = [0, 1].map(|kind| sums[kind] + weights[term][kind]);
                    reached[threshold / 64] |= 1 << (threshold % 64);
                }
            }
            truth.of(protein).chain(known.of(protein)).for_each(|term| status[term] = 0);

            rowset::for_each(reached.iter_mut().map(std::mem::take), |threshold| used.push(threshold));
            let ratio = |part: f64, whole: f64| if whole > 0.0 { part / whole } else { 0.0 };
            let (mut hits, mut called) = ([0.0; 2], [0.0; 2]);
            for threshold in used.drain(..).rev() {
                let [wrong, right] = std::mem::take(&mut arrivals[threshold]);
                steps.proteins.push(protein as i32);
                steps.thresholds.push(threshold as i32);
                steps.changes.push([0, 1].map(|kind| {
                    let (was_covered, precision) = (called[kind] > 0.0, ratio(hits[kind], called[kind]));
                    hits[kind] += right[kind];
                    called[kind] += right[kind] + wrong[kind];
                    let covered = f64::from(u8::from(called[kind] > 0.0 && !was_covered));
                    let recall = ratio(right[kind], relevant[kind]);
                    [covered, ratio(hits[kind], called[kind]) - precision, recall, right[kind], wrong[kind]]
                }));
            }
        }
        steps
    })?;
    let mut all = Steps::default();
    all.changes.reserve(blocks.iter().map(|block| block.changes.len()).sum());
    for block in blocks {
        all.proteins.extend(block.proteins);
        all.thresholds.extend(block.thresholds);
        all.changes.extend(block.changes);
    }
    Ok(all)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hit_a_known_term_and_a_miss() {
        let benchmark = Benchmark {
            truth: Lists { starts: &[0, 3], terms: &[0, 1, 3] },
            known: Lists { starts: &[0, 1], terms: &[1] },
            weights: &[[1.0, 0.0], [1.0, 5.0], [1.0, 2.0], [1.0, 3.0]],
        };
        let scored = Lists { starts: &[0, 3], terms: &[0, 1, 2] };
        let steps = sweep(scored, &[0.8, 0.8, 0.25], &benchmark, &[0.25, 0.5, 0.75], 1).unwrap();
        assert_eq!(steps.thresholds, [2, 0]);
        assert_eq!(steps.changes[0], [[1.0, 1.0, 0.5, 1.0, 0.0], [0.0; 5]]);
        assert_eq!(steps.changes[1], [[0.0, -0.5, 0.0, 0.0, 1.0], [1.0, 0.0, 0.0, 0.0, 2.0]]);
    }
}
