//! BERT's WordPiece, with the tokens of `BertWordPieceTokenizer` in tokenizers 0.22.
//!
//! Nothing in BERT looks across a space, so a text is first cut there. Most of the chunks are
//! remembered as they stand, and only the others are normalized, split and looked up.

mod classes;
mod decoder;
mod sentence;
#[rustfmt::skip]
mod tables;
#[cfg(test)]
mod tests;
mod words;

use std::collections::BTreeSet;

use serde::Deserialize;

use crate::model::load::{LoadError, Loader, Location, Recipe};
use crate::model::{DecodeOptions, Encoded, Frame, Language, Role, Scratch, Specials, Tokenizer, Tokens};
use crate::parts::Vocabulary;
use crate::parts::memo::{Foresight, Owner};
use crate::parts::wordpiece::{self, WordPiece};
use crate::text::Words;
use sentence::{REGULAR, Sentence};
use words::Splitter;

pub const KIND: &str = "bert";
const DEFAULT_MAX_WORD_CHARS: usize = 100;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    vocab: Location,
    do_lower_case: Option<bool>,
    strip_accents: Option<bool>,
    tokenize_chinese_chars: Option<bool>,
    #[serde(default)]
    never_split: BTreeSet<String>,
    max_input_chars_per_word: Option<usize>,
    unk_token: Option<String>,
    cls_token: Option<String>,
    sep_token: Option<String>,
    pad_token: Option<String>,
    mask_token: Option<String>,
}

impl Settings {
    /// The special tokens' ids. Only `[PAD]` and `[MASK]` may be missing, and only unnamed.
    fn roles(&self, vocabulary: &Vocabulary, loader: &mut Loader) -> Result<Vec<(Role, u32)>, String> {
        let mut roles = Vec::new();
        for (role, key, named, default) in [
            (Role::Unk, "unk_token", &self.unk_token, "[UNK]"),
            (Role::Cls, "cls_token", &self.cls_token, "[CLS]"),
            (Role::Sep, "sep_token", &self.sep_token, "[SEP]"),
            (Role::Pad, "pad_token", &self.pad_token, "[PAD]"),
            (Role::Mask, "mask_token", &self.mask_token, "[MASK]"),
        ] {
            let token = loader.option(key, named.as_deref(), default);
            match vocabulary.id(token).filter(|_| !token.is_empty()) {
                Some(id) => roles.push((role, id)),
                None if named.is_none() && matches!(role, Role::Pad | Role::Mask) => {}
                None => return Err(format!("no line is `{token}`; give a file with one token a line, or set `{key}`")),
            }
        }
        Ok(roles)
    }
}

impl Recipe for Settings {
    fn kind(&self) -> &'static str {
        KIND
    }

    fn revision(&self) -> u32 {
        1
    }

    fn files(&self) -> Vec<&Location> {
        vec![&self.vocab]
    }

    fn load(&self, loader: &mut Loader) -> Result<Box<dyn Tokenizer>, LoadError> {
        let lowercases = loader.option("do_lower_case", self.do_lower_case, true);
        let splitter = Splitter {
            lowercases,
            strips_accents: loader.option("strip_accents", self.strip_accents, lowercases),
            isolates_chinese: loader.option("tokenize_chinese_chars", self.tokenize_chinese_chars, true),
            never_split: loader.option("never_split", Some(self.never_split.clone()), BTreeSet::new()),
        };
        let max_chars =
            loader.option("max_input_chars_per_word", self.max_input_chars_per_word, DEFAULT_MAX_WORD_CHARS);
        let file = loader.text("vocab", &self.vocab)?;
        let vocabulary = Vocabulary::new(file.contents.lines().map(str::trim_end).collect());
        let roles = self.roles(&vocabulary, loader).map_err(|cause| file.fault(cause))?;
        let [unknown, cls, sep] = [0, 1, 2].map(|index| roles[index].1);
        let frames = [Frame { before: vec![cls], after: vec![sep] }, Frame { before: Vec::new(), after: vec![sep] }];
        Ok(Box::new(Bert {
            specials: Specials::new(&vocabulary, roles, [], frames).map_err(|cause| file.fault(cause))?,
            wordpiece: WordPiece::new(vocabulary.tokens(), unknown, max_chars),
            vocabulary,
            splitter,
            owner: Owner::unique(),
        }))
    }
}

struct Bert {
    vocabulary: Vocabulary,
    specials: Specials,
    splitter: Splitter,
    wordpiece: WordPiece,
    owner: Owner,
}

#[derive(Default)]
struct Workspace {
    chunks: Words,
    sentence: sentence::Workspace,
    foresight: Foresight,
    wordpiece: wordpiece::Workspace,
}

impl Tokenizer for Bert {
    fn vocabulary(&self) -> Option<&Vocabulary> {
        Some(&self.vocabulary)
    }

    fn specials(&self) -> &Specials {
        &self.specials
    }

    fn encode(&self, text: &str, _: Option<Language>, scratch: &mut Scratch, tokens: &mut Tokens) {
        let (memo, work) = scratch.open::<Workspace>();
        // Foreseen words have their places in another text.
        if let Some(foreseen) = work.foresight.next(self.owner, text).filter(|_| !tokens.places.are_wanted()) {
            let mut sentence = Sentence::new(self, foreseen.text(), &mut work.sentence, &mut tokens.places);
            return foreseen.encode(memo, &mut sentence, &mut tokens.ids);
        }
        work.chunks.cut(text, self.splitter.cut());
        let mut sentence = Sentence::new(self, text, &mut work.sentence, &mut tokens.places);
        memo.encode(self.owner, work.chunks.text(), work.chunks.iter(), &mut sentence, &mut tokens.ids);
    }

    fn foresee(&self, texts: &mut dyn Iterator<Item = &str>, scratch: &mut Scratch) {
        let (memo, work) = scratch.open::<Workspace>();
        let unseen = work.foresight.look(texts, self.splitter.cut(), self.owner, memo);
        self.wordpiece.teach(unseen, self.splitter.plain_letter(), REGULAR, &mut work.wordpiece);
    }

    fn decode(&self, encoded: Encoded, options: &DecodeOptions, _: &mut Scratch, text: &mut String) {
        let is_kept =
            |token: &&str| !(options.skip_special_tokens && self.specials.is_skipped(token, &self.vocabulary));
        match encoded {
            Encoded::Ids(ids) => decoder::join(ids.iter().map(|&id| self.vocabulary.token(id)).filter(is_kept), text),
            Encoded::Tokens(tokens) => decoder::join(tokens.iter().filter(is_kept), text),
        }
    }
}
