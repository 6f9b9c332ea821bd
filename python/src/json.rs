//! Python's values as JSON, and back. Writing is done here, since `json.dumps` would take longer over a
//! call's options than the engine takes over a sentence.

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyMapping, PySequence, PyString, PyTuple};
use serde::Serialize;
use serde_json::value::RawValue;

/// A list that holds itself would otherwise overflow the stack.
const MAX_DEPTH: usize = 100;

pub fn to_raw(value: &Bound<PyAny>) -> PyResult<Box<RawValue>> {
    let mut json = Vec::with_capacity(64);
    write(value, 0, &mut json)?;
    let json = String::from_utf8(json).expect("JSON is UTF-8");
    Ok(RawValue::from_string(json).expect("what is written here is JSON"))
}

pub fn to_python<'py>(py: Python<'py>, json: &RawValue) -> PyResult<Bound<'py, PyAny>> {
    static LOADS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    LOADS.import(py, "json", "loads")?.call1((json.get(),))
}

fn write(value: &Bound<PyAny>, depth: usize, out: &mut Vec<u8>) -> PyResult<()> {
    if depth > MAX_DEPTH {
        return Err(PyValueError::new_err(format!("a value is nested more than {MAX_DEPTH} levels deep")));
    }
    if let Ok(flag) = value.cast::<PyBool>() {
        write_scalar(flag.is_true(), out);
    } else if value.is_instance_of::<PyInt>() {
        match value.extract::<i64>() {
            Ok(number) => write_scalar(number, out),
            Err(_) => write_scalar(value.extract::<i128>()?, out),
        }
    } else if let Ok(text) = value.cast::<PyString>() {
        write_scalar(text.to_str()?, out);
    } else if let Ok(list) = value.cast::<PyList>() {
        write_joined(b"[]", list.iter(), out, |item, out| write(&item, depth + 1, out))?;
    } else if let Ok(tuple) = value.cast::<PyTuple>() {
        write_joined(b"[]", tuple.iter(), out, |item, out| write(&item, depth + 1, out))?;
    } else if value.is_none() {
        write_scalar((), out);
    } else if let Ok(number) = value.cast::<PyFloat>() {
        if !number.value().is_finite() {
            return Err(PyValueError::new_err(format!("{number} is not a finite number")));
        }
        write_scalar(number.value(), out);
    } else if value.is_instance_of::<PyDict>() {
        write_object(value.cast()?, depth, out)?;
    } else {
        write_other(value, depth, out)?;
    }
    Ok(())
}

/// Takes the arrays and the numbers of NumPy and PyTorch, and any other mapping or sequence.
#[cold]
fn write_other(value: &Bound<PyAny>, depth: usize, out: &mut Vec<u8>) -> PyResult<()> {
    if let Some(to_list) = value.getattr_opt(intern!(value.py(), "tolist"))? {
        write(&to_list.call0()?, depth + 1, out)
    } else if let Ok(mapping) = value.cast::<PyMapping>() {
        write_object(mapping, depth, out)
    } else if let Some(items) = value.cast::<PySequence>().ok().filter(|it| !it.is_instance_of::<PyBytes>()) {
        write(items.to_list()?.as_any(), depth, out)
    } else {
        Err(PyTypeError::new_err(format!("tokend takes no value of type {}", value.get_type().name()?)))
    }
}

fn write_object(mapping: &Bound<PyMapping>, depth: usize, out: &mut Vec<u8>) -> PyResult<()> {
    write_joined(b"{}", mapping.items()?.iter(), out, |entry, out| {
        let (key, value): (Bound<PyString>, Bound<PyAny>) = entry.extract()?;
        write_scalar(key.to_str()?, out);
        out.push(b':');
        write(&value, depth + 1, out)
    })
}

fn write_joined<T>(
    &[opening, closing]: &[u8; 2],
    items: impl Iterator<Item = T>,
    out: &mut Vec<u8>,
    write: impl Fn(T, &mut Vec<u8>) -> PyResult<()>,
) -> PyResult<()> {
    out.push(opening);
    for (index, item) in items.enumerate() {
        out.extend((index > 0).then_some(b','));
        write(item, out)?;
    }
    out.push(closing);
    Ok(())
}

fn write_scalar(value: impl Serialize, out: &mut Vec<u8>) {
    serde_json::to_writer(out, &value).expect("a scalar is plain data");
}
