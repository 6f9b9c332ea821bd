//! Writes strings as JSON, each with a comma after it.

use std::ops::Range;

use crate::text::Strings;

/// Most tokens' JSON fits in one copy of this size.
const COPY: usize = 16;

pub fn push_string(text: &str, out: &mut Vec<u8>) {
    if needs_escapes(text) {
        serde_json::to_writer(&mut *out, text).expect("a vector takes any bytes");
        return out.push(b',');
    }
    push_quoted(text.as_bytes(), 0..text.len(), out);
}

/// The same for the strings at `indexes`, which are searched for escapes all at once.
pub fn push_strings(strings: &Strings, indexes: Range<usize>, out: &mut Vec<u8>) {
    let joined = strings.joined();
    if needs_escapes(&joined[strings.range(indexes.clone())]) {
        return indexes.for_each(|index| push_string(&strings[index], out));
    }
    for index in indexes {
        push_quoted(joined.as_bytes(), strings.range(index..index + 1), out);
    }
}

/// Appends `bytes[part]`. A copy of fixed size, cut back afterwards, needs no call.
#[inline]
pub fn push_part(bytes: &[u8], part: Range<usize>, out: &mut Vec<u8>) {
    match bytes[part.start..].first_chunk::<COPY>() {
        Some(padded) if part.len() <= COPY => {
            let len = out.len() + part.len();
            out.extend_from_slice(padded);
            out.truncate(len);
        }
        _ => out.extend_from_slice(&bytes[part]),
    }
}

#[inline]
fn push_quoted(bytes: &[u8], part: Range<usize>, out: &mut Vec<u8>) {
    out.push(b'"');
    push_part(bytes, part, out);
    out.extend_from_slice(b"\",");
}

#[inline]
fn needs_escapes(text: &str) -> bool {
    // Not `any`, whose early exit would keep the compiler from checking a block at a time.
    text.bytes().fold(false, |found, byte| found | (byte < b' ') | (byte == b'"') | (byte == b'\\'))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing;

    proptest! {
        #![proptest_config(testing::seeded(512))]

        #[test]
        fn strings_are_written_as_serde_writes_them(
            [before, wanted, after] in prop::array::uniform3(prop::collection::vec("[aé日]{0,12}|[a\"\\\\\n\0]{0,2}", 0..5)),
        ) {
            let strings: Strings = before.iter().chain(&wanted).chain(&after).collect();
            let mut out = Vec::new();
            push_strings(&strings, before.len()..before.len() + wanted.len(), &mut out);
            let expected: String = wanted.iter().map(|text| serde_json::to_string(text).unwrap() + ",").collect();
            prop_assert_eq!(out, expected.into_bytes());
        }
    }
}
