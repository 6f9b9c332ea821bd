//! Cuts normalized text into pieces, by whichever of the four algorithms the model was trained for.

use super::bpe::{self, Bpe};
use super::pieces::{Matchable, Pieces, UNKNOWN};
use super::proto::{ModelType, PieceType};
use super::unigram::{self, Ties, Unigram};
use crate::model::Scheme;
use crate::parts::Trie;
use crate::parts::memo::{Foresight, Memo, Owner, WordEncoder};
use crate::parts::sampler::{Draw, Sampler};
use crate::text::{Cut, Words};

pub struct Segmenter {
    algorithm: Algorithm,
    /// A way to cut a text into words that divides no piece, so that words can be remembered.
    cut: Option<Cut>,
    owner: Owner,
}

enum Algorithm {
    Unigram(Unigram),
    Bpe(Bpe),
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
    words: Words,
    foresight: Foresight,
    unigram: unigram::Workspace,
    bpe: bpe::Workspace,
}

impl Segmenter {
    pub fn new(model_type: ModelType, pieces: &Pieces, matchable: &Matchable, ties: Ties) -> Result<Self, String> {
        let usable = || matchable.iter().filter(|&(id, _)| pieces.type_of(id) != PieceType::Unused);
        let algorithm = match model_type {
            ModelType::Unigram => Algorithm::Unigram(Unigram::new(pieces, matchable, ties)?),
            ModelType::Bpe => Algorithm::Bpe(Bpe::new(pieces, matchable)),
            ModelType::Word => {
                Algorithm::Word { ids: Trie::new(usable().map(|(id, key)| (key, id))), marker: pieces.marker }
            }
            ModelType::Char => {
                let whole =
                    |&(id, key): &(u32, &str)| key.chars().count() == 1 || pieces.type_of(id) == PieceType::UserDefined;
                Algorithm::Char { ids: Trie::new(usable().filter(whole).map(|(id, key)| (key, id))) }
            }
        };
        let is_safe = |cut: &Cut| !matchable.iter().any(|(_, key)| cut.divides(key));
        let cut = [Cut::BeforeSpacesAndPunctuation, Cut::BeforeSpaces, Cut::AfterSpaces].into_iter().find(is_safe);
        Ok(Self { algorithm, cut, owner: Owner::unique() })
    }

    /// Appends the id of each piece of `text`, or [`UNKNOWN`].
    pub fn segment(&self, text: &str, memo: &mut Memo, work: &mut Workspace, ids: &mut Vec<u32>) {
        if let Some(sampler) = &mut memo.sampler {
            return self.sample(text, sampler, work, ids);
        }
        let Workspace { words, foresight, unigram, bpe } = work;
        let foreseen = foresight.next(self.owner, text.strip_prefix(' ').unwrap_or(text));
        match (&self.algorithm, self.cut) {
            (Algorithm::Unigram(model), _) if let Some(foreseen) = foreseen.filter(|_| text.starts_with(' ')) => {
                foreseen.encode(memo, &mut model.sentence(foreseen.text(), unigram), ids);
            }
            (Algorithm::Unigram(model), Some(cut)) => {
                words.cut(text, cut);
                memo.encode(self.owner, words.text(), words.iter(), &mut model.sentence(text, unigram), ids);
            }
            (Algorithm::Bpe(model), Some(cut)) => {
                words.cut(text, cut);
                memo.encode(self.owner, words.text(), words.iter(), &mut model.sentence(text, bpe), ids);
            }
            _ => self.segment_whole(text, work, ids),
        }
    }

    pub fn scheme(&self) -> Option<Scheme> {
        match self.algorithm {
            Algorithm::Unigram(_) => Some(Scheme::Unigram),
            Algorithm::Bpe(_) => Some(Scheme::Dropout),
            Algorithm::Word { .. } | Algorithm::Char { .. } => None,
        }
    }

    fn sample(&self, text: &str, sampler: &mut Sampler, work: &mut Workspace, ids: &mut Vec<u32>) {
        match (&self.algorithm, sampler.draw) {
            (Algorithm::Unigram(model), Draw::Unigram { alpha, best }) if best != Some(1) => {
                model.sample(text, alpha, best, sampler, ids)
            }
            (Algorithm::Bpe(model), _) => model.sample(text, &mut work.bpe, sampler, ids),
            _ => self.segment_whole(text, work, ids),
        }
    }

    /// Prepares for the words of `texts`. One that normalizing will change is learnt in vain.
    pub fn foresee(&self, texts: &mut dyn Iterator<Item = &str>, memo: &mut Memo, work: &mut Workspace) {
        if let (Algorithm::Unigram(model), Some(cut)) = (&self.algorithm, self.cut) {
            model.teach(work.foresight.look(texts, cut, self.owner, memo), &mut work.unigram);
        }
    }

    /// [`Self::segment`] without words or a memo.
    pub fn segment_whole(&self, text: &str, work: &mut Workspace, ids: &mut Vec<u32>) {
        match &self.algorithm {
            Algorithm::Unigram(model) => model.sentence(text, &mut work.unigram).encode(0..text.len(), ids),
            Algorithm::Bpe(model) => model.sentence(text, &mut work.bpe).encode(0..text.len(), ids),
            Algorithm::Word { ids: known, .. } => {
                ids.extend(self.units(text).map(|word| known.get(word).unwrap_or(UNKNOWN)))
            }
            Algorithm::Char { ids: known } => {
                let mut rest = text;
                while !rest.is_empty() {
                    let (piece, id) = known.longest_prefix(rest).unwrap_or((self.first_unit(rest), UNKNOWN));
                    ids.push(id);
                    rest = &rest[piece.len()..];
                }
            }
        }
    }

    /// What one [`UNKNOWN`] at the start of `text` covers.
    pub fn first_unit<'t>(&self, text: &'t str) -> &'t str {
        let first = text.chars().next().map_or(0, char::len_utf8);
        match self.algorithm {
            Algorithm::Word { marker, .. } => text[first..].find(marker).map_or(text, |next| &text[..first + next]),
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
