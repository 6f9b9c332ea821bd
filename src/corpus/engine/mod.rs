//! Carries out a [`Task`] on texts: with a model in this process, or through a server.

mod encoded_line;
mod local;
mod remote;
mod results;
mod server;
mod task;

use std::path::PathBuf;
use std::sync::Arc;

use tokend_core::model::{Languages, Model};

pub use encoded_line::EncodedLine;
pub use results::Results;
pub use server::{Route, Server, item_error};
pub use task::{DecodeFlags, EncodeFlags, Format, Operation, Task, named, without_nulls};

use super::error::Error;
use crate::client::Client;
use local::Local;
use remote::Remote;

/// Where the model is.
pub enum Backend {
    Local(Arc<Model>),
    Remote(Arc<Server>),
}

pub trait Engine: Send + Sync {
    /// Whether the model has ids, and not only tokens.
    fn has_ids(&self) -> bool;

    /// The size of an id in an array: the least that holds the vocabulary.
    fn id_bytes(&self) -> usize;

    /// A result for each of `texts`. `first_index` is the first one's index in the whole input.
    fn convert(&self, texts: &[&str], first_index: u64) -> Result<Results, Error>;
}

impl Backend {
    pub fn remote(client: Client, model: &str) -> Self {
        Self::Remote(Server::new(client, model).into())
    }

    pub(super) fn engine(&self, task: &Task) -> Result<Box<dyn Engine>, Error> {
        Ok(match self {
            Self::Local(model) => Box::new(Local::new(model.clone(), task)?),
            Self::Remote(server) => Box::new(Remote::connect(server, task)?),
        })
    }

    /// That of a server is known once anything has connected to it.
    pub fn fingerprint(&self) -> String {
        match self {
            Self::Local(model) => model.fingerprint.to_string(),
            Self::Remote(server) => server.fingerprint().into(),
        }
    }

    /// The model's files on this machine.
    pub(super) fn model_paths(&self) -> &[PathBuf] {
        if let Self::Local(model) = self { &model.paths } else { &[] }
    }

    /// Whether this model may be one whose output has been corrected without a new fingerprint.
    pub(super) fn may_be_corrected(&self) -> bool {
        let Self::Local(model) = self else { return true };
        model.kind == "huggingface" || matches!(model.source.languages, Languages::Rules { .. })
    }
}
