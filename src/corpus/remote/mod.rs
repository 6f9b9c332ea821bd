//! The engine that sends each chunk to a server as a batch. Every request pins the fingerprint that
//! the first one found, so no rollout can put two models' tokens in one output.

mod client;

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use ureq::http::{Response, StatusCode};

pub use client::Client;

use super::error::Fault;
use super::list::List;
use super::sheet::Sheet;
use super::{Engine, Error, Format, Operation, Task, spaced};
use client::{Complaint, explain};

pub struct Remote {
    client: Client,
    task: Task,
    /// The keys of every request.
    common: Map<String, Value>,
    fingerprint: String,
}

/// One item's JSON, or why the server would not take it.
type Outcome = Result<Box<RawValue>, Fault>;

/// What is read of an item's JSON.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Item<'a> {
    #[serde(borrow)]
    tokens: Vec<Token<'a>>,
    ids: Vec<u32>,
    count: Option<usize>,
    #[serde(borrow)]
    text: Cow<'a, str>,
    error: Option<Complaint>,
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
            (StatusCode::OK, None) => return Err(remote.client.fault("the answer has no x-model-fingerprint header")),
            _ => return Err(remote.client.fault(explain(&response))),
        };
        remote.common.insert("fingerprint".into(), remote.fingerprint.as_str().into());
        Ok(remote)
    }

    fn encode(&self, texts: &[&str], first_index: u64, sheet: &mut Sheet) -> Result<(), Error> {
        self.batch("texts", texts, first_index)?.into_iter().try_for_each(|outcome| self.write(outcome, 0, sheet))
    }

    fn decode(&self, lines: &[&str], first_index: u64, sheet: &mut Sheet) -> Result<(), Error> {
        let lists: Vec<_> = lines.iter().map(|line| List::parse(line, self.task.format)).collect();
        // A batch holds one kind of list, and JSON Lines may mix the two.
        let (ids, tokens): (Vec<_>, Vec<_>) = lists.iter().flatten().partition(|list| matches!(list, List::Ids(_)));
        let mut of_ids = self.batch("ids", &ids, first_index)?.into_iter();
        let mut of_tokens = self.batch("tokens", &tokens, first_index)?.into_iter();
        for list in lists {
            let count = list.as_ref().map_or(0, |list| list.encoded().len());
            let outcomes = if matches!(list, Ok(List::Ids(_))) { &mut of_ids } else { &mut of_tokens };
            let outcome = list.and_then(|_| outcomes.next().expect("a batch has an outcome for each item"));
            self.write(outcome, count, sheet)?;
        }
        Ok(())
    }

    /// Adds the line of an item that had `sent` tokens in its request.
    fn write(&self, outcome: Outcome, sent: usize, sheet: &mut Sheet) -> Result<(), Error> {
        let json = match outcome {
            Ok(json) => json,
            Err(fault) => {
                sheet.push(|_| Err(fault));
                return Ok(());
            }
        };
        let item: Item = serde_json::from_str(json.get()).map_err(|_| self.misunderstood())?;
        sheet.push(|out| {
            if let Some(Complaint { code, message }) = item.error {
                return Err(Fault::coded(&code, message));
            }
            match (self.task.format, &self.task.operation) {
                (Format::Jsonl, _) => out.extend_from_slice(json.get().as_bytes()),
                (_, Operation::Decode(_)) => out.extend_from_slice(item.text.as_bytes()),
                (Format::Ids, _) => spaced::line(item.ids.len(), out, |out| spaced::push_ids(&item.ids, out))?,
                (Format::Tokens, _) => spaced::line(item.tokens.len(), out, |out| {
                    item.tokens.iter().for_each(|Token(token)| spaced::push_token(token, out));
                })?,
            }
            Ok(item.count.unwrap_or(sent))
        });
        Ok(())
    }

    /// An outcome for each item. What is too large for the server is sent in halves.
    fn batch<T: Serialize>(&self, key: &str, items: &[T], first_index: u64) -> Result<Vec<Outcome>, Error> {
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
                _ => Err(self.misunderstood()),
            },
            StatusCode::PAYLOAD_TOO_LARGE if items.len() == 1 => Ok(vec![Err(Fault::Refused(explain(&response)))]),
            StatusCode::PAYLOAD_TOO_LARGE => {
                let (front, back) = items.split_at(items.len() / 2);
                let mut outcomes = self.batch(key, front, first_index)?;
                outcomes.extend(self.batch(key, back, first_index + front.len() as u64)?);
                Ok(outcomes)
            }
            StatusCode::CONFLICT => Err(self.client.fault(format!(
                "the model changed near line {}; serve the one with fingerprint {} and run the job again, or pass --restart",
                first_index + 1,
                self.fingerprint
            ))),
            _ => Err(self.client.fault(explain(&response))),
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
        self.client.post(&format!("/v1/batch/{}", self.task.name()), &body.expect("a request is plain data"))
    }

    fn misunderstood(&self) -> Error {
        self.client.fault("the answer to a batch is not one result for each line")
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

    fn convert(&self, lines: &[&str], first_index: u64, sheet: &mut Sheet) -> Result<(), Error> {
        match self.task.operation {
            Operation::Encode(_) => self.encode(lines, first_index, sheet),
            Operation::Decode(_) => self.decode(lines, first_index, sheet),
        }
    }
}
