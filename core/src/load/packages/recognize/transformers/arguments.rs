//! Writes a fast tokenizer's arguments into its steps, as its class does.
//!
//! Transformers 4 reads `tokenizer.json` and overwrites a few values, also with an argument's default.
//! Version 5 builds most steps from the arguments, but takes `add_bos_token` and `add_eos_token` from the file.

use serde_json::{Value, json};

use super::class::Fast;
use super::config::TransformersConfig;
use crate::families::huggingface::{NamedTokens, TokenizerJson, steps};
use crate::files::LoadError;
use crate::model::Role;

pub struct Arguments<'a> {
    pub fast: Fast,
    pub config: &'a TransformersConfig,
    pub named: &'a NamedTokens,
}

impl Arguments<'_> {
    pub fn token(&self, role: Role) -> Option<&str> {
        self.named.iter().find(|(known, _)| *known == role).map(|(_, token)| token.as_str())
    }

    fn needed(&self, role: Role) -> Result<&str, LoadError> {
        self.token(role).ok_or_else(|| {
            self.config.invalid(
                &role.key(),
                "this model adds this token to every text, so it cannot be null; set it to a token",
            )
        })
    }

    pub fn apply(&self, json: &mut TokenizerJson) -> Result<(), LoadError> {
        let is_version_5 = self.config.is_version_5();
        // In version 5 this one class takes its file as it is, but for the template.
        if is_version_5 && self.config.class_name() == Some("ConvBertTokenizer") {
            return self.bert_template(json);
        }
        self.byte_level_prefix(json)?;
        match self.fast {
            Fast::Bert | Fast::Mpnet => self.bert_normalizer(json)?,
            Fast::Roberta | Fast::Blenderbot => self.roberta_offsets(json)?,
            Fast::Llama => self.llama_prefix(json)?,
            Fast::T5 if !is_version_5 => self.t5_prefix(json)?,
            Fast::XlmRoberta if is_version_5 => {
                set_metaspace(json, prepend_scheme(self.config.flag("add_prefix_space", true)?, true));
            }
            _ => {}
        }
        match (self.fast, is_version_5) {
            (Fast::Cohere | Fast::Gemma | Fast::Llama, false) => self.bos_and_eos(json, true),
            (Fast::GptNeox, false) => self.bos_and_eos(json, false),
            (Fast::GptNeox, true) => Self::around_each(json, None, None),
            (Fast::T5, true) => {
                let pair = ["$A", self.needed(Role::Eos)?, "$B", self.needed(Role::Eos)?].map(|token| (token, 0));
                json.set_template(&pair[..2], &pair);
                Ok(())
            }
            (Fast::Bert, true) => self.bert_template(json),
            (Fast::Roberta, true) => self.roberta_template(json),
            (Fast::XlmRoberta, true) => self.fairseq_template(json, Role::Bos, Role::Eos),
            _ => Ok(()),
        }
    }

    fn byte_level_prefix(&self, json: &mut TokenizerJson) -> Result<(), LoadError> {
        let adds_space = self.config.flag("add_prefix_space", false)?;
        let is_alone = json.pre_tokenizer["type"] == "ByteLevel";
        let applies = match (self.fast, self.config.is_version_5()) {
            (Fast::Gpt2 | Fast::Qwen2 | Fast::Roberta | Fast::Blenderbot | Fast::GptNeox | Fast::Cohere, true) => true,
            (Fast::Bloom | Fast::Cohere, false) if adds_space => true,
            (Fast::Llama | Fast::T5, false) => is_alone && self.config.get::<bool>("add_prefix_space")?.is_some(),
            (_, false) => is_alone && self.config.raw("add_prefix_space") != Some(&Value::Null),
            (_, true) => false,
        };
        for step in steps(&mut json.pre_tokenizer, "ByteLevel").into_iter().filter(|_| applies) {
            step["add_prefix_space"] = adds_space.into();
        }
        Ok(())
    }

    fn bert_normalizer(&self, json: &mut TokenizerJson) -> Result<(), LoadError> {
        if json.normalizer["type"] == "BertNormalizer" {
            json.normalizer["lowercase"] = self.config.flag("do_lower_case", true)?.into();
            json.normalizer["strip_accents"] = self.config.get::<bool>("strip_accents")?.into();
            if self.fast == Fast::Bert || self.config.is_version_5() {
                json.normalizer["handle_chinese_chars"] = self.config.flag("tokenize_chinese_chars", true)?.into();
            }
        }
        Ok(())
    }

    fn roberta_offsets(&self, json: &mut TokenizerJson) -> Result<(), LoadError> {
        for (key, default) in [("add_prefix_space", false), ("trim_offsets", true)] {
            if let Some(value) = json.post_processor.get_mut(key) {
                *value = self.config.flag(key, default)?.into();
            }
        }
        Ok(())
    }

    /// Given `add_prefix_space`, version 4 converts the SentencePiece file again. Version 5 always does.
    fn llama_prefix(&self, json: &mut TokenizerJson) -> Result<(), LoadError> {
        let is_version_5 = self.config.is_version_5();
        let adds_space = self.config.get("add_prefix_space")?.or(is_version_5.then_some(true));
        let Some(adds_space) = adds_space.filter(|_| !steps(&mut json.decoder, "ByteFallback").is_empty()) else {
            return Ok(());
        };
        let is_legacy = self.config.get("legacy")?.unwrap_or(!is_version_5);
        let sequence = |all: Vec<Option<Value>>| Value::from_iter(all.into_iter().flatten());
        (json.normalizer, json.pre_tokenizer) = if is_legacy && !is_version_5 {
            let prepend = adds_space.then(|| json!({"type": "Prepend", "prepend": "▁"}));
            (json!({"type": "Sequence", "normalizers": sequence(vec![prepend, Some(replace(" ", "▁"))])}), Value::Null)
        } else {
            (Value::Null, metaspace(prepend_scheme(adds_space, is_legacy), false))
        };
        let strip = adds_space.then(|| json!({"type": "Strip", "content": " ", "start": 1, "stop": 0}));
        let always = [replace("▁", " "), json!({"type": "ByteFallback"}), json!({"type": "Fuse"})].map(Some);
        json.decoder = json!({"type": "Sequence", "decoders": sequence([&always[..], &[strip]].concat())});
        Ok(())
    }

    /// Given `add_prefix_space`, version 4 converts the SentencePiece file again.
    fn t5_prefix(&self, json: &mut TokenizerJson) -> Result<(), LoadError> {
        let Some(adds_space) = self.config.get("add_prefix_space")? else { return Ok(()) };
        let mut normalizers: Vec<_> = steps(&mut json.normalizer, "Precompiled").into_iter().map(Value::take).collect();
        normalizers.push(json!({"type": "Strip", "strip_left": false, "strip_right": true}));
        normalizers.push(json!({"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": "▁"}));
        json.normalizer = json!({"type": "Sequence", "normalizers": normalizers});
        json.pre_tokenizer = metaspace(prepend_scheme(adds_space, self.config.get("legacy")?.unwrap_or(true)), true);
        json.decoder = json.pre_tokenizer.clone();
        Ok(())
    }

    fn bos_and_eos(&self, json: &mut TokenizerJson, adds_bos: bool) -> Result<(), LoadError> {
        let added = |key, default, role| self.config.flag(key, default)?.then(|| self.needed(role)).transpose();
        let (bos, eos) = (added("add_bos_token", adds_bos, Role::Bos)?, added("add_eos_token", false, Role::Eos)?);
        Self::around_each(json, bos, eos)
    }

    fn around_each(json: &mut TokenizerJson, bos: Option<&str>, eos: Option<&str>) -> Result<(), LoadError> {
        let around = |text, type_id| [bos, Some(text), eos].into_iter().flatten().map(move |token| (token, type_id));
        json.set_template(&Vec::from_iter(around("$A", 0)), &Vec::from_iter(around("$A", 0).chain(around("$B", 1))));
        Ok(())
    }

    pub fn bert_template(&self, json: &mut TokenizerJson) -> Result<(), LoadError> {
        let (cls, sep) = (self.needed(Role::Cls)?, self.needed(Role::Sep)?);
        let pair = [(cls, 0), ("$A", 0), (sep, 0), ("$B", 1), (sep, 1)];
        json.set_template(&pair[..3], &pair);
        Ok(())
    }

    /// RoBERTa's post-processor both adds the tokens and trims the offsets.
    pub fn roberta_template(&self, json: &mut TokenizerJson) -> Result<(), LoadError> {
        let saved = &json.post_processor;
        if saved["cls"][0] != self.needed(Role::Cls)? || saved["sep"][0] != self.needed(Role::Sep)? {
            let (adds_space, trims) =
                (self.config.flag("add_prefix_space", false)?, self.config.flag("trim_offsets", true)?);
            self.fairseq_template(json, Role::Cls, Role::Sep)?;
            let offsets = json!({"type": "ByteLevel", "add_prefix_space": adds_space, "trim_offsets": trims});
            json.post_processor = json!({"type": "Sequence", "processors": [offsets, json.post_processor.take()]});
        }
        Ok(())
    }

    fn fairseq_template(&self, json: &mut TokenizerJson, opening: Role, closing: Role) -> Result<(), LoadError> {
        let (opening, closing) = (self.needed(opening)?, self.needed(closing)?);
        let pair = [opening, "$A", closing, closing, "$B", closing].map(|token| (token, 0));
        json.set_template(&pair[..3], &pair);
        Ok(())
    }
}

fn prepend_scheme(adds_space: bool, is_legacy: bool) -> &'static str {
    match (adds_space, is_legacy) {
        (false, _) => "never",
        (true, false) => "first",
        (true, true) => "always",
    }
}

fn metaspace(prepend_scheme: &str, split: bool) -> Value {
    json!({"type": "Metaspace", "replacement": "▁", "prepend_scheme": prepend_scheme, "split": split})
}

fn set_metaspace(json: &mut TokenizerJson, prepend_scheme: &str) {
    for step in steps(&mut json.pre_tokenizer, "Metaspace").into_iter().chain(steps(&mut json.decoder, "Metaspace")) {
        *step = metaspace(prepend_scheme, true);
    }
}

fn replace(old: &str, new: &str) -> Value {
    json!({"type": "Replace", "pattern": {"String": old}, "content": new})
}
