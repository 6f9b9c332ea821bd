//! MeCab's character categories, which decide what unknown words are tried.

/// A character's line in `char.def`: 18 bits for the categories that it is in, 8 for the first of
/// them, and then that one's three settings.
#[derive(Clone, Copy)]
pub struct Category(pub u32);

impl Category {
    #[inline]
    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 & 0x3FFFF != 0
    }

    pub fn index(self) -> usize {
        (self.0 >> 18 & 0xFF) as usize
    }

    /// Unknown words of each length up to this are tried.
    pub fn length(self) -> usize {
        (self.0 >> 26 & 0xF) as usize
    }

    /// Whether a whole run is tried as one unknown word.
    pub fn groups(self) -> bool {
        self.0 >> 30 & 1 != 0
    }

    /// Whether unknown words are tried even where a known one starts.
    pub fn always_invokes(self) -> bool {
        self.0 >> 31 != 0
    }
}
