//! `remap`: turns alignments between tokens into alignments between the words that white space divides.
//!
//! An aligner in Python numbers the parts of a tokenized line by `str.split`, which also cuts at no-break
//! spaces. So a token may be no part, or several, and words are cut in the same way.

use std::collections::HashSet;
use std::io::Write;
use std::path::PathBuf;

use serde_json::{Map, Value, json};
use tokend_core::engine::{Driver, EncodeOptions, EncodePlan, Threads};
use tokend_core::model::{Field, Model, Side, TokenizeError};
use tokend_core::output::arrays::ArraySink;
use tokend_core::text::OffsetUnit;
use tokend_core::text::python::is_space;

use super::Work;
use super::chunk_output::ChunkOutput;
use super::rows::Rows;
use super::table::{self, Row, Table};
use crate::corpus::error::{Error, LineError};
use crate::corpus::input::{self, Chunk, Expected, Holds, Input, Reading};

/// How ICU's tokens spell a space.
const SPACE: char = '▁';
/// The inputs are the source, the target, the alignments, and perhaps the tokens of the first two.
const LINKS: usize = 2;
const TOKENS: usize = 3;

pub struct Remap {
    /// With a plan for each side. Without it, tokens are found in their text by their spelling.
    tokenizer: Option<(Model, [EncodePlan; 2])>,
    langs: [Option<String>; 2],
    places: Vec<String>,
}

/// For each part of a tokenized line, the number of its word. A part that is white space has none.
type Words = Vec<Option<usize>>;

impl Remap {
    pub fn new(model: Option<Model>, langs: [Option<String>; 2], reading: &Reading) -> Result<Self, Error> {
        let plan = |model: &Model, side, lang: Option<&str>, target_lang: Option<&str>| {
            let options = EncodeOptions {
                fields: Some([Field::Tokens, Field::Offsets].into_iter().collect()),
                offset_unit: Some(OffsetUnit::Byte),
                add_special_tokens: Some(false),
                ..EncodeOptions { side: Some(side), lang, target_lang, ..Default::default() }
            };
            EncodePlan::new(model, &options)
        };
        let with_plans = |model: Model| {
            let [lang, target_lang] = langs.each_ref().map(Option::as_deref);
            let plans = [plan(&model, Side::Source, lang, None)?, plan(&model, Side::Target, None, target_lang)?];
            Ok::<_, Error>((model, plans))
        };
        let places = Rows::Lines.places(&input::names_of(reading));
        Ok(Self { tokenizer: model.map(with_plans).transpose()?, langs, places })
    }

    /// The new links of a row, or the index of the line at fault.
    fn remap(&self, row: &[&str]) -> Result<Vec<[usize; 2]>, (usize, LineError)> {
        let sides = [self.words(row, 0)?, self.words(row, 1)?];
        let (mut links, mut seen) = (Vec::new(), HashSet::new());
        for (at, link) in parts(row[LINKS]).enumerate() {
            let word = |side: usize, token: &str| sides[side].get(token.parse::<usize>().ok()?).copied();
            let words = link.split_once('-').and_then(|(source, target)| word(0, source).zip(word(1, target)));
            if let (Some(source), Some(target)) = words.ok_or((LINKS, LineError::NotALink(at)))? {
                links.extend(seen.insert([source, target]).then_some([source, target]));
            }
        }
        Ok(links)
    }

    fn words(&self, row: &[&str], side: usize) -> Result<Words, (usize, LineError)> {
        let (text, tokens, other_tokens) = (row[side], row.get(TOKENS + side), (TOKENS + side, LineError::OtherTokens));
        let Some((model, plans)) = &self.tokenizer else {
            return tokens.and_then(|tokens| by_spelling(text, tokens)).ok_or(other_tokens);
        };
        let words = by_offsets(model, &plans[side], text).map_err(|error| (side, error.into()))?;
        // The spaces at the end of a line make tokens only if it was not stripped.
        let needed = words.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        let fits = |tokens: &&str| (needed..=words.len()).contains(&parts(tokens).count());
        if tokens.is_none_or(fits) { Ok(words) } else { Err(other_tokens) }
    }
}

fn parts(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_space).filter(|part| !part.is_empty())
}

fn by_offsets(model: &Model, plan: &EncodePlan, text: &str) -> Result<Words, TokenizeError> {
    let (driver, sink) = (Driver { model, threads: Threads::Caller }, ArraySink { about: |_, error| error });
    let encoding = driver.encode(plan, &[text], |&text| Ok(text.into()), &sink)?.chunks.swap_remove(0);
    let starts: Vec<_> = parts(text).map(|word| word.as_ptr().addr()).collect();
    let word_of = |part: &str| starts.partition_point(|&start| start <= part.as_ptr().addr()) - 1;
    let words = encoding.tokens.iter().zip(&encoding.offsets).flat_map(|(token, span)| {
        let mut sources = parts(text.get(span.range()).unwrap_or_default());
        parts(token).map(move |_| sources.next().map(word_of))
    });
    Ok(words.collect())
}

/// `None` unless the `tokens` spell the whole text.
fn by_spelling(text: &str, tokens: &str) -> Option<Words> {
    let (mut words, mut word, mut rest) = (parts(text).enumerate(), 0, "");
    let mut word_of = |token: &str| {
        if rest.is_empty() {
            (word, rest) = words.next().unwrap_or((word, ""));
        }
        let token = if rest.starts_with(token) { token } else { token.trim_start_matches(SPACE) };
        rest = rest.strip_prefix(token)?;
        Some((!token.is_empty()).then_some(word))
    };
    let found = parts(tokens).map(&mut word_of).collect::<Option<_>>()?;
    (rest.is_empty() && words.next().is_none()).then_some(found)
}

impl Work for Remap {
    fn open(&self, reading: &Reading) -> Result<Input, Error> {
        let holds = vec![Holds::Anything; reading.paths.len()];
        Input::open(reading, &Expected { holds, lines_per_row: None, has_ids: &|| false })
    }

    fn convert(&self, chunk: &Chunk, output: &mut ChunkOutput) -> Result<(), Error> {
        let table = Table::read(&chunk.files, &Rows::Lines, table::string_field);
        let mut files = Vec::from_iter((0..chunk.files.len()).map(|place| table.texts(place)));
        for (index, row) in (chunk.first_index..).zip(&table.rows) {
            let lines: Vec<_> = files.iter_mut().filter_map(Iterator::next).collect();
            let links = match row {
                Row::Bad(place, cause) => Err((place.unwrap_or(0), cause.clone())),
                _ => self.remap(&lines),
            };
            let links = links.map_err(|(place, cause)| output.report(index, &self.places[place], cause));
            output.push_line(0, |out| {
                for (at, [source, target]) in links.unwrap_or_default().into_iter().enumerate() {
                    write!(out, "{}{source}-{target}", if at > 0 { " " } else { "" })
                        .expect("a vector takes any bytes");
                }
            });
        }
        Ok(())
    }

    fn fingerprint(&self) -> String {
        self.tokenizer.as_ref().map(|(model, _)| model.fingerprint.to_string()).unwrap_or_default()
    }

    fn settings(&self) -> Map<String, Value> {
        [("command".into(), json!("remap")), ("lang".into(), json!(self.langs))].into_iter().collect()
    }

    fn model_paths(&self) -> &[PathBuf] {
        self.tokenizer.as_ref().map_or(&[], |(model, _)| &model.paths)
    }
}
