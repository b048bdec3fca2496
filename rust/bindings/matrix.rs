//! Feature matrices and what is computed from their rows.

use super::Array;
use crate::error::Result;
use crate::learning::diagram::{self, Diagram};
use crate::matrix::sparse::Csr;
use crate::matrix::{kmers, neighbours, products};
use numpy::{IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray1 as In};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

#[pyfunction]
pub fn kmer_frequencies(
    py: Python<'_>,
    sequences: Vec<PyBackedStr>,
    k: u32,
) -> PyResult<(Array<'_, f32>, Array<'_, i32>, Array<'_, i32>)> {
    let matrix = py.detach(|| kmers::frequencies(&sequences, k))?;
    Ok((matrix.values.into_pyarray(py), matrix.columns.into_pyarray(py), matrix.starts.into_pyarray(py)))
}

/// The arrays of a scipy matrix, checked once and never copied.
#[pyclass(frozen)]
pub struct Matrix {
    values: Py<PyArray1<f32>>,
    columns: Py<PyArray1<i32>>,
    starts: Py<PyArray1<i32>>,
    width: usize,
}

impl Matrix {
    fn borrow<T>(&self, py: Python, work: impl FnOnce(Csr) -> PyResult<T>) -> PyResult<T> {
        let values = self.values.bind(py).try_readonly()?;
        let (columns, starts) = (self.columns.bind(py).try_readonly()?, self.starts.bind(py).try_readonly()?);
        work(Csr {
            starts: starts.as_slice()?,
            columns: columns.as_slice()?,
            values: values.as_slice()?,
            width: self.width,
        })
    }

    pub fn detached<T: Send>(&self, py: Python, work: impl FnOnce(Csr) -> Result<T> + Send) -> PyResult<T> {
        self.borrow(py, |matrix| Ok(py.detach(|| work(matrix))?))
    }
}

#[pymethods]
impl Matrix {
    #[new]
    fn new(
        py: Python,
        values: Py<PyArray1<f32>>,
        columns: Py<PyArray1<i32>>,
        starts: Py<PyArray1<i32>>,
        width: usize,
    ) -> PyResult<Self> {
        let matrix = Self { values, columns, starts, width };
        matrix.detached(py, |matrix| matrix.validate())?;
        Ok(matrix)
    }

    fn products<'py>(&self, py: Python<'py>, rows: In<i32>, vectors: In<f32>, count: u16) -> PyResult<Array<'py, f32>> {
        let (rows, vectors) = (rows.as_slice()?, vectors.as_slice()?);
        Ok(self.detached(py, |matrix| products::products(matrix, rows, vectors, count.into()))?.into_pyarray(py))
    }

    fn nearest<'py>(
        &self,
        py: Python<'py>,
        references: In<i32>,
        scales: In<f32>,
        queries: &Self,
        query_rows: In<i32>,
        count: usize,
    ) -> PyResult<(Array<'py, i32>, Array<'py, f32>)> {
        let (references, scales, rows) = (references.as_slice()?, scales.as_slice()?, query_rows.as_slice()?);
        let (nearest, nearness) = queries.borrow(py, |queries| {
            self.detached(py, |matrix| neighbours::search(queries, rows, matrix, references, scales, count))
        })?;
        Ok((nearest.into_pyarray(py), nearness.into_pyarray(py)))
    }
}

#[pyfunction]
pub fn first_members<'py>(
    py: Python<'py>,
    lists: In<i32>,
    height: usize,
    query_rows: In<i32>,
    bags: Vec<In<i32>>,
) -> PyResult<Array<'py, i32>> {
    let (lists, rows) = (lists.as_slice()?, query_rows.as_slice()?);
    let bags = bags.iter().map(In::as_slice).collect::<std::result::Result<Vec<_>, _>>()?;
    Ok(py.detach(|| neighbours::first_members(lists, height, rows, &bags))?.into_pyarray(py))
}

#[pyclass(frozen)]
pub struct QueryColumns(diagram::QueryColumns);

#[pymethods]
impl QueryColumns {
    #[new]
    fn new(py: Python, matrix: &Matrix, rows: In<i32>) -> PyResult<Self> {
        let rows = rows.as_slice()?;
        matrix.detached(py, |matrix| diagram::QueryColumns::new(matrix, rows)).map(Self)
    }

    fn score<'py>(
        &self,
        py: Python<'py>,
        columns: In<i32>,
        thresholds: In<f32>,
        low: In<i32>,
        high: In<i32>,
        values: In<f64>,
    ) -> PyResult<Array<'py, f64>> {
        let diagram = Diagram {
            columns: columns.as_slice()?,
            thresholds: thresholds.as_slice()?,
            low: low.as_slice()?,
            high: high.as_slice()?,
            values: values.as_slice()?,
        };
        Ok(py.detach(|| self.0.score(&diagram))?.into_pyarray(py))
    }
}
