//! The bearer keys that let a client in. Only their hashes are kept, so none can be logged.

use std::env;
use std::path::PathBuf;

use arc_swap::ArcSwap;
use sha2::{Digest, Sha256};
use subtle::{Choice, ConstantTimeEq};
use tokend_core::files::{LoadError, read_text};

use crate::config::Settings;

pub struct BearerKeys {
    /// The variable that may hold keys, with commas between them.
    variable: &'static str,
    /// One key a line.
    file: Option<PathBuf>,
    hashes: ArcSwap<Vec<[u8; 32]>>,
}

impl BearerKeys {
    pub fn for_api(settings: &Settings) -> Result<Self, LoadError> {
        const CLIENTS: &str = "TOKEND_API_KEY";
        let keys = Self::new("TOKEND_API_KEYS", settings.api_keys_file.clone())?;
        if !keys.are_set() && env::var_os(CLIENTS).is_some() {
            return Err(LoadError::new(
                CLIENTS,
                "this variable is for clients, and the server does not read it; set TOKEND_API_KEYS to require a key, \
                 or unset this one",
            ));
        }
        Ok(keys)
    }

    pub fn for_admin(settings: &Settings) -> Result<Self, LoadError> {
        Self::new("TOKEND_ADMIN_KEY", settings.admin_key_file.clone())
    }

    fn new(variable: &'static str, file: Option<PathBuf>) -> Result<Self, LoadError> {
        let keys = Self { variable, file, hashes: ArcSwap::default() };
        keys.read().map(|()| keys)
    }

    /// Reads the variable and the file again. On an error the old keys stay in force.
    pub fn read(&self) -> Result<(), LoadError> {
        let mut hashes = Vec::new();
        if let Some(keys) = env::var_os(self.variable) {
            hashes.extend(hash_all(keys.to_string_lossy().split(','), self.variable)?);
        }
        if let Some(file) = &self.file {
            let is_comment = |line: &&str| line.trim_start().starts_with('#');
            hashes.extend(hash_all(read_text(file)?.lines().filter(|line| !is_comment(line)), file.display())?);
        }
        self.hashes.store(hashes.into());
        Ok(())
    }

    pub fn are_set(&self) -> bool {
        !self.hashes.load().is_empty()
    }

    /// Compares in constant time.
    pub fn contain(&self, key: &[u8]) -> bool {
        let hash = Sha256::digest(key);
        self.hashes.load().iter().fold(Choice::from(0), |found, known| found | known[..].ct_eq(&hash[..])).into()
    }
}

/// A source without a key is an error: a secret that failed to mount must not open the server.
fn hash_all<'a>(keys: impl Iterator<Item = &'a str>, source: impl ToString) -> Result<Vec<[u8; 32]>, LoadError> {
    let keys: Vec<_> = keys.map(str::trim).filter(|key| !key.is_empty()).collect();
    if keys.is_empty() {
        return Err(LoadError::new(source, "no API key was found here; add one, or remove the setting"));
    }
    if !keys.iter().all(|key| key.bytes().all(|byte| byte.is_ascii_graphic())) {
        return Err(LoadError::new(
            source,
            "an API key must be ASCII without spaces, because it is sent in an HTTP header",
        ));
    }
    Ok(keys.into_iter().map(|key| Sha256::digest(key).into()).collect())
}
