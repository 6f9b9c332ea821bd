//! `tokend.Encoding`: one item of a chunk. A Python object is made only for the attribute that is read.

use std::sync::Arc;

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyAttributeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyInt, PyList, PyTuple, PyType};
use tokend_core::model::{Field, Tokens};

use crate::answer::Encodings;
use crate::chunk::{self, COLUMNS, Chunk};
use crate::json;

/// The keys that an answer leaves out where they do not apply.
const OPTIONAL: [&str; 6] = ["truncated", "overflowing", "target_prefix", "target_prefix_ids", "span", "sentence"];
/// Their `int`s take 2.5 MB. In a larger vocabulary the later tokens are the rarer ones.
const SHARED_IDS: u32 = 1 << 16;

/// The tokens of one text. Its attributes are the keys of the HTTP API's answer, and each use makes a new list.
#[pyclass(frozen, module = "tokend")]
pub struct Encoding {
    chunk: Arc<Chunk>,
    item: usize,
}

#[pymethods]
impl Encoding {
    /// Takes what `to_dict` gave.
    #[new]
    fn new(answer: &Bound<PyDict>) -> PyResult<Self> {
        let list = json::to_raw(PyList::new(answer.py(), [answer])?.as_any())?;
        Ok(Self { chunk: parse(list.get())?.into(), item: 0 })
    }

    /// Each token's id.
    #[getter]
    fn ids<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        self.column(py, "ids", Field::Ids)
    }

    /// Each token's text.
    #[getter]
    fn tokens<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        self.column(py, "tokens", Field::Tokens)
    }

    /// The number of tokens.
    #[getter]
    fn count(&self) -> usize {
        self.chunk.arrays.rows_of(self.item).len()
    }

    /// The HTTP API's answer for this text.
    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let answer = PyDict::new(py);
        for (name, field) in COLUMNS.into_iter().filter(|&(_, field)| self.chunk.fields.contains(field)) {
            answer.set_item(name, self.column(py, name, field)?)?;
        }
        answer.set_item("count", self.count())?;
        for extra in self.chunk.extras_of(self.item) {
            answer.set_item(&extra.key, json::to_python(py, &extra.value)?)?;
        }
        Ok(answer)
    }

    fn __getattr__<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        if let Some(field) = chunk::column(name) {
            return self.column(py, name, field).map(Bound::into_any);
        }
        match self.chunk.extras_of(self.item).find(|extra| extra.key == name) {
            Some(extra) if name == "overflowing" => Self::all([parse(extra.value.get())?]).into_bound_py_any(py),
            Some(extra) => json::to_python(py, &extra.value),
            None if OPTIONAL.contains(&name) => Ok(py.None().into_bound(py)),
            None => Err(PyAttributeError::new_err(format!("this encoding has no `{name}`"))),
        }
    }

    fn __len__(&self) -> usize {
        self.count()
    }

    fn __eq__(&self, py: Python, other: &Self) -> PyResult<bool> {
        self.to_dict(py)?.eq(other.to_dict(py)?)
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        Ok(format!("Encoding({})", self.to_dict(py)?.repr()?))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, Bound<'py, PyTuple>)> {
        Ok((py.get_type::<Self>(), PyTuple::new(py, [self.to_dict(py)?])?))
    }
}

impl Encoding {
    /// One for each item of `chunks`.
    pub fn all(chunks: impl IntoIterator<Item = Chunk>) -> Vec<Self> {
        let of_chunk = |chunk: Arc<Chunk>| (0..chunk.len()).map(move |item| Self { chunk: chunk.clone(), item });
        chunks.into_iter().map(Arc::new).flat_map(of_chunk).collect()
    }

    fn column<'py>(&self, py: Python<'py>, name: &str, field: Field) -> PyResult<Bound<'py, PyList>> {
        let (Chunk { arrays, fields, .. }, rows) = (&*self.chunk, self.chunk.arrays.rows_of(self.item));
        if !fields.contains(field) {
            return Err(PyAttributeError::new_err(format!("this encoding has no `{name}`; name it in `fields`")));
        }
        match field {
            Field::Tokens => PyList::new(py, rows.map(|row| &arrays.tokens[row])),
            Field::Offsets => PyList::new(py, arrays.offsets[rows].iter().map(|span| [span.start, span.end])),
            Field::WordIds => {
                PyList::new(py, arrays.word_ids[rows].iter().map(|&id| (id != Tokens::NO_WORD).then_some(id)))
            }
            Field::Ids => ids_as_list(py, &arrays.ids[rows]),
            _ => PyList::new(py, &self.chunk.numbers(field)[rows]),
        }
    }
}

/// Allocating and freeing an `int` for each token would take longer than tokenizing, so lists share them.
fn ids_as_list<'py>(py: Python<'py>, ids: &[u32]) -> PyResult<Bound<'py, PyList>> {
    static SHARED: PyOnceLock<Vec<Py<PyInt>>> = PyOnceLock::new();
    let shared = SHARED.get_or_init(py, || (0..SHARED_IDS).map(|id| PyInt::new(py, id).unbind()).collect());
    let as_int = |&id: &u32| shared.get(id as usize).map_or_else(|| PyInt::new(py, id), |int| int.bind(py).clone());
    PyList::new(py, ids.iter().map(as_int))
}

fn parse(list: &str) -> PyResult<Chunk> {
    let Encodings { chunk, .. } =
        serde_json::from_str(list).map_err(|error| PyValueError::new_err(error.to_string()))?;
    Ok(chunk)
}
