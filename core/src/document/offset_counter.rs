//! Converts ascending byte positions to another offset unit, in time linear in the text.

use crate::text::OffsetUnit;

pub struct OffsetCounter<'t> {
    text: &'t str,
    unit: OffsetUnit,
    byte: usize,
    position: usize,
}

impl<'t> OffsetCounter<'t> {
    /// Starts counting at `byte`, whose offset in `unit` is `position`.
    pub fn new(text: &'t str, unit: OffsetUnit, byte: u32, position: usize) -> Self {
        Self { text, unit, byte: byte as usize, position }
    }

    pub fn at(&mut self, byte: u32) -> usize {
        self.position += self.unit.len(&self.text[self.byte..byte as usize]);
        self.byte = byte as usize;
        self.position
    }
}
