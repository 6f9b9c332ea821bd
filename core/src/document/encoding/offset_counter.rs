//! Converts byte positions to another offset unit, in time linear in the distances between them.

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
        let (from, to) = (std::mem::replace(&mut self.byte, byte as usize), byte as usize);
        let distance = self.unit.len(&self.text[from.min(to)..from.max(to)]);
        self.position = if to < from { self.position - distance } else { self.position + distance };
        self.position
    }
}
