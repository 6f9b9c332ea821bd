//! The stages between a text and its tokens, as data. No stage wraps another.
//!
//! ```text
//! encode   added tokens → normalizer → normalized added tokens → segmenter → id map → trimming → template
//! decode   decoder's skipping → id map → segmenter → decoder's clean-up
//! ```
//!
//! The template, truncation and padding copy no token, so the engine applies them as views.

use std::sync::Arc;

use super::added_tokens::{Part, TokenFinder};
use super::decoder::Decoder;
use super::entities::Entities;
use super::error::{Result, TokenizeError};
use super::id_map::IdMap;
use super::languages::Languages;
use super::scratch::Scratch;
use super::segmenter::{Encoded, JoinOptions, SegmentOptions, Segmenter};
use super::special_tokens::SpecialTokens;
use super::template::Template;
use super::token_texts::TokenTexts;
use super::tokens::Tokens;
use super::trimming::Trimming;
use super::truncation::{Direction, Truncation};
use crate::algorithms::Vocabulary;
use crate::files::Shared;
use crate::text::{AlignedString, Span, Strings};

/// Measured on XLM-R, o200k and Marian, and rounded up.
const BYTES_PER_OWN_TOKEN: usize = 170;
const BYTES_PER_MAPPED_TOKEN: usize = 30;

pub type Normalize = dyn Fn(&mut AlignedString, SegmentOptions) + Send + Sync;

pub struct Pipeline {
    pub special_tokens: SpecialTokens,
    /// What the training text went through before it reached the segmenter.
    pub normalizers: Vec<Box<Normalize>>,
    /// Whether the first of them is a default of tokend's, which the model's library leaves out.
    pub is_normalizer_implied: bool,
    pub segmenter: Arc<dyn Segmenter>,
    pub id_map: Option<IdMap>,
    pub trimming: Option<Trimming>,
    pub template: Template,
    pub decoder: Decoder,
    pub truncation: Truncation,
    pub truncation_side: Direction,
    pub padding_side: Direction,
    pub languages: Languages,
    /// For a model that takes entities beside its tokens.
    pub entities: Option<Entities>,
    /// Whether a word that comes already split gets a space before it.
    pub spaces_words: bool,
    /// The step of a `tokenizer.json` for which it runs on the tokenizers library.
    pub foreign_step: Option<String>,
}

impl Pipeline {
    /// A pipeline with no other stage than `segmenter`.
    pub fn new(segmenter: impl Segmenter + 'static) -> Self {
        Self::sharing(Arc::new(segmenter))
    }

    /// As [`Self::new`], for a segmenter that other models may have too.
    pub fn sharing(segmenter: Arc<dyn Segmenter>) -> Self {
        Self {
            special_tokens: SpecialTokens::default(),
            normalizers: Vec::new(),
            is_normalizer_implied: false,
            segmenter,
            id_map: None,
            trimming: None,
            template: Template::default(),
            decoder: Decoder::default(),
            truncation: Truncation::FavourLonger,
            truncation_side: Direction::Right,
            padding_side: Direction::Right,
            languages: Languages::Ignored,
            entities: None,
            spaces_words: false,
            foreign_step: None,
        }
    }

    /// Gives up its segmenter if another model has one with this `key`, which is all that it was built from.
    pub fn deduplicated(self, key: &str) -> Self {
        static SEGMENTERS: Shared<dyn Segmenter> = Shared::new();
        Self { segmenter: SEGMENTERS.get_or([key], &self.segmenter), ..self }
    }

    /// About how much memory its tables take.
    pub fn bytes(&self) -> usize {
        let own = self.segmenter.vocabulary().map_or(0, Vocabulary::len) * BYTES_PER_OWN_TOKEN;
        own + self.id_map.as_ref().map_or(0, |it| it.vocabulary.len()) * BYTES_PER_MAPPED_TOKEN
    }

    /// Takes the ids from `vocabulary`. `special_tokens` must include the unknown token.
    pub fn with_ids(self, vocabulary: Vocabulary, special_tokens: SpecialTokens) -> Self {
        let unknown = special_tokens.unknown.expect("a vocabulary without one is refused");
        let decoder = Decoder::skipping(&vocabulary, special_tokens.skipped());
        let id_map = Some(IdMap::new(vocabulary, unknown, self.segmenter.vocabulary(), self.special_tokens.unknown));
        Self { special_tokens, id_map, decoder, ..self }
    }

    /// `None` for a model without ids.
    pub fn vocabulary(&self) -> Option<&Vocabulary> {
        self.id_map.as_ref().map(|id_map| &*id_map.vocabulary).or_else(|| self.segmenter.vocabulary())
    }

    pub fn check_id(&self, id: i128) -> Result<()> {
        let size = self.vocabulary().ok_or(TokenizeError::NoVocabulary)?.len();
        if (0..size as i128).contains(&id) { Ok(()) } else { Err(TokenizeError::IdOutOfRange { id, size }) }
    }

    /// Appends the tokens of `text`, with offsets in bytes.
    #[inline]
    pub fn encode(
        &self,
        text: &str,
        options: SegmentOptions,
        scratch: &mut Scratch,
        tokens: &mut Tokens,
    ) -> Result<()> {
        let first = tokens.len();
        let outcome = match self.special_tokens.found_by_segmenter {
            true => self.normalize(text, options, scratch, tokens),
            false => self.split(&self.special_tokens.written, text, options, scratch, tokens, Self::normalize),
        };
        if let (Some(trimming), Ok(())) = (&self.trimming, &outcome) {
            trimming.apply(text, self.vocabulary().expect("a file that trims has one"), first, tokens);
        }
        scratch.shrink_after(text.len());
        outcome
    }

    /// As [`Segmenter::segment_all`], through every stage. `None` if some text fails or has an added
    /// token: the caller then drops whatever was appended, and encodes them one by one.
    pub fn encode_all(
        &self,
        texts: &[&str],
        options: SegmentOptions,
        scratch: &mut Scratch,
        tokens: &mut Tokens,
        ends: &mut Vec<usize>,
    ) -> Option<()> {
        let SpecialTokens { written, normalized, found_by_segmenter, .. } = &self.special_tokens;
        let has_token = |finder: &TokenFinder, texts: &[&str]| {
            // An empty text counts too, since splitting keeps it from the next stage.
            let is_split = |text: &&str| text.is_empty() || finder.find_in(text).next().is_some();
            finder.is_needed(options.parse_special_tokens) && texts.iter().any(is_split)
        };
        if !found_by_segmenter && has_token(written, texts) {
            return None;
        }
        let mut segment = |texts: &[&str], scratch: &mut Scratch| {
            if has_token(normalized, texts) {
                return None;
            }
            self.mapping_ids(scratch, tokens, |scratch, tokens| {
                self.segmenter.segment_all(texts, options, scratch, tokens, ends)
            })
            .ok()
        };
        if self.normalizers.is_empty() {
            return segment(texts, scratch);
        }
        scratch.lend(|(one, all): &mut (AlignedString, Strings), scratch| {
            all.clear();
            for text in texts {
                one.set(text, false);
                self.normalizers.iter().for_each(|normalize| normalize(one, options));
                all.push(one.as_str());
            }
            segment(&Vec::from_iter(all.iter()), scratch)
        })
    }

    /// Takes the tokens of `finder` out of `text`, and hands the texts between them to the `next` stage.
    #[inline]
    fn split(
        &self,
        finder: &TokenFinder,
        text: &str,
        mut options: SegmentOptions,
        scratch: &mut Scratch,
        tokens: &mut Tokens,
        next: impl Fn(&Self, &str, SegmentOptions, &mut Scratch, &mut Tokens) -> Result<()>,
    ) -> Result<()> {
        if !finder.is_needed(options.parse_special_tokens) {
            return next(self, text, options, scratch, tokens);
        }
        let mut words = 0;
        finder.split(text, options.parse_special_tokens, |part| {
            let first = tokens.len();
            match part {
                Part::Text(range) => {
                    next(self, &text[range.clone()], options, scratch, tokens)?;
                    words = tokens.positions.relocate(first, range.start, words);
                }
                Part::Token(id, range) => {
                    tokens.push(id, Span::new(range.start, range.end), words);
                    if self.vocabulary().is_some_and(|known| *known.token(id) != text[range.clone()]) {
                        tokens.set_last_text(|own| own.push_str(&text[range]));
                    }
                    words += 1;
                }
            }
            options.follows_token = true;
            Ok(())
        })
    }

    #[inline]
    fn normalize(&self, text: &str, options: SegmentOptions, scratch: &mut Scratch, tokens: &mut Tokens) -> Result<()> {
        let finder = &self.special_tokens.normalized;
        if self.normalizers.is_empty() {
            return self.split(finder, text, options, scratch, tokens, Self::segment);
        }
        scratch.lend(|normalized: &mut AlignedString, scratch| {
            let first = tokens.len();
            normalized.set(text, tokens.positions.wants_offsets());
            self.normalizers.iter().for_each(|normalize| normalize(normalized, options));
            self.split(finder, normalized.as_str(), options, scratch, tokens, Self::segment)?;
            tokens.positions.align(first, normalized);
            Ok(())
        })
    }

    #[inline]
    fn segment(&self, text: &str, options: SegmentOptions, scratch: &mut Scratch, tokens: &mut Tokens) -> Result<()> {
        self.mapping_ids(scratch, tokens, |scratch, tokens| self.segmenter.segment(text, options, scratch, tokens))
    }

    /// Takes the tokens that `segment` appends through the id map.
    #[inline]
    fn mapping_ids(
        &self,
        scratch: &mut Scratch,
        tokens: &mut Tokens,
        segment: impl FnOnce(&mut Scratch, &mut Tokens) -> Result<()>,
    ) -> Result<()> {
        let Some(id_map) = &self.id_map else { return segment(scratch, tokens) };
        scratch.lend(|texts: &mut TokenTexts, scratch| {
            let first = tokens.len();
            tokens.with_texts_in(texts, |tokens| segment(scratch, tokens))?;
            id_map.apply(self.segmenter.vocabulary(), texts, first, tokens);
            Ok(())
        })
    }

    /// Appends the text of `encoded` to `text`.
    pub fn decode(
        &self,
        encoded: Encoded,
        options: JoinOptions,
        scratch: &mut Scratch,
        text: &mut String,
    ) -> Result<()> {
        let start = text.len();
        let outcome = self.join(encoded, options, scratch, text);
        self.decoder.clean_up(text, start, options);
        scratch.shrink_after(text.len() - start);
        outcome
    }

    /// As [`decode`](Self::decode), less the clean-up.
    #[inline]
    pub fn join(&self, encoded: Encoded, options: JoinOptions, scratch: &mut Scratch, text: &mut String) -> Result<()> {
        if let Encoded::Ids(ids) = encoded {
            self.check_id(ids.iter().copied().max().unwrap_or(0).into())?;
        }
        let Some(vocabulary) = self.vocabulary().filter(|_| self.decoder.skips_any()) else {
            return self.segmenter.join(encoded, options, scratch, text);
        };
        scratch.lend(|[kept, own]: &mut [(Vec<u32>, Strings); 2], scratch| {
            let encoded = self.decoder.prepare(encoded, options, vocabulary, kept);
            let encoded = self.id_map.as_ref().map_or(encoded, |id_map| id_map.undo(encoded, &mut own.0, &mut own.1));
            self.segmenter.join(encoded, options, scratch, text)
        })
    }
}
