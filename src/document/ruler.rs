//! Turns ascending byte positions into positions in another unit, reading the text only once.

use crate::text::OffsetUnit;

pub struct Ruler<'t> {
    text: &'t str,
    unit: OffsetUnit,
    byte: usize,
    position: usize,
}

impl<'t> Ruler<'t> {
    /// A ruler on which `byte` is at `position`.
    pub fn new(text: &'t str, unit: OffsetUnit, byte: u32, position: usize) -> Self {
        Self { text, unit, byte: byte as usize, position }
    }

    pub fn at(&mut self, byte: u32) -> usize {
        self.position += self.unit.len(&self.text[self.byte..byte as usize]);
        self.byte = byte as usize;
        self.position
    }
}
