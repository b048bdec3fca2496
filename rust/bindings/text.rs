//! Names and cells.

use super::Array;
use crate::cells::{self, Column};
use crate::hashes;
use numpy::{IntoPyArray, PyReadonlyArray1 as In};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

#[pyfunction]
pub fn find_hashes<'py>(py: Python<'py>, known: In<u64>, sought: In<u64>) -> PyResult<Array<'py, i32>> {
    let (known, sought) = (known.as_slice()?, sought.as_slice()?);
    Ok(py.detach(|| hashes::find(known, sought))?.into_pyarray(py))
}

#[pyfunction]
pub fn join_cells<'py>(py: Python<'py>, columns: Vec<(PyBackedBytes, In<i32>, In<i32>)>) -> PyResult<Array<'py, u8>> {
    let columns = columns
        .iter()
        .map(|(lines, starts, codes)| Ok(Column { lines, starts: starts.as_slice()?, codes: codes.as_slice()? }));
    let columns = columns.collect::<PyResult<Vec<_>>>()?;
    Ok(py.detach(|| cells::join(&columns))?.into_pyarray(py))
}
