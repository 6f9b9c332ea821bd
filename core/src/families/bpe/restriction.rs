//! Undoes the merges whose result is not in a vocabulary.

use foldhash::{HashMap, HashSet};

use super::codes::{self, Codes, END_OF_WORD};
use crate::files::{File, LoadError};

/// The pieces to take apart, each with the length of its left part.
type Splits = HashMap<Box<str>, u32>;

pub struct Restriction {
    inner: Splits,
    /// The splits for the last piece of a word. Under version 0.1 the right part may be empty.
    last: Splits,
}

/// The tokens of a file of `token count` lines that are counted at least `threshold` times.
pub fn frequent_tokens(file: &File<String>, threshold: u64) -> Result<HashSet<&str>, LoadError> {
    let mut tokens = HashSet::default();
    for (number, line) in codes::lines(file) {
        let counted = line.split_once(' ').and_then(|(token, count)| Some((token, count.parse::<u64>().ok()?)));
        let (token, count) =
            counted.ok_or_else(|| file.error("this line must have a token, a space and a count").at_line(number))?;
        if count >= threshold {
            tokens.insert(token);
        }
    }
    Ok(tokens)
}

impl Restriction {
    /// `None` for an empty vocabulary, which subword-nmt takes for none at all.
    pub fn new(codes: &Codes, vocabulary: &HashSet<&str>, separator: &str) -> Option<Self> {
        if vocabulary.is_empty() {
            return None;
        }
        let (mut inner, mut last, mut seen) = (Splits::default(), Splits::default(), HashSet::default());
        // Of two pairs that make one piece, subword-nmt undoes the one whose last listing is earlier.
        for &(left, right) in codes.pairs.iter().rev().filter(|&pair| seen.insert(pair)) {
            if !vocabulary.contains([left, right, separator].concat().as_str()) {
                inner.insert([left, right].concat().into(), left.len() as u32);
            }
            if let Some(piece) = right.strip_suffix(END_OF_WORD).map(|right| [left, right].concat())
                && !vocabulary.contains(piece.as_str())
            {
                last.insert(piece.into(), left.len() as u32);
            }
        }
        Some(Self { inner, last })
    }

    /// Takes the lengths of the pieces of `word` out of `merged`, and appends to `lengths` those
    /// that are left when each piece is in the vocabulary or was never merged.
    pub fn apply(&self, mut word: &str, merged: &mut Vec<u32>, lengths: &mut Vec<u32>) {
        merged.reverse();
        while let Some(length) = merged.pop() {
            let (piece, rest) = word.split_at(length as usize);
            let splits = if merged.is_empty() { &self.last } else { &self.inner };
            if let Some(&left) = splits.get(piece) {
                merged.extend([length - left, left]);
            } else {
                lengths.push(length);
                word = rest;
            }
        }
    }
}
