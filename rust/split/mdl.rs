//! Fayyad and Irani's discretisation: cut at the lowest entropy for as long as the cut pays for its description.

use super::columns::{Cuts, SortedColumns, between};
use super::criteria::{Information, Node};
use super::entropy::{Counts, Entropy};
use super::screen;

#[derive(Debug, PartialEq)]
pub struct Cut {
    pub column: i32,
    pub threshold: f32,
    pub positives_above: u32,
    pub negatives_above: u32,
}

/// The accepted cuts of every column, each column's from the highest threshold down.
pub fn discretise(sorted: &SortedColumns) -> Vec<Cut> {
    let whole = sorted.class_counts();
    let (mut result, mut candidates, mut accepted) = (vec![], vec![], vec![]);
    for column in promising_columns(sorted, whole) {
        candidates.clear();
        let mut note =
            |above, upper: f32, lower: f32| candidates.extend((upper > lower).then_some((above, upper, lower)));
        let mut cuts = Cuts::new();
        for (&row, &value) in sorted.rows[sorted.span(column)].iter().zip(&sorted.values[sorted.span(column)]) {
            cuts.step(value, Counts::one(sorted.labels[row as usize]), &mut note);
        }
        cuts.finish(whole, &mut note);

        let (mut pending, mut next) = (vec![], Some(0..candidates.len()));
        while let Some(range) = next {
            let base = range.start.checked_sub(1).map_or(Counts::default(), |index| candidates[index].0);
            let interval = candidates.get(range.end).map_or(whole, |candidate| candidate.0) - base;
            let (mut best, mut lowest) = (None, f64::INFINITY);
            for index in range.clone() {
                let left = sorted.entropy.after(candidates[index].0 - base, interval);
                if left < lowest {
                    (best, lowest) = (Some(index), left);
                }
            }
            if let Some(index) = best
                && pays(&sorted.entropy, candidates[index].0 - base, interval, range.len() as u32)
            {
                accepted.push(index);
                pending.extend([range.start..index, index + 1..range.end]);
            }
            next = pending.pop();
        }
        accepted.sort_unstable();
        result.extend(accepted.drain(..).map(|index| candidates[index]).map(|(above, upper, lower)| Cut {
            column: sorted.ids[column],
            threshold: between(upper, lower),
            positives_above: above.positives,
            negatives_above: above.negatives,
        }));
    }
    result
}

/// In order, the columns whose first cut may pay.
fn promising_columns(sorted: &SortedColumns, whole: Counts) -> Vec<usize> {
    let mut columns = vec![];
    if whole.classes() == 2 {
        // The `delta` of `pays` is at least log2(7) less twice the gain a row.
        let (rows, most) = (f64::from(whole.total()), 7f64.log2());
        let bar = most - 2.0 * ((rows.log2() + most) / rows).min(1.0);
        let node = Node { whole, criterion: Information::new(&sorted.entropy, whole), smallest: 1 };
        screen::visit(
            sorted,
            [&sorted.layout().all_entries, &sorted.layout().true_entries],
            &node,
            bar,
            &[],
            |column| {
                columns.push(column);
                bar
            },
        );
    }
    columns.sort_unstable();
    columns
}

/// Naming the cut costs log2 of the number of `choices`.
fn pays(entropy: &Entropy, part: Counts, whole: Counts, choices: u32) -> bool {
    let coding = |counts: Counts| f64::from(counts.classes()) * entropy.of(counts) / f64::from(counts.total());
    let delta = 7f64.log2() - (coding(whole) - coding(part) - coding(whole - part));
    entropy.of(whole) - entropy.after(part, whole) > entropy.log2(choices) + delta
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::sparse::OwnedCsr;

    #[test]
    fn a_band_gets_two_cuts_and_noise_none() {
        let dense: Vec<[f32; 2]> = (0..90).map(|row| [row as f32, (row % 3) as f32]).collect();
        let matrix = OwnedCsr::from_dense(&dense.iter().map(|row| &row[..]).collect::<Vec<_>>());
        let labels: Vec<bool> = (0..90).map(|row| (30..60).contains(&row)).collect();
        let sorted = SortedColumns::new(matrix.view(), &(0..90).collect::<Vec<_>>(), &labels).unwrap();
        let cuts: Vec<_> = discretise(&sorted).iter().map(|cut| (cut.column, cut.threshold)).collect();
        assert_eq!(cuts, [(0, 59.5), (0, 29.5)]);
    }
}
