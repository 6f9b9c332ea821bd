//! The crate's public face: one model, in the caller's own process.

mod options;

use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use rayon::{ThreadPool, ThreadPoolBuilder};
use tokend_core::engine::{self, DecodePlan, Driver, EncodePlan, ListBuffers, Size, Threads};
use tokend_core::model::{Encoded, Field, Model, TokenizeError};
use tokend_core::output::arrays::{ArraySink, Arrays};
use tokend_core::text::OffsetUnit;

pub use options::{DecodeOptions, EncodeOptions};

use crate::config::{HIGHEST_TEXT_LIMIT, Source};

/// A batch of fewer items starts no threads.
const FEWEST_FOR_THREADS: usize = 64;

/// A loaded model, with the defaults of the HTTP API. Threads can share one.
pub struct Tokenizer {
    model: Model,
    /// `None` for one on each available core.
    threads: Option<NonZeroUsize>,
    /// Started by the first large batch. `None` if the system gave no threads.
    pool: OnceLock<Option<ThreadPool>>,
}

/// The tokens of one text, with the special tokens that its model needs around them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Encoding {
    /// Each token's text.
    pub tokens: Vec<String>,
    /// Each token's id. Empty for a model without a vocabulary.
    pub ids: Vec<u32>,
    /// The bytes of the text that each token came from; `0..0` for a special token that was added.
    pub offsets: Vec<Range<usize>>,
    /// The token that the translation has to start with, for a model that needs one.
    pub target_prefix: Option<String>,
}

/// Why a model did not load, or could not do what was asked.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// Keeps the inner crate's error type out of the public [`Error`].
struct ItemError(String);

impl From<TokenizeError> for ItemError {
    fn from(error: TokenizeError) -> Self {
        Self(error.to_string())
    }
}

impl Tokenizer {
    /// Loads a built-in model by its name, such as `moses` or `t5`, or else the model that a TOML
    /// file describes, or that a file, a folder or `hf://owner/repo` is. Hub files are downloaded once.
    pub fn load(model: impl AsRef<Path>) -> Result<Self, Error> {
        let model = Source::default().load(model.as_ref()).map_err(error)?;
        Ok(Self { model, threads: None, pool: OnceLock::new() })
    }

    /// Spreads a batch over this many threads of its own, and not over one for each available core.
    #[must_use]
    pub fn with_threads(self, threads: NonZeroUsize) -> Self {
        Self { threads: Some(threads), pool: OnceLock::new(), ..self }
    }

    /// Tokenizes a text of up to 128 MiB.
    pub fn encode(&self, text: &str) -> Result<Encoding, Error> {
        self.encode_batch(&[text], EncodeOptions::new()).map(only)
    }

    /// Tokenizes `texts` of up to 128 MiB each, in order. An error says which text it is about.
    pub fn encode_batch(&self, texts: &[impl AsRef<str>], options: EncodeOptions) -> Result<Vec<Encoding>, Error> {
        let fields = Some(self.model.default_fields().with(Field::Offsets));
        let options = engine::EncodeOptions { fields, offset_unit: Some(OffsetUnit::Byte), ..options.0 };
        let plan = EncodePlan::new(&self.model, &options).map_err(error)?;
        let texts: Vec<&str> = texts.iter().map(AsRef::as_ref).collect();
        let too_long = || ItemError("the text is over 128 MiB; split it".into());
        let output = self.driver(texts.len()).encode(
            &plan,
            &texts,
            |&text| if text.len() > HIGHEST_TEXT_LIMIT { Err(too_long()) } else { Ok(text.into()) },
            &sink(texts.len()),
        );
        let chunks = output.map_err(|ItemError(cause)| Error(cause))?.chunks;
        Ok(chunks.iter().flat_map(|arrays| arrays.rows().map(|rows| Encoding::new(arrays, rows))).collect())
    }

    /// The text of `ids`, without special tokens.
    pub fn decode(&self, ids: &[u32]) -> Result<String, Error> {
        self.decode_batch(&[ids], DecodeOptions::new()).map(only)
    }

    /// The text of each list of ids, in order. An error says which list it is about.
    pub fn decode_batch(&self, lists: &[impl AsRef<[u32]>], options: DecodeOptions) -> Result<Vec<String>, Error> {
        let lists: Vec<&[u32]> = lists.iter().map(AsRef::as_ref).collect();
        self.texts(&lists, options, |ids, _| Encoded::Ids(ids))
    }

    /// The text of `tokens`, without special ones. They need not be in the vocabulary.
    pub fn decode_tokens(&self, tokens: impl IntoIterator<Item = impl AsRef<str>>) -> Result<String, Error> {
        let tokens: Vec<String> = tokens.into_iter().map(|token| token.as_ref().into()).collect();
        self.decode_tokens_batch(&[tokens], DecodeOptions::new()).map(only)
    }

    /// The text of each list of tokens, in order.
    pub fn decode_tokens_batch<T: AsRef<str> + Sync>(
        &self,
        lists: &[impl AsRef<[T]>],
        options: DecodeOptions,
    ) -> Result<Vec<String>, Error> {
        let lists: Vec<&[T]> = lists.iter().map(AsRef::as_ref).collect();
        self.texts(&lists, options, |tokens, room| {
            tokens.iter().for_each(|token| room.tokens.push(token.as_ref()));
            Encoded::Tokens(&room.tokens)
        })
    }

    /// A name for this model's tokens, the same that a server gives it.
    pub fn fingerprint(&self) -> String {
        self.model.fingerprint.to_string()
    }

    fn texts<T: Size>(
        &self,
        lists: &[T],
        options: DecodeOptions,
        read: impl for<'b> Fn(&'b T, &'b mut ListBuffers) -> Encoded<'b> + Sync,
    ) -> Result<Vec<String>, Error> {
        let plan = DecodePlan::new(&self.model, &options.0).map_err(error)?;
        let output =
            self.driver(lists.len()).decode(&plan, lists, |list, room| Ok(read(list, room)), &sink(lists.len()));
        let chunks = output.map_err(|ItemError(cause)| Error(cause))?.chunks;
        Ok(chunks.iter().flat_map(|arrays| arrays.texts.iter()).map(str::to_owned).collect())
    }

    fn driver(&self, items: usize) -> Driver<'_> {
        let start = || ThreadPoolBuilder::new().num_threads(self.threads.map_or(0, NonZeroUsize::get)).build().ok();
        let pool = (items >= FEWEST_FOR_THREADS).then(|| self.pool.get_or_init(start).as_ref()).flatten();
        Driver { model: &self.model, threads: pool.map_or(Threads::Caller, Threads::Pool) }
    }
}

impl Encoding {
    fn new(arrays: &Arrays, rows: Range<usize>) -> Self {
        Self {
            tokens: rows.clone().map(|row| arrays.tokens[row].into()).collect(),
            ids: arrays.ids.get(rows.clone()).unwrap_or_default().into(),
            offsets: arrays.offsets[rows].iter().map(|span| span.range()).collect(),
            target_prefix: arrays.target_prefix.clone(),
        }
    }
}

fn sink(items: usize) -> ArraySink<ItemError> {
    let numbered = |index, ItemError(cause)| ItemError(format!("item {index}: {cause}"));
    ArraySink { about: if items > 1 { numbered } else { |_, error| error } }
}

fn only<T>(mut results: Vec<T>) -> T {
    results.pop().expect("a batch of one has one result")
}

fn error(cause: impl ToString) -> Error {
    Error(cause.to_string())
}
