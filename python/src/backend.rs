//! The calls that Python makes on a model, the same for one in this process and one on a server.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::value::RawValue;
use tokend::internal::Source;
use tokend_core::model::Field;

use crate::answer::{self, Decoded, Document, Outcome};
use crate::chunk::{self, Chunk};
use crate::encoding::Encoding;
use crate::error::{Error, Result};
use crate::flat::{Flat, FlatArrays};
use crate::items::Items;
use crate::json;
use crate::local::Local;
use crate::remote::{Connection, Remote};
use crate::request::{Request, Route};
use crate::threads;

#[pyclass(frozen, module = "tokend._native")]
pub struct Backend(Model);

enum Model {
    Local(Local),
    Remote(Remote),
}

type TextWithOffsets = (String, Option<Vec<[u32; 2]>>);
/// Its segments, its layout, and the segments' texts if they were asked for.
type DocumentParts<'py> = (Vec<Encoding>, Bound<'py, PyAny>, Option<Vec<String>>);

#[pymethods]
impl Backend {
    #[staticmethod]
    fn load(
        py: Python,
        model: PathBuf,
        config: Option<PathBuf>,
        download_dir: Option<PathBuf>,
        threads: Option<NonZeroUsize>,
    ) -> PyResult<Self> {
        Ok(Self(Model::Local(Local::load(py, Source::new(config, download_dir), model, threads)?)))
    }

    #[staticmethod]
    fn look_up(py: Python, connection: &Connection, name: String) -> PyResult<Self> {
        Ok(Self(Model::Remote(Remote::look_up(py, connection, name)?)))
    }

    fn description(&self) -> Vec<u8> {
        match &self.0 {
            Model::Local(local) => local.description(),
            Model::Remote(remote) => remote.description.clone(),
        }
    }

    fn vocabulary(&self, py: Python) -> PyResult<Vec<u8>> {
        Ok(match &self.0 {
            Model::Local(local) => local.vocabulary(),
            Model::Remote(remote) => remote.vocabulary(py),
        }?)
    }

    fn encode(&self, item: &Bound<PyAny>, options: &Bound<PyDict>) -> PyResult<Option<Encoding>> {
        let request = Request::new(Route::Encode, Items::one(item)?, options)?;
        Ok(Encoding::all(self.chunks(item.py(), request).map_err(|error| error.about(None))?).pop())
    }

    fn encode_batch(&self, items: &Bound<PyAny>, options: &Bound<PyDict>) -> PyResult<Vec<Encoding>> {
        let request = Request::new(Route::Encode, Items::all(items)?, options)?;
        Ok(Encoding::all(self.chunks(items.py(), request)?))
    }

    /// An array for each of `fields`, and where each item starts in them.
    fn encode_flat<'py>(
        &self,
        items: &Bound<'py, PyAny>,
        fields: Vec<String>,
        options: &Bound<PyDict>,
    ) -> PyResult<FlatArrays<'py>> {
        let mut request = Request::new(Route::Encode, Items::all(items)?, options)?;
        request.options.set("fields", &fields);
        let of_numbers = |name: &String| {
            let field = chunk::column(name).filter(|&field| field != Field::Tokens);
            field.ok_or_else(|| Error::new("invalid_request", format!("`{name}` is no column of numbers")))
        };
        let fields = fields.iter().map(of_numbers).collect::<Result<Vec<_>>>()?;
        let (py, chunks) = (items.py(), self.chunks(items.py(), request)?);
        Ok(threads::run_here(py, move || Flat::new(&chunks, &fields))?.into_arrays(py))
    }

    fn decode_batch(
        &self,
        lists: &Bound<PyAny>,
        are_ids: bool,
        options: &Bound<PyDict>,
    ) -> PyResult<Vec<TextWithOffsets>> {
        let decoded = self.outcomes(if are_ids { Route::DecodeIds } else { Route::DecodeTokens }, lists, options)?;
        Ok(decoded.into_iter().map(|Decoded { text, offsets, .. }| (text, offsets)).collect())
    }

    fn encode_documents<'py>(
        &self,
        items: &Bound<'py, PyAny>,
        options: &Bound<PyDict>,
    ) -> PyResult<Vec<DocumentParts<'py>>> {
        let parts = |Document { segments, layout, texts, .. }| {
            Ok((Encoding::all([segments.chunk]), json::to_python(items.py(), &layout)?, texts))
        };
        self.outcomes(Route::EncodeDocuments, items, options)?.into_iter().map(parts).collect()
    }

    fn decode_documents<'py>(
        &self,
        items: &Bound<'py, PyAny>,
        options: &Bound<PyDict>,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let translations: Vec<Box<RawValue>> = self.outcomes(Route::DecodeDocuments, items, options)?;
        translations.iter().map(|translation| json::to_python(items.py(), translation)).collect()
    }

    /// For the tests, since no input is known to cause a panic.
    #[cfg(debug_assertions)]
    #[staticmethod]
    fn _panic(py: Python, on_another_thread: bool) -> PyResult<()> {
        let work = || panic!("a test asked for this");
        Ok(if on_another_thread { threads::run_alone(py, work) } else { threads::run_here(py, work) }?)
    }
}

impl Backend {
    fn chunks(&self, py: Python, request: Request) -> Result<Vec<Chunk>> {
        match &self.0 {
            Model::Local(local) => local.encode(py, request),
            Model::Remote(remote) => remote.post(py, request, answer::encodings),
        }
    }

    fn outcomes<T: Outcome>(&self, route: Route, items: &Bound<PyAny>, options: &Bound<PyDict>) -> PyResult<Vec<T>> {
        let (py, request) = (items.py(), Request::new(route, Items::all(items)?, options)?);
        let parts = match &self.0 {
            Model::Local(local) => local.post(py, request, answer::outcomes),
            Model::Remote(remote) => remote.post(py, request, answer::outcomes),
        };
        Ok(parts?.into_iter().flatten().collect())
    }
}
