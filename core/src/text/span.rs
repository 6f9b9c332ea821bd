//! A range of offsets into a text.

use std::ops::Range;

/// A half-open range. The size limit on texts keeps every position within 32 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn shift(&mut self, by: usize) {
        self.start += by as u32;
        self.end += by as u32;
    }
}

/// The length of the characters that both texts start with.
pub fn common_prefix_len(one: &str, other: &str) -> usize {
    one.floor_char_boundary(one.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count())
}
