//! The ids of the texts that come next, which are encoded together.
//!
//! A sentence has too few words for their lookups to wait for memory side by side, and too few new
//! ones to merge side by side.

use crate::algorithms::word_cache::CacheId;
use crate::text::Span;

/// The id of the empty word that follows each text.
pub const END: u32 = u32::MAX;
/// More text than this would leave the processor's cache before it is asked for.
pub const MAX_BYTES: usize = 48 << 10;

#[derive(Default)]
pub struct Lookahead {
    /// Unset unless the rest is complete.
    pub cache_id: Option<CacheId>,
    /// The texts end to end, and the place of each.
    pub text: String,
    pub texts: Vec<Span>,
    /// Those of each text, and then [`END`].
    pub ids: Vec<u32>,
    /// The first text that has not been passed, and its first id.
    next: (usize, usize),
}

impl Lookahead {
    pub fn clear(&mut self) {
        (self.cache_id, self.next) = (None, (0, 0));
        self.text.clear();
        self.texts.clear();
        self.ids.clear();
    }

    /// The ids of `text`, if that is one of the next few. Those before it have come in another form.
    #[inline]
    pub fn take(&mut self, cache_id: CacheId, text: &str) -> Option<&[u32]> {
        let coming = self.texts[self.next.0..].iter().take(if self.cache_id == Some(cache_id) { 4 } else { 0 });
        let passed = coming.map(|span| &self.text[span.range()]).position(|known| known == text)?;
        let mut lists = self.ids[self.next.1..].split(|&id| id == END);
        let start = self.next.1 + lists.by_ref().take(passed).map(|ids| ids.len() + 1).sum::<usize>();
        let ids = lists.next()?;
        self.next = (self.next.0 + passed + 1, start + ids.len() + 1);
        Some(ids)
    }
}
