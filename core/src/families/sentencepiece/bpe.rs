//! SentencePiece's BPE: neighbours merge when together they are a piece, the best score first.

use std::hint::select_unpredictable;
use std::ops::Range;

use foldhash::HashMap;

use super::loners::Loners;
use super::pieces::{Fallback, Matchable, Pieces};
use super::proto::PieceType;
use crate::algorithms::merges::{self, Merge, Merges};
use crate::algorithms::sampler::Sampler;
use crate::algorithms::unigram::UNKNOWN;
use crate::algorithms::word_cache::{NewWords, REUSABLE, WordEncoder};
use crate::algorithms::{Neighbours, Trie};
use crate::text::CharMap;

/// The library takes an unused piece apart to this depth, and leaves what is deeper whole.
const MAX_UNUSED_DEPTH: usize = 100;
/// A longer word is most likely a Chinese clause, which is quickest cut where no piece reaches across.
const MAX_SHORT_BYTES: usize = 32;

/// A symbol is a piece's id, or for a character that is no piece, its code point after the last id.
pub struct Bpe {
    piece_count: u32,
    /// [`UNKNOWN`] for a character that is no piece.
    ids: CharMap<u32>,
    loners: Option<Loners>,
    /// User-defined symbols are found first, and never merge.
    user_defined: Option<Trie<u32>>,
    merges: Merges,
    neighbours: Neighbours,
    /// What each unused piece was merged from, if anything.
    unused: HashMap<u32, Option<[u32; 2]>>,
}

#[derive(Default)]
pub struct Workspace {
    symbols: Vec<u32>,
    /// Neighbouring symbols that may merge.
    stretch: Vec<u32>,
    merges: merges::Workspace,
    /// The new words that are merged together, each with its index.
    together: Vec<(usize, Range<usize>)>,
}

impl Bpe {
    pub fn new(pieces: &Pieces, matchable: &Matchable) -> Self {
        let (frozen, mergeable): (Vec<_>, Vec<_>) =
            matchable.iter().partition(|&(id, _)| pieces.type_of(id) == PieceType::UserDefined);
        let piece_count = pieces.vocabulary.len() as u32;
        let mut model = Self {
            piece_count,
            ids: CharMap::new(UNKNOWN),
            loners: None,
            user_defined: (!frozen.is_empty()).then(|| Trie::new(frozen.iter().map(|&(id, key)| (key, id)))),
            merges: Merges::default(),
            neighbours: Neighbours::default(),
            unused: HashMap::default(),
        };
        for (c, id) in mergeable.iter().filter_map(|&(id, key)| Some((key.parse().ok()?, id))) {
            *model.ids.get_mut(c) = id;
        }
        let unused = mergeable.iter().filter(|&&(id, _)| pieces.type_of(id) == PieceType::Unused);
        model.unused.extend(unused.clone().map(|&(id, _)| (id, None)));
        if let (Fallback::Bytes(byte_ids), true) = (&pieces.fallback, model.unused.is_empty()) {
            model.loners = Loners::new(&mergeable, byte_ids.clone());
        }
        model.add_merges(&mergeable, matchable.scores());
        let mut merges = std::mem::take(&mut model.merges);
        let spell = |id, symbols: &mut Vec<u32>| symbols.extend(matchable.key(id).chars().map(|c| model.symbol(c)));
        merges.index(mergeable.iter().map(|&(id, _)| id), spell);
        model.merges = merges;
        for &(id, key) in unused {
            let mut symbols = key.chars().map(|c| model.symbol(c)).collect();
            model.merges.apply_until(2, &mut symbols, &mut merges::Workspace::default());
            if let Ok(halves) = symbols.try_into() {
                model.unused.insert(id, Some(halves));
            }
        }
        model
    }

    fn add_merges(&mut self, pieces: &[(u32, &str)], scores: &[f32]) {
        let ids: HashMap<&str, u32> = pieces.iter().map(|&(id, key)| (key, id)).collect();
        let symbol =
            |model: &Self, part: &str| part.parse().ok().map(|c| model.symbol(c)).or_else(|| ids.get(part).copied());
        for &(id, key) in pieces {
            for (before, (at, after)) in key.chars().zip(key.char_indices().skip(1)) {
                self.neighbours.insert(before, after);
                if let Some(left) = symbol(self, &key[..at])
                    && let Some(right) = symbol(self, &key[at..])
                {
                    self.merges.insert(left, right, Merge { rank: rank(scores[id as usize]), symbol: id });
                    // Dropout can reach a piece that plain merging never does.
                    self.unused.entry(id).and_modify(|halves| *halves = Some([left, right]));
                }
            }
        }
    }

    pub fn text_encoder<'a>(&'a self, text: &'a str, work: &'a mut Workspace) -> TextEncoder<'a> {
        TextEncoder { model: self, text, work, sampler: None }
    }

    /// Appends the ids of `text`, with some merges left out.
    pub fn sample(&self, text: &str, work: &mut Workspace, sampler: &mut Sampler, ids: &mut Vec<u32>) {
        TextEncoder { model: self, text, work, sampler: Some(sampler) }.encode(0..text.len(), ids);
    }

    /// Appends the ids of a `text` that has no user-defined symbol.
    #[inline]
    fn encode(&self, mut text: &str, work: &mut Workspace, sampler: &mut Option<&mut Sampler>, ids: &mut Vec<u32>) {
        let (Some(loners), None) = (&self.loners, &sampler) else { return self.merge(text, work, sampler, ids) };
        while !text.is_empty() {
            let (others, rest) = text.split_at(text.find(|c| loners.contains(c)).unwrap_or(text.len()));
            match others.parse() {
                Ok(only) => ids.push(self.ids.get(only)),
                Err(_) => self.merge(others, work, sampler, ids),
            }
            text = loners.take(rest, ids);
        }
    }

    fn merge(&self, text: &str, work: &mut Workspace, sampler: &mut Option<&mut Sampler>, ids: &mut Vec<u32>) {
        let Workspace { symbols, stretch, merges, .. } = work;
        // Returns where the merged `symbols` end.
        let mut merge = |symbols: &mut [u32], Range { start, end }: Range<usize>| {
            stretch.clear();
            stretch.extend_from_slice(&symbols[start..end]);
            match sampler {
                None => self.merges.apply(stretch, merges),
                Some(sampler) => self.merges.apply_dropping(stretch, merges, sampler),
            }
            symbols[start..][..stretch.len()].copy_from_slice(stretch);
            start + stretch.len()
        };
        symbols.resize(symbols.len().max(text.len()), 0);
        let (symbols, mut start, mut end, mut previous) = (symbols.as_mut_slice(), 0, 0, '\0');
        for c in text.chars() {
            // Most Chinese characters have no neighbour to merge with.
            if !self.neighbours.may_contain(previous, c) {
                end = if end > start + 1 { merge(symbols, start..end) } else { end };
                start = end;
            }
            (symbols[end], end, previous) = (self.symbol(c), end + 1, c);
        }
        end = if end > start + 1 { merge(symbols, start..end) } else { end };
        self.push_ids(&symbols[..end], ids);
    }

    #[inline]
    fn symbol(&self, c: char) -> u32 {
        let id = self.ids.get(c);
        select_unpredictable(id == UNKNOWN, self.piece_count + u32::from(c), id)
    }

    /// Where the first user-defined symbol of `text` starts, with its text and its id.
    #[inline]
    fn find_user_defined<'t>(&self, text: &'t str) -> Option<(usize, (&'t str, u32))> {
        let known = self.user_defined.as_ref()?;
        text.char_indices().find_map(|(at, _)| Some((at, known.longest_prefix(&text[at..])?)))
    }

    #[inline]
    fn push_ids(&self, symbols: &[u32], ids: &mut Vec<u32>) {
        match self.unused.is_empty() {
            true => ids.extend(symbols.iter().map(|&symbol| self.id(symbol))),
            false => symbols.iter().for_each(|&symbol| self.push_used(symbol, 0, ids)),
        }
    }

    #[inline]
    fn id(&self, symbol: u32) -> u32 {
        if symbol < self.piece_count { symbol } else { UNKNOWN }
    }

    /// Takes an unused piece apart again.
    fn push_used(&self, symbol: u32, depth: usize, ids: &mut Vec<u32>) {
        match self.unused.get(&symbol).filter(|_| depth <= MAX_UNUSED_DEPTH) {
            Some(Some(halves)) => halves.iter().for_each(|&half| self.push_used(half, depth + 1, ids)),
            Some(None) => ids.push(UNKNOWN),
            None => ids.push(self.id(symbol)),
        }
    }
}

pub struct TextEncoder<'a> {
    model: &'a Bpe,
    text: &'a str,
    work: &'a mut Workspace,
    sampler: Option<&'a mut Sampler>,
}

impl WordEncoder for TextEncoder<'_> {
    fn encode(&mut self, word: Range<usize>, ids: &mut Vec<u32>) {
        let Self { model, text, work, sampler } = self;
        let mut rest = &text[word];
        while let Some((at, (symbol, id))) = model.find_user_defined(rest) {
            model.encode(&rest[..at], work, sampler, ids);
            ids.push(id);
            rest = &rest[at + symbol.len()..];
        }
        model.encode(rest, work, sampler, ids);
    }

    fn encode_new(&mut self, words: &mut NewWords) {
        let (model, text, Workspace { symbols, merges, together, .. }) = (self.model, self.text, &mut *self.work);
        let has_loners =
            |word: &str| !word.is_ascii() && model.loners.as_ref().is_some_and(|it| word.contains(|c| it.contains(c)));
        let is_usual =
            |word: &str| word.len() <= MAX_SHORT_BYTES && !has_loners(word) && model.find_user_defined(word).is_none();
        together.clear();
        together.extend(
            (0..words.len()).map(|index| (index, words.range(index))).filter(|(_, word)| is_usual(&text[word.clone()])),
        );
        let spell = |number: usize, initial: &mut Vec<u32>| {
            initial.extend(text[together[number].1.clone()].chars().map(|c| model.symbol(c)));
        };
        model.merges.apply_each(together.len(), merges, spell, |number, merged| {
            symbols.clear();
            model.push_ids(merged, symbols);
            words.insert(together[number].0, symbols, REUSABLE);
        });
        words.insert_rest(|word, ids| {
            self.encode(word, ids);
            REUSABLE
        });
    }
}

/// A merge's rank, which falls as its score rises. The library compares the scores' bits, so -0 is below 0.
fn rank(score: f32) -> u32 {
    let bits = score.to_bits();
    if score.is_sign_negative() { bits.min(u32::MAX - 1) } else { !bits & (u32::MAX >> 1) }
}
