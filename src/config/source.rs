//! Finds the config (a flag, `./config` or the built-in models) and the folder for downloads.

use std::path::{Path, PathBuf};

use clap::Args;
use tokend_core::files::{HubFile, LoadError};
use tokend_core::load::Definition;
use tokend_core::model::Model;
use tokend_core::text::nearest;

use super::{Config, Settings};
use crate::hub::HubClient;

const DEFAULT_FOLDER: &str = "config";

#[derive(Args, Clone, Default)]
#[allow(missing_docs, reason = "clap would show it as the help of each command")]
pub struct Source {
    /// The config folder [default: ./config if it exists, or else the built-in models]
    #[arg(long, env = "TOKEND_CONFIG", value_name = "DIR")]
    config: Option<PathBuf>,

    /// The folder for files downloaded from the Hugging Face Hub [default: $HF_HOME/tokend, or else
    /// ~/.cache/huggingface/tokend]
    #[arg(long, env = "TOKEND_DOWNLOAD_DIR", value_name = "DIR")]
    download_dir: Option<PathBuf>,
}

impl Source {
    /// As if these had been given as flags.
    pub fn new(config: Option<PathBuf>, download_dir: Option<PathBuf>) -> Self {
        Self { config, download_dir }
    }

    /// Decides now between `./config` and the built-in models, so that no reload switches.
    pub fn settled(self) -> Self {
        let default = || Some(PathBuf::from(DEFAULT_FOLDER)).filter(|folder| folder.is_dir());
        Self { config: self.config.or_else(default), ..self }
    }

    /// `None` for the built-in models.
    pub fn folder(&self) -> Option<&Path> {
        self.config.as_deref()
    }

    /// Reads the config, and makes the client for its downloads.
    pub fn open(&self) -> (Config, HubClient) {
        let mut config = Config::read(self.folder());
        if config.has_bad_settings {
            // Models on the hub would be downloaded again, into the default folder.
            config.definitions.retain(|definition| !definition.may_download());
        }
        let hub = HubClient::from_env(self.download_dir(&config.settings));
        (config, hub)
    }

    /// The flag's folder, or else that of `settings`.
    pub fn download_dir(&self, settings: &Settings) -> Option<PathBuf> {
        self.download_dir.clone().or_else(|| settings.download_dir.clone())
    }

    /// Whether a configured model has this name.
    pub fn has(&self, name: &str) -> bool {
        Config::read(self.folder()).definitions.iter().flat_map(Definition::names).any(|known| known == name)
    }

    /// Loads one model: the configured one of this name, or else what is at this path or hub address.
    pub fn load(&self, model: &Path) -> Result<Model, LoadError> {
        let (Config { settings, definitions, errors, has_bad_settings }, hub) = self.open();
        if let Some(address) = model.to_str().filter(|text| HubFile::is_address(text) && !has_bad_settings) {
            return Definition::on_hub(address, &settings.dictionaries)?.load(&hub);
        }
        match (
            definitions.iter().find(|definition| definition.names().any(|name| model.as_os_str() == name)),
            errors.first(),
        ) {
            (None, _) if model.exists() && !has_bad_settings => {
                Definition::at(model, &settings.dictionaries)?.load(&hub)
            }
            (_, Some(error)) => Err(error.clone()),
            (Some(definition), None) => definition.load(&hub),
            (None, None) => {
                let names: Vec<_> = definitions.iter().map(|definition| definition.name.as_str()).collect();
                let hint = nearest::hint(&model.to_string_lossy(), names.iter().copied());
                Err(LoadError::new(
                    model.display(),
                    format!("there is no such file or configured model{hint}; the configured models are {names:?}"),
                ))
            }
        }
    }
}
