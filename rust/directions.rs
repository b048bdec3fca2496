//! The nearest among many dense unit vectors.
//!
//! Products of vectors rounded to bytes cost a fifth as much as those of floats. They pick a shortlist, with a margin
//! for the rounding, which is then ranked by the true cosines.

use crate::error::{Result, check, check_length};
use crate::highest::{keep_first, key};
use crate::rowset;
use multiversion::multiversion;

const ROWS: usize = 32;
const QUERIES: usize = 5;
/// Up to this width and these lengths, a product of rounded vectors fits 16 bits.
const MAX_WIDTH: usize = 192;
const ROW_LENGTH: f32 = 250.0;
const QUERY_LENGTH: f32 = 120.0;
/// Five standard deviations of a product's rounding error, or a cosine of about 0.013.
const MARGIN: i16 = 400;

/// Two columns of some rows, which are stored with 128 added.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct RowPairs([[u8; 2]; ROWS]);
/// Two columns of some queries, twice over, since 32 bits are the cheapest to broadcast.
type QueryPairs = [[i8; 4]; QUERIES];
type Tile = [[i16; ROWS]; QUERIES];

/// The vectors rounded. The vectors themselves stay with the caller.
pub struct Directions {
    height: usize,
    width: usize,
    rounded: Vec<RowPairs>,
}

/// The factor that gives `values`, which are of unit vectors, that `length` or no value beyond `limit`.
fn scale(values: &[f32], limit: f32, length: f32) -> f32 {
    length.min(limit / f32::from_bits(values.iter().map(|value| value.abs().to_bits()).max().unwrap_or(0)))
}

impl Directions {
    pub fn new(vectors: &[f32], width: usize) -> Result<Self> {
        check((1..=MAX_WIDTH).contains(&width), "vectors must have from 1 to 192 dimensions")?;
        check(vectors.len().is_multiple_of(width) && vectors.len() < 1 << 31, "the vectors must fill whole rows")?;
        let (factor, pairs) = (scale(vectors, 127.0, ROW_LENGTH), width.div_ceil(2));
        let mut rounded = vec![RowPairs([[128; 2]; ROWS]); (vectors.len() / width).div_ceil(ROWS) * pairs];
        for (row, vector) in vectors.chunks(width).enumerate() {
            for (column, value) in vector.iter().enumerate() {
                rounded[row / ROWS * pairs + column / 2].0[row % ROWS][column % 2] = (value * factor + 128.5) as u8;
            }
        }
        Ok(Self { height: vectors.len() / width, width, rounded })
    }

    /// The `count` nearest rows to each query, nearest first, and their cosines. Ties go to the lowest row.
    pub fn nearest(&self, vectors: &[f32], queries: &[f32], count: usize) -> Result<(Vec<i32>, Vec<f32>)> {
        check_length("vectors", vectors.len(), self.height * self.width)?;
        check(queries.len().is_multiple_of(self.width), "the queries must fill whole rows")?;
        check((1..=self.height).contains(&count), "count must be from 1 to the number of rows")?;
        let (mut rows, mut cosines) = (vec![], vec![]);
        for (query, shortlist) in queries.chunks(self.width).zip(shortlists(self, queries, count)) {
            let exact = products(query, vectors, &shortlist);
            let mut keys = exact.iter().zip(0..).map(|(&cosine, place)| key(cosine, place)).collect();
            keep_first(&mut keys, count);
            rows.extend(keys.iter().map(|&key| shortlist[key as u32 as usize] as i32));
            cosines.extend(keys.iter().map(|&key| exact[key as u32 as usize]));
        }
        Ok((rows, cosines))
    }
}

/// Rows, in rising order, that may still be among a query's nearest, with their rounded products.
struct Shortlist {
    rows: Vec<(u32, i16)>,
    lowest: i16,
    room: usize,
}

impl Shortlist {
    #[inline(always)]
    fn prune(&mut self, count: usize) {
        let products: Vec<i16> = self.rows.iter().map(|&(_, product)| product).collect();
        // The lower end of the best `count`, bit by bit: counting is quicker than selecting.
        let reached =
            |bar: i16| products.iter().map(|&product| u32::from(product >= bar)).sum::<u32>() as usize >= count;
        let raised = |bar: i16, bit: u32| Some(bar.wrapping_add(1 << bit)).filter(|&bar| reached(bar)).unwrap_or(bar);
        self.lowest = (5..16).rev().fold(i16::MIN, raised).saturating_sub(MARGIN);
        let mut kept = 0;
        for place in 0..self.rows.len() {
            self.rows[kept] = self.rows[place];
            kept += usize::from(self.rows[place].1 >= self.lowest);
        }
        self.rows.truncate(kept);
        self.room = kept + kept.div_ceil(2);
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn shortlists(index: &Directions, queries: &[f32], count: usize) -> Vec<Vec<u32>> {
    let (width, pairs, height) = (index.width, index.width.div_ceil(2), index.height);
    let mut groups = vec![QueryPairs::default(); (queries.len() / width).div_ceil(QUERIES) * pairs];
    let (mut offsets, mut lists) = (vec![], vec![]);
    for (number, query) in queries.chunks(width).enumerate() {
        // Two products of such values with bytes do not overflow.
        let (factor, mut offset) = (scale(query, 63.0, QUERY_LENGTH), 0i16);
        for (column, value) in query.iter().enumerate() {
            let (pair, value) = (&mut groups[number / QUERIES * pairs + column / 2], (value * factor).round() as i8);
            (pair[number % QUERIES][column % 2], pair[number % QUERIES][column % 2 + 2]) = (value, value);
            offset = offset.wrapping_add(128 * i16::from(value));
        }
        offsets.push(offset);
        lists.push(Shortlist { rows: vec![], lowest: i16::MIN, room: 2 * count });
    }
    for (block, rows) in index.rounded.chunks(pairs).enumerate() {
        let present = u32::MAX >> (ROWS - ROWS.min(height - block * ROWS));
        for (group, (lists, offsets)) in
            groups.chunks(pairs).zip(lists.chunks_mut(QUERIES).zip(offsets.chunks(QUERIES)))
        {
            for ((sums, list), &offset) in tile(rows, group).iter().zip(lists).zip(offsets) {
                let product = |lane: usize| sums[lane].wrapping_sub(offset);
                if !(0..ROWS).fold(false, |any, lane| any | (product(lane) >= list.lowest)) {
                    continue;
                }
                let passing =
                    present & (0..ROWS).fold(0, |set, lane| set | u32::from(product(lane) >= list.lowest) << lane);
                rowset::for_each([u64::from(passing)], |lane| {
                    list.rows.push(((block * ROWS + lane) as u32, product(lane)))
                });
                if list.rows.len() >= list.room {
                    list.prune(count);
                }
            }
        }
    }
    lists.iter_mut().for_each(|list| list.prune(count));
    lists.iter().map(|list| list.rows.iter().map(|&(row, _)| row).collect()).collect()
}

/// Sums may wrap on the way: once the offset is taken off, the true product is left.
#[inline(always)]
fn tile(rows: &[RowPairs], queries: &[QueryPairs]) -> Tile {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has AVX2.
        return unsafe { tile_avx2(rows, queries) };
    }
    tile_anywhere(rows, queries)
}

fn tile_anywhere(rows: &[RowPairs], queries: &[QueryPairs]) -> Tile {
    let mut sums = Tile::default();
    for (rows, queries) in rows.iter().zip(queries) {
        let halves = [0, 1].map(|half| rows.0.map(|pair| i16::from(pair[half])));
        for (sums, query) in sums.iter_mut().zip(queries) {
            for (lane, sum) in sums.iter_mut().enumerate() {
                let [first, second] = [0, 1].map(|half| halves[half][lane].wrapping_mul(query[half].into()));
                *sum = sum.wrapping_add(first).wrapping_add(second);
            }
        }
    }
    sums
}

/// The compiler does not find this instruction by itself.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn tile_avx2(rows: &[RowPairs], queries: &[QueryPairs]) -> Tile {
    use bytemuck::cast;
    use std::arch::x86_64::*;
    let mut sums = [[_mm256_setzero_si256(); 2]; QUERIES];
    for (rows, queries) in rows.iter().zip(queries) {
        for (sums, &query) in sums.iter_mut().zip(queries) {
            for (sum, rows) in sums.iter_mut().zip(cast::<_, [__m256i; 2]>(rows.0)) {
                *sum = _mm256_add_epi16(*sum, _mm256_maddubs_epi16(rows, _mm256_set1_epi32(cast(query))));
            }
        }
    }
    cast(sums)
}

#[multiversion(targets("x86_64+avx2"))]
fn products(query: &[f32], vectors: &[f32], rows: &[u32]) -> Vec<f32> {
    let (blocks, rest) = query.as_chunks::<16>();
    let mut found = Vec::with_capacity(rows.len());
    for &row in rows {
        let (own_blocks, own_rest) = vectors[row as usize * query.len()..][..query.len()].as_chunks::<16>();
        let mut sums = [0.0; 16];
        for (first, second) in blocks.iter().zip(own_blocks) {
            (0..16).for_each(|lane| sums[lane] += first[lane] * second[lane]);
        }
        found.push(sums.into_iter().chain(rest.iter().zip(own_rest).map(|(first, second)| first * second)).sum());
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_processor_gives_the_same_tile() {
        let mut random = fastrand::Rng::with_seed(0);
        let rows: Vec<_> = (0..96).map(|_| RowPairs([(); ROWS].map(|_| [random.u8(..), random.u8(..)]))).collect();
        let mut pair = || bytemuck::cast([[random.i8(-63..=63), random.i8(-63..=63)]; 2]);
        let queries: Vec<QueryPairs> = (0..96).map(|_| [(); QUERIES].map(|_| pair())).collect();
        assert_eq!(tile(&rows, &queries), tile_anywhere(&rows, &queries));
    }

    #[test]
    fn rows_that_round_alike_are_told_apart() {
        let vectors: Vec<_> = (0..100).flat_map(|row| <[f32; 2]>::from((1.0 - row as f32 * 1e-5).sin_cos())).collect();
        assert_eq!(Directions::new(&vectors, 2).unwrap().nearest(&vectors, &[0.0, 1.0], 2).unwrap().0, [99, 98]);
    }
}
