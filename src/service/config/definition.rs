//! One model as the config describes it.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, Deserializer};

use super::examples::{self, Example};
use super::toml_file::TomlFile;
use super::{has_extension, lexical, model_name};
use crate::families::{self, KINDS};
use crate::model::Model;
use crate::model::load::{Hub, LoadError, Recipe};

/// The keys that any model may have. The rest are its kind's.
const COMMON_KEYS: [&str; 4] = ["kind", "description", "optional", "examples"];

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
    pub recipe: Box<dyn Recipe>,
    examples: Vec<Example>,
}

impl Definition {
    pub(super) fn parse(name: String, file: &TomlFile) -> Result<Self, LoadError> {
        let refused = |error| file.refused(error);
        let mut table = DeTable::parse(&file.text).map_err(refused)?;
        let common = Common::deserialize(Deserializer::from(table.clone())).map_err(refused)?;
        let parser = parser(common.kind, file)?;
        for key in COMMON_KEYS {
            table.get_mut().remove(key);
        }
        Ok(Self {
            name,
            path: file.path.clone(),
            description: common.description,
            optional: common.optional,
            recipe: parser(table).map_err(refused)?,
            examples: common.examples.into_iter().map(|keys| Example::new(keys, file)).collect::<Result<_, _>>()?,
        })
    }

    /// A model whose TOML is in the binary.
    pub fn built_in(name: &str, toml: &str) -> Result<Self, LoadError> {
        Self::parse(name.into(), &TomlFile { path: format!("(built in)/{name}.toml").into(), text: toml.into() })
    }

    /// The model that a TOML file describes, or that a file or folder is, wherever it lies.
    pub(super) fn at(path: &Path) -> Result<Self, LoadError> {
        let name = model_name(&lexical(path))?;
        if has_extension(path, "toml") {
            return Self::parse(name, &TomlFile::read(path.into())?);
        }
        let cause = "this is not a model by itself; describe it in a TOML file, and give that";
        Self::dropped(name, lexical(path))?.ok_or_else(|| LoadError::new(path.display(), cause))
    }

    /// The model that an entry of `models/` is without any TOML, or `None` for a stray file.
    pub(super) fn dropped(name: String, path: PathBuf) -> Result<Option<Self>, LoadError> {
        if path.is_dir() || has_extension(&path, "argosmodel") {
            let cause = "no TOML refers to this, and it is not a model by itself; describe it in a `NAME.toml`";
            return Err(LoadError::new(path.display(), cause));
        }
        let recipe = path.file_name().and_then(|file| families::recognize(file.as_ref()));
        Ok(recipe.map(|recipe| Self { name, path, description: None, optional: false, recipe, examples: Vec::new() }))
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

fn parser(kind: Option<Spanned<String>>, file: &TomlFile) -> Result<families::Parser, LoadError> {
    let kinds = KINDS.iter().map(|(kind, _)| format!("`{kind}`")).collect::<Vec<_>>().join(", ");
    let kind = kind.ok_or_else(|| file.fault(None, format!("missing key `kind`, which is one of {kinds}")))?;
    let known = KINDS.iter().find(|(name, _)| name.eq_ignore_ascii_case(kind.get_ref()));
    known
        .map(|&(_, parser)| parser)
        .ok_or_else(|| file.fault(Some(kind.span()), format!("unknown kind `{kind}`, expected one of {kinds}")))
}
