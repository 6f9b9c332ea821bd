//! Options resolved against one model: defaults filled in, languages looked up, and whatever the
//! model cannot do for any text refused.
//!
//! A language comes from the request, else from the model's TOML, else from its package.

use super::options::{DecodeOptions, EncodeOptions};
use super::sample::Sample;
use crate::model::{
    Direction, Field, Fields, JoinOptions, Model, Padding, Result, Role, SegmentOptions, Side, Slot, Strategy, Tagging,
    TokenizeError,
};
use crate::text::{Language, OffsetUnit};

/// Everything that an encoding depends on, beside its model and its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EncodePlan {
    pub fields: Fields,
    pub side: Side,
    /// The language of the text, on whichever side that is.
    pub lang: Option<Language>,
    pub target_lang: Option<Language>,
    /// What fills the template's [`Slot::Language`].
    pub language_token: Option<u32>,
    /// Whether each text must bring its own `>>tag<<`.
    pub needs_tag: bool,
    pub offset_unit: OffsetUnit,
    pub add_special_tokens: bool,
    /// A chat template writes its own special tokens, so messages get no others unasked.
    pub adds_to_messages: bool,
    pub parse_special_tokens: bool,
    pub max_length: Option<usize>,
    pub truncation: Strategy,
    pub truncation_side: Direction,
    /// How many tokens overlap, if those that are cut off are to come as further encodings.
    pub stride: Option<usize>,
    pub padding: Option<Padding>,
    pub padding_side: Direction,
    pub sample: Option<Sample>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DecodePlan {
    pub side: Side,
    /// The language of the text, on whichever side that is.
    pub lang: Option<Language>,
    pub target_lang: Option<Language>,
    /// The unknown token is kept either way.
    pub skip_special_tokens: bool,
    pub cleans_up_spaces: bool,
    /// The number of tokens whose text has been shown, and whether more may follow.
    pub stream_from: usize,
    pub is_partial: bool,
    pub offsets: Option<OffsetUnit>,
    /// Whether a list may hold [`Tokens::NO_ID`](crate::model::Tokens::NO_ID) for an id to pass over.
    pub has_ignored_ids: bool,
}

impl EncodePlan {
    pub fn new(model: &Model, options: &EncodeOptions) -> Result<Self> {
        model.coverage.check(options.lang, options.target_lang, options.side == Some(Side::Target))?;
        let plan = Self::assuming_language(model, &options.or(&model.defaults))?;
        let Some(tokens) = model.side(plan.side).languages.tokens() else { return Ok(plan) };
        // A count or a mask is the same in every language.
        let shows_token =
            plan.add_special_tokens && (plan.fields.contains(Field::Tokens) || plan.fields.contains(Field::Ids));
        match tokens.tagging {
            Tagging::Both { .. } if shows_token && plan.lang.is_none() => tokens.missing().map_or(Ok(plan), Err),
            Tagging::Target if plan.add_special_tokens && plan.side == Side::Source => {
                Ok(Self { needs_tag: plan.language_token.is_none(), ..plan })
            }
            _ => Ok(plan),
        }
    }

    /// Fails if no request could be made with the model's defaults.
    pub fn check_defaults(model: &Model) -> Result<()> {
        Self::assuming_language(model, &EncodeOptions::default().or(&model.defaults)).map(drop)
    }

    /// Where the model needs a language and nothing names one, this does as its own library does:
    /// it takes English, or adds no tag. That suits only a comparison with that library.
    pub fn assuming_language(model: &Model, options: &EncodeOptions) -> Result<Self> {
        let side = options.side.unwrap_or(Side::Source);
        let pipeline = model.side(side);
        let (lang, target_lang) = requested_languages(model, options.lang, options.target_lang)?;
        let lang = match side {
            Side::Source => lang.or(model.lang),
            Side::Target => target_lang.or(lang).or(model.target_lang).or(model.lang),
        };
        let target_lang = target_lang.or(model.target_lang);
        let plan = Self {
            fields: options.fields.unwrap_or_else(|| model.default_fields()),
            side,
            lang,
            target_lang,
            language_token: pipeline.languages.tokens().and_then(|tokens| match tokens.tagging {
                Tagging::Both { .. } => tokens.id(lang).or_else(|| tokens.placeholder()),
                Tagging::Target => tokens.id(target_lang).filter(|_| side == Side::Source),
            }),
            needs_tag: false,
            offset_unit: options.offset_unit.unwrap_or_default(),
            add_special_tokens: options.add_special_tokens.unwrap_or(true),
            adds_to_messages: options.add_special_tokens == Some(true),
            parse_special_tokens: options.parse_special_tokens.unwrap_or(false),
            max_length: options.max_length,
            truncation: options.truncation.unwrap_or_default(),
            truncation_side: options.truncation_side.unwrap_or(pipeline.truncation_side),
            stride: options.stride,
            padding: options.padding,
            padding_side: options.padding_side.unwrap_or(pipeline.padding_side),
            sample: options.sample.map(|sample| sample.resolve(pipeline.segmenter.sampling())).transpose()?,
        };
        plan.check(model).map(|()| plan)
    }

    fn check(&self, model: &Model) -> Result<()> {
        let pipeline = model.side(self.side);
        if (self.fields.contains(Field::Ids) || self.fields.contains(Field::Unknown)) && pipeline.vocabulary().is_none()
        {
            return Err(TokenizeError::NoVocabulary);
        }
        if self.fields.contains(Field::Entities) && pipeline.entities.is_none() {
            return Err(TokenizeError::NoEntities);
        }
        let moves_tokens =
            self.stride.is_some() || [self.truncation_side, self.padding_side].contains(&Direction::Left);
        if moves_tokens && pipeline.entities.is_some() {
            let cause = "a model with entities does not support `stride`, or truncation or padding on the left";
            return Err(TokenizeError::Entities(format!("{cause}; leave out those options")));
        }
        if self.padding.is_some() && pipeline.special_tokens.id(Role::Pad).is_none() {
            return Err(TokenizeError::NoPadToken);
        }
        self.room(self.special_token_count(pipeline.template.slots(false))).map(drop)
    }

    /// Whether a few bytes can ask for any amount of output, so that nothing may be written before
    /// every text is tokenized.
    pub fn can_amplify(&self) -> bool {
        self.padding.is_some() || self.fields.contains(Field::Entities)
    }

    pub fn segment_options(&self) -> SegmentOptions {
        SegmentOptions { lang: self.lang, parse_special_tokens: self.parse_special_tokens, follows_token: false }
    }

    /// The special token that goes in `slot`, if any does.
    #[inline]
    pub(super) fn special_token(&self, slot: Slot) -> Option<u32> {
        match slot {
            Slot::Token(id) if self.add_special_tokens => Some(id),
            Slot::Language if self.add_special_tokens => self.language_token,
            _ => None,
        }
    }

    pub(super) fn special_token_count(&self, slots: &[(Slot, u32)]) -> usize {
        slots.iter().filter_map(|&(slot, _)| self.special_token(slot)).count()
    }

    /// How many tokens of text fit beside this many `special` ones.
    #[inline]
    pub(super) fn room(&self, special: usize) -> Result<usize> {
        let max_length = self.max_length.unwrap_or(usize::MAX);
        max_length.checked_sub(special).ok_or(TokenizeError::MaxLengthTooSmall { max_length, special })
    }
}

impl DecodePlan {
    pub fn new(model: &Model, options: &DecodeOptions) -> Result<Self> {
        let side = options.side.unwrap_or(Side::Target);
        let (lang, target_lang) = requested_languages(model, options.lang, options.target_lang)?;
        model.coverage.check(options.lang, options.target_lang, side == Side::Target)?;
        let (lang, target_lang) = (lang.or(model.lang), target_lang.or(model.target_lang));
        Ok(Self {
            side,
            lang: if side == Side::Target { target_lang.or(lang) } else { lang },
            target_lang,
            skip_special_tokens: options.skip_special_tokens.or(model.defaults.skip_special_tokens).unwrap_or(true),
            cleans_up_spaces: options
                .clean_up_tokenization_spaces
                .or(model.defaults.clean_up_tokenization_spaces)
                .unwrap_or(false),
            stream_from: options.stream_from.unwrap_or(0),
            is_partial: options.stream_from.is_some() && options.last != Some(true),
            offsets: options.offsets,
            has_ignored_ids: false,
        })
    }

    pub fn join_options(&self) -> JoinOptions {
        JoinOptions { lang: self.lang, skip_special_tokens: self.skip_special_tokens, ..JoinOptions::default() }
    }
}

fn requested_languages(
    model: &Model,
    lang: Option<&str>,
    target_lang: Option<&str>,
) -> Result<(Option<Language>, Option<Language>)> {
    let languages = &model.source.languages;
    Ok((
        lang.map(|code| languages.source(code)).transpose()?,
        target_lang.map(|code| languages.target(code)).transpose()?,
    ))
}
