//! `BertJapaneseTokenizer`'s arguments. They name a dictionary by its Python package, which
//! `[dictionaries]` turns into a path.

use serde_json::{Map, Value};

use super::Finding;
use super::transformers::{BERT_TOKENS, Transformers};
use crate::families::packages::contents::Contents;
use crate::families::{japanese, parse};
use crate::model::load::LoadError;

const KEYS: [&str; 6] = [
    "word_tokenizer_type",
    "subword_tokenizer_type",
    "do_word_tokenize",
    "do_subword_tokenize",
    "do_lower_case",
    "never_split",
];

pub fn find(transformers: &Transformers, contents: &Contents) -> Result<Option<Finding>, LoadError> {
    // Which files and tables are needed depends on the keys as they will be in the end.
    let settled = |key: &str| match contents.place.further.get(key) {
        Some(overridden) => serde_json::to_value(overridden).unwrap_or_default(),
        None => transformers.arguments.get(key).cloned().unwrap_or_default(),
    };
    let (key, name) = match settled("subword_tokenizer_type").as_str() {
        Some("sentencepiece") => ("spm_file", "spiece.model"),
        _ => ("vocab", "vocab.txt"),
    };
    let Some(file) = contents.find_for(key, &[name])? else { return Ok(None) };
    let finding = Finding::new(parse::<japanese::Settings>).with(key, file);
    let finding = finding.with("lower_case_first", settled("do_lower_case"));
    let finding = transformers.pass(KEYS.iter().chain(&BERT_TOKENS), finding);

    match settled("word_tokenizer_type").as_str() {
        Some(analyzer @ ("mecab" | "sudachi" | "jumanpp")) if settled("do_word_tokenize") != false => {
            let arguments = transformers.arguments.get(&format!("{analyzer}_kwargs")).unwrap_or_default();
            Ok(Some(finding.with(analyzer, table(analyzer, arguments, contents)?)))
        }
        _ => Ok(Some(finding)),
    }
}

fn table(analyzer: &str, arguments: &Value, contents: &Contents) -> Result<Map<String, Value>, LoadError> {
    let mut table = Map::new();
    for key in ["normalize_text", "trim_whitespace", "split_mode", "projection"] {
        let value = arguments.get(key).or(arguments.get(format!("{analyzer}_{key}")));
        table.extend(value.filter(|value| !value.is_null()).map(|value| (key.into(), value.clone())));
    }
    let is_given = contents.place.further.get(analyzer).is_some_and(|table| table.get("dictionary").is_some());
    let name = match analyzer {
        _ if is_given => return Ok(table),
        "mecab" => arguments.get("mecab_dic").map_or(Some("unidic_lite"), Value::as_str).map(str::to_owned),
        "sudachi" => Some(format!("sudachidict_{}", arguments["sudachi_dict_type"].as_str().unwrap_or("core"))),
        _ => return Ok(table),
    };
    let own = format!("`dictionary` under `[{analyzer}]` in the model's TOML");
    let name = name.ok_or_else(|| contents.fault(format!("this model names no dictionary; give {own}")))?;
    let path = contents.place.dictionaries.get(&name).ok_or_else(|| {
        let shared = format!("`{name} = \"…\"` under `[dictionaries]` in tokend.toml");
        contents.fault(format!("this model needs the dictionary `{name}`; give its path as {shared}, or as {own}"))
    })?;
    table.insert("dictionary".into(), path.as_str().into());
    Ok(table)
}
