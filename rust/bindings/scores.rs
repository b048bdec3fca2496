//! Functions of labels and scores.

use super::Array;
use crate::learning::bags;
use crate::scores::{ces, highest, ranking};
use numpy::{IntoPyArray, PyReadonlyArray1 as In};
use pyo3::prelude::*;

#[pyfunction]
pub fn draw_bag<'py>(py: Python<'py>, labels: In<bool>, bootstrap: bool, seed: u64) -> PyResult<Array<'py, i32>> {
    let labels = labels.as_slice()?;
    Ok(py.detach(|| bags::draw(labels, bootstrap, seed))?.into_pyarray(py))
}

#[pyfunction]
pub fn ranking_quality(py: Python, labels: In<bool>, scores: In<f64>) -> PyResult<(f64, f64, f64, f64)> {
    let (labels, scores) = (labels.as_slice()?, scores.as_slice()?);
    let quality = py.detach(|| ranking::quality(labels, scores))?;
    Ok((quality.fmax, quality.threshold, quality.auprc, quality.auroc))
}

#[pyfunction]
pub fn select_ensemble(py: Python, labels: In<bool>, scores: In<f64>, learners: usize) -> PyResult<Vec<usize>> {
    let (labels, scores) = (labels.as_slice()?, scores.as_slice()?);
    Ok(py.detach(|| ces::select(labels, scores, learners))?)
}

#[pyfunction]
pub fn highest_places<'py>(
    py: Python<'py>,
    values: In<f32>,
    starts: In<i32>,
    count: usize,
) -> PyResult<Array<'py, i32>> {
    let (values, starts) = (values.as_slice()?, starts.as_slice()?);
    Ok(py.detach(|| highest::highest_places(values, starts, count))?.into_pyarray(py))
}
