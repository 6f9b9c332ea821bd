//! BERT's WordPiece, with the tokens of `BertWordPieceTokenizer` in tokenizers 0.22.
//!
//! Nothing in BERT looks across a space, so a text is first cut there. Most of the chunks are
//! cached as they stand, and only the others are normalized, split and looked up.

mod chunk_encoder;
mod classes;
mod decoder;
#[rustfmt::skip]
mod tables;
#[cfg(test)]
mod tests;
mod words;

use std::collections::BTreeSet;

use serde::Deserialize;

pub use words::Splitter;

use crate::algorithms::Vocabulary;
use crate::algorithms::word_cache::CacheId;
use crate::algorithms::wordpiece::{self, WordPiece};
use crate::families::KindSettings;
use crate::files::{LoadError, Loader, Location, required};
use crate::model::{
    Decoder, Encoded, JoinOptions, Numbered, Pipeline, Result, Role, SavedToken, Scratch, SegmentOptions, Segmenter,
    SpecialTokens, Template, Tokens,
};
use crate::text::Words;
use chunk_encoder::ChunkEncoder;

pub const KIND: &str = "bert";
const ACCENTED: &str = "àáâãäåçèéêëìíîïñòóôõöùúûüý";
const DEFAULT_MAX_WORD_CHARS: usize = 100;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub vocab: Option<Location>,
    pub do_basic_tokenize: Option<bool>,
    pub do_lower_case: Option<bool>,
    pub strip_accents: Option<bool>,
    pub tokenize_chinese_chars: Option<bool>,
    pub never_split: Option<BTreeSet<String>>,
    pub max_input_chars_per_word: Option<usize>,
    pub unk_token: Option<String>,
    pub cls_token: Option<String>,
    pub sep_token: Option<String>,
    pub pad_token: Option<String>,
    pub mask_token: Option<String>,
    #[serde(skip)]
    pub saved_tokens: Vec<SavedToken>,
}

impl Settings {
    /// For a vocabulary that comes without settings. An uncased one has no capital, and one that was
    /// made without accents has none of those. Single letters show that, since markers are longer.
    pub fn infer_case(&mut self, vocabulary: &str) {
        let single = |line: &str| line.trim_end().parse::<char>().ok();
        let letters: Vec<char> = vocabulary.lines().filter_map(single).collect();
        if letters.iter().any(|c| c.to_lowercase().ne([*c])) {
            self.do_lower_case = Some(false);
        } else if letters.iter().any(|c| ACCENTED.contains(*c)) {
            self.strip_accents.get_or_insert(false);
        }
    }

    /// The special tokens' ids. Only `[PAD]` and `[MASK]` may be missing, and only unnamed.
    fn roles(
        &self,
        vocabulary: &Vocabulary,
        saved: &Numbered,
        loader: &mut Loader,
    ) -> Result<Vec<(Role, u32)>, String> {
        let mut roles = Vec::new();
        for (role, key, named, default) in [
            (Role::Unk, "unk_token", &self.unk_token, "[UNK]"),
            (Role::Cls, "cls_token", &self.cls_token, "[CLS]"),
            (Role::Sep, "sep_token", &self.sep_token, "[SEP]"),
            (Role::Pad, "pad_token", &self.pad_token, "[PAD]"),
            (Role::Mask, "mask_token", &self.mask_token, "[MASK]"),
        ] {
            let token = loader.option(key, named.as_deref(), default);
            match saved.id(token).or_else(|| vocabulary.find(token)) {
                Some(id) => roles.push((role, id)),
                None if named.is_none() && matches!(role, Role::Pad | Role::Mask) => {}
                None => {
                    return Err(format!(
                        "the vocabulary has no token `{token}`; use a file with one token on each line, or set \
                         `{key}` to a token that it has"
                    ));
                }
            }
        }
        Ok(roles)
    }
}

impl KindSettings for Settings {
    fn files(&self) -> Vec<&Location> {
        self.vocab.iter().collect()
    }

    fn check(&self) -> Result<(), String> {
        required("vocab", self.vocab.as_ref()).map(drop)
    }

    fn load(&self, loader: &mut Loader) -> Result<Pipeline, LoadError> {
        let only_at_spaces = !loader.option("do_basic_tokenize", self.do_basic_tokenize, true);
        let lowercases = loader.option("do_lower_case", self.do_lower_case, true) && !only_at_spaces;
        let splitter = Splitter {
            only_at_spaces,
            lowercases,
            strips_accents: loader.option("strip_accents", self.strip_accents, lowercases),
            isolates_chinese: loader.option("tokenize_chinese_chars", self.tokenize_chinese_chars, true),
            never_split: loader.option("never_split", self.never_split.clone(), BTreeSet::new()),
        };
        let max_chars =
            loader.option("max_input_chars_per_word", self.max_input_chars_per_word, DEFAULT_MAX_WORD_CHARS);
        let file = loader.text("vocab", &self.vocab)?;
        let mut vocabulary = Vocabulary::new(file.contents.lines().map(str::trim_end).collect());
        let own = vocabulary.len() as u32;
        let saved = Numbered::new(&self.saved_tokens, &mut vocabulary, loader).map_err(|cause| file.error(cause))?;
        let roles = self.roles(&vocabulary, &saved, loader).map_err(|cause| file.error(cause))?;
        let [unknown, cls, sep] = [0, 1, 2].map(|index| roles[index].1);
        let special_tokens = SpecialTokens::new(&vocabulary, roles, []).map_err(|cause| file.error(cause))?;
        let decoder = Decoder::skipping(&vocabulary, special_tokens.skipped());
        // No word is cut into an added token. Nor into a special one, which punctuation otherwise breaks up.
        let is_piece = |id| id < own && !(only_at_spaces && special_tokens.ids().contains(&id));
        let pieces = (0..).zip(vocabulary.tokens()).map(|(id, token)| if is_piece(id) { token } else { "" });
        let wordpiece = WordPiece::new(pieces, unknown, max_chars);
        let segmenter = Bert::new(vocabulary, splitter, wordpiece);
        let pipeline =
            Pipeline { special_tokens, decoder, template: Template::bert(cls, sep), ..Pipeline::new(segmenter) };
        saved.add_to(pipeline, lowercases, loader).map_err(|cause| file.error(cause))
    }
}

pub struct Bert {
    vocabulary: Vocabulary,
    splitter: Splitter,
    wordpiece: WordPiece,
    cache_id: CacheId,
}

#[derive(Default)]
struct Workspace {
    chunks: Words,
    encoder: chunk_encoder::Workspace,
}

impl Bert {
    pub fn new(vocabulary: Vocabulary, splitter: Splitter, wordpiece: WordPiece) -> Self {
        Self { vocabulary, splitter, wordpiece, cache_id: CacheId::unique() }
    }

    /// Tells `end_text` the row at which each text ends. Positions are right only for a single text.
    #[inline]
    fn encode(&self, texts: &[&str], scratch: &mut Scratch, tokens: &mut Tokens, mut end_text: impl FnMut(usize)) {
        let (context, Workspace { chunks, encoder }) = scratch.open();
        chunks.set_texts(texts, |text, all| all.push_str(text));
        chunks.cut(self.splitter.cut());
        let mut encoder = ChunkEncoder::new(self, chunks.text(), encoder, &mut tokens.positions);
        context.cache.encode(self.cache_id, chunks, &mut encoder, |_, ids| {
            tokens.ids.extend_from_slice(ids);
            end_text(tokens.ids.len());
        });
    }
}

impl Segmenter for Bert {
    fn piece(&self, token: &str) -> Vec<u8> {
        token.strip_prefix(wordpiece::CONTINUATION).map_or_else(|| format!(" {token}"), str::to_owned).into()
    }

    fn vocabulary(&self) -> Option<&Vocabulary> {
        Some(&self.vocabulary)
    }

    fn segment(&self, text: &str, _: SegmentOptions, scratch: &mut Scratch, tokens: &mut Tokens) -> Result<()> {
        self.encode(&[text], scratch, tokens, drop);
        Ok(())
    }

    fn segment_all(
        &self,
        texts: &[&str],
        _: SegmentOptions,
        scratch: &mut Scratch,
        tokens: &mut Tokens,
        ends: &mut Vec<usize>,
    ) -> Result<()> {
        self.encode(texts, scratch, tokens, |end| ends.push(end));
        Ok(())
    }

    fn join(&self, encoded: Encoded, _: JoinOptions, _: &mut Scratch, text: &mut String) -> Result<()> {
        match encoded {
            Encoded::Ids(ids) => decoder::join(ids.iter().map(|&id| self.vocabulary.token(id)), text),
            Encoded::Tokens(tokens) => decoder::join(tokens.iter(), text),
        }
        Ok(())
    }
}
