//! A request to one of the routes under `/v1/batch/`, of which any part can be sent by itself.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::Serialize;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

/// The keys of a request beside its items. Values stay as they were written, since a chat template
/// sees the order of an object's keys.
#[derive(Clone, Default)]
pub struct Options(BTreeMap<String, Box<RawValue>>);

/// The items are written as JSON once, however often they are sent.
pub struct Batch {
    /// What follows `/v1/batch/`.
    pub route: String,
    /// The key of the list of items.
    key: String,
    options: Options,
    /// The first item's index in all that the caller has. What is sampled depends on it.
    first_index: u64,
    /// Each item's JSON, with a comma after it.
    json: Vec<u8>,
    ends: Vec<usize>,
}

impl Options {
    /// The JSON of an option.
    pub fn get(&self, key: &str) -> Option<&RawValue> {
        self.0.get(key).map(AsRef::as_ref)
    }

    /// Adds an option, or replaces it.
    pub fn set(&mut self, key: &str, value: &(impl Serialize + ?Sized)) {
        self.0.insert(key.into(), to_raw_value(value).expect("an option is plain data"));
    }

    /// The body of a request whose `key` is a list with these `items`.
    pub fn body(&self, key: &str, items: &[u8]) -> Vec<u8> {
        let mut body = Vec::with_capacity(items.len() + 256);
        serde_json::to_writer(&mut body, &self.0).expect("an option is plain data");
        body.pop();
        body.extend((!self.0.is_empty()).then_some(b','));
        [b"\"", key.as_bytes(), b"\":[", items, b"]}"].into_iter().for_each(|part| body.extend_from_slice(part));
        body
    }

    /// For items that come after this many others. `None` if that makes no difference.
    fn after(&self, items: u64) -> Option<Self> {
        let mut sample: serde_json::Map<_, _> = serde_json::from_str(self.get("sample")?.get()).ok()?;
        let first_index = sample.get("first_index").filter(|it| !it.is_null()).map_or(Some(0), Value::as_u64)?;
        sample.insert("first_index".into(), first_index.wrapping_add(items).into());
        let mut options = self.clone();
        options.set("sample", &sample);
        Some(options)
    }
}

impl<K: Into<String>> FromIterator<(K, Box<RawValue>)> for Options {
    fn from_iter<I: IntoIterator<Item = (K, Box<RawValue>)>>(options: I) -> Self {
        Self(options.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }
}

impl Batch {
    /// `items` go under `key`, and the first of them has `first_index` in all that the caller has.
    pub fn new(route: &str, options: Options, key: &str, items: &[impl Serialize], first_index: u64) -> Self {
        let (mut json, mut ends) = (Vec::new(), Vec::with_capacity(items.len()));
        for item in items {
            serde_json::to_writer(&mut json, item).expect("an item is plain data");
            json.push(b',');
            ends.push(json.len());
        }
        Self { route: route.into(), key: key.into(), options, first_index, json, ends }
    }

    /// The range of all its items.
    pub fn all(&self) -> Range<usize> {
        0..self.ends.len()
    }

    /// The body of a request for only these `items`.
    pub fn body(&self, items: Range<usize>) -> Vec<u8> {
        let start_of = |item: usize| item.checked_sub(1).map_or(0, |before| self.ends[before]);
        let json = &self.json[start_of(items.start)..start_of(items.end)];
        // Each document is sampled from the same index, wherever it stands in its batch.
        let moved =
            (self.route == "encode").then(|| self.options.after(self.first_index + items.start as u64)).flatten();
        moved.as_ref().unwrap_or(&self.options).body(&self.key, json.strip_suffix(b",").unwrap_or(json))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn body(options: Options, items: Range<usize>) -> Value {
        serde_json::from_slice(&Batch::new("encode", options, "texts", &["a", "\"", "c"], 10).body(items)).unwrap()
    }

    #[test]
    fn a_part_has_its_own_items_and_is_sampled_as_in_the_whole() {
        assert_eq!(body(Options::default(), 0..0), json!({"texts": []}));
        let mut options = Options::default();
        options.set("sample", &json!({"seed": 7, "first_index": 100}));
        assert_eq!(body(options, 1..3), json!({"sample": {"seed": 7, "first_index": 111}, "texts": ["\"", "c"]}));
    }
}
