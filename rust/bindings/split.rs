//! The split search. Row sets cross as little-endian bitmaps.

use super::Array;
use super::matrix::Matrix;
use crate::split::{columns, counted, mdl, random_tree, stump};
use numpy::{IntoPyArray, PyReadonlyArray1 as In};
use pyo3::prelude::*;
use std::sync::Arc;

type Nodes<'py> =
    (Array<'py, i32>, Array<'py, f32>, Array<'py, i32>, Array<'py, i32>, Array<'py, u32>, Array<'py, u32>);

fn words(bitmap: &[u8]) -> Vec<u64> {
    bitmap.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes)).collect()
}

#[pyclass(frozen)]
pub struct SortedColumns(Arc<columns::SortedColumns>);

#[pymethods]
impl SortedColumns {
    #[new]
    fn new(py: Python, matrix: &Matrix, rows: In<i32>, labels: In<bool>) -> PyResult<Self> {
        let (rows, labels) = (rows.as_slice()?, labels.as_slice()?);
        Ok(Self(Arc::new(matrix.detached(py, |matrix| columns::SortedColumns::new(matrix, rows, labels))?)))
    }

    fn rows_above(&self, column: i32, threshold: f32) -> Vec<u8> {
        self.0.rows_above(column, threshold).into_iter().flat_map(u64::to_le_bytes).collect()
    }

    fn stumps(
        &self,
        py: Python,
        weights: In<f64>,
        targets: In<f64>,
        records_only: bool,
    ) -> PyResult<Vec<(i32, f32, f64)>> {
        let (weights, targets) = (weights.as_slice()?, targets.as_slice()?);
        let stumps = py.detach(|| stump::search(&self.0, weights, targets, records_only))?;
        Ok(stumps.iter().map(|stump| (stump.column, stump.threshold, stump.gain)).collect())
    }

    fn discretise<'py>(&self, py: Python<'py>) -> (Array<'py, i32>, Array<'py, f32>, Array<'py, u32>, Array<'py, u32>) {
        let cuts = py.detach(|| mdl::discretise(&self.0));
        (
            numpy::PyArray1::from_iter(py, cuts.iter().map(|cut| cut.column)),
            numpy::PyArray1::from_iter(py, cuts.iter().map(|cut| cut.threshold)),
            numpy::PyArray1::from_iter(py, cuts.iter().map(|cut| cut.positives_above)),
            numpy::PyArray1::from_iter(py, cuts.iter().map(|cut| cut.negatives_above)),
        )
    }

    fn random_tree<'py>(&self, py: Python<'py>, tries: usize, bootstrap: bool, gini: bool, seed: u64) -> Nodes<'py> {
        let tree = py.detach(|| random_tree::grow(&self.0, tries, bootstrap, gini, seed));
        (
            tree.columns.into_pyarray(py),
            tree.thresholds.into_pyarray(py),
            tree.low.into_pyarray(py),
            tree.high.into_pyarray(py),
            numpy::PyArray1::from_iter(py, tree.counts.iter().map(|counts| counts.positives)),
            numpy::PyArray1::from_iter(py, tree.counts.iter().map(|counts| counts.total())),
        )
    }
}

#[pyclass]
pub struct CountedSearch(counted::CountedSearch);

#[pymethods]
impl CountedSearch {
    #[new]
    fn new(py: Python, sorted: &SortedColumns, target: bool) -> Self {
        Self(py.detach(|| counted::CountedSearch::new(Arc::clone(&sorted.0), target)))
    }

    fn by_information(
        &mut self,
        py: Python,
        rows: &[u8],
        smallest: u32,
        count: usize,
    ) -> PyResult<Vec<(i32, f32, f64, u32)>> {
        let splits = py.detach(|| self.0.by_information(&words(rows), smallest, count))?;
        Ok(splits.iter().map(|split| (split.column, split.threshold, split.gain, split.rows_above)).collect())
    }

    fn by_foil(&mut self, py: Python, rows: &[u8]) -> PyResult<Option<(i32, f32, bool)>> {
        let split = py.detach(|| self.0.by_foil(&words(rows)))?;
        Ok(split.map(|split| (split.column, split.threshold, split.above_is_richer)))
    }
}
