//! The files of a package, alike whether it is a folder, an archive or a hub repository.
//!
//! The hub is never asked for a list. It is asked for one name at a time, and only for files that
//! would be used, so that no weights come down.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, io};

use regex::{Captures, Regex};
use serde::de::DeserializeOwned;
use walkdir::WalkDir;

use crate::files::{File, Hub, LoadError, Location, TomlTable, archive, read_text};

/// Enough for a package inside one folder, whose CTranslate2 model is inside another.
const DEPTH: usize = 3;

/// Where the dictionaries are that packages know only by name.
pub type Dictionaries = BTreeMap<String, String>;

/// What reading a package needs beside its own files.
#[derive(Clone, Copy)]
pub struct PackageEnv<'a> {
    /// What relative paths start from.
    pub folder: &'a Path,
    pub hub: &'a dyn Hub,
    /// The keys beside `path`, which override whatever the package says.
    pub overrides: &'a TomlTable<'a>,
    /// The one override that chooses between kinds, and so is no key of any.
    pub use_fast: Option<bool>,
    pub dictionaries: &'a Dictionaries,
}

pub struct Contents<'a> {
    pub env: PackageEnv<'a>,
    /// The package's path or hub address, as a TOML would give it.
    root: String,
    names: Names,
}

enum Names {
    Listed(Vec<String>),
    /// The hub gives no list. These are the files that it has lacked so far.
    OnHub(RefCell<Vec<Location>>),
}

impl<'a> PackageEnv<'a> {
    /// The overrides, to be read as the settings of some kind.
    pub fn keys(&self) -> TomlTable<'a> {
        self.overrides.clone()
    }

    /// The local path of the file at `address`, which is a path or a hub address.
    pub fn resolve(&self, address: &str) -> Result<PathBuf, LoadError> {
        location(address)?.resolve(self.folder, self.hub)
    }
}

impl<'a> Contents<'a> {
    pub fn of_repository(root: &str, env: PackageEnv<'a>) -> Self {
        Self { env, root: root.trim_end_matches('/').into(), names: Names::OnHub(RefCell::default()) }
    }

    pub fn of_folder(root: &str, env: PackageEnv<'a>) -> Result<Self, LoadError> {
        let folder = env.resolve(root)?;
        fs::read_dir(&folder).map_err(|error| LoadError::new(folder.display(), error))?;
        let entries = WalkDir::new(&folder).follow_links(true).max_depth(DEPTH).into_iter().flatten();
        let files = entries.filter(|entry| entry.file_type().is_file());
        let names = files.filter_map(|file| Some(file.path().strip_prefix(&folder).ok()?.to_str()?.to_owned()));
        Ok(Self::listed(root, names.collect(), env))
    }

    pub fn of_archive(path: &Path, env: PackageEnv<'a>) -> Result<Self, LoadError> {
        let unreadable = |error: io::Error| LoadError::new(path.display(), error);
        let root = std::path::absolute(path).map_err(unreadable)?;
        Ok(Self::listed(&root.to_string_lossy(), archive::members(path).map_err(unreadable)?, env))
    }

    /// A folder that holds everything, as archives have it, is stepped into.
    fn listed(root: &str, mut names: Vec<String>, env: PackageEnv<'a>) -> Self {
        names.retain(|name| !name.split('/').any(|part| part.starts_with('.') || part == "__MACOSX"));
        names.sort();
        let mut root = root.trim_end_matches('/').to_owned();
        let top = names.first().and_then(|name| name.split_once('/')).map(|(top, _)| format!("{top}/"));
        if let Some(top) = top.filter(|top| names.iter().all(|name| name.starts_with(top))) {
            names.iter_mut().for_each(|name| drop(name.drain(..top.len())));
            root = format!("{root}/{}", top.trim_end_matches('/'));
        }
        Self { env, root, names: Names::Listed(names) }
    }

    /// The first file that one of `patterns` names. A pattern may have one `*`, which finds nothing
    /// on the hub.
    pub fn find(&self, patterns: &[&str]) -> Result<Option<Location>, LoadError> {
        let found = patterns.iter().find_map(|pattern| self.find_one(pattern).transpose()).transpose()?;
        found.as_deref().map(location).transpose()
    }

    /// As [`find`](Self::find), but the hub is not asked. Each name that it is asked for costs every
    /// repository a request, and keeps one that was pulled earlier from starting offline.
    pub fn find_listed(&self, patterns: &[&str]) -> Result<Option<Location>, LoadError> {
        if matches!(self.names, Names::Listed(_)) { self.find(patterns) } else { Ok(None) }
    }

    /// Whether [`find_listed`](Self::find_listed) has any file to choose from.
    pub fn lists(&self, pattern: &str) -> bool {
        self.names().any(|name| is_match(pattern, name))
    }

    /// None for a repository on the hub.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let names: &[String] = if let Names::Listed(names) = &self.names { names } else { &[] };
        names.iter().map(String::as_str)
    }

    /// The file that the model's TOML names under `key`, or else what [`find`](Self::find) gives.
    pub fn find_for(&self, key: &str, patterns: &[&str]) -> Result<Option<Location>, LoadError> {
        self.env.overrides.peek(key).map_or_else(|| self.find(patterns), |given| Ok(Some(given)))
    }

    fn find_one(&self, pattern: &str) -> Result<Option<String>, LoadError> {
        let address = |name: &str| format!("{}/{name}", self.root);
        match &self.names {
            Names::Listed(names) => {
                let mut found = names.iter().filter(|name| is_match(pattern, name));
                match (found.next(), found.next()) {
                    (Some(one), Some(other)) => Err(self.error(format!(
                        "tokend cannot tell whether to use `{one}` or `{other}`; name one in the model's TOML file, \
                         or remove the other"
                    ))),
                    (one, _) => Ok(one.map(|name| address(name))),
                }
            }
            Names::OnHub(_) if pattern.contains('*') => Ok(None),
            Names::OnHub(absent) => {
                let file = location(&address(pattern))?;
                let is_there = !absent.borrow().contains(&file) && file.exists(self.env.folder, self.env.hub)?;
                absent.borrow_mut().extend((!is_there).then_some(file));
                Ok(is_there.then(|| address(pattern)))
            }
        }
    }

    pub fn path(&self, file: &Location) -> Result<PathBuf, LoadError> {
        file.resolve(self.env.folder, self.env.hub)
    }

    pub fn read(&self, file: &Location) -> Result<File<String>, LoadError> {
        let path = self.path(file)?;
        Ok(File { contents: read_text(&path)?, path })
    }

    pub fn json<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, LoadError> {
        let Some(file) = self.find(&[name])? else { return Ok(None) };
        let file = self.read(&file)?;
        let json = without_python_numbers(&file.contents);
        serde_json::from_str(&json).map(Some).map_err(|error| file.error(&error).at_line(error.line()))
    }

    /// Ends a search that found a model. What the hub lacked is not asked for again; after a failed
    /// search it is, since the repository may be mistyped, or not whole yet.
    pub fn mark_absent(self) -> Result<(), LoadError> {
        let Names::OnHub(absent) = self.names else { return Ok(()) };
        absent.into_inner().iter().try_for_each(|file| file.mark_absent(self.env.hub))
    }

    pub fn error(&self, cause: impl ToString) -> LoadError {
        match self.names {
            Names::Listed(_) => LoadError::new(self.env.folder.join(&self.root).display(), cause),
            Names::OnHub(_) => LoadError::new(&self.root, cause),
        }
    }
}

/// A `*` stands for any part of a name at the top of the package.
fn is_match(pattern: &str, name: &str) -> bool {
    let Some((start, end)) = pattern.split_once('*') else { return name == pattern };
    !name.contains('/') && name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end))
}

/// Python writes `Infinity` and `NaN`, as in Mamba's configs, and JSON has neither. They become null.
fn without_python_numbers(json: &str) -> Cow<'_, str> {
    static STRING_OR_NUMBER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"("(?:[^"\\]|\\.)*")|-?Infinity|NaN"#).expect("a test compiles it"));
    STRING_OR_NUMBER.replace_all(json, |found: &Captures| found.get(1).map_or("null", |it| it.as_str()).to_owned())
}

pub fn location(address: &str) -> Result<Location, LoadError> {
    Location::try_from(address.to_owned()).map_err(|cause| LoadError::new(address, cause))
}
