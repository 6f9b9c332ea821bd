//! The units that offsets are reported in. Inside the crate they are always bytes.

use serde::{Deserialize, Serialize};

use super::Span;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum OffsetUnit {
    /// Code points, as Python counts.
    #[default]
    Char,
    /// UTF-8 bytes.
    Byte,
    /// UTF-16 code units, as JavaScript and Java count.
    Utf16,
}

#[derive(Clone, Copy, Default)]
struct Position {
    bytes: u32,
    units: u32,
}

impl OffsetUnit {
    pub const ALL: [Self; 3] = [Self::Char, Self::Byte, Self::Utf16];

    /// Converts byte `spans` of `text` to this unit, in linear time if their starts are roughly in
    /// order and their ends are too.
    pub fn convert(self, text: &str, spans: &mut [Span]) {
        if self == Self::Byte || text.is_ascii() {
            return;
        }
        let [mut start, mut end] = [Position::default(); 2];
        for span in spans {
            // Many tokens may share one long span, which must not be crossed for each of them.
            start = self.seek(text, if span.start >= end.bytes { end } else { start }, span.start);
            end = self.seek(text, if start.bytes >= end.bytes { start } else { end }, span.end);
            *span = Span { start: start.units, end: end.units };
        }
    }

    /// The length of `text` in this unit.
    pub fn len(self, text: &str) -> usize {
        match self {
            Self::Byte => text.len(),
            Self::Char => text.chars().count(),
            Self::Utf16 => self.count(text.as_bytes()) as usize,
        }
    }

    /// Each character boundary, the start and the end included: in this unit, and in bytes.
    pub fn boundaries(self, text: &str) -> impl Iterator<Item = (usize, usize)> {
        let ends = text.chars().scan((0, 0), move |(units, bytes), c| {
            *bytes += c.len_utf8();
            *units += match self {
                Self::Char => 1,
                Self::Byte => c.len_utf8(),
                Self::Utf16 => c.len_utf16(),
            };
            Some((*units, *bytes))
        });
        [(0, 0)].into_iter().chain(ends)
    }

    #[inline]
    fn seek(self, text: &str, from: Position, bytes: u32) -> Position {
        let between = |start: u32, end: u32| self.count(&text.as_bytes()[start as usize..end as usize]);
        let units = match bytes >= from.bytes {
            true => from.units + between(from.bytes, bytes),
            false => from.units - between(bytes, from.bytes),
        };
        Position { bytes, units }
    }

    fn count(self, utf8: &[u8]) -> u32 {
        let starts_char = |byte: u8| byte & 0xC0 != 0x80;
        let needs_surrogates = |byte: u8| self == Self::Utf16 && byte >= 0xF0;
        utf8.iter().map(|&byte| u32::from(starts_char(byte)) + u32::from(needs_surrogates(byte))).sum()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing;

    proptest! {
        #![proptest_config(testing::seeded(256))]

        #[test]
        fn spans_in_any_order_count_as_the_standard_library_does(
            text in "[aé語😀]{0,20}",
            picks in prop::collection::vec(any::<[prop::sample::Index; 2]>(), 0..8),
        ) {
            let boundaries: Vec<usize> = (0..=text.len()).filter(|&at| text.is_char_boundary(at)).collect();
            let spans = |count: fn(&str) -> usize| -> Vec<Span> {
                let at = |pick: &prop::sample::Index| count(&text[..*pick.get(&boundaries)]);
                picks.iter().map(|[start, end]| Span::new(at(start), at(end))).collect()
            };
            let converted = |unit: OffsetUnit| {
                let mut spans = spans(str::len);
                unit.convert(&text, &mut spans);
                spans
            };
            prop_assert_eq!(converted(OffsetUnit::Char), spans(|s| s.chars().count()));
            prop_assert_eq!(converted(OffsetUnit::Utf16), spans(|s| s.encode_utf16().count()));
        }
    }
}
