//! Looks millions of hashed names up among a few thousand.

use crate::error::{Result, check};

/// The first place of each of `sought` among the `known` hashes, or -1.
pub fn find(known: &[u64], sought: &[u64]) -> Result<Vec<i32>> {
    check(known.len() < 1 << 28, "too many names")?;
    let mut slots = vec![-1; (4 * known.len()).next_power_of_two()];
    let slot_of = |slots: &[i32], hash: u64| {
        let mut slot = hash as usize & (slots.len() - 1);
        while slots[slot] >= 0 && known[slots[slot] as usize] != hash {
            slot = (slot + 1) & (slots.len() - 1);
        }
        slot
    };
    for (place, &hash) in known.iter().enumerate().rev() {
        let slot = slot_of(&slots, hash);
        slots[slot] = place as i32;
    }
    Ok(sought.iter().map(|&hash| slots[slot_of(&slots, hash)]).collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn hashes_that_share_a_slot_are_told_apart() {
        assert_eq!(super::find(&[15, 31, 15], &[31, 15, 47, 0]).unwrap(), [1, 0, -1, -1]);
        assert_eq!(super::find(&[], &[3]).unwrap(), [-1]);
    }
}
