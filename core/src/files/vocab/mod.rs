//! Reads a file that gives tokens their ids: one token a line, JSON, or Marian's YAML.

mod entries;
mod lines;

use std::borrow::Cow;

use saphyr_parser::{Event, Parser};

use super::error::LoadError;
use super::file::File;
use crate::algorithms::Vocabulary;
use crate::text::Strings;
use entries::Entries;

/// Ids may have gaps, which take memory like any token.
pub const MAX_IDS: u32 = 1 << 22;
const CTRANSLATE2_NAMES: [&str; 3] = ["shared_vocabulary", "source_vocabulary", "target_vocabulary"];
const DEFAULT_UNK_TOKEN: &str = "<unk>";
const UNNAMED_DICTIONARY: &str = "this file lists tokens with counts, which do not define ids. If it is a fairseq \
     dictionary, name it dict.txt; if subword-nmt's get-vocab wrote it, set it as `vocabulary` instead";

#[derive(PartialEq)]
pub(super) enum Format {
    Json,
    Yaml,
    Lines,
}

impl File<String> {
    /// Reads the format that the file's name tells. A token that is listed twice is found under its
    /// lowest id, and an id that no token has is the empty token.
    ///
    /// CTranslate2 appends the unknown token to a vocabulary that lacks it. `None` means `<unk>`.
    pub fn vocabulary(&self, unk_token: Option<&str>) -> Result<Vocabulary, LoadError> {
        let name = self.name();
        let is_converted = name.split_once('.').is_some_and(|(stem, _)| CTRANSLATE2_NAMES.contains(&stem));
        let mut tokens = match self.vocabulary_format() {
            Format::Json => from_json(self)?,
            Format::Yaml => from_yaml(self)?,
            Format::Lines if is_converted => lines::ctranslate2(&self.contents).into_iter().collect(),
            Format::Lines if !lines::has_counts(&self.contents) => lines::plain(&self.contents).into_iter().collect(),
            Format::Lines if name.contains("dict") || name.ends_with(".txt") => {
                lines::fairseq(self)?.into_iter().collect()
            }
            Format::Lines => return Err(self.error(UNNAMED_DICTIONARY)),
        };
        // Beside an `<unk>`, another unknown token that is missing was more likely mistyped.
        let unk_token = unk_token.unwrap_or(DEFAULT_UNK_TOKEN);
        if is_converted && !tokens.iter().any(|token| token == unk_token || token == DEFAULT_UNK_TOKEN) {
            tokens.push(unk_token);
        }
        Ok(Vocabulary::preferring_first(tokens))
    }

    /// By the extension, as Marian has it.
    pub(super) fn vocabulary_format(&self) -> Format {
        match self.name().rsplit_once('.') {
            Some((_, "json")) => Format::Json,
            Some((_, "yml" | "yaml")) => Format::Yaml,
            _ => Format::Lines,
        }
    }

    fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().to_lowercase().trim_end_matches(".gz").into()
    }
}

/// A list of tokens, as CTranslate2 writes it, or an object of ids.
fn from_json(file: &File<String>) -> Result<Strings, LoadError> {
    let invalid = |error: serde_json::Error| file.error(&error).at_line(error.line());
    if file.contents.trim_start().starts_with('[') {
        return serde_json::from_str::<Vec<String>>(&file.contents).map(Strings::from_iter).map_err(invalid);
    }
    let Entries { tokens, ids } = serde_json::from_str(&file.contents).map_err(invalid)?;
    let (tokens, mut by_id) = (Vocabulary::new(tokens), ById::default());
    // As in any JSON object, a key that comes again replaces the earlier one.
    let replaced = tokens.shadowed();
    for ((_, token), id) in
        (0..).zip(tokens.tokens()).zip(ids).filter(|((entry, _), _)| replaced.binary_search(entry).is_err())
    {
        by_id.insert(token.into(), id).map_err(|cause| file.error(cause))?;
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
            (Event::Scalar(token, ..), true, None) => key = Some(token),
            (Event::Scalar(id, ..), true, Some(token)) => {
                let id =
                    id.parse().map_err(|_| invalid(format!("the id of `{token}` is `{id}`, which is not a number")))?;
                by_id.insert(token, id).map_err(invalid)?;
            }
            _ => return Err(invalid("this line must be of the form `token: id`".into())),
        }
    }
    Ok(by_id.into())
}

#[derive(Default)]
struct ById<'t>(Vec<Option<Cow<'t, str>>>);

impl<'t> ById<'t> {
    fn insert(&mut self, token: Cow<'t, str>, id: u32) -> Result<(), String> {
        if id >= MAX_IDS {
            return Err(format!("the id of `{token}` is {id}, but ids must be below {MAX_IDS}"));
        }
        self.0.resize(self.0.len().max(id as usize + 1), None);
        match self.0[id as usize].replace(token.clone()) {
            Some(other) if other != token => {
                Err(format!("`{other}` and `{token}` both have the id {id}; give each token an id of its own"))
            }
            _ => Ok(()),
        }
    }
}

impl From<ById<'_>> for Strings {
    fn from(ById(tokens): ById) -> Self {
        tokens.into_iter().map(Option::unwrap_or_default).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(path: &str, contents: &str) -> Result<Vocabulary, LoadError> {
        File { path: path.into(), contents: contents.to_owned() }.vocabulary(None)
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
            ("vocab.json", r#"{"a": 1, "b": 0, "\u00a0": 2, "a": 3}"#),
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
            ("v.yml", "a: 0\nb: one", "v.yml:2: the id of `b` is `one`, which is not a number"),
            ("v.yml", "a: 0\nb: 4294967295", "v.yml:2: the id of `b` is 4294967295, but ids must be below"),
            ("v.yml", "a: 0\nb: {c: 1}", "v.yml:2: this line must be of the form"),
            ("v.yml", "a\nb", "v.yml:1: this line must be of the form"),
            ("v.yml", "a: 0\n\"\\q\": 1", "v.yml:2: "),
        ] {
            let error = read(path, contents).err().unwrap().to_string();
            assert!(error.starts_with(message), "{error}");
        }
    }
}
