//! Balanced bags by undersampling.

use crate::error::{Result, check};

/// Positions of the whole minority class and as many of the majority, drawn without replacement.
///
/// With `bootstrap` the bag is drawn from a resample, redrawn until it holds both classes.
pub fn draw(labels: &[bool], bootstrap: bool, seed: u64) -> Result<Vec<i32>> {
    check(labels.contains(&true) && labels.contains(&false), "a bag needs both classes")?;
    let mut random = fastrand::Rng::with_seed(seed);
    let count = labels.len() as i32;
    loop {
        let pool = (0..count).map(|position| if bootstrap { random.i32(0..count) } else { position });
        let (mut bag, mut majority): (Vec<_>, Vec<_>) = pool.partition(|&position| labels[position as usize]);
        if bag.len() > majority.len() {
            std::mem::swap(&mut bag, &mut majority);
        }
        for _ in 0..bag.len() {
            bag.push(majority.swap_remove(random.u32(0..majority.len() as u32) as usize));
        }
        if !bag.is_empty() {
            bag.sort_unstable();
            return Ok(bag);
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn bags_are_balanced_whichever_class_is_rare() {
        for (rare, bootstrap) in [(true, false), (false, false), (true, true)] {
            let labels: Vec<_> = (0..100).map(|row| (row % 10 == 0) == rare).collect();
            let bag = super::draw(&labels, bootstrap, 1).unwrap();
            assert_eq!(2 * bag.iter().filter(|&&row| labels[row as usize]).count(), bag.len());
            assert!(bootstrap || (bag.len() == 20 && bag.is_sorted_by(|a, b| a < b)));
        }
        assert!(super::draw(&[true], false, 1).is_err());
    }
}
