//! Makes the input of the engine from an item: a text, words or messages, and entity mentions.

use serde::Deserialize;
use serde_json::value::RawValue;
use tokend_core::engine::{Content, Input, Size};
use tokend_core::model::chat::Chat;
use tokend_core::model::entities::Mentions;
use tokend_core::text::Strings;
use tokend_core::text::integer::Integer;

use super::Text;
use super::encode::{Item, Options};
use super::lists::{Items, parse_into};
use crate::server::http::error::ApiError;

impl Size for Item<'_> {
    fn size(&self) -> usize {
        self.text.as_deref().or(self.words.or(self.messages).map(RawValue::get)).map_or(0, str::len)
    }
}

impl Options<'_> {
    pub fn has_chat_options(&self) -> bool {
        self.add_generation_prompt.is_some()
            || self.chat_template.is_some()
            || self.tools.or(self.chat_template_kwargs).is_some()
    }

    /// What goes with any messages.
    pub fn chat(&self) -> Result<Chat<'_>, ApiError> {
        Ok(Chat {
            tools: self.tools.map(|tools| objects("tools", tools)).transpose()?,
            variables: self
                .chat_template_kwargs
                .map(|variables| object("chat_template_kwargs", variables))
                .transpose()?,
            add_generation_prompt: self.add_generation_prompt.unwrap_or(false),
            template: self.chat_template.as_deref(),
            ..Chat::default()
        })
    }
}

/// The JSON of `raw`, if that is a list of objects.
pub fn objects<'a>(key: &str, raw: &'a RawValue) -> Result<&'a str, ApiError> {
    let invalid = || ApiError::invalid_request(format!("`{key}` must be a list of objects"));
    let items = Items::deserialize(raw).map_err(|_| invalid())?;
    if items.kept.iter().all(|item| item.get().starts_with('{')) { Ok(raw.get()) } else { Err(invalid()) }
}

pub fn object<'a>(key: &str, raw: &'a RawValue) -> Result<&'a str, ApiError> {
    Some(raw.get())
        .filter(|json| json.starts_with('{'))
        .ok_or_else(|| ApiError::invalid_request(format!("`{key}` must be an object")))
}

/// An error if `content` has more bytes than `limit`.
#[inline]
pub fn within(content: Content, limit: usize) -> Result<Content, ApiError> {
    if content.bytes() > limit { Err(ApiError::text_too_large(content.bytes(), limit)) } else { Ok(content) }
}

fn words<'a>(key: &str, raw: &RawValue) -> Result<Content<'a>, ApiError> {
    let mut words = Strings::default();
    parse_into(raw, &mut words).map_err(|error| ApiError::invalid_request(format!("{key}: {error}")))?;
    Ok(Content::Words(words.into()))
}

impl<'a> Item<'a> {
    /// Checks that there is exactly one thing to encode, and at most one pair.
    #[inline]
    pub fn check(&self) -> Result<(), ApiError> {
        match (&self.text, self.words, self.messages, self.pair.is_some() && self.words_pair.is_some()) {
            (None, None, None, _) => {
                Err(ApiError::invalid_request("missing field `text`; send one of `text`, `words` and `messages`"))
            }
            (.., true) => {
                Err(ApiError::invalid_request("`pair` and `words_pair` cannot be combined; send only one of them"))
            }
            (_, None, None, _) | (None, _, None, _) | (None, None, ..) => Ok(()),
            _ => Err(ApiError::invalid_request(
                "`text`, `words` and `messages` cannot be combined; send only one of them",
            )),
        }
    }

    /// No text may have more bytes than `limit`.
    #[inline]
    pub fn into_input(self, chat: &Chat<'a>, limit: usize) -> Result<Input<'a>, ApiError> {
        self.check()?;
        let mentions = self.mentions(limit)?.map(Box::new);
        let text = match (self.words, self.messages) {
            (Some(raw), _) => words("words", raw)?,
            (_, Some(raw)) => Content::Messages(Chat { messages: objects("messages", raw)?, ..*chat }.into()),
            _ => Content::Text(self.text.unwrap_or_default().0),
        };
        let pair = self.words_pair.map(|raw| words("words_pair", raw)).transpose()?;
        let pair = self.pair.map(|pair| Content::Text(pair.0)).or(pair);
        Ok(Input { text: within(text, limit)?, pair: pair.map(|pair| within(pair, limit)).transpose()?, mentions })
    }

    /// A copy that owns no text.
    pub fn borrowed(&self) -> Item<'_> {
        let [text, pair] = [&self.text, &self.pair].map(|text| text.as_deref().map(|text| Text(text.into())));
        Item { text, pair, ..*self }
    }

    /// All that an encoding depends on, unless it has messages.
    pub fn parts(&self) -> [Option<&str>; 8] {
        let [a, b, c, d] = self.raw_mentions().map(|raw| raw.map(RawValue::get));
        let [words, words_pair] = [self.words, self.words_pair].map(|raw| raw.map(RawValue::get));
        [self.text.as_deref(), self.pair.as_deref(), words, words_pair, a, b, c, d]
    }

    /// The JSON of the spans and of the names, for the text and for its pair.
    fn raw_mentions(&self) -> [Option<&RawValue>; 4] {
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
