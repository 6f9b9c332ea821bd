//! The special tokens that a model needs around a text, or around a text and its pair.

/// One part of an encoding.
#[derive(Clone, Copy, PartialEq)]
pub enum Slot {
    Token(u32),
    /// The token of the language that a request means. It stays empty where there is none.
    Language,
    Text,
    Pair,
}

/// Slots, each with its type id: `[CLS]:0 text:0 [SEP]:0 pair:1 [SEP]:1`.
pub struct Template {
    pub single: Vec<(Slot, u32)>,
    pub pair: Vec<(Slot, u32)>,
    /// Whether a text that ends in the closing token gets another.
    pub repeats_end: bool,
}

impl Default for Template {
    /// No special tokens, and one type.
    fn default() -> Self {
        Self::new(&[Slot::Text], &[Slot::Pair], 0)
    }
}

impl Template {
    /// A text has the slots `first`, with a pair or without. Its pair adds `second`.
    fn new(first: &[Slot], second: &[Slot], pair_type_id: u32) -> Self {
        let single: Vec<_> = first.iter().map(|&slot| (slot, 0)).collect();
        let pair = single.iter().copied().chain(second.iter().map(|&slot| (slot, pair_type_id))).collect();
        Self { single, pair, repeats_end: true }
    }

    pub fn bert(cls: u32, sep: u32) -> Self {
        Self::new(&[Slot::Token(cls), Slot::Text, Slot::Token(sep)], &[Slot::Pair, Slot::Token(sep)], 1)
    }

    /// Each text of a pair gets these tokens.
    pub fn around_each(bos: Option<u32>, eos: Option<u32>) -> Self {
        let around =
            |text| Vec::from_iter([bos.map(Slot::Token), Some(text), eos.map(Slot::Token)].into_iter().flatten());
        Self::new(&around(Slot::Text), &around(Slot::Pair), 1)
    }

    #[inline]
    pub fn slots(&self, has_pair: bool) -> &[(Slot, u32)] {
        if has_pair { &self.pair } else { &self.single }
    }
}
