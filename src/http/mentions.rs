//! The entity mentions of an item.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::error::ApiError;
use super::wire::{self, Item};
use crate::model::entities::Mentions;
use crate::model::whole::Whole;
use crate::text::Strings;

impl Item<'_> {
    /// The JSON of the spans and of the names, for the text and for its pair.
    pub fn raw_mentions(&self) -> [Option<&RawValue>; 4] {
        [self.entity_spans, self.entities, self.entity_spans_pair, self.entities_pair]
    }

    /// A list may take as many bytes as a text, which bounds what parsing it takes.
    pub fn mentions(&self, limit: usize) -> Result<Option<[Mentions; 2]>, ApiError> {
        let Some(longest) = self.raw_mentions().into_iter().flatten().map(|raw| raw.get().len()).max() else {
            return Ok(None);
        };
        if longest > limit {
            return Err(ApiError::entities_too_large(longest, limit));
        }
        Ok(Some([
            parse(self.entity_spans, self.entities, "")?,
            parse(self.entity_spans_pair, self.entities_pair, "_pair")?,
        ]))
    }
}

fn parse(spans: Option<&RawValue>, names: Option<&RawValue>, suffix: &str) -> Result<Mentions, ApiError> {
    let refused = |key, error| ApiError::invalid_request(format!("{key}{suffix}: {error}"));
    let read_names = |raw| {
        let mut names = Strings::default();
        wire::parse_into(raw, &mut names).map(|()| names)
    };
    let spans = spans.map_or(Ok(Vec::new()), Vec::deserialize).map_err(|error| refused("entity_spans", error))?;
    Ok(Mentions {
        spans: spans.into_iter().map(|[Whole(start), Whole(end)]: [_; 2]| [start, end]).collect(),
        names: names.map(read_names).transpose().map_err(|error| refused("entities", error))?,
    })
}
