//! The Python module `pfp._core`: conversions only. `pfp/_core.pyi` documents it.

mod cafa;
mod matrix;
mod scores;
mod split;

use crate::error::Error;
use numpy::PyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

type Array<'py, T> = Bound<'py, PyArray1<T>>;

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        PyValueError::new_err(error.to_string())
    }
}

#[pymodule]
mod _core {
    #[pymodule_export]
    use super::cafa::{collect_scores, locate, mean_of_views, propagate, sample_views, threshold_steps};
    #[pymodule_export]
    use super::matrix::{Matrix, QueryColumns, first_members, kmer_frequencies};
    #[pymodule_export]
    use super::scores::{draw_bag, highest_places, ranking_quality, select_ensemble};
    #[pymodule_export]
    use super::split::{CountedSearch, SortedColumns};
}
