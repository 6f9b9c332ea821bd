//! Finds a list in a body, if it is written as nearly all clients write one: with no white space but after a comma.

use memchr::memmem;

/// The body up to the value of the first `key`, which has its quotes and its colon, and the body from there on.
pub fn split_after_key<'b>(body: &'b [u8], key: &[u8]) -> Option<(&'b [u8], &'b [u8])> {
    let (before, json) = body.split_at(memmem::find(body, key)? + key.len());
    Some((before, json.strip_prefix(b" ").unwrap_or(json)))
}

/// Reads a list whose items `item` reads. Each returns the JSON after what it has read.
#[inline]
pub fn list<'j>(json: &'j [u8], mut item: impl FnMut(&'j [u8]) -> Option<&'j [u8]>) -> Option<&'j [u8]> {
    let mut rest = match json {
        [b'[', b']', after @ ..] => return Some(after),
        [b'[', items @ ..] => items,
        _ => return None,
    };
    loop {
        rest = match item(rest)? {
            [b',', b' ', rest @ ..] | [b',', rest @ ..] => rest,
            [b']', after @ ..] => return Some(after),
            _ => return None,
        };
    }
}
