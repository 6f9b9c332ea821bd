//! The items of a batch, copied out of Python's objects. The copy costs about a hundredth of tokenizing,
//! and lets work go on, or be left behind after Ctrl-C, without the GIL.

use std::ops::Range;

use numpy::{PyArray1, PyArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyString};
use serde_json::value::RawValue;
use tokend::internal::BatchItem;

use crate::json;

/// What an item costs beside its text, as a number of bytes.
const ITEM_BYTES: usize = 16;
const ITEMS_BETWEEN_SIGNAL_CHECKS: usize = 1 << 14;

#[derive(Default)]
pub struct Items {
    /// The plain texts, end to end.
    texts: String,
    items: Vec<Item>,
    bytes: usize,
}

enum Item {
    Text(Range<usize>),
    Json(Box<RawValue>),
}

/// The chunks of an Arrow array of strings, each as its bytes and the offsets of its strings.
#[pyclass(frozen, module = "tokend._native")]
pub struct ArrowStrings(Vec<ArrowChunk>);

type ArrowChunk = (Py<PyArray1<u8>>, Py<PyArray1<i64>>);

#[pymethods]
impl ArrowStrings {
    #[new]
    fn new(chunks: Vec<ArrowChunk>) -> Self {
        Self(chunks)
    }
}

impl Items {
    pub fn one(item: &Bound<PyAny>) -> PyResult<Self> {
        let mut items = Self::default();
        items.push(item).map(|()| items)
    }

    /// Takes any iterable, or [`ArrowStrings`].
    pub fn all(batch: &Bound<PyAny>) -> PyResult<Self> {
        let (py, mut items) = (batch.py(), Self::default());
        if let Ok(arrow) = batch.cast::<ArrowStrings>() {
            for (bytes, offsets) in &arrow.get().0 {
                items.push_arrow(
                    bytes.bind(py).try_readonly()?.as_slice()?,
                    offsets.bind(py).try_readonly()?.as_slice()?,
                )?;
            }
            return Ok(items);
        }
        // Each of these can be iterated over, with a result that nobody means.
        if batch.is_instance_of::<PyString>() || batch.is_instance_of::<PyBytes>() || batch.is_instance_of::<PyDict>() {
            return Err(PyTypeError::new_err(format!("a batch is a list, not a {}", batch.get_type().name()?)));
        }
        for (count, item) in (1..).zip(batch.try_iter()?) {
            items.push(&item?)?;
            if count % ITEMS_BETWEEN_SIGNAL_CHECKS == 0 {
                py.check_signals()?;
            }
        }
        Ok(items)
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// A measure of the work that they are.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn get(&self, range: Range<usize>) -> Vec<BatchItem<'_>> {
        let borrowed = self.items[range].iter().map(|item| match item {
            Item::Text(span) => BatchItem::Text(&self.texts[span.clone()]),
            Item::Json(json) => BatchItem::Json(json),
        });
        borrowed.collect()
    }

    /// Cuts them into runs of about this many `bytes`, and of at most `max_len` items. There is at least one.
    pub fn parts(&self, bytes: usize, max_len: usize) -> Vec<Range<usize>> {
        let (mut parts, mut start, mut filled) = (Vec::new(), 0, 0);
        for (index, item) in self.items.iter().enumerate() {
            if filled >= bytes || index - start == max_len {
                parts.push(start..index);
                (start, filled) = (index, 0);
            }
            filled += item.bytes();
        }
        parts.push(start..self.len());
        parts
    }

    fn push(&mut self, item: &Bound<PyAny>) -> PyResult<()> {
        match item.cast::<PyString>() {
            // This is free for ASCII, but leaves a copy in any other string. The last text is the best guess.
            Ok(text) if self.last_text().is_ascii() => self.push_text(text.to_str()?),
            Ok(text) => {
                let bytes = text.encode_utf8()?;
                self.push_text(simdutf8::basic::from_utf8(bytes.as_bytes()).expect("Python has encoded it"));
            }
            Err(_) => self.push_item(Item::Json(json::to_raw(item)?)),
        }
        Ok(())
    }

    fn last_text(&self) -> &str {
        if let Some(Item::Text(span)) = self.items.last() { &self.texts[span.clone()] } else { "" }
    }

    fn push_arrow(&mut self, bytes: &[u8], offsets: &[i64]) -> PyResult<()> {
        for &[start, end] in offsets.array_windows() {
            let text = bytes.get(start as usize..end as usize).and_then(|text| simdutf8::basic::from_utf8(text).ok());
            self.push_text(text.ok_or_else(|| PyValueError::new_err(format!("item {} is not UTF-8", self.len())))?);
        }
        Ok(())
    }

    fn push_text(&mut self, text: &str) {
        let start = self.texts.len();
        self.texts.push_str(text);
        self.push_item(Item::Text(start..self.texts.len()));
    }

    fn push_item(&mut self, item: Item) {
        self.bytes += item.bytes();
        self.items.push(item);
    }
}

impl Item {
    fn bytes(&self) -> usize {
        match self {
            Self::Text(span) => ITEM_BYTES + span.len(),
            Self::Json(json) => ITEM_BYTES + json.get().len(),
        }
    }
}
