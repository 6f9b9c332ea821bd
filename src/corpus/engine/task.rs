//! What a job does to each line. An option is declared once, as a flag, as a key of a request to a
//! server and as a part of a checkpoint.

use clap::{Args, ValueEnum};
use serde::Serialize;
use serde::de::{DeserializeOwned, IntoDeserializer, value};
use serde_json::{Map, Value};
use tokend_core::engine::{DecodeOptions, DecodePlan, EncodeOptions, EncodePlan, SampleOptions};
use tokend_core::model::{Field, Model, Side, TokenizeError};
use tokend_core::text::{OffsetUnit, python};

use crate::corpus::error::Error;

#[derive(Clone)]
pub struct Task {
    pub operation: Operation,
    pub format: Format,
    /// Whether a line loses the white space at its end.
    pub strips_lines: bool,
}

#[derive(Clone, Serialize)]
#[serde(untagged)]
pub enum Operation {
    Encode(EncodeFlags),
    Decode(DecodeFlags),
}

/// How an encoded line is written.
#[derive(Clone, Copy, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    /// Tokens, separated by spaces
    Tokens,
    /// Token ids, separated by spaces
    Ids,
    /// One JSON object for each line, as the HTTP API returns it
    Jsonl,
    /// One NumPy array with all ids, and a second with the position where each row starts
    Npy,
    /// The number of tokens
    Count,
}

#[derive(Args, Clone, Serialize)]
pub struct EncodeFlags {
    /// The language of the text [default: the model's]
    #[arg(long, value_name = "CODE")]
    lang: Option<String>,

    /// The language that the text is translated into
    #[arg(long, value_name = "CODE")]
    target_lang: Option<String>,

    /// For a translation model, whether the text is the `source` or the `target` [default: source]
    #[arg(long, value_name = "SIDE", value_parser = named::<Side>)]
    pub side: Option<Side>,

    /// The fields to write with `--format jsonl`, named as in the HTTP API [default: tokens, and ids if the model has
    /// them]
    #[arg(long, value_name = "FIELD,…", value_delimiter = ',', value_parser = named::<Field>)]
    pub fields: Option<Vec<Field>>,

    /// The unit of offsets: char, byte or utf16 [default: char]
    #[arg(long, value_name = "UNIT", value_parser = named::<OffsetUnit>)]
    offset_unit: Option<OffsetUnit>,

    /// Add the special tokens that the model needs, such as [CLS] and [SEP] [default: true]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    add_special_tokens: Option<bool>,

    /// Encode a special token that appears in the text, such as </s> or [SEP], as that token [default: false]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    parse_special_tokens: Option<bool>,

    /// Truncate each line to this many tokens, including special tokens
    #[arg(long, value_name = "N")]
    max_length: Option<usize>,

    #[command(flatten, next_help_heading = "Sampling")]
    pub sample: Option<SampleFlags>,
}

#[derive(Args, Clone, Copy, Serialize)]
#[serde(into = "SampleOptions")]
pub struct SampleFlags {
    /// Sample a unigram model's segmentations with this smoothing parameter; lower values give more variety [default:
    /// 0.1]
    #[arg(long, value_name = "X")]
    alpha: Option<f64>,

    /// Sample from this many of a unigram model's best segmentations; -1 means all of them [default: -1]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    nbest_size: Option<i64>,

    /// Apply BPE dropout: skip each merge of a BPE model with this probability
    #[arg(long, value_name = "P")]
    dropout: Option<f64>,

    /// The random seed; the same seed always gives a line the same segmentation [default: random]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
}

impl From<SampleFlags> for SampleOptions {
    fn from(SampleFlags { alpha, nbest_size, dropout, seed }: SampleFlags) -> Self {
        Self { alpha, nbest_size, dropout, seed, first_index: None }
    }
}

#[derive(Args, Clone, Serialize)]
pub struct DecodeFlags {
    /// The language of the text [default: the model's]
    #[arg(long, value_name = "CODE")]
    lang: Option<String>,

    /// The language that the text was translated into
    #[arg(long, value_name = "CODE")]
    target_lang: Option<String>,

    /// For a translation model, whether the text is the `source` or the `target` [default: target]
    #[arg(long, value_name = "SIDE", value_parser = named::<Side>)]
    side: Option<Side>,

    /// Leave special tokens out of the text, except the unknown token [default: true]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    skip_special_tokens: Option<bool>,
}

impl Task {
    pub fn name(&self) -> &'static str {
        match self.operation {
            Operation::Encode(_) => "encode",
            Operation::Decode(_) => "decode",
        }
    }

    /// The options that were given, as the API takes them.
    pub fn options(&self) -> Map<String, Value> {
        let mut operation = self.operation.clone();
        if let Operation::Encode(flags) = &mut operation {
            flags.fields = flags.fields(self.format);
        }
        without_nulls(operation)
    }

    /// The task for each of `count` texts of a row. Two are a source and its target, unless a side is named.
    pub fn for_texts(&self, count: usize) -> Result<Vec<Self>, Error> {
        let mut tasks = vec![self.clone(); count];
        if let [source, target] = &mut tasks[..]
            && let (source_side @ None, ..) = source.languages()
        {
            *source_side = Some(Side::Source);
            let (side, lang, target_lang) = target.languages();
            if lang.take().is_some() && target_lang.is_none() {
                return Err(Error::Flags(
                    "--lang sets only the language of the source text; pass --target-lang for the target text as well",
                ));
            }
            *side = Some(Side::Target);
        }
        Ok(tasks)
    }

    fn languages(&mut self) -> (&mut Option<Side>, &mut Option<String>, &mut Option<String>) {
        let (Operation::Encode(EncodeFlags { side, lang, target_lang, .. })
        | Operation::Decode(DecodeFlags { side, lang, target_lang, .. })) = &mut self.operation;
        (side, lang, target_lang)
    }

    pub fn trim<'a>(&self, line: &'a str) -> &'a str {
        if self.strips_lines { line.trim_end_matches(python::is_space) } else { line }
    }
}

impl EncodeFlags {
    fn fields(&self, format: Format) -> Option<Vec<Field>> {
        match format {
            Format::Tokens => Some(vec![Field::Tokens]),
            Format::Ids | Format::Npy => Some(vec![Field::Ids]),
            Format::Count => Some(Vec::new()),
            Format::Jsonl => self.fields.clone(),
        }
    }

    pub fn plan(&self, format: Format, model: &Model) -> Result<EncodePlan, TokenizeError> {
        let options = EncodeOptions {
            fields: self.fields(format).map(FromIterator::from_iter),
            side: self.side,
            lang: self.lang.as_deref(),
            target_lang: self.target_lang.as_deref(),
            offset_unit: self.offset_unit,
            add_special_tokens: self.add_special_tokens,
            parse_special_tokens: self.parse_special_tokens,
            max_length: self.max_length,
            sample: self.sample.map(Into::into),
            ..Default::default()
        };
        EncodePlan::new(model, &options)
    }
}

impl DecodeFlags {
    pub(super) fn plan(&self, format: Format, model: &Model) -> Result<DecodePlan, TokenizeError> {
        if format == Format::Ids && model.source.vocabulary().is_none() {
            return Err(TokenizeError::NoVocabulary);
        }
        let (lang, target_lang, skip_special_tokens) =
            (self.lang.as_deref(), self.target_lang.as_deref(), self.skip_special_tokens);
        DecodePlan::new(
            model,
            &DecodeOptions { side: self.side, lang, target_lang, skip_special_tokens, ..Default::default() },
        )
    }
}

/// The flags that were given, as the keys of a request.
pub fn without_nulls(flags: impl Serialize) -> Map<String, Value> {
    let Ok(Value::Object(options)) = serde_json::to_value(flags) else { unreachable!("flags are a struct") };
    options.into_iter().filter(|(_, value)| !value.is_null()).collect()
}

/// Reads a flag's value by the name that it has in the API.
pub fn named<T: DeserializeOwned>(name: &str) -> Result<T, value::Error> {
    T::deserialize(name.into_deserializer())
}
