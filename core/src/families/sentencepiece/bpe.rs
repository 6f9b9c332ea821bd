//! SentencePiece's BPE: neighbours merge when together they are a piece, the best score first.

use std::ops::Range;

use foldhash::HashMap;

use super::pieces::{Matchable, Pieces};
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

/// A symbol is a piece's id, or a higher number for a character that is only part of pieces.
pub struct Bpe {
    piece_count: u32,
    symbol_of: CharMap<u32>,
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
            symbol_of: number_chars(&mergeable, piece_count),
            user_defined: (!frozen.is_empty()).then(|| Trie::new(frozen.iter().map(|&(id, key)| (key, id)))),
            merges: Merges::default(),
            neighbours: Neighbours::default(),
            unused: HashMap::default(),
        };
        let unused = mergeable.iter().filter(|&&(id, _)| pieces.type_of(id) == PieceType::Unused);
        model.unused.extend(unused.clone().map(|&(id, _)| (id, None)));
        model.add_merges(&mergeable, matchable.scores());
        let spell =
            |id, symbols: &mut Vec<u32>| symbols.extend(matchable.key(id).chars().map(|c| model.symbol_of.get(c)));
        model.merges.index(mergeable.iter().map(|&(id, _)| id), spell);
        for &(id, key) in unused {
            let mut symbols = key.chars().map(|c| model.symbol_of.get(c)).collect();
            model.merges.apply_until(2, &mut symbols, &mut merges::Workspace::default());
            if let Ok(halves) = symbols.try_into() {
                model.unused.insert(id, Some(halves));
            }
        }
        model
    }

    fn add_merges(&mut self, pieces: &[(u32, &str)], scores: &[f32]) {
        let ids: HashMap<&str, u32> = pieces.iter().map(|&(id, key)| (key, id)).collect();
        let symbol = |part: &str| part.parse().ok().map(|c| self.symbol_of.get(c)).or_else(|| ids.get(part).copied());
        for &(id, key) in pieces {
            for (before, (at, after)) in key.chars().zip(key.char_indices().skip(1)) {
                self.neighbours.insert(before, after);
                if let Some(left) = symbol(&key[..at])
                    && let Some(right) = symbol(&key[at..])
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
    fn merge(&self, text: &str, work: &mut Workspace, sampler: &mut Option<&mut Sampler>, ids: &mut Vec<u32>) {
        // Symbols wait among the ids. Most Chinese characters have no neighbour to merge with, and stay there.
        let mut merge_from = |start: usize, ids: &mut Vec<u32>| {
            work.symbols.clear();
            work.symbols.extend(ids.drain(start..));
            match sampler {
                None => self.merges.apply(&mut work.symbols, &mut work.merges),
                Some(sampler) => self.merges.apply_dropping(&mut work.symbols, &mut work.merges, sampler),
            }
            ids.extend_from_slice(&work.symbols);
        };
        let (first, mut start, mut previous) = (ids.len(), ids.len(), '\0');
        for c in text.chars() {
            if !self.neighbours.may_contain(previous, c) {
                if ids.len() > start + 1 {
                    merge_from(start, ids);
                }
                start = ids.len();
            }
            ids.push(self.symbol_of.get(c));
            previous = c;
        }
        if ids.len() > start + 1 {
            merge_from(start, ids);
        }
        work.symbols.clear();
        work.symbols.extend(ids.drain(first..));
        self.push_ids(&work.symbols, ids);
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
            model.merge(&rest[..at], work, sampler, ids);
            ids.push(id);
            rest = &rest[at + symbol.len()..];
        }
        model.merge(rest, work, sampler, ids);
    }

    fn encode_new(&mut self, words: &mut NewWords) {
        let (model, text, Workspace { symbols, merges, together }) = (self.model, self.text, &mut *self.work);
        let is_usual = |word: &str| word.len() <= MAX_SHORT_BYTES && model.find_user_defined(word).is_none();
        together.clear();
        together.extend(
            (0..words.len()).map(|index| (index, words.range(index))).filter(|(_, word)| is_usual(&text[word.clone()])),
        );
        let spell = |number: usize, initial: &mut Vec<u32>| {
            initial.extend(text[together[number].1.clone()].chars().map(|c| model.symbol_of.get(c)));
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

/// Gives a symbol to each character of `pieces`. All others share one that merges with nothing.
fn number_chars(pieces: &[(u32, &str)], piece_count: u32) -> CharMap<u32> {
    let mut symbols = CharMap::new(piece_count);
    for &(id, key) in pieces {
        for c in key.chars() {
            let symbol = symbols.get_mut(c);
            if key.len() == c.len_utf8() {
                *symbol = id;
            } else if *symbol == piece_count {
                *symbol = piece_count + 1 + u32::from(c);
            }
        }
    }
    symbols
}

/// A merge's rank, which falls as its score rises. The library compares the scores' bits, so -0 is below 0.
fn rank(score: f32) -> u32 {
    let bits = score.to_bits();
    if score.is_sign_negative() { bits.min(u32::MAX - 1) } else { !bits & (u32::MAX >> 1) }
}
