//! The engine that sends each chunk to a server as a batch.

use std::borrow::Cow;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;
use tokend_core::output::lines::{self, Length, Lines};
use tokend_core::text::{Buffer, Span};

use super::Engine;
use super::encoded_line::EncodedLine;
use super::results::{self, Results};
use super::server::{ItemResult, Route, Server, item_error};
use super::task::{Format, Operation, Task};
use crate::client::ServerError;
use crate::corpus::error::{Error, LineError};

pub struct Remote {
    route: Route,
    task: Task,
    unknown: Unknown,
    id_bytes: usize,
}

/// How the spans that became the unknown token are found.
enum Unknown {
    Never,
    InEachResult,
    /// A result is written as it comes, so it cannot have a field that nobody asked for.
    ByAsking(Route),
}

/// The parts of a batch item's result that a job uses.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Item<'a> {
    #[serde(borrow)]
    tokens: Vec<Token<'a>>,
    ids: Vec<u32>,
    unknown: Vec<[u32; 2]>,
    count: Option<usize>,
    #[serde(borrow)]
    text: Cow<'a, str>,
    error: Option<ServerError>,
}

/// serde borrows a `Cow` only as a field of its own.
#[derive(Deserialize)]
struct Token<'a>(#[serde(borrow)] Cow<'a, str>);

impl Remote {
    /// Checks the task, and finds out what the job needs to know of the model.
    pub fn connect(server: &Arc<Server>, task: &Task) -> Result<Self, Error> {
        let route = Route { server: server.clone(), path: task.name(), options: task.options() };
        let mut remote = Self { route, task: task.clone(), unknown: Unknown::Never, id_bytes: 0 };
        match (&task.operation, task.format) {
            (Operation::Encode(_), _) => remote.connect_to_encode()?,
            (Operation::Decode(_), Format::Ids) => remote.route.check("ids")?,
            (Operation::Decode(_), _) => remote.route.check("tokens")?,
        }
        Ok(remote)
    }

    fn connect_to_encode(&mut self) -> Result<(), Error> {
        let (mut with_spans, is_json) = (self.route.clone(), self.task.format == Format::Jsonl);
        let asked = with_spans.options.get("fields").filter(|_| !is_json).and_then(|it| it.as_array());
        let fields = asked.into_iter().flatten().cloned().chain([json!("unknown")]).collect();
        with_spans.options.extend([("fields".into(), fields), ("offset_unit".into(), json!("byte"))]);
        match (with_spans.is_possible("texts")?, is_json) {
            (true, false) => (self.route, self.unknown) = (with_spans, Unknown::InEachResult),
            (true, true) => self.route.check("texts").map(|()| self.unknown = Unknown::ByAsking(with_spans))?,
            (false, _) => self.route.check("texts")?,
        }
        if self.task.format == Format::Npy {
            self.id_bytes = results::id_bytes(|id| self.is_id(id))?;
        }
        Ok(())
    }

    /// Only an id of this side's vocabulary can be decoded.
    fn is_id(&self, id: u32) -> Result<bool, Error> {
        let side = self.route.options.get("side").cloned().unwrap_or(json!("source"));
        let decode =
            Route { path: "decode", options: [("side".into(), side)].into_iter().collect(), ..self.route.clone() };
        let results = decode.batch("ids", &[[id]], 0)?;
        Ok(matches!(&results[0], Ok(json) if decode.parse::<Item>(json)?.error.is_none()))
    }

    fn encode(&self, texts: &[&str], first_index: u64) -> Result<Results, Error> {
        let (mut lines, mut lost) = (Lines::default(), String::new());
        let with_spans = match &self.unknown {
            Unknown::ByAsking(route) => route.batch("texts", texts, first_index)?,
            _ => Vec::new(),
        };
        for (index, outcome) in self.route.batch("texts", texts, first_index)?.iter().enumerate() {
            let mut item = self.parse(outcome)?;
            if let (Ok((_, item)), Some(Ok(json))) = (&mut item, with_spans.get(index)) {
                item.unknown = self.route.parse::<Item>(json)?.unknown;
            }
            let spans = item.iter().flat_map(|(_, item)| &item.unknown).map(|&span| Span::from(span));
            results::push_lost(texts[index], spans, &mut lost);
            lines.push(|out| item.and_then(|(json, item)| self.write(json, item, 0, out)));
        }
        Ok(Results { lines: vec![lines], lost: (!matches!(self.unknown, Unknown::Never)).then_some(lost) })
    }

    fn decode(&self, texts: &[&str], first_index: u64) -> Result<Results, Error> {
        let lists: Vec<_> = texts.iter().map(|line| EncodedLine::parse(line, self.task.format)).collect();
        // A batch holds one kind of list, and JSON Lines may mix the two.
        let (ids, tokens): (Vec<_>, Vec<_>) =
            lists.iter().flatten().partition(|list| matches!(list, EncodedLine::Ids(_)));
        let mut of_ids = self.route.batch("ids", &ids, first_index)?.into_iter();
        let mut of_tokens = self.route.batch("tokens", &tokens, first_index)?.into_iter();
        let mut lines = Lines::default();
        for list in lists {
            let count = list.as_ref().map_or(0, |list| list.encoded().count());
            let outcomes = if matches!(list, Ok(EncodedLine::Ids(_))) { &mut of_ids } else { &mut of_tokens };
            let outcome = list.and_then(|_| outcomes.next().expect("a batch has an outcome for each item"));
            let item = self.parse(&outcome)?;
            lines.push(|out| item.and_then(|(json, item)| self.write(json, item, count, out)));
        }
        Ok(Results { lines: vec![lines], lost: None })
    }

    fn parse<'a>(&self, outcome: &'a ItemResult) -> Result<Result<(&'a RawValue, Item<'a>), LineError>, Error> {
        match outcome {
            Ok(json) => self.route.parse(json).map(|item| Ok((&**json, item))),
            Err(cause) => Ok(Err(cause.clone())),
        }
    }

    /// Appends an item's line. A decoded item has no `count`, so `sent` is the number of tokens in its request.
    fn write(&self, json: &RawValue, item: Item, sent: usize, out: &mut Buffer) -> Result<Length, LineError> {
        item_error(item.error)?;
        let tokens = item.count.unwrap_or(sent);
        match (self.task.format, &self.task.operation) {
            (Format::Jsonl, _) => out.extend_from_slice(json.get().as_bytes()),
            (_, Operation::Decode(_)) => out.extend_from_slice(item.text.as_bytes()),
            (Format::Ids, _) => lines::spaced_line(item.ids.len(), out, |out| lines::push_ids(&item.ids, out))?,
            (Format::Tokens, _) => lines::spaced_line(item.tokens.len(), out, |out| {
                item.tokens.iter().for_each(|Token(token)| lines::push_token(token, out));
            })?,
            (Format::Npy, _) => lines::pack_ids(&item.ids, self.id_bytes, out),
            (Format::Count, _) => lines::push_count(tokens, out),
        }
        Ok(Length { tokens, unknown: item.unknown.len() })
    }
}

impl Engine for Remote {
    /// A model without ids refuses to decode even an empty list of them.
    fn has_ids(&self) -> bool {
        self.route.is_possible("ids").unwrap_or(true)
    }

    fn id_bytes(&self) -> usize {
        self.id_bytes
    }

    fn convert(&self, texts: &[&str], first_index: u64) -> Result<Results, Error> {
        match self.task.operation {
            Operation::Encode(_) => self.encode(texts, first_index),
            Operation::Decode(_) => self.decode(texts, first_index),
        }
    }
}
