//! The rows of a chunk, taken apart into their texts.

use std::borrow::Cow;
use std::ops::Range;

use super::rows::Rows;
use crate::corpus::error::LineError;
use crate::corpus::input::Lines;

pub struct Table<'c> {
    pub rows: Vec<Row<'c>>,
    /// For each place a text of every row. A row without one has an empty text, so that all keep their indexes.
    texts: Vec<Vec<Cow<'c, str>>>,
    /// The places of the records' texts, end to end.
    places: Vec<Range<usize>>,
}

pub enum Row<'c> {
    Lines,
    /// A line, and where its places start among the table's.
    Record(&'c str, usize),
    Skipped,
    /// With the index of the text at fault, if it is one text.
    Bad(Option<usize>, LineError),
}

/// Makes a text of a field's JSON.
pub type ReadField = fn(&str) -> Result<Cow<'_, str>, LineError>;

impl<'c> Table<'c> {
    pub fn read(files: &'c [Lines], rows: &Rows, read_field: ReadField) -> Self {
        let width = match rows {
            Rows::Lines => return Self::of_lines(files),
            Rows::Columns(columns) => columns.len(),
            Rows::Fields(names) => names.len(),
        };
        let mut table = Self { rows: Vec::new(), texts: vec![Vec::new(); width], places: Vec::new() };
        for line in files[0].iter() {
            let row = match line {
                Ok(line) if rows.skips(line) => Row::Skipped,
                // A tab inside a text would put other texts in the columns after it.
                Ok(line) if matches!(rows, Rows::Columns(_)) && line.split('\t').nth(files[0].columns).is_some() => {
                    Row::Bad(None, LineError::TooManyColumns(files[0].columns))
                }
                Ok(line) => table.push_record(line, rows, read_field),
                Err(cause) => Row::Bad(None, cause),
            };
            table.rows.push(row);
            table.texts.iter_mut().for_each(|texts| texts.resize(table.rows.len(), "".into()));
        }
        table
    }

    fn of_lines(files: &'c [Lines]) -> Self {
        let (mut rows, mut texts) = (Vec::new(), vec![Vec::new(); files.len()]);
        for (place, (lines, texts)) in files.iter().zip(&mut texts).enumerate() {
            for (index, line) in lines.iter().enumerate() {
                rows.extend((place == 0).then_some(Row::Lines));
                texts.push(line.map_err(|cause| rows[index] = Row::Bad(Some(place), cause)).unwrap_or_default().into());
            }
        }
        Self { rows, texts, places: Vec::new() }
    }

    fn push_record(&mut self, line: &'c str, rows: &Rows, read_field: ReadField) -> Row<'c> {
        let first = self.places.len();
        if let Err(cause) = rows.find(line, &mut self.places) {
            return Row::Bad(None, cause);
        }
        for (index, (place, texts)) in self.places[first..].iter().zip(&mut self.texts).enumerate() {
            let part = &line[place.clone()];
            match if matches!(rows, Rows::Fields(_)) { read_field(part) } else { Ok(part.into()) } {
                Ok(text) => texts.push(text),
                Err(cause) => return Row::Bad(Some(index), cause),
            }
        }
        Row::Record(line, first)
    }

    /// Every row's text at one `place`.
    pub fn texts(&self, place: usize) -> impl Iterator<Item = &str> {
        self.texts[place].iter().map(|text| &**text)
    }

    /// Those of the record whose places start at `first`.
    pub fn places(&self, first: usize) -> &[Range<usize>] {
        &self.places[first..first + self.texts.len()]
    }
}

pub fn string_field(json: &str) -> Result<Cow<'_, str>, LineError> {
    let borrowed = serde_json::from_str::<&str>(json).map(Cow::Borrowed);
    borrowed.or_else(|_| serde_json::from_str(json).map(Cow::Owned)).map_err(|_| LineError::NotAString)
}

/// A list of ids or tokens, or an encoding, as a line of `--format jsonl`.
pub fn encoding_field(json: &str) -> Result<Cow<'_, str>, LineError> {
    let Some(items) = json.strip_prefix('[') else { return Ok(json.into()) };
    let key = if items.trim_ascii_start().starts_with(|c: char| c.is_ascii_digit()) { "ids" } else { "tokens" };
    Ok(format!(r#"{{"{key}":{json}}}"#).into())
}
