//! Finds a folder's chat templates. Files take the place of the config's key.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::config::TransformersConfig;
use crate::files::LoadError;
use crate::load::packages::contents::Contents;
use crate::model::chat::DEFAULT_TEMPLATE;

const FOLDER: &str = "additional_chat_templates/";

#[derive(Deserialize)]
#[serde(untagged)]
enum Saved {
    One(String),
    Listed(Vec<Named>),
    ByName(BTreeMap<String, String>),
}

#[derive(Deserialize)]
struct Named {
    name: String,
    template: String,
}

pub fn chat_templates(config: &TransformersConfig, contents: &Contents) -> Result<BTreeMap<String, String>, LoadError> {
    let named = contents.names().filter_map(|file| Some((file.strip_prefix(FOLDER)?.strip_suffix(".jinja")?, file)));
    let mut templates = BTreeMap::new();
    for (name, file) in named.chain([(DEFAULT_TEMPLATE, "chat_template.jinja")]) {
        let file = if config.is_empty() { contents.find_listed(&[file])? } else { contents.find(&[file])? };
        templates.extend(file.map(|file| contents.read(&file)).transpose()?.map(|file| (name.into(), file.contents)));
    }
    Ok(match config.get("chat_template")?.filter(|_| templates.is_empty()) {
        Some(Saved::One(template)) => [(DEFAULT_TEMPLATE.into(), template)].into(),
        Some(Saved::Listed(all)) => all.into_iter().map(|Named { name, template }| (name, template)).collect(),
        Some(Saved::ByName(all)) => all,
        None => templates,
    })
}
