//! `BertJapaneseTokenizer`'s arguments. They name a dictionary by its Python package, which
//! `[dictionaries]` turns into a path.

use serde::de::DeserializeOwned;

use super::config::{TransformersConfig, fill};
use super::mecab_options::MecabOptions;
use crate::families::japanese::{self, Settings, SubwordType, WordType};
use crate::files::{Folder, LoadError, Location};
use crate::load::packages::contents::Contents;
use crate::load::settings::ModelSettings;
use crate::model::SavedToken;

pub fn find_vocabulary(config: &TransformersConfig, contents: &Contents) -> Result<Option<Location>, LoadError> {
    let mut subword_type = contents.env.overrides.peek("subword_tokenizer_type");
    config.fill(&mut subword_type, "subword_tokenizer_type")?;
    match subword_type {
        Some(SubwordType::SentencePiece) => contents.find_for("spm_file", &["spiece.model"]),
        _ => contents.find_for("vocab", &["vocab.txt"]),
    }
}

pub fn settings(
    vocab: Location,
    config: &TransformersConfig,
    saved_tokens: Vec<SavedToken>,
    contents: &Contents,
) -> Result<ModelSettings, LoadError> {
    let mut settings = Settings { saved_tokens, ..contents.env.keys().finish()? };
    fill!(settings from config: word_tokenizer_type, subword_tokenizer_type, do_word_tokenize, do_subword_tokenize);
    fill!(settings from config: do_lower_case, never_split, unk_token, cls_token, sep_token, pad_token, mask_token);
    settings.lower_case_first = settings.lower_case_first.or(settings.do_lower_case);
    if settings.lower_case_first == Some(true) {
        super::bert::refuse_lost_token(config, &settings.saved_tokens)?;
    }
    match settings.subword_tokenizer_type {
        Some(SubwordType::SentencePiece) => settings.spm_file = Some(vocab),
        _ => settings.vocab = Some(vocab),
    }
    match settings.word_tokenizer_type.filter(|_| settings.do_word_tokenize != Some(false)) {
        Some(WordType::Mecab) => {
            let (mecab, analyzer) =
                (settings.mecab.get_or_insert_default(), Analyzer { name: "mecab", config, contents });
            analyzer.fill(&mut mecab.normalize_text, "normalize_text")?;
            let options =
                MecabOptions::read(config, contents, mecab.dictionary.is_none(), mecab.user_dictionaries.is_empty())?;
            mecab.user_dictionaries.extend(options.user_dictionaries);
            if let Some(folder) = options.dictionary {
                mecab.dictionary = Some(folder.into());
            } else if mecab.dictionary.is_none() {
                let name = config.raw("mecab_kwargs/mecab_dic").map_or(Some("unidic_lite"), |name| name.as_str());
                mecab.dictionary = Some(analyzer.dictionary::<Folder>(name)?.into());
            }
        }
        Some(WordType::Sudachi) => {
            let (sudachi, analyzer) =
                (settings.sudachi.get_or_insert_default(), Analyzer { name: "sudachi", config, contents });
            fill!(sudachi from analyzer: normalize_text, trim_whitespace, split_mode, projection);
            for key in ["sudachi_kwargs/sudachi_config_path", "sudachi_kwargs/sudachi_resource_dir"] {
                if config.get::<String>(key)?.is_some() {
                    return Err(config.invalid(key, "tokend supports Sudachi only with its default settings"));
                }
            }
            if sudachi.dictionary.is_none() {
                let size = config.get("sudachi_kwargs/sudachi_dict_type")?.unwrap_or("core".to_owned());
                sudachi.dictionary = Some(analyzer.dictionary(Some(&format!("sudachidict_{size}")))?);
            }
        }
        Some(WordType::Jumanpp) => {
            let (jumanpp, analyzer) =
                (settings.jumanpp.get_or_insert_default(), Analyzer { name: "jumanpp", config, contents });
            fill!(jumanpp from analyzer: normalize_text, trim_whitespace);
        }
        Some(WordType::Basic) | None => {}
    }
    Ok(ModelSettings::new(japanese::KIND, settings))
}

/// The arguments of one morphological analyzer.
struct Analyzer<'a> {
    name: &'static str,
    config: &'a TransformersConfig,
    contents: &'a Contents<'a>,
}

impl Analyzer<'_> {
    /// Some of an analyzer's arguments start with its name, and some do not.
    fn fill<T: DeserializeOwned>(&self, setting: &mut Option<T>, key: &str) -> Result<(), LoadError> {
        let name = self.name;
        self.config.fill(setting, &format!("{name}_kwargs/{key}"))?;
        self.config.fill(setting, &format!("{name}_kwargs/{name}_{key}"))
    }

    fn dictionary<T: TryFrom<String, Error = String>>(&self, name: Option<&str>) -> Result<T, LoadError> {
        let own = format!("`dictionary` under `[{}]` in the model's TOML file", self.name);
        let name = name
            .ok_or_else(|| self.contents.error(format!("this model's config does not name a dictionary; set {own}")))?;
        let path = self.contents.env.dictionaries.get(name).ok_or_else(|| {
            let shared = format!("`{name} = \"…\"` under `[dictionaries]` in tokend.toml");
            self.contents
                .error(format!("this model needs the dictionary `{name}`; set its path as {shared}, or as {own}"))
        })?;
        T::try_from(path.clone()).map_err(|cause| self.contents.error(cause))
    }
}
