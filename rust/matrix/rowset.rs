//! Sets of rows as bitmaps: row `i` is bit `i % 64` of word `i / 64`.

pub fn empty(rows: usize) -> Vec<u64> {
    vec![0; rows.div_ceil(64)]
}

pub fn full(rows: usize) -> Vec<u64> {
    (0..rows.div_ceil(64)).map(|word| u64::MAX >> (64 - (rows - 64 * word).min(64))).collect()
}

#[inline]
pub fn toggle(set: &mut [u64], member: usize) {
    set[member / 64] ^= 1 << (member % 64);
}

#[inline]
pub fn contains(set: &[u64], member: usize) -> bool {
    set[member / 64] >> (member % 64) & 1 == 1
}

#[inline(always)]
pub fn for_each(words: impl IntoIterator<Item = u64>, mut visit: impl FnMut(usize)) {
    for (index, mut word) in words.into_iter().enumerate() {
        while word != 0 {
            visit(64 * index + word.trailing_zeros() as usize);
            word &= word - 1;
        }
    }
}

/// At most sixty-four flags as one word.
#[inline(always)]
pub fn word(flags: impl Iterator<Item = bool>) -> u64 {
    flags.enumerate().fold(0, |word, (bit, flag)| word | u64::from(flag) << bit)
}

pub fn count(words: impl IntoIterator<Item = u64>) -> usize {
    words.into_iter().map(|word| word.count_ones() as usize).sum()
}

#[cfg(test)]
mod tests {
    #[test]
    fn full_holds_exactly_its_rows() {
        for rows in [0, 1, 63, 64, 65, 128] {
            let mut members = vec![];
            super::for_each(super::full(rows), |row| members.push(row));
            assert_eq!(members, (0..rows).collect::<Vec<_>>());
        }
    }
}
