//! A model's keys, with the names and defaults that Transformers gives them.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::subwords::{self, Subwords};
use super::words::{self, Case, Splitter, jumanpp, mecab, sudachi};
use super::{Japanese, KIND};
use crate::families::sentencepiece::Ties;
use crate::families::sentencepiece::embedded::Embedded;
use crate::model::load::{LoadError, Loader, Location, Recipe};
use crate::model::{Frame, Role, Specials, Tokenizer, entities};
use crate::parts::Vocabulary;
use crate::parts::wordpiece::WordPiece;
use crate::text::Strings;

const MAX_WORD_CHARS: usize = 100;

/// Keys that agree with each other.
#[derive(Deserialize)]
#[serde(try_from = "Keys")]
pub struct Settings {
    /// `vocab` or `spm_file`.
    file: Location,
    keys: Keys,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    vocab: Option<Location>,
    spm_file: Option<Location>,
    #[serde(default)]
    word_tokenizer_type: WordType,
    #[serde(default)]
    subword_tokenizer_type: SubwordType,
    do_word_tokenize: Option<bool>,
    do_subword_tokenize: Option<bool>,
    do_lower_case: Option<bool>,
    lower_case_first: Option<bool>,
    #[serde(default)]
    never_split: BTreeSet<String>,
    unk_token: Option<String>,
    sep_token: Option<String>,
    pad_token: Option<String>,
    cls_token: Option<String>,
    mask_token: Option<String>,
    mecab: Option<mecab::Settings>,
    sudachi: Option<sudachi::Settings>,
    jumanpp: Option<jumanpp::Settings>,
    entities: Option<entities::Settings>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum WordType {
    #[default]
    Basic,
    Mecab,
    Sudachi,
    Jumanpp,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum SubwordType {
    #[default]
    WordPiece,
    Character,
    SentencePiece,
}

impl TryFrom<Keys> for Settings {
    type Error = String;

    fn try_from(mut keys: Keys) -> Result<Self, String> {
        if keys.word_tokenizer_type == WordType::Jumanpp {
            keys.jumanpp.get_or_insert_default();
        }
        for (word_type, name, has_table) in [
            (WordType::Mecab, "mecab", keys.mecab.is_some()),
            (WordType::Sudachi, "sudachi", keys.sudachi.is_some()),
            (WordType::Jumanpp, "jumanpp", keys.jumanpp.is_some()),
        ] {
            match (word_type == keys.word_tokenizer_type, has_table) {
                (false, true) => return Err(format!("`[{name}]` needs `word_tokenizer_type = \"{name}\"`")),
                (true, false) if keys.do_word_tokenize != Some(false) => {
                    return Err(format!(
                        "`word_tokenizer_type = \"{name}\"` needs a `[{name}]` table with `dictionary`"
                    ));
                }
                _ => {}
            }
        }
        let names = [&keys.unk_token, &keys.sep_token, &keys.pad_token, &keys.cls_token, &keys.mask_token];
        if names.iter().any(|name| name.as_deref() == Some("")) {
            return Err("a special token cannot be empty".into());
        }
        match (keys.subword_tokenizer_type == SubwordType::SentencePiece, keys.vocab.take(), keys.spm_file.take()) {
            (false, Some(file), None) | (true, None, Some(file)) => Ok(Self { file, keys }),
            _ => Err("give `vocab`, or else `spm_file` with `subword_tokenizer_type = \"sentencepiece\"`".into()),
        }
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
        let mecab = self.keys.mecab.iter().flat_map(mecab::Settings::files);
        let sudachi = self.keys.sudachi.iter().map(|sudachi| &sudachi.dictionary);
        let entities = self.keys.entities.iter().map(|entities| &entities.vocab);
        [&self.file].into_iter().chain(mecab).chain(sudachi).chain(entities).collect()
    }

    fn load(&self, loader: &mut Loader) -> Result<Box<dyn Tokenizer>, LoadError> {
        let (subwords, specials) = self.subwords(loader)?;
        let entities = self.keys.entities.as_ref().map(|keys| keys.load(&subwords.vocabulary, loader)).transpose()?;
        Ok(Box::new(Japanese { specials, subwords, entities, splitter: self.keys.splitter(loader)? }))
    }
}

impl Settings {
    fn subwords(&self, loader: &mut Loader) -> Result<(Subwords, Specials), LoadError> {
        let keys = &self.keys;
        let subword_type =
            loader.option("subword_tokenizer_type", Some(keys.subword_tokenizer_type), SubwordType::default());
        let mut names = keys.special_tokens(loader).to_vec();
        names.extend(keys.entities.iter().flat_map(|entities| entities.markers(loader)));
        let (path, model, vocabulary) = if subword_type == SubwordType::SentencePiece {
            let file = loader.bytes("spm_file", &self.file)?;
            let model = Embedded::new(&file, Ties::default())?;
            let vocabulary = with_tokens(model.vocabulary().tokens().collect(), &names);
            (file.path, Some(model), vocabulary)
        } else {
            let (file, unknown) = (loader.text("vocab", &self.file)?, names[0]);
            if !file.contents.lines().any(|line| line == unknown) {
                let cause = format!(
                    "no line is just `{unknown}`; give one token a line with no space after it, or set `unk_token`"
                );
                return Err(file.fault(cause));
            }
            (file.path, None, with_tokens(file.contents.lines().collect(), &names))
        };

        let ids: Vec<_> = names.iter().map(|name| vocabulary.id(name).expect("it was added")).collect();
        let [unk, sep, pad, cls, mask] = std::array::from_fn(|index| ids[index]);
        let unknown = model.as_ref().and_then(Embedded::unknown).unwrap_or(unk);
        let roles =
            vec![(Role::Unk, unknown), (Role::Cls, cls), (Role::Sep, sep), (Role::Pad, pad), (Role::Mask, mask)];
        let frames = [Frame { before: vec![cls], after: vec![sep] }, Frame { before: Vec::new(), after: vec![sep] }];
        let specials = Specials::new(&vocabulary, roles, ids.iter().copied(), frames);
        let method = match model {
            Some(model) => subwords::Method::SentencePiece(model.into()),
            None if subword_type == SubwordType::Character => subwords::Method::Character,
            None => {
                let ordinary = vocabulary.tokens().map(|token| if names.contains(&token) { "" } else { token });
                subwords::Method::WordPiece(WordPiece::new(ordinary, unknown, MAX_WORD_CHARS))
            }
        };
        let markers = ids.into_iter().filter(|&id| id != unk && id != unknown).collect();
        let cuts = loader.option("do_subword_tokenize", keys.do_subword_tokenize, true);
        let specials = specials.map_err(|cause| LoadError::new(path.display(), cause))?;
        Ok((Subwords { vocabulary, unknown, markers, method, cuts }, specials))
    }
}

impl Keys {
    /// In the order in which Transformers adds them to a vocabulary that lacks them.
    fn special_tokens(&self, loader: &mut Loader) -> [&str; 5] {
        [
            ("unk_token", &self.unk_token, "[UNK]"),
            ("sep_token", &self.sep_token, "[SEP]"),
            ("pad_token", &self.pad_token, "[PAD]"),
            ("cls_token", &self.cls_token, "[CLS]"),
            ("mask_token", &self.mask_token, "[MASK]"),
        ]
        .map(|(key, named, default)| loader.option(key, named.as_deref(), default))
    }

    fn splitter(&self, loader: &mut Loader) -> Result<Splitter, LoadError> {
        let case = Case {
            lowers_text: loader.option("lower_case_first", self.lower_case_first, false),
            lowers_words: loader.option("do_lower_case", self.do_lower_case, false),
            never_split: loader.option("never_split", Some(self.never_split.clone()), BTreeSet::new()),
        };
        loader.option("word_tokenizer_type", Some(self.word_tokenizer_type), WordType::default());
        let method = match self {
            _ if !loader.option("do_word_tokenize", self.do_word_tokenize, true) => words::Method::None,
            Self { mecab: Some(mecab), .. } => mecab.load(loader)?,
            Self { sudachi: Some(sudachi), .. } => sudachi.load(loader)?,
            Self { jumanpp: Some(jumanpp), .. } => jumanpp.load(loader)?,
            _ => words::Method::Basic,
        };
        Ok(Splitter { method, case })
    }
}

/// The vocabulary of `tokens`, and after them of those `wanted` that they lack.
fn with_tokens(mut tokens: Strings, wanted: &[&str]) -> Vocabulary {
    for &token in wanted {
        if !tokens.iter().any(|known| known == token) {
            tokens.push(token);
        }
    }
    Vocabulary::new(tokens)
}
