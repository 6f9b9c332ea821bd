//! Reads the most common answer, `{"results":[{"ids":[1,2],"count":2},…]}`, without a general parser,
//! which mispredicts on the length of each id. Anything else, and so every error, is left to serde.

use tokend::internal::append_ids;
use tokend_core::model::{Field, Fields};
use tokend_core::output::arrays::Arrays;

use crate::chunk::Chunk;

pub fn read(json: &[u8]) -> Option<Chunk> {
    let (mut rest, mut arrays) = (json.strip_prefix(br#"{"results":[{"ids":"#)?, Arrays::default());
    arrays.ids.reserve(json.len() / 4);
    loop {
        rest = append_ids(rest, &mut arrays.ids)?.strip_prefix(br#","count":"#)?;
        let (digits, after) = rest.split_at(rest.iter().position(|byte| !byte.is_ascii_digit())?);
        let count = arrays.ids.len() - arrays.count();
        if str::from_utf8(digits).ok()?.parse() != Ok(count) {
            return None;
        }
        arrays.end_item(count);
        if after == b"}]}" {
            return Some(Chunk::new(arrays, Fields::from_iter([Field::Ids])));
        }
        rest = after.strip_prefix(br#"},{"ids":"#)?;
    }
}
