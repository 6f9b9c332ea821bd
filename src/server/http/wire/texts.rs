//! Takes the strings out of a batch to encode. A general parser reads each of them twice, a few
//! bytes at a time, which took a tenth of the time of a quick model.
//!
//! Only the usual form is read here. Anything else, and so every error of syntax, is left to serde.

use memchr::{memchr, memchr2};
use tokend_core::engine::Size;

use super::usual_list::{list, split_after_key};
use super::{Text, parse};
use crate::server::http::error::ApiError;

/// A string as JSON writes it, with its quotes.
pub struct Quoted<'a> {
    json: &'a str,
    has_escapes: bool,
}

impl<'a> Quoted<'a> {
    /// Finds `"texts": ["a", "b"]` with at most `limit` strings. Returns them, and the body with `[]`
    /// in their place. Only parsing that body shows whether this was the request's own key.
    pub fn take_all(body: &'a [u8], limit: usize) -> Option<(Vec<Self>, Vec<u8>)> {
        let (before, json) = split_after_key(body, br#""texts":"#)?;
        let (all, mut strings) = (simdutf8::basic::from_utf8(json).ok()?, Vec::new());
        let after = list(json, |rest| {
            let (start, (len, has_escapes)) = (json.len() - rest.len(), string(rest)?);
            strings.push(Self { json: &all[start..start + len], has_escapes });
            (strings.len() <= limit).then(|| &rest[len..])
        })?;
        let least = json[..json.len() - after.len()].iter().fold(u8::MAX, |least, &byte| least.min(byte));
        (least >= b' ').then(|| (strings, [before, b"[]", after].concat()))
    }

    #[inline]
    pub fn text(&self) -> Result<Text<'a>, ApiError> {
        let inside = &self.json[1..self.json.len() - 1];
        match self.has_escapes {
            false => Ok(Text(inside.into())),
            true => unescape_marks(inside).map_or_else(|| parse(self.json), |text| Ok(Text(text.into()))),
        }
    }
}

/// The text of a string that escapes only quotes and backslashes.
fn unescape_marks(mut rest: &str) -> Option<String> {
    let mut text = String::with_capacity(rest.len());
    while let Some(at) = memchr(b'\\', rest.as_bytes()) {
        let mark = rest.as_bytes().get(at + 1).filter(|mark| matches!(mark, b'"' | b'\\'))?;
        text.push_str(&rest[..at]);
        text.push(char::from(*mark));
        rest = &rest[at + 2..];
    }
    Some(text + rest)
}

impl Size for Quoted<'_> {
    fn size(&self) -> usize {
        self.json.len()
    }
}

/// The length of the string that `json` starts with, and whether it has an escape.
#[inline]
fn string(json: &[u8]) -> Option<(usize, bool)> {
    let (mut rest, mut has_escapes) = (json.strip_prefix(b"\"")?, false);
    loop {
        rest = match rest {
            [b'"', after @ ..] => return Some((json.len() - after.len(), has_escapes)),
            [b'\\', escape @ ..] => {
                has_escapes = true;
                after_escape(escape)?
            }
            _ => &rest[memchr2(b'"', b'\\', rest)?..],
        };
    }
}

#[inline]
fn after_escape(escape: &[u8]) -> Option<&[u8]> {
    match escape {
        [b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', after @ ..] => Some(after),
        [b'u', a, b, c, d, after @ ..] => [a, b, c, d].into_iter().all(u8::is_ascii_hexdigit).then_some(after),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::value::RawValue;

    use super::*;
    use crate::testing;

    fn taken(json: &str) -> Option<Vec<(String, Option<String>)>> {
        let body = format!(r#"{{"texts":{json}}}"#);
        let (strings, rest) = Quoted::take_all(body.as_bytes(), 10)?;
        let read = |string: &Quoted| (string.json.into(), string.text().ok().map(|text| text.0.into()));
        (rest == br#"{"texts":[]}"#).then(|| strings.iter().map(read).collect())
    }

    fn by_serde(json: &str) -> Option<Vec<(String, Option<String>)>> {
        let read = |raw: &RawValue| (raw.get().into(), serde_json::from_str(raw.get()).ok());
        Some(serde_json::from_str::<Vec<&RawValue>>(json).ok()?.into_iter().map(read).collect())
    }

    proptest! {
        #![proptest_config(testing::seeded(4096))]

        #[test]
        fn it_reads_usual_lists_and_never_other_than_serde_does(
            strings in prop::collection::vec(r#""([a é,\]]|a{30}|\\["\\/nt]|\\u(00e9|d83d|DE00)){0,5}""#, 0..4),
            comma in ", ?",
            damage in (any::<prop::sample::Index>(), "[\"\\\\\n\t\u{1f}\u{7f}gu, \\[\\]]"),
        ) {
            let mut json = format!("[{}]", strings.join(&comma));
            prop_assert_eq!(taken(&json), Some(by_serde(&json).unwrap()));
            json.insert_str(json.floor_char_boundary(damage.0.index(json.len())), &damage.1);
            prop_assert!(taken(&json).is_none_or(|strings| Some(strings) == by_serde(&json)));
        }
    }
}
