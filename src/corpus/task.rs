//! What a job does to each line. An option is declared once, as a flag, as a key of a request to a
//! server and as a part of a checkpoint.

use clap::{Args, ValueEnum};
use serde::Serialize;
use serde::de::{DeserializeOwned, IntoDeserializer, value};
use serde_json::{Map, Value};

use crate::model::{DecodeOptions, EncodeOptions, Field, Model, Refusal, SampleKeys, Side};
use crate::text::{OffsetUnit, python};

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
    /// Tokens, with a space between them
    Tokens,
    /// Ids, with a space between them
    Ids,
    /// A JSON object, as the API answers
    Jsonl,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum OnError {
    /// End the job, and give the line's number
    Stop,
    /// Write an empty line, report it and go on
    Blank,
}

#[derive(Args, Clone, Serialize)]
pub struct EncodeFlags {
    /// The text's language [default: the model's]
    #[arg(long, value_name = "CODE")]
    lang: Option<String>,

    /// The language that the text is translated into
    #[arg(long, value_name = "CODE")]
    target_lang: Option<String>,

    /// Which text of a translation model it is: source or target [default: source]
    #[arg(long, value_name = "SIDE", value_parser = named::<Side>)]
    side: Option<Side>,

    /// The columns of JSON Lines, named as in the API [default: tokens, and ids if the model has them]
    #[arg(long, value_name = "FIELD,…", value_delimiter = ',', value_parser = named::<Field>)]
    pub fields: Option<Vec<Field>>,

    /// What offsets count: char, byte or utf16 [default: char]
    #[arg(long, value_name = "UNIT", value_parser = named::<OffsetUnit>)]
    offset_unit: Option<OffsetUnit>,

    /// Add the frame that the model needs, such as [CLS] and [SEP] [default: true]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    add_special_tokens: Option<bool>,

    /// Read </s> or [SEP] in the text as that token [default: false]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    parse_special_tokens: Option<bool>,

    /// Keep at most this many tokens of a line, frame included
    #[arg(long, value_name = "N")]
    max_length: Option<usize>,

    #[command(flatten, next_help_heading = "Sampling")]
    pub sample: Option<SampleKeys>,
}

#[derive(Args, Clone, Serialize)]
pub struct DecodeFlags {
    /// The text's language [default: the model's]
    #[arg(long, value_name = "CODE")]
    lang: Option<String>,

    /// The language that the text was translated into
    #[arg(long, value_name = "CODE")]
    target_lang: Option<String>,

    /// Which text of a translation model it is: source or target [default: target]
    #[arg(long, value_name = "SIDE", value_parser = named::<Side>)]
    side: Option<Side>,

    /// Drop special tokens, except the unknown one [default: true]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    skip_special_tokens: Option<bool>,
}

impl Task {
    pub(super) fn name(&self) -> &'static str {
        match self.operation {
            Operation::Encode(_) => "encode",
            Operation::Decode(_) => "decode",
        }
    }

    /// The options that were given, as the API takes them.
    pub(super) fn options(&self) -> Map<String, Value> {
        let mut operation = self.operation.clone();
        if let Operation::Encode(flags) = &mut operation {
            flags.fields = flags.fields(self.format);
        }
        let Ok(Value::Object(options)) = serde_json::to_value(operation) else { unreachable!("flags are a struct") };
        options.into_iter().filter(|(_, value)| !value.is_null()).collect()
    }

    pub(super) fn trim<'a>(&self, line: &'a str) -> &'a str {
        if self.strips_lines { line.trim_end_matches(python::is_space) } else { line }
    }
}

impl EncodeFlags {
    fn fields(&self, format: Format) -> Option<Vec<Field>> {
        match format {
            Format::Tokens => Some(vec![Field::Tokens]),
            Format::Ids => Some(vec![Field::Ids]),
            Format::Jsonl => self.fields.clone(),
        }
    }

    pub(super) fn resolve(&self, format: Format, model: &Model) -> Result<EncodeOptions, Refusal> {
        let default = EncodeOptions::new(self.fields(format).map_or(model.default_fields(), FromIterator::from_iter));
        let side = self.side.unwrap_or(default.side);
        let options = EncodeOptions {
            side,
            lang: model.language(self.lang.as_deref())?,
            target_lang: model.target_language(self.target_lang.as_deref())?,
            offset_unit: self.offset_unit.unwrap_or(default.offset_unit),
            add_special_tokens: self.add_special_tokens.unwrap_or(default.add_special_tokens),
            parse_special_tokens: self.parse_special_tokens.unwrap_or(default.parse_special_tokens),
            max_length: self.max_length,
            sample: model.sample(self.sample, side)?,
            ..default
        };
        model.check(&options).map(|()| options)
    }
}

impl DecodeFlags {
    pub(super) fn resolve(&self, format: Format, model: &Model) -> Result<DecodeOptions, Refusal> {
        if format == Format::Ids && model.vocabulary().is_none() {
            return Err(Refusal::NoVocabulary);
        }
        let default = DecodeOptions::default();
        Ok(DecodeOptions {
            skip_special_tokens: self.skip_special_tokens.unwrap_or(default.skip_special_tokens),
            side: self.side.unwrap_or(default.side),
            lang: model.language(self.lang.as_deref())?,
            target_lang: model.target_language(self.target_lang.as_deref())?,
        })
    }
}

/// Reads a flag's value by the name that it has in the API.
fn named<T: DeserializeOwned>(name: &str) -> Result<T, value::Error> {
    T::deserialize(name.into_deserializer())
}
