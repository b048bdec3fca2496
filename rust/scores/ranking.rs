//! Fmax, AUPRC and AUROC of one ranking. Tied scores fall together.

use crate::error::{Result, check, check_length};

#[derive(Debug, PartialEq)]
pub struct Quality {
    pub fmax: f64,
    pub threshold: f64,
    pub auprc: f64,
    pub auroc: f64,
}

/// An integer that sorts as the score does, highest first.
#[inline]
fn descending(score: f64) -> u64 {
    let bits = (score + 0.0).to_bits();
    if bits >> 63 == 0 { !bits ^ (1 << 63) } else { bits }
}

/// Only a positive's score can be the best threshold, so negatives are counted, never sorted.
pub fn measure(positives: &mut [f64], negatives: impl Iterator<Item = f64>) -> Quality {
    positives.sort_unstable_by_key(|&score| descending(score));
    let ties: Vec<&[f64]> = positives.chunk_by(|a, b| a == b).collect();
    let thresholds: Vec<u64> = ties.iter().map(|tie| descending(tie[0])).collect();
    // Per threshold: the negatives between it and the one above, and those equal to it.
    let mut counts = vec![[0u32; 2]; thresholds.len() + 1];
    let place = Locator::new(&thresholds);
    let mut total = 0.0;
    for key in negatives.map(descending) {
        let step = place.first_not_below(key);
        counts[step][usize::from(thresholds.get(step) == Some(&key))] += 1;
        total += 1.0;
    }
    let relevant = positives.len() as f64;
    let mut quality = Quality { fmax: 0.0, threshold: f64::NAN, auprc: 0.0, auroc: 0.0 };
    let (mut hits, mut alarms) = (0.0, 0.0);
    for (tie, &[above, equal]) in ties.iter().zip(&counts) {
        let found = tie.len() as f64;
        hits += found;
        alarms += f64::from(above + equal);
        let f = 2.0 * hits / (hits + alarms + relevant);
        if f > quality.fmax {
            (quality.fmax, quality.threshold) = (f, tie[0]);
        }
        quality.auprc += found * hits / (hits + alarms);
        quality.auroc += found * (total - alarms + f64::from(equal) / 2.0);
    }
    Quality { auprc: quality.auprc / relevant, auroc: quality.auroc / (relevant * total), ..quality }
}

/// Binary search that starts from a table over the keys' leading bits.
struct Locator<'a> {
    keys: &'a [u64],
    lowest: u64,
    shift: u32,
    starts: Vec<u32>,
}

impl<'a> Locator<'a> {
    fn new(keys: &'a [u64]) -> Self {
        let (lowest, highest) = (*keys.first().unwrap_or(&0), *keys.last().unwrap_or(&0));
        let bits = (8 * keys.len() + 2).ilog2().min(20);
        let shift = (64 - (highest - lowest).leading_zeros()).saturating_sub(bits);
        let mut starts = vec![0u32; (1 << bits) + 2];
        keys.iter().for_each(|key| starts[((key - lowest) >> shift) as usize + 1] += 1);
        (1..starts.len()).for_each(|slot| starts[slot] += starts[slot - 1]);
        Self { keys, lowest, shift, starts }
    }

    #[inline]
    fn first_not_below(&self, key: u64) -> usize {
        let slot = (key.saturating_sub(self.lowest) >> self.shift).min(self.starts.len() as u64 - 2) as usize;
        let (start, end) = (self.starts[slot] as usize, self.starts[slot + 1] as usize);
        start + self.keys[start..end].partition_point(|&other| other < key)
    }
}

fn check_scores(scores: &[f64]) -> Result<()> {
    check(!scores.iter().fold(false, |seen, score| seen | score.is_nan()), "scores must not be NaN")
}

/// Areas are NaN where a class that they need is absent.
pub fn quality(labels: &[bool], scores: &[f64]) -> Result<Quality> {
    check_length("scores", scores.len(), labels.len())?;
    check_scores(scores)?;
    let class = |wanted| labels.iter().zip(scores).filter(move |(label, _)| **label == wanted).map(|(_, s)| *s);
    Ok(measure(&mut class(true).collect::<Vec<_>>(), class(false)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ties_fall_together() {
        let found = quality(&[true, false, true, false], &[0.9, 0.5, 0.5, -0.1]).unwrap();
        assert_eq!(found, Quality { fmax: 0.8, threshold: 0.5, auprc: (1.0 + 2.0 / 3.0) / 2.0, auroc: 0.875 });
    }

    #[test]
    fn degenerate_input_does_not_panic() {
        assert_eq!(quality(&[], &[]).unwrap().fmax, 0.0);
        assert_eq!(quality(&[true, true], &[f64::INFINITY, f64::NEG_INFINITY]).unwrap().fmax, 1.0);
        assert!(quality(&[true], &[f64::NAN]).is_err());
    }
}
