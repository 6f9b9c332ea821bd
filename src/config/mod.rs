//! Reads a config folder: `tokend.toml`, and a definition for each model in `models/`.

mod memory;
mod origin;
mod settings;
mod source;

use std::fs;
use std::path::{Path, PathBuf};

use tokend_core::document::Options;
use tokend_core::files::{LoadError, Location, absolute_lexically, has_extension};
use tokend_core::load::Definition;

pub use origin::Origin;
pub use settings::{
    DEFAULT_BODY_BYTES, DEFAULT_SEGMENTS, HIGHEST_TEXT_LIMIT, Limits, LogFormat, MAX_BATCH_ITEMS, Settings,
};
pub use source::Source;

/// The shipped `config/models`, for a binary that is run anywhere else.
const BUILT_IN: &[(&str, &str)] = &[
    ("bert-multilingual", include_str!("../../config/models/bert-multilingual.toml")),
    ("bert-uncased", include_str!("../../config/models/bert-uncased.toml")),
    ("gpt2", include_str!("../../config/models/gpt2.toml")),
    ("icu", include_str!("../../config/models/icu.toml")),
    ("moses", include_str!("../../config/models/moses.toml")),
    ("opennmt", include_str!("../../config/models/opennmt.toml")),
    ("t5", include_str!("../../config/models/t5.toml")),
    ("xlm-roberta", include_str!("../../config/models/xlm-roberta.toml")),
];

/// As much of a config as could be read, and every error met on the way.
#[derive(Default)]
pub struct Config {
    pub settings: Settings,
    pub definitions: Vec<Definition>,
    pub errors: Vec<LoadError>,
    /// Whether `tokend.toml` is unreadable, which is then the first error. It says where downloads and
    /// dictionaries are, so the defaults cannot stand in for it.
    pub has_bad_settings: bool,
}

impl Config {
    /// Reads `folder`, or else the built-in models.
    pub fn read(folder: Option<&Path>) -> Self {
        let mut config = Self::default();
        match folder {
            Some(folder) => config.read_folder(folder),
            None => BUILT_IN.iter().for_each(|&(name, text)| config.add(Definition::built_in(name, text))),
        }
        config
    }

    fn read_folder(&mut self, folder: &Path) {
        let settings = folder.join("tokend.toml");
        // A link that leads nowhere is an error, since the file that it stands for may ask for keys.
        if settings.is_symlink() || settings.exists() {
            match Settings::read(settings) {
                Ok(settings) => self.settings = settings,
                Err(error) => (self.errors, self.has_bad_settings) = (vec![error], true),
            }
        }
        let entries = match entries(&folder.join("models")) {
            Ok(entries) => entries,
            Err(error) => return self.errors.push(error),
        };
        let (tomls, others): (Vec<_>, Vec<_>) = entries.into_iter().partition(|path| has_extension(path, "toml"));
        for path in tomls {
            self.add(Definition::at(&path, &self.settings.dictionaries));
        }
        // What a broken TOML refers to is unknown, and would be taken for a model of its own.
        if self.errors.is_empty() {
            let referred = self.referred_paths();
            let is_free = |path: &PathBuf| !referred.iter().any(|file| file.starts_with(absolute_lexically(path)));
            for path in others.into_iter().filter(|path| is_package(path)).filter(is_free) {
                self.add(Definition::at(&path, &self.settings.dictionaries));
            }
        }
    }

    fn add(&mut self, definition: Result<Definition, LoadError>) {
        let unique = definition.and_then(|new| {
            let error = |cause: String| LoadError::new(new.path().display(), cause);
            Options::of_defaults(&new.defaults.others).map_err(|cause| error(format!("`defaults`: {cause}")))?;
            let taken = self
                .definitions
                .iter()
                .find_map(|old| Some((old, old.names().find(|&it| new.names().any(|name| name == it))?)));
            match taken {
                Some((old, name)) => Err(error(format!(
                    "{} also defines a model called `{name}`; rename one of them",
                    old.path().display()
                ))),
                None => Ok(new),
            }
        });
        match unique {
            Ok(definition) => self.definitions.push(definition),
            Err(error) => self.errors.push(error),
        }
    }

    fn referred_paths(&self) -> Vec<PathBuf> {
        let local = self.definitions.iter().flat_map(|definition| {
            definition.files().into_iter().filter_map(|location| match location {
                Location::Path(path) => Some(absolute_lexically(&definition.folder().join(path))),
                Location::Hub(_) => None,
            })
        });
        local.chain(self.settings.dictionaries.values().map(PathBuf::from)).collect()
    }
}

/// What is in `models`, sorted, less what editors, volumes and ConfigMaps leave there.
fn entries(models: &Path) -> Result<Vec<PathBuf>, LoadError> {
    let listed = fs::read_dir(models).and_then(Iterator::collect::<Result<Vec<_>, _>>).map_err(|error| {
        LoadError::new(models.display(), format!("{error}; a config folder keeps its models in `models/NAME.toml`"))
    })?;
    let is_visible = |name: &str| !name.starts_with('.') && name != "lost+found";
    let visible = listed.iter().filter(|entry| is_visible(&entry.file_name().to_string_lossy()));
    let mut paths: Vec<_> = visible.map(fs::DirEntry::path).collect();
    paths.sort();
    Ok(paths)
}

/// Whether an entry of `models` is meant as a model. Any other file is a stray one.
fn is_package(path: &Path) -> bool {
    path.is_dir() || ["argosmodel", "model", "spm"].into_iter().any(|extension| has_extension(path, extension))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_built_in_models_are_the_shipped_ones() {
        let shipped = Config::read(Some(&Path::new(env!("CARGO_MANIFEST_DIR")).join("config")));
        assert!(shipped.errors.is_empty(), "{:?}", shipped.errors);
        let names: Vec<_> = shipped.definitions.iter().map(|definition| definition.name.as_str()).collect();
        assert_eq!(names, BUILT_IN.iter().map(|&(name, _)| name).collect::<Vec<_>>());
        // A download may fail, which must not stop the start.
        assert!(shipped.definitions.iter().all(|definition| definition.optional || definition.files().is_empty()));
    }
}
