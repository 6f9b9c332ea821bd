//! Writes a number's digits without a branch on how many there are, which no predictor can guess
//! for token ids.

use std::io::Write;

use crate::model::Tokens;
use crate::text::{Buffer, Span};

/// Numbers below this have two groups of three digits.
const SHORT: u32 = 1_000_000;
/// The bytes of the longest number and its comma.
const MAX_WIDTH: usize = 11;
/// Space is reserved for this many values at a time, which keeps the position in a register.
const BLOCK_LEN: usize = 64;

/// One decimal digit a byte, the most significant first in memory.
static THREE_DIGITS: [u32; 1000] = {
    let (mut table, mut n) = ([0; 1000], 0);
    while n < 1000 {
        table[n as usize] = (n / 100) | (n / 10 % 10) << 8 | (n % 10) << 16;
        n += 1;
    }
    table
};

/// Appends `number` and a comma.
#[inline]
pub fn push_number(number: u32, out: &mut Buffer) {
    out.write_with(MAX_WIDTH, |room| write(number, room));
}

#[inline]
pub fn push_numbers(numbers: &[u32], out: &mut Buffer) {
    push_each(numbers, MAX_WIDTH, out, |&number, room| write(number, room));
}

pub fn push_word_ids(words: &[u32], out: &mut Buffer) {
    push_each(words, MAX_WIDTH, out, |&word, mut room| match word {
        Tokens::NO_WORD => room.write(b"null,").expect("there is room for the widest"),
        _ => write(word, room),
    });
}

/// Appends `[start,end],` for each.
pub fn push_spans(spans: &[Span], out: &mut Buffer) {
    push_each(spans, 2 * MAX_WIDTH + 2, out, |span, room| {
        room[0] = b'[';
        let len = 1 + write(span.start, &mut room[1..]);
        let len = len + write(span.end, &mut room[len..]);
        room[len - 1..=len].copy_from_slice(b"],");
        len + 1
    });
}

/// `write` puts an item of at most `max_width` bytes at the start of its room, and returns its length.
#[inline]
fn push_each<T>(items: &[T], max_width: usize, out: &mut Buffer, write: impl Fn(&T, &mut [u8]) -> usize) {
    for items in items.chunks(BLOCK_LEN) {
        out.write_with(items.len() * max_width, |room| {
            items.iter().fold(0, |at, item| at + write(item, &mut room[at..]))
        });
    }
}

#[inline]
fn write(number: u32, room: &mut [u8]) -> usize {
    if number >= SHORT {
        return write_long(number, room);
    }
    let group = |n: u32| u64::from(THREE_DIGITS[n as usize]);
    let digits = group(number / 1000) | group(number % 1000) << 24;
    let leading_zeros = (digits | 1 << 40).trailing_zeros() / 8;
    let text = (digits | u64::from_le_bytes(*b"000000,\0")) >> (8 * leading_zeros);
    room[..8].copy_from_slice(&text.to_le_bytes());
    7 - leading_zeros as usize
}

#[cold]
fn write_long(number: u32, mut room: &mut [u8]) -> usize {
    let before = room.len();
    write!(room, "{number},").expect("there is room for the widest");
    before - room.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_short_number_is_written_as_the_standard_library_writes_it() {
        let (numbers, mut fast) = ((0..=SHORT).chain([u32::MAX; BLOCK_LEN]).collect::<Vec<_>>(), Buffer::default());
        push_numbers(&numbers, &mut fast);
        assert!(*fast == numbers.iter().flat_map(|number| format!("{number},").into_bytes()).collect::<Vec<_>>());

        fast.clear();
        push_spans(&[Span { start: u32::MAX, end: u32::MAX }], &mut fast);
        push_spans(&[Span { start: 0, end: 12 }], &mut fast);
        assert_eq!(&*fast, b"[4294967295,4294967295],[0,12],");
    }
}
