//! `encode` and `decode`: converts each text of a row, filters the row, and writes it.
//!
//! The outputs are one for each text, or one for a record with its texts replaced, and then the rejects.

use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;

use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use tokend_core::model::Field;
use tokend_core::output::lines::Length;

use super::Work;
use super::chunk_output::ChunkOutput;
use super::filter::Filter;
use super::rows::{self, Rows};
use super::table::{self, Row, Table};
use crate::corpus::engine::{Backend, Engine, Format, Operation, Task, without_nulls};
use crate::corpus::error::{Error, LineError};
use crate::corpus::input::{self, Chunk, Expected, Holds, Input, Reading};
use crate::corpus::output::{Content, Target};

/// What to do, as the flags say it.
pub struct Texts {
    pub task: Task,
    pub rows: Rows,
    pub filter: Filter,
    /// Whether each line is one text, even if it looks like a row of a table or like JSON.
    pub whole_lines: bool,
    /// Whether nobody chose the task's format, so that input in another one is likely a mistake.
    pub format_is_default: bool,
    /// `None` is standard output.
    pub outputs: Vec<Option<PathBuf>>,
    pub rejects: Option<PathBuf>,
}

pub struct TextWork {
    flags: Texts,
    backend: Backend,
    /// For each text of a row: its engine, and what a message calls it.
    engines: Vec<Box<dyn Engine>>,
    places: Vec<String>,
    /// Whether a record is written whole, with results in the places of its texts.
    is_in_place: bool,
    /// The key of a JSON result whose value alone goes into a field.
    key: Option<&'static str>,
}

type Cell<'a> = (&'a [u8], Length);

impl Texts {
    pub fn start(self, backend: Backend, reading: &Reading) -> Result<TextWork, Error> {
        self.rows.check(reading.paths.len())?;
        let places = self.rows.places(&input::names_of(reading));
        let (is_array, is_decoding) = (self.task.format == Format::Npy, self.is_decoding());
        let is_in_place = !matches!(self.rows, Rows::Lines) && self.outputs.len() == 1 && !is_array;
        if is_decoding && matches!(self.task.format, Format::Npy | Format::Count) {
            return Err(Error::Flags(
                "this format cannot be decoded; pass `--format tokens`, `--format ids` or `--format jsonl`",
            ));
        }
        if !is_in_place && self.outputs.len() != places.len() {
            return Err(Error::Flags(
                "the number of outputs does not match the number of texts; pass one --output for each --input, column \
                 or field",
            ));
        }
        if self.filter.max_ratio.is_some() && places.len() < 2 {
            return Err(Error::Flags(
                "--max-ratio needs a pair of texts to compare; pass two --input files, two columns or two fields",
            ));
        }
        let mut task = self.task.clone();
        let is_json = matches!(self.rows, Rows::Fields(_));
        let key = match (&mut task.operation, task.format) {
            (Operation::Decode(_), _) if is_json => Some("text"),
            (Operation::Encode(flags), format @ (Format::Tokens | Format::Ids)) if is_json && is_in_place => {
                let (field, key) = if format == Format::Ids { (Field::Ids, "ids") } else { (Field::Tokens, "tokens") };
                flags.fields = Some(vec![field]);
                Some(key)
            }
            _ => None,
        };
        if key.is_some() {
            task.format = Format::Jsonl;
        }
        if is_json && is_decoding && !is_in_place {
            return Err(Error::Flags(
                "decoding writes each --field back into its row, so there is only one output; pass --output once",
            ));
        }
        let engines =
            task.for_texts(places.len())?.iter().map(|task| backend.engine(task)).collect::<Result<_, _>>()?;
        Ok(TextWork { flags: self, backend, engines, places, is_in_place, key })
    }

    fn is_decoding(&self) -> bool {
        matches!(self.task.operation, Operation::Decode(_))
    }
}

impl TextWork {
    pub fn targets(&self) -> Vec<Target> {
        let Texts { task, rows, whole_lines, outputs, rejects, .. } = &self.flags;
        let is_json =
            task.format == Format::Jsonl || *whole_lines || self.is_in_place && matches!(rows, Rows::Fields(_));
        let content = if is_json { Content::Json } else { Content::Lines };
        let of_text = |(place, path): (usize, &Option<PathBuf>)| match task.format {
            Format::Npy => Target::arrays(path.as_deref(), self.engines[place].id_bytes()).into(),
            _ => vec![Target { path: path.clone(), content }],
        };
        let rejects = rejects.clone().map(|path| Target { path: Some(path), content: Content::Json });
        outputs.iter().enumerate().flat_map(of_text).chain(rejects).collect()
    }

    /// Gathers the next result of each place, or gives the first place that has failed.
    fn gather<'r>(
        &self,
        results: &mut [impl Iterator<Item = Result<Cell<'r>, &'r LineError>>],
        cells: &mut Vec<Cell<'r>>,
    ) -> Option<(Option<usize>, LineError)> {
        let is_column = self.is_in_place && matches!(self.flags.rows, Rows::Columns(_));
        let mut failure = None;
        cells.clear();
        for (place, results) in results.iter_mut().enumerate() {
            match results.next().expect("an engine answers each text") {
                Ok((bytes, _)) if is_column && bytes.contains(&b'\t') => {
                    failure.get_or_insert((Some(place), LineError::TabInColumn));
                }
                Ok(cell) => cells.push(cell),
                Err(cause) => drop(failure.get_or_insert_with(|| (Some(place), cause.clone()))),
            }
        }
        failure
    }

    /// Writes each text's result to its own output.
    fn write_apart(&self, cells: &[Cell], output: &mut ChunkOutput) {
        for (place, &(bytes, _)) in cells.iter().enumerate().take(self.flags.outputs.len()) {
            if self.flags.task.format == Format::Npy {
                output.files[2 * place].extend_from_slice(bytes);
                let end = output.files[2 * place].len() / self.engines[place].id_bytes();
                output.files[2 * place + 1].extend((end as u64).to_le_bytes());
            } else {
                output.push_line(place, |out| out.extend_from_slice(bytes));
            }
        }
    }

    /// What goes in the place of a text in its record.
    fn value<'a>(&self, result: &'a [u8]) -> &'a [u8] {
        let Some(key) = self.key else { return result };
        let object: Option<HashMap<&str, &RawValue>> = serde_json::from_slice(result).ok();
        object.and_then(|object| object.get(key).copied()).map_or(result, |value| value.get().as_bytes())
    }

    fn reject(&self, index: u64, reason: usize, output: &mut ChunkOutput) {
        output.counts.rejected[reason] += 1;
        if let Some(out) = output.files.last_mut().filter(|_| self.flags.rejects.is_some()) {
            let (line, reason) = (index + 1, Filter::REASONS[reason]);
            writeln!(out, r#"{{"line":{line},"reason":"{reason}"}}"#).expect("a vector takes any bytes");
        }
    }
}

impl Work for TextWork {
    fn open(&self, reading: &Reading) -> Result<Input, Error> {
        let Texts { task, rows, whole_lines, format_is_default, .. } = &self.flags;
        let holds = rows.holds(match (self.flags.is_decoding(), task.format) {
            _ if *whole_lines => Holds::Anything,
            (false, _) => Holds::Text,
            (true, Format::Jsonl) => Holds::Json,
            (true, _) => Holds::Encodings { is_assumed: *format_is_default },
        });
        let has_ids = &|| self.engines[0].has_ids();
        Input::open(reading, &Expected { holds: vec![holds; reading.paths.len()], lines_per_row: None, has_ids })
    }

    fn convert(&self, chunk: &Chunk, output: &mut ChunkOutput) -> Result<(), Error> {
        let Texts { task, rows, filter, .. } = &self.flags;
        let read_field = if self.flags.is_decoding() { table::encoding_field } else { table::string_field };
        let table = Table::read(&chunk.files, rows, read_field);
        let mut results = Vec::new();
        for (place, engine) in self.engines.iter().enumerate() {
            let texts: Vec<_> = table.texts(place).map(|text| task.trim(text)).collect();
            results.push(engine.convert(&texts, chunk.first_index)?);
            if let Some(lost) = &results[place].lost {
                output.counts.characters += texts.iter().map(|text| text.chars().count() as u64).sum::<u64>();
                output.counts.lost_characters += lost.chars().count() as u64;
            }
        }

        let (mut results, mut cells) = (Vec::from_iter(results.iter().map(|it| it.iter())), Vec::new());
        for (index, row) in (chunk.first_index..).zip(&table.rows) {
            let failure = match (row, self.gather(&mut results, &mut cells)) {
                (Row::Skipped, _) => {
                    output.counts.skipped += 1;
                    continue;
                }
                (Row::Bad(place, cause), _) => Some((*place, cause.clone())),
                (_, failure) => failure,
            };
            let is_bad = failure.is_some();
            if let Some((place, cause)) = failure {
                output.report(index, place.map_or("", |place| &self.places[place]), cause);
                cells = vec![Cell::default(); self.places.len()];
            }
            let lengths = cells.iter().map(|&(_, length)| length);
            if let Some(reason) = filter.is_on().then(|| filter.reason(lengths.clone())).flatten() {
                self.reject(index, reason, output);
                continue;
            }
            output.counts.tokens += lengths.map(|length| length.tokens as u64).sum::<u64>();
            match *row {
                Row::Record(line, first) if self.is_in_place && !is_bad => output.push_line(0, |out| {
                    let write = |place: usize, out: &mut Vec<u8>| out.extend_from_slice(self.value(cells[place].0));
                    rows::replace(line, table.places(first), out, write);
                }),
                _ => self.write_apart(&cells, output),
            }
        }
        Ok(())
    }

    fn fingerprint(&self) -> String {
        self.backend.fingerprint()
    }

    fn settings(&self) -> Map<String, Value> {
        let Texts { task, rows, filter, .. } = &self.flags;
        let mut settings = task.options();
        settings.extend([("command".into(), json!(task.name())), ("format".into(), json!(task.format))]);
        settings.extend(task.strips_lines.then(|| ("strip".into(), json!(true))));
        settings.extend(rows.setting().into_iter().chain(without_nulls(filter)));
        settings
    }

    fn model_paths(&self) -> &[PathBuf] {
        self.backend.model_paths()
    }

    fn is_corrected(&self) -> bool {
        let options = self.flags.task.options();
        let is_plain = |code: &str| code.len() == 2 && code.bytes().all(|byte| byte.is_ascii_lowercase());
        let has_other_code = options.get("lang").and_then(Value::as_str).is_some_and(|code| !is_plain(code));
        (self.flags.is_decoding() || options.contains_key("side") || has_other_code) && self.backend.may_be_corrected()
    }
}
