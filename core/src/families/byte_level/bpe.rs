//! Merges the bytes of a word into tokens.

use std::ops::Range;

use foldhash::HashMap;

use super::parts::Crossings;
use super::short_words::{self, LANES, Rule, ShortWords};
use crate::algorithms::TokenBytes;
use crate::algorithms::merges::{self, Merge, Merges};
use crate::algorithms::sampler::Sampler;
use crate::text::Span;

pub struct ByteBpe {
    /// Of every token, the added ones too.
    pub bytes: TokenBytes,
    /// A byte that has no token is dropped.
    byte_ids: [Option<u32>; 256],
    drops_bytes: bool,
    merges: Merges,
    /// A quicker way to what `merges` give, for nearly every model.
    short_words: Option<ShortWords>,
    /// The tokens that a word is although merging gives others, if the model ignores its merges.
    whole_words: HashMap<Box<[u8]>, u32>,
    crossings: Crossings,
}

#[derive(Default)]
pub struct Workspace {
    symbols: Vec<u32>,
    merges: merges::Workspace,
    /// The parts that were merged ahead, where each starts, and how many have been passed.
    merged: Vec<short_words::Word>,
    starts: Vec<usize>,
    passed: usize,
}

impl ByteBpe {
    /// Only the `ordinary` ids are found in a text. Without `merges`, any two tokens merge if together
    /// they are one, and the lowest id first, as in tiktoken.
    pub fn new(bytes: TokenBytes, ordinary: &[u32], merges: Option<Merges>, ignores_merges: bool) -> Self {
        let mut byte_ids = [None; 256];
        for &id in ordinary {
            if let &[byte] = bytes.get(id) {
                byte_ids[usize::from(byte)].get_or_insert(id);
            }
        }
        let mut bpe = Self {
            crossings: Crossings::new(ordinary.iter().map(|&id| bytes.get(id))),
            merges: merges.unwrap_or_else(|| merges_by_id(&bytes, ordinary)),
            bytes,
            byte_ids,
            drops_bytes: false,
            short_words: None,
            whole_words: HashMap::default(),
        };
        bpe.drops_bytes = bpe.missing_byte().is_some();
        let (rules, unreachable) = bpe.last_merges(ordinary);
        bpe.whole_words
            .extend(unreachable.into_iter().filter(|_| ignores_merges).map(|id| (bpe.bytes.get(id).into(), id)));
        bpe.short_words = bpe.merges_concatenate(ordinary).then(|| ShortWords::new(&byte_ids, rules)).flatten();
        bpe
    }

    /// The merge that each token's own bytes end with, and the tokens that their bytes never become.
    fn last_merges(&self, ordinary: &[u32]) -> (Vec<Rule>, Vec<u32>) {
        let (mut rules, mut unreachable, mut work) =
            (Vec::with_capacity(ordinary.len()), Vec::new(), Workspace::default());
        for &id in ordinary {
            self.spell(self.bytes.get(id), &mut work.symbols);
            let is_whole = work.symbols.len() == self.bytes.get(id).len();
            match self.merges.last_merge(&mut work.symbols, &mut work.merges) {
                Some(rule @ (_, merge)) if merge.symbol == id && is_whole => rules.push(rule),
                _ if work.symbols == [id] => {}
                _ => unreachable.push(id),
            }
        }
        (rules, unreachable)
    }

    /// Whether each merge makes the ordinary token that its two parts spell.
    fn merges_concatenate(&self, ordinary: &[u32]) -> bool {
        let mut is_ordinary = vec![false; ordinary.iter().max().map_or(0, |&last| last as usize + 1)];
        ordinary.iter().for_each(|&id| is_ordinary[id as usize] = true);
        self.merges.iter().all(|([left, right], Merge { symbol, .. })| {
            let [left, right, whole] = [left, right, symbol].map(|id| self.bytes.get(id));
            is_ordinary.get(symbol as usize) == Some(&true) && whole.strip_prefix(left) == Some(right)
        })
    }

    /// A byte that UTF-8 uses and no token is.
    pub fn missing_byte(&self) -> Option<u8> {
        (0..=0xbf).chain(0xc2..=0xf4).find(|&byte| self.byte_ids[usize::from(byte)].is_none())
    }

    /// How many bytes of `word` are in none of its tokens.
    pub(super) fn dropped_bytes(&self, word: &[u8]) -> usize {
        if !self.drops_bytes || self.whole_words.contains_key(word) {
            return 0;
        }
        word.iter().filter(|&&byte| self.byte_ids[usize::from(byte)].is_none()).count()
    }

    /// `words`, or `parts` filled with smaller ones that give the same tokens.
    #[inline]
    pub(super) fn cut<'a>(&self, text: &[u8], words: &'a [Span], parts: &'a mut Vec<Span>) -> &'a [Span] {
        // The neighbours of a dropped byte may merge.
        if self.drops_bytes { words } else { self.crossings.cut(text, words, parts) }
    }

    /// Merges together the short ones among the `parts` of `text` that are about to be encoded.
    #[inline]
    pub(super) fn prepare(&self, text: &[u8], parts: impl Iterator<Item = Range<usize>>, work: &mut Workspace) {
        work.starts.clear();
        work.passed = 0;
        let Some(short_words) = &self.short_words else { return };
        let is_spelled =
            |part: &[u8]| !self.drops_bytes || part.iter().all(|&byte| self.byte_ids[usize::from(byte)].is_some());
        for part in parts.filter(|part| part.len() <= short_words::MAX_BYTES && is_spelled(&text[part.clone()])) {
            if work.merged.len() == work.starts.len() {
                work.merged.push(Default::default());
            }
            short_words.start(&text[part.clone()], &mut work.merged[work.starts.len()]);
            work.starts.push(part.start);
        }
        work.merged[..work.starts.len()].chunks_mut(LANES).for_each(|words| short_words.merge(words));
    }

    /// Appends the ids of a word of `text`, or of a part of one. Returns whether those are the same for both.
    #[inline]
    pub(super) fn encode(
        &self,
        text: &[u8],
        part: Range<usize>,
        is_word: impl Fn() -> bool,
        work: &mut Workspace,
        ids: &mut Vec<u32>,
    ) -> bool {
        let whole = self.whole_words.get(&text[part.clone()]);
        work.passed += work.starts[work.passed..].iter().take_while(|&&start| start < part.start).count();
        match (whole, &self.short_words) {
            (Some(&id), _) if is_word() => ids.push(id),
            (_, Some(short_words)) if work.starts.get(work.passed) == Some(&part.start) => {
                short_words.append_ids(&work.merged[work.passed], ids);
            }
            _ => ids.extend_from_slice(self.merge(&text[part], None, work)),
        }
        whole.is_none()
    }

    pub(super) fn sample(&self, word: &[u8], sampler: &mut Sampler, work: &mut Workspace, ids: &mut Vec<u32>) {
        match self.whole_words.get(word) {
            // No merge makes this token, so leaving it out counts as leaving out one.
            Some(&id) if !sampler.drops() => ids.push(id),
            _ => ids.extend_from_slice(self.merge(word, Some(sampler), work)),
        }
    }

    #[inline]
    fn merge<'w>(&self, word: &[u8], sampler: Option<&mut Sampler>, work: &'w mut Workspace) -> &'w [u32] {
        self.spell(word, &mut work.symbols);
        self.merges.apply_resampling(&mut work.symbols, &mut work.merges, sampler);
        &work.symbols
    }

    #[inline]
    fn spell(&self, word: &[u8], symbols: &mut Vec<u32>) {
        symbols.clear();
        symbols.extend(word.iter().filter_map(|&byte| self.byte_ids[usize::from(byte)]));
    }
}

fn merges_by_id(bytes: &TokenBytes, ordinary: &[u32]) -> Merges {
    let (ids, mut merges) = (HashMap::from_iter(ordinary.iter().map(|&id| (bytes.get(id), id))), Merges::default());
    for &id in ordinary {
        let token = bytes.get(id);
        for (left, right) in (1..token.len()).map(|at| token.split_at(at)) {
            if let Some((&left, &right)) = ids.get(left).and_then(|left| Some((left, ids.get(right)?))) {
                merges.insert(left, right, Merge { rank: id, symbol: id });
            }
        }
    }
    merges
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing;

    proptest! {
           #![proptest_config(testing::seeded(512))]

           #[test]
           fn short_words_merge_as_any_word_does(
               tokens in prop::collection::btree_set("[abc]{2,5}", 0..60).prop_map(Vec::from_iter).prop_shuffle(),
               words in prop::collection::vec("[abc]{1,34}", 1..20),
           ) {
               let tokens = [vec!["a".to_owned(), "b".into(), "c".into()], tokens].concat();
               let ordinary = Vec::from_iter(0..tokens.len() as u32);
               let bytes = TokenBytes::new(tokens.iter(), |token, bytes| bytes.extend(token.bytes()));
               let (bpe, text, mut work, mut end) = (ByteBpe::new(bytes, &ordinary, None, false), words.concat(), Workspace::default(), 0);
               let parts = Vec::from_iter(words.iter().map(|word| {
    end += word.len();
    end - word.len()..end }));
               bpe.prepare(text.as_bytes(), parts.iter().cloned(), &mut work);
               prop_assert_eq!(work.starts.len(), words.iter().filter(|word| word.len() <= short_words::MAX_BYTES).count());
               for (part, word) in parts.into_iter().zip(&words) {
                   let mut ids = Vec::new();
                   bpe.encode(text.as_bytes(), part, || true, &mut work, &mut ids);
                   prop_assert_eq!(ids, bpe.merge(word.as_bytes(), None, &mut work));
               }
           }
       }
}
