//! From a model's TOML, folder or file to a [`Model`](crate::model::Model).
//!
//! A [`Definition`] has typed settings: those of its `kind`, or those that its package is recognized to
//! have. They load a pipeline, and the result is checked against the definition's examples.

mod definition;
mod examples;
mod packages;
mod settings;
mod vocab_file;

pub use definition::{Definition, Load};
pub use packages::Dictionaries;
