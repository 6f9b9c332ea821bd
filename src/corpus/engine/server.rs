//! Sends batches to a server. Every request pins the fingerprint that the first one found, so no
//! rollout can put two models' tokens in one output.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use ureq::http::{Response, StatusCode};

use crate::client::{Client, ServerError, describe};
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
        self.accept(&self.post::<&str>(key, &[], 0)?)
    }

    /// Like [`Self::check`], but gives false if the model cannot do what the options ask.
    pub fn is_possible(&self, key: &str) -> Result<bool, Error> {
        let response = self.post::<&str>(key, &[], 0)?;
        if response.status() == StatusCode::UNPROCESSABLE_ENTITY {
            Ok(false)
        } else {
            self.accept(&response).map(|()| true)
        }
    }

    fn accept(&self, response: &Response<Vec<u8>>) -> Result<(), Error> {
        let fingerprint = response.headers().get("x-model-fingerprint").and_then(|value| value.to_str().ok());
        match (response.status(), fingerprint) {
            (StatusCode::OK, Some(fingerprint)) => _ = self.server.fingerprint.set(fingerprint.into()),
            (StatusCode::OK, None) => return Err(self.error("the answer has no x-model-fingerprint header")),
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
        if items.is_empty() {
            return Ok(Vec::new());
        }
        let response = self.post(key, items, first_index)?;
        match response.status() {
            StatusCode::OK => match serde_json::from_slice(response.body()) {
                Ok(Body { results }) if results.len() == items.len() => Ok(results.into_iter().map(Ok).collect()),
                _ => Err(self.bad_answer()),
            },
            StatusCode::PAYLOAD_TOO_LARGE if items.len() == 1 => Ok(vec![Err(LineError::Refused(describe(&response)))]),
            StatusCode::PAYLOAD_TOO_LARGE => {
                let (front, back) = items.split_at(items.len() / 2);
                let mut outcomes = self.batch(key, front, first_index)?;
                outcomes.extend(self.batch(key, back, first_index + front.len() as u64)?);
                Ok(outcomes)
            }
            StatusCode::CONFLICT => Err(self.error(format!(
                "the model changed near line {}; serve the one with fingerprint {} and run the job again, or pass --restart",
                first_index + 1,
                self.server.fingerprint()
            ))),
            _ => Err(self.error(describe(&response))),
        }
    }

    /// Reads an item's result.
    pub fn parse<'a, T: Deserialize<'a>>(&self, json: &'a RawValue) -> Result<T, Error> {
        serde_json::from_str(json.get()).map_err(|_| self.bad_answer())
    }

    pub fn parse_all<T: DeserializeOwned>(&self, results: Vec<ItemResult>) -> Result<Vec<Result<T, LineError>>, Error> {
        let parse = |result: ItemResult| result.map_or_else(|cause| Ok(Err(cause)), |json| self.parse(&json).map(Ok));
        results.into_iter().map(parse).collect()
    }

    fn post<T: Serialize>(&self, key: &str, items: &[T], first_index: u64) -> Result<Response<Vec<u8>>, Error> {
        #[derive(Serialize)]
        struct Body<'a, T> {
            #[serde(flatten)]
            common: &'a Map<String, Value>,
            #[serde(flatten)]
            items: BTreeMap<&'a str, &'a [T]>,
        }
        let Server { client, model, fingerprint } = &*self.server;
        let mut common = self.options.clone();
        common.insert("model".into(), model.as_str().into());
        common.extend(fingerprint.get().map(|pinned| ("fingerprint".into(), pinned.as_str().into())));
        if let Some(sample) = common.get_mut("sample") {
            sample["first_index"] = first_index.into();
        }
        let body = serde_json::to_vec(&Body { common: &common, items: [(key, items)].into() });
        Ok(client.post(&format!("/v1/batch/{}", self.path), &body.expect("a request is plain data"))?)
    }

    fn error(&self, cause: impl ToString) -> Error {
        self.server.client.error(cause).into()
    }

    fn bad_answer(&self) -> Error {
        self.error("the answer to a batch is not one result for each line")
    }
}

/// Fails with the `error` of an item's result, if it has one.
pub fn item_error(error: Option<ServerError>) -> Result<(), LineError> {
    error.map_or(Ok(()), |ServerError { code, message }| Err(LineError::from_code(&code, message)))
}
