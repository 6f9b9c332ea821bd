//! What Transformers writes: a tokenizer's class, its arguments, and the tokens added to it.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Ctranslate2, Finding, japanese, pieces_files};
use crate::families::packages::contents::Contents;
use crate::families::packages::pieces::Convention;
use crate::families::{bert, huggingface, parse};
use crate::model::load::LoadError;

/// Each class less its `Tokenizer`, and the model types that imply it.
const CLASSES: [(&[&str], &[&str], Class); 9] = [
    (&["Marian"], &["marian"], Class::Pieces(Convention::Marian)),
    (&["Nllb"], &["nllb-moe"], Class::Pieces(Convention::Nllb)),
    (&["M2M100"], &["m2m_100"], Class::Pieces(Convention::M2m100)),
    (&["MBart50"], &[], Class::Pieces(Convention::Mbart50)),
    (&["MBart"], &["mbart"], Class::Pieces(Convention::Mbart)),
    (&["XLMRoberta"], &["xlm-roberta", "xlm-roberta-xl"], Class::Pieces(Convention::XlmRoberta)),
    (&["T5", "MT5"], &["t5", "mt5", "umt5", "longt5"], Class::Pieces(Convention::T5)),
    (&["Bert", "DistilBert", "Electra", "MobileBert"], &["bert", "distilbert", "electra", "mobilebert"], Class::Bert),
    (&["BertJapanese"], &["bert-japanese"], Class::Japanese),
];

pub const BERT_TOKENS: [&str; 5] = ["unk_token", "cls_token", "sep_token", "pad_token", "mask_token"];
const BERT_KEYS: [&str; 4] = ["do_lower_case", "strip_accents", "tokenize_chinese_chars", "never_split"];
const PIECES_TOKENS: [&str; 4] = ["unk_token", "bos_token", "eos_token", "pad_token"];

#[derive(Clone, Copy)]
pub enum Class {
    Pieces(Convention),
    Bert,
    Japanese,
    /// One that only its `tokenizer.json` can stand for.
    Other,
}

pub struct Transformers {
    /// `tokenizer_config.json`
    pub arguments: Map<String, Value>,
    model: ModelConfig,
}

/// `config.json`
#[derive(Default, Deserialize)]
struct ModelConfig {
    tokenizer_class: Option<String>,
    model_type: Option<String>,
}

struct Added {
    token: String,
    id: u32,
    is_special: bool,
}

impl Transformers {
    pub fn read(contents: &Contents) -> Result<Self, LoadError> {
        let arguments = contents.json("tokenizer_config.json")?.unwrap_or_default();
        Ok(Self { arguments, model: contents.json("config.json")?.unwrap_or_default() })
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
    pub fn remark(&self) -> String {
        match (self.class(), self.class_name().or(self.model.model_type.as_deref())) {
            (Some(Class::Other), Some(name)) => format!(". Its config names `{name}`, which needs a tokenizer.json"),
            (None, _) if !self.arguments.is_empty() => ". Its tokenizer_config.json names no `tokenizer_class`".into(),
            _ => String::new(),
        }
    }

    /// `None` if the files of `class` are missing, or `tokenizer.json` has to stand for them.
    pub fn find(
        &self,
        class: Class,
        contents: &Contents,
        ctranslate2: Option<&Ctranslate2>,
    ) -> Result<Option<Finding>, LoadError> {
        let native = match class {
            Class::Pieces(convention) => pieces_files(convention, contents, ctranslate2)?,
            Class::Bert => contents.find_for("vocab", &["vocab.txt"])?.map(|vocab| {
                let finding = Finding::new(parse::<bert::Settings>).with("vocab", vocab);
                self.pass(BERT_KEYS.iter().chain(&BERT_TOKENS), finding)
            }),
            Class::Japanese => japanese::find(self, contents)?,
            Class::Other => None,
        };
        let added = self.added_tokens(class, contents)?;
        // Only the tokenizers library finds such a token in the midst of a text.
        let ordinary = added.iter().find(|added| !added.is_special);
        let finding = match (native, ordinary) {
            (Some(native), None) => native,
            (native, _) => match (contents.find(&["tokenizer.json"])?, class, native.and(ordinary)) {
                // The file has one language built in, where a request must be able to choose.
                (Some(file), Class::Pieces(convention), _) if convention.names_languages() => {
                    let finding = Finding::pieces(convention).with("file", file);
                    ctranslate2.into_iter().fold(finding, |finding, converted| converted.apply(convention, finding))
                }
                (None, _, Some(Added { token, .. })) => {
                    let cause = format!("`{token}` was added as an ordinary token, which needs a tokenizer.json");
                    return Err(contents.fault(cause));
                }
                _ => return Ok(None),
            },
        };
        let Class::Pieces(convention) = class else { return Ok(Some(finding)) };
        let special = added.iter().filter(|added| added.is_special).map(|added| (&added.token, added.id));
        let finding = finding.with("added_tokens", special.collect::<BTreeMap<_, _>>());
        Ok(Some(self.pass(PIECES_TOKENS.iter().chain(convention.arguments()), finding)))
    }

    pub fn find_json(&self, contents: &Contents) -> Result<Option<Finding>, LoadError> {
        let finding = |file| Finding::new(parse::<huggingface::Settings>).with("file", file);
        Ok(contents.find(&["tokenizer.json"])?.map(|file| self.pass(&["pad_token"], finding(file))))
    }

    /// Hands on the arguments of these names.
    pub fn pass<'k>(&self, keys: impl IntoIterator<Item = &'k &'k str>, finding: Finding) -> Finding {
        keys.into_iter().fold(finding, |finding, key| finding.with(key, self.arguments.get(*key).map(content)))
    }

    /// Since 4.34 they are among the arguments. Before that, they had files of their own.
    fn added_tokens(&self, class: Class, contents: &Contents) -> Result<Vec<Added>, LoadError> {
        let mut added = Vec::new();
        let mut more_arguments = Map::new();
        if let Some(Value::Object(by_id)) = self.arguments.get("added_tokens_decoder") {
            added.extend(by_id.iter().filter_map(|(id, entry)| {
                let (token, id) = (content(entry).as_str()?.into(), id.parse().ok()?);
                Some(Added { token, id, is_special: entry["special"] == true })
            }));
        } else if let Some(ids) = contents.json::<BTreeMap<String, u32>>("added_tokens.json")? {
            added.extend(ids.into_iter().map(|(token, id)| Added { token, id, is_special: false }));
            more_arguments = contents.json("special_tokens_map.json")?.unwrap_or_default();
        }

        let about_tokens = self.arguments.iter().chain(&more_arguments);
        let about_tokens = about_tokens.filter(|(key, _)| key.ends_with("_token") || key.ends_with("special_tokens"));
        let named: Vec<_> = about_tokens
            .flat_map(|(_, value)| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice))
            .filter_map(|value| content(value).as_str())
            .collect();
        for Added { token, is_special, .. } in &mut added {
            let is_built_in = matches!(class, Class::Pieces(convention) if convention.is_special(token));
            *is_special |= is_built_in || named.contains(&token.as_str());
        }
        Ok(added)
    }
}

/// A token is saved as its text, or as an object that has it.
fn content(value: &Value) -> &Value {
    value.get("content").unwrap_or(value)
}
