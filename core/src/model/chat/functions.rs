//! Jinja as Transformers sets it up: its syntax, its functions, and Python's `json.dumps` as `tojson`.

use std::fmt::Write;
use std::sync::LazyLock;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Kwargs, ValueKind};
use minijinja::{AutoEscape, Environment, Error, ErrorKind, State, Value};
use regex::Regex;

use super::entries;
use super::escape::MARKS;

const MAX_INDENT: usize = 16;
const MAX_DEPTH: usize = 128;
const MAX_DATE_FORMAT_BYTES: usize = 256;

pub fn environment() -> Environment<'static> {
    let mut environment = Environment::new();
    environment
        .set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build().expect("it is Jinja's"));
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
    environment.add_function("raise_exception", |message: String| Err::<Value, _>(failure(message)));
    environment.add_function("strftime_now", strftime_now);
    environment.add_filter("tojson", tojson);
    environment
}

/// Transformers' own tag `generation` only marks what the assistant says. Jinja reads every line end as a line feed.
pub fn in_plain_jinja(source: &str) -> String {
    static TAG: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(\{%[-+]?\s*(?:end)?)generation\b").expect("a test compiles it"));
    TAG.replace_all(source, "${1}with").replace("\r\n", "\n")
}

fn failure(message: impl ToString) -> Error {
    Error::new(ErrorKind::InvalidOperation, message.to_string())
}

/// In UTC, so that replicas agree.
fn strftime_now(format: &str) -> Result<String, Error> {
    let format = Some(format)
        .filter(|it| it.len() <= MAX_DATE_FORMAT_BYTES)
        .ok_or_else(|| failure("the date format is too long"))?;
    jiff::fmt::strtime::format(format, jiff::Timestamp::now()).map_err(failure)
}

fn tojson(state: &mut State, value: &Value, options: Kwargs) -> Result<String, Error> {
    let indent = options.get::<Option<usize>>("indent")?.map(|width| " ".repeat(width.min(MAX_INDENT)));
    let usual = || vec![if indent.is_some() { "," } else { ", " }.to_owned(), ": ".to_owned()];
    let separators = options.get::<Option<Vec<String>>>("separators")?.unwrap_or_else(usual);
    let mut dumper = Dumper {
        separators: separators.try_into().map_err(|_| failure("`separators` must be two strings"))?,
        indent,
        sorts_keys: options.get::<Option<bool>>("sort_keys")? == Some(true),
        only_ascii: options.get::<Option<bool>>("ensure_ascii")? == Some(true),
        json: String::new(),
        state,
    };
    options.assert_all_used()?;
    dumper.dump(value, 0).map(|()| dumper.json)
}

struct Dumper<'s, 't, 'e> {
    /// Between items, and between a key and its value.
    separators: [String; 2],
    indent: Option<String>,
    sorts_keys: bool,
    only_ascii: bool,
    json: String,
    state: &'s mut State<'t, 'e>,
}

impl Dumper<'_, '_, '_> {
    fn dump(&mut self, value: &Value, depth: usize) -> Result<(), Error> {
        if depth > MAX_DEPTH {
            return Err(failure("a value is nested too deeply"));
        }
        match value.kind() {
            ValueKind::Map => {
                let mut all = entries(value);
                if self.sorts_keys {
                    all.sort();
                }
                self.list(["{", "}"], all.into_iter().map(|(key, value)| (Some(key), value)), depth)
            }
            ValueKind::Seq | ValueKind::Iterable => {
                self.list(["[", "]"], value.try_iter()?.map(|item| (None, item)), depth)
            }
            _ => self.push(&serde_json::to_string(value).map_err(failure)?),
        }
    }

    fn list(
        &mut self,
        brackets: [&str; 2],
        items: impl Iterator<Item = (Option<Value>, Value)>,
        depth: usize,
    ) -> Result<(), Error> {
        let line = |depth| self.indent.as_ref().map_or(String::new(), |indent| format!("\n{}", indent.repeat(depth)));
        let (inner, outer, [comma, colon], mut is_empty) =
            (line(depth + 1), line(depth), self.separators.clone(), true);
        self.push(brackets[0])?;
        for (key, value) in items {
            self.push(if std::mem::take(&mut is_empty) { "" } else { &comma })?;
            self.push(&inner)?;
            if let Some(key) = key {
                self.dump(&key.to_string().into(), depth)?;
                self.push(&colon)?;
            }
            self.dump(&value, depth + 1)?;
        }
        self.push(if is_empty { "" } else { &outer })?;
        self.push(brackets[1])
    }

    /// A list can hold another many times over, so the fuel is spent as the text grows.
    fn push(&mut self, text: &str) -> Result<(), Error> {
        self.state.consume_fuel(1 + text.len() as u64 / 64)?;
        for c in text.chars() {
            match self.only_ascii && c > '~' && !MARKS.contains(&c) {
                true => c.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(self.json, "\\u{unit:04x}")),
                false => self.json.push(c),
            }
        }
        Ok(())
    }
}
