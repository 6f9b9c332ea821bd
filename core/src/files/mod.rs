//! A model's files: where they are, reading them, and the fingerprint that covers them.

pub mod archive;
mod error;
mod file;
mod fingerprint;
mod hub;
mod loader;
mod location;
mod toml_file;
mod vocab;
pub mod wrong_file_type;

pub use error::LoadError;
pub use file::{File, decode_text, read_text};
pub use fingerprint::Fingerprint;
pub use hub::{Hub, HubFile, NoHub};
pub use loader::{Loader, ModelInfo, required};
pub use location::{Folder, Location};
pub use toml_file::{TomlFile, TomlTable};
pub use vocab::MAX_IDS;
