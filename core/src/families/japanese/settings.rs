//! A model's keys, with the names and defaults that Transformers gives them.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Japanese;
use super::subwords::{self, Subwords};
use super::words::{self, Case, Splitter, jumanpp, mecab, sudachi};
use crate::algorithms::wordpiece::WordPiece;
use crate::algorithms::{Trie, Vocabulary};
use crate::families::KindSettings;
use crate::families::sentencepiece::Ties;
use crate::families::sentencepiece::embedded::Embedded;
use crate::files::{LoadError, Loader, Location, required};
use crate::model::{Decoder, Numbered, Pipeline, Role, SavedToken, SpecialTokens, Template, Truncation, entities};

const MAX_WORD_CHARS: usize = 100;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub vocab: Option<Location>,
    pub spm_file: Option<Location>,
    pub word_tokenizer_type: Option<WordType>,
    pub subword_tokenizer_type: Option<SubwordType>,
    pub do_word_tokenize: Option<bool>,
    pub do_subword_tokenize: Option<bool>,
    pub do_lower_case: Option<bool>,
    pub lower_case_first: Option<bool>,
    pub never_split: Option<BTreeSet<String>>,
    pub unk_token: Option<String>,
    pub sep_token: Option<String>,
    pub pad_token: Option<String>,
    pub cls_token: Option<String>,
    pub mask_token: Option<String>,
    pub mecab: Option<mecab::Settings>,
    pub sudachi: Option<sudachi::Settings>,
    pub jumanpp: Option<jumanpp::Settings>,
    pub entities: Option<entities::Settings>,
    #[serde(skip)]
    pub saved_tokens: Vec<SavedToken>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum WordType {
    #[default]
    Basic,
    Mecab,
    Sudachi,
    Jumanpp,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SubwordType {
    #[default]
    WordPiece,
    Character,
    SentencePiece,
}

impl KindSettings for Settings {
    fn check(&self) -> Result<(), String> {
        let splits_words = self.do_word_tokenize != Some(false);
        for (word_type, name, has_table) in [
            (WordType::Mecab, "mecab", self.mecab.is_some()),
            (WordType::Sudachi, "sudachi", self.sudachi.is_some()),
            (WordType::Jumanpp, "jumanpp", self.jumanpp.is_some()),
        ] {
            match (Some(word_type) == self.word_tokenizer_type, has_table) {
                (false, true) => {
                    return Err(format!(
                        "the `[{name}]` table is used only with `word_tokenizer_type = \"{name}\"`; set that, or \
                         remove the table"
                    ));
                }
                (true, false) if splits_words && word_type != WordType::Jumanpp => {
                    return Err(format!(
                        "`word_tokenizer_type = \"{name}\"` needs a `[{name}]` table with `dictionary`"
                    ));
                }
                _ => {}
            }
        }
        self.mecab.iter().try_for_each(|mecab| required("mecab.dictionary", mecab.dictionary.as_ref()).map(drop))?;
        self.sudachi.iter().try_for_each(|it| required("sudachi.dictionary", it.dictionary.as_ref()).map(drop))?;
        let names = [&self.unk_token, &self.sep_token, &self.pad_token, &self.cls_token, &self.mask_token];
        if names.iter().any(|name| name.as_deref() == Some("")) {
            return Err("a special token cannot be empty".into());
        }
        match (self.subword_tokenizer_type == Some(SubwordType::SentencePiece), &self.vocab, &self.spm_file) {
            (false, Some(_), None) | (true, None, Some(_)) => Ok(()),
            _ => {
                Err("set either `vocab`, or `spm_file` together with `subword_tokenizer_type = \"sentencepiece\"`"
                    .into())
            }
        }
    }

    fn files(&self) -> Vec<&Location> {
        let mecab = self.mecab.iter().flat_map(mecab::Settings::files);
        let sudachi = self.sudachi.iter().flat_map(|sudachi| &sudachi.dictionary);
        let entities = self.entities.iter().map(|entities| &entities.vocab);
        self.vocab.iter().chain(&self.spm_file).chain(mecab).chain(sudachi).chain(entities).collect()
    }

    fn load(&self, loader: &mut Loader) -> Result<Pipeline, LoadError> {
        let (subwords, special_tokens, template, saved) = self.subwords(loader)?;
        let entities =
            self.entities.as_ref().map(|settings| settings.load(&subwords.vocabulary, loader)).transpose()?;
        let splitter = self.splitter(loader)?;
        let lowercases = splitter.case.lowers_text;
        let pipeline = Pipeline {
            special_tokens,
            template,
            entities,
            decoder: Decoder::skipping(&subwords.vocabulary, subwords.markers.iter().copied()),
            truncation: Truncation::FavourText,
            ..Pipeline::new(Japanese { splitter, subwords })
        };
        saved.add_to(pipeline, lowercases, loader).map_err(|cause| LoadError::new(loader.folder.display(), cause))
    }
}

impl Settings {
    fn subwords(&self, loader: &mut Loader) -> Result<(Subwords, SpecialTokens, Template, Numbered), LoadError> {
        let subword_type = loader.option("subword_tokenizer_type", self.subword_tokenizer_type, SubwordType::default());
        let mut names = self.special_tokens(loader).to_vec();
        names.extend(self.entities.iter().flat_map(|entities| entities.markers(loader)));
        let (path, model, mut vocabulary) = if subword_type == SubwordType::SentencePiece {
            let file = loader.bytes("spm_file", &self.spm_file)?;
            let model = Embedded::new(&file, Ties::default())?;
            let vocabulary = Vocabulary::new(model.vocabulary().tokens().collect());
            (file.path, Some(model), vocabulary)
        } else {
            let (file, unknown) = (loader.text("vocab", &self.vocab)?, names[0]);
            let saved = self.saved_tokens.iter().map(|saved| saved.token.content.as_str());
            if !file.contents.lines().chain(saved).any(|line| line == unknown) {
                let cause = format!(
                    "the vocabulary has no token `{unknown}`; use a file with one token on each line and no space \
                     after it, or set `unk_token` to a token that it has"
                );
                return Err(file.error(cause));
            }
            (file.path, None, Vocabulary::new(file.contents.lines().collect()))
        };
        let own = vocabulary.len();
        // These get the same ids below, and so need not reach the fingerprint.
        let is_usual = |SavedToken { id, token }: &SavedToken| id.is_none() && names.contains(&&*token.content);
        let saved = if self.saved_tokens.iter().all(is_usual) { &[] } else { &self.saved_tokens[..] };
        let saved = Numbered::new(saved, &mut vocabulary, loader);
        let saved = saved.map_err(|cause| LoadError::new(path.display(), cause))?;
        append_missing(&mut vocabulary, &names);

        let ids: Vec<_> = names.iter().map(|name| vocabulary.id(name).expect("it was added")).collect();
        let [unk, sep, pad, cls, mask] = std::array::from_fn(|index| ids[index]);
        let unknown = model.as_ref().and_then(Embedded::unknown).unwrap_or(unk);
        let roles =
            vec![(Role::Unk, unknown), (Role::Cls, cls), (Role::Sep, sep), (Role::Pad, pad), (Role::Mask, mask)];
        let special_tokens = SpecialTokens::new(&vocabulary, roles, ids.iter().copied());
        let method = match model {
            Some(model) => subwords::Method::SentencePiece(model.into()),
            None if subword_type == SubwordType::Character => subwords::Method::Character,
            None => {
                let ordinary = (0..).zip(vocabulary.tokens());
                let ordinary = ordinary.map(|(id, token)| if id >= own || names.contains(&token) { "" } else { token });
                subwords::Method::WordPiece(WordPiece::new(ordinary, unknown, MAX_WORD_CHARS))
            }
        };
        let markers = Vec::from_iter(ids.into_iter().filter(|&id| id != unk && id != unknown));
        let listed = vocabulary.tokens().filter_map(|token| Some((token, vocabulary.id(token)?)));
        let ids = Trie::new(listed.filter(|(_, id)| !markers.contains(id)));
        let cuts = loader.option("do_subword_tokenize", self.do_subword_tokenize, true);
        let special_tokens = special_tokens.map_err(|cause| LoadError::new(path.display(), cause))?;
        Ok((
            Subwords { vocabulary, unknown, markers, ids, method, cuts },
            special_tokens,
            Template::bert(cls, sep),
            saved,
        ))
    }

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
            never_split: loader.option("never_split", self.never_split.clone(), BTreeSet::new()),
        };
        loader.option("word_tokenizer_type", self.word_tokenizer_type, WordType::default());
        let method = match self {
            _ if !loader.option("do_word_tokenize", self.do_word_tokenize, true) => words::Method::None,
            Self { mecab: Some(mecab), .. } => mecab.load(loader)?,
            Self { sudachi: Some(sudachi), .. } => sudachi.load(loader)?,
            Self { jumanpp: Some(jumanpp), .. } => jumanpp.load(loader)?,
            Self { word_tokenizer_type: Some(WordType::Jumanpp), .. } => jumanpp::Settings::default().load(loader)?,
            _ => words::Method::Basic,
        };
        Ok(Splitter { method, case })
    }
}

fn append_missing(vocabulary: &mut Vocabulary, wanted: &[&str]) {
    for &token in wanted {
        if vocabulary.id(token).is_none() {
            vocabulary.insert(&[(vocabulary.len() as u32, token)].into());
        }
    }
}
