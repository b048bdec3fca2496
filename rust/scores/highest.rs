//! The highest of some values, in order. Ties go to the lowest place.

use crate::error::Result;
use crate::matrix::sparse::check_starts;

/// Value above, place below: the smallest key is the best.
#[inline]
pub fn key(value: f32, place: i32) -> u64 {
    let bits = (value + 0.0).to_bits();
    u64::from(if bits >> 31 == 0 { !bits ^ (1 << 31) } else { bits }) << 32 | place as u64
}

/// Keep the `count` smallest keys, sorted.
pub fn keep_first(keys: &mut Vec<u64>, count: usize) {
    if count < keys.len() {
        keys.select_nth_unstable(count);
        keys.truncate(count);
    }
    keys.sort_unstable();
}

/// The places of at most `count` highest values in each run, highest first.
pub fn highest_places(values: &[f32], starts: &[i32], count: usize) -> Result<Vec<i32>> {
    check_starts(starts, values.len())?;
    let (mut keys, mut places) = (vec![], vec![]);
    for run in starts.windows(2) {
        keys.extend((run[0]..run[1]).map(|place| key(values[place as usize], place)));
        keep_first(&mut keys, count);
        places.extend(keys.drain(..).map(|key| key as i32));
    }
    Ok(places)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_highest_come_first_and_ties_go_to_the_lowest_place() {
        let values: Vec<f32> = (0..100).map(|place| (place % 40) as f32).collect();
        assert_eq!(super::highest_places(&values, &[0, 98, 98, 100], 3).unwrap(), [39, 79, 38, 99, 98]);
    }
}
