//! Reads a file that gives tokens their ids: one token a line, JSON, or Marian's YAML.

use std::collections::BTreeMap;

use saphyr_parser::{Event, Parser};

use super::error::LoadError;
use super::file::File;
use crate::algorithms::Vocabulary;
use crate::text::Strings;

/// Ids may have gaps, which take memory like any token.
pub const MAX_IDS: u32 = 1 << 22;

impl File<String> {
    /// Reads the format that the file's extension names, as Marian does. A token that is listed
    /// twice is found under its lowest id, and an id that no token has is the empty token.
    pub fn vocabulary(&self) -> Result<Vocabulary, LoadError> {
        let extension = self.path.extension().unwrap_or_default().to_ascii_lowercase();
        Ok(Vocabulary::preferring_first(match extension.to_str() {
            Some("json") => from_json(self)?,
            Some("yml" | "yaml") => from_yaml(self)?,
            _ => from_lines(&self.contents),
        }))
    }
}

/// Any white space but the plain one may be a token.
fn from_lines(text: &str) -> Strings {
    text.trim_end_matches(['\r', '\n', ' ']).lines().map(|line| line.trim_matches(' ')).collect()
}

/// A list of tokens, as CTranslate2 writes it, or an object of ids.
fn from_json(file: &File<String>) -> Result<Strings, LoadError> {
    let invalid = |error: serde_json::Error| file.error(&error).at_line(error.line());
    if file.contents.trim_start().starts_with('[') {
        return serde_json::from_str::<Vec<String>>(&file.contents).map(Strings::from_iter).map_err(invalid);
    }
    let mut by_id = ById::default();
    for (token, id) in serde_json::from_str::<BTreeMap<String, u32>>(&file.contents).map_err(invalid)? {
        by_id.insert(token, id).map_err(|cause| file.error(cause))?;
    }
    Ok(by_id.into())
}

/// Marian leaves `no`, `null` and `010` unquoted, so keys are taken as written and never resolved.
fn from_yaml(file: &File<String>) -> Result<Strings, LoadError> {
    let (mut by_id, mut in_mapping, mut key) = (ById::default(), false, None);
    for event in Parser::new_from_str(&file.contents) {
        let (event, span) = event.map_err(|error| file.error(error.info()).at_line(error.marker().line()))?;
        let invalid = |cause: String| file.error(cause).at_line(span.start.line());
        match (event, in_mapping, key.take()) {
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd | Event::StreamEnd, ..) => {}
            (Event::MappingStart(..), false, _) | (Event::MappingEnd, ..) => in_mapping = !in_mapping,
            (Event::Scalar(token, ..), true, None) => key = Some(token.into_owned()),
            (Event::Scalar(id, ..), true, Some(token)) => {
                let id = id.parse().map_err(|_| invalid(format!("the id of `{token}` is `{id}`, not a number")))?;
                by_id.insert(token, id).map_err(invalid)?;
            }
            _ => return Err(invalid("expected a line of the form `token: id`".into())),
        }
    }
    Ok(by_id.into())
}

#[derive(Default)]
struct ById(BTreeMap<u32, String>);

impl ById {
    fn insert(&mut self, token: String, id: u32) -> Result<(), String> {
        if id >= MAX_IDS {
            return Err(format!("the id of `{token}` is {id}, but ids must be below {MAX_IDS}"));
        }
        match self.0.insert(id, token) {
            Some(other) if other != self.0[&id] => {
                Err(format!("`{other}` and `{}` both have the id {id}", self.0[&id]))
            }
            _ => Ok(()),
        }
    }
}

impl From<ById> for Strings {
    fn from(ById(tokens): ById) -> Self {
        let len = tokens.last_key_value().map_or(0, |(id, _)| id + 1);
        (0..len).map(|id| tokens.get(&id).map_or("", String::as_str)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(path: &str, contents: &str) -> Result<Vocabulary, LoadError> {
        File { path: path.into(), contents: contents.to_owned() }.vocabulary()
    }

    fn tokens(path: &str, contents: &str) -> Vec<String> {
        read(path, contents).unwrap().tokens().map(str::to_owned).collect()
    }

    #[test]
    fn every_format_gives_the_same_ids() {
        for (path, contents) in [
            ("vocab", "b\n\n\u{a0}\na\n"),
            ("vocab.txt", "b \r\n\r\n\u{a0}\r\na\r\n\r\n"),
            ("vocab.json", r#" ["b", "", "\u00a0", "a"]"#),
            ("vocab.JSON", r#"{"a": 3, "b": 0, "\u00a0": 2}"#),
            ("vocab.yml", "b: 0\r\n\r\na: 3\r\n\u{a0}: 2"),
            ("vocab.yaml", "# Ids\n---\n{'a': 3, b: 0, \"\\xa0\": 2}\n"),
        ] {
            assert_eq!(tokens(path, contents), ["b", "", "\u{a0}", "a"], "{path}");
        }
    }

    #[test]
    fn yaml_keys_are_strings_as_written() {
        let plain = ["no", "null", "~", "010", "1e3", "<<", "=", "...", "---", "-@@", "?@@", "a#b", "a:b", "\u{2028}"];
        let yaml: String = plain.iter().zip(0..).map(|(key, id)| format!("{key}: {id}\n")).collect();
        assert_eq!(tokens("v.yml", &yaml), plain);
        let others = "\"\\\"\": 0\n\"\\x85\\\\\": 1\n? long\n: 2";
        assert_eq!(tokens("v.yml", others), ["\"", "\u{85}\\", "long"]);
    }

    #[test]
    fn a_repeated_token_keeps_its_lowest_id() {
        for (path, contents) in [("v", "b\na\na\na"), ("v.yml", "b: 0\na: 1\na: 2\na: 3")] {
            let vocabulary = read(path, contents).unwrap();
            assert_eq!((vocabulary.id("a"), vocabulary.token(3)), (Some(1), "a"));
        }
    }

    #[test]
    fn a_broken_file_is_refused_with_its_line() {
        for (path, contents, message) in [
            ("v.json", "{\"a\": 0,\n\"b\": -1}", "v.json:2: invalid value: integer `-1`"),
            ("v.json", "[\"a\",\n", "v.json:2: EOF"),
            ("v.json", r#"{"a": 0, "b": 0}"#, "v.json: `a` and `b` both have the id 0"),
            ("v.yml", "a: 0\nb: one", "v.yml:2: the id of `b` is `one`, not a number"),
            ("v.yml", "a: 0\nb: 4294967295", "v.yml:2: the id of `b` is 4294967295, but ids must be below"),
            ("v.yml", "a: 0\nb: {c: 1}", "v.yml:2: expected a line of the form"),
            ("v.yml", "a\nb", "v.yml:1: expected a line of the form"),
            ("v.yml", "a: 0\n\"\\q\": 1", "v.yml:2: "),
        ] {
            let error = read(path, contents).err().unwrap().to_string();
            assert!(error.starts_with(message), "{error}");
        }
    }
}
