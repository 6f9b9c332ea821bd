//! What Transformers saves beside a tokenizer's files: its class, its arguments, and the tokens added to it.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::class::{Class, Fast, GENERIC, ROLES};
use crate::files::LoadError;
use crate::load::packages::contents::Contents;
use crate::model::{AddedToken, Role, SavedToken};

#[derive(Clone)]
pub struct TransformersConfig {
    /// `tokenizer_config.json`
    arguments: Map<String, Value>,
    /// `special_tokens_map.json`, whose entries replace the arguments.
    special_tokens: Map<String, Value>,
    /// `added_tokens_decoder`, or else `added_tokens.json`, in the order of their ids.
    pub listed: Vec<SavedToken>,
    model: ModelConfig,
    /// An error that names the package, and is still to be given its cause.
    origin: LoadError,
}

/// `config.json`
#[derive(Clone, Default, Deserialize)]
struct ModelConfig {
    tokenizer_class: Option<String>,
    model_type: Option<String>,
    #[serde(default)]
    max_position_embeddings: Value,
    #[serde(default)]
    n_positions: Value,
}

impl TransformersConfig {
    pub fn read(contents: &Contents) -> Result<Self, LoadError> {
        let arguments = contents.json("tokenizer_config.json")?.unwrap_or_default();
        let model = contents.json("config.json")?.unwrap_or_default();
        let mut config =
            Self { arguments, special_tokens: Map::new(), listed: Vec::new(), model, origin: contents.error("") };
        // Since 4.34 the added tokens are among the arguments. Before that, they had files of their own.
        let by_id = match config.get::<BTreeMap<String, AddedToken>>("added_tokens_decoder")? {
            Some(by_id) => by_id.into_iter().filter_map(|(id, token)| Some((id.parse().ok()?, token))).collect(),
            None => {
                config.special_tokens = contents.json("special_tokens_map.json")?.unwrap_or_default();
                let ids: BTreeMap<String, u32> = contents.json("added_tokens.json")?.unwrap_or_default();
                let named = config.named_tokens(&GENERIC)?;
                let token = |content: &str| AddedToken::new(content, named.iter().any(|it| it.content == content));
                BTreeMap::from_iter(ids.iter().map(|(content, &id)| (id, token(content))))
            }
        };
        config.listed = by_id.into_iter().map(|(id, token)| SavedToken { id: Some(id), token }).collect();
        Ok(config)
    }

    /// The class that the package names, or that its model type implies.
    pub fn class(&self) -> Result<Option<&'static Class>, LoadError> {
        let (name, class) = match (self.class_name(), &self.model.model_type) {
            (Some(name), _) => (name, Class::named(name)),
            (None, Some(model_type)) => (model_type.as_str(), Class::of_model(model_type)),
            (None, None) => return Ok(None),
        };
        class.map(Some).ok_or_else(|| {
            self.error(format!(
                "this model's config names `{name}`, whose tokenizer has steps in Python code that tokend cannot \
                 reproduce from the files; describe the model in a TOML file with `kind`"
            ))
        })
    }

    pub fn class_name(&self) -> Option<&str> {
        self.arguments.get("tokenizer_class").and_then(Value::as_str).or(self.model.tokenizer_class.as_deref())
    }

    /// What to add to the message that no model was found.
    pub fn hint(&self) -> String {
        match (self.class(), self.class_name().or(self.model.model_type.as_deref())) {
            (Ok(Some(Class { python: None, .. })), Some(name)) => {
                format!(". Its config names `{name}`, which needs a tokenizer.json")
            }
            (Ok(None), _) if !self.arguments.is_empty() => {
                ". Its tokenizer_config.json names no `tokenizer_class`".into()
            }
            _ => String::new(),
        }
    }

    pub fn error(&self, cause: impl ToString) -> LoadError {
        self.origin.with_cause(cause.to_string())
    }

    /// Whether it has no arguments.
    pub fn is_empty(&self) -> bool {
        self.arguments.is_empty()
    }

    /// Whether Transformers 5 saved it. That version reads some arguments differently.
    pub fn is_version_5(&self) -> bool {
        self.arguments.contains_key("backend")
    }

    pub fn has_argument(&self, key: &str) -> bool {
        self.arguments.contains_key(key)
    }

    /// The argument `key`, which may be a path such as `mecab_kwargs/mecab_dic`. Null counts as left out.
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, LoadError> {
        let value = self.raw(key).map_or(Ok(None), |value| Option::deserialize(value.get("content").unwrap_or(value)));
        value.map_err(|error| self.invalid(key, error))
    }

    /// As [`get`](Self::get), for a flag that Python takes as false where it is null.
    pub fn flag(&self, key: &str, default: bool) -> Result<bool, LoadError> {
        Ok(self.get(key)?.unwrap_or(default && self.raw(key).is_none()))
    }

    pub fn raw(&self, key: &str) -> Option<&Value> {
        let (first, rest) = key.split_once('/').map_or((key, None), |(first, rest)| (first, Some(rest)));
        rest.into_iter().try_fold(self.special_tokens.get(first).or(self.arguments.get(first))?, Value::get)
    }

    pub fn invalid(&self, key: &str, cause: impl ToString) -> LoadError {
        self.error(format!("tokenizer_config.json: `{key}`: {}", cause.to_string()))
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

    /// `None` unless the config lists the model's inputs, or names a class with BERT's template and no type ids.
    pub fn takes_type_ids(&self) -> Option<bool> {
        if let Some(names) = self.raw("model_input_names").and_then(Value::as_array) {
            return Some(names.iter().any(|name| name == "token_type_ids"));
        }
        let class = self.class_name().or(self.model.model_type.as_deref())?;
        class.to_lowercase().starts_with("distilbert").then_some(false)
    }

    /// The tokens that have a role, by the arguments or else by default. Null takes a default away.
    pub fn roles(&self, class: &Class) -> Result<Vec<(Role, AddedToken)>, LoadError> {
        let mut roles = Vec::new();
        for (index, (key, role)) in ROLES.into_iter().enumerate() {
            let token = match self.raw(key) {
                Some(value) => self.token(key, value)?,
                None => class.default_token(index).map(|content| AddedToken::new(content, true)),
            };
            // The classes of RoBERTa's line give their mask the space before it, unless its flags are saved.
            let is_plain_mask = role == Role::Mask && !self.raw(key).is_some_and(Value::is_object);
            let is_changed = self.is_version_5() && class.fast == Some(Fast::Roberta);
            let lstrip = is_plain_mask && class.default_token(index) == Some("<mask>") && !is_changed;
            roles.extend(token.map(|token| (role, AddedToken { lstrip: token.lstrip || lstrip, ..token })));
        }
        Ok(roles)
    }

    /// The special tokens that have no role.
    pub fn additional_tokens(&self) -> Result<Vec<AddedToken>, LoadError> {
        let is_own_role = |key: &String| key.ends_with("_token") && ROLES.iter().all(|(known, _)| known != key);
        let own_roles = self
            .arguments
            .iter()
            .filter(|(key, value)| self.is_version_5() && is_own_role(key) && (value.is_string() || value.is_object()));
        let mut values = Vec::new();
        // Version 5 has renamed the list, and reads the old name only where the new one lists nothing.
        let is_renamed = self.is_version_5() && self.raw("extra_special_tokens").is_some_and(|list| !list[0].is_null());
        for key in ["additional_special_tokens", "extra_special_tokens"].into_iter().skip(is_renamed.into()) {
            for list in [&self.arguments, &self.special_tokens].into_iter().filter_map(|file| file.get(key)) {
                let named = list.as_object().into_iter().flat_map(Map::values);
                values.extend(list.as_array().into_iter().flatten().chain(named).map(|value| (key, value)));
            }
        }
        let values = values.into_iter().chain(own_roles.map(|(key, value)| (key.as_str(), value)));
        values.filter_map(|(key, value)| self.token(key, value).transpose()).collect()
    }

    pub fn named_tokens(&self, class: &Class) -> Result<Vec<AddedToken>, LoadError> {
        Ok(self.roles(class)?.into_iter().map(|(_, token)| token).chain(self.additional_tokens()?).collect())
    }

    /// A token is saved as its text, or as an object with its flags.
    fn token(&self, key: &str, value: &Value) -> Result<Option<AddedToken>, LoadError> {
        let token = match value {
            Value::Null => return Ok(None),
            Value::String(content) => AddedToken::new(content, true),
            _ => AddedToken::deserialize(value).map_err(|error| self.invalid(key, error))?,
        };
        Ok((!token.content.is_empty()).then_some(AddedToken { special: true, ..token }))
    }

    /// Every added token, once: those `in_json`, those that are listed here, and those that are only named.
    pub fn saved_tokens(&self, class: &Class, in_json: Vec<SavedToken>) -> Result<Vec<SavedToken>, LoadError> {
        let (mut all, mut places) = (Vec::<SavedToken>::new(), BTreeMap::new());
        let mut place = |saved: &SavedToken, all: &mut Vec<_>| {
            *places.entry(saved.token.content.clone()).or_insert_with(|| {
                all.push(saved.clone());
                all.len() - 1
            })
        };
        in_json.iter().for_each(|saved| _ = place(saved, &mut all));
        for saved in &self.listed {
            let index = place(saved, &mut all);
            if self.has_argument("added_tokens_decoder") {
                all[index] = saved.clone();
            }
        }
        for token in self.named_tokens(class)? {
            let index = place(&SavedToken { id: None, token }, &mut all);
            all[index].token.special = true;
        }
        Ok(all)
    }
}

/// Calls [`TransformersConfig::fill`] for fields that have the names of their arguments.
macro_rules! fill {
    ($settings:ident from $config:ident: $($key:ident),+) => {
        $($config.fill(&mut $settings.$key, stringify!($key))?;)+
    };
}
pub(super) use fill;
