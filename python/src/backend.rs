//! The calls that Python makes on a model, the same for one in this process and one on a server.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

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
use crate::workers::{self, Job};

#[pyclass(frozen, module = "tokend._native")]
pub struct Backend(Arc<Model>);

#[expect(clippy::large_enum_variant, reason = "it is made once, behind a pointer")]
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
        let load = move || Local::load(&Source::new(config, download_dir), &model, threads);
        Ok(Self(Model::Local(workers::run_alone(py, load)?).into()))
    }

    #[staticmethod]
    fn look_up(py: Python, connection: &Connection, name: String) -> PyResult<Self> {
        let servers = connection.0.clone();
        let remote = connection.0.workers.run(py, |job| Remote::look_up(servers, name, job))?;
        Ok(Self(Model::Remote(remote).into()))
    }

    fn description(&self) -> Vec<u8> {
        match &*self.0 {
            Model::Local(local) => local.description(),
            Model::Remote(remote) => remote.description.clone(),
        }
    }

    fn vocabulary(&self, py: Python) -> PyResult<Vec<u8>> {
        self.run(py, 0, |model, job| match model {
            Model::Local(local) => local.vocabulary(),
            Model::Remote(remote) => remote.vocabulary(job),
        })
    }

    fn encode(&self, item: &Bound<PyAny>, options: &Bound<PyDict>) -> PyResult<Option<Encoding>> {
        let request = Request::new(Route::Encode, Items::one(item)?, options)?;
        let encode = |model: &Model, request, job: Job| model.encode(request, job).map_err(|error| error.about(None));
        Ok(Encoding::all(self.answer(item.py(), request, encode)?).pop())
    }

    fn encode_batch(&self, items: &Bound<PyAny>, options: &Bound<PyDict>) -> PyResult<Vec<Encoding>> {
        let request = Request::new(Route::Encode, Items::all(items)?, options)?;
        self.answer(items.py(), request, Model::encode).map(Encoding::all)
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
        let flatten = move |model: &Model, request, job: Job| Flat::new(&model.encode(request, job)?, &fields);
        Ok(self.answer(items.py(), request, flatten)?.into_arrays(items.py()))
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
    fn _panic(&self, py: Python, bytes: usize) -> PyResult<()> {
        self.run(py, bytes, |_, _| panic!("a test asked for this"))
    }
}

impl Backend {
    fn outcomes<T: Outcome + Send + 'static>(
        &self,
        route: Route,
        items: &Bound<PyAny>,
        options: &Bound<PyDict>,
    ) -> PyResult<Vec<T>> {
        let request = Request::new(route, Items::all(items)?, options)?;
        let parts =
            self.answer(items.py(), request, |model, request, job| model.post(request, job, answer::outcomes))?;
        Ok(parts.into_iter().flatten().collect())
    }

    fn answer<T: Send + 'static>(
        &self,
        py: Python,
        request: Request,
        work: impl FnOnce(&Model, Request, Job) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        self.run(py, request.items.bytes(), |model, job| work(model, request, job))
    }

    /// Runs `work`, which is on this many `bytes` of input, without the GIL.
    fn run<T: Send + 'static>(
        &self,
        py: Python,
        bytes: usize,
        work: impl FnOnce(&Model, Job) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let workers = match &*self.0 {
            Model::Local(local) => local.workers(bytes),
            // However small a request is, its server may hang.
            Model::Remote(remote) => Some(&remote.servers.workers),
        };
        let Some(workers) = workers else { return workers::run_here(py, |job| work(&self.0, job)) };
        let model = self.0.clone();
        workers.run(py, move |job| work(&model, job))
    }
}

impl Model {
    fn encode(&self, request: Request, job: Job) -> Result<Vec<Chunk>> {
        match self {
            Self::Local(local) => local.encode(&request, job),
            Self::Remote(remote) => remote.post(request, job, answer::encodings),
        }
    }

    fn post<T: Send>(&self, request: Request, job: Job, read: fn(Range<usize>, &[u8]) -> Result<T>) -> Result<Vec<T>> {
        match self {
            Self::Local(local) => local.post(&request, job, read),
            Self::Remote(remote) => remote.post(request, job, read),
        }
    }
}
