//! What loading needs from a model hub. This crate has no network, so its caller supplies one.

use std::fmt;
use std::path::PathBuf;

/// A source of model files. Its errors are causes, which the caller shows after the file's address.
pub trait Hub: Sync {
    /// The file's path on this machine, after downloading it if need be.
    fn fetch(&self, file: &HubFile) -> Result<PathBuf, String>;

    fn has(&self, file: &HubFile) -> Result<bool, String>;

    /// From now on [`has`](Self::has) answers for this file without the network.
    fn mark_absent(&self, file: &HubFile) -> Result<(), String>;
}

/// A hub with no files, for models that must be wholly on disk.
pub struct NoHub;

impl Hub for NoHub {
    fn fetch(&self, _: &HubFile) -> Result<PathBuf, String> {
        Err("there is no hub to download from".into())
    }

    fn has(&self, _: &HubFile) -> Result<bool, String> {
        Ok(false)
    }

    fn mark_absent(&self, _: &HubFile) -> Result<(), String> {
        Ok(())
    }
}

/// A file in a hub repository. Each field is safe as a path under the download folder: none climbs out of it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct HubFile {
    /// `owner/name`
    pub repo: String,
    pub revision: String,
    pub file: String,
}

impl HubFile {
    pub(super) const SCHEME: &str = "hf://";

    /// `file` is left empty for a repository itself.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let (owner, rest) = text.split_once('/')?;
        let (name, file) = rest.split_once('/').unwrap_or((rest, ""));
        let (name, revision) = name.split_once('@').unwrap_or((name, "main"));
        let mut parts = [owner, name, revision].into_iter().chain(rest.split('/').skip(1));
        let is_safe = parts.all(|part| !matches!(part, "" | "." | "..") && !part.contains(['\\', ':']));
        is_safe.then(|| Self { repo: format!("{owner}/{name}"), revision: revision.into(), file: file.into() })
    }
}

impl fmt::Display for HubFile {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.revision.as_str() {
            "main" => write!(f, "{}{}/{}", Self::SCHEME, self.repo, self.file),
            revision => write!(f, "{}{}@{revision}/{}", Self::SCHEME, self.repo, self.file),
        }
    }
}
