//! The library's normalizers. Each gives a new character the span that the library gives it.

use regex::{Regex, RegexBuilder};
use unicode_normalization_alignments::char::is_combining_mark;
use unicode_normalization_alignments::{
    IsNormalized, UnicodeNormalization, is_nfc_quick, is_nfd_quick, is_nfkc_quick, is_nfkd_quick,
};

use super::precompiled::Precompiled;
use super::steps::{Normalizer, Pattern};
use crate::model::Normalize;
use crate::text::{AlignedString, Rewriter};

pub fn compile(normalizers: &[Normalizer]) -> Result<Vec<Box<Normalize>>, String> {
    normalizers.iter().map(step).collect()
}

macro_rules! unicode_form {
    ($form:ident, $is_normal:ident) => {
        Box::new(|text, _| {
            if !text.as_str().is_ascii() && $is_normal(text.as_str().chars()) != IsNormalized::Yes {
                text.rewrite_with(|old, new| transform(old, old.$form(), new));
            }
        })
    };
}

fn step(normalizer: &Normalizer) -> Result<Box<Normalize>, String> {
    Ok(match normalizer {
        Normalizer::Bert { .. } => {
            return Err("the normalizer `BertNormalizer` before another model than WordPiece".into());
        }
        Normalizer::Lowercase => Box::new(|text, _| text.lowercase()),
        Normalizer::Nfc => unicode_form!(nfc, is_nfc_quick),
        Normalizer::Nfd => unicode_form!(nfd, is_nfd_quick),
        Normalizer::Nfkc => unicode_form!(nfkc, is_nfkc_quick),
        Normalizer::Nfkd => unicode_form!(nfkd, is_nfkd_quick),
        Normalizer::Precompiled { precompiled_charsmap } => {
            let rules = Precompiled::parse(precompiled_charsmap).ok_or("the rules of the normalizer `Precompiled`")?;
            Box::new(move |text, _| {
                if rules.may_change(text.as_str()) {
                    text.rewrite_with(|old, new| transform(old, rules.changes(old), new));
                }
            })
        }
        Normalizer::Prepend { prepend } => {
            let prefix = prepend.clone();
            Box::new(move |text, _| prepend_to_first(text, &prefix))
        }
        Normalizer::Replace { pattern, content } => {
            let (regex, content) = (regex(pattern).ok_or("the pattern of the normalizer `Replace`")?, content.clone());
            Box::new(move |text, _| replace(text, &regex, &content))
        }
        &Normalizer::Strip { strip_left, strip_right } => Box::new(move |text, _| strip(text, strip_left, strip_right)),
        Normalizer::StripAccents => Box::new(|text, _| text.map_chars(|c| (!is_combining_mark(c)).then_some(c))),
    })
}

/// Each new character comes with a change: 1 if it is inserted, 0 if it replaces one, and less if more go with that.
fn transform(old: &str, changes: impl IntoIterator<Item = (char, isize)>, new: &mut Rewriter) {
    let (mut chars, mut last) = (old.char_indices().map(|(at, c)| at..at + c.len_utf8()), 0..0);
    for (c, change) in changes {
        if change <= 0 {
            last = chars.next().unwrap_or(last);
        }
        new.put([c], last.clone());
        if change < 0 {
            last = chars.nth(change.unsigned_abs() - 1).unwrap_or(last);
        }
    }
}

fn prepend_to_first(text: &mut AlignedString, prefix: &str) {
    let Some(first) = text.as_str().chars().next() else { return };
    text.rewrite_with(|old, new| {
        new.put(prefix.chars(), 0..first.len_utf8());
        new.keep(0..old.len());
    });
}

/// `None` for a pattern that needs backtracking, or that matches the empty text.
fn regex(pattern: &Pattern) -> Option<Regex> {
    let pattern = match pattern {
        Pattern::String(text) => regex::escape(text),
        Pattern::Regex(pattern) => pattern.clone(),
    };
    regex_syntax::parse(&pattern).ok()?.properties().minimum_len().filter(|&len| len > 0)?;
    RegexBuilder::new(&pattern).multi_line(true).build().ok()
}

/// A replacement stands for the last character of its match.
fn replace(text: &mut AlignedString, regex: &Regex, content: &str) {
    if regex.is_match(text.as_str()) {
        text.rewrite_with(|old, new| {
            let rest = regex.find_iter(old).fold(0, |start, found| {
                new.keep(start..found.start());
                new.put(content.chars(), old.floor_char_boundary(found.end() - 1)..found.end());
                found.end()
            });
            new.keep(rest..old.len());
        });
    }
}

fn strip(text: &mut AlignedString, left: bool, right: bool) {
    let all = text.as_str();
    let end = if right { all.trim_end().len() } else { all.len() };
    let start = if left { end - all[..end].trim_start().len() } else { 0 };
    if end - start < all.len() {
        text.rewrite_with(|_, new| new.keep(start..end));
    }
}
