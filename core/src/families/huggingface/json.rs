//! A `tokenizer.json` as plain data, which a package may edit before it is loaded.

use std::path::PathBuf;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::algorithms::Vocabulary;
use crate::files::{File, LoadError};
use crate::model::{Direction, SavedToken};

/// The key under which each kind of `Sequence` lists its steps.
const SEQUENCE_KEYS: [&str; 4] = ["normalizers", "pretokenizers", "processors", "decoders"];

/// A step that the file lacks is null.
#[derive(Deserialize, Serialize)]
pub struct TokenizerJson {
    /// The library numbers these again, in order, whatever ids they are saved with.
    #[serde(default, serialize_with = "with_any_ids")]
    pub added_tokens: Vec<SavedToken>,
    #[serde(default)]
    pub normalizer: Value,
    #[serde(default)]
    pub pre_tokenizer: Value,
    pub model: Box<RawValue>,
    #[serde(default, skip_serializing)]
    pub post_processor: Value,
    #[serde(default)]
    pub decoder: Value,
    #[serde(default, skip_serializing)]
    truncation: Value,
    #[serde(default, skip_serializing)]
    padding: Value,
    #[serde(skip)]
    pub path: PathBuf,
}

impl TokenizerJson {
    pub fn parse(file: File<String>) -> Result<Self, LoadError> {
        let invalid = |error: serde_json::Error| {
            file.error(format!("this is not a valid tokenizer.json: {error}")).at_line(error.line())
        };
        let json: Self = serde_json::from_str(&file.contents).map_err(invalid)?;
        Ok(Self { path: file.path, ..json })
    }

    /// A tokenizer with no step but `model`, which was read from `path`.
    pub fn new(model: &Value, path: PathBuf) -> Self {
        let (added_tokens, normalizer, pre_tokenizer, post_processor, decoder, truncation, padding) =
            Default::default();
        let model = serde_json::value::to_raw_value(model).expect("it is JSON already");
        Self { added_tokens, normalizer, pre_tokenizer, model, post_processor, decoder, truncation, padding, path }
    }

    pub fn error(&self, cause: impl ToString) -> LoadError {
        LoadError::new(self.path.display(), cause)
    }

    /// Only a unigram model has its vocabulary as a list.
    pub fn is_unigram(&self) -> bool {
        #[derive(Deserialize)]
        struct Keys<'a> {
            #[serde(borrow)]
            vocab: &'a RawValue,
        }
        serde_json::from_str::<Keys>(self.model.get()).is_ok_and(|keys| keys.vocab.get().starts_with('['))
    }

    pub fn pad_token(&self) -> Option<&str> {
        self.padding["pad_token"].as_str()
    }

    /// The sides at which the file truncates and pads.
    pub fn sides(&self) -> [Option<Direction>; 2] {
        [&self.truncation, &self.padding].map(|stored| Direction::deserialize(&stored["direction"]).ok())
    }

    /// Makes the post-processor a template of these tokens, each with its type id. `$A` is the text, and `$B` its pair.
    pub fn set_template(&mut self, single: &[(&str, u32)], pair: &[(&str, u32)]) {
        let piece = |&(token, type_id): &(&str, u32)| match token {
            "$A" | "$B" => json!({"Sequence": {"id": &token[1..], "type_id": type_id}}),
            _ => json!({"SpecialToken": {"id": token, "type_id": type_id}}),
        };
        let [single, pair] = [single, pair].map(|tokens| Value::from_iter(tokens.iter().map(piece)));
        if self.post_processor["single"] != single || self.post_processor["pair"] != pair {
            self.post_processor = json!({"type": "TemplateProcessing", "single": single, "pair": pair});
        }
    }

    /// The post-processor, with ids for the tokens of a template that was [set](Self::set_template).
    pub fn numbered_post_processor(&self, vocabulary: &Vocabulary) -> Value {
        let mut processor = self.post_processor.clone();
        for template in
            steps(&mut processor, "TemplateProcessing").into_iter().filter(|it| it["special_tokens"].is_null())
        {
            let pieces = ["single", "pair"].into_iter().filter_map(|key| template[key].as_array()).flatten();
            let tokens = pieces.filter_map(|piece| piece["SpecialToken"]["id"].as_str());
            let entry =
                |token| Some((token, json!({"id": token, "ids": [vocabulary.find(token)?], "tokens": [token]})));
            template["special_tokens"] = tokens.filter_map(entry).collect();
        }
        processor
    }
}

/// The library wants an id with each token.
fn with_any_ids<S: Serializer>(tokens: &[SavedToken], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(tokens.iter().map(|saved| SavedToken { id: saved.id.or(Some(0)), ..saved.clone() }))
}

/// The steps of this `kind` that `step` is or holds.
pub fn steps<'a>(step: &'a mut Value, kind: &str) -> Vec<&'a mut Value> {
    if step["type"] == kind {
        return vec![step];
    }
    let lists = step.as_object_mut().into_iter().flatten().filter(|(key, _)| SEQUENCE_KEYS.contains(&key.as_str()));
    lists.filter_map(|(_, list)| list.as_array_mut()).flatten().flat_map(|inner| steps(inner, kind)).collect()
}

/// The steps that `step` is or holds, in order.
pub fn flattened(step: &Value) -> Vec<&Value> {
    match SEQUENCE_KEYS.iter().find_map(|key| step[key].as_array()) {
        Some(steps) => steps.iter().flat_map(flattened).collect(),
        None => Vec::from_iter((!step.is_null()).then_some(step)),
    }
}
