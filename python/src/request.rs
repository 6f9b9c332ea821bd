//! A call to one of the routes under `/v1/batch/`, whether or not a server will answer it.

use std::ops::Range;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use tokend::internal::{Batch, Options};

use crate::items::Items;
use crate::json;

pub struct Request {
    pub route: Route,
    pub options: Options,
    pub items: Items,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    Encode,
    DecodeIds,
    DecodeTokens,
    EncodeDocuments,
    DecodeDocuments,
}

impl Request {
    pub fn new(route: Route, items: Items, options: &Bound<PyDict>) -> PyResult<Self> {
        // Converting a value can run Python code, which might change the dict but not a list of its items.
        let given = (!options.is_empty()).then(|| options.items()).into_iter().flatten().map(|entry| {
            let (key, value): (Bound<PyString>, Bound<PyAny>) = entry.extract()?;
            match key.to_str()? {
                "model" | "fingerprint" => {
                    Err(PyTypeError::new_err(format!("`{key}` is set when a tokenizer is made")))
                }
                key => Ok((key.to_owned(), json::to_raw(&value)?)),
            }
        });
        Ok(Self { route, options: given.collect::<PyResult<_>>()?, items })
    }

    /// The request for one `part` of the items.
    pub fn batch(&self, part: Range<usize>) -> Batch {
        let (route, key) = match self.route {
            Route::Encode => ("encode", "texts"),
            Route::DecodeIds => ("decode", "ids"),
            Route::DecodeTokens => ("decode", "tokens"),
            Route::EncodeDocuments => ("documents/encode", "documents"),
            Route::DecodeDocuments => ("documents/decode", "documents"),
        };
        Batch::new(route, self.options.clone(), key, &self.items.get(part.clone()), part.start as u64)
    }

    /// Whether its items are padded to the longest of them, so that it cannot be split.
    pub fn pads_to_longest(&self, by_default: bool) -> bool {
        let asked = self.options.get("padding").map(|json| json.get()).filter(|&json| json != "null");
        self.route == Route::Encode && asked.map_or(by_default, |json| json == r#""longest""#)
    }
}
