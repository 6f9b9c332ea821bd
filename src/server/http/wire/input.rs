//! Makes the input of the engine from an item, with its entity mentions.

use serde::Deserialize;
use serde_json::value::RawValue;
use tokend_core::engine::{Input, Size};
use tokend_core::model::entities::Mentions;
use tokend_core::text::Strings;
use tokend_core::text::integer::Integer;

use super::Text;
use super::encode::Item;
use super::lists::parse_into;
use crate::server::http::error::ApiError;

impl Size for Item<'_> {
    fn size(&self) -> usize {
        self.text.len()
    }
}

impl<'a> Item<'a> {
    /// No text may have more bytes than `limit`.
    #[inline]
    pub fn into_input(self, limit: usize) -> Result<Input<'a>, ApiError> {
        let longest = self.text.len().max(self.pair.as_deref().map_or(0, str::len));
        if longest > limit {
            return Err(ApiError::text_too_large(longest, limit));
        }
        Ok(Input {
            mentions: self.mentions(limit)?.map(Box::new),
            text: self.text.0,
            pair: self.pair.map(|pair| pair.0),
        })
    }

    /// A copy that owns no text.
    pub fn borrowed(&self) -> Item<'_> {
        Item { text: Text((*self.text).into()), pair: self.pair.as_deref().map(|pair| Text(pair.into())), ..*self }
    }

    /// The JSON of the spans and of the names, for the text and for its pair.
    pub fn raw_mentions(&self) -> [Option<&RawValue>; 4] {
        [self.entity_spans, self.entities, self.entity_spans_pair, self.entities_pair]
    }

    /// A list may take as many bytes as a text, which bounds what parsing it takes.
    fn mentions(&self, limit: usize) -> Result<Option<[Mentions; 2]>, ApiError> {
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
    let invalid = |key, error| ApiError::invalid_request(format!("{key}{suffix}: {error}"));
    let read_names = |raw| {
        let mut names = Strings::default();
        parse_into(raw, &mut names).map(|()| names)
    };
    let spans = spans.map_or(Ok(Vec::new()), Vec::deserialize).map_err(|error| invalid("entity_spans", error))?;
    Ok(Mentions {
        spans: spans.into_iter().map(|[Integer(start), Integer(end)]: [_; 2]| [start, end]).collect(),
        names: names.map(read_names).transpose().map_err(|error| invalid("entities", error))?,
    })
}
