//! The layout: all of a document that its model does not see, as JSON.
//!
//! Clients store layouts, and bring them to other servers and later releases. So the meaning of a
//! released version never changes, and a layout is validated as it is parsed.

use std::borrow::Cow;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::error::Error;
use super::placement::{Joins, Position, VERY_END};
use super::spacing::Spacing;
use super::stand_ins;
use super::whitespace::is_space;
use crate::text::{Language, integer};

/// The version that is written. It is version 1 with more keys, all of them optional.
const VERSION: u64 = 2;
/// A respelled word may be restored many times, so its original is at most this many times as long.
const MAX_RESPELLED_GROWTH: usize = 4;

/// All of a document that its model does not see.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Layout<'a> {
    #[serde(deserialize_with = "integer::required")]
    version: u64,
    /// The writing of the target language, if that was named.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) target: Option<Spacing>,
    /// The target language itself, for a model that decodes by its rules.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) target_lang: Option<String>,
    /// The letters of the stand-ins, unless protection was off. Decoding then takes out the stand-ins
    /// that the model made up, and its unknown tokens.
    #[serde(borrow, default, skip_serializing_if = "Option::is_none")]
    pub(super) stem: Option<Cow<'a, str>>,
    #[serde(borrow)]
    pub(super) segments: Vec<SegmentLayout<'a>>,
    /// The white space at the end.
    #[serde(borrow)]
    pub(super) after: Cow<'a, str>,
}

/// The place of one segment.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SegmentLayout<'a> {
    /// The white space since the previous segment.
    #[serde(borrow)]
    pub before: Cow<'a, str>,
    #[serde(rename = "writing", default, skip_serializing_if = "Spacing::is_spaced")]
    pub spacing: Spacing,
    #[serde(borrow, default, skip_serializing_if = "Vec::is_empty")]
    pub protected: Vec<ProtectedSpan<'a>>,
    /// The source's own text that looks like a stand-in.
    #[serde(borrow, default, skip_serializing_if = "Vec::is_empty")]
    pub lookalikes: Vec<Cow<'a, str>>,
    #[serde(borrow, default, skip_serializing_if = "Vec::is_empty")]
    pub respelled: Vec<RespelledWord<'a>>,
}

/// A protected span.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ProtectedSpan<'a> {
    #[serde(borrow)]
    pub stand_in: Cow<'a, str>,
    #[serde(borrow)]
    pub text: Cow<'a, str>,
    /// The percentage of the segment's words that come before it. 100 is after the punctuation too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<u8>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub joins: Option<Joins>,
}

/// A capitalized word that the model saw in another spelling.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RespelledWord<'a> {
    #[serde(borrow)]
    pub seen: Cow<'a, str>,
    #[serde(borrow)]
    pub text: Cow<'a, str>,
}

/// The stand-ins of one segment.
#[derive(Default)]
pub(super) struct StandInIndex<'a> {
    /// The stem and the count of digits that they share, if there are any.
    pub shape: Option<(&'a str, usize)>,
    /// For each stand-in's number, its index in `protected`.
    pub indexes: HashMap<u32, usize>,
}

impl<'a> Layout<'a> {
    pub(super) fn new(
        segments: Vec<SegmentLayout<'a>>,
        after: &'a str,
        target: Option<Language>,
        stem: Option<&'a str>,
    ) -> Self {
        let target_lang = target.map(|language| language.base().to_owned()).filter(|code| !code.is_empty());
        Self {
            version: VERSION,
            target: target.map(Spacing::of_language),
            target_lang,
            stem: stem.map(Cow::from),
            segments,
            after: after.into(),
        }
    }

    pub fn parse(json: &'a str) -> Result<Self, Error> {
        #[derive(Deserialize)]
        #[serde(expecting = "an object with `version`")]
        struct Head {
            #[serde(deserialize_with = "integer::required")]
            version: u64,
        }

        let damaged = |error: serde_json::Error| Error::DamagedLayout(error.to_string());
        match serde_json::from_str(json).map_err(damaged)? {
            Head { version: 1..=VERSION } => {}
            Head { version } => return Err(Error::UnknownVersion(version)),
        }
        let layout: Self = serde_json::from_str(json).map_err(damaged)?;
        for (index, segment) in layout.segments.iter().enumerate() {
            segment.check().map_err(|cause| Error::DamagedLayout(format!("in segment {index}, {cause}")))?;
        }
        if !layout.after.chars().all(is_space) {
            return Err(Error::DamagedLayout("`after` is not white space".into()));
        }
        if !layout.stem.as_deref().is_none_or(stand_ins::is_stem) {
            return Err(Error::DamagedLayout("`stem` is not 1 to 8 ASCII letters".into()));
        }
        Ok(layout)
    }

    /// Whether the unknown token is to be left out of its hypotheses.
    pub(super) fn drops_unknown_tokens(&self) -> bool {
        self.stem.is_some()
    }

    /// Refuses any number of hypotheses but one for each segment.
    pub(super) fn check_count(&self, hypotheses: usize) -> Result<(), Error> {
        let segments = self.segments.len();
        if hypotheses == segments { Ok(()) } else { Err(Error::WrongCount { segments, hypotheses }) }
    }
}

impl SegmentLayout<'_> {
    fn check(&self) -> Result<(), &'static str> {
        if !self.before.chars().all(is_space) {
            return Err("`before` is not white space");
        }
        if self.protected.iter().any(|span| span.text.is_empty()) {
            return Err("a protected `text` is empty");
        }
        if self.protected.iter().any(|span| span.at.is_some_and(|at| at > VERY_END)) {
            return Err("an `at` is over 100");
        }
        if !self.respelled.iter().all(RespelledWord::is_plausible) {
            return Err("a respelled `text` is no spelling of its `seen`");
        }
        self.index().map(drop)
    }

    pub fn index(&self) -> Result<StandInIndex<'_>, &'static str> {
        let mut all = StandInIndex::default();
        for (index, span) in self.protected.iter().enumerate() {
            let parsed = stand_ins::parse(&span.stand_in);
            let (stem, digits, number) = parsed.ok_or("a stand-in is not letters and a number")?;
            if *all.shape.get_or_insert((stem, digits)) != (stem, digits) {
                return Err("the stand-ins differ in their letters or their length");
            }
            if all.indexes.insert(number, index).is_some() {
                return Err("a stand-in is listed twice");
            }
        }
        Ok(all)
    }
}

impl ProtectedSpan<'_> {
    pub fn position(&self) -> Position {
        Position { percent: self.at, joins: self.joins }
    }
}

impl RespelledWord<'_> {
    pub fn is_plausible(&self) -> bool {
        (1..=MAX_RESPELLED_GROWTH * self.seen.len()).contains(&self.text.len())
    }
}
