//! Models as they come: a folder, an archive or a file, named by `path` or dropped into `models/`.
//!
//! [`recognize`] reads the keys beside `path` as the settings of a kind, and fills in what they leave
//! out from the package's [`contents`]. From there on it loads as any other model does. Most packages
//! are a [`sentencepiece`] file under ids and special tokens that come from elsewhere.

mod contents;
mod recognize;
mod sentencepiece;

use std::path::Path;

use serde::Deserialize;
use toml::Spanned;

pub use contents::Dictionaries;

use super::settings::{ModelSettings, Sides};
use crate::files::{Folder, Hub, HubFile, LoadError, Location, TomlFile, TomlTable};
use contents::PackageEnv;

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

#[derive(PartialEq)]
pub struct Package {
    path: String,
    /// The local paths that the TOML names, and whether it names the hub. Both are known before the kind is.
    pub local_paths: Vec<Location>,
    pub names_the_hub: bool,
    dictionaries: Dictionaries,
}

#[derive(Deserialize)]
struct PackageKeys {
    path: Option<Spanned<String>>,
    use_fast: Option<bool>,
}

impl Package {
    /// `keys` are those of `toml` that are not common to all models. They include `path`.
    pub fn parse(keys: TomlTable, toml: &TomlFile, dictionaries: &Dictionaries) -> Result<Self, LoadError> {
        let PackageKeys { path, .. } = keys.clone().finish()?;
        let (span, path) = path.map(|path| (path.span(), path.into_inner())).unwrap_or_default();
        Folder::try_from(path.clone()).map_err(|cause| toml.error(Some(span), cause))?;
        let named = paths_in(&keys.finish()?);
        let locations = named.iter().filter_map(|path| Location::try_from(path.clone()).ok());
        let local_paths: Vec<_> = locations.filter(|location| matches!(location, Location::Path(_))).collect();
        Ok(Self {
            path,
            names_the_hub: named.len() > local_paths.len(),
            local_paths,
            dictionaries: dictionaries.clone(),
        })
    }

    /// The package that a folder or file is without any TOML.
    pub fn at(path: &Path, dictionaries: &Dictionaries) -> Self {
        let path = path.file_name().unwrap_or_default().to_string_lossy().into();
        Self { path, names_the_hub: false, local_paths: Vec::new(), dictionaries: dictionaries.clone() }
    }

    pub fn on_hub(address: &str, dictionaries: &Dictionaries) -> Self {
        Self { path: address.into(), names_the_hub: true, local_paths: Vec::new(), dictionaries: dictionaries.clone() }
    }

    pub fn local_path(&self) -> Option<&Path> {
        (!HubFile::is_address(&self.path)).then(|| Path::new(&self.path))
    }

    pub fn recognize(
        &self,
        mut overrides: TomlTable,
        folder: &Path,
        hub: &dyn Hub,
    ) -> Result<ModelSettings, LoadError> {
        let PackageKeys { use_fast, .. } = overrides.take(&["path", "use_fast"])?;
        let sides = Sides::take(&mut overrides)?;
        let env = PackageEnv { folder, hub, overrides: &overrides, use_fast, dictionaries: &self.dictionaries };
        let settings = recognize::find(&self.path, env)?;
        Ok(ModelSettings { sides: sides.or(settings.sides), ..settings })
    }
}

fn paths_in(keys: &toml::Table) -> Vec<String> {
    let values = PATH_KEYS.iter().filter_map(|&key| keys.get(key));
    let values = values.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    let nested = keys.values().filter_map(toml::Value::as_table).flat_map(paths_in);
    values.filter_map(|value| Some(value.as_str()?.to_owned())).chain(nested).collect()
}
