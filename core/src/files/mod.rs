//! Finding, reading and fingerprinting a model's files. A failure is a [`LoadError`] that names its file.

pub mod archive;
mod error;
mod file;
mod fingerprint;
mod hub;
mod loader;
mod location;
mod paths;
mod shared;
mod toml_file;
mod vocab;
pub mod wrong_file_type;

pub use error::LoadError;
pub use file::{File, decode_text, read_text};
pub use fingerprint::Fingerprint;
pub use hub::{Hub, HubFile, NoHub};
pub use loader::{Loader, ModelInfo, required};
pub use location::{Folder, Location};
pub use paths::{absolute_lexically, has_extension};
pub use shared::Shared;
pub use toml_file::{TomlFile, TomlTable};
pub use vocab::MAX_IDS;
