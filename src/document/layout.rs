//! All of a document that its model does not see.
//!
//! Clients store layouts, and bring them to other servers and later releases. So what version 1
//! means must never change, and nothing in a layout is believed unchecked.

use std::borrow::Cow;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::writing::Writing;
use super::{Error, sentences, stand_ins};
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
    pub(super) target: Option<Writing>,
    #[serde(borrow)]
    pub(super) segments: Vec<Slot<'a>>,
    /// The white space at the end.
    #[serde(borrow)]
    pub(super) after: Cow<'a, str>,
}

/// The place of one segment.
#[derive(Deserialize, Serialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Slot<'a> {
    /// The white space since the previous one.
    #[serde(borrow)]
    pub before: Cow<'a, str>,
    #[serde(default, skip_serializing_if = "Writing::is_spaced")]
    pub writing: Writing,
    #[serde(borrow, default, skip_serializing_if = "Vec::is_empty")]
    pub protected: Vec<Hidden<'a>>,
}

/// A protected span.
#[derive(Deserialize, Serialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = ProtectedSpan)]
pub(super) struct Hidden<'a> {
    #[serde(borrow)]
    pub stand_in: Cow<'a, str>,
    #[serde(borrow)]
    pub text: Cow<'a, str>,
}

/// The stand-ins of one segment.
#[derive(Default)]
pub(super) struct Key<'a> {
    /// The stem and the count of digits that they share, if there are any.
    pub shape: Option<(&'a str, usize)>,
    /// For each one's number, its place in `protected`.
    pub places: HashMap<u32, usize>,
}

impl<'a> Layout<'a> {
    pub(super) fn new(segments: Vec<Slot<'a>>, after: &'a str, target: Option<Writing>) -> Self {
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
        if !layout.after.chars().all(sentences::is_gap) {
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

impl Slot<'_> {
    fn check(&self) -> Result<(), &'static str> {
        if !self.before.chars().all(sentences::is_gap) {
            return Err("`before` is not white space");
        }
        if self.protected.iter().any(|hidden| hidden.text.is_empty()) {
            return Err("a protected `text` is empty");
        }
        self.key().map(drop)
    }

    pub fn key(&self) -> Result<Key<'_>, &'static str> {
        let mut key = Key::default();
        for (place, hidden) in self.protected.iter().enumerate() {
            let parsed = stand_ins::parse(&hidden.stand_in);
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
