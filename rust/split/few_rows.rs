//! The best columns for a small node of a sparse bag, at a cost that follows the node's size and not the bag's.
//!
//! The node's entries are visited once, from the highest value down, and each adds to its column's tally.

use super::columns::SortedColumns;
use super::criteria::{Criterion, Node};
use super::entropy::Counts;
use crate::matrix::rowset;
use crate::scores::highest::highest;

/// What is known of a column down to its `value`. `above` is the place of its class counts in a `Gains`.
#[derive(Clone, Copy, Default)]
struct Tally {
    above: u16,
    choices: u16,
    value: f32,
    best: f32,
}

/// The gain of each prefix, worked out when first met. One that is no choice has a negative gain.
struct Gains<'a, C> {
    node: &'a Node<C>,
    table: Vec<f32>,
}

impl<C: Criterion> Gains<'_, C> {
    #[cold]
    fn fill(&mut self, place: u16) -> f32 {
        let width = self.node.whole.negatives + 1;
        let above = Counts { positives: u32::from(place) / width, negatives: u32::from(place) % width };
        let gain = if self.node.admits(above) { self.node.criterion.gain(above).max(0.0) as f32 } else { -1.0 };
        self.table[place as usize] = gain;
        gain
    }

    /// Weigh the cut under the column's entries so far, if the next `value` is another.
    #[inline(always)]
    fn cut(&mut self, tally: &mut Tally, value: f32) {
        let place = if value == tally.value { 0 } else { tally.above };
        let stored = self.table[place as usize];
        let gain = if stored.is_nan() { self.fill(place) } else { stored };
        tally.choices += u16::from(gain >= 0.0);
        tally.best = if gain > tally.best { gain } else { tally.best };
        tally.value = value;
    }
}

/// The bitmaps cost less when only one column is wanted, since the bar is then high.
pub fn is_quicker(sorted: &SortedColumns, whole: Counts, count: usize) -> bool {
    let fits = u64::from(whole.positives + 1) * u64::from(whole.negatives + 1) <= 1 << 16;
    let ratio = if count == 1 { 192 } else { 64 };
    fits && !sorted.runs.is_empty() && ratio * (whole.total() as usize) < sorted.height()
}

/// At most `count` columns by falling gain, which is compared in single precision. Ties go to the first.
pub fn best_columns(
    sorted: &SortedColumns,
    rows: &[u64],
    target: bool,
    node: &Node<impl Criterion>,
    count: usize,
) -> Vec<usize> {
    let mut runs = vec![];
    rowset::for_each(rows.iter().copied(), |row| {
        let first = sorted.runs.partition_point(|run| (run.row as usize) < row);
        runs.extend(sorted.runs[first..].iter().take_while(|run| run.row as usize == row));
    });
    runs.sort_unstable_by(|a, b| b.value.total_cmp(&a.value));
    let width = node.whole.negatives as usize + 1;
    let mut gains = Gains { node, table: vec![f32::NAN; (node.whole.positives as usize + 1) * width] };
    let mut tallies = vec![Tally::default(); sorted.ids.len()];
    for run in runs {
        let step = if sorted.labels[run.row as usize] == target { width as u16 } else { 1 };
        for place in &sorted.places[run.places.clone()] {
            let tally = &mut tallies[place.column as usize];
            gains.cut(tally, run.value);
            tally.above += step;
        }
    }
    let penalties: Vec<f32> = (0..=node.whole.total()).map(|cuts| node.criterion.penalty(cuts) as f32).collect();
    let net = tallies.iter_mut().map(|tally| {
        // The last cut parts the entries from the zeros that are not stored.
        gains.cut(tally, 0.0);
        tally.best - penalties[tally.choices as usize]
    });
    let net: Vec<f32> = net.collect();
    highest(&net, count).filter(|&column| net[column] > 0.0).collect()
}
