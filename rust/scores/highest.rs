//! The highest of some values, in order. Ties go to the lowest place.

use crate::error::Result;
use crate::matrix::sparse::check_starts;

/// Value above, place below: the smallest key is the best.
#[inline]
pub fn key(value: f32, place: i32) -> u64 {
    let bits = (value + 0.0).to_bits();
    u64::from(if bits >> 31 == 0 { !bits ^ (1 << 31) } else { bits }) << 32 | place as u64
}

/// The places of the `count` highest values, highest first.
pub fn highest(values: &[f32], count: usize) -> impl Iterator<Item = usize> + use<> {
    const BLOCK: usize = 16;
    let (mut keys, mut bar) = (vec![], f32::NAN);
    for (block, members) in values.chunks(BLOCK).enumerate() {
        // Once there are enough, only what beats the lowest of them can matter, and few blocks hold such a value.
        if members.iter().fold(true, |all, &value| all & (value <= bar)) {
            continue;
        }
        for (place, &value) in (BLOCK * block..).zip(members) {
            keys.push(key(value, place as i32));
            keys.truncate(keys.len() - usize::from(value <= bar));
        }
        if count > 0 && keys.len() >= count.saturating_mul(2) {
            bar = values[*keys.select_nth_unstable(count - 1).1 as u32 as usize];
            keys.truncate(count);
        }
    }
    if count < keys.len() {
        keys.select_nth_unstable(count);
        keys.truncate(count);
    }
    keys.sort_unstable();
    keys.into_iter().map(|key| key as u32 as usize)
}

/// The places of at most `count` highest values in each run, highest first.
pub fn highest_places(values: &[f32], starts: &[i32], count: usize) -> Result<Vec<i32>> {
    check_starts(starts, values.len())?;
    let in_run = |run: &[i32]| {
        let start = run[0];
        highest(&values[start as usize..run[1] as usize], count).map(move |place| start + place as i32)
    };
    Ok(starts.windows(2).flat_map(in_run).collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_highest_come_first_and_ties_go_to_the_lowest_place() {
        let values: Vec<f32> = (0..100).map(|place| (place % 40) as f32).collect();
        assert_eq!(super::highest_places(&values, &[0, 98, 98, 100], 3).unwrap(), [39, 79, 38, 99, 98]);
    }
}
