//! Files from the Hugging Face hub. The first of these that has an answer gives it:
//!
//! 1. The download [`folder`], so that a file is downloaded once.
//! 2. The hub.
//! 3. If the hub cannot or will not answer, the [`cache`] of `huggingface_hub`.
//! 4. For an optional file of a model that is otherwise on this machine, the assumption that there is
//!    none, as Transformers makes it offline. It is logged and never stored, so the next run asks again.

mod cache;
mod download;
mod environment;
mod error;
mod folder;
mod request;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use tokend_core::files::{Hub, HubFile};

use cache::Cached;
use download::{Downloader, RetryPolicy};
use error::HubError;
use folder::Entry;

type Download = Arc<OnceLock<Result<PathBuf, HubError>>>;

/// Remembers its failures, so each load of a config has a new one.
pub struct HubClient {
    folder: Option<PathBuf>,
    cache: Option<PathBuf>,
    is_offline: bool,
    downloader: Downloader,
    /// Models that name the same file wait for one download.
    downloads: Mutex<HashMap<PathBuf, Download>>,
    /// Once this is set, only a file without a fallback waits for the hub.
    outage: OnceLock<HubError>,
    /// The repositories for which a fallback was used.
    unconfirmed: Mutex<HashSet<String>>,
}

impl Hub for HubClient {
    fn fetch(&self, file: &HubFile) -> Result<PathBuf, String> {
        self.locate(file).map_err(|error| error.to_string())
    }

    fn has(&self, file: &HubFile) -> Result<bool, String> {
        self.probe(file).map_err(|error| error.to_string())
    }

    fn mark_absent(&self, file: &HubFile) -> Result<(), String> {
        if lock(&self.unconfirmed).contains(&file.repo) {
            return Ok(());
        }
        let marked = self.entry(file).and_then(|entry| match entry.mark_absent() {
            // Such a package loads offline without the mark.
            Err(_) if entry.is_in_recognized_package() => Ok(()),
            marked => marked,
        });
        marked.map_err(|error| error.to_string())
    }
}

impl HubClient {
    /// Reads the variables that the hub's own clients read.
    pub fn from_env(folder: Option<PathBuf>) -> Self {
        Self {
            folder: folder.or_else(|| Some(environment::home()?.join("tokend"))),
            cache: environment::cache(),
            is_offline: environment::is_offline(),
            downloader: Downloader::from_env(),
            downloads: Mutex::default(),
            outage: OnceLock::new(),
            unconfirmed: Mutex::default(),
        }
    }

    fn locate(&self, file: &HubFile) -> Result<PathBuf, HubError> {
        let cached = self.cached(file);
        match (self.download(file, matches!(cached, Some(Cached::File(_)))), cached) {
            (Err(error), Some(Cached::File(path))) if error.allows_cache() => {
                self.log_fallback(file, &error);
                Ok(path)
            }
            (outcome, _) => outcome,
        }
    }

    fn probe(&self, file: &HubFile) -> Result<bool, HubError> {
        let entry = self.entry(file).ok();
        if entry.as_ref().is_some_and(Entry::is_marked_absent) {
            return Ok(false);
        }
        let (cached, was_recognized) = (self.cached(file), entry.is_some_and(|it| it.is_in_recognized_package()));
        let error = match self.download(file, cached.is_some() || was_recognized) {
            Ok(_) => return Ok(true),
            Err(HubError::NoFile) => return Ok(false),
            Err(error) => error,
        };
        let is_there = match (cached, &error) {
            (Some(Cached::File(_)), _) if error.allows_cache() => true,
            // The hub has begun to send the file, so it exists.
            (_, HubError::CutShort { .. } | HubError::Write { .. }) => return Err(error),
            (Some(Cached::Absent), _) if error.allows_cache() => false,
            (Some(Cached::NotInSnapshot), _) if error.allows_snapshot() => false,
            _ if was_recognized => false,
            _ => return Err(error),
        };
        self.log_fallback(file, &error);
        Ok(is_there)
    }

    /// The file's path in the download folder, after downloading it if need be.
    fn download(&self, file: &HubFile, has_fallback: bool) -> Result<PathBuf, HubError> {
        let entry = match self.entry(file) {
            Ok(entry) if entry.path().is_file() => return Ok(entry.path()),
            _ if self.is_offline => return Err(HubError::Offline),
            entry => entry?,
        };
        if let Some(outage) = self.outage.get().filter(|_| has_fallback) {
            return Err(outage.clone());
        }
        let policy = if has_fallback { RetryPolicy::brief() } else { RetryPolicy::patient() };
        let download = lock(&self.downloads).entry(entry.path()).or_default().clone();
        let outcome = download.get_or_init(|| self.downloader.download(file, &entry, policy));
        if let Some(outage) = outcome.as_ref().err().filter(|error| error.is_outage()) {
            self.outage.get_or_init(|| outage.clone());
        }
        outcome.clone()
    }

    fn entry(&self, file: &HubFile) -> Result<Entry, HubError> {
        Ok(Entry::new(self.folder.as_ref().ok_or(HubError::NoFolder)?, file))
    }

    fn cached(&self, file: &HubFile) -> Option<Cached> {
        cache::look_up(self.cache.as_ref()?, file)
    }

    /// Once for each repository. It is no surprise to a user who asked to stay offline.
    fn log_fallback(&self, file: &HubFile, error: &HubError) {
        let is_first = lock(&self.unconfirmed).insert(file.repo.clone());
        if is_first && self.is_offline {
            tracing::info!(%file, "offline; using only the model's files that are on this machine");
        } else if is_first {
            tracing::warn!(%file, %error, "using only the model's files that are on this machine");
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
