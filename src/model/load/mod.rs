//! From a model's settings and files to a [`Model`]. Loading blocks, and reads every file through
//! one [`Loader`], which is how the fingerprint comes to cover them all.

pub mod archive;
mod error;
mod fingerprint;
mod hub;
pub mod impostor;
mod location;
mod toml_file;
mod vocab;

use std::any::Any;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Serialize;

pub use error::LoadError;
pub use fingerprint::Fingerprint;
pub use hub::Hub;
pub use location::{Folder, Location};
pub use toml_file::TomlFile;
pub use vocab::MOST_IDS;

use super::{Model, Tokenizer};
use fingerprint::Ingredients;

/// A family's settings: all that it needs to load one model.
pub trait Recipe: Send + Sync {
    /// The name of the kind, as a model's TOML gives it.
    fn kind(&self) -> &'static str;

    /// Rises when the kind's output is corrected, so that its fingerprints change.
    fn revision(&self) -> u32;

    /// Reads whatever tells its kind and its files, if its keys do not. Loading includes this.
    fn explore(&self, _folder: &Path, _hub: &Hub) -> Result<(), LoadError> {
        Ok(())
    }

    fn files(&self) -> Vec<&Location>;

    fn load(&self, loader: &mut Loader) -> Result<Box<dyn Tokenizer>, LoadError>;

    /// The tokenizer of the target side, where that has one of its own.
    fn load_target(&self, _loader: &mut Loader) -> Result<Option<Box<dyn Tokenizer>>, LoadError> {
        Ok(None)
    }
}

pub struct Loader<'a> {
    folder: &'a Path,
    hub: &'a Hub,
    ingredients: Ingredients,
}

/// A file's contents, and its path for messages.
pub struct File<T> {
    pub path: PathBuf,
    pub contents: T,
}

impl<T> File<T> {
    pub fn fault(&self, cause: impl ToString) -> LoadError {
        LoadError::new(self.path.display(), cause)
    }
}

impl Model {
    pub fn load(recipe: &dyn Recipe, folder: &Path, hub: &Hub) -> Result<Self, LoadError> {
        let mut loader = Loader { folder, hub, ingredients: Ingredients::default() };
        let (tokenizer, target) = (recipe.load(&mut loader)?, recipe.load_target(&mut loader)?);
        Ok(Self { tokenizer, target, fingerprint: loader.ingredients.fingerprint(recipe.kind(), recipe.revision()) })
    }
}

impl Loader<'_> {
    /// Reads the binary file that the setting `key` names.
    pub fn bytes(&mut self, key: &str, location: &Location) -> Result<File<Vec<u8>>, LoadError> {
        let path = location.resolve(self.folder, self.hub)?;
        let contents = archive::read(&path).map_err(|error| LoadError::new(path.display(), error))?;
        impostor::check(&contents).map_err(|cause| LoadError::new(path.display(), cause))?;
        self.ingredients.add(key, [contents.as_slice()]);
        Ok(File { path, contents })
    }

    /// Reads the text file that the setting `key` names. How it was saved (a byte order mark, its
    /// line ends) does not reach the fingerprint.
    pub fn text(&mut self, key: &'static str, location: &Location) -> Result<File<String>, LoadError> {
        let path = location.resolve(self.folder, self.hub)?;
        let contents = read_text(&path)?;
        impostor::check(contents.as_bytes()).map_err(|cause| LoadError::new(path.display(), cause))?;
        self.ingredients.add(key, contents.lines().flat_map(|line| [line.as_bytes(), b"\n"]));
        Ok(File { path, contents })
    }

    /// What `build` makes of the files read so far under the keys that start with `prefix`. It is in
    /// memory once, however many models have files of the same contents.
    pub fn shared<T: Any + Send + Sync>(
        &self,
        prefix: &str,
        build: impl FnOnce() -> Result<T, LoadError>,
    ) -> Result<Arc<T>, LoadError> {
        type Built = (Vec<[u8; 32]>, Weak<dyn Any + Send + Sync>);
        static BUILT: Mutex<Vec<Built>> = Mutex::new(Vec::new());

        // Held while building, since models load side by side.
        let mut built = BUILT.lock().unwrap_or_else(PoisonError::into_inner);
        built.retain(|(_, value)| value.strong_count() > 0);
        let digests = self.ingredients.digests(prefix);
        let mut alike = built.iter().filter(|(known, _)| *known == digests);
        if let Some(value) = alike.find_map(|(_, value)| value.upgrade()?.downcast().ok()) {
            return Ok(value);
        }
        let value = Arc::new(build()?);
        built.push((digests, Arc::downgrade(&value) as _));
        Ok(value)
    }

    /// What relative paths start from.
    pub fn folder(&self) -> &Path {
        self.folder
    }

    pub fn hub(&self) -> &Hub {
        self.hub
    }

    /// The value of a setting that bears on the tokens. One at its default stays out of the
    /// fingerprint, so that a release can add settings and keep the fingerprints it had.
    pub fn option<T: Serialize + PartialEq>(&mut self, key: &'static str, given: Option<T>, default: T) -> T {
        let Some(value) = given.filter(|value| *value != default) else { return default };
        let json = serde_json::to_vec(&value).expect("settings are plain data");
        self.ingredients.add(key, [json.as_slice()]);
        value
    }
}

/// Reads UTF-8, or whichever encoding a byte order mark declares. A file without any line feed has
/// its lines ended by carriage returns.
pub fn read_text(path: &Path) -> Result<String, LoadError> {
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.utf8_passthru(true).strip_bom(true);
    let mut bytes = Vec::new();
    archive::read(path)
        .and_then(|raw| decoder.build(raw.as_slice()).read_to_end(&mut bytes))
        .map_err(|error| LoadError::new(path.display(), error))?;
    let text = String::from_utf8(bytes).map_err(|error| {
        LoadError::new(path.display(), "this is not UTF-8 text; save the file as UTF-8")
            .at_byte(error.as_bytes(), error.utf8_error().valid_up_to())
    })?;
    Ok(if text.contains('\n') { text } else { text.replace('\r', "\n") })
}
