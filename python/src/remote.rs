//! A model on a server. Every request pins the fingerprint that it had when it was looked up, so one
//! tokenizer never gives the tokens of two models.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::Deserialize;
use tokend::internal::{Batch, Client, IsWanted, Options, Patience, Response, fingerprint};
use tokend_core::model::Padding;

use crate::answer::Read;
use crate::error::{Error, Result};
use crate::request::Request;
use crate::threads::Senders;

/// A larger batch is sent in parts, side by side. Smaller parts do not pay for their requests: 100 KB took a
/// third longer in four parts than in one.
const PART_BYTES: usize = 256 << 10;
/// A server's default for `max_batch_items`. One with a lower limit gets a part in halves.
const MAX_PART_ITEMS: usize = 10_000;
const MAX_LOOKUPS: usize = 32;

/// The kept connections to a server or its replicas, and a thread for each.
#[derive(Clone)]
#[pyclass(frozen, module = "tokend._native")]
pub struct Connection {
    client: Arc<Client>,
    senders: Arc<Senders>,
}

pub struct Remote {
    connection: Connection,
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
        Ok(Self { client: client.into(), senders: Senders::new(threads).into() })
    }

    /// The JSON that this route answers with.
    fn get(&self, py: Python, path: String) -> PyResult<Vec<u8>> {
        Ok(self.send(py, move |client, is_wanted| accepted(client.get(&path, is_wanted)?))?.into_body())
    }
}

impl Connection {
    fn send<T: Send + 'static>(
        &self,
        py: Python,
        work: impl FnOnce(&Client, IsWanted) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let client = self.client.clone();
        let mut results = self.senders.run(py, [move |is_wanted: IsWanted| work(&client, is_wanted)])?;
        Ok(results.remove(0))
    }
}

impl Remote {
    pub fn look_up(py: Python, connection: &Connection, name: String) -> Result<Self> {
        let (mut options, kept) = (Options::default(), connection.clone());
        options.set("model", &name);
        options.set("fields", &[(); 0]);
        let empty_batch = Batch::new("encode", options, "texts", &[(); 0], 0);
        connection.send(py, move |client, is_wanted| {
            for round in 1..=MAX_LOOKUPS {
                let description = accepted(client.get(&path_of(&name), is_wanted)?)?.into_body();
                if let Description { fingerprint: Some(fingerprint), padding } = serde_json::from_slice(&description)? {
                    let pads_to_longest = padding == Some(Padding::Longest);
                    return Ok(Self { connection: kept, name, fingerprint, pads_to_longest, description });
                }
                // A request has a lazy model loaded. Replicas take turns, so each round reaches one more of them.
                for _ in 0..round {
                    accepted(client.post(&empty_batch, empty_batch.all(), is_wanted)?)?;
                }
            }
            Err(Error::new("loading", format!("the model `{name}` does not stay loaded on the server")))
        })
    }

    pub fn vocabulary(&self, py: Python) -> Result<Vec<u8>> {
        let path = format!("{}/vocab", path_of(&self.name));
        let response = self.connection.send(py, move |client, is_wanted| accepted(client.get(&path, is_wanted)?))?;
        if fingerprint(&response) != Some(&self.fingerprint) {
            let message = format!("the server's model no longer has the fingerprint {}", self.fingerprint);
            return Err(Error::new("fingerprint_mismatch", message));
        }
        Ok(response.into_body())
    }

    /// Sends the items in parts, side by side, and has `read` take the JSON answer for each.
    pub fn post<T: Send + 'static>(&self, py: Python, mut request: Request, read: Read<T>) -> Result<Vec<T>> {
        request.options.set("model", &self.name);
        request.options.set("fingerprint", &self.fingerprint);
        if request.pads_to_longest(self.pads_to_longest) {
            return self.connection.send(py, move |client, is_wanted| {
                let batch = request.batch(0..request.items.len());
                Ok(vec![read(batch.all(), accepted(client.post(&batch, batch.all(), is_wanted)?)?.body())?])
            });
        }
        let (Connection { client, senders }, request) = (&self.connection, Arc::new(request));
        let tasks = request.items.parts(PART_BYTES, MAX_PART_ITEMS).into_iter().map(|part| {
            let (client, request) = (client.clone(), request.clone());
            move |is_wanted: IsWanted| post_part(&client, &request, part, is_wanted, read)
        });
        Ok(senders.run(py, tasks)?.into_iter().flatten().collect())
    }
}

/// There are several answers if the part is too large for the server.
fn post_part<T>(
    client: &Client,
    request: &Request,
    part: Range<usize>,
    is_wanted: IsWanted,
    read: Read<T>,
) -> Result<Vec<T>> {
    let read_one = |(items, response): (Range<usize>, Response)| {
        let items = part.start + items.start..part.start + items.end;
        let too_large = (items.len() == 1 && response.status() == 413).then_some(items.start);
        read(items, accepted(response).map_err(|error| error.about(too_large))?.body())
    };
    client.post_in_parts(&request.batch(part.clone()), is_wanted)?.into_iter().map(read_one).collect()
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
