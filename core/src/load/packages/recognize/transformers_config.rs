//! What Transformers saves beside a tokenizer's files: its class, its arguments, and the tokens added to it.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::files::LoadError;
use crate::load::packages::contents::Contents;
use crate::load::packages::sentencepiece::Convention;

/// Each class less its `Tokenizer`, and the model types that imply it.
const CLASSES: [(&[&str], &[&str], Class); 9] = [
    (&["Marian"], &["marian"], Class::SentencePiece(Convention::Marian)),
    (&["Nllb"], &["nllb-moe"], Class::SentencePiece(Convention::Nllb)),
    (&["M2M100"], &["m2m_100"], Class::SentencePiece(Convention::M2m100)),
    (&["MBart50"], &[], Class::SentencePiece(Convention::Mbart50)),
    (&["MBart"], &["mbart"], Class::SentencePiece(Convention::Mbart)),
    (&["XLMRoberta"], &["xlm-roberta", "xlm-roberta-xl"], Class::SentencePiece(Convention::XlmRoberta)),
    (&["T5", "MT5"], &["t5", "mt5", "umt5", "longt5"], Class::SentencePiece(Convention::T5)),
    (&["Bert", "DistilBert", "Electra", "MobileBert"], &["bert", "distilbert", "electra", "mobilebert"], Class::Bert),
    (&["BertJapanese"], &["bert-japanese"], Class::Japanese),
];

#[derive(Clone, Copy)]
pub enum Class {
    SentencePiece(Convention),
    Bert,
    Japanese,
    /// A class that only its `tokenizer.json` can stand for.
    Other,
}

pub struct TransformersConfig {
    /// `tokenizer_config.json`
    arguments: Map<String, Value>,
    model: ModelConfig,
    /// An error that names the package, and is still to be given its cause.
    origin: LoadError,
}

/// `config.json`
#[derive(Default, Deserialize)]
struct ModelConfig {
    tokenizer_class: Option<String>,
    model_type: Option<String>,
    #[serde(default)]
    max_position_embeddings: Value,
    #[serde(default)]
    n_positions: Value,
}

pub struct AddedToken {
    pub token: String,
    pub id: u32,
    pub is_special: bool,
}

impl TransformersConfig {
    pub fn read(contents: &Contents) -> Result<Self, LoadError> {
        let arguments = contents.json("tokenizer_config.json")?.unwrap_or_default();
        Ok(Self { arguments, model: contents.json("config.json")?.unwrap_or_default(), origin: contents.error("") })
    }

    pub fn class(&self) -> Option<Class> {
        let known = match self.class_name() {
            Some(name) => {
                let name = name.trim_end_matches("Fast").trim_end_matches("Tokenizer");
                CLASSES.iter().find(|(names, ..)| names.contains(&name))
            }
            None => {
                let model_type = self.model.model_type.as_deref()?;
                CLASSES.iter().find(|(_, types, _)| types.contains(&model_type))
            }
        };
        Some(known.map_or(Class::Other, |&(.., class)| class))
    }

    fn class_name(&self) -> Option<&str> {
        self.arguments.get("tokenizer_class").and_then(Value::as_str).or(self.model.tokenizer_class.as_deref())
    }

    /// What to add to the message that no model was found.
    pub fn hint(&self) -> String {
        match (self.class(), self.class_name().or(self.model.model_type.as_deref())) {
            (Some(Class::Other), Some(name)) => format!(". Its config names `{name}`, which needs a tokenizer.json"),
            (None, _) if !self.arguments.is_empty() => ". Its tokenizer_config.json names no `tokenizer_class`".into(),
            _ => String::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.arguments.is_empty()
    }

    /// The argument `key`, which may be a path such as `mecab_kwargs/mecab_dic`. Null counts as left out.
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, LoadError> {
        let value = self.raw(key).map_or(Ok(None), |value| Option::deserialize(content(value)));
        value.map_err(|error| self.origin.with_cause(format!("tokenizer_config.json: `{key}`: {error}")))
    }

    pub fn raw(&self, key: &str) -> Option<&Value> {
        let (first, rest) = key.split_once('/').map_or((key, None), |(first, rest)| (first, Some(rest)));
        rest.into_iter().try_fold(self.arguments.get(first)?, Value::get)
    }

    /// Gives `setting` the argument `key`, unless the model's TOML has set it.
    pub fn fill<T: DeserializeOwned>(&self, setting: &mut Option<T>, key: &str) -> Result<(), LoadError> {
        if setting.is_none() {
            *setting = self.get(key)?;
        }
        Ok(())
    }

    /// The longest input that the model takes, in tokens. Transformers saves 10³⁰ for no limit.
    pub fn max_length(&self) -> Option<usize> {
        // RoBERTa's positions start after the id of its padding token.
        let unused = if self.model.model_type.as_ref().is_some_and(|name| name.contains("roberta")) { 2 } else { 0 };
        let positions =
            [&self.model.max_position_embeddings, &self.model.n_positions].map(|it| it.as_u64()?.checked_sub(unused));
        let limits = positions.into_iter().chain([self.raw("model_max_length").and_then(Value::as_u64)]);
        limits.flatten().filter(|limit| (1..=u32::MAX.into()).contains(limit)).min().map(|limit| limit as usize)
    }

    /// Since 4.34 the added tokens are among the arguments. Before that, they had files of their own.
    pub fn added_tokens(&self, class: Class, contents: &Contents) -> Result<Vec<AddedToken>, LoadError> {
        let mut added = Vec::new();
        let mut more_arguments = Map::new();
        if let Some(Value::Object(by_id)) = self.arguments.get("added_tokens_decoder") {
            added.extend(by_id.iter().filter_map(|(id, entry)| {
                let (token, id) = (content(entry).as_str()?.into(), id.parse().ok()?);
                Some(AddedToken { token, id, is_special: entry["special"] == true })
            }));
        } else if let Some(ids) = contents.json::<BTreeMap<String, u32>>("added_tokens.json")? {
            added.extend(ids.into_iter().map(|(token, id)| AddedToken { token, id, is_special: false }));
            more_arguments = contents.json("special_tokens_map.json")?.unwrap_or_default();
        }

        let about_tokens = self.arguments.iter().chain(&more_arguments);
        let about_tokens = about_tokens.filter(|(key, _)| key.ends_with("_token") || key.ends_with("special_tokens"));
        let named: Vec<_> = about_tokens
            .flat_map(|(_, value)| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice))
            .filter_map(|value| content(value).as_str())
            .collect();
        for AddedToken { token, is_special, .. } in &mut added {
            let is_built_in = matches!(class, Class::SentencePiece(convention) if convention.is_special(token));
            *is_special |= is_built_in || named.contains(&token.as_str());
        }
        Ok(added)
    }
}

/// Calls [`TransformersConfig::fill`] for fields that have the names of their arguments.
macro_rules! fill {
    ($settings:ident from $config:ident: $($key:ident),+) => {
        $($config.fill(&mut $settings.$key, stringify!($key))?;)+
    };
}
pub(super) use fill;

/// A token is saved as its text, or as an object that has it.
fn content(value: &Value) -> &Value {
    value.get("content").unwrap_or(value)
}
