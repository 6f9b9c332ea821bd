//! Bytes that are written by copies of a fixed size.

use std::io;
use std::ops::{Deref, DerefMut};

/// The most that is initialized ahead of need.
const STEP: usize = 4 << 10;

/// Like a `Vec<u8>`, but it lends the room after its end. Copying a fixed number of bytes there, and then
/// counting only those that were wanted, needs no branch on a value's length.
#[derive(Default)]
pub struct Buffer {
    /// The contents, and then the room.
    bytes: Vec<u8>,
    len: usize,
}

impl Buffer {
    /// `write` gets at least `max_len` bytes of room, and returns how many of them to keep.
    #[inline]
    pub fn write_with(&mut self, max_len: usize, write: impl FnOnce(&mut [u8]) -> usize) {
        if self.bytes.len() < self.len + max_len {
            self.grow_to(self.len + max_len);
        }
        self.len += write(&mut self.bytes[self.len..]);
    }

    #[inline]
    pub fn extend_from_slice(&mut self, bytes: &[u8]) {
        self.write_with(bytes.len(), |room| {
            room[..bytes.len()].copy_from_slice(bytes);
            bytes.len()
        });
    }

    #[inline]
    pub fn push(&mut self, byte: u8) {
        self.extend_from_slice(&[byte]);
    }

    /// Removes the last byte, if it is this one.
    #[inline]
    pub fn strip(&mut self, byte: u8) {
        self.len -= usize::from(self.last() == Some(&byte));
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    pub fn clear(&mut self) {
        self.truncate(0);
    }

    pub fn reserve(&mut self, bytes: usize) {
        self.bytes.reserve((self.len + bytes).saturating_sub(self.bytes.len()));
    }

    #[cold]
    fn grow_to(&mut self, len: usize) {
        self.bytes.reserve(len - self.bytes.len());
        self.bytes.resize(self.bytes.capacity().min(len + STEP), 0);
    }
}

impl Deref for Buffer {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}

impl DerefMut for Buffer {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.bytes[..self.len]
    }
}

impl From<Buffer> for Vec<u8> {
    fn from(Buffer { mut bytes, len }: Buffer) -> Self {
        bytes.truncate(len);
        bytes
    }
}

impl io::Write for Buffer {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.extend_from_slice(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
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
        fn it_holds_what_a_vector_does(steps in prop::collection::vec((0..4, 0..2 * STEP, 0..3u8), 0..20)) {
            let (mut buffer, mut plain) = (Buffer::default(), Vec::new());
            for (step, len, byte) in steps {
                match step {
                    0 => {
                        buffer.write_with(len, |room| {
                            room[..len].fill(byte);
                            len / 2
                        });
                        plain.resize(plain.len() + len / 2, byte);
                    }
                    1 => {
                        buffer.truncate(len);
                        plain.truncate(len);
                    }
                    2 => {
                        buffer.strip(byte);
                        plain.pop_if(|last| *last == byte);
                    }
                    _ => buffer.reserve(len),
                }
                prop_assert_eq!(&*buffer, &plain);
            }
            prop_assert_eq!(Vec::from(buffer), plain);
        }
    }
}
