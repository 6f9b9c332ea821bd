//! A model on a server. Every request pins the fingerprint that it had when it was looked up, so one
//! tokenizer never gives the tokens of two models.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::Deserialize;
use tokend::internal::{Batch, Client, Options, Patience, Response, fingerprint};
use tokend_core::model::Padding;

use crate::error::{Error, Result};
use crate::request::Request;
use crate::workers::{Job, Workers};

/// A batch is sent in parts, so that the server works on one while the others are written and read. A
/// smaller part does not pay for its request, and a larger one gains nothing.
const MIN_PART_BYTES: usize = 32 << 10;
const MAX_PART_BYTES: usize = 256 << 10;
/// A server's default for `max_batch_items`. One with a lower limit gets a part in halves.
const MAX_PART_ITEMS: usize = 10_000;
const MAX_LOOKUPS: usize = 32;

/// The kept connections to a server or its replicas, and a thread for each.
#[pyclass(frozen, module = "tokend._native")]
pub struct Connection(pub Arc<Servers>);

pub struct Servers {
    client: Client,
    pub workers: Workers,
}

pub struct Remote {
    pub servers: Arc<Servers>,
    name: String,
    fingerprint: String,
    pads_to_longest: bool,
    pub description: Vec<u8>,
}

/// What is needed here of a model's description. Only a model that is loaded has a fingerprint.
#[derive(Deserialize)]
struct Description {
    fingerprint: Option<String>,
    padding: Option<Padding>,
}

#[pymethods]
impl Connection {
    #[new]
    fn new(
        urls: Vec<String>,
        key: Option<String>,
        connections: NonZeroUsize,
        timeout: f64,
        retry_seconds: f64,
    ) -> PyResult<Self> {
        let patience =
            Patience { timeout: seconds("timeout", timeout)?, retry_for: seconds("retry_seconds", retry_seconds)? };
        let threads = connections.get().saturating_mul(urls.len());
        if threads == 0 {
            return Err(PyValueError::new_err("give the address of at least one server"));
        }
        let client = Client::new(&urls, key, threads, patience, |_| {});
        Ok(Self(Arc::new(Servers { client, workers: Workers::new(threads) })))
    }

    /// The JSON that this route answers with.
    fn get(&self, py: Python, path: String) -> PyResult<Vec<u8>> {
        let servers = self.0.clone();
        self.0.workers.run(py, move |job| servers.get(&path, job).map(Response::into_body))
    }
}

impl Servers {
    fn get(&self, path: &str, job: Job) -> Result<Response> {
        accepted(self.client.get(path, &|| job.is_wanted())?)
    }
}

impl Remote {
    pub fn look_up(servers: Arc<Servers>, name: String, job: Job) -> Result<Self> {
        let mut options = Options::default();
        options.set("model", &name);
        options.set("fields", &[(); 0]);
        let empty_batch = Batch::new("encode", options, "texts", &[(); 0], 0);
        for round in 1..=MAX_LOOKUPS {
            let description = servers.get(&path_of(&name), job)?.into_body();
            if let Description { fingerprint: Some(fingerprint), padding } = serde_json::from_slice(&description)? {
                let pads_to_longest = padding == Some(Padding::Longest);
                return Ok(Self { servers, name, fingerprint, pads_to_longest, description });
            }
            // A request has a lazy model loaded. Replicas take turns, so each round reaches one more of them.
            for _ in 0..round {
                accepted(servers.client.post(&empty_batch, empty_batch.all(), &|| job.is_wanted())?)?;
            }
        }
        Err(Error::new("loading", format!("the model `{name}` does not stay loaded on the server")))
    }

    pub fn vocabulary(&self, job: Job) -> Result<Vec<u8>> {
        let response = self.servers.get(&format!("{}/vocab", path_of(&self.name)), job)?;
        if fingerprint(&response) != Some(&self.fingerprint) {
            let message = format!("the server's model no longer has the fingerprint {}", self.fingerprint);
            return Err(Error::new("fingerprint_mismatch", message));
        }
        Ok(response.into_body())
    }

    /// Sends the items in parts, side by side, and has `read` take the JSON answer for each.
    pub fn post<T: Send>(
        &self,
        mut request: Request,
        job: Job,
        read: fn(Range<usize>, &[u8]) -> Result<T>,
    ) -> Result<Vec<T>> {
        request.options.set("model", &self.name);
        request.options.set("fingerprint", &self.fingerprint);
        let client = &self.servers.client;
        if request.pads_to_longest(self.pads_to_longest) {
            let batch = request.batch(0..request.items.len());
            let response = accepted(client.post(&batch, batch.all(), &|| job.is_wanted())?)?;
            return Ok(vec![read(batch.all(), response.body())?]);
        }
        // The error is always that of the first part that fails, so the parts after one that did are not needed.
        let first_failed = AtomicUsize::new(usize::MAX);
        let send = |part: Range<usize>| {
            let is_wanted = || job.is_wanted() && part.start < first_failed.load(Ordering::Relaxed);
            if !is_wanted() {
                return Ok(Vec::new());
            }
            let answers = client.post_in_parts(&request.batch(part.clone()), &is_wanted)?;
            let read_one = |(items, response): (Range<usize>, Response)| {
                let items = part.start + items.start..part.start + items.end;
                let is_item_too_large = items.len() == 1 && response.status() == 413;
                let response =
                    accepted(response).map_err(|error| error.about(is_item_too_large.then_some(items.start)))?;
                read(items, response.body())
            };
            answers.into_iter().map(read_one).collect::<Result<Vec<T>>>()
        };
        let bytes = request.items.bytes().div_ceil(self.servers.workers.count()).clamp(MIN_PART_BYTES, MAX_PART_BYTES);
        let answers = job.threads.map(request.items.parts(bytes, MAX_PART_ITEMS), |part| {
            send(part.clone()).inspect_err(|_| _ = first_failed.fetch_min(part.start, Ordering::Relaxed))
        });
        Ok(answers?.into_iter().flatten().collect())
    }
}

fn seconds(name: &str, value: f64) -> PyResult<Duration> {
    // Infinity becomes a time that can still be added to the clock's.
    let duration = Duration::try_from_secs_f64(value.clamp(-1.0, u32::MAX.into()));
    duration.map_err(|_| PyValueError::new_err(format!("`{name}` is a number of seconds, and cannot be {value}")))
}

fn accepted(response: Response) -> Result<Response> {
    if response.status().is_success() { Ok(response) } else { Err(Error::refusal(&response)) }
}

fn path_of(model: &str) -> String {
    format!("/v1/models/{}", utf8_percent_encode(model, NON_ALPHANUMERIC))
}
