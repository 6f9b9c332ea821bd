//! Writes strings as JSON, each with a comma after it.

use crate::text::{Buffer, Span, scan};

/// Most tokens fit in one copy of this size, which needs no call and no branch on their length.
const COPY: usize = 16;
const MAX_WIDTH: usize = COPY + br#""","#.len();
/// Space is reserved for this many values at a time, which keeps the position in a register.
const BLOCK_LEN: usize = 64;

pub fn push_string(text: &str, out: &mut Buffer) {
    if needs_escapes(text) {
        serde_json::to_writer(&mut *out, text).expect("a buffer takes any bytes");
        return out.push(b',');
    }
    out.push(b'"');
    out.extend_from_slice(text.as_bytes());
    out.extend_from_slice(b"\",");
}

/// Appends each of these `parts` of `text` as a string.
pub fn push_strings(text: &str, mut parts: &[Span], out: &mut Buffer) {
    while !parts.is_empty() {
        parts = &parts[push_short(text.as_bytes(), &parts[..parts.len().min(BLOCK_LEN)], out)..];
        if let Some(other) = parts.split_off_first() {
            push_string(&text[other.range()], out);
        }
    }
}

/// Appends `parts` for as long as they are short and need no escape. Returns how many that is.
#[inline]
fn push_short(text: &[u8], parts: &[Span], out: &mut Buffer) -> usize {
    let mut count = 0;
    out.write_with(parts.len() * MAX_WIDTH, |room| {
        let mut at = 0;
        let written = parts.iter().map_while(|part| {
            let (start, len) = (part.start as usize, (part.end - part.start) as usize);
            let block = text.get(start..)?.first_chunk::<COPY>().filter(|block| len <= scan::unescaped_len(block))?;
            let string = &mut room[at..at + MAX_WIDTH];
            string[0] = b'"';
            string[1..=COPY].copy_from_slice(block);
            string[1 + len..][..2].copy_from_slice(b"\",");
            at += len + 3;
            Some(())
        });
        count = written.count();
        at
    });
    count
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
            texts in prop::collection::vec("[aé日]{0,12}|[a ]{14,18}|[a\"\\\\\n\0\u{1f}]{0,2}", 0..5),
            times in 1..40usize,
        ) {
            let (texts, mut out, mut end) = (vec![texts; times].concat(), Buffer::default(), 0);
            let parts: Vec<_> = texts.iter().map(|text| Span::new(end, (end += text.len(), end).1)).collect();
            push_strings(&texts.concat(), &parts, &mut out);
            let expected: String = texts.iter().map(|text| serde_json::to_string(text).unwrap() + ",").collect();
            prop_assert_eq!(&*out, expected.as_bytes());
        }
    }
}
