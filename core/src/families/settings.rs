//! What loading needs from a kind.

use serde::de::DeserializeOwned;

use crate::files::{LoadError, Loader, Location, TomlTable};
use crate::model::Pipeline;

/// A kind's keys. Those that a package can fill in are optional, and [`check`](Self::check) says
/// which must be there in the end.
pub trait KindSettings: Send + Sync {
    fn load(&self, loader: &mut Loader) -> Result<Pipeline, LoadError>;

    /// The pipeline of the target side, where that has files of its own.
    fn load_target(&self, _loader: &mut Loader) -> Result<Option<Pipeline>, LoadError> {
        Ok(None)
    }

    /// Refuses keys that are missing or contradict each other, without reading any file.
    fn check(&self) -> Result<(), String> {
        Ok(())
    }

    fn files(&self) -> Vec<&Location> {
        Vec::new()
    }

    /// Rises when the tokens for these settings are corrected, so that their fingerprints change.
    fn revision(&self) -> u32 {
        1
    }
}

pub struct Kind {
    /// The value of `kind` in a model's TOML.
    pub name: &'static str,
    pub ids: Ids,
    pub parse: fn(TomlTable) -> Result<Box<dyn KindSettings>, LoadError>,
}

pub enum Ids {
    Own,
    /// A `vocab` in the model's TOML replaces the kind's own ids.
    OwnOrFromVocabFile,
    /// The kind has no ids unless the model's TOML names a `vocab`.
    FromVocabFile,
}

impl Kind {
    pub const fn new<S: KindSettings + DeserializeOwned + 'static>(name: &'static str, ids: Ids) -> Self {
        Self { name, ids, parse: |keys| Ok(Box::new(keys.finish::<S>()?)) }
    }
}
