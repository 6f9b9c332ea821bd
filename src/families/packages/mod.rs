//! Models as they come: a folder, an archive or a file, named by `path` or dropped into `models/`.
//!
//! [`recognize`] reads a package's [`contents`] into the keys that a user would otherwise write. The
//! model's own keys are laid over those, and from there on it loads as any other does. Most of
//! them are [`pieces`]: a SentencePiece file under ids and frames that come from elsewhere.

mod argos;
mod contents;
mod pieces;
mod recognize;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::OnceLock;

use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue, Deserializer};

use super::COMMON_KEYS;
use crate::model::Tokenizer;
use crate::model::load::{Folder, Hub, LoadError, Loader, Location, Recipe, TomlFile};
use contents::Place;
pub use pieces::leading_tag;
use recognize::Finding;

/// What a package is called until it has been recognized.
const KIND: &str = "package";

/// The keys, of any kind, whose values are paths.
const PATH_KEYS: [&str; 11] = [
    "path",
    "model",
    "target_model",
    "vocab",
    "target_vocab",
    "file",
    "spm_file",
    "codes",
    "vocabulary",
    "dictionary",
    "user_dictionaries",
];

/// Where the dictionaries are that packages know only by name.
pub type Dictionaries = BTreeMap<String, String>;

pub struct Package {
    path: String,
    /// Read again after recognition, so that a fault in a further key has its line.
    toml: TomlFile,
    further: toml::Table,
    /// What its keys name on this machine.
    mentioned: Vec<Location>,
    dictionaries: Dictionaries,
    recipe: OnceLock<Box<dyn Recipe>>,
}

impl Package {
    /// `keys` are those of `toml` that are not common to all models.
    pub fn parse(keys: Spanned<DeTable>, toml: &TomlFile, dictionaries: &Dictionaries) -> Result<Self, LoadError> {
        #[derive(Deserialize)]
        struct Keys {
            path: Spanned<String>,
        }
        let refused = |error| toml.refused(error);
        let Keys { path } = Keys::deserialize(Deserializer::from(keys.clone())).map_err(refused)?;
        Folder::try_from(path.get_ref().clone()).map_err(|cause| toml.fault(Some(path.span()), cause))?;
        let mut further = toml::Table::deserialize(Deserializer::from(keys)).map_err(refused)?;
        let mentioned = local_paths(&further);
        further.remove("path");
        Ok(Self { further, mentioned, ..Self::new(path.into_inner(), toml.clone(), dictionaries) })
    }

    /// The package that a folder or file is without any TOML.
    pub fn at(path: &Path, dictionaries: &Dictionaries) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Self::new(name.into(), TomlFile { path: path.into(), text: String::new() }, dictionaries)
    }

    fn new(path: String, toml: TomlFile, dictionaries: &Dictionaries) -> Self {
        let (further, mentioned, recipe) = Default::default();
        Self { path, toml, further, mentioned, dictionaries: dictionaries.clone(), recipe }
    }

    fn recipe(&self, folder: &Path, hub: &Hub) -> Result<&dyn Recipe, LoadError> {
        if let Some(recipe) = self.recipe.get() {
            return Ok(&**recipe);
        }
        let place = Place { folder, hub, further: &self.further, dictionaries: &self.dictionaries };
        let recipe = self.overridden(recognize::find(&self.path, place)?)?;
        Ok(&**self.recipe.get_or_init(|| recipe))
    }

    fn overridden(&self, finding: Finding) -> Result<Box<dyn Recipe>, LoadError> {
        // What the package says is placed past the end of the model's TOML, where there is no line.
        let said = " ".repeat(self.toml.text.len() + 1) + &finding.keys.to_string();
        let refused = |error| self.toml.refused(error);
        let mut keys = DeTable::parse(&said).map_err(refused)?;
        let own = DeTable::parse(&self.toml.text).map_err(refused)?.into_inner().into_iter();
        overlay(keys.get_mut(), own.filter(|(key, _)| self.further.contains_key(&**key.get_ref())).collect());
        (finding.parser)(keys).map_err(|error| self.toml.refused_beside(&COMMON_KEYS, error))
    }
}

impl Recipe for Package {
    fn kind(&self) -> &'static str {
        self.recipe.get().map_or(KIND, |recipe| recipe.kind())
    }

    fn revision(&self) -> u32 {
        self.recipe.get().map_or(0, |recipe| recipe.revision())
    }

    fn explore(&self, folder: &Path, hub: &Hub) -> Result<(), LoadError> {
        self.recipe(folder, hub).map(drop)
    }

    fn files(&self) -> Vec<&Location> {
        self.recipe.get().map_or_else(|| self.mentioned.iter().collect(), |recipe| recipe.files())
    }

    fn load(&self, loader: &mut Loader) -> Result<Box<dyn Tokenizer>, LoadError> {
        self.recipe(loader.folder(), loader.hub())?.load(loader)
    }

    fn load_target(&self, loader: &mut Loader) -> Result<Option<Box<dyn Tokenizer>>, LoadError> {
        self.recipe(loader.folder(), loader.hub())?.load_target(loader)
    }
}

/// Tables are merged key by key, and any other value is replaced.
fn overlay<'t>(under: &mut DeTable<'t>, over: DeTable<'t>) {
    for (key, mut value) in over {
        let replaced = under.remove(&**key.get_ref()).map(Spanned::into_inner);
        if let (Some(DeValue::Table(mut merged)), DeValue::Table(table)) = (replaced, value.get_mut()) {
            overlay(&mut merged, std::mem::take(table));
            *table = merged;
        }
        under.insert(key, value);
    }
}

fn local_paths(keys: &toml::Table) -> Vec<Location> {
    let values = PATH_KEYS.iter().filter_map(|&key| keys.get(key));
    let values = values.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    let locations = values.filter_map(|value| Location::try_from(value.as_str()?.to_owned()).ok());
    let nested = keys.values().filter_map(toml::Value::as_table).flat_map(local_paths);
    locations.filter(|location| matches!(location, Location::Path(_))).chain(nested).collect()
}
