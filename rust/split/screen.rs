//! A screen that spares most columns their scan.
//!
//! Going down a column traces a path of (positives, negatives) seen so far. Bit counts give that path in steps of
//! several entries, for a whole block of columns at once. A step's entries are visited only where a bound on their
//! gain reaches the bar.

use super::columns::SortedColumns;
use super::criteria::{Criterion, Node};
use super::entropy::Counts;
use super::layout::{LANES, Stretch, word};
use crate::matrix::rowset;
use multiversion::multiversion;
use std::array::from_fn;
use std::hint::black_box;

/// A block's bitmaps: its entries in the node, those of positives, and the ends of ties.
struct Block<'a> {
    present: &'a [Stretch],
    positive: &'a [Stretch],
    tie_ends: &'a [Stretch],
}

/// The bound is in single precision, so the bar is lowered by this share.
const ROUNDING: f32 = 1e-4;

/// Call `consider` on the `first` columns, and then on every other that may gain `bar` or more after its penalty.
///
/// The bitmaps are those of the node's entries and of the positives'. `consider` returns the bar from then on.
pub fn visit(
    sorted: &SortedColumns,
    [present, positive]: [&[Stretch]; 2],
    node: &Node<impl Criterion>,
    mut bar: f64,
    first: &[usize],
    mut consider: impl FnMut(usize) -> f64,
) {
    let layout = sorted.layout();
    let mut visited = vec![0; layout.order.len().div_ceil(LANES)];
    for &column in first {
        bar = consider(column);
        visited[layout.slots[column] / LANES] |= 1 << (layout.slots[column] % LANES);
    }
    // A step holds about eight of the node's entries, and more where columns are long.
    let bytes = if sorted.rows.len() > 256 * sorted.ids.len() { 2 } else { 1 };
    let step = (bytes * sorted.height() / node.whole.total() as usize).min(8);
    for (number, columns) in layout.order.chunks(LANES).enumerate() {
        let [present, positive, tie_ends] =
            [present, positive, &layout.tie_ends].map(|all| &all[layout.stretches(number)]);
        let lanes = candidates(Block { present, positive, tie_ends }, node, bar, step, visited[number]);
        rowset::for_each([lanes], |lane| bar = consider(columns[lane]));
    }
}

/// A set of the block's lanes, which holds every column that gains `bar` or more after its penalty.
///
/// The bound is tried once in `step` bytes. The `skipped` lanes are left out.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl+avx512bitalg+popcnt+bmi1", "x86_64+avx2+popcnt+bmi1"))]
fn candidates<C: Criterion>(block: Block, node: &Node<C>, bar: f64, step: usize, skipped: u64) -> u64 {
    let choices = fewest_choices(&block, node);
    let needed: [f32; LANES] = from_fn(|lane| (bar as f32 + C::least_penalty(choices[lane])) * (1.0 - ROUNDING));
    let (mut positives, mut negatives, mut found) = ([0.0f32; LANES], [0.0f32; LANES], skipped);
    for (present, positive) in block.present.chunks(step).zip(block.positive.chunks(step)) {
        let (entries, marked) = count(present, positive, |present, positive| present & positive);
        let (mut p, mut n, mut flags) = ([0.0; LANES], [0.0; LANES], [false; LANES]);
        for lane in 0..LANES {
            p[lane] = positives[lane] + f32::from(marked[lane]);
            n[lane] = negatives[lane] + f32::from(entries[lane] - marked[lane]);
            // At best, all the step's entries of one class come first.
            flags[lane] = (node.criterion.rich_may_gain(p[lane], negatives[lane], needed[lane])
                | node.criterion.poor_may_gain(positives[lane], n[lane], needed[lane]))
                & (entries[lane] != 0)
                & (p[lane] + n[lane] >= node.smallest as f32);
        }
        // Few steps have a flag, and the compiler would pack the flags of all.
        let flagged = if flags.iter().fold(false, |any, flag| any | flag) {
            rowset::word(black_box(flags).into_iter())
        } else {
            0
        };
        rowset::for_each([flagged & !found], |lane| {
            let start = Counts { positives: positives[lane] as u32, negatives: negatives[lane] as u32 };
            let gain = best_gain(node, start, word(present, lane), word(positive, lane));
            found |= u64::from(gain >= f64::from(needed[lane])) << lane;
        });
        (positives, negatives) = (p, n);
    }
    found & !skipped
}

/// Each column's entries in at most 31 bytes, and how many of them are marked.
#[inline(always)]
fn count(present: &[Stretch], marks: &[Stretch], mark: impl Fn(u8, u8) -> u8) -> (Stretch, Stretch) {
    let (mut entries, mut marked) = ([0; LANES], [0; LANES]);
    for (present, marks) in present.iter().zip(marks) {
        for lane in 0..LANES {
            entries[lane] += present[lane].count_ones() as u8;
            marked[lane] += mark(present[lane], marks[lane]).count_ones() as u8;
        }
        // This keeps the compiler from making vectors of the outer loop.
        black_box(());
    }
    (entries, marked)
}

/// The ends of those ties that have an entry present in this byte: addition carries each entry to its tie's end.
#[inline(always)]
fn ends_reached(present: u8, ends: u8) -> u8 {
    ((present & !ends).wrapping_add(!ends) | present) & ends
}

/// Each column has at least as many thresholds as it has ties that leave both sides enough rows.
#[inline(always)]
fn fewest_choices<C>(block: &Block, node: &Node<C>) -> [u32; LANES] {
    let (mut ends, mut entries) = ([0; LANES], [0; LANES]);
    for (present, tie_ends) in block.present.chunks(31).zip(block.tie_ends.chunks(31)) {
        let (more_entries, more_ends) = count(present, tie_ends, ends_reached);
        for lane in 0..LANES {
            entries[lane] += u32::from(more_entries[lane]);
            ends[lane] += u32::from(more_ends[lane]);
        }
    }
    from_fn(|lane| {
        let too_late = (entries[lane] + node.smallest).saturating_sub(node.whole.total());
        ends[lane].saturating_sub(node.smallest - 1 + too_late)
    })
}

/// The highest gain after any entry of a word, whether it ends a tie or not.
#[inline(always)]
fn best_gain(node: &Node<impl Criterion>, mut above: Counts, present: u64, positive: u64) -> f64 {
    let mut best = 0.0f64;
    rowset::for_each([present], |bit| {
        above = above + Counts::one(positive >> bit & 1 == 1);
        let gain = node.criterion.gain(above);
        best = if node.admits(above) & (gain > best) { gain } else { best };
    });
    best
}
