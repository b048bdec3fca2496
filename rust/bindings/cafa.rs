//! Sparse scores. A list of lists crosses as scipy's (indptr, indices).

use super::Array;
use crate::cafa::collect::{Policy, collect};
use crate::cafa::sweep::{Benchmark, sweep};
use crate::cafa::transfer::{self, View, Votes};
use crate::cafa::{self, Lists, Scores};
use numpy::{IntoPyArray, PyReadonlyArray1 as In};
use pyo3::prelude::*;

type InLists<'py> = (In<'py, i32>, In<'py, i32>);
type InVotes<'py> = (InLists<'py>, In<'py, f32>, InLists<'py>, Option<In<'py, f32>>, bool);
type InView<'py> = (Vec<InVotes<'py>>, f32, f32);
type OutScores<'py> = (Array<'py, f64>, Array<'py, i32>, Array<'py, i32>);

fn lists<'a>((starts, terms): &'a InLists) -> PyResult<Lists<'a>> {
    Ok(Lists { starts: starts.as_slice()?, terms: terms.as_slice()? })
}

fn votes<'a>((subjects, weights, labels, grades, highest): &'a InVotes) -> PyResult<Votes<'a>> {
    let (weights, grades) = (weights.as_slice()?, grades.as_ref().map(In::as_slice).transpose()?);
    Ok(Votes { subjects: lists(subjects)?, weights, labels: lists(labels)?, grades, highest: *highest })
}

fn view<'a>((parts, floor, ceiling): &'a InView) -> PyResult<View<'a>> {
    Ok(View { parts: parts.iter().map(votes).collect::<PyResult<_>>()?, floor: *floor, ceiling: *ceiling })
}

fn export(py: Python<'_>, scores: Scores) -> OutScores<'_> {
    (scores.values.into_pyarray(py), scores.terms.into_pyarray(py), scores.starts.into_pyarray(py))
}

#[pyfunction]
pub fn collect_scores<'py>(
    py: Python<'py>,
    rows: (In<i32>, In<i32>, In<f64>),
    shape: (usize, usize),
    mean: bool,
    limit: usize,
    threads: usize,
) -> PyResult<OutScores<'py>> {
    let (proteins, terms, scores) = (rows.0.as_slice()?, rows.1.as_slice()?, rows.2.as_slice()?);
    Ok(export(py, py.detach(|| collect(proteins, terms, scores, shape, &Policy { mean, limit }, threads))?))
}

#[pyfunction]
pub fn propagate<'py>(
    py: Python<'py>,
    scored: InLists,
    scores: In<f64>,
    parents: InLists,
    fill: bool,
    threads: usize,
) -> PyResult<OutScores<'py>> {
    let (scored, scores, parents) = (lists(&scored)?, scores.as_slice()?, lists(&parents)?);
    Ok(export(py, py.detach(|| cafa::propagate::propagate(scored, scores, parents, fill, threads))?))
}

#[pyfunction]
pub fn mean_of_views<'py>(
    py: Python<'py>,
    views: Vec<InView>,
    shape: (usize, usize),
    least: f32,
) -> PyResult<OutScores<'py>> {
    let views = views.iter().map(view).collect::<PyResult<Vec<_>>>()?;
    Ok(export(py, py.detach(|| transfer::mean(&views, shape.0, shape.1, least))?))
}

#[pyfunction]
pub fn sample_views<'py>(
    py: Python<'py>,
    views: Vec<InView>,
    shape: (usize, usize),
    wanted: InLists,
) -> PyResult<Array<'py, f32>> {
    let (views, wanted) = (views.iter().map(view).collect::<PyResult<Vec<_>>>()?, lists(&wanted)?);
    Ok(py.detach(|| transfer::sample(&views, shape.0, shape.1, wanted))?.into_pyarray(py))
}

#[pyfunction]
pub fn locate<'py>(py: Python<'py>, stored: InLists, rows: In<i32>, terms: In<i32>) -> PyResult<Array<'py, i32>> {
    let (stored, rows, terms) = (lists(&stored)?, rows.as_slice()?, terms.as_slice()?);
    Ok(py.detach(|| cafa::locate::locate(stored, rows, terms))?.into_pyarray(py))
}

#[pyfunction]
pub fn threshold_steps<'py>(
    py: Python<'py>,
    scored: InLists,
    scores: In<f64>,
    benchmark: (InLists, InLists, In<f64>),
    thresholds: In<f64>,
    threads: usize,
) -> PyResult<(Array<'py, i32>, Array<'py, i32>, Array<'py, f64>)> {
    let (truth, known, weights) = &benchmark;
    let benchmark =
        Benchmark { truth: lists(truth)?, known: lists(known)?, weights: weights.as_slice()?.as_chunks().0 };
    let (scored, scores, thresholds) = (lists(&scored)?, scores.as_slice()?, thresholds.as_slice()?);
    let steps = py.detach(|| sweep(scored, scores, &benchmark, thresholds, threads))?;
    let changes = steps.changes.into_flattened().into_flattened();
    Ok((steps.proteins.into_pyarray(py), steps.thresholds.into_pyarray(py), changes.into_pyarray(py)))
}
