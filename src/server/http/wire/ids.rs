//! Takes the ids out of a batch to decode. A general parser mispredicts on the length of each id,
//! which made parsing the larger part of decoding.
//!
//! Only the usual form is read here. Anything else, and so every error, is left to serde.

use std::ops::Range;

use tokend_core::engine::Size;

use super::usual_list::{list, split_after_key};

/// Lists of ids, end to end.
#[derive(Default)]
pub struct IdLists {
    ids: Vec<u32>,
    ranges: Vec<Range<u32>>,
}

pub struct IdList<'a>(pub &'a [u32]);

impl Size for IdList<'_> {
    fn size(&self) -> usize {
        self.0.size()
    }

    fn ids(&self) -> &[u32] {
        self.0
    }
}

impl IdLists {
    /// Finds `"ids": [[1, 2], [3]]` with at most `limit` lists. Returns them, and the body with `[]`
    /// in their place. Only parsing that body shows whether this was the request's own key.
    pub fn take(body: &[u8], limit: usize) -> Option<(Self, Vec<u8>)> {
        let (before, json) = split_after_key(body, br#""ids":"#)?;
        let mut lists = Self::default();
        lists.ids.reserve(json.len() / 5);
        let after = list(json, |json| {
            let start = u32::try_from(lists.ids.len()).ok().filter(|_| lists.ranges.len() < limit)?;
            let after = append_ids(json, &mut lists.ids)?;
            lists.ranges.push(start..lists.ids.len().try_into().ok()?);
            Some(after)
        })?;
        Some((lists, [before, b"[]", after].concat()))
    }

    pub fn all(&self) -> Vec<IdList<'_>> {
        self.ranges.iter().map(|range| IdList(&self.ids[range.start as usize..range.end as usize])).collect()
    }
}

/// Reads a list of ids in the usual form onto the end of `ids`. Returns the JSON after it.
#[inline]
pub fn append_ids<'j>(json: &'j [u8], ids: &mut Vec<u32>) -> Option<&'j [u8]> {
    list(json, |json| {
        let (id, after) = id(json)?;
        ids.push(id);
        Some(after)
    })
}

/// Reads a number of one to seven digits.
#[inline]
fn id(json: &[u8]) -> Option<(u32, &[u8])> {
    const EACH: u64 = u64::from_le_bytes([1; 8]);
    let short = || json.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
    let word = json.first_chunk().map_or_else(short, |&bytes| u64::from_le_bytes(bytes)) ^ (EACH * u64::from(b'0'));
    // A digit is now below 10, and any other byte has its top bit set or gets it.
    let digits = ((word.wrapping_add(EACH * 118) | word) & (EACH * 0x80)).trailing_zeros() / 8;
    let has_leading_zero = (word as u8 == 0) & (digits > 1);
    if !(1..8).contains(&digits) || has_leading_zero {
        return None;
    }
    // Each round joins neighbouring groups of digits.
    let ones = word << (64 - 8 * digits);
    let twos = (ones.wrapping_mul(10) + (ones >> 8)) & 0x00FF_00FF_00FF_00FF;
    let fours = (twos.wrapping_mul(100) + (twos >> 16)) & 0x0000_FFFF_0000_FFFF;
    Some(((fours.wrapping_mul(10_000) + (fours >> 32)) as u32, &json[digits as usize..]))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing;

    fn taken(json: &str) -> Option<Vec<Vec<u32>>> {
        let (lists, rest) = IdLists::take(format!(r#"{{"ids":{json}}}"#).as_bytes(), 10)?;
        (rest == br#"{"ids":[]}"#).then(|| lists.all().into_iter().map(|list| list.0.to_vec()).collect())
    }

    proptest! {
        #![proptest_config(testing::seeded(4096))]

        #[test]
        fn it_reads_usual_lists_and_never_other_than_serde_does(
            lists in prop::collection::vec(prop::collection::vec((0..10_000_000u32, 0..24u32), 0..5), 0..4),
            comma in ", ?",
            damage in (any::<prop::sample::Index>(), "[-0-9.eé/: ,\\[\\]]"),
        ) {
            let lists: Vec<Vec<_>> = lists.iter().map(|ids| ids.iter().map(|(id, shift)| id >> shift).collect()).collect();
            let mut json = serde_json::to_string(&lists).unwrap().replace(',', &comma);
            prop_assert_eq!(taken(&json), Some(lists));
            json.insert_str(damage.0.index(json.len()), &damage.1);
            prop_assert!(taken(&json).is_none_or(|lists| Some(lists) == serde_json::from_str(&json).ok()));
        }
    }
}
