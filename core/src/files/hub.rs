//! What loading needs from a model hub. This crate has no network, so its caller supplies one.

use std::fmt;
use std::path::PathBuf;

/// A source of model files. Its errors are causes, which the caller shows after the file's address.
pub trait Hub: Sync {
    /// The file's path on this machine, after downloading it if need be.
    fn fetch(&self, file: &HubFile) -> Result<PathBuf, String>;

    /// Whether an optional file exists. Without the network, a model that is on this machine is taken to
    /// have no more files than it has here.
    fn has(&self, file: &HubFile) -> Result<bool, String>;

    /// Says that a package was recognized without this file, so that [`has`](Self::has) need not ask again.
    fn mark_absent(&self, file: &HubFile) -> Result<(), String>;
}

/// A hub with no files, for models that must be wholly on disk.
pub struct NoHub;

impl Hub for NoHub {
    fn fetch(&self, _: &HubFile) -> Result<PathBuf, String> {
        Err("this file is on the Hugging Face Hub, but downloads are not available here; use a local path".into())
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
    /// As it was written, so possibly percent-encoded.
    pub revision: String,
    pub file: String,
}

impl HubFile {
    pub(super) const SCHEME: &str = "hf://";

    /// Whether `text` is meant as an address on the hub, well-formed or not.
    pub fn is_address(text: &str) -> bool {
        text.get(..Self::SCHEME.len()).is_some_and(|scheme| scheme.eq_ignore_ascii_case(Self::SCHEME))
    }

    /// `file` is left empty for a repository itself.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let parts: Vec<_> = text.split('/').collect();
        let [owner, name, rest @ ..] = &parts[..] else { return None };
        let (name, revision) = name.split_once('@').unwrap_or((name, "main"));
        // As for `HfFileSystem`, only these two kinds of revision may have their slashes unescaped.
        let more_parts = match (revision, rest) {
            ("refs", ["pr", number, ..]) if number.bytes().all(|byte| byte.is_ascii_digit()) => 2,
            ("refs", ["convert", _, ..]) => 2,
            _ => 0,
        };
        let is_safe = |part: &&str| !matches!(*part, "" | "." | "..") && !part.contains(['\\', ':']);
        [*owner, name, revision].iter().chain(rest).all(is_safe).then(|| Self {
            repo: format!("{owner}/{name}"),
            revision: [&[revision], &rest[..more_parts]].concat().join("/"),
            file: rest[more_parts..].join("/"),
        })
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
