//! Cuts a spaced text into pieces, through the word cache where no piece reaches across its words.

use std::ops::Range;

use super::bpe::{self, Bpe};
use super::{MARKER, Spacing};
use crate::algorithms::merges::Merges;
use crate::algorithms::sampler::{Sampler, SamplingMethod};
use crate::algorithms::unigram::{self, Ties, Unigram};
use crate::algorithms::word_cache::{CacheId, NewWords, REUSABLE, WordEncoder};
use crate::model::{Context, Sampling};
use crate::text::{Cut, Words};

pub struct Method {
    algorithm: Algorithm,
    splits_words: bool,
    /// How a text is cut into the chunks that are cached.
    cut: Option<Cut>,
    cache_id: CacheId,
}

enum Algorithm {
    Unigram(Unigram),
    Bpe(Bpe),
}

#[derive(Default)]
pub struct Workspace {
    ids: Vec<u32>,
    algorithms: (unigram::Workspace, bpe::Workspace),
}

impl Method {
    /// `None` if unknown characters could outscore the piece that they spell.
    pub fn unigram<'p>(
        pieces: impl Iterator<Item = (u32, &'p str)>,
        scores: Vec<f64>,
        spacing: Spacing,
    ) -> Option<Self> {
        let keys = keys(pieces, spacing);
        let worst = scores.iter().copied().min_by(f64::total_cmp).filter(|&worst| worst <= 0.0)?;
        let keys = keys.iter().map(|(id, key)| (*id, key.as_str()));
        let unigram = Unigram::new(keys, scores, worst - f64::from(unigram::UNKNOWN_PENALTY), Ties::default());
        // Within a word, a total's rounding depends on all that came before.
        Some(Self::new(Algorithm::Unigram(unigram), spacing, spacing.splits_words.then_some(Cut::BeforeSpaces)))
    }

    pub fn bpe<'p>(pieces: impl Iterator<Item = (u32, &'p str)>, merges: Merges, spacing: Spacing) -> Self {
        let keys = keys(pieces, spacing);
        let is_safe = |cut: &Cut| !keys.iter().any(|(_, key)| cut.divides(key) && !key.starts_with("<0x"));
        let cut = [Cut::BeforeSpacesAndPunctuation, Cut::BeforeSpaces].into_iter().find(is_safe);
        Self::new(Algorithm::Bpe(Bpe::new(&keys, merges)), spacing, cut)
    }

    fn new(algorithm: Algorithm, spacing: Spacing, cut: Option<Cut>) -> Self {
        Self { algorithm, splits_words: spacing.splits_words, cut, cache_id: CacheId::unique() }
    }

    pub(super) fn sampling(&self) -> Sampling {
        match self.algorithm {
            Algorithm::Unigram(_) => Sampling::Unigram,
            Algorithm::Bpe(_) => Sampling::Dropout,
        }
    }

    /// Visits each text of `chunks` with the id of each piece, or [`unigram::UNKNOWN`] for a character that is none.
    #[inline]
    pub(super) fn segment(
        &self,
        chunks: &mut Words,
        context: &mut Context,
        Workspace { ids, algorithms }: &mut Workspace,
        mut visit: impl FnMut(&str, &[u32]),
    ) {
        if let (None, Some(cut)) = (&context.sampler, self.cut) {
            chunks.cut(cut);
            let mut encoder = Encoder { method: self, text: chunks.text(), work: algorithms };
            return context.cache.encode(self.cache_id, chunks, &mut encoder, visit);
        }
        for text in chunks.texts() {
            let mut encoder = Encoder { method: self, text, work: algorithms };
            ids.clear();
            match &mut context.sampler {
                Some(sampler) => encoder.sample(sampler, ids),
                None => encoder.encode(0..text.len(), ids),
            }
            visit(text, ids);
        }
    }
}

/// The pieces that a spaced text can have, in its spelling.
fn keys<'p>(pieces: impl Iterator<Item = (u32, &'p str)>, spacing: Spacing) -> Vec<(u32, String)> {
    let spans_words = |piece: &str| spacing.splits_words && piece.chars().skip(1).any(|c| c == MARKER);
    let possible = pieces.filter(|(_, piece)| !piece.contains(' ') && !spans_words(piece));
    possible.map(|(id, piece)| (id, piece.replace(MARKER, " "))).collect()
}

/// Each part of `text` from one space up to the next.
fn words(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = text.bytes().skip(1).position(|byte| byte == b' ').map_or(text.len(), |at| at + 1);
        let word;
        (word, text) = text.split_at(end);
        Some(word).filter(|word| !word.is_empty())
    })
}

struct Encoder<'a> {
    method: &'a Method,
    text: &'a str,
    work: &'a mut (unigram::Workspace, bpe::Workspace),
}

impl Encoder<'_> {
    fn sample(&mut self, sampler: &mut Sampler, ids: &mut Vec<u32>) {
        match (&self.method.algorithm, sampler.method) {
            (Algorithm::Unigram(model), SamplingMethod::Unigram { alpha, best }) if best != Some(1) => {
                model.sample(self.text, alpha, best, sampler, ids);
            }
            (Algorithm::Bpe(model), _) if self.method.splits_words => {
                words(self.text).for_each(|word| model.sample(word, sampler, &mut self.work.1, ids));
            }
            (Algorithm::Bpe(model), _) => model.sample(self.text, sampler, &mut self.work.1, ids),
            _ => self.encode(0..self.text.len(), ids),
        }
    }
}

impl WordEncoder for Encoder<'_> {
    fn encode(&mut self, chunk: Range<usize>, ids: &mut Vec<u32>) {
        let mut encode = |word| match &self.method.algorithm {
            Algorithm::Unigram(model) => model.search_word(word, &mut self.work.0, ids),
            Algorithm::Bpe(model) => model.encode(word, &mut self.work.1, ids),
        };
        if self.method.splits_words { words(&self.text[chunk]).for_each(encode) } else { encode(&self.text[chunk]) }
    }

    fn encode_new(&mut self, chunks: &mut NewWords) {
        // This leaves out the chunks whose best path is in any doubt.
        if let Algorithm::Unigram(model) = &self.method.algorithm {
            model.cache_words(self.text, chunks, &mut self.work.0);
        }
        chunks.insert_rest(|chunk, ids| {
            self.encode(chunk, ids);
            REUSABLE
        });
    }
}
