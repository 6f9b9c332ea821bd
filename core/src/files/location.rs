//! Where a model's file or folder is: on disk, or in a hub repository.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::error::LoadError;
use super::hub::{Hub, HubFile};

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub enum Location {
    /// Absolute, or relative to the model's TOML file.
    Path(PathBuf),
    Hub(HubFile),
}

/// A folder whose files have known names. On the hub it is a repository, or a folder in one.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Folder(Location);

impl Location {
    /// The file's path on this machine, after downloading it if need be.
    pub fn resolve(&self, folder: &Path, hub: &dyn Hub) -> Result<PathBuf, LoadError> {
        match self {
            Self::Path(path) => Ok(folder.join(path)),
            Self::Hub(file) => hub.fetch(file).map_err(|cause| LoadError::new(file, cause)),
        }
    }

    /// Whether the file is there. The hub is asked by downloading it.
    pub fn exists(&self, folder: &Path, hub: &dyn Hub) -> Result<bool, LoadError> {
        match self {
            Self::Path(path) => Ok(folder.join(path).is_file()),
            Self::Hub(file) => hub.has(file).map_err(|cause| LoadError::new(file, cause)),
        }
    }

    /// From now on [`exists`](Self::exists) answers for this file without the hub.
    pub fn mark_absent(&self, hub: &dyn Hub) -> Result<(), LoadError> {
        let Self::Hub(file) = self else { return Ok(()) };
        hub.mark_absent(file).map_err(|cause| LoadError::new(file, cause))
    }
}

impl Folder {
    pub fn file(&self, name: &'static str) -> Location {
        match &self.0 {
            Location::Path(path) => Location::Path(path.join(name)),
            Location::Hub(HubFile { repo, revision, file: folder }) => {
                let file = if folder.is_empty() { name.into() } else { format!("{folder}/{name}") };
                Location::Hub(HubFile { repo: repo.clone(), revision: revision.clone(), file })
            }
        }
    }
}

impl TryFrom<String> for Location {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        parse(&text, "/file", |rest| HubFile::parse(rest).filter(|parsed| !parsed.file.is_empty()))
    }
}

impl TryFrom<String> for Folder {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        parse(&text, "[/folder]", |rest| HubFile::parse(rest.trim_end_matches('/'))).map(Self)
    }
}

/// `on_hub` reads what follows the scheme, and `ending` shows the user how that ends.
fn parse(text: &str, ending: &str, on_hub: impl Fn(&str) -> Option<HubFile>) -> Result<Location, String> {
    match text {
        _ if HubFile::is_address(text) => on_hub(&text[HubFile::SCHEME.len()..])
            .map(Location::Hub)
            .ok_or_else(|| format!("`{text}` is not of the form hf://owner/repo[@revision]{ending}")),
        _ if text.contains("://") => Err(format!(
            "`{text}` is a URL, which tokend does not download; use a local path, or hf://owner/repo{ending}"
        )),
        "" => Err("the path is empty".into()),
        _ => Ok(Location::Path(text.into())),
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

    /// The parts are those that `huggingface_hub` finds.
    #[test]
    fn only_pull_requests_and_conversions_have_slashes_in_their_revision() {
        for (ending, revision, file) in [
            ("refs/pr/12/a/b", "refs/pr/12", "a/b"),
            ("refs/convert/parquet/a", "refs/convert/parquet", "a"),
            ("refs/pr/new/a", "refs", "pr/new/a"),
            ("v1/pr/1/a", "v1", "pr/1/a"),
        ] {
            let expected = HubFile { repo: "org/model".into(), revision: revision.into(), file: file.into() };
            assert_eq!(Location::try_from(format!("hf://org/model@{ending}")), Ok(Location::Hub(expected)));
        }
    }

    #[test]
    fn a_folder_is_a_path_a_repository_or_a_part_of_one() {
        for folder in ["dicdir", "/dicdir/", "hf://org/model", "hf://org/model@v1/", "hf://org/model/a/b"] {
            let file = Location::try_from(format!("{}/sys.dic", folder.trim_end_matches('/')));
            assert_eq!(Folder::try_from(folder.to_owned()).unwrap().file("sys.dic"), file.unwrap());
        }
        assert!(Folder::try_from("hf://org".to_owned()).unwrap_err().contains("hf://owner/repo[@revision][/folder]"));
    }

    #[test]
    fn a_hub_address_names_a_file_inside_its_repository() {
        for text in ["hf://org/model", "hf://org/model/", "hf://org/model@/a", "hf://org/model/../a", "hf://../m/a"] {
            let message = Location::try_from(text.to_owned()).unwrap_err();
            assert!(message.contains("hf://owner/repo[@revision]/file"), "{text}: {message}");
        }
    }
}
