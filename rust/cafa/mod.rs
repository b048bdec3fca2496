//! Sparse scores of proteins against terms, and their protein-centric evaluation.

pub mod collect;
pub mod locate;
pub mod propagate;
pub mod sweep;
pub mod transfer;

use crate::error::{Error, Result, check, check_indices, check_length};
use crate::matrix::sparse::{MAX_COLUMNS, check_starts};
use rayon::prelude::*;
use std::ops::Range;

/// Lists of terms: one for each protein, or each term's parents.
#[derive(Clone, Copy)]
pub struct Lists<'a> {
    pub starts: &'a [i32],
    pub terms: &'a [i32],
}

impl<'a> Lists<'a> {
    fn validate(&self, terms: usize) -> Result<()> {
        check(terms <= MAX_COLUMNS, "too many terms")?;
        check_starts(self.starts, self.terms.len())?;
        check_indices("terms", self.terms, terms)
    }

    fn validate_with(&self, scores: &[f64], terms: usize) -> Result<()> {
        self.validate(terms)?;
        check_length("scores", scores.len(), self.terms.len())
    }

    fn count(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    fn span(&self, list: usize) -> Range<usize> {
        self.starts[list] as usize..self.starts[list + 1] as usize
    }

    #[inline]
    fn of(&self, list: usize) -> impl Iterator<Item = usize> + 'a {
        self.terms[self.span(list)].iter().map(|&term| term as usize)
    }
}

/// A CSR matrix of positive scores.
#[derive(Debug, Default, PartialEq)]
pub struct Scores {
    pub starts: Vec<i32>,
    pub terms: Vec<i32>,
    pub values: Vec<f64>,
}

impl Scores {
    fn push(&mut self, term: usize, value: f64) {
        self.terms.push(term as i32);
        self.values.push(value);
    }

    fn end_row(&mut self) {
        self.starts.push(self.terms.len() as i32);
    }

    /// Stack blocks whose `starts` hold only the ends of their rows.
    fn stack(blocks: Vec<Self>) -> Result<Self> {
        let entries: usize = blocks.iter().map(|block| block.terms.len()).sum();
        check(entries <= i32::MAX as usize, "too many scores")?;
        let mut all = Self { starts: vec![0], terms: Vec::with_capacity(entries), values: Vec::with_capacity(entries) };
        for block in blocks {
            let offset = all.terms.len() as i32;
            all.starts.extend(block.starts.iter().map(|end| end + offset));
            all.terms.extend(block.terms);
            all.values.extend(block.values);
        }
        Ok(all)
    }
}

/// Run `work` on fixed blocks of proteins, so that results do not depend on the number of threads.
fn in_blocks<T: Send>(proteins: usize, threads: usize, work: impl Fn(Range<usize>) -> T + Sync) -> Result<Vec<T>> {
    const BLOCK: usize = 256;
    let blocks = proteins.div_ceil(BLOCK);
    let run = |block: usize| work(block * BLOCK..proteins.min((block + 1) * BLOCK));
    if threads.min(blocks) <= 1 {
        return Ok((0..blocks).map(run).collect());
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.min(blocks)).build();
    Ok(pool
        .map_err(|_| Error::Invalid("cannot start threads"))?
        .install(|| (0..blocks).into_par_iter().map(run).collect()))
}
