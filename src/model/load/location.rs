//! Where a model's file is: on disk, or in a hub repository.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{Hub, LoadError};

const HUB_SCHEME: &str = "hf://";

#[derive(Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub enum Location {
    /// Absolute, or relative to the model's TOML file.
    Path(PathBuf),
    Hub(HubFile),
}

/// Each part is fit to be a path under the download folder: none climbs out of it.
#[derive(Debug, PartialEq)]
pub struct HubFile {
    /// `owner/name`
    pub(super) repo: String,
    pub(super) revision: String,
    pub(super) file: String,
}

impl Location {
    /// The file's path on this machine, after downloading it if need be.
    pub fn resolve(&self, folder: &Path, hub: &Hub) -> Result<PathBuf, LoadError> {
        match self {
            Self::Path(path) => Ok(folder.join(path)),
            Self::Hub(file) => hub.fetch(file).map_err(|cause| LoadError::new(file, cause)),
        }
    }
}

impl TryFrom<String> for Location {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.split_at_checked(HUB_SCHEME.len()) {
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case(HUB_SCHEME) => HubFile::parse(rest)
                .map(Self::Hub)
                .ok_or_else(|| format!("`{text}` is not of the form hf://owner/repo[@revision]/file")),
            _ if text.contains("://") => Err(format!("`{text}` is a URL; give a path, or hf://owner/repo/file")),
            _ if text.is_empty() => Err("the path is empty".into()),
            _ => Ok(Self::Path(text.into())),
        }
    }
}

impl HubFile {
    fn parse(text: &str) -> Option<Self> {
        let (owner, rest) = text.split_once('/')?;
        let (name, file) = rest.split_once('/')?;
        let (name, revision) = name.split_once('@').unwrap_or((name, "main"));
        let mut parts = [owner, name, revision].into_iter().chain(file.split('/'));
        let sound = parts.all(|part| !matches!(part, "" | "." | "..") && !part.contains(['\\', ':']));
        sound.then(|| Self { repo: format!("{owner}/{name}"), revision: revision.into(), file: file.into() })
    }
}

impl fmt::Display for HubFile {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.revision.as_str() {
            "main" => write!(f, "{HUB_SCHEME}{}/{}", self.repo, self.file),
            revision => write!(f, "{HUB_SCHEME}{}@{revision}/{}", self.repo, self.file),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hub_address_has_an_optional_revision_and_a_nested_file() {
        let parsed = Location::try_from("hf://org/model@v1.0/spm/source.spm".to_owned());
        let file = HubFile { repo: "org/model".into(), revision: "v1.0".into(), file: "spm/source.spm".into() };
        assert_eq!(parsed, Ok(Location::Hub(file)));
    }

    #[test]
    fn a_hub_address_names_a_file_inside_its_repository() {
        for text in ["hf://org/model", "hf://org/model/", "hf://org/model@/a", "hf://org/model/../a", "hf://../m/a"] {
            let message = Location::try_from(text.to_owned()).unwrap_err();
            assert!(message.contains("hf://owner/repo[@revision]/file"), "{text}: {message}");
        }
    }
}
