//! Moses's tokenizer, with the tokens of sacremoses 0.2.0 or of opus-fast-mosestokenizer, and with
//! subword-nmt's BPE on top if it is asked for.
//!
//! A text is first edited: its [`punctuation`] normalized, its spaces cleaned. From then on a word
//! is a span of that draft. A dialect finds the spans, and [`emit`] spells them.

pub mod abbreviations;
mod classes;
mod detokenizer;
mod emit;
mod escape;
mod fast;
mod language;
mod protect;
pub mod punctuation;
mod quotes;
mod sacremoses;
#[rustfmt::skip]
mod tables;
#[cfg(test)]
mod tests;
mod words;

use serde::{Deserialize, Serialize};

use super::bpe::{self, Subwords};
use crate::model::load::{LoadError, Loader, Location, Recipe};
use crate::model::{DecodeOptions, Encoded, Language, Refusal, Scheme, Scratch, Tokenizer, Tokens};
use crate::text::Draft;
use language::Rules;
use protect::{Pattern, Protector};
use words::Word;

pub const KIND: &str = "moses";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    lang: Option<String>,
    target_lang: Option<String>,
    dialect: Option<Dialect>,
    escape: Option<bool>,
    aggressive_dash_splits: Option<bool>,
    #[serde(default)]
    protected_patterns: Vec<Pattern>,
    normalize_punctuation: Option<bool>,
    typographic_quotes: Option<bool>,
    bpe: Option<bpe::Settings>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum Dialect {
    Sacremoses,
    Fast,
}

impl Recipe for Settings {
    fn kind(&self) -> &'static str {
        KIND
    }

    fn revision(&self) -> u32 {
        let own = if self.protected_patterns.is_empty() { 1 } else { 2 };
        // A correction of the subwords is one of this kind too.
        own + self.bpe.as_ref().map_or(0, Recipe::revision)
    }

    fn files(&self) -> Vec<&Location> {
        self.bpe.iter().flat_map(Recipe::files).collect()
    }

    fn load(&self, loader: &mut Loader) -> Result<Box<dyn Tokenizer>, LoadError> {
        let dialect = loader.option("dialect", self.dialect, Dialect::Sacremoses);
        let sources = self.protected_patterns.iter().map(|pattern| &pattern.source).collect();
        loader.option("protected_patterns", Some(sources), Vec::new());
        Ok(Box::new(Moses {
            lang: language::find(loader.option("lang", self.lang.as_deref(), "en")),
            target_lang: loader.option("target_lang", Some(self.target_lang.as_deref()), None).map(language::find),
            dialect,
            escapes: loader.option("escape", self.escape, dialect == Dialect::Sacremoses),
            splits_dashes: loader.option("aggressive_dash_splits", self.aggressive_dash_splits, false),
            protected: self.protected_patterns.clone(),
            normalizes: loader.option("normalize_punctuation", self.normalize_punctuation, false),
            pairs_typographic_quotes: loader.option("typographic_quotes", self.typographic_quotes, false),
            bpe: self.bpe.as_ref().map(|settings| Subwords::load(settings, loader)).transpose()?,
        }))
    }
}

struct Moses {
    lang: Language,
    target_lang: Option<Language>,
    dialect: Dialect,
    escapes: bool,
    splits_dashes: bool,
    protected: Vec<Pattern>,
    normalizes: bool,
    pairs_typographic_quotes: bool,
    bpe: Option<Subwords>,
}

#[derive(Default)]
struct Workspace {
    draft: Draft,
    protector: Protector,
    words: Vec<Word>,
    emit: emit::Workspace,
    /// The tokens to decode, with spaces between them.
    line: String,
}

impl Moses {
    fn find_words(
        &self,
        text: &str,
        rules: &Rules,
        protector: &mut Protector,
        words: &mut Vec<Word>,
    ) -> Result<(), Refusal> {
        let mut split = |text: &str| match self.dialect {
            Dialect::Sacremoses => sacremoses::split(text, rules, self.splits_dashes, words),
            Dialect::Fast => fast::split(text, rules, self.splits_dashes, self.escapes, words),
        };
        if self.protected.is_empty() {
            split(text);
            return Ok(());
        }
        let mask = match self.dialect {
            Dialect::Sacremoses => sacremoses::MASK,
            Dialect::Fast => fast::MASK,
        };
        split(protector.mask(text, &self.protected, mask)?);
        protector.cut_at_spaces(text, words);
        Ok(())
    }
}

impl Tokenizer for Moses {
    fn languages(&self) -> Vec<&str> {
        language::codes()
    }

    fn language(&self, code: &str) -> Result<Language, Refusal> {
        Ok(language::find(code))
    }

    fn scheme(&self) -> Option<Scheme> {
        self.bpe.as_ref().map(|_| Scheme::Dropout)
    }

    fn encode(&self, text: &str, lang: Option<Language>, scratch: &mut Scratch, tokens: &mut Tokens) {
        let rules = Rules::of(lang.unwrap_or(self.lang));
        let (memo, Workspace { draft, protector, words, emit, .. }) = scratch.open();
        draft.reset(text, tokens.places.wants_offsets());
        if self.normalizes {
            rules.normalizer.normalize(draft);
        }
        if self.dialect == Dialect::Sacremoses {
            sacremoses::clean(draft);
        }
        match self.find_words(draft.as_str(), rules, protector, words) {
            Ok(()) => self.emit(draft, words, memo, emit, tokens),
            Err(refusal) => tokens.refuse(refusal),
        }
    }

    fn decode(&self, encoded: Encoded, options: &DecodeOptions, scratch: &mut Scratch, text: &mut String) {
        let Encoded::Tokens(tokens) = encoded else { return };
        let rules = Rules::of(options.target_lang.or(self.target_lang).or(options.lang).unwrap_or(self.lang));
        let (_, Workspace { draft, line, .. }) = scratch.open();
        // With a space at both ends, a split dash is found there too.
        line.replace_range(.., " ");
        match &self.bpe {
            Some(bpe) => _ = bpe.join(tokens.iter(), line),
            None => line.extend(tokens.iter().flat_map(|token| [" ", token]).skip(1)),
        }
        line.push(' ');
        draft.reset(line, false);
        draft.replace(" @-@ ", "-");
        if self.escapes {
            escape::unescape(draft);
        }
        detokenizer::join(draft.as_str(), rules.code, self.pairs_typographic_quotes, text);
    }
}
