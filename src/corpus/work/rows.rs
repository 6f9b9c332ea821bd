//! Where the texts of a row are, and how a record is written with others in their places.

use std::collections::HashMap;
use std::ops::Range;

use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::corpus::error::{Error, LineError};
use crate::corpus::input::Holds;

#[derive(Clone)]
pub enum Rows {
    /// A line of each input.
    Lines,
    /// These columns of a line, counted from 1. There is no quoting.
    Columns(Vec<usize>),
    /// These fields of a JSON object. `a.b` is also the field `b` of the object in `a`.
    Fields(Vec<String>),
}

impl Rows {
    /// Fails unless a job with these rows can have this many `inputs`.
    pub(super) fn check(&self, inputs: usize) -> Result<(), Error> {
        let is_repeated = match self {
            Self::Lines if inputs > 2 => {
                return Err(Error::Flags(
                    "there are too many inputs; pass --input at most twice, for the source and the target",
                ));
            }
            Self::Lines => false,
            _ if inputs > 1 => {
                return Err(Error::Flags("--columns and --field read a single file; pass --input only once"));
            }
            Self::Columns(columns) => (1..columns.len()).any(|at| columns[..at].contains(&columns[at])),
            Self::Fields(names) => (1..names.len()).any(|at| names[..at].iter().any(|it| overlap(it, &names[at]))),
        };
        if is_repeated {
            Err(Error::Flags("a column or field is repeated, or one field contains another; name each only once"))
        } else {
            Ok(())
        }
    }

    /// What a message calls each text, with these `inputs`: nothing where a line is all there is.
    pub(super) fn places(&self, inputs: &[String]) -> Vec<String> {
        match self {
            Self::Lines if inputs.len() == 1 => vec![String::new()],
            Self::Lines => inputs.iter().map(|name| format!(" of {name}")).collect(),
            Self::Columns(columns) => columns.iter().map(|column| format!(", column {column}")).collect(),
            Self::Fields(names) => names.iter().map(|name| format!(", field `{name}`")).collect(),
        }
    }

    /// What an input holds, which for plain lines is this.
    pub(super) fn holds(&self, of_lines: Holds) -> Holds {
        match self {
            Self::Lines => of_lines,
            Self::Columns(_) => Holds::Columns,
            Self::Fields(_) => Holds::Json,
        }
    }

    pub(super) fn setting(&self) -> Option<(String, Value)> {
        match self {
            Self::Lines => None,
            Self::Columns(columns) => Some(("columns".into(), json!(columns))),
            Self::Fields(names) => Some(("field".into(), json!(names))),
        }
    }

    /// A blank line is a text, but never a record.
    pub(super) fn skips(&self, line: &str) -> bool {
        match self {
            Self::Lines => false,
            Self::Columns(_) => line.bytes().all(|byte| byte == b' '),
            Self::Fields(_) => line.trim_ascii().is_empty(),
        }
    }

    /// Appends the bytes that each text has in a record. Those of a field are its JSON.
    pub(super) fn find(&self, record: &str, found: &mut Vec<Range<usize>>) -> Result<(), LineError> {
        let place = |part: &str| {
            let start = part.as_ptr().addr() - record.as_ptr().addr();
            start..start + part.len()
        };
        match self {
            Self::Lines => found.push(0..record.len()),
            Self::Columns(columns) => {
                for &column in columns {
                    found.push(place(record.split('\t').nth(column - 1).ok_or(LineError::NoColumn(column))?));
                }
            }
            Self::Fields(names) => {
                let object = serde_json::from_str(record).map_err(|_| LineError::NotAnObject)?;
                for name in names {
                    found.push(place(field(&object, name).ok_or_else(|| LineError::NoField(name.clone()))?));
                }
            }
        }
        Ok(())
    }
}

/// Whether one of two fields is the other, or may be inside it.
fn overlap(one: &str, other: &str) -> bool {
    let holds = |outer: &str, inner: &str| {
        inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    holds(one, other) || holds(other, one)
}

fn field<'a>(object: &HashMap<String, &'a RawValue>, name: &str) -> Option<&'a str> {
    let nested = || {
        let (outer, inner) = name.split_once('.')?;
        field(&serde_json::from_str(object.get(outer)?.get()).ok()?, inner)
    };
    object.get(name).map(|value| value.get()).or_else(nested)
}

/// Appends `record` with what `write` appends in each of the `places`, which do not overlap.
pub fn replace(record: &str, places: &[Range<usize>], out: &mut Vec<u8>, mut write: impl FnMut(usize, &mut Vec<u8>)) {
    let mut in_order = Vec::from_iter(places.iter().enumerate());
    in_order.sort_unstable_by_key(|(_, place)| place.start);
    let mut done = 0;
    for (index, place) in in_order {
        out.extend_from_slice(&record.as_bytes()[done..place.start]);
        write(index, out);
        done = place.end;
    }
    out.extend_from_slice(&record.as_bytes()[done..]);
}
