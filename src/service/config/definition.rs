//! One model as the config describes it.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, Deserializer};

use super::examples::{self, Example};
use super::{has_extension, lexical, model_name};
use crate::families::{COMMON_KEYS, Dictionaries, KINDS, Kind, Package};
use crate::model::Model;
use crate::model::load::{Hub, LoadError, Recipe, TomlFile};

#[derive(Deserialize)]
struct Common {
    kind: Option<Spanned<String>>,
    description: Option<String>,
    #[serde(default)]
    optional: bool,
    #[serde(default)]
    examples: Vec<Spanned<examples::Keys>>,
}

pub struct Definition {
    pub name: String,
    /// Its TOML file, or the model file that needs none.
    pub path: PathBuf,
    pub description: Option<String>,
    /// Whether the service starts without it.
    pub optional: bool,
    /// Whether its TOML names the hub. A package's files are not known before it is downloaded.
    pub(super) may_download: bool,
    pub recipe: Box<dyn Recipe>,
    examples: Vec<Example>,
}

impl Definition {
    pub(super) fn parse(name: String, file: &TomlFile, dictionaries: &Dictionaries) -> Result<Self, LoadError> {
        let refused = |error| file.refused(error);
        let mut table = DeTable::parse(&file.text).map_err(refused)?;
        let common = Common::deserialize(Deserializer::from(table.clone())).map_err(refused)?;
        for key in COMMON_KEYS {
            table.get_mut().remove(key);
        }
        let recipe = match common.kind {
            None if table.get_ref().contains_key("path") => Box::new(Package::parse(table, file, dictionaries)?),
            name => {
                let Kind { parse, further_keys, .. } = kind(name, file)?;
                parse(table).map_err(|error| file.refused_beside(&[further_keys, &COMMON_KEYS[..]].concat(), error))?
            }
        };
        Ok(Self {
            name,
            path: file.path.clone(),
            description: common.description,
            optional: common.optional,
            may_download: file.text.contains("hf://"),
            recipe,
            examples: common.examples.into_iter().map(|keys| Example::new(keys, file)).collect::<Result<_, _>>()?,
        })
    }

    /// A model whose TOML is in the binary.
    pub fn built_in(name: &str, toml: &str) -> Result<Self, LoadError> {
        let file = TomlFile { path: format!("(built in)/{name}.toml").into(), text: toml.into() };
        Self::parse(name.into(), &file, &Dictionaries::new())
    }

    /// The model that a TOML file describes, or that a file or folder is, wherever it lies.
    pub fn at(path: &Path, dictionaries: &Dictionaries) -> Result<Self, LoadError> {
        let name = model_name(&lexical(path))?;
        if has_extension(path, "toml") {
            return Self::parse(name, &TomlFile::read(path.into())?, dictionaries);
        }
        let path = if path.file_name().is_some() { path.into() } else { lexical(path) };
        let recipe = Box::new(Package::at(&path, dictionaries));
        Ok(Self { name, path, description: None, optional: false, may_download: false, recipe, examples: Vec::new() })
    }

    /// What its relative paths start from.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// Loads the model, and holds it to its examples.
    pub fn load(&self, hub: &Hub) -> Result<Model, LoadError> {
        let model = Model::load(&*self.recipe, self.folder(), hub)?;
        self.examples.iter().try_for_each(|example| example.check(&model))?;
        Ok(model)
    }
}

fn kind(name: Option<Spanned<String>>, file: &TomlFile) -> Result<&'static Kind, LoadError> {
    let kinds = KINDS.iter().map(|kind| format!("`{}`", kind.name)).collect::<Vec<_>>().join(", ");
    let name =
        name.ok_or_else(|| file.fault(None, format!("missing key `kind`, which is one of {kinds}, or else `path`")))?;
    let known = KINDS.iter().find(|kind| kind.name.eq_ignore_ascii_case(name.get_ref()));
    known.ok_or_else(|| file.fault(Some(name.span()), format!("unknown kind `{name}`, expected one of {kinds}")))
}
