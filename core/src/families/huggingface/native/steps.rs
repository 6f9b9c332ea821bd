//! The steps of a `tokenizer.json` that our engines have, under the names that the format gives them.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::families::huggingface::json::{TokenizerJson, flattened};

pub struct Steps {
    pub normalizers: Vec<Normalizer>,
    pub pre_tokenizers: Vec<PreTokenizer>,
    pub decoders: Vec<Decoder>,
    /// If the post-processor trims them: its `add_prefix_space`.
    pub trims_offsets: Option<bool>,
    /// The names in each of the three lists, for saying that they do not go together.
    names: [String; 3],
}

#[derive(Deserialize, PartialEq)]
#[serde(tag = "type")]
pub enum Normalizer {
    #[serde(rename = "BertNormalizer")]
    Bert {
        clean_text: bool,
        handle_chinese_chars: bool,
        strip_accents: Option<bool>,
        lowercase: bool,
    },
    Lowercase,
    #[serde(rename = "NFC")]
    Nfc,
    #[serde(rename = "NFD")]
    Nfd,
    #[serde(rename = "NFKC")]
    Nfkc,
    #[serde(rename = "NFKD")]
    Nfkd,
    Precompiled {
        precompiled_charsmap: String,
    },
    Prepend {
        prepend: String,
    },
    Replace {
        pattern: Pattern,
        content: String,
    },
    Strip {
        strip_left: bool,
        strip_right: bool,
    },
    StripAccents,
}

#[derive(Deserialize)]
#[serde(tag = "type")]
pub enum PreTokenizer {
    #[serde(rename = "BertPreTokenizer")]
    Bert,
    ByteLevel {
        add_prefix_space: bool,
        use_regex: Option<bool>,
    },
    Digits {
        individual_digits: bool,
    },
    Metaspace(Metaspace),
    Split {
        pattern: Pattern,
        behavior: String,
        invert: bool,
    },
    WhitespaceSplit,
}

#[derive(Deserialize)]
#[serde(tag = "type")]
pub enum Decoder {
    ByteFallback,
    ByteLevel,
    Fuse,
    Metaspace(Metaspace),
    Replace { pattern: Pattern, content: String },
    Strip { content: char, start: usize, stop: usize },
    WordPiece { prefix: String, cleanup: bool },
}

#[derive(Deserialize, PartialEq)]
pub enum Pattern {
    String(String),
    Regex(String),
}

#[derive(Clone, Copy, Deserialize)]
pub struct Metaspace {
    pub replacement: char,
    #[serde(default)]
    pub prepend_scheme: PrependScheme,
    /// What older files have in place of a scheme.
    pub add_prefix_space: Option<bool>,
    pub split: Option<bool>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PrependScheme {
    #[default]
    Always,
    First,
    Never,
}

impl Steps {
    pub fn parse(json: &TokenizerJson) -> Result<Self, String> {
        let processors = flattened(&json.post_processor);
        let mut trims = processors.iter().filter(|step| step["trim_offsets"] == true);
        let trims_offsets = trims.next().map(|step| step["add_prefix_space"] == true);
        if trims.next().is_some() {
            return Err("the post-processors that trim offsets twice".into());
        }
        Ok(Self {
            normalizers: parse("normalizer", &json.normalizer)?,
            pre_tokenizers: parse("pre-tokenizer", &json.pre_tokenizer)?,
            decoders: parse("decoder", &json.decoder)?,
            trims_offsets,
            names: [&json.normalizer, &json.pre_tokenizer, &json.decoder].map(|step| {
                let names: Vec<_> = flattened(step).into_iter().map(name).collect();
                if names.is_empty() { "none".into() } else { names.join(", ") }
            }),
        })
    }

    pub fn other_normalizer(&self, model: &str) -> String {
        format!("the normalizer ({}) before {model}", self.names[0])
    }

    pub fn other_pre_tokenizer(&self, model: &str) -> String {
        format!("the pre-tokenizer ({}) before {model}", self.names[1])
    }

    pub fn other_decoder(&self, model: &str) -> String {
        format!("the decoder ({}) after {model}", self.names[2])
    }
}

impl Pattern {
    pub fn is(&self, text: &str) -> bool {
        matches!(self, Self::String(own) if own == text)
    }
}

fn parse<T: DeserializeOwned>(stage: &str, step: &Value) -> Result<Vec<T>, String> {
    flattened(step)
        .into_iter()
        .map(|step| T::deserialize(step).map_err(|_| format!("the {stage} {}", name(step))))
        .collect()
}

fn name(step: &Value) -> String {
    format!("`{}`", step["type"].as_str().unwrap_or("?"))
}
