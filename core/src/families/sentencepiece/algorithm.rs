//! Cuts normalized text into pieces, by whichever of the four algorithms the model was trained for.

use super::bpe::{self, Bpe};
use super::pieces::{Matchable, Pieces};
use super::proto::{ModelType, PieceType};
use crate::algorithms::sampler::{Sampler, SamplingMethod};
use crate::algorithms::unigram::{self, Ties, UNKNOWN, UNKNOWN_PENALTY, Unigram};
use crate::algorithms::word_cache::{CacheId, WordCache, WordEncoder};
use crate::algorithms::{Trie, side_by_side};
use crate::model::Sampling;
use crate::text::{Cut, Words};

pub struct Algorithm {
    method: Method,
    /// A way to cut a text into words that divides no piece, so that words can be cached.
    cut: Option<Cut>,
    cache_id: CacheId,
}

enum Method {
    Unigram(Unigram),
    Bpe(Box<Bpe>),
    /// Each word, from one `marker` to the next, is a piece or unknown.
    Word {
        ids: Trie<u32>,
        marker: char,
    },
    /// Each user-defined symbol and each other character is a piece or unknown.
    Char {
        ids: Trie<u32>,
    },
}

#[derive(Default)]
pub struct Workspace {
    ids: Vec<u32>,
    unigram: unigram::Workspace,
    bpe: bpe::Workspace,
}

impl Method {
    fn new(model_type: ModelType, pieces: &Pieces, matchable: &Matchable, ties: Ties) -> Result<Self, String> {
        let usable = || matchable.iter().filter(|&(id, _)| pieces.type_of(id) != PieceType::Unused);
        Ok(match model_type {
            ModelType::Unigram => {
                let unknown_score = (matchable.score_range.0 - UNKNOWN_PENALTY).into();
                Self::Unigram(Unigram::new(usable(), unigram_scores(pieces, matchable, ties)?, unknown_score, ties))
            }
            ModelType::Bpe => Self::Bpe(Bpe::new(pieces, matchable).into()),
            ModelType::Word => {
                Self::Word { ids: Trie::new(usable().map(|(id, key)| (key, id))), marker: pieces.marker }
            }
            ModelType::Char => {
                let whole =
                    |&(id, key): &(u32, &str)| key.chars().count() == 1 || pieces.type_of(id) == PieceType::UserDefined;
                Self::Char { ids: Trie::new(usable().filter(whole).map(|(id, key)| (key, id))) }
            }
        })
    }
}

impl Algorithm {
    pub fn new(model_type: ModelType, pieces: &Pieces, matchable: &Matchable, ties: Ties) -> Result<Self, String> {
        let is_safe = |cut: &Cut| !matchable.iter().any(|(_, key)| cut.divides(key));
        let (method, cut) = side_by_side(
            || Method::new(model_type, pieces, matchable, ties),
            || [Cut::BeforeSpacesAndPunctuation, Cut::BeforeSpaces, Cut::AfterSpaces].into_iter().find(is_safe),
        );
        Ok(Self { method: method?, cut, cache_id: CacheId::unique() })
    }

    /// Visits each text of `words` with the id of each of its pieces, or [`UNKNOWN`].
    #[inline]
    pub fn segment(
        &self,
        words: &mut Words,
        cache: &mut WordCache,
        work: &mut Workspace,
        mut visit: impl FnMut(&str, &[u32]),
    ) {
        match (&self.method, self.cut) {
            (Method::Unigram(model), Some(cut)) => {
                words.cut(cut);
                cache.encode(self.cache_id, words, &mut model.text_encoder(words.text(), &mut work.unigram), visit);
            }
            (Method::Bpe(model), Some(cut)) => {
                words.cut(cut);
                cache.encode(self.cache_id, words, &mut model.text_encoder(words.text(), &mut work.bpe), visit);
            }
            _ => words.texts().for_each(|text| visit(text, self.segment_whole(text, work))),
        }
    }

    pub fn sampling(&self) -> Option<Sampling> {
        match self.method {
            Method::Unigram(_) => Some(Sampling::Unigram),
            Method::Bpe(_) => Some(Sampling::Dropout),
            Method::Word { .. } | Method::Char { .. } => None,
        }
    }

    pub fn sample<'w>(&self, text: &str, sampler: &mut Sampler, work: &'w mut Workspace) -> &'w [u32] {
        work.ids.clear();
        match (&self.method, sampler.method) {
            (Method::Unigram(model), SamplingMethod::Unigram { alpha, best }) if best != Some(1) => {
                model.sample(text, alpha, best, sampler, &mut work.ids)
            }
            (Method::Bpe(model), _) => model.sample(text, &mut work.bpe, sampler, &mut work.ids),
            _ => return self.segment_whole(text, work),
        }
        &work.ids
    }

    /// [`Self::segment`] without words or a word cache.
    pub fn segment_whole<'w>(&self, text: &str, Workspace { ids, unigram, bpe }: &'w mut Workspace) -> &'w [u32] {
        ids.clear();
        match &self.method {
            Method::Unigram(model) => model.text_encoder(text, unigram).encode(0..text.len(), ids),
            Method::Bpe(model) => model.text_encoder(text, bpe).encode(0..text.len(), ids),
            Method::Word { ids: known, .. } => {
                ids.extend(self.units(text).map(|word| known.get(word).unwrap_or(UNKNOWN)))
            }
            Method::Char { ids: known } => {
                let mut rest = text;
                while !rest.is_empty() {
                    let (piece, id) = known.longest_prefix(rest).unwrap_or((self.first_unit(rest), UNKNOWN));
                    ids.push(id);
                    rest = &rest[piece.len()..];
                }
            }
        }
        ids
    }

    /// What one [`UNKNOWN`] at the start of `text` covers.
    pub fn first_unit<'t>(&self, text: &'t str) -> &'t str {
        let first = text.chars().next().map_or(0, char::len_utf8);
        match self.method {
            Method::Word { marker, .. } => text[first..].find(marker).map_or(text, |next| &text[..first + next]),
            _ => &text[..first],
        }
    }

    fn units<'t>(&self, mut text: &'t str) -> impl Iterator<Item = &'t str> {
        std::iter::from_fn(move || {
            let unit = self.first_unit(text);
            text = &text[unit.len()..];
            Some(unit).filter(|unit| !unit.is_empty())
        })
    }
}

/// By id. A user-defined piece scores so that it always wins.
fn unigram_scores(pieces: &Pieces, matchable: &Matchable, ties: Ties) -> Result<Vec<f64>, String> {
    if let Some(id) = matchable.scores().iter().position(|score| !score.is_finite()) {
        return Err(format!("piece {id} has a score that is not a finite number"));
    }
    let mut scores: Vec<f64> = matchable.scores().iter().map(|&score| score.into()).collect();
    for id in pieces.of_type(PieceType::UserDefined) {
        let bytes = pieces.vocabulary.token(id).len();
        scores[id as usize] = match ties {
            Ties::Single => f64::from((0.1 * (bytes - 1) as f64) as f32),
            Ties::Double => f64::from(bytes as f32 * matchable.score_range.1) - 0.1,
        };
    }
    Ok(scores)
}
