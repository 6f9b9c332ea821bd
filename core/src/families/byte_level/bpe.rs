//! Merges the bytes of a word into tokens.

use foldhash::HashMap;

use super::first_merges::FirstMerges;
use super::parts::Crossings;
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
    /// A quicker start to what `merges` give, for nearly every model.
    first_merges: Option<FirstMerges>,
    /// The tokens that a word is although merging gives others, if the model ignores its merges.
    whole_words: HashMap<Box<[u8]>, u32>,
    crossings: Crossings,
}

#[derive(Default)]
pub struct Workspace {
    symbols: Vec<u32>,
    merges: merges::Workspace,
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
            first_merges: None,
            whole_words: HashMap::default(),
        };
        bpe.drops_bytes = bpe.missing_byte().is_some();
        let unreachable = bpe.index_merges(ordinary);
        bpe.whole_words
            .extend(unreachable.into_iter().filter(|_| ignores_merges).map(|id| (bpe.bytes.get(id).into(), id)));
        bpe
    }

    /// Prepares the quicker ways to merge. Returns the tokens that their own bytes never become.
    fn index_merges(&mut self, ordinary: &[u32]) -> Vec<u32> {
        if !self.merges_concatenate(ordinary) {
            let mut work = Workspace::default();
            return ordinary
                .iter()
                .copied()
                .filter(|&id| self.merge(self.bytes.get(id), None, &mut work) != [id])
                .collect();
        }
        let Self { merges, bytes, byte_ids, .. } = self;
        self.first_merges = Some(FirstMerges::new(merges, bytes, byte_ids));
        merges.index(ordinary.iter().copied(), |id, symbols| spell(byte_ids, bytes.get(id), symbols))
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

    /// Appends parts that give the same tokens as the `words` of `text`, which is at the byte `offset` of a longer one.
    #[inline]
    pub(super) fn cut(&self, text: &str, offset: usize, words: &[Span], parts: &mut Vec<Span>) {
        // The neighbours of a dropped byte may merge.
        if self.drops_bytes {
            parts.extend_from_slice(words)
        } else {
            self.crossings.cut(text.as_bytes(), offset, words, parts)
        }
    }

    #[inline]
    pub(super) fn is_whole_word(&self, word: &[u8]) -> bool {
        self.whole_words.contains_key(word)
    }

    /// Visits the ids of each of these `words` of `text`, with its index.
    #[inline]
    pub(super) fn encode_words(
        &self,
        text: &[u8],
        words: &[Span],
        work: &mut Workspace,
        visit: impl FnMut(usize, &[u32]),
    ) {
        let start = |index: usize, symbols: &mut Vec<u32>| {
            let word = &text[words[index].range()];
            if let Some(&id) = self.whole_words.get(word) {
                return symbols.push(id);
            }
            spell(&self.byte_ids, word, symbols);
            if let Some(first_merges) = self.first_merges.as_ref().filter(|_| symbols.len() == word.len()) {
                first_merges.apply(word, symbols);
            }
        };
        self.merges.apply_each(words.len(), &mut work.merges, start, visit);
    }

    pub(super) fn sample(&self, word: &[u8], sampler: &mut Sampler, work: &mut Workspace, ids: &mut Vec<u32>) {
        match self.whole_words.get(word) {
            // No merge makes this token, so leaving it out counts as leaving out one.
            Some(&id) if !sampler.drops() => ids.push(id),
            _ => ids.extend_from_slice(self.merge(word, Some(sampler), work)),
        }
    }

    #[inline]
    pub(super) fn merge<'w>(&self, word: &[u8], sampler: Option<&mut Sampler>, work: &'w mut Workspace) -> &'w [u32] {
        work.symbols.clear();
        spell(&self.byte_ids, word, &mut work.symbols);
        self.merges.apply_resampling(&mut work.symbols, &mut work.merges, sampler);
        &work.symbols
    }
}

#[inline]
fn spell(byte_ids: &[Option<u32>; 256], word: &[u8], symbols: &mut Vec<u32>) {
    symbols.extend(word.iter().filter_map(|&byte| byte_ids[usize::from(byte)]));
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
        fn many_words_get_the_ids_that_each_gets_alone(
            tokens in prop::collection::btree_set("[abc]{2,5}", 0..60).prop_map(Vec::from_iter).prop_shuffle(),
            words in prop::collection::vec("[abc]{1,34}", 1..20),
        ) {
            let tokens = [vec!["a".to_owned(), "b".into(), "c".into()], tokens].concat();
            let ordinary = Vec::from_iter(0..tokens.len() as u32);
            let bytes = TokenBytes::new(tokens.iter(), |token, bytes| bytes.extend_from_slice(token.as_bytes()));
            let (bpe, mut work, mut end) = (ByteBpe::new(bytes, &ordinary, None, false), Workspace::default(), 0);
            prop_assert!(bpe.first_merges.is_some());
            let spans = Vec::from_iter(words.iter().map(|word| Span::new(end, (end += word.len(), end).1)));
            let mut fast = Vec::new();
            bpe.encode_words(words.concat().as_bytes(), &spans, &mut work, |_, ids| fast.push(ids.to_vec()));
            prop_assert_eq!(fast, Vec::from_iter(words.iter().map(|word| bpe.merge(word.as_bytes(), None, &mut work).to_vec())));
        }
    }
}
