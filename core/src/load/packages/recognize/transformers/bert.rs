//! `BertTokenizer`'s arguments.

use super::class::Class;
use super::config::{TransformersConfig, fill};
use crate::families::bert::{self, Settings};
use crate::files::{LoadError, Location};
use crate::load::packages::contents::Contents;
use crate::load::settings::ModelSettings;
use crate::model::SavedToken;

/// Whether the config has an argument that only the Python tokenizer acts on.
pub fn has_python_arguments(config: &TransformersConfig) -> Result<bool, LoadError> {
    let never_split: Vec<String> = config.get("never_split")?.unwrap_or_default();
    Ok(!never_split.is_empty() || !config.flag("do_basic_tokenize", true)?)
}

/// The Python tokenizer lowercases a special token that the config does not name, and then cannot find it.
pub fn lost_token<'t>(config: &TransformersConfig, saved: &'t [SavedToken]) -> Result<Option<&'t str>, LoadError> {
    let named = config.named_tokens(Class::named("Bert").expect("it is listed"))?;
    let special = saved.iter().filter(|saved| saved.token.special).map(|saved| saved.token.content.as_str());
    let mut unnamed = special.filter(|token| named.iter().all(|named| named.content != *token));
    Ok(unnamed.find(|token| *token != token.to_lowercase()))
}

pub fn refuse_lost_token(config: &TransformersConfig, saved: &[SavedToken]) -> Result<(), LoadError> {
    lost_token(config, saved)?.map_or(Ok(()), |token| {
        let cause = format!(
            "lowercasing would keep the added token `{token}` from ever matching; list it under \
             `additional_special_tokens`"
        );
        Err(config.invalid("do_lower_case", cause))
    })
}

pub fn settings(
    vocab: Location,
    config: &TransformersConfig,
    saved_tokens: Vec<SavedToken>,
    contents: &Contents,
) -> Result<ModelSettings, LoadError> {
    let mut settings = Settings { saved_tokens, ..contents.env.keys().finish()? };
    fill!(settings from config: do_basic_tokenize, do_lower_case, strip_accents, tokenize_chinese_chars);
    fill!(settings from config: unk_token, cls_token, sep_token, pad_token, mask_token);
    if matches!(config.class(), Ok(None)) && settings.do_lower_case.is_none() {
        settings.infer_case(&contents.read(&vocab)?.contents);
    }
    if settings.do_lower_case != Some(false) && settings.do_basic_tokenize != Some(false) {
        refuse_lost_token(config, &settings.saved_tokens)?;
    }
    if settings.never_split.is_none() && settings.do_basic_tokenize != Some(false) {
        settings.never_split = Some(never_split(&settings, &vocab, config, contents)?.into_iter().collect());
    }
    Ok(ModelSettings::new(bert::KIND, Settings { vocab: Some(vocab), ..settings }))
}

/// Transformers lowercases a text before it looks for these words, and never cuts one into pieces.
fn never_split(
    settings: &Settings,
    vocab: &Location,
    config: &TransformersConfig,
    contents: &Contents,
) -> Result<Vec<String>, LoadError> {
    let mut words: Vec<String> = config.get("never_split")?.unwrap_or_default();
    let is_special = |word: &String| settings.saved_tokens.iter().any(|saved| saved.token.content == *word);
    words.retain(|word| settings.do_lower_case == Some(false) || *word == word.to_lowercase() || is_special(word));
    let file = if words.is_empty() { String::new() } else { contents.read(vocab)?.contents };
    match words.iter().find(|word| !is_special(word) && file.lines().all(|line| line.trim_end() != *word)) {
        None => Ok(words),
        Some(word) => Err(config.invalid(
            "never_split",
            format!(
                "the vocabulary has no token `{word}`, so the slow and the fast tokenizer of Transformers disagree on \
                 it; set `use_fast = true`, or set `never_split` in the model's TOML file"
            ),
        )),
    }
}
