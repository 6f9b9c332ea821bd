//! What a model says of which source tokens each target token comes from.

use serde::de::DeserializeOwned;

use crate::text::integer::Integer;

/// Enough for 1,024 tokens on each side.
const MAX_NUMBERS: usize = 1 << 20;

/// The JSON of one segment's links.
#[derive(Clone, Copy)]
pub enum Links<'a> {
    /// A row for each target token, and a column for each source token.
    Attention(&'a str),
    /// Pairs of a source token and a target token.
    Pairs(&'a str),
}

pub enum Weights {
    Attention(Vec<Vec<f32>>),
    Pairs(Vec<[usize; 2]>),
}

impl Links<'_> {
    /// Checks them against the numbers of tokens. A layout without alignment does not have the source's.
    pub(super) fn parse(self, sources: Option<usize>, targets: usize) -> Result<Weights, String> {
        match self {
            Self::Attention(json) => attention(parse("attention", json)?, sources, targets),
            Self::Pairs(json) => pairs(parse("alignment", json)?, sources.unwrap_or(usize::MAX), targets),
        }
    }
}

fn parse<T: DeserializeOwned>(key: &str, json: &str) -> Result<T, String> {
    if memchr::memchr_iter(b',', json.as_bytes()).count() >= MAX_NUMBERS {
        return Err(format!(
            "`{key}` has more than {MAX_NUMBERS} numbers; encode the document with a smaller `max_length`"
        ));
    }
    serde_json::from_str(json).map_err(|error| format!("`{key}`: {error}"))
}

fn attention(rows: Vec<Vec<f32>>, sources: Option<usize>, targets: usize) -> Result<Weights, String> {
    if rows.len() != targets {
        return Err(format!(
            "`attention` has {} rows, but needs one for each of the {targets} target tokens",
            rows.len()
        ));
    }
    let sources = sources.or(rows.first().map(Vec::len)).unwrap_or(0);
    if let Some(row) = rows.iter().find(|row| row.len() != sources) {
        return Err(format!(
            "`attention` has {} columns, but needs one for each of the {sources} source tokens",
            row.len()
        ));
    }
    if !rows.iter().flatten().all(|weight| weight.is_finite() && *weight >= 0.0) {
        return Err("`attention` has a number that is negative or not finite; send finite weights of 0 or more".into());
    }
    Ok(Weights::Attention(rows))
}

fn pairs(pairs: Vec<[Integer<usize>; 2]>, sources: usize, targets: usize) -> Result<Weights, String> {
    // Marian links the ends of the two sentences, although it does not write the target's.
    let pairs = pairs.into_iter().map(|pair| pair.map(|Integer(index)| index));
    let pairs: Vec<_> = pairs.filter(|&pair| pair != [sources.wrapping_sub(1), targets]).collect();
    match pairs.iter().find(|&&[source, target]| source >= sources || target >= targets) {
        Some(pair) => Err(format!(
            "`alignment` has {pair:?}, but each item must be the index of a source token and the index of a target \
             token"
        )),
        None => Ok(Weights::Pairs(pairs)),
    }
}
