//! The engine that sends each chunk to a server as a batch. Every request pins the fingerprint that
//! the first one found, so no rollout can put two models' tokens in one output.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use ureq::http::{Response, StatusCode};

use super::chunk_output::ChunkOutput;
use super::encoded_line::EncodedLine;
use super::error::LineError;
use super::{Engine, Error, Format, Operation, Task};
use crate::client::{Client, ServerError, describe};
use tokend_core::output::lines;

pub struct Remote {
    client: Client,
    task: Task,
    /// The JSON keys that every request has: the model, its fingerprint and the options.
    common: Map<String, Value>,
    fingerprint: String,
}

/// One item's JSON, or why the server would not take it.
type ItemResult = Result<Box<RawValue>, LineError>;

/// The parts of a batch item's result that a job uses.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Item<'a> {
    #[serde(borrow)]
    tokens: Vec<Token<'a>>,
    ids: Vec<u32>,
    count: Option<usize>,
    #[serde(borrow)]
    text: Cow<'a, str>,
    error: Option<ServerError>,
}

/// serde borrows a `Cow` only as a field of its own.
#[derive(Deserialize)]
struct Token<'a>(#[serde(borrow)] Cow<'a, str>);

impl Remote {
    /// Sends an empty batch, which checks the task and finds the model's fingerprint.
    pub fn connect(client: Client, model: &str, task: &Task) -> Result<Self, Error> {
        let mut common = task.options();
        common.insert("model".into(), model.into());
        let mut remote = Self { client, task: task.clone(), common, fingerprint: String::new() };
        let key = match (&task.operation, task.format) {
            (Operation::Encode(_), _) => "texts",
            (Operation::Decode(_), Format::Ids) => "ids",
            (Operation::Decode(_), Format::Tokens | Format::Jsonl) => "tokens",
        };
        let response = remote.post::<&str>(key, &[], 0)?;
        let fingerprint = response.headers().get("x-model-fingerprint").and_then(|value| value.to_str().ok());
        remote.fingerprint = match (response.status(), fingerprint) {
            (StatusCode::OK, Some(fingerprint)) => fingerprint.into(),
            (StatusCode::OK, None) => return Err(remote.error("the answer has no x-model-fingerprint header")),
            _ => return Err(remote.error(describe(&response))),
        };
        remote.common.insert("fingerprint".into(), remote.fingerprint.as_str().into());
        Ok(remote)
    }

    fn encode(&self, texts: &[&str], first_index: u64, converted: &mut ChunkOutput) -> Result<(), Error> {
        self.batch("texts", texts, first_index)?.into_iter().try_for_each(|outcome| self.write(outcome, 0, converted))
    }

    fn decode(&self, lines: &[&str], first_index: u64, converted: &mut ChunkOutput) -> Result<(), Error> {
        let lists: Vec<_> = lines.iter().map(|line| EncodedLine::parse(line, self.task.format)).collect();
        // A batch holds one kind of list, and JSON Lines may mix the two.
        let (ids, tokens): (Vec<_>, Vec<_>) =
            lists.iter().flatten().partition(|list| matches!(list, EncodedLine::Ids(_)));
        let mut of_ids = self.batch("ids", &ids, first_index)?.into_iter();
        let mut of_tokens = self.batch("tokens", &tokens, first_index)?.into_iter();
        for list in lists {
            let count = list.as_ref().map_or(0, |list| list.encoded().count());
            let outcomes = if matches!(list, Ok(EncodedLine::Ids(_))) { &mut of_ids } else { &mut of_tokens };
            let outcome = list.and_then(|_| outcomes.next().expect("a batch has an outcome for each item"));
            self.write(outcome, count, converted)?;
        }
        Ok(())
    }

    /// Adds an item's line. A decoded item has no `count`, so `sent` is the number of tokens in its request.
    fn write(&self, outcome: ItemResult, sent: usize, converted: &mut ChunkOutput) -> Result<(), Error> {
        let json = match outcome {
            Ok(json) => json,
            Err(cause) => {
                converted.push(|_| Err(cause));
                return Ok(());
            }
        };
        let item: Item = serde_json::from_str(json.get()).map_err(|_| self.bad_answer())?;
        converted.push(|out| {
            if let Some(ServerError { code, message }) = item.error {
                return Err(LineError::from_code(&code, message));
            }
            match (self.task.format, &self.task.operation) {
                (Format::Jsonl, _) => out.extend_from_slice(json.get().as_bytes()),
                (_, Operation::Decode(_)) => out.extend_from_slice(item.text.as_bytes()),
                (Format::Ids, _) => lines::spaced_line(item.ids.len(), out, |out| lines::push_ids(&item.ids, out))?,
                (Format::Tokens, _) => lines::spaced_line(item.tokens.len(), out, |out| {
                    item.tokens.iter().for_each(|Token(token)| lines::push_token(token, out));
                })?,
            }
            Ok(item.count.unwrap_or(sent))
        });
        Ok(())
    }

    /// An outcome for each item. What is too large for the server is sent in halves.
    fn batch<T: Serialize>(&self, key: &str, items: &[T], first_index: u64) -> Result<Vec<ItemResult>, Error> {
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
                self.fingerprint
            ))),
            _ => Err(self.error(describe(&response))),
        }
    }

    fn post<T: Serialize>(&self, key: &str, items: &[T], first_index: u64) -> Result<Response<Vec<u8>>, Error> {
        #[derive(Serialize)]
        struct Body<'a, T> {
            #[serde(flatten)]
            common: &'a Map<String, Value>,
            #[serde(flatten)]
            items: BTreeMap<&'a str, &'a [T]>,
        }
        let mut common = self.common.clone();
        if let Some(sample) = common.get_mut("sample") {
            sample["first_index"] = first_index.into();
        }
        let body = serde_json::to_vec(&Body { common: &common, items: [(key, items)].into() });
        Ok(self.client.post(&format!("/v1/batch/{}", self.task.name()), &body.expect("a request is plain data"))?)
    }

    fn error(&self, cause: impl ToString) -> Error {
        self.client.error(cause).into()
    }

    fn bad_answer(&self) -> Error {
        self.error("the answer to a batch is not one result for each line")
    }
}

impl Engine for Remote {
    fn fingerprint(&self) -> String {
        self.fingerprint.clone()
    }

    /// A model without ids refuses to decode even an empty list of them.
    fn has_ids(&self) -> bool {
        !self.post::<u32>("ids", &[], 0).is_ok_and(|response| response.status() == StatusCode::UNPROCESSABLE_ENTITY)
    }

    fn convert(&self, lines: &[&str], first_index: u64, converted: &mut ChunkOutput) -> Result<(), Error> {
        match self.task.operation {
            Operation::Encode(_) => self.encode(lines, first_index, converted),
            Operation::Decode(_) => self.decode(lines, first_index, converted),
        }
    }
}
