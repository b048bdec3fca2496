//! The bitmaps of the last few sets of rows that were searched.
//!
//! A learner's next set is seldom far from one of those, and only the rows that differ cost time.

use super::columns::SortedColumns;
use super::layout::{LANES, Stretch};
use crate::matrix::rowset;

/// PART comes back to several levels of its last tree.
const VIEWS: usize = 8;

/// A set of rows, and the bitmap of its entries in every column.
#[derive(Clone, Default)]
pub struct View {
    rows: Vec<u64>,
    pub entries: Vec<Stretch>,
    /// The columns that did best last time: trying them first raises the bar early.
    pub favourites: Vec<usize>,
    last_used: usize,
}

pub struct Views {
    views: Vec<View>,
    clock: usize,
}

impl Views {
    pub fn new(height: usize) -> Self {
        Self { views: vec![View { rows: rowset::empty(height), ..View::default() }; VIEWS], clock: 0 }
    }

    /// The view of `rows`, made from the nearest of those kept, from no rows or from all.
    pub fn of(&mut self, sorted: &SortedColumns, rows: &[u64]) -> &mut View {
        self.clock += 1;
        let (layout, size) = (sorted.layout(), rowset::count(rows.iter().copied()));
        let distance = |view: &View| rowset::count(view.rows.iter().zip(rows).map(|(a, b)| a ^ b));
        let distances: Vec<usize> = self.views.iter().map(distance).collect();
        let nearest = (0..VIEWS).min_by_key(|&view| distances[view]).unwrap_or(0);
        self.views[nearest].last_used = self.clock;
        let replaced = (0..VIEWS).min_by_key(|&view| self.worth(view, distances[view])).unwrap_or(0);

        let mut view = std::mem::take(&mut self.views[replaced]);
        view.entries.resize(layout.all_entries.len(), [0; LANES]);
        if sorted.height() - size < distances[nearest].min(size) {
            view.rows = rowset::full(sorted.height());
            view.entries.copy_from_slice(&layout.all_entries);
        } else if size <= distances[nearest] {
            view.rows.fill(0);
            view.entries.fill([0; LANES]);
        } else if replaced != nearest {
            view.rows.clone_from(&self.views[nearest].rows);
            view.entries.clone_from(&self.views[nearest].entries);
            view.favourites.clone_from(&self.views[nearest].favourites);
        }
        let (changed, starts) = (view.rows.iter().zip(rows).map(|(old, new)| old ^ new), &sorted.row_starts);
        rowset::for_each(changed, |row| layout.toggle(&mut view.entries, starts[row]..starts[row + 1]));
        view.rows.copy_from_slice(rows);
        view.last_used = self.clock;
        self.views[replaced] = view;
        &mut self.views[replaced]
    }

    /// The rows that it would take to make a view again, over its age.
    fn worth(&self, view: usize, distance: usize) -> usize {
        let View { rows, last_used, .. } = &self.views[view];
        1024 * distance.min(rowset::count(rows.iter().copied())) / (self.clock - last_used + 1)
    }
}
