//! The layout: all of a document that its model does not see, as JSON.
//!
//! Clients store layouts, and bring them to other servers and later releases. So the meaning of a
//! released version never changes, and a layout is validated as it is parsed.

mod part;
mod segment;
mod validation;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

pub use part::Part;
pub use segment::{
    Joins, LineBreak, MAX_TAGS, ProtectedSpan, RespelledWord, Role, SegmentLayout, StandInIndex, TagLayout, VERY_END,
};

use super::error::Error;
use super::spacing::Spacing;
use crate::text::integer;

/// The version that is written. It is version 1 with more keys, all of them optional.
pub const VERSION: u64 = 2;

/// All of a document that its model does not see.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Layout<'a> {
    #[serde(deserialize_with = "integer::required")]
    pub(super) version: u64,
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
    /// A document with markup, which the parts point into.
    #[serde(borrow, default, skip_serializing_if = "str::is_empty")]
    pub(super) source: Cow<'a, str>,
    /// The document as it was sent, if `source` is a rewriting of it.
    #[serde(borrow, default, skip_serializing_if = "Option::is_none")]
    pub(super) sent: Option<Cow<'a, str>>,
    #[serde(borrow)]
    pub(super) segments: Vec<SegmentLayout<'a>>,
    /// What follows the last segment.
    #[serde(borrow)]
    pub(super) after: Part<'a>,
}

impl<'a> Layout<'a> {
    pub fn parse(json: &'a str) -> Result<Self, Error> {
        #[derive(Deserialize)]
        #[serde(expecting = "an object with `version`")]
        struct Head {
            #[serde(deserialize_with = "integer::required")]
            version: u64,
        }

        let parsed = serde_json::from_str::<Self>(json);
        // A later version may have other keys, which is no damage.
        let version = match &parsed {
            Ok(layout) => Ok(layout.version),
            Err(_) => serde_json::from_str(json).map(|Head { version }| version),
        };
        let damaged = |error: serde_json::Error| Error::DamagedLayout(error.to_string());
        let layout = match version.map_err(damaged)? {
            1..=VERSION => parsed.map_err(damaged)?,
            version => return Err(Error::UnknownVersion(version)),
        };
        validation::check(layout.version, &layout.source, &layout.segments, &layout.after, layout.stem.as_deref())
            .map_err(Error::DamagedLayout)?;
        Ok(layout)
    }

    /// The most memory that it takes to parse `json` and to decode by it, the hypotheses aside.
    pub fn memory(json: &str) -> usize {
        4 * json.len() + memchr::memchr2_iter(b'{', b'[', json.as_bytes()).count() * size_of::<SegmentLayout>()
    }

    /// About how long its JSON is.
    pub fn size_hint(&self) -> usize {
        64 + 3 * self.source.len() + 32 * self.segments.len()
    }

    pub(super) fn text<'s>(&'s self, part: &'s Part) -> &'s str {
        part.text(&self.source)
    }
}
