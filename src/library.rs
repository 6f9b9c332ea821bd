//! The crate's public face: one model, in the caller's own process.

use std::ops::Range;
use std::path::Path;

use crate::model::{DecodeOptions, EncodeOptions, Encoded, Field, Input, Model, Run, Scratch};
use crate::service::config::{HIGHEST_TEXT_LIMIT, Source};
use crate::text::OffsetUnit;

/// A loaded model, with the defaults of the HTTP API. Threads can share one.
pub struct Tokenizer(Model);

/// The tokens of one text, in the frame that its model needs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Encoding {
    /// Each token's text.
    pub tokens: Vec<String>,
    /// Each token's id. Empty for a model without a vocabulary.
    pub ids: Vec<u32>,
    /// The bytes of the text that each token came from; `0..0` for one of the frame.
    pub offsets: Vec<Range<usize>>,
}

/// Why a model did not load, or could not do what was asked. The message names the cause.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

fn error(cause: impl ToString) -> Error {
    Error(cause.to_string())
}

impl Tokenizer {
    /// Loads a built-in model by its name, such as `moses` or `t5`, or else the model that a TOML
    /// file describes, or that a file or folder is. Hub files are downloaded once.
    pub fn load(model: impl AsRef<Path>) -> Result<Self, Error> {
        Source::default().load(model.as_ref()).map(Self).map_err(error)
    }

    /// Tokenizes a text of up to 128 MiB.
    pub fn encode(&self, text: &str) -> Result<Encoding, Error> {
        if text.len() > HIGHEST_TEXT_LIMIT {
            return Err(error("the text is over 128 MiB; split it"));
        }
        let fields = self.0.default_fields().with(Field::Offsets);
        let options = EncodeOptions { offset_unit: OffsetUnit::Byte, ..EncodeOptions::new(fields) };
        self.0.check(&options).map_err(error)?;
        let mut batch = self.0.batch(&options);
        Scratch::with(|scratch| batch.push(Input { text, pair: None }, scratch)).map_err(error)?;
        let encoding = batch.encodings(0).next().expect("one text was encoded");

        let (spans, mut offsets) = (encoding.tokens().places.offsets.as_deref().unwrap_or_default(), Vec::new());
        encoding.for_each_run(|run| match run {
            Run::Text { rows, .. } => {
                offsets.extend(spans[rows].iter().map(|span| span.start as usize..span.end as usize))
            }
            frame => offsets.resize(offsets.len() + frame.len(), 0..0),
        });
        let (ids, tokens) = encoding.to_vec().into_iter().map(|(id, token)| (id, token.to_owned())).unzip();
        Ok(Encoding { tokens, ids: if fields.contains(Field::Ids) { ids } else { Vec::new() }, offsets })
    }

    /// The text of `ids`, without special tokens.
    pub fn decode(&self, ids: &[u32]) -> Result<String, Error> {
        self.text_of(Encoded::Ids(ids))
    }

    /// The same for `tokens`, which need not be in the vocabulary.
    pub fn decode_tokens(&self, tokens: impl IntoIterator<Item = impl AsRef<str>>) -> Result<String, Error> {
        self.text_of(Encoded::Tokens(&tokens.into_iter().collect()))
    }

    /// A name for this model's behaviour, the same that a server gives it.
    pub fn fingerprint(&self) -> String {
        self.0.fingerprint().to_string()
    }

    fn text_of(&self, encoded: Encoded) -> Result<String, Error> {
        let mut text = String::new();
        Scratch::with(|scratch| self.0.decode(encoded, &DecodeOptions::default(), scratch, &mut text))
            .map_err(error)?;
        Ok(text)
    }
}
