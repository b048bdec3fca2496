//! Entropies of class counts, in bits times rows.

/// Rows of each class.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Counts {
    pub positives: u32,
    pub negatives: u32,
}

impl Counts {
    #[inline]
    pub fn one(label: bool) -> Self {
        Self { positives: label.into(), negatives: (!label).into() }
    }

    #[inline]
    pub fn total(self) -> u32 {
        self.positives + self.negatives
    }

    pub fn classes(self) -> u32 {
        u32::from(self.positives > 0) + u32::from(self.negatives > 0)
    }

    /// Gini impurity times rows.
    #[inline]
    pub fn gini(self) -> f64 {
        2.0 * f64::from(self.positives) * f64::from(self.negatives) / f64::from(self.total())
    }

    /// Whether this part of `whole` has more than its share of positives.
    #[inline]
    pub fn is_richer_than(self, whole: Self) -> bool {
        u64::from(self.positives) * u64::from(whole.negatives) > u64::from(self.negatives) * u64::from(whole.positives)
    }
}

impl std::ops::Add for Counts {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        Self { positives: self.positives + other.positives, negatives: self.negatives + other.negatives }
    }
}

impl std::ops::Sub for Counts {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        Self { positives: self.positives - other.positives, negatives: self.negatives - other.negatives }
    }
}

/// Gains below this are rounding error.
pub const NEGLIGIBLE: f64 = 1e-7;

/// Tables over every count that a bag can produce.
pub struct Entropy {
    log: Vec<f64>,
    n_log_n: Vec<f64>,
}

impl Entropy {
    pub fn new(rows: usize) -> Self {
        let log: Vec<f64> = (0..rows + 2).map(|n| (n.max(1) as f64).log2()).collect();
        Self { n_log_n: log.iter().enumerate().map(|(n, log)| n as f64 * log).collect(), log }
    }

    #[inline]
    pub fn log2(&self, count: u32) -> f64 {
        self.log[count as usize]
    }

    #[inline]
    pub fn of(&self, counts: Counts) -> f64 {
        let term = |count: u32| self.n_log_n[count as usize];
        term(counts.total()) - (term(counts.positives) + term(counts.negatives))
    }

    /// What is left of the entropy of `whole` after `part` is split off.
    #[inline]
    pub fn after(&self, part: Counts, whole: Counts) -> f64 {
        self.of(part) + self.of(whole - part)
    }
}
