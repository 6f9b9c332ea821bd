//! Moses's tokenizer, with the tokens of sacremoses 0.2.0 or of opus-fast-mosestokenizer, and with
//! subword-nmt's BPE on top if it is asked for.
//!
//! A text is first edited: its [`punctuation`] normalized, its spaces cleaned. From then on a word is a
//! span of the edited text. A dialect finds the spans, and [`emit`] makes tokens of them.

pub mod abbreviations;
mod classes;
mod detokenizer;
mod emit;
mod escape;
mod fast;
mod language;
pub mod preprocessing;
mod protect;
pub mod punctuation;
mod quotes;
mod sacremoses;
mod spacing;
#[rustfmt::skip]
mod tables;
#[cfg(test)]
mod tests;
mod words;

use serde::{Deserialize, Serialize};

use super::bpe::{self, Subwords};
use crate::families::KindSettings;
use crate::files::{LoadError, Loader, Location};
use crate::model::{
    Encoded, JoinOptions, Languages, Pace, Pipeline, Result, Sampling, Scratch, SegmentOptions, Segmenter, Side,
    TokenizeError, Tokens,
};
use crate::text::AlignedString;
use language::Rules;
use preprocessing::Filter;
use protect::{Pattern, Protector};
use words::Word;

pub const KIND: &str = "moses";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    dialect: Option<Dialect>,
    pub escape: Option<bool>,
    pub aggressive_dash_splits: Option<bool>,
    #[serde(default)]
    protected_patterns: Vec<Pattern>,
    pub normalize_punctuation: Option<bool>,
    typographic_quotes: Option<bool>,
    pub bpe: Option<bpe::Settings>,
    /// What a package's text goes through first.
    #[serde(skip)]
    pub filters: Vec<Filter>,
    /// Set for a package, whose text is not to be taken for English.
    #[serde(skip)]
    pub needs_language: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum Dialect {
    Sacremoses,
    Fast,
}

impl KindSettings for Settings {
    fn revision(&self) -> u32 {
        let own = if self.protected_patterns.is_empty() { 1 } else { 2 };
        // A correction of BPE changes this kind's tokens too.
        own + self.bpe.as_ref().map_or(0, KindSettings::revision)
    }

    fn files(&self) -> Vec<&Location> {
        self.bpe.iter().flat_map(KindSettings::files).collect()
    }

    fn check(&self) -> Result<(), String> {
        self.bpe.iter().try_for_each(KindSettings::check)
    }

    fn load(&self, loader: &mut Loader) -> Result<Pipeline, LoadError> {
        self.load_side(Side::Source, loader)
    }

    fn load_target(&self, loader: &mut Loader) -> Result<Option<Pipeline>, LoadError> {
        let differs = self.bpe.as_ref().is_some_and(|bpe| bpe.target_codes.is_some());
        differs.then(|| self.load_side(Side::Target, loader)).transpose()
    }
}

impl Settings {
    fn load_side(&self, side: Side, loader: &mut Loader) -> Result<Pipeline, LoadError> {
        let dialect = loader.option("dialect", self.dialect, Dialect::Sacremoses);
        let sources = self.protected_patterns.iter().map(|pattern| &pattern.source).collect();
        loader.option("protected_patterns", Some(sources), Vec::new());
        loader.option("lang", loader.info.lang.as_deref().map(language::code_of_rules), language::DEFAULT);
        loader.option("target_lang", Some(loader.info.target_lang.as_deref()), None);
        // This option changes no token, so the fingerprint has it as it is written.
        loader.option("typographic_quotes", self.typographic_quotes, false);
        let segmenter = Moses {
            dialect,
            escapes: loader.option("escape", self.escape, dialect == Dialect::Sacremoses),
            splits_dashes: loader.option("aggressive_dash_splits", self.aggressive_dash_splits, false),
            protected: self.protected_patterns.clone(),
            needs_language: self.needs_language,
            filters: loader.option("filters", Some(self.filters.clone()), Vec::new()),
            normalizes: loader.option("normalize_punctuation", self.normalize_punctuation, false),
            pairs_typographic_quotes: self.typographic_quotes.unwrap_or(true),
            bpe: self.bpe.as_ref().map(|settings| Subwords::load(settings, side, loader)).transpose()?,
        };
        let languages = Languages::Rules { codes: language::codes(), find: |code| Some(language::find(code)) };
        Ok(Pipeline { languages, ..Pipeline::new(segmenter) })
    }
}

struct Moses {
    dialect: Dialect,
    escapes: bool,
    splits_dashes: bool,
    protected: Vec<Pattern>,
    needs_language: bool,
    filters: Vec<Filter>,
    normalizes: bool,
    pairs_typographic_quotes: bool,
    bpe: Option<Subwords>,
}

#[derive(Default)]
struct Workspace {
    edited: AlignedString,
    protector: Protector,
    words: Vec<Word>,
    emit: emit::Workspace,
    /// The tokens to decode, with spaces between them.
    line: String,
}

impl Moses {
    fn rules(&self, options: SegmentOptions) -> Result<&'static Rules> {
        if self.needs_language && options.lang.is_none() {
            return Err(TokenizeError::MissingLanguage {
                known: format!("rules for {}", language::codes().join(", ")),
            });
        }
        Ok(Rules::of(options.lang))
    }

    /// Edits `text`, and finds the words of the result.
    #[inline]
    fn split(&self, text: &str, rules: &'static Rules, with_offsets: bool, work: &mut Workspace) -> Result<()> {
        let Workspace { edited, protector, words, .. } = work;
        edited.set(text, with_offsets);
        preprocessing::apply(&self.filters, rules, edited);
        if self.normalizes {
            rules.normalizer.normalize(edited);
        }
        if self.dialect == Dialect::Sacremoses {
            sacremoses::clean(edited);
        }
        self.find_words(edited.as_str(), rules, protector, words)
    }

    fn find_words(&self, text: &str, rules: &Rules, protector: &mut Protector, words: &mut Vec<Word>) -> Result<()> {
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

impl Segmenter for Moses {
    fn pace(&self) -> Pace {
        let subwords = self.bpe.as_ref().map_or(Pace::Quick, Subwords::pace);
        if self.protected.is_empty() { subwords } else { Pace::Unbounded }
    }

    fn max_growth(&self, text: &str) -> usize {
        if self.escapes && self.bpe.is_some() { escape::max_growth(text) } else { 0 }
    }

    fn sampling(&self) -> Option<Sampling> {
        self.bpe.as_ref().map(|_| Sampling::Dropout)
    }

    fn segment(&self, text: &str, options: SegmentOptions, scratch: &mut Scratch, tokens: &mut Tokens) -> Result<()> {
        let (rules, (context, work)) = (self.rules(options)?, scratch.open::<Workspace>());
        self.split(text, rules, tokens.positions.wants_offsets(), work)?;
        self.emit(&work.edited, &work.words, context, &mut work.emit, tokens)
    }

    fn segment_all(
        &self,
        texts: &[&str],
        options: SegmentOptions,
        scratch: &mut Scratch,
        tokens: &mut Tokens,
        ends: &mut Vec<usize>,
    ) -> Result<()> {
        let (rules, (context, work)) = (self.rules(options)?, scratch.open::<Workspace>());
        work.emit.all.clear();
        for text in texts {
            self.split(text, rules, false, work)?;
            self.collect(work.edited.as_str(), &work.words, &mut work.emit);
        }
        self.emit_all(context, &mut work.emit, tokens, ends)
    }

    fn join(&self, encoded: Encoded, options: JoinOptions, scratch: &mut Scratch, text: &mut String) -> Result<()> {
        let Encoded::Tokens(tokens) = encoded else { return Ok(()) };
        let rules = Rules::of(options.lang);
        let (_, Workspace { edited, line, .. }) = scratch.open();
        // With a space at both ends, a split dash is found there too.
        line.replace_range(.., " ");
        match &self.bpe {
            Some(bpe) => {
                let dangling = bpe.join(tokens.iter(), line);
                if dangling > 0 && options.is_partial {
                    line.truncate(line.rfind(' ').unwrap_or(0));
                } else if options.is_excerpt {
                    line.truncate(line.len() - dangling);
                }
            }
            None => line.extend(tokens.iter().flat_map(|token| [" ", token]).skip(1)),
        }
        line.push(' ');
        edited.set(line, false);
        edited.replace(" @-@ ", "-");
        if self.escapes {
            escape::unescape(edited);
        }
        detokenizer::join(edited.as_str(), rules.code, self.pairs_typographic_quotes, options.is_partial, text);
        Ok(())
    }
}
