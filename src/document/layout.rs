//! The layout: all of a document that its model does not see, as JSON.
//!
//! Clients store layouts, and bring them to other servers and later releases. So the meaning of a
//! released version never changes, and a layout is validated as it is parsed.

use std::borrow::Cow;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::error::Error;
use super::spacing::Spacing;
use super::stand_ins;
use super::whitespace::is_space;
use crate::model::whole;

const VERSION: u64 = 1;

/// All of a document that its model does not see.
#[derive(Deserialize, Serialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Layout<'a> {
    #[serde(deserialize_with = "whole::plain")]
    version: u64,
    /// The writing of the target language, if that was named.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) target: Option<Spacing>,
    #[serde(borrow)]
    pub(super) segments: Vec<SegmentLayout<'a>>,
    /// The white space at the end.
    #[serde(borrow)]
    pub(super) after: Cow<'a, str>,
}

/// The place of one segment.
#[derive(Deserialize, Serialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Slot)]
pub(super) struct SegmentLayout<'a> {
    /// The white space since the previous segment.
    #[serde(borrow)]
    pub before: Cow<'a, str>,
    #[serde(rename = "writing", default, skip_serializing_if = "Spacing::is_spaced")]
    pub spacing: Spacing,
    #[serde(borrow, default, skip_serializing_if = "Vec::is_empty")]
    pub protected: Vec<ProtectedSpan<'a>>,
}

/// A protected span.
#[derive(Deserialize, Serialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ProtectedSpan<'a> {
    #[serde(borrow)]
    pub stand_in: Cow<'a, str>,
    #[serde(borrow)]
    pub text: Cow<'a, str>,
}

/// The stand-ins of one segment.
#[derive(Default)]
pub(super) struct StandInIndex<'a> {
    /// The stem and the count of digits that they share, if there are any.
    pub shape: Option<(&'a str, usize)>,
    /// For each stand-in's number, its index in `protected`.
    pub places: HashMap<u32, usize>,
}

impl<'a> Layout<'a> {
    pub(super) fn new(segments: Vec<SegmentLayout<'a>>, after: &'a str, target: Option<Spacing>) -> Self {
        Self { version: VERSION, target, segments, after: after.into() }
    }

    pub fn parse(json: &'a str) -> Result<Self, Error> {
        #[derive(Deserialize)]
        #[serde(expecting = "an object with `version`")]
        struct Head {
            #[serde(deserialize_with = "whole::plain")]
            version: u64,
        }

        let damaged = |error: serde_json::Error| Error::DamagedLayout(error.to_string());
        match serde_json::from_str(json).map_err(damaged)? {
            Head { version: VERSION } => {}
            Head { version } => return Err(Error::UnknownVersion(version)),
        }
        let layout: Self = serde_json::from_str(json).map_err(damaged)?;
        for (index, slot) in layout.segments.iter().enumerate() {
            slot.check().map_err(|cause| Error::DamagedLayout(format!("in segment {index}, {cause}")))?;
        }
        if !layout.after.chars().all(is_space) {
            return Err(Error::DamagedLayout("`after` is not white space".into()));
        }
        Ok(layout)
    }

    /// Refuses any number of hypotheses but one for each segment.
    pub fn check_count(&self, hypotheses: usize) -> Result<(), Error> {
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
        self.key().map(drop)
    }

    pub fn key(&self) -> Result<StandInIndex<'_>, &'static str> {
        let mut key = StandInIndex::default();
        for (place, span) in self.protected.iter().enumerate() {
            let parsed = stand_ins::parse(&span.stand_in);
            let (stem, digits, number) = parsed.ok_or("a stand-in is not letters and a number")?;
            if *key.shape.get_or_insert((stem, digits)) != (stem, digits) {
                return Err("the stand-ins differ in their letters or their length");
            }
            if key.places.insert(number, place).is_some() {
                return Err("a stand-in is listed twice");
            }
        }
        Ok(key)
    }
}
