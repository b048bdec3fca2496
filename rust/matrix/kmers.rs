//! k-mer frequencies of protein sequences.

use crate::error::{Result, check};
use crate::matrix::rowset;
use crate::matrix::sparse::OwnedCsr;

pub const ALPHABET: &[u8; 20] = b"ACDEFGHIKLMNPQRSTVWY";
pub const MAX_K: u32 = 5;
const OTHER: u8 = u8::MAX;

const CODES: [u8; 256] = {
    let mut codes = [OTHER; 256];
    let mut code = 0;
    while code < ALPHABET.len() {
        codes[ALPHABET[code] as usize] = code as u8;
        codes[ALPHABET[code].to_ascii_lowercase() as usize] = code as u8;
        code += 1;
    }
    codes
};

/// Counts divided by sequence length; columns are the k-mers in alphabetical order.
pub fn frequencies(sequences: &[impl AsRef<[u8]>], k: u32) -> Result<OwnedCsr> {
    check((1..=MAX_K).contains(&k), "k must be from 1 to 5")?;
    let width = ALPHABET.len().pow(k);
    let (k, leading_place) = (k as usize, width / ALPHABET.len());
    let mut matrix = OwnedCsr::new(width);
    let most_entries = sequences.iter().map(|sequence| sequence.as_ref().len().min(width)).sum();
    matrix.columns.reserve(most_entries);
    matrix.values.reserve(most_entries);
    let mut counts = vec![0u32; width];
    let mut seen = rowset::empty(width);
    for sequence in sequences.iter().map(AsRef::as_ref) {
        let (mut column, mut run) = (0, 0);
        for (position, &letter) in sequence.iter().enumerate() {
            let code = CODES[letter as usize];
            if code == OTHER {
                (column, run) = (0, 0);
                continue;
            }
            column = column * ALPHABET.len() + code as usize;
            run += 1;
            if run >= k {
                counts[column] += 1;
                seen[column / 64] |= 1 << (column % 64);
                column -= CODES[sequence[position + 1 - k] as usize] as usize * leading_place;
            }
        }
        rowset::for_each(seen.iter_mut().map(std::mem::take), |column| {
            matrix.columns.push(column as i32);
            matrix.values.push(std::mem::take(&mut counts[column]) as f32 / sequence.len() as f32);
        });
        matrix.end_row()?;
    }
    Ok(matrix)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_with_other_letters_count_for_nothing() {
        let matrix = frequencies(&["AAAXaC", "A"], 2).unwrap();
        assert_eq!(matrix.starts, [0, 2, 2]);
        assert_eq!(matrix.columns, [0, 1]);
        assert_eq!(matrix.values, [2.0 / 6.0, 1.0 / 6.0]);
        assert!(frequencies(&["A"], 6).is_err());
    }
}
