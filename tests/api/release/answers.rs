//! Replays the recorded requests.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::{corrections, recorded, stored_config};
use crate::server::{Reply, Server};

#[derive(Deserialize)]
struct Exchange {
    request: Request,
    status: u16,
    headers: BTreeMap<String, String>,
    answer: Value,
}

#[derive(Deserialize)]
struct Request {
    name: String,
    path: String,
    body: Option<Value>,
    headers: BTreeMap<String, String>,
    keyed: bool,
}

impl Request {
    fn send(&self, server: &Server) -> Reply {
        let headers: Vec<_> = self.headers.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
        match &self.body {
            None => server.get(&self.path),
            Some(Value::String(raw)) => server.send(&self.path, &headers, raw),
            Some(json) => server.send(&self.path, &headers, json.to_string()),
        }
    }
}

impl Exchange {
    fn is_kept_by(&self, reply: &Reply) -> bool {
        // Which fingerprints stay has a test of its own.
        let has_header = |(name, old): (&String, &String)| {
            reply.headers.get(name).is_some_and(|new| new == old || name == "x-model-fingerprint")
        };
        let answer = match self.request.path.as_str() {
            "/metrics" => metric_types(&reply.text),
            _ => serde_json::from_str(&reply.text).unwrap_or_default(),
        };
        reply.status == self.status && self.headers.iter().all(has_header) && includes(&answer, &self.answer)
    }
}

fn metric_types(page: &str) -> Value {
    page.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split_once(' ')).collect()
}

/// Whether `new` is `old`, with perhaps more keys in its objects.
fn includes(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            let is_free = |key: &str| corrections::FREE_KEYS.iter().any(|&(free, _)| free == key);
            // A model may have gained fields, which come after the old ones.
            let has_grown = |new: &Value, old: &Value| {
                new.as_array().zip(old.as_array()).is_some_and(|(new, old)| new.starts_with(old))
            };
            let is_kept =
                |key: &str, new, old| is_free(key) || includes(new, old) || (key == "fields" && has_grown(new, old));
            old.iter().all(|(key, old)| new.get(key).is_some_and(|new| is_kept(key, new, old)))
        }
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| includes(new, old))
        }
        _ => new == old,
    }
}

#[test]
fn documented_requests_get_the_answers_that_they_got() {
    let folder = stored_config();
    let keys = [("TOKEND_API_KEYS", "user-key"), ("TOKEND_ADMIN_KEY", "admin-key")];
    let (open, keyed) = (folder.serve(), Server::ready(folder.command("serve").envs(keys)));
    let changed = recorded::<Exchange>("exchanges.jsonl").into_iter().filter_map(|old| {
        let new = old.request.send(if old.request.keyed { &keyed } else { &open });
        let difference = format!("was {} {}\n     is {} {}", old.status, old.answer, new.status, new.text);
        (!old.is_kept_by(&new)).then_some((old.request.name, difference))
    });
    corrections::account_for(corrections::ANSWERS, changed.collect());
}
