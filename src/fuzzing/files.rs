//! A model with other contents in one of its files is refused, or works.
//!
//! It loads in a copy of `tests/data`, without a hub, and only if its TOML names nothing outside
//! that copy and no program.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use toml::de::{DeTable, DeValue};
use walkdir::WalkDir;

use super::{Target, in_repository, model};
use crate::config::Config;
use tokend_core::files::NoHub;
use tokend_core::files::{Location, read_text};
use tokend_core::load::Definition;

const TEXT: &str = " The river's (so) «ran»…\t東京都のすもも, ｶﾞ e\u{301} 10.5-km 😀 </s> [SEP] ｟a：b｠ WiFi\0!\n";

pub fn config() -> Target {
    damaging(|file| file.ends_with(".toml"))
}

pub fn sentencepiece() -> Target {
    damaging(|file| file.ends_with(".model") || file.ends_with(".spm"))
}

pub fn mecab() -> Target {
    damaging(|file| file.ends_with(".dic") || file.contains("/mecab/"))
}

pub fn packages() -> Target {
    damaging(|file| file.contains("/packages/") && (file.ends_with(".json") || file.ends_with(".argosmodel")))
}

/// With codes, and `tokenizer.json`.
pub fn vocabularies() -> Target {
    damaging(|file| {
        let is_list = [".txt", ".codes", ".json", ".yml"].iter().any(|ending| file.ends_with(ending));
        is_list && (file.contains("vocab") || !file.contains("/packages/"))
    })
}

/// A place is a model's TOML, a space, and one of its files.
fn damaging(is_wanted: fn(&str) -> bool) -> Target {
    let (copy, data) = (TempDir::new().unwrap(), in_repository("tests/data"));
    let relative = |path: &Path| path.strip_prefix(&data).unwrap().to_str().unwrap().to_owned();
    for file in files_in(&data) {
        let to = copy.path().join(relative(&file));
        fs::create_dir_all(to.parent().unwrap()).and_then(|()| fs::copy(file, to)).unwrap();
    }
    let mut seeds = Vec::new();
    for definition in Config::read(Some(&data)).definitions {
        let named = definition.files().into_iter().flat_map(|location| match location {
            Location::Path(path) => files_in(&definition.folder().join(path)),
            Location::Hub(_) => Vec::new(),
        });
        for file in named.chain([definition.path().into()]).filter(|file| is_wanted(&relative(file))) {
            seeds.push((format!("{} {}", relative(definition.path()), relative(&file)), fs::read(file).unwrap()));
        }
    }
    let check = move |place: &str, contents: &[u8]| {
        let (toml, file) = place.split_once(' ').unwrap();
        fs::write(copy.path().join(file), contents).unwrap();
        load_and_use(&copy.path().join(toml));
        fs::write(copy.path().join(file), fs::read(data.join(file)).unwrap()).unwrap();
    };
    Target { seeds, check: Box::new(check) }
}

fn files_in(path: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(path).sort_by_file_name().into_iter().flatten();
    entries.map(|entry| entry.into_path()).filter(|path| path.is_file()).collect()
}

fn load_and_use(toml: &Path) {
    if read_text(toml).is_ok_and(|text| reaches_out(&text)) {
        return;
    }
    if let Ok(model) = Definition::at(toml, &Default::default()).and_then(|it| it.load(&NoHub)) {
        model::check(&model, TEXT);
        model::check_vocabulary(&model);
    }
}

/// Judges the strings as they are parsed, since an escape could hide anything in the file's text.
pub(super) fn reaches_out(toml: &str) -> bool {
    fn any(value: &DeValue) -> bool {
        match value {
            DeValue::String(text) => {
                let text = text.strip_prefix("../files/").unwrap_or(text).to_lowercase();
                text.starts_with('/') || ["..", "hf:", "jumanpp"].iter().any(|part| text.contains(part))
            }
            DeValue::Array(values) => values.iter().any(|value| any(value.get_ref())),
            DeValue::Table(table) => {
                table.iter().any(|(key, value)| key.get_ref() == "jumanpp" || any(value.get_ref()))
            }
            _ => false,
        }
    }
    DeTable::parse(toml).is_ok_and(|table| any(&DeValue::Table(table.into_inner())))
}
