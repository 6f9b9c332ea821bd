//! Sends batches to a server. Every request pins the fingerprint that the first one found, so no
//! rollout can put two models' tokens in one output.

use std::sync::{Arc, OnceLock};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use ureq::http::StatusCode;

use crate::client::{self, Batch, Client, Options, Response, ServerError, describe};
use crate::corpus::error::{Error, LineError};

pub struct Server {
    client: Client,
    model: String,
    fingerprint: OnceLock<String>,
}

/// A route for batches, and the options that each request to it has.
#[derive(Clone)]
pub struct Route {
    pub server: Arc<Server>,
    /// What follows `/v1/batch/`.
    pub path: &'static str,
    pub options: Map<String, Value>,
}

/// One item's JSON, or why the server would not take it.
pub type ItemResult = Result<Box<RawValue>, LineError>;

impl Server {
    pub fn new(client: Client, model: &str) -> Self {
        Self { client, model: model.into(), fingerprint: OnceLock::new() }
    }

    pub fn fingerprint(&self) -> &str {
        self.fingerprint.get().map_or("", String::as_str)
    }
}

impl Route {
    /// Sends an empty batch under `key`, which checks the options and finds the model's fingerprint.
    pub fn check(&self, key: &str) -> Result<(), Error> {
        self.accept(&self.post_empty(key)?)
    }

    /// Like [`Self::check`], but gives false if the model cannot do what the options ask.
    pub fn is_possible(&self, key: &str) -> Result<bool, Error> {
        let response = self.post_empty(key)?;
        if response.status() == StatusCode::UNPROCESSABLE_ENTITY {
            Ok(false)
        } else {
            self.accept(&response).map(|()| true)
        }
    }

    fn accept(&self, response: &Response) -> Result<(), Error> {
        match (response.status(), client::fingerprint(response)) {
            (StatusCode::OK, Some(fingerprint)) => _ = self.server.fingerprint.set(fingerprint.into()),
            (StatusCode::OK, None) => return Err(self.error("the response has no x-model-fingerprint header")),
            _ => return Err(self.error(describe(response))),
        }
        Ok(())
    }

    /// An outcome for each item. What is too large for the server is sent in halves.
    pub fn batch<T: Serialize>(&self, key: &str, items: &[T], first_index: u64) -> Result<Vec<ItemResult>, Error> {
        #[derive(Deserialize)]
        struct Body {
            results: Vec<Box<RawValue>>,
        }
        let mut outcomes = Vec::with_capacity(items.len());
        if items.is_empty() {
            return Ok(outcomes);
        }
        for (part, response) in self.server.client.post_in_parts(&self.request(key, items, first_index), &|| true)? {
            match response.status() {
                StatusCode::OK => match serde_json::from_slice(response.body()) {
                    Ok(Body { results }) if results.len() == part.len() => outcomes.extend(results.into_iter().map(Ok)),
                    _ => return Err(self.bad_answer()),
                },
                StatusCode::PAYLOAD_TOO_LARGE => outcomes.push(Err(LineError::Refused(describe(&response)))),
                StatusCode::CONFLICT => return Err(self.model_changed(first_index + part.start as u64)),
                _ => return Err(self.error(describe(&response))),
            }
        }
        Ok(outcomes)
    }

    /// Reads an item's result.
    pub fn parse<'a, T: Deserialize<'a>>(&self, json: &'a RawValue) -> Result<T, Error> {
        serde_json::from_str(json.get()).map_err(|_| self.bad_answer())
    }

    pub fn parse_all<T: DeserializeOwned>(&self, results: Vec<ItemResult>) -> Result<Vec<Result<T, LineError>>, Error> {
        let parse = |result: ItemResult| result.map_or_else(|cause| Ok(Err(cause)), |json| self.parse(&json).map(Ok));
        results.into_iter().map(parse).collect()
    }

    fn post_empty(&self, key: &str) -> Result<Response, Error> {
        Ok(self.server.client.post(&self.request::<&str>(key, &[], 0), 0..0, &|| true)?)
    }

    fn request<T: Serialize>(&self, key: &str, items: &[T], first_index: u64) -> Batch {
        let mut options = Options::default();
        self.options.iter().for_each(|(key, value)| options.set(key, value));
        options.set("model", &self.server.model);
        self.server.fingerprint.get().inspect(|pinned| options.set("fingerprint", pinned));
        Batch::new(self.path, options, key, items, first_index)
    }

    fn model_changed(&self, index: u64) -> Error {
        self.error(format!(
            "the model changed near line {}; serve the one with fingerprint {} and run the job again, or pass --restart",
            index + 1,
            self.server.fingerprint()
        ))
    }

    fn error(&self, cause: impl ToString) -> Error {
        self.server.client.error(cause).into()
    }

    fn bad_answer(&self) -> Error {
        self.error("the response to a batch is not one result for each line")
    }
}

/// Fails with the `error` of an item's result, if it has one.
pub fn item_error(error: Option<ServerError>) -> Result<(), LineError> {
    error.map_or(Ok(()), |ServerError { code, message }| Err(LineError::from_code(&code, message)))
}
